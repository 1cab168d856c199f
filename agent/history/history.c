#include "agent/history/history.h"

#include <stdlib.h>
#include <string.h>

#include "agent/history/escape.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tools/registry.h"
#include "tools/session.h"

enum {
    MAX_LINE = 2000,
    MAX_NARRATION = 500,
    MAX_MEMORY = 4000,
    MAX_PARAMS = 240,
    MAX_CODE = 1200,
    MAX_KEPT_RESULT = 400, /* the history is only added to, so that providers cache it */
    MAX_KEPT_SKILL = 16000,
    MAX_SAID_EARLIER = 8000,
    MAX_UNREAD_SIZE = 200000,
    MAX_UNREAD_COUNT = 16,
    MAX_NOTICES = 30,
    MAX_ENTRY = 256 << 10 /* an embedder may act for ever with no step between */
};

static const char *const notices_for_people[] = {
    "retry", "step_down", "fallback", "warning", "budget",
};

static tw_status open_entry(tw_op *op, tw_history *history, int step)
{
    tw_history_entry *entries =
        realloc(history->entries, (history->entry_count + 1) * sizeof *entries);

    if (!entries)
        return tw_op_nomem(op);
    history->entries = entries;
    entries[history->entry_count++] = (tw_history_entry){.step = step};
    return TW_OK;
}

/* Adds lines to the latest entry, and clears them. */
static tw_status append(tw_op *op, tw_history *history, tw_buf *lines)
{
    tw_status rc = tw_buf_check(op, lines);

    if (!rc && !history->entry_count)
        rc = open_entry(op, history, 0);
    if (!rc) {
        tw_buf *text = &history->entries[history->entry_count - 1].text;
        if (text->size < MAX_ENTRY)
            tw_buf_puts(text, tw_buf_text(lines));
        rc = tw_buf_check(op, text);
    }
    tw_buf_clear(lines);
    return rc;
}

static void write_line(tw_buf *out, const char *label, const char *text, size_t max_size)
{
    if (tw_str_blank(text))
        return;
    tw_buf_printf(out, "%s: ", label);
    tw_message_escape_line(out, text, max_size);
    tw_buf_putc(out, '\n');
}

static void replace(cJSON **slot, cJSON *value)
{
    cJSON_Delete(*slot);
    *slot = value;
}

/* What the user said about one request may bear on a follow-up. The newest is kept. */
static void keep_additions(tw_history *history)
{
    tw_buf *said = &history->said_earlier;

    if (history->task && history->request.size > strlen(history->task))
        tw_buf_puts(said, history->request.data + strlen(history->task));
    if (said->size <= MAX_SAID_EARLIER)
        return;
    size_t cut = tw_utf8_fit(said->data, said->size - MAX_SAID_EARLIER);
    memmove(said->data, said->data + cut, said->size - cut);
    tw_buf_truncate(said, said->size - cut);
}

static tw_status begin_request(tw_op *op, tw_history *history, const cJSON *event)
{
    const char *task = tw_json_string(event, "task", NULL);
    tw_buf lines = {0};

    if (!task)
        return TW_OK;
    replace(&history->ending, NULL);
    if (history->action_under_way)
        write_line(&lines, history->action_under_way,
                   "interrupted, so its outcome is unknown. Check before you repeat it.", MAX_LINE);
    if (history->action_under_way)
        write_line(&lines, "How far it came", history->script_progress.data, MAX_LINE);
    free(history->action_under_way);
    history->action_under_way = NULL;

    tw_status rc = TW_OK;
    if (!history->task || !tw_json_bool(event, "resumed", false)) {
        write_line(&lines, "A new request follows. The steps up to here were for this earlier one",
                   history->task, MAX_MEMORY);
        replace(&history->plan, NULL);
        tw_buf_clear(&history->nudges);
        keep_additions(history);
        tw_buf_clear(&history->request);
        tw_buf_puts(&history->request, task);
        free(history->memory);
        history->memory = NULL;
        if (!(rc = tw_buf_check(op, &history->request)))
            rc = tw_str_set(op, &history->task, task);
    }
    if (!rc && (lines.size || lines.failed))
        rc = append(op, history, &lines);
    tw_buf_clear(&lines);
    return rc;
}

/* Forgets all but where the browser is and how the steps are numbered. Takes next over. */
static void switch_to(tw_history *history, tw_history next)
{
    free(next.url);
    next.url = history->url;
    next.step = history->step;
    history->url = NULL;
    tw_history_clear(history);
    *history = next;
}

