/* A target as a mapping: its keys, and its short form. */
#include "base/text/str.h"
#include "tools/targets/shape.h"

const tw_shape tw_shape_words = {
    "words",
    TW_FIELDS({"contains", TW_FIELD_TEXT, "The text has this in it."},
              {"matches", TW_FIELD_REGEX, "A regular expression is found in the text."}),
    true,
};

#define WORDS(key, help)                                                                           \
    {                                                                                              \
        key, TW_FIELD_SHAPE, help, &tw_shape_words                                                 \
    }

static const char role_help[] = "The name of an element with this role.";

static const char *target_fault(const cJSON *target)
{
    int roles = 0;
    const cJSON *member;
    cJSON_ArrayForEach(member, target)
        roles += tw_role_has_short_form(member->string);
    if (roles > 1 || (roles && TW_COUNT_KEYS(target, "role", "name")))
        return "a target has one role and one name";
    if (!roles && !TW_COUNT_KEYS(target, "role", "name", "label", "text", "css"))
        return "say what the element is, as in {button: Save} or {label: Email}";
    if (tw_json_get(target, "column") && !tw_json_get(target, "row"))
        return "`column` goes with `row`, and says where the row has that text";
    if (tw_json_get(target, "of") && !tw_json_get(target, "nth"))
        return "`of` goes with `nth`";
    if (tw_flow_count(target, "nth", 1) < 1)
        return "`nth` counts from 1";
    return NULL;
}

const tw_shape tw_shape_target = {
    "target",
    TW_FIELDS(
        WORDS("button", role_help), WORDS("link", role_help), WORDS("textbox", role_help),
        WORDS("searchbox", role_help), WORDS("checkbox", role_help), WORDS("radio", role_help),
        WORDS("combobox", role_help), WORDS("listbox", role_help), WORDS("option", role_help),
        WORDS("menuitem", role_help), WORDS("tab", role_help), WORDS("heading", role_help),
        WORDS("table", role_help), {"role", TW_FIELD_TEXT, "Its ARIA role."},
        WORDS("name", "Its accessible name."),
        WORDS("label", "The label of a field, or of a value in a table or a description list."),
        WORDS("text", "The text that it shows."),
        {"row", TW_FIELD_SHAPE_OR_SHAPES,
         "One or more pieces of text in the table row, list item or card that it is in.",
         &tw_shape_words},
        WORDS("column", "The title or number of the column that has the first text of `row`."),
        WORDS("under", "The title of the column that it is in."),
        WORDS("value", "What the field holds."),
        {"within", TW_FIELD_SHAPE_OR_SHAPES,
         "The name or heading of one or more dialogs, forms, tables or sections around it.",
         &tw_shape_words},
        WORDS("frame", "The title, name or address of the frame that it is in."),
        {"css", TW_FIELD_TEXT, "A CSS selector, for an element that no words tell from others."},
        {"nth", TW_FIELD_COUNT, "Which of several matches, from 1."},
        {"of", TW_FIELD_COUNT, "How many matches there must be for `nth` to count."}),
    true,
    target_fault,
};

bool tw_role_has_short_form(const char *role)
{
    const tw_field *field = tw_field_find(tw_shape_target.fields, role);
    return field && field->help == role_help;
}

cJSON *tw_target_in_full(const cJSON *target)
{
    const cJSON *member;
    cJSON *full = tw_json("%j", target);
    tw_op op;
    tw_op_init(&op, NULL, 0);
    cJSON_ArrayForEach(member, target)
        if (full && tw_role_has_short_form(member->string) &&
            tw_json_merge(&op, full, tw_json("{role:%s, name:%j}", member->string, member))) {
            cJSON_Delete(full);
            return NULL;
        }
    return full;
}

cJSON *tw_target_as_written(const cJSON *target)
{
    const char *role = tw_json_string(target, "role", "");
    const cJSON *name = tw_json_get(target, "name");
    if (!name || !tw_role_has_short_form(role))
        return tw_json("%j", target);
    cJSON *written = tw_json("{%s:%j}", role, name);
    tw_op op;
    tw_op_init(&op, NULL, 0);
    if (!written || tw_json_merge(&op, written, tw_json("%j", target))) {
        cJSON_Delete(written);
        return NULL;
    }
    cJSON_DeleteItemFromObjectCaseSensitive(written, "role");
    cJSON_DeleteItemFromObjectCaseSensitive(written, "name");
    return written;
}

cJSON *tw_target_for_model(const cJSON *target)
{
    cJSON *written = tw_target_as_written(target);
    for (cJSON *key = written ? written->child : NULL, *next; key; key = next) {
        next = key->next;
        if (key->string[0] == '#')
            cJSON_Delete(cJSON_DetachItemViaPointer(written, key));
    }
    return written;
}

/* The roles that `within` takes as words: see landmarkOf() in place.js. */
static bool is_landmark(const char *role)
{
    static const char *const roles[] = {"dialog",  "alertdialog", "navigation", "main",
                                        "form",    "search",      "menu",       "toolbar",
                                        "listbox", "tabpanel",    "table"};
    for (size_t i = 0; i < TW_COUNT(roles); i++)
        if (tw_str_equal(role, roles[i]))
            return true;
    return false;
}

static tw_status add_section_words(tw_op *op, const cJSON *section, cJSON *words)
{
    const cJSON *member;
    if (!cJSON_IsObject(section) || !section->child ||
        TW_COUNT_KEYS(section, "contains", "matches"))
        return tw_json_push(op, words, tw_json("%j", section));
    cJSON_ArrayForEach(member, section) {
        bool is_role = tw_str_equal(member->string, "role");
        bool has_name = TW_COUNT_KEYS(section, "name", "label") > 0;
        bool usable = is_role ? is_landmark(cJSON_GetStringValue(member))
                              : tw_role_has_short_form(member->string) ||
                                    tw_str_equal(member->string, "name") ||
                                    tw_str_equal(member->string, "label");
        if (!usable && is_role && has_name)
            continue;
        if (!usable)
            return tw_op_fail(
                op, TW_EFAILED,
                "`within` takes the heading or label of a section, as in within: \"Billing\", "
                "or one of \"dialog\", \"form\", \"navigation\", \"main\", \"header\" and "
                "\"footer\"");
        tw_status rc = tw_json_push(op, words, tw_json("%j", member));
        if (rc)
            return rc;
    }
    return TW_OK;
}

tw_status tw_target_mend_within(tw_op *op, cJSON *target)
{
    const cJSON *within = tw_json_get(target, "within"), *section;
    if (!cJSON_IsObject(within) && !cJSON_IsArray(within))
        return TW_OK;
    cJSON *words = tw_json("[]");
    tw_status rc = !words                   ? tw_op_nomem(op)
                   : cJSON_IsObject(within) ? add_section_words(op, within, words)
                                            : TW_OK;
    cJSON_ArrayForEach(section, within)
        if (!rc && cJSON_IsArray(within))
            rc = add_section_words(op, section, words);
    if (!rc)
        rc = tw_json_set(op, target, "within",
                         tw_json("%j", cJSON_GetArraySize(words) == 1 ? words->child : words));
    cJSON_Delete(words);
    return rc;
}
