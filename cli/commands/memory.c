#include <stdlib.h>
#include <string.h>

#include "agent/memory/store.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "cli/command.h"

enum { SEARCH_RESULTS = 10, MAX_IMPORT_SIZE = 64 << 20 };

static void print_entries(const tw_invocation *call, const cJSON *entries, const char *when_empty)
{
    const cJSON *entry;
    if (tw_json_bool(call->flags, "json", false)) {
        tw_cli_print_json(entries);
        return;
    }
    if (!entries->child)
        tw_cli_warn("%s\n", when_empty);
    cJSON_ArrayForEach(entry, entries) {
        const char *run = tw_json_string(entry, "run_id", NULL);
        const char *url = tw_json_string(entry, "url", NULL);
        tw_cli_print("%4d  %.10s  %-7s  ", tw_json_int(entry, "id", 0),
                     tw_json_string(entry, "created", ""), tw_json_string(entry, "kind", ""));
        /* The model wrote some of these, and a line break could make one entry pass for two. */
        for (char *c = cJSON_GetStringValue(tw_json_get(entry, "text")); c && *c; c++)
            if (*c == '\n')
                *c = ' ';
        tw_cli_print("%s\n", tw_json_string(entry, "text", ""));
        if (run)
            tw_cli_print("%27srun %s%s%s\n", "", run, url ? ", on " : "", url ? url : "");
    }
}

/* Takes `fields` over. */
static tw_status confirm(const tw_invocation *call, cJSON *fields, const char *verb,
                         const char *what)
{
    if (!fields)
        return tw_op_nomem(call->op);
    if (tw_json_bool(call->flags, "json", false))
        tw_cli_print_json(fields);
    else
        tw_cli_print("%s %s.\n", verb, what);
    cJSON_Delete(fields);
    return TW_OK;
}

static tw_status list(const tw_invocation *call, tw_memory *memory, const char *text)
{
    (void)text;
    cJSON *entries = NULL;
    tw_status rc = tw_memory_list(call->op, memory, NULL, 0, &entries);
    if (!rc)
        print_entries(call, entries, "Nothing is remembered yet.");
    cJSON_Delete(entries);
    return rc;
}

static tw_status export_all(const tw_invocation *call, tw_memory *memory, const char *text)
{
    (void)text;
    cJSON *entries = NULL;
    tw_status rc = tw_memory_list(call->op, memory, NULL, 0, &entries);
    if (rc)
        return rc;
    cJSON *all = tw_json("{version:%d, entries:%o}", TW_MEMORY_VERSION, entries);
    if (!all)
        return tw_op_nomem(call->op);
    tw_cli_print_json(all);
    cJSON_Delete(all);
    return TW_OK;
}

static tw_status import_all(const tw_invocation *call, tw_memory *memory, const char *name)
{
    const char *path = tw_str_equal(name, "-") ? "/dev/stdin" : name;
    tw_decoding how = {tw_config_text(call->config, "encoding")};
    char *text = NULL;
    cJSON *export = NULL;
    int added = 0, known = 0;
    tw_status rc = tw_file_read_text(call->op, path, MAX_IMPORT_SIZE, &how, &text);
    tw_cli_warn_of_files(&how);
    if (!rc && ((rc = tw_json_parse_text(call->op, text, &export)) ||
                (rc = tw_memory_import(call->op, memory, export, &added, &known))))
        tw_op_prefix_message(call->op, "nothing was imported from %s", path);
    cJSON_Delete(export);
    free(text);
    if (rc)
        return rc;
    char *what = tw_format("%d entr%s; %d %s there already", added, added == 1 ? "y" : "ies", known,
                           known == 1 ? "was" : "were");
    rc = confirm(call, what ? tw_json("{imported:%d, known:%d}", added, known) : NULL, "Imported",
                 what);
    free(what);
    return rc;
}

static tw_status search(const tw_invocation *call, tw_memory *memory, const char *text)
{
    const char *model = tw_config_text(call->config, "embedding-model");
    tw_llm *embedder = NULL;
    cJSON *entries = NULL;
    tw_status rc = model ? tw_llm_new_embedder(call->op, call->config, &embedder) : TW_OK;
    if (!rc)
        rc = tw_memory_search(call->op, memory, text, embedder, model, SEARCH_RESULTS, &entries);
    if (!rc)
        print_entries(call, entries, "Nothing matches.");
    cJSON_Delete(entries);
    tw_llm_free(embedder);
    return rc;
}

