/* failing_run own|shared TASK [OPTION VALUE]...
 *
 * Runs the task once for each line of input, which names the allocation to fail, and prints how the
 * run ended. `shared` keeps one browser for all the runs. See sweep.py. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "tests/faults/failing_allocator.h"

enum { RUN_MS = 120000 };

/* NULL in a build without LeakSanitizer. */
int find_leaks(void) __asm__("__lsan_do_recoverable_leak_check") __attribute__((weak));

static tw_status configure(tw_op *op, char **options, tw_config **config)
{
    if (!(*config = tw_config_new()))
        return tw_op_nomem(op);
    tw_status rc = tw_config_load(*config, NULL);
    for (; !rc && options[0] && options[1]; options += 2)
        rc = tw_config_set(*config, options[0], options[1]);
    return rc ? tw_op_fail(op, rc, "%s", tw_config_message(*config)) : TW_OK;
}

static tw_status run(tw_op *op, tw_browser *browser, char **arguments, tw_result **result)
{
    tw_config *config;
    tw_agent *agent = NULL;
    tw_status rc = configure(op, arguments + 1, &config);
    if (!rc && !(rc = tw_agent_new(op, browser, config, &agent)))
        rc = tw_agent_run(op, agent, arguments[0], result);
    tw_agent_free(agent);
    tw_config_free(config);
    return rc;
}

static void run_and_report(tw_browser *browser, char **arguments, const call_stack *frames)
{
    tw_op op;
    tw_result *result = NULL;
    tw_op_init(&op, NULL, RUN_MS);
    allocator_arm(frames);
    tw_status rc = run(&op, browser, arguments, &result);
    bool failed = allocator_disarm();

    cJSON *report = tw_json("{failed:%b, status:%d, message:%s, result:%s}", failed, rc,
                            tw_op_message(&op), result ? tw_result_json(result) : NULL);
    tw_result_free(result);
    tw_json_set(&op, report, "leaked", tw_json("%b", find_leaks && find_leaks()));
    char *line = tw_json_print(report);
    puts(line);
    fflush(stdout);
    free(line);
    cJSON_Delete(report);
}

static bool read_frames(call_stack *stack)
{
    char line[512], *end;
    if (!fgets(line, sizeof line, stdin))
        return false;
    *stack = (call_stack){0};
    for (char *at = line; stack->count < MAX_FRAMES; at = end, stack->count++)
        if (!(stack->frames[stack->count] = strtoull(at, &end, 10)))
            break;
    return true;
}

int main(int argc, char **argv)
{
    tw_op op;
    tw_config *config = NULL;
    tw_browser *browser = NULL;
    tw_op_init(&op, NULL, RUN_MS);
    allocator_install();
    tw_status rc = argc >= 3 ? configure(&op, argv + 3, &config)
                             : tw_op_fail(&op, TW_EUSAGE, "sweep.py runs this program");
    if (!rc && strcmp(argv[1], "shared") == 0)
        rc = tw_browser_launch(&op, config, &browser);
    for (call_stack frames; !rc && read_frames(&frames);)
        run_and_report(browser, argv + 2, &frames);
    if (rc)
        fprintf(stderr, "%s\n", tw_op_message(&op));
    tw_browser_free(browser);
    tw_config_free(config);
    return rc != TW_OK;
}
