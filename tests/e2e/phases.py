"""Brings a run into each of its phases and holds it there, for a signal to arrive."""

import contextlib
import json
import os
import pty
import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from browsers import RecordingSite, browser_of, click, run_task
from harness import ScriptedModel, wait_until
from leftovers import leftovers

FREEZE = "report('frozen'); for (;;);"
FOREVER = {"think_ms": 600_000}
NOTE = {"act": [{"write_file": {"file_name": "notes.md", "content": "Begun."}}]}


class HookedModel(ScriptedModel):
    """A step's `before` is called ahead of its answer, and its `serve` answers in its place."""

    def play(self, http, request, call, state, schema):
        step = dict(enumerate(self.steps, 1)).get(len(self.calls), {})
        step.get("before", lambda: None)()
        if "serve" in step:
            return step["serve"](http)
        super().play(http, request, call, state, schema)


class Run:
    def __init__(self, cli, site, model):
        self.cli, self.site, self.model, self.program = cli, site, model, None
        self.events = cli.folder / "events.jsonl"
        site.handlers["/never"] = lambda _: site.closing.wait()

    def start(self, page, steps, *flags, **streams):
        self.site.pages["/"], self.model.steps = page, steps
        with self.events.open("w") as events:
            arguments = run_task(self.site, self.model, "--json", "--save-storage-state", "state.json", *flags)
            self.program = self.cli.start(*arguments, "--events", **{"stderr": events, **streams})

    def await_event(self, text, count=1):
        wait_until(lambda: self.events.read_text().count(text) >= count)

    def stop_browser(self):
        os.killpg(browser_of(self.program), signal.SIGSTOP)


def starting(run):
    script = run.cli.write("slow-browser", f"#!/bin/sh\ntouch {run.cli.folder}/started\nsleep 600\n")
    script.chmod(0o755)
    run.start("", [], "--browser", script)
    wait_until((run.cli.folder / "started").exists)


def loading(run):
    run.start("<script src=/never></script>", [])
    wait_until(lambda: "/never" in run.site.paths())


def observing(run):
    run.site.handlers["/asked"] = lambda request: (wait_until(lambda: run.model.calls), request.reply(200, ""))
    page = f"<script>setTimeout(() => fetch('/asked').then(() => {{ {FREEZE} }}), 600)</script>"
    run.start(page, [{"before": lambda: wait_until(lambda: run.site.events), **NOTE}, FOREVER])
    run.await_event('"step_started"', 2)


def thinking(run, *flags):
    run.start("<p>Shop", [FOREVER], *flags)
    wait_until(lambda: run.model.calls)


def thinking_with_a_profile(run):
    thinking(run, "--profile", "profile")


def thinking_with_a_hung_browser(run):
    thinking(run)
    run.stop_browser()


def retry_delay(run):
    run.start("<p>Shop", [{"serve": lambda http: http.reply(429, "{}", "application/json", Retry_After="50")}])
    run.await_event('"retry"')


def acting(run, *flags):
    run.start(f'<button onclick="{FREEZE}">Buy</button>', [click("Buy"), FOREVER], *flags)
    wait_until(lambda: run.site.events)


def acting_with_a_hung_browser_and_a_profile(run):
    acting(run, "--profile", "profile", "--approve", "off")
    run.stop_browser()


def settling(run):
    run.start("""<button onclick="fetch('/never')">Buy</button>""", [click("Buy"), FOREVER])
    wait_until(lambda: "/never" in run.site.paths())


def asking(run):
    master, slave = pty.openpty()
    run.start("<button>Pay</button>", [click("Pay")], "--approve", "all", stdin=slave, stderr=slave)
    os.close(slave)
    run.terminal, screen = open(master, "rb", buffering=0), b""  # noqa: SIM115
    while b"Allow it?" not in screen:
        screen += run.terminal.read(4096)


def closing(run):
    """The answer is in, and the browser does not help with the last picture, the logins or its exit."""
    run.start("<p>Shop", [{"before": run.stop_browser}])
    run.await_event('"action_finished"', 2)  # after the first page's


PHASES = [
    starting,
    loading,
    observing,
    thinking,
    thinking_with_a_profile,
    thinking_with_a_hung_browser,
    retry_delay,
    acting,
    acting_with_a_hung_browser_and_a_profile,
    settling,
    asking,
    closing,
]


@dataclass
class Ending:
    status: int
    result: dict
    seconds: float
    left: list


@contextlib.contextmanager
def staged(cli):
    """A run that is yet to start, whose `temporary` folder is short enough for the browser's socket."""
    with RecordingSite() as site, HookedModel([], {}) as model, tempfile.TemporaryDirectory(dir="/tmp") as folder:
        cli.env["TMPDIR"] = folder
        run = Run(cli, site, model)
        run.temporary = Path(folder)
        yield run


def await_ending(run):
    since = time.monotonic()
    output, _ = run.program.communicate(timeout=120)
    seconds = time.monotonic() - since
    assert "Sanitizer" not in run.events.read_text(), run.events.read_text()
    assert run.model.faults == []
    return Ending(run.program.returncode, json.loads(output), seconds, leftovers(run.temporary))


def interrupt(cli, phase, number):
    with staged(cli) as run:
        phase(run)
        run.program.send_signal(number)
        return await_ending(run)