static tw_status add(const tw_invocation *call, tw_memory *memory, const char *text)
{
    int64_t id = 0;
    tw_status rc =
        tw_memory_add(call->op, memory, &(tw_memory_entry){.kind = "user", .text = text}, &id);
    if (rc)
        return rc;
    char *what = tw_format("as entry %lld", (long long)id);
    rc = confirm(call, what ? tw_json("{id:%l}", id) : NULL, "Remembered", what);
    free(what);
    return rc;
}

static tw_status forget(const tw_invocation *call, tw_memory *memory, const char *text)
{
    double id = 0;
    bool all = tw_str_equal(text, "all");
    if (!all && !(tw_str_number(text, &id) && id >= 1 && id < 1e15 && id == (double)(int64_t)id))
        return tw_op_fail(call->op, TW_EUSAGE,
                          "\"%s\" is not an entry's number; `tabwright memory` lists them", text);
    tw_status rc = tw_memory_forget(call->op, memory, (int64_t)id);
    return rc ? rc : confirm(call, tw_json("{forgotten:%s}", text), "Forgot", text);
}

static const struct {
    const char *name;
    const char *argument; /* NULL if it takes none */
    tw_status (*run)(const tw_invocation *call, tw_memory *memory, const char *text);
    bool adds;
} verbs[] = {
    {"list", NULL, list},
    {"search", "QUERY", search},
    {"add", "TEXT", add, .adds = true},
    {"forget", "ID or all", forget},
    {"export", NULL, export_all},
    {"import", "FILE", import_all, .adds = true},
};

static tw_status run_verb(const tw_invocation *call, size_t verb)
{
    if (verbs[verb].argument && call->argument_count < 2)
        return tw_op_fail(call->op, TW_EUSAGE, "memory %s needs %s", verbs[verb].name,
                          verbs[verb].argument);
    if (!verbs[verb].argument && call->argument_count > 1)
        return tw_op_fail(call->op, TW_EUSAGE, "memory %s takes no argument", verbs[verb].name);
    tw_memory *memory = NULL;
    tw_buf text = {0};
    for (int i = 1; i < call->argument_count; i++) {
        tw_buf_puts(&text, i > 1 ? " " : "");
        tw_utf8_repair(&text, call->arguments[i], strlen(call->arguments[i]));
    }
    tw_status rc = tw_buf_check(call->op, &text);
    if (!rc && !(rc = tw_memory_open(call->op, call->config, verbs[verb].adds, &memory)))
        rc = verbs[verb].run(call, memory, tw_buf_text(&text));
    tw_memory_free(memory);
    tw_buf_clear(&text);
    return rc;
}

static int run(const tw_invocation *call)
{
    const char *name = call->argument_count ? call->arguments[0] : "list";
    size_t verb = 0;
    while (verb < TW_COUNT(verbs) && !tw_str_equal(verbs[verb].name, name))
        verb++;
    tw_status rc =
        verb < TW_COUNT(verbs)
            ? run_verb(call, verb)
            : tw_op_fail(call->op, TW_EUSAGE,
                         "expected list, search, add, forget, export or import, not \"%s\"", name);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_memory = {
    .name = "memory",
    .order = 70,
    .arguments = "[list | search QUERY | add TEXT | forget ID|all | export | import FILE]",
    .max_arguments = -1,
    .summary = "List, search, add, forget, export or import what --memory remembers.",
    .examples = "tabwright memory\n"
                "tabwright memory add \"I prefer aisle seats\"\n"
                "tabwright memory search seats\n"
                "tabwright memory forget 12\n"
                "tabwright memory export > memory.json\n"
                "tabwright memory import memory.json",
    .flags =
        (const tw_option[]){{.name = "json", .type = TW_OPTION_FLAG, .help = "Print JSON."}, {0}},
    .groups = "general model",
    .common = "home embedding-model",
    .run = run,
};
