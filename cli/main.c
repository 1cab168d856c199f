#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text/str.h"
#include "cli/arguments.h"
#include "cli/help/help.h"

static tw_op root;

/* Some wrappers pass one Ctrl-C on twice; only a later one means "do not wait". */
enum { IMPATIENT_AFTER_MS = 500 };

static void on_signal(int number)
{
    (void)number;
    static atomic_llong first_ms;
    long long none = 0;
    if (!atomic_compare_exchange_strong(&first_ms, &none, tw_now_ms()) &&
        tw_now_ms() - none > IMPATIENT_AFTER_MS)
        _exit(TW_EXIT_INTERRUPTED);
    tw_op_cancel(&root);
}

static void handle_signals(void)
{
    struct sigaction cancel = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &cancel, NULL);
    sigaction(SIGTERM, &cancel, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaction(SIGHUP, &cancel, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static int run_command(int argc, char **argv, cJSON *flags, tw_invocation *call)
{
    const tw_command *command;
    tw_status rc = flags && call->config && call->arguments ? TW_OK : tw_op_nomem(&root);
    if (!rc && !(rc = tw_command_find(&root, argv[0], &command)) && !command->reads_arguments)
        rc = tw_arguments_read(command, argc - 1, argv + 1, flags, call);
    for (int i = 1; !rc && command->reads_arguments && i < argc; i++)
        call->arguments[call->argument_count++] = argv[i];
    bool all = tw_json_bool(flags, "help-all", false);
    if (rc)
        return tw_cli_fail_to_read(call, rc, flags, argc, argv);
    if (!all && !tw_json_bool(flags, "help", false))
        return command->run(call);
    tw_help_print(command, all);
    return TW_EXIT_SUCCESS;
}

static int dispatch(int argc, char **argv)
{
    if (argc == 0 || tw_str_equal(argv[0], "--help") || tw_str_equal(argv[0], "--help-all") ||
        tw_str_equal(argv[0], "-h")) {
        tw_help_print(NULL, false);
        return argc ? TW_EXIT_SUCCESS : TW_EXIT_USAGE;
    }
    if (tw_str_equal(argv[0], "--version")) {
        tw_cli_print("tabwright %s\n", tw_version());
        return TW_EXIT_SUCCESS;
    }
    cJSON *flags = cJSON_CreateObject();
    tw_invocation call = {.op = &root,
                          .config = tw_config_new(),
                          .flags = flags,
                          .arguments = calloc((size_t)argc, sizeof *call.arguments)};
    int status = run_command(argc, argv, flags, &call);
    free(call.arguments);
    tw_config_free(call.config);
    cJSON_Delete(flags);
    return status;
}

int main(int argc, char **argv)
{
    tw_op_init(&root, NULL, 0);
    handle_signals();
    int status = dispatch(argc - 1, argv + 1);
    if ((fflush(stdout) == 0 && !ferror(stdout)) || status != TW_EXIT_SUCCESS)
        return status;
    tw_cli_warn("tabwright: the result could not be written to standard output\n");
    return TW_EXIT_FAILED;
}
