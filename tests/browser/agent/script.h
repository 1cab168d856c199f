/* An agent on a shared real browser, with a model that plays a script through TW_HOOK_MODEL. */
#pragma once

#include <stdio.h>

#include "base/text/str.h"
#include "tests/support/site.h"

enum { MAX_SCRIPT = 24 };

typedef struct {
    /* Each is a step's list of actions, in which @ stands for the index of the page's first button.
     * After the last, the last is repeated. */
    const char *actions[MAX_SCRIPT];
    int calls;
    char *messages[MAX_SCRIPT]; /* what the first steps were sent */
} script;

static test_site *site;
static tw_browser *browser;

static inline int start_browser(void **state)
{
    tw_config *config = test_config(NULL);
    tw_op *op = test_op();

    (void)state;
    site = test_site_start();
    assert_ok(op, tw_browser_launch(op, config, &browser));
    tw_config_free(config);
    return 0;
}

static inline int stop_browser(void **state)
{
    (void)state;
    tw_browser_free(browser);
    test_site_stop(site);
    return 0;
}

/* A new string: the message of a TW_HOOK_MODEL request. Asserts nothing, so any thread may call. */
static inline char *message_of(const char *request)
{
    cJSON *json = NULL;
    tw_op op;

    tw_op_init(&op, NULL, 0);
    tw_json_parse_text(&op, request, &json);
    char *message = strdup(tw_json_string(json, "message", ""));
    cJSON_Delete(json);
    return message;
}

static inline tw_status play_step(script *s, char *message, tw_answer *answer)
{
    const char *button = strstr(message, "]<button");
    char index[16] = "0";
    tw_buf reply = {0};
    int at = s->calls < MAX_SCRIPT ? s->calls : MAX_SCRIPT - 1;

    while (button && button[-1] != '[')
        button--;
    if (button)
        snprintf(index, sizeof index, "%.*s", (int)strcspn(button, "]"), button);
    while (!s->actions[at])
        at--;
    tw_buf_printf(&reply, "{\"memory\":\"note %c\",\"action\":", 'a' + s->calls % 26);
    tw_str_replace(&reply, s->actions[at], "@", index);
    tw_buf_putc(&reply, '}');
    if (s->calls < MAX_SCRIPT)
        s->messages[s->calls] = message;
    else
        free(message);
    s->calls++;
    tw_status rc = tw_answer_set(answer, reply.data);
    tw_buf_clear(&reply);
    return rc;
}

static inline tw_status play(tw_op *op, void *user, const char *request, tw_answer *answer)
{
    (void)op;
    return play_step(user, message_of(request), answer);
}

static inline void script_clear(script *s)
{
    for (int i = 0; i < MAX_SCRIPT; i++)
        free(s->messages[i]);
}

/* Takes config over. */
static inline tw_agent *agent_with(tw_config *config, tw_callback model, void *user)
{
    tw_op *op = test_op();
    tw_agent *agent;

    assert_int_equal(tw_config_set(config, "no-journal", "true"), TW_OK);
    assert_ok(op, tw_agent_new(op, browser, config, &agent));
    assert_int_equal(tw_agent_set_hook(agent, TW_HOOK_MODEL, model, user), TW_OK);
    tw_config_free(config);
    return agent;
}

/* Runs a task, and gives its result's JSON. */
static inline cJSON *run_expecting(tw_op *op, tw_agent *agent, const char *task, tw_status expected)
{
    tw_result *result;

    assert_status(op, tw_agent_run(op, agent, task, &result), expected);
    assert_non_null(result);
    cJSON *json = test_json(tw_result_json(result));
    tw_result_free(result);
    return json;
}

#define DONE(text) "[{\"done\":{\"text\":\"" text "\",\"success\":true}}]"
#define CLICK "[{\"click\":{\"index\":@}}]"
