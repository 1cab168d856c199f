/* many_agents FLOW...: replays up to eight flows at once, a thread each, in one browser. */
#include <pthread.h>
#include <stdio.h>
#include <tabwright.h>

enum { MOST_FLOWS = 8 };

typedef struct {
    tw_browser *browser;
    const tw_config *config;
    const char *flow;
    pthread_t thread;
    bool passed;
} job;

static void *replay(void *argument)
{
    job *self = argument;
    tw_op *op = tw_op_new(0);
    tw_agent *agent = NULL;
    tw_result *result = NULL;
    if (op && !tw_agent_new(op, self->browser, self->config, &agent))
        tw_agent_replay(op, agent, self->flow, &result);
    self->passed = result && tw_result_success(result);
    printf("%s: %s\n", self->flow, result ? tw_result_text(result) : tw_op_message(op));
    tw_result_free(result);
    tw_agent_free(agent);
    tw_op_free(op);
    return NULL;
}

int main(int argc, char **argv)
{
    tw_op *op = tw_op_new(60 * 1000);
    tw_config *config = tw_config_new();
    tw_browser *browser = NULL;
    job jobs[MOST_FLOWS];
    int started = 0, passed = 0;

    if (argc < 2 || argc > MOST_FLOWS + 1 || !op || !config)
        fprintf(stderr, "usage: many_agents FLOW... (at most %d)\n", MOST_FLOWS);
    else if (tw_config_load(config, NULL))
        fprintf(stderr, "%s\n", tw_config_message(config));
    else if (tw_browser_launch(op, config, &browser))
        fprintf(stderr, "%s\n", tw_op_message(op));
    for (; browser && started < argc - 1; started++) {
        jobs[started] = (job){.browser = browser, .config = config, .flow = argv[started + 1]};
        if (pthread_create(&jobs[started].thread, NULL, replay, &jobs[started]) != 0)
            break;
    }
    for (int i = 0; i < started; i++) {
        pthread_join(jobs[i].thread, NULL);
        passed += jobs[i].passed;
    }

    tw_browser_free(browser);
    tw_config_free(config);
    tw_op_free(op);
    return passed && passed == argc - 1 ? 0 : 1;
}
