/* Option "cite": checks that each cited page was visited, and lists the sources in the answer and
 * in the files for the user. */
#include <stdlib.h>
#include <string.h>

#include "agent/checks/annotate.h"
#include "agent/checks/citations.h"
#include "agent/checks/user_files.h"
#include "agent/section.h"
#include "agent/watch/watch.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "tools/workspace.h"

typedef struct {
    pthread_mutex_t lock; /* subagents' events arrive on their own threads */
    cJSON *visited;       /* {page key: title} */
    cJSON *opening;       /* {agent: the address that it has opened and not yet observed} */
    cJSON *written;       /* [the name of a file that an agent wrote] */
    cJSON *sources;       /* of this step's `done`: {page key: {title, url}} */
    cJSON *unvisited;     /* of this step's `done`: [url] */
    bool objected_to_unvisited;
    bool objected_to_none;
} answers;

static tw_status note_visit(tw_op *op, answers *self, const char *url, const char *title)
{
    char *key = tw_page_key(url);
    tw_status rc = key ? TW_OK : tw_op_nomem(op);
    if (!rc && (*title || !tw_json_get(self->visited, key)))
        rc = tw_json_set(op, self->visited, key, tw_json("%s", title));
    free(key);
    return rc;
}

static tw_status note_page(tw_op *op, answers *self, const cJSON *event)
{
    const char *title = tw_json_string(event, "title", "");
    cJSON *opened =
        cJSON_DetachItemFromObjectCaseSensitive(self->opening, tw_json_string(event, "agent", ""));
    tw_status rc = note_visit(op, self, tw_json_string(event, "url", ""), title);
    if (!rc && opened)
        rc = note_visit(op, self, opened->valuestring, title);
    cJSON_Delete(opened);
    return rc;
}

static tw_status note_action(tw_op *op, answers *self, const cJSON *event)
{
    const tw_action *action = tw_action_of(NULL, event);
    const char *url = tw_action_text(action, tw_json_get(event, "params"), TW_ROLE_URL);
    const char *file = tw_action_text(action, tw_json_get(event, "params"), TW_ROLE_OUTPUT);
    const char *agent = tw_json_string(event, "agent", "");
    cJSON_DeleteItemFromObjectCaseSensitive(self->opening, agent);
    if (!tw_json_is(event, "status", "ok"))
        return TW_OK;
    if (*file && action->traits.evidence == TW_EVIDENCE_STORED &&
        !tw_json_contains(self->written, file))
        return tw_json_push(op, self->written, tw_json("%s", file));
    if (!*url)
        return TW_OK;
    /* An address that redirects is never observed. It takes the title of the page that is. */
    tw_status rc = note_visit(op, self, url, "");
    return rc ? rc : tw_json_set(op, self->opening, agent, tw_json("%s", url));
}

static void forget_done(answers *self)
{
    cJSON_Delete(self->sources);
    cJSON_Delete(self->unvisited);
    self->sources = self->unvisited = NULL;
}

static tw_status reload(tw_op *op, tw_agent *agent, void *state, const cJSON *event)
{
    answers *self = state;
    tw_status rc = TW_OK;
    (void)agent;
    pthread_mutex_lock(&self->lock);
    if (tw_json_is(event, "type", "observed"))
        rc = note_page(op, self, event);
    else if (tw_json_is(event, "type", "action_finished"))
        rc = note_action(op, self, event);
    else if (tw_json_is(event, "type", "step_started") && tw_json_is(event, "agent", "main"))
        forget_done(self);
    pthread_mutex_unlock(&self->lock);
    return rc;
}

static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    return reload(op, NULL, user, event->json);
}

static tw_status sort_citation(tw_op *op, answers *self, const tw_citation *citation)
{
    char *url = strndup(citation->url, citation->url_size);
    char *key = url ? tw_page_key(url) : NULL;
    tw_status rc = key ? TW_OK : tw_op_nomem(op);
    pthread_mutex_lock(&self->lock);
    const char *title = rc ? NULL : tw_json_string(self->visited, key, NULL);
    if (title && !tw_json_get(self->sources, key))
        rc = tw_json_set(op, self->sources, key,
                         tw_json("{title:%s, url:%s}", *title ? title : url, url));
    else if (!rc && !title && !tw_json_contains(self->unvisited, url))
        rc = tw_json_push(op, self->unvisited, tw_json("%s", url));
    pthread_mutex_unlock(&self->lock);
    free(key);
    free(url);
    return rc;
}

