#include "cli/demo/scripted_model.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text/regex.h"

const char tw_demo_task[] = "Order the cheapest kettle for demo@example.test, to collect in store, "
                            "and tell me the order number.";

/* Each %s in `actions` takes what the next pattern matches on the page. */
typedef struct {
    const char *goal;
    const char *actions;
    const char *patterns[3];
} move;

#define INDEX_OF(element) "\\d+(?=\\]<" element ")"

static const move moves[] = {
    {"Search for kettles",
     "[{input:{index:%s, text:'kettle'}}, {click:{index:%s}}]",
     {INDEX_OF("input"), INDEX_OF("button[^[]*Search")}},
    {"Add the cheapest one and open the cart",
     "[{click:{index:%s}}, {click:{index:%s}}]",
     {"Travel kettle[^[]*\\[\\K\\d+", INDEX_OF("a[^[]*Cart")}},
    {"Fill in the form and place the order",
     "[{input:{index:%s, text:'demo@example.test'}},"
     " {select_dropdown:{index:%s, text:'Collect in store'}}, {click:{index:%s}}]",
     {INDEX_OF("input"), INDEX_OF("select"), INDEX_OF("button[^[]*Place order")}},
    {"Report the order", "[{done:{text:%s, success:true}}]", {"Order \\d+ is placed.*"}},
};

static tw_status read_from_page(tw_op *op, const char *page, const char *pattern, char **out)
{
    tw_regex *regex;
    tw_match match = {0};
    tw_status rc = tw_regex_new(op, pattern, 0, &regex);
    if (!rc && !(rc = tw_regex_find(op, regex, page, strlen(page), 0, &match)) && !match.found)
        rc = tw_op_fail(op, TW_EFAILED, "the demo's page lacks %s", pattern);
    if (!rc && !(*out = strndup(page + match.start, match.end - match.start)))
        rc = tw_op_nomem(op);
    tw_regex_free(regex);
    return rc;
}

static tw_status play(tw_op *op, const move *next, const char *page, tw_buf *reply)
{
    char *found[TW_COUNT(next->patterns)] = {0};
    tw_status rc = TW_OK;
    for (size_t i = 0; !rc && i < TW_COUNT(found) && next->patterns[i]; i++)
        rc = read_from_page(op, page, next->patterns[i], &found[i]);
    cJSON *value = rc ? NULL
                      : tw_json("{memory:%s, next_goal:%s, action:%o}", next->goal, next->goal,
                                tw_json(next->actions, found[0], found[1], found[2]));
    tw_json_write(reply, value);
    cJSON_Delete(value);
    for (size_t i = 0; i < TW_COUNT(found); i++)
        free(found[i]);
    return rc ? rc : tw_buf_check(op, reply);
}

tw_status tw_demo_model(tw_op *op, void *user, const char *json, tw_answer *answer)
{
    int *played = user;
    cJSON *request;
    tw_buf reply = {0};
    tw_status rc = tw_json_parse_text(op, json, &request);
    const char *page = strstr(tw_json_string(request, "message", ""), "\n<browser_state>\n");
    if (!rc && (!page || *played >= (int)TW_COUNT(moves)))
        rc = tw_op_fail(op, TW_EFAILED, "the demo's script has no such move");
    if (!rc)
        rc = play(op, &moves[(*played)++], page, &reply);
    tw_status kept = tw_answer_set(answer, rc ? tw_op_message(op) : reply.data);
    tw_buf_clear(&reply);
    cJSON_Delete(request);
    return rc ? rc : kept;
}
