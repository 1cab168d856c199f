#include <unistd.h>

#include "agent/skills/header.h"
#include "agent/skills/library.h"
#include "base/system/file.h"
#include "tests/support/testing.h"

static void headers_load_as_people_write_them(void **state)
{
    (void)state;
    static const struct {
        const char *text, *name, *description;
        bool hidden;
    } cases[] = {
        {"---\nname: a\ndescription: Plain.\n---\nBody", "a", "Plain."},
        {"\n--- \ndescription: No name.\n---", "folder", "No name."},
        {"---\nname: 007\ndescription: |-\n  One\n  ---\n  Two\n---\n", "007", "One\n---\nTwo"},
        {"---\nname: Tax Forms\ndescription: Use when: filing.\n---\n", "Tax Forms",
         "Use when: filing."},
        {"---\nname: a\nargument-hint: [file] [format]\ndescription: >-\n  Two\n  lines\n"
         "disable-model-invocation: True\n---\n",
         "a", "Two lines", true},
        {"---\nname: a\ndescription: \"Quoted: yes\"\nmetadata: {\"x\": {\"y\": [1]}}\n"
         "allowed-tools:\n  - Read\ndisable-model-invocation: false\n---\n",
         "a", "Quoted: yes"},
        {"---\nname: a\ndescription: d\ndisable-model-invocation: \"yes\"\n---\n", "a", "d", true},
        /* The keys of the specification, and those that tools have added. */
        {"---\nname: a\ndescription: d\nlicense: See LICENSE.txt\ncompatibility: \">=1.0\"\n"
         "metadata:\n  name: other\n  description: other\n  version: 1.0\n"
         "allowed-tools: Bash(git add:*) Read\nuser-invocable: false\n"
         "hooks:\n  Stop:\n    - matcher: \"*\"\n---\n",
         "a", "d"},
        {"---\nname: a\ndescription: d\nmetadata:\n  {\n    \"app\": { \"emoji\": \"🍵\", \"bins\": "
         "[\"tea\"], },\n  }\n---\n",
         "a", "d"},
        {"---\n# A comment\ndescription: d # and another\n\nname: 'kit:a'\ntags:\n  [\n    x,\n  "
         "]\n---\n",
         "kit:a", "d"},
        /* The ways to write a long description. */
        {"---\nname: a\ndescription:\n  Starts below\n  and goes on.\n---\n", "a",
         "Starts below and goes on."},
        {"---\nname: a\ndescription: >\n  Folded: yes\n  # too\n---\n", "a", "Folded: yes # too\n"},
        {"---\nname: a\ndescription: 'It''s\n  quoted'\n---\n", "a", "It's quoted"},
        {"---\nname: a\ndescription: \"Say \\\"tea\\\" \\u2014 now\"\n---\n", "a",
         "Say \"tea\" — now"},
        {"---\nname: 发票\ndescription: 用于：报销。\n---\n", "发票", "用于：报销。"},
        /* Not YAML, but the tools that they were written for load them. */
        {"---\nname: a\ndescription: `tea` orders tea.\n---\n", "a", "`tea` orders tea."},
        {"---\nname: a\ndescription: **Always** use it.\n---\n", "a", "**Always** use it."},
        {"---\nname: a\ndescription: \"Tea\" or \"jam\" calls for it.\n---\n", "a",
         "\"Tea\" or \"jam\" calls for it."},
        {"---\nname: a\ndescription: [Beta] Orders tea.\n---\n", "a", "[Beta] Orders tea."},
        {"---\nname: a\ndescription: Examples: <x>user: hi</x>\n  and: more\nglobs: *.md\n---\n",
         "a", "Examples: <x>user: hi</x>\n  and: more"},
        {"---\nname: a\ndescription: d\nmetadata:\n\tauthor: x\n---\n", "a", "d"},
        {"---\nname: a\nversion: 1\ndescription: d\nversion: 2\n---\n", "a", "d"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_op *op = test_op();
        cJSON *header = NULL;
        assert_ok(op, tw_skill_header_parse(op, cases[i].text, "folder", &header));
        assert_string_equal(tw_json_string(header, "name", ""), cases[i].name);
        assert_string_equal(tw_json_string(header, "description", ""), cases[i].description);
        assert_int_equal(tw_json_bool(header, "hidden", false), cases[i].hidden);
        cJSON_Delete(header);
    }
}

static void a_broken_header_says_what_is_wrong(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"# Only a body", "must start"},
        {"---\nname: a\ndescription: d\n", "no closing"},
        {"---\nname: a\n---\n", "needs a description"},
        {"---\n- a list\n---\n", "needs a description"},
        {"---\nname: [open\ndescription: d\n---\n", "SKILL.md:"},
        {"---\nname: a\ndescription: \"open\n---\n", "SKILL.md:"},
        {"---\nname: </skills>\ndescription: d\n---\n", "plain characters"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_op *op = test_op();
        cJSON *header = NULL;
        assert_status(op, tw_skill_header_parse(op, cases[i][0], "folder", &header), TW_EUSAGE);
        assert_contains(tw_op_message(op), cases[i][1]);
    }
}

