#include <errno.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "base/text/str.h"
#include "cli/view/view.h"

enum { LONGEST_SHOWN = 2000, LONGEST_ANSWER = 4096 };

/* Subagents may ask at the same time. */
static pthread_mutex_t terminal = PTHREAD_MUTEX_INITIALIZER;

bool tw_view_is_interactive(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

static tw_status read_reply(tw_op *op, const tw_buf *prompt, char reply[LONGEST_ANSWER])
{
    ssize_t size = 0;
    tw_status rc = tw_buf_check(op, prompt);
    pthread_mutex_lock(&terminal);
    if (!rc && !(rc = tw_op_check(op))) {
        /* What was typed before the question was shown does not answer it. */
        tcflush(STDIN_FILENO, TCIFLUSH);
        tw_view_clear_status();
        fputs(prompt->data, stderr);
        while (!(rc = tw_op_poll(op, &(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1)) &&
               (size = read(STDIN_FILENO, reply, LONGEST_ANSWER - 1)) < 0 && errno == EINTR)
            continue;
    }
    pthread_mutex_unlock(&terminal);
    if (!rc && size <= 0)
        rc = tw_op_fail(op, TW_EWAITING, "the terminal gave no answer");
    reply[rc ? 0 : size] = '\0';
    tw_str_trim(reply);
    return rc;
}

static void add_detail(tw_buf *prompt, const char *label, const char *text)
{
    if (tw_str_blank(text))
        return;
    tw_buf_printf(prompt, "  %-8s", label);
    tw_view_add_text(prompt, text, LONGEST_SHOWN);
    tw_buf_putc(prompt, '\n');
}

void tw_view_write_approval(tw_buf *out, const cJSON *request)
{
    const cJSON *target = tw_json_get(request, "target");
    tw_buf action = {0};
    tw_buf_printf(&action, "%s ", tw_json_string(request, "action", ""));
    tw_json_write(&action, tw_json_get(request, "params"));
    tw_buf_puts(out, "This action needs your approval.\n");
    add_detail(out, "action", tw_buf_text(&action));
    add_detail(out, "target", tw_json_string(target, "name", NULL));
    add_detail(out, "row", tw_json_string(target, "row", NULL));
    add_detail(out, "page", tw_json_string(request, "url", NULL));
    add_detail(out, "why", tw_json_string(request, "reason", NULL));
    out->failed |= action.failed;
    tw_buf_clear(&action);
}

void tw_view_write_question(tw_buf *out, const cJSON *request)
{
    const cJSON *options = tw_json_get(request, "options"), *option;
    tw_view_add_text(out, tw_json_string(request, "question", ""), LONGEST_SHOWN);
    cJSON_ArrayForEach(option, options) {
        tw_buf_puts(out, "\n  - ");
        tw_view_add_text(out, cJSON_IsString(option) ? option->valuestring : "", LONGEST_SHOWN);
    }
}

tw_status tw_view_approve(tw_op *op, void *user, const char *json, tw_answer *answer)
{
    (void)user;
    cJSON *request;
    tw_status rc = tw_json_parse_text(op, json, &request);
    tw_buf prompt = {0};
    tw_view_write_approval(&prompt, request);
    tw_buf_puts(&prompt, "Allow it? [y/N] ");

    char reply[LONGEST_ANSWER];
    if (!rc && !(rc = read_reply(op, &prompt, reply))) {
        bool yes = tw_str_equal_nocase(reply, "y") || tw_str_equal_nocase(reply, "yes");
        rc = tw_answer_set(answer, yes ? "yes" : "no");
    }
    tw_buf_clear(&prompt);
    cJSON_Delete(request);
    return rc;
}

tw_status tw_view_ask(tw_op *op, void *user, const char *json, tw_answer *answer)
{
    (void)user;
    cJSON *request;
    tw_status rc = tw_json_parse_text(op, json, &request);
    tw_buf prompt = {0};
    tw_view_write_question(&prompt, request);
    tw_buf_puts(&prompt, "\n> ");

    char reply[LONGEST_ANSWER];
    if (!rc && !(rc = read_reply(op, &prompt, reply)))
        rc = tw_answer_set(answer, reply);
    tw_buf_clear(&prompt);
    cJSON_Delete(request);
    return rc;
}