/* A task within a flow knows nothing of the one before it. */
static tw_status on_task_started(tw_op *op, tw_history *history, const cJSON *event)
{
    switch_to(history, (tw_history){0});
    return begin_request(op, history, event);
}

static tw_status on_run_started(tw_op *op, tw_history *history, const cJSON *event)
{
    if (tw_json_bool(event, "one_step", false)) {
        tw_history *shelved = malloc(sizeof *shelved);
        if (!shelved)
            return tw_op_nomem(op);
        *shelved = *history;
        *history = (tw_history){.url = shelved->url, .step = shelved->step, .shelved = shelved};
        shelved->url = NULL;
    } else if (tw_json_bool(event, "fresh", false)) {
        switch_to(history, (tw_history){0});
    }
    return begin_request(op, history, event);
}

/* What the user says joins the request, where no summary can lose it. */
static tw_status add_to_request(tw_op *op, tw_history *history, const char *question,
                                const char *text)
{
    if (question)
        tw_buf_printf(&history->request, "\n\nYou asked: %s\nThe user answered: %s", question,
                      text);
    else
        tw_buf_printf(&history->request, "\n\nAdded by the user later: %s", text);
    return tw_buf_check(op, &history->request);
}

static tw_status on_instruction(tw_op *op, tw_history *history, const cJSON *event)
{
    tw_buf lines = {0};

    if (!history->task) /* a flow asked */
        return TW_OK;
    tw_status rc = add_to_request(op, history, tw_json_string(event, "question", NULL),
                                  tw_json_string(event, "text", ""));
    if (rc)
        return rc;
    write_line(&lines, "Notice", "The user has added to the request. Read it again.", MAX_LINE);
    return append(op, history, &lines);
}

/* A file that is read again takes the place of its older copy. */
static tw_status keep_skill(tw_op *op, tw_history *history, const char *title, const char *content,
                            bool once)
{
    if (!history->skills && !(history->skills = tw_json("{}")))
        return tw_op_nomem(op);
    return tw_json_set(
        op, history->skills, title,
        tw_json("{content:%s, step:%d, once:%b, in_view:true}", content, history->step, once));
}

/* Notes that the entries up to through_step are gone and, with `unread`, what was shown once. */
static void put_skills_out_of_view(tw_history *history, int through_step, bool unread)
{
    cJSON *skill;

    cJSON_ArrayForEach(skill, history->skills)
        if (tw_json_bool(skill, "once", false) ? unread
                                               : tw_json_int(skill, "step", 0) <= through_step)
            cJSON_DeleteItemFromObjectCaseSensitive(skill, "in_view");
}

static tw_status on_step_started(tw_op *op, tw_history *history, const cJSON *event)
{
    (void)op;
    history->step = tw_json_int(event, "step", history->step + 1);
    return TW_OK;
}

static tw_status on_observed(tw_op *op, tw_history *history, const cJSON *event)
{
    return tw_str_set(op, &history->url, tw_json_string(event, "url", NULL));
}

/* Both "decided" and "reply_rejected" begin a step's entry. */
static tw_status on_reply(tw_op *op, tw_history *history, const cJSON *event)
{
    const char *error = tw_json_string(event, "error", NULL);
    const char *memory = tw_json_string(event, "memory", NULL);
    tw_buf lines = {0};
    tw_status rc;

    if ((rc = open_entry(op, history, history->step)) ||
        (!tw_str_blank(memory) && (rc = tw_str_set(op, &history->memory, memory))))
        return rc;
    history->notice_count = 0;
    tw_buf_clear(&history->nudges);
    if (!error) {
        replace(&history->unread, NULL);
        put_skills_out_of_view(history, -1, true);
    }
    tw_buf_printf(&lines, "<step n=%d>\n", history->step);
    write_line(&lines, "Your reply was rejected and nothing ran", error, MAX_LINE);
    write_line(&lines, "Evaluation", tw_json_string(event, "evaluation_previous_goal", NULL),
               MAX_NARRATION);
    write_line(&lines, "Memory", memory, MAX_MEMORY);
    write_line(&lines, "Goal", tw_json_string(event, "next_goal", NULL), MAX_NARRATION);
    return append(op, history, &lines);
}

static tw_status on_plan(tw_op *op, tw_history *history, const cJSON *event)
{
    replace(&history->plan, tw_json("%j", event));
    return history->plan ? TW_OK : tw_op_nomem(op);
}

