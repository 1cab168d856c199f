#include "cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"

const tw_option tw_common_flags[] = {
    {.name = "config",
     .type = TW_OPTION_PATH,
     .argument = "FILE",
     .help = "Read options from this YAML file, in place of tabwright/config.yaml in the XDG "
             "config folder."},
    {.name = "help",
     .type = TW_OPTION_FLAG,
     .help = "Show a command's help, with its common options."},
    {.name = "help-all",
     .type = TW_OPTION_FLAG,
     .help = "Show a command's help, with every option."},
    {0},
};

tw_status tw_command_find(tw_op *op, const char *name, const tw_command **out)
{
    tw_suggestion suggestion = {.word = name};
    for (const tw_command *const *command = tw_commands; (*out = *command); command++) {
        if (tw_str_equal((*command)->name, name))
            return TW_OK;
        tw_suggestion_offer(&suggestion, (*command)->name);
    }
    if (strchr(name, ' '))
        return tw_op_fail(op, TW_EUSAGE, "to carry out a task, write: tabwright run \"%s\"", name);
    if (suggestion.best)
        return tw_op_fail(op, TW_EUSAGE, "unknown command \"%s\"; did you mean \"%s\"?", name,
                          suggestion.best);
    return tw_op_fail(op, TW_EUSAGE, "unknown command \"%s\"; see tabwright --help", name);
}

bool tw_command_takes(const tw_command *command, const tw_option_group *group)
{
    if (tw_str_equal(command->groups, "*"))
        return true;
    for (const char *at = command->groups; at && *at;) {
        size_t size = strcspn(at, " ");
        if (size == strlen(group->name) && tw_str_starts(at, group->name))
            return true;
        at += size + (at[size] == ' ');
    }
    return false;
}

static const tw_option *find_own_flag(const tw_command *command, const char *name)
{
    const tw_option *flag = tw_option_find_in(command->flags, name);
    return flag ? flag : tw_option_find_in(tw_common_flags, name);
}

static const tw_option *find_option(const tw_command *command, const char *name)
{
    const tw_option *found = NULL;
    for (const tw_option_group *const *group = tw_option_groups; *group && !found; group++)
        if (tw_command_takes(command, *group))
            found = tw_option_find_in((*group)->options, name);
    return found;
}

static void offer_all(tw_suggestion *suggestion, const tw_option *options)
{
    for (; options && options->name; options++)
        tw_suggestion_offer(suggestion, options->name);
}

static tw_status unknown_flag(tw_op *op, const tw_command *command, const char *word,
                              const char *name)
{
    int size = (int)strcspn(word, "="); /* the value may be a credential */
    tw_suggestion suggestion = {.word = name};
    offer_all(&suggestion, command->flags);
    offer_all(&suggestion, tw_common_flags);
    for (const tw_option_group *const *group = tw_option_groups; *group; group++)
        if (tw_command_takes(command, *group))
            offer_all(&suggestion, (*group)->options);
    if (tw_str_starts(word, "--") && tw_option_find(name))
        return tw_op_fail(op, TW_EUSAGE, "--%s does not apply to \"%s\"", name, command->name);
    if (suggestion.best)
        return tw_op_fail(op, TW_EUSAGE, "unknown flag %.*s; did you mean --%s?", size, word,
                          suggestion.best);
    return tw_op_fail(op, TW_EUSAGE, "unknown flag %.*s; see tabwright %s --help-all", size, word,
                      command->name);
}

static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || tw_is_alpha(word[1]));
}

/* "--url --json" is a forgotten value, while "--browser-arg --mute-audio" is not. */
static bool is_our_flag(const tw_command *command, const char *word)
{
    return tw_str_starts(word, "--") && find_own_flag(command, word + 2);
}

/* Reads the flag at argv[*at], and moves *at past a value that follows it. */
static tw_status read_flag(const tw_command *command, int argc, char **argv, int *at, cJSON *flags,
                           tw_invocation *call)
{
    const char *word = tw_str_equal(argv[*at], "-h") ? "--help" : argv[*at];
    const char *bare = word + strspn(word, "-"), *value = strchr(bare, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(bare, "="), bare);
    const tw_option *own = find_own_flag(command, name);
    const tw_option *option = own ? own : find_option(command, name);
    if (!option || bare != word + 2)
        return unknown_flag(call->op, command, word, name);

    if (value)
        value++;
    else if (option->type == TW_OPTION_FLAG ||
             (option->borrows && (*at + 1 == argc || looks_like_flag(argv[*at + 1]))))
        value = "true";
    else if (*at + 1 < argc && !is_our_flag(command, argv[*at + 1]))
        value = argv[++*at];
    else
        return tw_op_fail(call->op, TW_EUSAGE, "--%s needs a value: %s", name,
                          option->argument ? option->argument : "VALUE");
    if (own)
        return tw_option_store(call->op, own, value, flags);
    tw_status rc = tw_config_set(call->config, name, value);
    return rc ? tw_op_fail(call->op, rc, "%s", tw_config_message(call->config)) : TW_OK;
}

