/* What to tell a user whose browser is missing or does not start. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/launch/launch.h"

static const char playwright_command[] = "npx playwright install --with-deps chromium";

/* Whether the line of os-release that starts with `key` has this word. */
static bool names_system(const char *release, const char *key, const char *system)
{
    const char *at = tw_str_starts(release, key + 1) ? release : strstr(release, key);
    for (at = at ? strchr(at, '=') : ""; *at && *at != '\n';) {
        at += strspn(at, "=\"' ");
        size_t size = strcspn(at, "\"' \n");
        if (size == strlen(system) && tw_str_starts(at, system))
            return true;
        at += size;
    }
    return false;
}

const char *tw_linux_install_command(const char *os_release, bool has_snapd)
{
    /* A system that is like several gets the first. */
    const char *const commands[][2] = {
        {"linuxmint", "sudo apt install chromium"},
        {"ubuntu", has_snapd ? "sudo snap install chromium" : playwright_command},
        {"debian", "sudo apt install chromium"},
        {"rhel", "sudo dnf install epel-release && sudo dnf install chromium"},
        {"fedora", "sudo dnf install chromium"},
        {"arch", "sudo pacman -S chromium"},
        {"suse", "sudo zypper install chromium"},
        {"alpine", "sudo apk add chromium"},
    };
    for (size_t i = 0; i < TW_COUNT(commands); i++)
        if (names_system(os_release, "\nID=", commands[i][0]) ||
            names_system(os_release, "\nID_LIKE=", commands[i][0]))
            return commands[i][1];
    return playwright_command;
}

const char *tw_browser_install_command(void)
{
    if (tw_is_folder("/System/Library/CoreServices"))
        return "brew install --cask google-chrome";
    tw_buf release = {0};
    tw_file_read(&(tw_op){0}, "/etc/os-release", 1 << 16, &release);
    const char *command =
        tw_linux_install_command(tw_buf_text(&release), tw_file_exists("/run/snapd.socket"));
    tw_buf_clear(&release);
    return command;
}

static const char *advice_for(const char *log)
{
    static const struct {
        const char *sign, *advice;
    } causes[] = {
        {"sandbox", "its sandbox cannot start here, which is usual in a container. Allow user "
                    "namespaces, or pass --no-sandbox if the container is protection enough"},
        {"namespace", "it may not make the namespaces for its sandbox, which is usual in a "
                      "container. Allow them, or pass --no-sandbox"},
        {"Missing X server", "there is no display for the window that --headed and login need. Set "
                             "DISPLAY, or run without a window"},
        {"ProcessSingleton", "its profile is in use. Close the other browser, or give --profile "
                             "another folder"},
        {"non-default data directory", "it lets no program control its default profile. Give "
                                       "--profile another folder"},
        {"shared libraries", "a library that it needs is not installed"},
        {"No space left", "the disk is full"},
    };
    for (size_t i = 0; i < TW_COUNT(causes); i++)
        if (tw_str_find_nocase(log, causes[i].sign))
            return causes[i].advice;
    return "check that it is Chrome or Chromium, and that it starts by hand";
}

static bool is_denied_by_apparmor(const char *log)
{
    tw_buf setting = {0};
    tw_file_read(&(tw_op){0}, "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", 16,
                 &setting);
    bool denied = tw_buf_text(&setting)[0] == '1' && tw_str_find_nocase(log, "sandbox");
    tw_buf_clear(&setting);
    return denied;
}

/* Since 23.10, Ubuntu lets a program make user namespaces only if a profile names its path. */
static tw_status explain_apparmor(tw_op *op, const char *program)
{
    char real[PATH_MAX];
    return tw_op_fail(
        op, TW_EBROWSER,
        "AppArmor keeps the browser's sandbox from starting. Use Google Chrome or the "
        "Chromium snap, pass --no-sandbox in a container, or allow this browser: "
        "echo 'abi <abi/4.0>, profile tabwright-browser \"%s\" flags=(unconfined) { "
        "userns, }' | sudo tee /etc/apparmor.d/tabwright-browser && sudo "
        "apparmor_parser -r /etc/apparmor.d/tabwright-browser",
        realpath(program, real) ? real : program);
}

tw_status tw_chromium_explain_exit(tw_op *op, const char *program, tw_buf *log)
{
    const char *text = log->data ? tw_str_trim(log->data) : "";
    if (is_denied_by_apparmor(text))
        return explain_apparmor(op, program);
    const char *line = strstr(text, "FATAL");
    if (!line)
        line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    size_t size = strcspn(line, "\n"), most = tw_utf8_fit(line, 300);
    return tw_op_fail(op, TW_EBROWSER, "the browser %s ended as it started: %s.%s%.*s", program,
                      advice_for(text), *line ? " It said: " : "", (int)(size < most ? size : most),
                      line);
}
