/* Checks the answer, its data and the files that it presents against what the run has seen. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agent/checks/evidence.h"
#include "agent/internal.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "browser/reading.h"
#include "tools/workspace.h"

enum { MAX_LINKS = 2000, LINKS_TIMEOUT_MS = 3000 };

typedef struct {
    tw_session *session;
    pthread_mutex_t lock; /* subagents add to the evidence from their own threads */
    tw_evidence evidence;
    cJSON *unseen; /* in the latest answer */
    int answer_step;
    bool sent_back;
} grounding;

static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    grounding *self = user;

    pthread_mutex_lock(&self->lock);
    tw_status rc =
        tw_evidence_add_event(op, &self->evidence, tw_session_agent_name(self->session), event);
    pthread_mutex_unlock(&self->lock);
    return rc;
}

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    if (tw_str_equal(tw_config_text(tw_session_config(agent->session), "grounding"), "off"))
        return TW_OK;
    grounding *self = calloc(1, sizeof *self);
    if (!self)
        return tw_op_nomem(op);
    pthread_mutex_init(&self->lock, NULL);
    self->session = agent->session;
    *state = self;
    return tw_session_listen(op, agent->session, hear, self);
}

static tw_status reload(tw_op *op, tw_agent *agent, void *state, const cJSON *event)
{
    const tw_action *action = tw_action_of(tw_session_registry(agent->session), event);
    return hear(op, state, &(tw_event){tw_json_string(event, "type", ""), event, .action = action});
}

/* The prompt tells the date. Its day and month alone would support too much. */
static tw_status add_today(tw_op *op, grounding *self)
{
    time_t now = time(NULL);
    char text[32] = "";
    struct tm today;

    if (localtime_r(&now, &today))
        strftime(text, sizeof text, "%Y%m%d; %Y", &today);
    return tw_evidence_add_given(op, &self->evidence, text);
}

/* What the user has put in the prompt or the first address is as good as the task. */
static tw_status add_prompt(tw_op *op, grounding *self, const tw_agent *agent)
{
    const tw_config *config = tw_session_config(self->session);
    const tw_briefing *briefing = &agent->briefing;
    tw_status rc = tw_evidence_add_given(op, &self->evidence, tw_config_text(config, "url"));

    if (!rc)
        rc = tw_evidence_add_given(op, &self->evidence, tw_config_text(config, "extend-system"));
    if (!rc)
        rc = add_today(op, self);
    for (size_t i = 0; i < briefing->section_count && !rc; i++) {
        const tw_prompt_section *section = &briefing->sections[i];
        if (section->slot != TW_SLOT_TOOLS)
            rc = tw_evidence_add_given(op, &self->evidence, section->text);
    }
    return rc;
}

static tw_status prepare(tw_op *op, tw_agent *agent, void *state, const char *task)
{
    grounding *self = state;

    (void)op, (void)agent, (void)task;
    self->sent_back = false;
    return TW_OK;
}

/* A page's styles and namespaces claim nothing; its text and its links do. */
static void blank_out_markup(char *text)
{
    for (char *tag = text; (tag = strchr(tag, '<'));) {
        const char *end = tw_str_starts_nocase(tag, "<style") ? tw_str_find_nocase(tag, "</style")
                                                              : strchr(tag, '>');
        if (!end)
            return;
        if (!tw_str_starts_nocase(tag, "<a "))
            memset(tag, ' ', (size_t)(end - tag));
        tag += end - tag;
    }
}

static tw_status check_file(tw_op *op, grounding *self, const char *name, cJSON *unseen_urls)
{
    char *path = NULL, *text = NULL;
    tw_status rc = tw_workspace_resolve(op, self->session, name, TW_ACCESS_READ, &path);

    /* A download is the site's word, not the model's. */
    if (!rc && (!tw_str_starts(tw_workspace_name_of(self->session, path), "downloads/") ||
                tw_evidence_was_edited(&self->evidence, path)))
        rc = tw_file_read_text(op, path, TW_FILE_MAX_SIZE, NULL, &text);
    if (text && !tw_str_starts(text, "%PDF")) {
        if (tw_str_ends_nocase(path, ".html") || tw_str_ends_nocase(path, ".xml") ||
            tw_str_ends_nocase(path, ".svg"))
            blank_out_markup(text);
        cJSON *value = tw_json("%s", text);
        rc = value ? tw_evidence_check(op, &self->evidence, value, self->unseen, unseen_urls)
                   : tw_op_nomem(op);
        cJSON_Delete(value);
    }
    free(text);
    free(path);
    return rc == TW_ENOMEM ? rc : TW_OK; /* a picture has no text to check */
}

