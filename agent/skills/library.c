#include "agent/skills/library.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "agent/section.h"
#include "agent/skills/header.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

enum {
    MAX_FILE_SIZE = 1 << 20,
    MAX_DEPTH = 4, /* collections sort their skills into folders by subject */
    MAX_DESCRIPTION_CHARS = 1024,
    CATALOGUE_CHARS = 30000
};

const cJSON *tw_skill_find(const tw_skill_library *library, const char *name)
{
    const cJSON *skill;
    cJSON_ArrayForEach(skill, library->skills) {
        if (tw_str_equal_nocase(tw_json_string(skill, "name", ""), name))
            return skill;
    }
    return NULL;
}

static tw_status list_flows(tw_op *op, const char *skill_folder, cJSON *flows)
{
    char *folder = tw_path_join(skill_folder, "flows");
    cJSON *names = NULL, *entry;
    tw_status rc = folder ? TW_OK : tw_op_nomem(op);
    if (!rc && tw_is_folder(folder))
        rc = tw_folder_list(op, folder, &names);
    cJSON_ArrayForEach(entry, names) {
        char *name = entry->valuestring;
        if (rc || *name == '.' ||
            !(tw_str_ends_nocase(name, ".yaml") || tw_str_ends_nocase(name, ".yml")))
            continue;
        char *path = tw_path_join("flows", name);
        *strrchr(name, '.') = '\0';
        rc = tw_json_set(op, flows, name, path ? tw_json("%s", path) : NULL);
        free(path);
    }
    cJSON_Delete(names);
    free(folder);
    return rc;
}

static tw_status load_skill(tw_op *op, const char *folder, const char *file, tw_decoding *how,
                            cJSON **skill)
{
    char real[PATH_MAX];
    if (!realpath(folder, real))
        return tw_op_fail(op, TW_EIO, "%s", tw_errno_text(errno));
    char *path = tw_path_join(real, file), *text = NULL;
    tw_status rc = path ? tw_file_read_text(op, path, MAX_FILE_SIZE, how, &text) : tw_op_nomem(op);
    if (!rc && !(rc = tw_skill_header_parse(op, text, tw_path_name(real), skill)) &&
        !(rc = tw_json_merge(op, *skill, tw_json("{folder:%s, file:%s, flows:{}}", real, file))))
        rc = list_flows(op, real, tw_json_get(*skill, "flows"));
    free(text);
    free(path);
    return rc;
}

/* Turns the failure in op into a warning, unless it is one that ends the whole load. */
static tw_status skip(tw_op *op, tw_skill_library *library, const char *folder, tw_status rc)
{
    if (rc == TW_OK || rc == TW_ENOMEM || rc == TW_ECANCELLED || rc == TW_ETIMEOUT)
        return rc;
    tw_op_prefix_message(op, "Skipped the skill in %s", folder);
    return tw_json_push(op, library->warnings, tw_json("%s", tw_op_message(op)));
}

static tw_status add_skill(tw_op *op, tw_skill_library *library, const char *folder,
                           const char *file)
{
    cJSON *skill = NULL;
    tw_status rc = load_skill(op, folder, file, library->decoding, &skill);
    const cJSON *earlier = rc ? NULL : tw_skill_find(library, tw_json_string(skill, "name", ""));
    if (!rc && !earlier)
        return tw_json_push(op, library->skills, skill);
    if (earlier && !tw_json_is(earlier, "folder", tw_json_string(skill, "folder", "")))
        rc = tw_op_fail(op, TW_EUSAGE, "the one in %s has the same name",
                        tw_json_string(earlier, "folder", ""));
    cJSON_Delete(skill);
    return skip(op, library, folder, rc);
}

static tw_status search_folder(tw_op *op, tw_skill_library *library, const char *folder, int depth)
{
    cJSON *names = NULL;
    const cJSON *entry;
    const char *file = NULL;
    tw_status rc = tw_op_check(op);
    if (rc || (rc = tw_folder_list(op, folder, &names)))
        return skip(op, library, folder, rc);
    cJSON_ArrayForEach(entry, names) {
        if (!file && tw_str_equal_nocase(entry->valuestring, "SKILL.md"))
            file = entry->valuestring;
    }
    if (file)
        rc = add_skill(op, library, folder, file);
    cJSON_ArrayForEach(entry, names) {
        const char *name = entry->valuestring;
        if (rc || file || depth == MAX_DEPTH)
            break;
        if (tw_str_equal(name, ".git") || tw_str_equal(name, "node_modules"))
            continue;
        char *child = tw_path_join(folder, name);
        if (!child)
            rc = tw_op_nomem(op);
        else if (tw_is_folder(child))
            rc = search_folder(op, library, child, depth + 1);
        free(child);
    }
    cJSON_Delete(names);
    return rc;
}

