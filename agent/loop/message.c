#include "agent/loop/message.h"

#include <stdlib.h>
#include <string.h>

#include "agent/history/escape.h"
#include "base/system/file.h"
#include "base/text/utf8.h"
#include "tools/workspace.h"

enum {
    MAX_LISTING = 4000,
    MAX_TODO = 4000,
    MAX_UNREAD = 100000,
    MAX_SKILLS = 64000,
    MIN_PAGE = 3000
};

/* Appends what was gathered in text as a block, masked, and empties text. */
static void flush_block(tw_buf *out, tw_session *session, const char *tag, tw_buf *text,
                        size_t max_size)
{
    tw_buf masked = {0};

    if (text->size)
        tw_session_mask(session, text->data, &masked);
    tw_message_block(out, tag, masked.data, max_size);
    out->failed |= text->failed || masked.failed;
    tw_buf_clear(&masked);
    tw_buf_clear(text);
}

/* A to-do list that cannot be read is simply not shown. */
static void read_todo(tw_session *session, tw_buf *out)
{
    char *path = NULL, *text = NULL;
    tw_op op;

    tw_op_init(&op, NULL, 0);
    if (!tw_workspace_resolve(&op, session, "todo.md", TW_ACCESS_READ, &path) &&
        !tw_file_read_text(&op, path, 1 << 20, NULL, &text))
        tw_buf_puts(out, text);
    free(text);
    free(path);
}

static void write_agent_state(tw_buf *out, tw_agent *agent)
{
    tw_session *session = agent->session;
    tw_buf state = {0}, text = {0};

    tw_workspace_describe(session, &text);
    bool has_files = text.size > 0;
    flush_block(&state, session, "file_system", &text, MAX_LISTING);
    if (has_files)
        read_todo(session, &text);
    flush_block(&state, session, "todo_contents", &text, MAX_TODO);
    tw_history_write_plan(&state, &agent->history);
    tw_session_describe_secrets(session, &text);
    flush_block(&state, session, "sensitive_data", &text, INT32_MAX);
    tw_workspace_describe_allowed(session, &text);
    flush_block(&state, session, "available_file_paths", &text, INT32_MAX);
    if (state.size)
        tw_buf_printf(out, "<agent_state>\n%s</agent_state>\n", state.data);
    out->failed |= state.failed;
    tw_buf_clear(&state);
}

/* The page's text comes escaped. */
static void write_page(tw_buf *out, const char *page, size_t max_size)
{
    size_t size = tw_utf8_fit(page, max_size);
    bool cut = page[size] != '\0';
    const char *last_break = cut ? tw_find_last(page, '\n', size) : NULL;

    if (last_break && (size_t)(last_break - page) > size / 2)
        size = (size_t)(last_break - page);
    tw_buf_puts(out, "<browser_state>\n");
    tw_buf_add(out, page, size);
    if (size && page[size - 1] != '\n')
        tw_buf_putc(out, '\n');
    if (cut)
        tw_buf_puts(out, "[The page is cut here to fit. Scroll or search to see the rest.]\n");
    tw_buf_puts(out, "</browser_state>\n");
}

static void write_step_info(tw_buf *out, tw_agent *agent)
{
    const tw_run *run = &agent->run;
    int left = tw_agent_steps_left(agent);

    tw_buf_printf(out, "<step_info>\nStep %d of at most %d.\n", agent->history.step,
                  agent->history.step + left);
    if (run->last_step && left)
        tw_buf_printf(out, "%d steps in a row have failed, so the run ends here. ", run->failures);
    if (run->last_step)
        tw_buf_puts(out, "This is the last step: only done can run. Report what you have, with "
                         "success false unless the whole task is complete.\n");
    else if (run->one_step)
        tw_buf_puts(out, "This is the only step: give all the actions that carry out the request, "
                         "and no done after them. Use done, with success false, only if the "
                         "request cannot be carried out on this page.\n");
    else if (run->warned_of_budget)
        tw_buf_printf(out,
                      "Warning: most of the step budget is spent, with %d left after this one. "
                      "Finish what matters most, and keep a step for done.\n",
                      left);
    if (!run->last_step)
        tw_buf_puts(out, agent->history.nudges.data);
    tw_buf_puts(out, "</step_info>");
}

static void write_present(tw_buf *out, tw_agent *agent, const tw_view *view, size_t stable_size)
{
    size_t room = tw_agent_room(agent);
    tw_buf unread = {0};

    tw_history_write_unread(&unread, &agent->history,
                            room / 3 < MAX_UNREAD ? room / 3 : MAX_UNREAD);
    tw_buf_puts(out, "</agent_history>\n");
    write_agent_state(out, agent);
    size_t used = stable_size + out->size + unread.size;
    write_page(out, view->page, room > used + MIN_PAGE ? room - used : MIN_PAGE);
    tw_buf_puts(out, unread.data);
    write_step_info(out, agent);
    out->failed |= unread.failed;
    tw_buf_clear(&unread);
}

static void add_text(tw_message *message, const tw_buf *text)
{
    if (text->size)
        message->parts[message->part_count++] = (tw_llm_part){.text = text->data};
    message->size += text->size;
}

static void add_image(tw_message *message, const tw_buf *image, const char *media_type)
{
    if (image->size)
        message->parts[message->part_count++] = (tw_llm_part){
            .image = image->data, .image_size = image->size, .media_type = media_type};
}

tw_status tw_message_build(tw_op *op, tw_agent *agent, const tw_view *view, tw_message *message)
{
    enum { OTHER_PARTS = 4 };
    const tw_history *history = &agent->history;
    size_t third = tw_agent_room(agent) / 3;

    *message = (tw_message){0};
    message->parts = calloc(history->entry_count + OTHER_PARTS, sizeof *message->parts);
    tw_history_write_opening(&message->opening, history);
    tw_history_write_skills(&message->opening, history, third < MAX_SKILLS ? third : MAX_SKILLS);
    if (!message->parts || message->opening.failed)
        return tw_op_nomem(op);
    add_text(message, &message->opening);
    for (size_t i = 0; i < history->entry_count; i++)
        add_text(message, &history->entries[i].text);
    /* OpenAI reads its cache only at a breakpoint, so those of the last requests must stay. */
    for (size_t i = 0; i < message->part_count; i++)
        message->parts[i].ends_stable_prefix = true;
    write_present(&message->present, agent, view, message->size);
    add_text(message, &message->present);
    add_image(message, &view->screenshot, "image/jpeg");
    add_image(message, &view->image, view->image_type);
    return tw_buf_check(op, &message->present);
}

void tw_message_clear(tw_message *message)
{
    free(message->parts);
    tw_buf_clear(&message->opening);
    tw_buf_clear(&message->present);
    *message = (tw_message){0};
}
