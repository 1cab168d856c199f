/* Keeps each request inside the model's window. Old steps are summarised many at a time, so that
 * between two summaries the history only grows and a provider's cache of it stays good. */
#include "agent/internal.h"
#include "base/asset.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

enum {
    BYTES_PER_TOKEN = 3, /* on the safe side for markup and for Chinese alike */
    MAX_REPLY_TOKENS = 8192,
    MIN_ROOM = 6000,
    MAX_HISTORY = 40000,
    MAX_SUMMARY = 6000,
    MAX_KEPT_STEPS = 6
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t window_tokens(tw_agent *agent)
{
    tw_llm *llm;
    tw_op op;

    tw_op_init(&op, NULL, 0);
    return tw_session_llm(&op, agent->session, &llm) ? 0 : (size_t)tw_llm_context_tokens(llm);
}

size_t tw_agent_room(tw_agent *agent)
{
    size_t tokens = window_tokens(agent);
    size_t bytes = (tokens - smaller(tokens / 4, MAX_REPLY_TOKENS)) * BYTES_PER_TOKEN;
    size_t room = bytes - smaller(bytes, agent->briefing.size);

    if (agent->proven_room)
        room = smaller(room, agent->proven_room);
    return room > MIN_ROOM ? room : MIN_ROOM;
}

static size_t history_share(tw_agent *agent)
{
    return smaller(tw_agent_room(agent) / 3, MAX_HISTORY);
}

/* How many of the oldest entries go. The latest always stays. */
static size_t entries_to_drop(const tw_history *history, size_t kept_size)
{
    size_t count = history->entry_count;
    size_t kept = 0;

    for (size_t size = 0; kept < count && kept < MAX_KEPT_STEPS; kept++)
        if ((size += history->entries[count - 1 - kept].text.size) > kept_size && kept > 0)
            break;
    return count - kept;
}

/* Leaves summary empty if the model gives none. */
static tw_status ask_for_summary(tw_op *op, tw_agent *agent, size_t count, size_t max_size,
                                 tw_buf *summary)
{
    tw_buf text = {0};
    tw_llm_reply reply = {0};
    tw_llm *llm;
    tw_status rc;

    tw_history_write_opening(&text, &agent->history);
    tw_history_write_entries(&text, &agent->history, count, tw_agent_room(agent) * 3 / 4);
    tw_buf_printf(&text, "</agent_history>\nSummarise this in at most %zu words.", max_size / 8);
    tw_llm_request request = {
        .purpose = "summary",
        .system = tw_asset("agent/assets/summary.md"),
        .parts = &(tw_llm_part){.text = tw_buf_text(&text)},
        .part_count = 1,
    };
    if (!(rc = tw_buf_check(op, &text)) && !(rc = tw_session_llm(op, agent->session, &llm)) &&
        !(rc = tw_llm_complete(op, llm, &request, &reply)) && !tw_str_blank(reply.text) &&
        (reply.finish == TW_FINISH_COMPLETE || reply.finish == TW_FINISH_TRUNCATED))
        tw_buf_add(summary, reply.text, tw_utf8_fit(reply.text, max_size));
    tw_llm_reply_clear(&reply);
    tw_buf_clear(&text);
    return rc;
}

static void summarise_without_model(const tw_history *history, int through_step, size_t max_size,
                                    tw_buf *summary)
{
    tw_buf_printf(summary, "Steps up to %d were dropped with no summary.", through_step);
    if (history->summary) {
        tw_buf_puts(summary, " Before that:\n");
        tw_buf_add(summary, history->summary, tw_utf8_fit(history->summary, max_size));
    }
}

static tw_status compact(tw_op *op, tw_agent *agent, size_t kept_size)
{
    size_t count = entries_to_drop(&agent->history, kept_size);
    size_t max_size = smaller(history_share(agent) / 2, MAX_SUMMARY);
    tw_buf summary = {0};

    if (!count)
        return TW_OK;
    int through_step = agent->history.entries[count - 1].step;
    tw_status rc = ask_for_summary(op, agent, count, max_size, &summary);
    /* If the model is gone, the step will say so, and a resumed run needs these steps. They go
     * with no summary only once the model has answered a step and still fails at this. */
    bool may_be_gone = rc == TW_EMODEL && !agent->run.summary_call_failed;
    agent->run.summary_call_failed = rc == TW_EMODEL;
    if (may_be_gone)
        return TW_OK;
    if (rc == TW_EMODEL)
        rc = TW_OK;
    if (!summary.size)
        summarise_without_model(&agent->history, through_step, max_size, &summary);
    if (!rc && !(rc = tw_buf_check(op, &summary)))
        rc = tw_session_emit(op, agent->session, "history_compacted",
                             tw_json("{summary:%s, through_step:%d}", summary.data, through_step));
    tw_buf_clear(&summary);
    return rc;
}

tw_status tw_agent_compact_if_due(tw_op *op, tw_agent *agent)
{
    size_t share = history_share(agent);

    return tw_history_size(&agent->history) > share ? compact(op, agent, share / 4) : TW_OK;
}

tw_status tw_agent_make_room(tw_op *op, tw_agent *agent, size_t message_size)
{
    agent->proven_room = smaller(tw_agent_room(agent), message_size) / 2;
    return compact(op, agent, 0);
}
