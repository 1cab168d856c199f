"""What differs from one system to the next: where the browser is, and a Mac's keys."""

import os
import re
from pathlib import Path

import pytest
from browsers import run_task

OUTSIDE_PATH = [
    "/opt/google/chrome",
    "/opt/microsoft/msedge",
    "/opt/brave.com",
    "/snap/bin/chromium",
    "/snap/bin/brave",
]
finds_only_ours = pytest.mark.skipif(any(map(os.path.exists, OUTSIDE_PATH)), reason="a browser cannot be hidden")

MAC = "--browser-arg=--user-agent=Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)"
CACHE = "a [user]/.cache/ms-playwright"


def bare_system(cli) -> dict[str, Path | None]:
    unset = dict.fromkeys(["TABWRIGHT_BROWSER", "PLAYWRIGHT_BROWSERS_PATH", "XDG_CACHE_HOME"])
    return {**unset, "PATH": cli.folder / "bin", "HOME": cli.folder / "a [user]"}


def chosen(cli, *flags: str, **variables: Path) -> str:
    """The stand-ins end at once, and the error names the one that was started."""
    error = cli.run("observe", "about:blank", *flags, env={**bare_system(cli), **variables}, status=3).stderr
    return re.search(f"the browser {cli.folder}/(.*) ended as it started", error)[1]


def install(cli, *names: str, script: str = "") -> None:
    for name in names:
        cli.write(name, f"#!/bin/sh\n{script}").chmod(0o755)


@finds_only_ours
@pytest.mark.parametrize(
    "name",
    [
        "bin/microsoft-edge-stable",
        "bin/brave-browser",
        "a [user]/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
        f"{CACHE}/chromium-1100/chrome-linux/chrome",
        f"{CACHE}/chromium_headless_shell-1150/chrome-linux/headless_shell",
        "a [user]/Library/Caches/ms-playwright/chromium-1200/chrome-mac-arm64/"
        "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    ],
)
def test_a_browser_is_found(cli, name):
    install(cli, name)
    assert chosen(cli) == name


@finds_only_ours
def test_the_newest_of_playwrights_that_fits_is_taken_unless_one_is_installed(cli):
    old, new = (f"{CACHE}/chromium-{revision}/chrome-linux64/chrome" for revision in (999, 1200))
    shell = f"{CACHE}/chromium_headless_shell-1200/chrome-headless-shell-linux64/chrome-headless-shell"
    moved = "elsewhere/chromium-1000/chrome-linux/chrome"
    install(cli, old, new, shell, moved)
    assert chosen(cli) == shell
    assert chosen(cli, "--headed") == new
    assert chosen(cli, "--headed", PLAYWRIGHT_BROWSERS_PATH=cli.folder / "elsewhere") == moved
    install(cli, "bin/brave")
    assert chosen(cli) == "bin/brave"


@finds_only_ours
def test_doctor_gives_a_command_when_there_is_only_ubuntus_stand_in_for_the_snap(cli, model):
    install(cli, "bin/chromium-browser", script='exec /snap/bin/chromium "$@"')
    report = cli.run("doctor", *model([]).flags, env=bare_system(cli), status=3).stdout
    assert re.search(r"failed +browser +no Chrome.* install one: (sudo|npx) .*chromium\n", report)


KEYS_PAGE = """<textarea aria-label=Note>one two</textarea><button>Open</button><p id=log></p><script>
  const held = (event) => ['ctrl', 'meta', 'alt', 'shift'].filter((name) => event[name + 'Key']).join('+');
  const note = (event, what) => held(event) && log.append(`${held(event)}+${what} `);
  onkeydown = (event) => /Control|Meta|Alt|Shift/.test(event.key) || note(event, event.key);
  onclick = (event) => note(event, 'click');
</script>"""


@pytest.mark.parametrize(
    ("flags", "heard"),
    [
        ([], "ctrl+End ctrl+Backspace ctrl+z ctrl+shift+Z ctrl+k ctrl+j ctrl+click"),
        ([MAC], "meta+ArrowDown alt+Backspace meta+z meta+shift+Z ctrl+k meta+j meta+click"),
    ],
)
def test_editing_chords_follow_the_browsers_system(cli, site, model, flags, heard):
    site.pages["/"] = KEYS_PAGE
    keys = "Control+Backspace Control+z Control+Shift+z Control+k ControlOrMeta+j"
    steps = [
        {"act": [{"input": {"index": "@Note", "text": " three four", "clear": False}}]},
        {"act": [{"send_keys": {"keys": keys}}]},
        {"act": [{"click": {"index": "@Open", "modifiers": ["Control"]}}]},
        {"page": [re.escape(heard), "one two three(?! four)"], "act": [{"done": {"text": "Done"}}]},
    ]
    cli.run(*run_task(site, model(steps), *flags), status=0)
