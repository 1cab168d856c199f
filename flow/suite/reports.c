/* A suite's outcomes as JUnit XML and as TAP. */
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "flow/suite/suite.h"

/* XML has no way to write a control character, U+FFFE or U+FFFF. */
static void add_xml(tw_buf *out, const char *text)
{
    tw_buf printable = {0};
    tw_utf8_printable(&printable, text);
    for (char *at = printable.data; at && (at = strstr(at, "\xEF\xBF")); at += 2)
        if (at[2] == '\xBE' || at[2] == '\xBF')
            at[2] = '\xBD';
    tw_html_escape(out, tw_buf_text(&printable));
    out->failed |= printable.failed;
    tw_buf_clear(&printable);
}

static void add_attribute(tw_buf *out, const char *name, const char *text)
{
    tw_buf_printf(out, " %s=\"", name);
    add_xml(out, text);
    tw_buf_putc(out, '"');
}

static void add_time(tw_buf *out, const cJSON *owner)
{
    tw_buf_puts(out, " time=\"");
    tw_buf_number(out, tw_json_number(owner, "ms", 0) / 1000, 3);
    tw_buf_putc(out, '"');
}

static void add_name(tw_buf *out, const cJSON *test)
{
    tw_buf_puts(out, tw_json_string(test, "name", ""));
    if (tw_json_get(test, "repeat"))
        tw_buf_printf(out, " (%d)", tw_json_int(test, "repeat", 0));
}

static void add_case(tw_buf *out, const cJSON *test)
{
    const char *text = tw_json_string(test, "text", "");
    const char *tag = tw_json_is(test, "status", "failed")  ? "failure"
                      : tw_json_is(test, "status", "error") ? "error"
                      : tw_json_is(test, "status", "flaky") ? "flakyFailure"
                                                            : NULL;
    tw_buf name = {0};
    add_name(&name, test);
    tw_buf_puts(out, "    <testcase");
    add_attribute(out, "name", tw_buf_text(&name));
    add_attribute(out, "classname", tw_json_string(test, "file", ""));
    add_attribute(out, "file", tw_json_string(test, "file", ""));
    add_time(out, test);
    tw_buf_clear(&name);
    if (!tag) {
        tw_buf_puts(out, "/>\n");
        return;
    }
    tw_buf_printf(out, ">\n      <%s", tag);
    add_attribute(out, "message", tw_json_string(tw_json_get(test, "failure"), "text", text));
    tw_buf_putc(out, '>');
    add_xml(out, text);
    tw_buf_printf(out, "</%s>\n    </testcase>\n", tag);
}

void tw_suite_write_junit(tw_buf *out, const cJSON *summary)
{
    const cJSON *tests = tw_json_get(summary, "tests"), *test;
    int errors = 0, not_run = tw_json_int(summary, "not_run", 0), stopped = not_run > 0;
    cJSON_ArrayForEach(test, tests)
        errors += tw_json_is(test, "status", "error");
    tw_buf_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                  "  <testsuite name=\"tabwright\" tests=\"%d\" failures=\"%d\" errors=\"%d\"",
                  cJSON_GetArraySize(tests) + stopped, tw_json_int(summary, "failed", 0) - errors,
                  errors + stopped);
    add_time(out, summary);
    tw_buf_puts(out, ">\n");
    cJSON_ArrayForEach(test, tests)
        add_case(out, test);
    if (stopped) /* or else the file would read as a pass */
        tw_buf_printf(out,
                      "    <testcase name=\"the rest of the suite\" classname=\"tabwright\">\n"
                      "      <error message=\"The suite was stopped with %d not run.\"/>\n"
                      "    </testcase>\n",
                      not_run);
    tw_buf_puts(out, "  </testsuite>\n</testsuites>\n");
}

/* JSON strings are YAML too, and stay on one line. */
static void add_diagnostic(tw_buf *out, const char *key, const cJSON *value)
{
    if (!value)
        return;
    tw_buf_printf(out, "  %s: ", key);
    tw_json_write(out, value);
    tw_buf_putc(out, '\n');
}

static void add_point(tw_buf *out, int number, const cJSON *test)
{
    static const char *const keys[] = {"line", "expected", "actual", "candidates"};
    bool passed = tw_json_is(test, "status", "passed"), flaky = tw_json_is(test, "status", "flaky");
    tw_buf name = {0};
    add_name(&name, test);
    tw_buf_printf(out, "%sok %d - ", passed || flaky ? "" : "not ", number);
    for (const char *at = tw_buf_text(&name); *at; at++) {
        if (*at == '#' || *at == '\\')
            tw_buf_putc(out, '\\');
        tw_buf_putc(out, tw_is_space(*at) ? ' ' : *at);
    }
    tw_buf_clear(&name);
    tw_buf_puts(out, flaky ? " (flaky)\n" : "\n");
    if (passed)
        return;
    tw_buf_puts(out, "  ---\n");
    add_diagnostic(out, "message", tw_json_get(test, "text"));
    add_diagnostic(out, "file", tw_json_get(test, "file"));
    for (size_t i = 0; i < TW_COUNT(keys); i++)
        add_diagnostic(out, keys[i], tw_json_get(tw_json_get(test, "failure"), keys[i]));
    tw_buf_puts(out, "  ...\n");
}

void tw_suite_write_tap(tw_buf *out, const cJSON *summary)
{
    const cJSON *tests = tw_json_get(summary, "tests"), *test;
    int number = 0, not_run = tw_json_int(summary, "not_run", 0);
    tw_buf_printf(out, "TAP version 13\n1..%d\n", cJSON_GetArraySize(tests) + not_run);
    cJSON_ArrayForEach(test, tests)
        add_point(out, ++number, test);
    if (not_run)
        tw_buf_puts(out, "Bail out! The suite was stopped.\n");
}