static tw_status search_home(tw_op *op, const tw_config *config, tw_skill_library *library)
{
    char *folder = NULL;
    tw_status rc = tw_config_home_path(op, config, "skills", &folder);
    if (rc)
        return rc == TW_ENOMEM ? rc : TW_OK; /* no home, so no skills in it */
    if (tw_is_folder(folder))
        rc = search_folder(op, library, folder, 0);
    free(folder);
    return rc;
}

static tw_status reveal(tw_op *op, tw_skill_library *library, const char *name)
{
    tw_suggestion near = {.word = name};
    cJSON *item;
    cJSON_ArrayForEach(item, library->skills) {
        if (tw_str_equal_nocase(tw_json_string(item, "name", ""), name))
            return tw_json_set(op, item, "hidden", tw_json("false"));
        tw_suggestion_offer(&near, tw_json_string(item, "name", ""));
    }
    cJSON_ArrayForEach(item, library->warnings) {
        if (strstr(item->valuestring, name))
            return tw_op_fail(op, TW_EUSAGE, "--skill %s: %s", name, item->valuestring);
    }
    if (near.best)
        return tw_op_fail(op, TW_EUSAGE, "--skill: there is no skill \"%s\"; did you mean %s?",
                          name, near.best);
    return tw_op_fail(op, TW_EUSAGE,
                      "--skill: there is no skill \"%s\"; name its folder with --skills", name);
}

static void drop_hidden(cJSON *skills)
{
    for (cJSON *skill = skills->child, *next; skill; skill = next) {
        next = skill->next;
        if (tw_json_bool(skill, "hidden", false))
            cJSON_Delete(cJSON_DetachItemViaPointer(skills, skill));
    }
}

tw_status tw_skill_library_load(tw_op *op, const tw_config *config, tw_decoding *how,
                                tw_skill_library *out)
{
    const cJSON *item;
    tw_status rc;
    *out = (tw_skill_library){cJSON_CreateArray(), cJSON_CreateArray(), how};
    if (!out->skills || !out->warnings)
        return tw_op_nomem(op);
    cJSON_ArrayForEach(item, tw_config_list(config, "skills")) {
        if (!tw_is_folder(item->valuestring))
            return tw_op_fail(op, TW_EUSAGE, "--skills: %s is not a folder", item->valuestring);
        if ((rc = search_folder(op, out, item->valuestring, 0)))
            return rc;
    }
    if ((rc = search_home(op, config, out)))
        return rc;
    cJSON_ArrayForEach(item, tw_config_list(config, "skill")) {
        if ((rc = reveal(op, out, item->valuestring)))
            return rc;
    }
    drop_hidden(out->skills);
    return TW_OK;
}

void tw_skill_library_clear(tw_skill_library *library)
{
    cJSON_Delete(library->skills);
    cJSON_Delete(library->warnings);
    *library = (tw_skill_library){0};
}

size_t tw_skill_write_catalogue(const tw_skill_library *library, tw_buf *out)
{
    const cJSON *skill;
    size_t count = (size_t)cJSON_GetArraySize(library->skills), cut = 0;
    size_t share = CATALOGUE_CHARS / (count ? count : 1);
    if (share > MAX_DESCRIPTION_CHARS)
        share = MAX_DESCRIPTION_CHARS;
    cJSON_ArrayForEach(skill, library->skills) {
        tw_buf line = {0};
        tw_harness_write_inline(&line, tw_json_string(skill, "description", ""));
        size_t length = tw_utf8_length(tw_buf_text(&line));
        cut += length > share ? length - share : 0;
        tw_buf_printf(out, "- %s: ", tw_json_string(skill, "name", ""));
        tw_utf8_shorten(out, tw_buf_text(&line), share);
        tw_buf_putc(out, '\n');
        out->failed |= line.failed;
        tw_buf_clear(&line);
    }
    return cut;
}

/* Dot files hold things such as keys, and are no part of what a skill teaches. */
static bool is_readable(const char *folder, const char *path)
{
    return tw_path_is_within(path, folder) && !strstr(path + strlen(folder), "/.");
}

tw_status tw_skill_read(tw_op *op, const cJSON *skill, const char *file, tw_decoding *how,
                        char **text)
{
    const char *folder = tw_json_string(skill, "folder", "");
    const char *own_file = tw_json_string(skill, "file", "");
    bool is_own = tw_str_blank(file) || tw_str_equal_nocase(file, own_file);
    char real[PATH_MAX];
    char *path = tw_path_join(folder, is_own ? own_file : file);
    if (!path)
        return tw_op_nomem(op);
    bool found = realpath(path, real) && !tw_is_folder(real);
    free(path);
    if (!found || !(is_own || is_readable(folder, real)))
        return tw_op_fail(op, TW_EBLOCKED, "the skill %s has no file %s in its folder",
                          tw_json_string(skill, "name", ""), is_own ? own_file : file);
    return tw_file_read_text(op, real, MAX_FILE_SIZE, how, text);
}