static tw_status on_action_started(tw_op *op, tw_history *history, const cJSON *event)
{
    if (tw_json_get(event, "script_line"))
        return TW_OK;
    history->script_actions = 0;
    tw_buf_clear(&history->script_progress);
    return tw_str_set(op, &history->action_under_way, tw_json_string(event, "name", NULL));
}

bool tw_history_shows_once(const cJSON *result)
{
    const char *content = tw_json_string(result, "content", NULL);
    size_t limit = tw_json_bool(result, "instructs", false) ? MAX_KEPT_SKILL : MAX_KEPT_RESULT;

    return content && strnlen(content, limit + 1) > limit;
}

static tw_status show_once(tw_op *op, tw_history *history, const char *name, const char *content)
{
    tw_buf kept = {0};

    if (!history->unread && !(history->unread = tw_json("[]")))
        return tw_op_nomem(op);
    if (cJSON_GetArraySize(history->unread) == MAX_UNREAD_COUNT)
        cJSON_DeleteItemFromArray(history->unread, 0);
    tw_buf_add(&kept, content, tw_utf8_fit(content, MAX_UNREAD_SIZE));
    tw_status rc = tw_buf_check(op, &kept);
    if (!rc)
        rc = tw_json_push(op, history->unread, tw_json("{name:%s, content:%s}", name, kept.data));
    tw_buf_clear(&kept);
    return rc;
}

static void write_call(tw_buf *out, const cJSON *call)
{
    const cJSON *params = tw_json_get(call, "params");
    tw_buf json = {0};

    tw_message_escape_line(out, tw_json_string(call, "name", ""), MAX_PARAMS);
    if (!params || !params->child)
        return;
    tw_json_write(&json, params);
    tw_buf_putc(out, ' ');
    /* A follow-up may refer to any part of an earlier answer, and code is mended or used again. */
    tw_message_escape_line(out, tw_buf_text(&json),
                           tw_action_of(NULL, call)->traits.ends_run ? MAX_MEMORY
                           : tw_json_get(params, "code")             ? MAX_CODE
                                                                     : MAX_PARAMS);
    out->failed |= json.failed;
    tw_buf_clear(&json);
}

/* A script gives its own account of its actions, unless a crash keeps it from doing so. */
static tw_status note_script_progress(tw_op *op, tw_history *history, const cJSON *event)
{
    if (!tw_json_is(event, "status", "ok"))
        return TW_OK;
    tw_buf_truncate(&history->script_progress, 0);
    tw_buf_printf(&history->script_progress,
                  "%d of its actions had worked, the last at line %d: %s",
                  ++history->script_actions, tw_json_int(event, "script_line", 0),
                  tw_json_string(event, "text", ""));
    return tw_buf_check(op, &history->script_progress);
}

static tw_status on_action_ended(tw_op *op, tw_history *history, const cJSON *event)
{
    const char *name = tw_json_string(event, "name", "");
    const char *text = tw_json_string(event, "text", "");
    const char *content = tw_json_string(event, "content", NULL);
    const char *question = tw_json_string(tw_json_get(event, "params"), "question", NULL);
    const char *answer = tw_json_string(event, "answer", NULL);
    bool once = tw_history_shows_once(event);
    tw_buf lines = {0};
    tw_status rc;

    if (tw_json_get(event, "script_line"))
        return note_script_progress(op, history, event);
    free(history->action_under_way);
    history->action_under_way = NULL;
    if (!history->task)
        return TW_OK;
    if ((strlen(text) > MAX_LINE && (rc = show_once(op, history, name, text))) ||
        (once && (rc = show_once(op, history, name, content))) ||
        (content && tw_json_bool(event, "instructs", false) &&
         (rc = keep_skill(op, history, text, content, once))) ||
        (answer && (rc = add_to_request(op, history, question, answer))))
        return rc;
    write_call(&lines, event);
    if (tw_json_bool(event, "waiting", false))
        tw_buf_puts(&lines, " paused the run");
    else
        tw_buf_printf(&lines, " %s", tw_json_string(event, "status", "skipped"));
    tw_buf_puts(&lines, *text ? ": " : "");
    tw_message_escape_line(&lines, text, MAX_LINE);
    tw_buf_putc(&lines, '\n');
    if (!once)
        tw_message_block(&lines, "result", content, MAX_KEPT_SKILL);
    return append(op, history, &lines);
}

