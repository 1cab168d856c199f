"""Arguments, options, help and what a person at a terminal sees."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys

import pytest
from harness import PROGRAM, ROOT, wait_until

CLICK_THEN_SKIP = [
    {"act": [{"click": {"index": "@Next"}}, {"click": {"index": "@Pay"}}]},
    {"act": [{"done": {"text": "All \x1b[2Jdone", "success": True}}]},
]
SHOP = """<button onclick="history.pushState(0, '', '/2')">Next</button><button onclick="report('paid')">Pay</button>"""


class Terminal:
    """The program with a pseudo-terminal for its standard input and error."""

    def __init__(self, cli, *args, env=None):
        self.master, slave = pty.openpty()
        self.process = cli.start(
            *args, env={"TERM": "xterm", "NO_COLOR": None, **(env or {})}, stdin=slave, stderr=slave
        )
        os.close(slave)
        self.screen = b""

    def read(self, until=None):
        with contextlib.suppress(OSError):  # Linux ends a pseudo-terminal with EIO
            while until is None or until.encode() not in self.screen:
                self.screen += os.read(self.master, 4096)
        return self.screen.decode()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["run", "t", "--max-setps", "3"], "did you mean --max-steps?"),
        (["run", "t", "-flash"], "did you mean --flash?"),
        (["rnu", "t"], 'did you mean "run"?'),
        (["buy some tea"], 'tabwright run "buy some tea"'),
        (["run"], "usage: tabwright run TASK"),
        (["run", "buy", "tea"], "in quotes"),
        (["run", "--save-storage-state", "buy tea"], "write the flag last"),
        (["run", "t", "--url"], "--url needs a value"),
        (["run", "t", "--max-steps", "1.5"], "--max-steps: expected a whole number"),
        (["run", "t", "--vision", "maybe"], "on|off|auto"),
        (["run", "t", "--allow-domain", "a.test/admin"], "not a domain pattern"),
        (["run", "t", "--config", "absent.yaml"], "absent.yaml"),
    ],
)
def test_a_usage_mistake_names_its_fix_also_in_json(cli, args, message):
    result = cli.json(*args, status=2)
    assert result["success"] is False and message in result["text"]


def test_flags_beat_variables_which_beat_the_file(cli):
    cli.write("config/tabwright/config.yaml", "\ufeffExtend_System: from-file\r\n\r\nflash: yes\r\n")
    variable = {"TABWRIGHT_EXTEND_SYSTEM": "from-variable"}
    prompts = [
        cli.run("prompt", status=0).stdout,
        cli.run("prompt", env=variable, status=0).stdout,
        cli.run("prompt", "--extend-system=from-flag", env=variable, status=0).stdout,
    ]
    sources = ["from-file", "from-variable", "from-flag"]
    assert [[source for source in sources if source in prompt] for prompt in prompts] == [[s] for s in sources]
    assert cli.json("prompt", "--explain")["variant"] == "system_prompt_flash"


def test_a_path_in_the_config_file_is_relative_to_that_file(cli):
    cli.write("team/system.md", "Be brief.")
    assert "Be brief." in cli.run("prompt", "--config", cli.write("team/c.yaml", "system-file: system.md")).stdout


def test_a_mistake_in_the_config_file_names_its_line(cli):
    cli.write("c.yaml", "flash: true\nmax-step: 3\n")
    assert (
        'c.yaml:2: unknown option "max-step"; did you mean "max-steps"?'
        in cli.run("prompt", "--config", "c.yaml").stderr
    )


def test_an_empty_allow_list_is_not_taken_for_none(cli):
    cli.write("c.yaml", "allow-domain: []")
    assert "to allow every site" in cli.run("prompt", "--config", "c.yaml", status=2).stderr


def test_the_reference_page_is_what_the_tables_say(cli):
    assert cli.run("help", "--format", "markdown", status=0).stdout == (ROOT / "docs/reference/options.md").read_text()


def test_the_bindings_types_are_what_the_tables_say(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "generate-bindings", PROGRAM, tmp_path], check=True)
    written = list(tmp_path.rglob("*generated.*"))
    assert len(written) == 3
    for path in written:
        kept = ROOT / "bindings" / path.relative_to(tmp_path)
        assert path.read_text() == kept.read_text(), "run: scripts/generate-bindings build/tabwright"


def test_every_command_has_help_with_examples(cli):
    commands = cli.run("--help", status=0).stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in commands.splitlines() if line[2] != " "]
    assert "run" in names
    for name in names:
        assert f"tabwright {name}" in cli.run(name, "--help", status=0).stdout.split("Examples:")[1]


def test_help_shows_the_common_options_and_help_all_the_rest(cli):
    short, whole = (cli.run("run", flag, status=0).stdout for flag in ("--help", "--help-all"))
    assert short.count("\n  --") == 12
    assert "--model" in short and "tabwright run --help-all" in short
    assert "--geolocation" in whole and "--geolocation" not in short
    assert cli.run("help", "run", status=0).stdout == whole


@pytest.mark.parametrize(
    ("words", "offers"), [("obs", "observe"), ("run --max-ste", "--max-steps"), ("run --vision a", "auto")]
)
def test_bash_completes_commands_flags_and_choices(cli, words, offers):
    line = ["tabwright", *words.split()]
    script = cli.run("help", "--format", "bash", status=0).stdout
    script += f"COMP_WORDS=({' '.join(line)}); COMP_CWORD={len(line) - 1}\n"
    script += f'_tabwright tabwright {line[-1]} {line[-2]}; echo "${{COMPREPLY[*]}}"'
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.strip() == offers


def test_piped_progress_is_plain_and_standard_output_is_the_answer(cli, site, model):
    site.pages["/"] = SHOP
    run = cli.run("run", "t", "--url", site.origins["A"], *model(CLICK_THEN_SKIP).flags, status=0)
    assert run.stdout == "All [2Jdone\n"
    assert "\x1b" not in run.stderr
    for part in ("Step 1  Going on.", "ok      click", "skipped click", "100 tokens in, 10 out", "Succeeded"):
        assert part in run.stderr


def test_events_stream_as_json_lines_in_order(cli, site, model):
    site.pages["/"] = SHOP
    run = cli.run("run", "t", "--url", site.origins["A"], "--events", *model(CLICK_THEN_SKIP).flags, status=0)
    types = iter(json.loads(line)["type"] for line in run.stderr.splitlines())
    expected = [
        "run_started",
        "observed",
        "decided",
        "action_started",
        "action_finished",
        "action_skipped",
        "run_finished",
    ]
    assert all(each in types for each in expected)


@pytest.mark.parametrize(("no_color", "answer", "events"), [(None, "y", ["paid"]), ("1", "", [])])
def test_a_terminal_is_asked_for_approval_and_honours_no_color(cli, site, model, no_color, answer, events):
    site.pages["/"] = SHOP
    flags = model([{"act": [{"click": {"index": "@Pay"}}]}]).flags
    terminal = Terminal(
        cli, "run", "t", "--url", site.origins["A"], "--approve", "risky", *flags, env={"NO_COLOR": no_color}
    )
    assert "Pay" in terminal.read("Allow it?")
    os.write(terminal.master, f"{answer}\n".encode())
    assert ("\x1b[32m" in terminal.read()) == (no_color is None)
    assert site.events == events


def test_ctrl_c_stops_with_a_result(cli, site, model):
    site.pages["/"] = SHOP
    server = model([{"think_ms": 600_000}])
    process = cli.start("run", "t", "--url", site.origins["A"], "--json", *server.flags)
    wait_until(lambda: server.calls)
    os.killpg(process.pid, signal.SIGINT)
    assert json.loads(process.communicate()[0])["success"] is False
    assert process.returncode == 130


def test_observe_prints_the_page_with_no_key(cli, site):
    site.pages["/"] = SHOP
    assert "]<button" in cli.run("observe", site.origins["A"], env={"OPENAI_API_KEY": None}, status=0).stdout


def test_with_no_key_a_run_says_how_to_set_one(cli):
    assert "OPENAI_API_KEY" in cli.run("run", "t", env={"OPENAI_API_KEY": None}, status=2).stderr


def test_the_demo_needs_no_key_and_says_that_it_is_scripted(cli):
    run = cli.run("demo", env={"OPENAI_API_KEY": None}, status=0)
    assert "is placed: Travel kettle for $24.50. Collect in store." in run.stdout
    assert "scripted" in run.stderr


def test_doctor_checks_browser_key_and_model(cli, model):
    report = cli.json("doctor", *model([]).flags)
    assert {check["name"]: check["status"] for check in report["checks"]}.items() >= {
        "browser": "ok",
        "key": "ok",
        "model": "ok",
    }.items()


def test_doctor_names_the_flag_that_a_container_needs(cli, model):
    browser = cli.write("browser", "#!/bin/sh\necho 'FATAL: No usable sandbox!' >&2\nexit 1\n")
    browser.chmod(0o755)
    assert "--no-sandbox" in cli.run("doctor", "--browser", browser, *model([]).flags, status=3).stdout
