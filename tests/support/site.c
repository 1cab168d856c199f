#include "tests/support/site.h"

#include <unistd.h>

#include "base/system/process.h"
#include "base/text/str.h"

struct test_site {
    tw_process *server;
    int commands;
    int answers;
    cJSON *strings;
};

test_site *test_site_start(void)
{
    tw_op op = {0};
    int in[2], out[2];
    assert_ok(&op, tw_pipe(&op, in));
    assert_ok(&op, tw_pipe(&op, out));
    tw_process *server;
    const tw_process_options options = {
        .argv = (const char *[]){"python3", TW_SOURCE_DIR "/tests/support/serve_site.py", NULL},
        .fds = {in[0], out[1], STDERR_FILENO},
    };
    assert_ok(&op, tw_process_start(&op, &options, &server));
    close(in[0]);
    close(out[1]);
    test_site *site = malloc(sizeof *site);
    *site = (test_site){server, in[1], out[0], cJSON_CreateArray()};
    return site;
}

void test_site_stop(test_site *site)
{
    if (!site)
        return;
    tw_process_free(site->server);
    close(site->commands);
    close(site->answers);
    cJSON_Delete(site->strings);
    free(site);
}

static const char *ask(test_site *site, cJSON *command)
{
    tw_op op = {0};
    tw_buf line = {0};
    tw_json_write(&line, command);
    tw_buf_putc(&line, '\n');
    cJSON_Delete(command);
    assert_ok(&op, tw_write_all(&op, site->commands, line.data, line.size));
    for (tw_buf_clear(&line); !tw_str_ends(tw_buf_text(&line), "\n");) {
        char piece[4096];
        ssize_t size = read(site->answers, piece, sizeof piece);
        assert_true(size > 0);
        tw_buf_add(&line, piece, (size_t)size);
    }
    cJSON *answer = test_json(line.data);
    tw_buf_clear(&line);
    cJSON_AddItemToArray(site->strings, answer);
    return answer->valuestring;
}

const char *test_site_page(test_site *site, const char *path, const char *html)
{
    return ask(site, tw_json("{site:'A', path:%s, html:%s}", path, html));
}

const char *test_site_url(test_site *site, char which, const char *path)
{
    return ask(site, tw_json("{site:%s, path:%s}", which == 'A' ? "A" : "B", path));
}

const char *test_site_take_events(test_site *site)
{
    return ask(site, tw_json("{take:'events'}"));
}

const char *test_site_take_requests(test_site *site)
{
    return ask(site, tw_json("{take:'requests'}"));
}
