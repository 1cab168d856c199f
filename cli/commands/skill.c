#include <stdlib.h>
#include <string.h>

#include "base/asset.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "cli/command.h"

extern const tw_asset_entry tw_cli_assets[];

static tw_status install_in(tw_op *op, const char *root, const char *below, const char *skill)
{
    char *folder = tw_format("%s%s/skills/tabwright", root, below);
    char *path = folder ? tw_path_join(folder, "SKILL.md") : NULL;
    tw_status rc = path ? tw_folder_make(op, folder, 0777) : tw_op_nomem(op);
    if (!rc && !(rc = tw_file_write(op, path, skill, strlen(skill), 0644)))
        tw_cli_print("Wrote %s\n", path);
    free(folder);
    free(path);
    return rc;
}

/* Claude Code reads .claude, and Codex and Cursor read .agents. */
static tw_status install(tw_op *op, bool in_project, const char *skill)
{
    const char *home = getenv("HOME"), *claude = in_project ? NULL : getenv("CLAUDE_CONFIG_DIR");
    if (!in_project && tw_str_blank(home))
        return tw_op_fail(op, TW_EUSAGE, "HOME is not set; set it, or install here with --project");
    char *here = in_project ? realpath(".", NULL) : NULL;
    const char *root = !in_project ? home : here ? here : ".";
    tw_status rc = tw_str_blank(claude) ? install_in(op, root, "/.claude", skill)
                                        : install_in(op, claude, "", skill);
    if (!rc)
        rc = install_in(op, root, "/.agents", skill);
    free(here);
    return rc;
}

static int run(const tw_invocation *call)
{
    const char *skill = tw_asset_in(tw_cli_assets, "cli/assets/SKILL.md"),
               *verb = call->arguments[0];
    tw_status rc = TW_OK;
    if (tw_str_equal(verb, "show"))
        tw_cli_print("%s", skill);
    else if (tw_str_equal(verb, "install"))
        rc = install(call->op, tw_json_bool(call->flags, "project", false), skill);
    else
        rc = tw_op_fail(call->op, TW_EUSAGE, "expected install or show, not \"%s\"", verb);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_skill = {
    .name = "skill",
    .order = 695,
    .arguments = "install|show",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Teach Claude Code, Codex and Cursor to use `tabwright browser`.",
    .examples = "tabwright skill install\n"
                "tabwright skill install --project",
    .flags =
        (const tw_option[]){
            {.name = "project",
             .type = TW_OPTION_FLAG,
             .help = "Install in the current folder, not in your home."},
            {0},
        },
    .run = run,
};
