#include "batch/throttle.h"
#include "tests/support/testing.h"

enum { PROMPT_MS = 100, SLOW_MS = 5000 };

static void count_message(void *user, tw_batch_level level, const char *text)
{
    (void)level, (void)text;
    ++*(int *)user;
}

static void open_tab(tw_throttle *throttle, int took_ms)
{
    tw_op *op = test_op();
    assert_ok(op, tw_throttle_begin_opening(op, throttle));
    tw_throttle_end_opening(throttle, took_ms);
}

/* Starts jobs until there is no place, and returns how many. */
static int fill(tw_throttle *throttle, int took_ms)
{
    for (int count = 0;; count++) {
        tw_op brief;
        tw_op_init(&brief, NULL, 300);
        if (tw_throttle_enter(&brief, throttle)) {
            for (int i = 0; i < count; i++)
                open_tab(throttle, took_ms);
            return count;
        }
    }
}

static int run_until_steady(tw_throttle *throttle, int took_ms)
{
    int running = 0;
    for (int more; (more = fill(throttle, took_ms));)
        running += more;
    for (int i = 0; i < running; i++)
        tw_throttle_leave(throttle);
    return running;
}

static void fewer_jobs_run_while_tabs_open_slowly_and_all_again_afterwards(void **state)
{
    (void)state;
    int messages = 0;
    int64_t started = tw_now_ms();
    const tw_batch_listener listener = {count_message, .user = &messages};
    tw_throttle throttle;
    tw_throttle_init(&throttle, 6, &listener);

    assert_int_equal(run_until_steady(&throttle, PROMPT_MS), 6);
    assert_false(tw_throttle_starved_since(&throttle, started));

    open_tab(&throttle, SLOW_MS);
    assert_int_equal(run_until_steady(&throttle, SLOW_MS), 4);
    assert_true(tw_throttle_starved_since(&throttle, started));
    assert_int_equal(messages, 1);

    assert_int_equal(run_until_steady(&throttle, PROMPT_MS), 6);
    tw_throttle_clear(&throttle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fewer_jobs_run_while_tabs_open_slowly_and_all_again_afterwards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
