/* The source is included to reach its parser without a page. */
#include "browser/page/acting/keys.c" // NOLINT(bugprone-suspicious-include)
#include "tests/fuzz/fuzz.h"

static int keys_down;

/* Takes the place of tw_input_add(). */
void count_keys(tw_input *input, const char *method, cJSON *params) __asm__("__wrap_tw_input_add");

void count_keys(tw_input *input, const char *method, cJSON *params)
{
    (void)input, (void)method;
    REQUIRE(params);
    if (tw_json_get(params, "type"))
        keys_down += tw_json_is(params, "type", "keyUp") ? -1 : 1;
    cJSON_Delete(params);
}

FUZZ(key_chords)
{
    tw_input input = {0};
    if (press_chords(in->text, NULL))
        REQUIRE(press_chords(in->text, &input));
    else
        type_with_enter(&input, in->text);
    REQUIRE(keys_down == 0);
}
