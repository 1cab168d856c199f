#include "browser/launch/launch.h"
#include "tests/support/site.h"

static void each_system_gets_its_own_install_command(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"NAME=\"Debian\"\nVERSION_ID=\"12\"\nID=debian\n", "sudo apt install chromium"},
        {"ID=ubuntu\nID_LIKE=debian\n", "sudo snap install chromium"},
        {"ID=pop\nID_LIKE=\"ubuntu debian\"", "sudo snap install chromium"},
        {"ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n", "sudo apt install chromium"},
        {"ID=fedora\n", "sudo dnf install chromium"},
        {"ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n", "epel-release"},
        {"ID='opensuse-leap'\nID_LIKE='suse opensuse'\n", "zypper"},
        {"ID=manjaro\nID_LIKE=arch\n", "pacman"},
        {"VARIANT_ID=debian\nID=archive\nNAME=arch\n", "playwright"},
        {"", "playwright"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++)
        assert_contains(tw_linux_install_command(cases[i][0], true), cases[i][1]);
    assert_contains(tw_linux_install_command("ID=ubuntu\n", false), "playwright");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_system_gets_its_own_install_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