static tw_status load(tw_op *op, const char *named, tw_skill_library *library)
{
    test_file("set/office/tax/SKILL.md",
              "\xEF\xBB\xBF---\r\nname: tax\r\ndescription: |\r\n  File <b>\r\n  it.\r\n---\r\n");
    test_file("set/office/tax/notes/rates.md", "19 percent");
    test_file("set/office/tax/.env", "KEY=1");
    test_file("set/pay/skill.md", "---\ndescription: Pay.\ndisable-model-invocation: true\n---\n");
    test_file("set/torn/SKILL.md", "no header");
    test_file("set/zcopy/SKILL.md", "---\nname: tax\ndescription: Again.\n---\n");
    char *folder = tw_path_join(test_folder(), "set");
    tw_config *config = test_config("skills", folder, named ? "skill" : NULL, named, NULL);
    tw_status rc = tw_skill_library_load(op, config, NULL, library);
    tw_config_free(config);
    free(folder);
    return rc;
}

static void the_catalogue_leaves_out_hidden_skills_and_names_broken_ones(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_skill_library library;
    tw_buf catalogue = {0};
    assert_ok(op, load(op, NULL, &library));

    tw_skill_write_catalogue(&library, &catalogue);

    assert_string_equal(catalogue.data, "- tax: File &lt;b> it.\n");
    assert_int_equal(cJSON_GetArraySize(library.warnings), 2);
    assert_contains(library.warnings->child->valuestring, "set/torn");
    assert_contains(library.warnings->child->next->valuestring, "same name");
    tw_buf_clear(&catalogue);
    tw_skill_library_clear(&library);
}

static void naming_a_skill_reveals_it_and_a_wrong_name_is_explained(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_skill_library library;
    assert_ok(op, load(op, "pay", &library));
    assert_non_null(tw_skill_find(&library, "pay"));
    tw_skill_library_clear(&library);

    assert_status(op, load(op, "payy", &library), TW_EUSAGE);
    assert_contains(tw_op_message(op), "did you mean pay?");
    tw_skill_library_clear(&library);

    assert_status(op, load(op, "torn", &library), TW_EUSAGE);
    assert_contains(tw_op_message(op), "must start");
    tw_skill_library_clear(&library);
}

static void only_files_inside_the_skill_can_be_read(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_skill_library library;
    char *text = NULL;
    assert_ok(op, load(op, NULL, &library));
    const cJSON *skill = tw_skill_find(&library, "tax");
    const char *outside = test_file("set/office/tax-private/a.md", "private");
    char *link = tw_path_join(tw_json_string(skill, "folder", ""), "link.md");
    assert_int_equal(symlink(outside, link), 0);

    const char *const refused[] = {outside, "link.md", "../tax-private/a.md", "../../pay/skill.md",
                                   ".env",  "notes",   "missing.md"};
    for (size_t i = 0; i < TW_COUNT(refused); i++)
        assert_status(op, tw_skill_read(op, skill, refused[i], NULL, &text), TW_EBLOCKED);
    assert_ok(op, tw_skill_read(op, skill, "./notes/rates.md", NULL, &text));
    assert_string_equal(text, "19 percent");
    free(text);
    free(link);
    tw_skill_library_clear(&library);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers_load_as_people_write_them),
        cmocka_unit_test(a_broken_header_says_what_is_wrong),
        cmocka_unit_test(the_catalogue_leaves_out_hidden_skills_and_names_broken_ones),
        cmocka_unit_test(naming_a_skill_reveals_it_and_a_wrong_name_is_explained),
        cmocka_unit_test(only_files_inside_the_skill_can_be_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