static tw_status check_answer(tw_op *op, grounding *self, const cJSON *params, cJSON *unseen_urls)
{
    const cJSON *answer = tw_json_get(params, tw_json_get(params, "data") ? "data" : "text");
    tw_status rc = tw_evidence_check(op, &self->evidence, answer, self->unseen, unseen_urls);
    const cJSON *name;

    cJSON_ArrayForEach(name, tw_json_get(params, "files_to_display"))
        if (!rc && cJSON_IsString(name))
            rc = check_file(op, self, name->valuestring, unseen_urls);
    return rc;
}

static void write_list(tw_buf *out, const cJSON *claims)
{
    const cJSON *claim;

    cJSON_ArrayForEach(claim, claims)
        tw_buf_printf(out, "%s%s", claim->valuestring, claim->next ? ", " : "");
}

/* An observation leaves out where links lead, yet an address that the page links to is no
 * invention. */
static tw_status check_again_with_links(tw_op *op, grounding *self, const cJSON *params,
                                        cJSON *unseen_urls)
{
    tw_page *page = tw_session_started_page(self->session);
    cJSON *names = tw_json("['href']"), *links = NULL;
    tw_op limited;

    tw_op_init(&limited, op, LINKS_TIMEOUT_MS);
    tw_status rc = !names ? TW_ENOMEM
                   : page
                       ? tw_page_query(&limited, page, "a[href]", names, MAX_LINKS, false, &links)
                       : TW_EFAILED;
    cJSON_Delete(names);
    if (rc)
        return rc == TW_ENOMEM ? tw_op_nomem(op) : TW_OK;
    while (self->unseen->child)
        cJSON_DeleteItemFromArray(self->unseen, 0);
    while (unseen_urls->child)
        cJSON_DeleteItemFromArray(unseen_urls, 0);
    pthread_mutex_lock(&self->lock);
    if (!(rc = tw_evidence_add_seen(op, &self->evidence, tw_json_get(links, "elements"))))
        rc = check_answer(op, self, params, unseen_urls);
    pthread_mutex_unlock(&self->lock);
    cJSON_Delete(links);
    return rc;
}

static tw_status check_done(tw_op *op, tw_agent *agent, void *state, const cJSON *params,
                            tw_buf *objection)
{
    grounding *self = state;
    cJSON *unseen_urls = tw_json("[]");

    cJSON_Delete(self->unseen);
    self->unseen = tw_json("[]");
    self->answer_step = agent->history.step;
    pthread_mutex_lock(&self->lock);
    tw_status rc = self->unseen && unseen_urls ? add_prompt(op, self, agent) : tw_op_nomem(op);
    if (!rc)
        rc = check_answer(op, self, params, unseen_urls);
    pthread_mutex_unlock(&self->lock);
    if (!rc && unseen_urls->child)
        rc = check_again_with_links(op, self, params, unseen_urls);
    if (!rc && unseen_urls->child && !self->sent_back && !tw_agent_is_last_step(agent)) {
        self->sent_back = true;
        tw_buf_puts(objection, "Your answer gives addresses that were never seen in this run. "
                               "Give only those that you saw, or say that there is none. Unseen: ");
        write_list(objection, unseen_urls);
    }
    cJSON_Delete(unseen_urls);
    return rc;
}

static tw_status fail_result(tw_op *op, cJSON *result, const cJSON *unseen)
{
    tw_buf error = {0};

    tw_buf_puts(&error, "the answer has facts that were never seen: ");
    write_list(&error, unseen);
    tw_status rc = tw_buf_check(op, &error);
    if (!rc)
        rc = tw_json_merge(op, result, tw_json("{success:false, error:%s}", error.data));
    tw_buf_clear(&error);
    return rc;
}

static tw_status finish(tw_op *op, tw_agent *agent, void *state, cJSON *result)
{
    grounding *self = state;
    cJSON *unseen = self->unseen;
    bool strict =
        tw_str_equal(tw_config_text(tw_session_config(self->session), "grounding"), "strict");

    self->unseen = NULL;
    /* An answer that was sent back is not the one in the result. */
    if (!unseen || self->answer_step != agent->history.step) {
        cJSON_Delete(unseen);
        return TW_OK;
    }
    tw_status rc = tw_json_set(op, result, "ungrounded", unseen);
    if (!rc && strict && unseen->child && tw_json_bool(result, "success", false))
        rc = fail_result(op, result, unseen);
    return rc;
}

static void free_grounding(void *state)
{
    grounding *self = state;

    tw_session_unlisten(self->session, hear, self);
    tw_evidence_clear(&self->evidence);
    cJSON_Delete(self->unseen);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

const tw_feature tw_feature_grounding = {
    .name = "grounding",
    .attach = attach,
    .prepare = prepare,
    .reload = reload,
    .check_done = check_done,
    .finish = finish,
    .finishes_each_task = true,
    .free = free_grounding,
};
