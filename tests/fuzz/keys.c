/* The source is included to reach its parser without a page. */
#define tw_tab_is_on_mac is_on_mac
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

static bool plays_mac;

bool is_on_mac(const tw_tab *tab)
{
    (void)tab;
    return plays_mac;
}

FUZZ(key_chords)
{
    plays_mac = in->size % 2;
    tw_input input = {0};
    if (press_chords(in->text, NULL))
        REQUIRE(press_chords(in->text, &input));
    else
        type_with_enter(&input, in->text);
    REQUIRE(keys_down == 0);
}
