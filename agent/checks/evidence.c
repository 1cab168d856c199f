#include "agent/checks/evidence.h"

#include <stdlib.h>
#include <string.h>

#include "agent/checks/facts.h"
#include "base/system/file.h"
#include "base/text/encoding.h"
#include "base/text/regex.h"
#include "base/text/str.h"

enum { MAX_UNSEEN = 100, MIN_SOURCE_SIZE = 40 };

/* A list of names between spaces. */
static const char notices_from_pages[] = " alert dialog download tab_opened rate_limited ";

static const char writes_to_the_page[] =
    "\\.(innerHTML|outerHTML|innerText|textContent|value|title)\\s*\\+?=[^=]|document\\.write|"
    "\\.(append|prepend|insertAdjacent\\w+)\\(|\\balert\\(";

/* Where the keys of a text go, and which of them are left out. */
typedef struct {
    tw_seen_set *into;
    const tw_seen_set *unless[3];
    const char *base_url;
} intake;

static bool is_among(const char *names, const char *name)
{
    size_t length = strlen(name);

    for (const char *at = names; length && (at = strstr(at, name)); at++)
        if (at > names && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static void take_key(void *user, uint64_t key)
{
    const intake *in = user;

    for (size_t i = 0; i < TW_COUNT(in->unless); i++)
        if (in->unless[i] && tw_seen_has(in->unless[i], key))
            return;
    tw_seen_add(in->into, key);
}

static tw_status take_text(tw_op *op, intake in, const char *text)
{
    bool ok = !text || tw_facts_read(text, in.base_url, &(tw_fact_sink){take_key, &in});

    return ok && !in.into->failed ? TW_OK : tw_op_nomem(op);
}

/* Calls visit with each string and number in value, as text. */
static tw_status each_text(tw_op *op, const cJSON *value,
                           tw_status (*visit)(tw_op *op, void *user, const char *text), void *user)
{
    tw_status rc = TW_OK;
    const cJSON *item;

    if (cJSON_IsString(value))
        return visit(op, user, value->valuestring);
    if (cJSON_IsNumber(value)) {
        tw_buf text = {0};
        tw_buf_number(&text, value->valuedouble, -1);
        /* A JSON number has one reading, and 1.249 must not pass for 1,249. */
        const char *point = strchr(tw_buf_text(&text), '.');
        if (point && strlen(point + 1) == 3 && point - text.data <= 3 && *text.data != '0')
            tw_buf_putc(&text, '0');
        if (!(rc = tw_buf_check(op, &text)))
            rc = visit(op, user, text.data);
        tw_buf_clear(&text);
    }
    cJSON_ArrayForEach(item, value)
        if (!rc)
            rc = each_text(op, item, visit, user);
    return rc;
}

static tw_status visit_to_take(tw_op *op, void *user, const char *text)
{
    return take_text(op, *(const intake *)user, text);
}

static tw_status take_json(tw_op *op, intake in, const cJSON *value)
{
    return each_text(op, value, visit_to_take, &in);
}

/* For the model's own words: only what is new in them is its own. */
static intake authored(tw_evidence *evidence, tw_seen_set *into)
{
    return (intake){into, {&evidence->seen, &evidence->given}};
}

static intake observed(tw_evidence *evidence)
{
    return (intake){&evidence->seen, {&evidence->typed}};
}

tw_status tw_evidence_add_given(tw_op *op, tw_evidence *evidence, const char *text)
{
    return take_text(op, (intake){&evidence->given}, text);
}

tw_status tw_evidence_add_seen(tw_op *op, tw_evidence *evidence, const cJSON *value)
{
    return take_json(op, observed(evidence), value);
}

static tw_status add_page(tw_op *op, tw_evidence *evidence, const cJSON *event)
{
    static const char *const keys[] = {"url", "title", "page_text"};
    const char *text = tw_json_string(event, "page_text", "");
    uint64_t hash = tw_hash(text, strlen(text));
    tw_status rc = TW_OK;

    for (size_t i = 0; i < TW_COUNT(keys) && hash != evidence->last_page && !rc; i++)
        rc = take_text(op, observed(evidence), tw_json_string(event, keys[i], NULL));
    evidence->last_page = hash;
    return rc;
}

static uint64_t file_key(const char *path)
{
    const char *name = tw_path_name(path);

    return tw_hash(name, strlen(name));
}

bool tw_evidence_was_edited(const tw_evidence *evidence, const char *path)
{
    return tw_seen_has(&evidence->edited_files, file_key(path));
}

static tw_status add_intent(tw_op *op, tw_evidence *evidence, const tw_action *action,
                            const cJSON *params)
{
    intake typed = authored(evidence, &evidence->typed);
    const char *code = tw_action_text(action, params, TW_ROLE_CODE);
    bool writes = false;

    if (action->traits.evidence == TW_EVIDENCE_STORED) {
        tw_seen_add(&evidence->edited_files,
                    file_key(tw_action_text(action, params, TW_ROLE_OUTPUT)));
        return take_json(op, authored(evidence, &evidence->written), params);
    }
    if (action->traits.reach == TW_REACH_UNSTATED)
        return take_json(op, typed, params);
    if (*code && (tw_regex_test(op, writes_to_the_page, 0, code, &writes) || writes))
        return take_text(op, typed, code);
    tw_status rc = take_text(op, typed, tw_action_text(action, params, TW_ROLE_TYPED));
    return rc ? rc : take_text(op, typed, tw_action_text(action, params, TW_ROLE_KEYS));
}

/* An address that the model made up is real once it has loaded. Its query is still typed text. */
static tw_status add_navigation(tw_op *op, tw_evidence *evidence, const char *url,
                                const cJSON *event)
{
    int http_status = tw_json_int(tw_json_at(event, "effect.page"), "http_status", 0);
    const char *query = strchr(url, '?');
    bool loaded = tw_json_is(event, "status", "ok") && http_status < 400 &&
                  !tw_str_starts_nocase(url, "data:");
    tw_status rc = take_text(op, authored(evidence, &evidence->typed), loaded ? query : url);

    return rc || !loaded ? rc : take_text(op, observed(evidence), url);
}

static tw_status add_result(tw_op *op, tw_evidence *evidence, cJSON *agent, const tw_action *action,
                            const cJSON *event)
{
    tw_evidence_kind kind = action->traits.evidence;
    const char *url = tw_action_text(action, tw_json_get(event, "params"), TW_ROLE_URL);
    const char *content = tw_json_string(event, "content", NULL);
    tw_seen_set echoes = {0};
    intake in = observed(evidence);

    if (*url)
        return add_navigation(op, evidence, url, event);
    if (!tw_json_is(event, "status", "ok") || action->traits.reach == TW_REACH_UNSTATED ||
        kind == TW_EVIDENCE_NONE || kind == TW_EVIDENCE_STORED)
        return TW_OK;
    /* A model wrote this. The page that it read has been taken in its place. */
    if (tw_json_bool(agent, "read_source", false))
        return take_text(op, authored(evidence, &evidence->written), content);
    in.unless[1] = kind == TW_EVIDENCE_READ_BACK ? &evidence->written : NULL;
    in.unless[2] = &echoes;
    tw_status rc = take_json(op, (intake){&echoes}, tw_json_get(event, "params"));
    in.base_url = tw_json_string(agent, "url", NULL);
    if (!rc)
        rc = take_text(op, in, tw_json_string(event, "text", NULL));
    /* What a search found is on the page, though it repeats the pattern; a script's value is not.
     */
    if (kind != TW_EVIDENCE_COMPUTED)
        in.unless[2] = NULL;
    if (!rc)
        rc = take_text(op, in, content);
    tw_seen_clear(&echoes);
    return rc;
}

static tw_status visit_source(tw_op *op, void *user, const char *text)
{
    /* The short strings of a request are its settings, such as the model's name. */
    return strnlen(text, MIN_SOURCE_SIZE) < MIN_SOURCE_SIZE ? TW_OK : visit_to_take(op, user, text);
}

/* The request that `extract` sends holds the page's text. */
static tw_status add_source(tw_op *op, tw_evidence *evidence, cJSON *agent, const tw_event *event)
{
    tw_seen_set echoes = {0};
    intake in = {&evidence->seen, {&evidence->typed, &echoes}, tw_json_string(agent, "url", NULL)};
    cJSON *body = NULL;
    tw_status rc = tw_json_parse(op, event->attachment, event->attachment_size, &body);

    if (rc)
        return rc == TW_ENOMEM ? rc : TW_OK;
    if (!(rc = take_json(op, (intake){&echoes}, tw_json_get(agent, "params"))) &&
        !(rc = each_text(op, body, visit_source, &in)))
        rc = tw_json_set(op, agent, "read_source", tw_json("true"));
    tw_seen_clear(&echoes);
    cJSON_Delete(body);
    return rc;
}

/* A list's columns and its length were seen too. The numbers in it are only our indexes. */
static tw_status add_read(tw_op *op, tw_evidence *evidence, const cJSON *value)
{
    const cJSON *row, *cell;
    cJSON *size = cJSON_IsArray(value) ? tw_json("%d", cJSON_GetArraySize(value)) : NULL;
    tw_status rc = take_json(op, observed(evidence), cJSON_IsArray(value) ? size : value);

    cJSON_Delete(size);
    cJSON_ArrayForEach(row, value)
        cJSON_ArrayForEach(cell, row) {
            if (!rc && row == value->child)
                rc = take_text(op, observed(evidence), cell->string);
            if (!rc)
                rc = take_text(op, observed(evidence), cJSON_GetStringValue(cell));
        }
    return rc;
}

static tw_status find_agent(tw_op *op, tw_evidence *evidence, const char *name, cJSON **agent)
{
    tw_status rc = TW_OK;

    if (!evidence->agents && !(evidence->agents = tw_json("{}")))
        return tw_op_nomem(op);
    if (!tw_json_get(evidence->agents, name))
        rc = tw_json_set(op, evidence->agents, name, tw_json("{}"));
    *agent = tw_json_get(evidence->agents, name);
    return rc;
}

tw_status tw_evidence_add_event(tw_op *op, tw_evidence *evidence, const char *own_agent,
                                const tw_event *event)
{
    const cJSON *json = event->json;
    const cJSON *params = tw_json_get(json, "params");
    bool own = tw_json_is(json, "agent", own_agent);
    cJSON *agent;
    tw_status rc = find_agent(op, evidence, tw_json_string(json, "agent", ""), &agent);

    if (rc)
        return rc;
    if (!strcmp(event->type, "observed")) {
        rc = tw_json_set(op, agent, "url", tw_json("%s", tw_json_string(json, "url", "")));
        return rc ? rc : add_page(op, evidence, json);
    }
    if (!strcmp(event->type, "action_started")) {
        rc = tw_json_merge(op, agent, tw_json("{read_source:false, params:[%j]}", params));
        return rc ? rc : add_intent(op, evidence, event->action, params);
    }
    if (!strcmp(event->type, "action_finished"))
        return add_result(op, evidence, agent, event->action, json);
    if (!strcmp(event->type, "script_read"))
        return add_read(op, evidence, tw_json_get(json, "value"));
    if (event->attachment && tw_json_is(json, "purpose", "extract"))
        return add_source(op, evidence, agent, event);
    if (!strcmp(event->type, "notice") &&
        is_among(notices_from_pages, tw_json_string(json, "kind", "")))
        return take_text(op, observed(evidence), tw_json_string(json, "text", NULL));
    if (own && is_among(" run_started task_started ", event->type))
        return tw_evidence_add_given(op, evidence, tw_json_string(json, "task", NULL));
    if (own && !strcmp(event->type, "instruction"))
        return tw_evidence_add_given(op, evidence, tw_json_string(json, "text", NULL));
    return TW_OK;
}

typedef struct {
    const tw_evidence *evidence;
    cJSON *unseen;
    cJSON *unseen_urls;
    bool failed;
} verdicts;

static bool knows(void *user, uint64_t key)
{
    const tw_evidence *evidence = ((const verdicts *)user)->evidence;

    return tw_seen_has(&evidence->seen, key) || tw_seen_has(&evidence->given, key);
}

static bool list_once(cJSON *list, const char *claim)
{
    return cJSON_GetArraySize(list) >= MAX_UNSEEN || tw_json_contains(list, claim) ||
           cJSON_AddItemToArray(list, tw_json("%s", claim));
}

static void note_unseen(void *user, const char *claim, size_t size, bool is_url)
{
    verdicts *found = user;
    char *copy = strndup(claim, size);

    if (!copy || !list_once(found->unseen, copy) ||
        (is_url && !list_once(found->unseen_urls, copy)))
        found->failed = true;
    free(copy);
}

static tw_status visit_to_check(tw_op *op, void *user, const char *text)
{
    const verdicts *found = user;
    bool ok = tw_facts_check(text, &(tw_fact_judge){knows, note_unseen, user});

    return ok && !found->failed ? TW_OK : tw_op_nomem(op);
}

tw_status tw_evidence_check(tw_op *op, const tw_evidence *evidence, const cJSON *value,
                            cJSON *unseen, cJSON *unseen_urls)
{
    return each_text(op, value, visit_to_check, &(verdicts){evidence, unseen, unseen_urls});
}

void tw_evidence_clear(tw_evidence *evidence)
{
    tw_seen_clear(&evidence->given);
    tw_seen_clear(&evidence->seen);
    tw_seen_clear(&evidence->typed);
    tw_seen_clear(&evidence->written);
    tw_seen_clear(&evidence->edited_files);
    cJSON_Delete(evidence->agents);
    *evidence = (tw_evidence){0};
}