static tw_status on_notice(tw_op *op, tw_history *history, const cJSON *event)
{
    const char *kind = tw_json_string(event, "kind", "");
    const char *text = tw_json_string(event, "text", "");
    bool objection = !strcmp(kind, "objection");
    tw_buf lines = {0};

    for (size_t i = 0; i < TW_COUNT(notices_for_people); i++)
        if (!strcmp(kind, notices_for_people[i]))
            return TW_OK;
    if (!history->task || tw_notice_is_for_the_record(event))
        return TW_OK;
    if (!strcmp(kind, "nudge")) {
        tw_message_escape_line(&history->nudges, text, MAX_LINE);
        tw_buf_putc(&history->nudges, '\n');
        return tw_buf_check(op, &history->nudges);
    }
    if (objection || ++history->notice_count <= MAX_NOTICES)
        write_line(&lines, objection ? "done was not accepted" : "Notice", text, MAX_LINE);
    else if (history->notice_count == MAX_NOTICES + 1)
        write_line(&lines, "Notice", "More notices of this step are left out.", MAX_LINE);
    return append(op, history, &lines);
}

static tw_status on_compacted(tw_op *op, tw_history *history, const cJSON *event)
{
    int through_step = tw_json_int(event, "through_step", -1);
    size_t dropped = 0;

    while (dropped < history->entry_count && history->entries[dropped].step <= through_step)
        tw_buf_clear(&history->entries[dropped++].text);
    put_skills_out_of_view(history, through_step, false);
    history->entry_count -= dropped;
    if (dropped)
        memmove(history->entries, history->entries + dropped,
                history->entry_count * sizeof *history->entries);
    return tw_str_set(op, &history->summary, tw_json_string(event, "summary", NULL));
}

static tw_status on_run_finished(tw_op *op, tw_history *history, const cJSON *event)
{
    const cJSON *result = tw_json_get(event, "result");
    tw_history *shelved = history->shelved;

    if (shelved) {
        history->shelved = NULL;
        switch_to(history, *shelved);
        free(shelved);
        return TW_OK;
    }
    replace(&history->ending,
            tw_json("{stop_reason:%j, success:%j, question:%j}", tw_json_get(result, "stop_reason"),
                    tw_json_get(result, "success"), tw_json_get(result, "question")));
    return history->ending ? TW_OK : tw_op_nomem(op);
}

tw_status tw_history_add(tw_op *op, tw_history *history, const cJSON *event)
{
    static const struct {
        const char *type;
        tw_status (*add)(tw_op *op, tw_history *history, const cJSON *event);
    } handlers[] = {
        {"run_started", on_run_started},
        {"task_started", on_task_started},
        {"instruction", on_instruction},
        {"step_started", on_step_started},
        {"observed", on_observed},
        {"decided", on_reply},
        {"reply_rejected", on_reply},
        {"plan", on_plan},
        {"action_started", on_action_started},
        {"action_finished", on_action_ended},
        {"action_skipped", on_action_ended},
        {"notice", on_notice},
        {"history_compacted", on_compacted},
        {"run_finished", on_run_finished},
    };
    const char *type = tw_json_string(event, "type", "");
    /* A script may end the run on a page that was never observed. */
    const char *url = cJSON_GetStringValue(tw_json_at(event, "effect.page.url"));
    if (url && tw_str_set(op, &history->url, url))
        return TW_ENOMEM;

    for (size_t i = 0; i < TW_COUNT(handlers); i++)
        if (!strcmp(type, handlers[i].type))
            return handlers[i].add(op, history, event);
    return TW_OK;
}

void tw_history_clear(tw_history *history)
{
    for (size_t i = 0; i < history->entry_count; i++)
        tw_buf_clear(&history->entries[i].text);
    free(history->entries);
    free(history->task);
    free(history->summary);
    free(history->memory);
    free(history->url);
    free(history->action_under_way);
    tw_buf_clear(&history->script_progress);
    tw_buf_clear(&history->request);
    tw_buf_clear(&history->said_earlier);
    tw_buf_clear(&history->nudges);
    cJSON_Delete(history->skills);
    cJSON_Delete(history->unread);
    cJSON_Delete(history->plan);
    cJSON_Delete(history->ending);
    if (history->shelved)
        tw_history_clear(history->shelved);
    free(history->shelved);
    *history = (tw_history){0};
}