static tw_status sort_text(tw_op *op, answers *self, const char *text)
{
    tw_citation citation;
    tw_status rc = TW_OK;
    for (; !rc && tw_citation_find(text, &citation); text = citation.end)
        if (!(rc = tw_op_check(op)))
            rc = sort_citation(op, self, &citation);
    return rc;
}

static tw_status sort_value(tw_op *op, answers *self, const cJSON *value)
{
    tw_status rc = cJSON_IsString(value) ? sort_text(op, self, value->valuestring) : TW_OK;
    for (const cJSON *child = value->child; !rc && child; child = child->next)
        rc = sort_value(op, self, child);
    return rc;
}

static tw_status sort_file(tw_op *op, answers *self, const char *path)
{
    char *text = NULL;
    tw_status rc = tw_file_read_text(op, path, TW_FILE_MAX_SIZE, NULL, &text);
    if (!rc)
        rc = sort_text(op, self, text);
    else if (rc != TW_ENOMEM)
        rc = TW_OK; /* a picture or a PDF has no citations to check */
    free(text);
    return rc;
}

static bool has_opened_a_site(answers *self)
{
    pthread_mutex_lock(&self->lock);
    const cJSON *page = self->visited->child;
    while (page && !strstr(page->string, "://"))
        page = page->next;
    pthread_mutex_unlock(&self->lock);
    return page != NULL;
}

/* A failure, a quiet round and an answer from no page have no findings, and data has no room. */
static bool lacks_citations(tw_agent *agent, answers *self, const cJSON *params)
{
    const char *text = tw_json_string(params, "text", NULL);
    return !self->sources->child && !self->unvisited->child && text &&
           tw_json_bool(params, "success", false) && has_opened_a_site(self) &&
           !(tw_watch_id(agent) && tw_watch_is_quiet(text));
}

static tw_status check_done(tw_op *op, tw_agent *agent, void *state, const cJSON *params,
                            tw_buf *objection)
{
    answers *self = state;
    cJSON *files = NULL;
    const cJSON *item;
    forget_done(self);
    self->sources = cJSON_CreateObject();
    self->unvisited = cJSON_CreateArray();
    tw_status rc =
        self->sources && self->unvisited ? sort_value(op, self, params) : tw_op_nomem(op);
    pthread_mutex_lock(&self->lock);
    if (!rc)
        rc = tw_user_files_list(op, tw_agent_session(agent), self->written,
                                tw_json_get(params, "files_to_display"), &files);
    pthread_mutex_unlock(&self->lock);
    cJSON_ArrayForEach(item, files)
        if (!rc)
            rc = sort_file(op, self, item->string);
    cJSON_Delete(files);
    if (rc || tw_agent_is_last_step(agent))
        return rc;
    size_t before = objection->size;
    if (self->unvisited->child && !self->objected_to_unvisited) {
        self->objected_to_unvisited = true;
        tw_buf_puts(objection, "You cite pages that you never opened:");
        cJSON_ArrayForEach(item, self->unvisited)
            tw_buf_printf(objection, " %s", item->valuestring);
        tw_buf_puts(objection, " Open each, or cite the page where you read the claim.");
    } else if (!self->objected_to_none && lacks_citations(agent, self, params)) {
        self->objected_to_none = true;
        tw_buf_puts(objection,
                    "Your answer cites no page. Put [citation:TITLE](URL) after each "
                    "finding. If nothing in it comes from a page, give it again as it is.");
    }
    if (objection->size > before)
        forget_done(self);
    return TW_OK;
}