/* A flag whose value may be left out takes the word after it, which may be meant as an argument. */
static int find_flag_with_optional_value(const tw_command *command, int argc, char **argv)
{
    for (int at = 0; at + 1 < argc; at++) {
        const tw_option *option =
            tw_str_starts(argv[at], "--") ? find_option(command, argv[at] + 2) : NULL;
        if (option && option->borrows && !looks_like_flag(argv[at + 1]))
            return at;
    }
    return -1;
}

static tw_status check_count(const tw_command *command, int argc, char **argv,
                             const tw_invocation *call)
{
    int count = call->argument_count, most = command->max_arguments;
    int greedy = find_flag_with_optional_value(command, argc, argv);
    const char *usage = command->arguments ? command->arguments : "";
    if (count < command->min_arguments && greedy >= 0)
        return tw_op_fail(call->op, TW_EUSAGE,
                          "an argument is missing, since %s took \"%s\" as its value; write the "
                          "flag last: tabwright %s %s %s",
                          argv[greedy], argv[greedy + 1], command->name, usage, argv[greedy]);
    if (count < command->min_arguments)
        return tw_op_fail(call->op, TW_EUSAGE, "an argument is missing; usage: tabwright %s %s",
                          command->name, usage);
    if (most >= 0 && count > most)
        return tw_op_fail(call->op, TW_EUSAGE,
                          "unexpected argument \"%s\" (put text with spaces in quotes); usage: "
                          "tabwright %s %s",
                          call->arguments[most], command->name, usage);
    return TW_OK;
}

int tw_arguments_find_first(const tw_command *command, int argc, char **argv)
{
    int at = 0;
    for (; at < argc && looks_like_flag(argv[at]); at++) {
        const tw_option *option = find_own_flag(command, argv[at] + 2);
        if (!option)
            option = find_option(command, argv[at] + 2);
        at += option && option->type != TW_OPTION_FLAG && at + 1 < argc &&
              !(option->borrows && looks_like_flag(argv[at + 1]));
    }
    return at;
}

tw_status tw_arguments_read(const tw_command *command, int argc, char **argv, cJSON *flags,
                            tw_invocation *call)
{
    tw_status rc = TW_OK;
    bool flags_ended = false;
    for (int at = 0; at < argc && !rc; at++) {
        if (flags_ended || !looks_like_flag(argv[at]))
            call->arguments[call->argument_count++] = argv[at];
        else if (tw_str_equal(argv[at], "--"))
            flags_ended = true;
        else
            rc = read_flag(command, argc, argv, &at, flags, call);
    }
    if (rc || tw_json_bool(flags, "help", false) || tw_json_bool(flags, "help-all", false))
        return rc;
    if ((rc = check_count(command, argc, argv, call)) ||
        (rc = tw_option_store_defaults(call->op, command->flags, flags)))
        return rc;
    if (command->groups &&
        (rc = tw_config_load(call->config, tw_json_string(flags, "config", NULL))))
        tw_op_set_message(call->op, "%s", tw_config_message(call->config));
    return rc;
}

tw_status tw_cli_flows_folder(const tw_invocation *call, char **out)
{
    const char *given = tw_json_string(call->flags, "flows", ".");
    *out = tw_is_folder(given) ? realpath(given, NULL) : NULL;
    return *out ? TW_OK : tw_op_fail(call->op, TW_EUSAGE, "--flows: there is no folder %s", given);
}

int tw_cli_fail_to_read(const tw_invocation *call, tw_status status, cJSON *flags, int argc,
                        char **argv)
{
    /* The mistake may have come before --json. */
    for (int i = 0; i < argc; i++)
        if (tw_str_equal(argv[i], "--json"))
            tw_json_set(&(tw_op){0}, flags, "json", cJSON_CreateTrue());
    return tw_cli_fail(call, status);
}