static tw_status append_lists(tw_op *op, const answers *self, cJSON *result)
{
    tw_buf text = {0};
    const cJSON *item;
    tw_buf_puts(&text, tw_json_string(result, "text", ""));
    if (self->sources->child)
        tw_buf_puts(&text, "\n\nSources:");
    cJSON_ArrayForEach(item, self->sources) {
        tw_buf_puts(&text, "\n- ");
        tw_markdown_link(&text, tw_json_string(item, "title", ""), tw_json_string(item, "url", ""));
    }
    if (self->unvisited->child)
        tw_buf_puts(&text, "\n\nCited, but never visited:");
    cJSON_ArrayForEach(item, self->unvisited)
        tw_buf_printf(&text, "\n- %s", item->valuestring);
    tw_status rc = text.failed ? tw_op_nomem(op)
                               : tw_json_set(op, result, "text", tw_json("%s", tw_buf_text(&text)));
    tw_buf_clear(&text);
    return rc;
}

static tw_status flag_unvisited(tw_op *op, const tw_config *config, const answers *self,
                                cJSON *result)
{
    const cJSON *url;
    tw_status rc = TW_OK;
    if (!self->unvisited->child)
        return TW_OK;
    if (tw_str_equal(tw_config_text(config, "grounding"), "strict"))
        rc = tw_json_set(op, result, "success", tw_json("false"));
    if (!rc && !tw_json_get(result, "ungrounded"))
        rc = tw_json_set(op, result, "ungrounded", tw_json("[]"));
    cJSON *ungrounded = tw_json_get(result, "ungrounded");
    cJSON_ArrayForEach(url, self->unvisited) {
        if (!rc && !tw_json_contains(ungrounded, url->valuestring))
            rc = tw_json_push(op, ungrounded, tw_json("%j", url));
    }
    return rc;
}

static tw_status finish(tw_op *op, tw_agent *agent, void *state, cJSON *result)
{
    answers *self = state;
    const cJSON *source;
    tw_status rc = tw_json_set(op, result, "sources", tw_json("[]"));
    if (!rc && self->sources && self->unvisited) {
        cJSON_ArrayForEach(source, self->sources) {
            if (!rc)
                rc = tw_json_push(op, tw_json_get(result, "sources"), tw_json("%j", source));
        }
        /* With an output schema the text is JSON, and has to stay so. */
        if (!rc && !tw_json_get(result, "data"))
            rc = append_lists(op, self, result);
        if (!rc)
            rc = flag_unvisited(op, tw_harness_config(agent), self, result);
    }
    forget_done(self);
    self->objected_to_unvisited = self->objected_to_none = false;
    /* However the run ended, since a report that was cut short is opened too. */
    return rc ? rc
              : tw_user_files_annotate(op, tw_agent_session(agent), self->written, self->visited,
                                       result);
}

static void free_answers(void *state)
{
    answers *self = state;
    forget_done(self);
    cJSON_Delete(self->visited);
    cJSON_Delete(self->opening);
    cJSON_Delete(self->written);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    tw_prompt_section section = {.slot = TW_SLOT_CALLER, .name = "citations", .source = "--cite"};
    if (!tw_config_flag(tw_harness_config(agent), "cite"))
        return TW_OK;
    /* A subagent cites, so that its parent can. Only what reaches the user is checked. */
    tw_status rc = tw_harness_set_section(op, agent, section, tw_json("{}"));
    if (rc || tw_agent_is_subagent(agent))
        return rc;
    answers *self = calloc(1, sizeof *self);
    if (!self)
        return tw_op_nomem(op);
    pthread_mutex_init(&self->lock, NULL);
    self->visited = cJSON_CreateObject();
    self->opening = cJSON_CreateObject();
    self->written = cJSON_CreateArray();
    rc = self->visited && self->opening && self->written
             ? tw_session_listen(op, tw_agent_session(agent), hear, self)
             : tw_op_nomem(op);
    if (rc) {
        free_answers(self);
        return rc;
    }
    *state = self;
    return TW_OK;
}

const tw_feature tw_feature_cite = {.name = "cite",
                                    .attach = attach,
                                    .reload = reload,
                                    .check_done = check_done,
                                    .finish = finish,
                                    .free = free_answers};
