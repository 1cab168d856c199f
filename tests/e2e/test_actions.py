"""Actions in a real process: a terminal to ask on, a signal, a browser that dies."""

import contextlib
import json
import os
import pty
import signal
from pathlib import Path

from harness import wait_until


def children_of(pid):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                yield int(stat.parent.name)


def test_a_risky_click_is_put_to_the_person_on_a_terminal(cli, site, model):
    site.pages["/"] = """<button onclick="report('paid')">Pay now</button>"""
    pay = {"act": [{"click": {"index": "@Pay now"}}]}
    scripted = model([pay, {**pay, "heard": ["said no"]}])
    person, terminal = pty.openpty()
    flags = ["--url", site.origins["A"], "--approve", "risky", *scripted.flags]
    process = cli.start("run", "Pay.", *flags, stdin=terminal, stderr=terminal)
    os.close(terminal)

    for answer in (b"n\n", b"y\n"):
        screen = b""
        while b"[y/N]" not in screen:
            screen += os.read(person, 4096)
        assert b"Pay now" in screen
        assert site.events == []
        os.write(person, answer)

    assert process.wait(60) == 0
    assert site.events == ["paid"]
    os.close(person)


def test_a_click_that_the_browser_did_not_survive_is_not_repeated(cli, site, model):
    site.pages["/"] = """<button onclick="report('ordered'); const x = new XMLHttpRequest();
        x.open('GET', '/hold?delay=60000', false); x.send()">Order</button>"""
    order = {"click": {"index": "@Order"}}
    scripted = model([{"act": [order, order]}, {"heard": ["outcome is unknown", "skipped"]}])
    process = cli.start("run", "Order.", "--url", site.origins["A"], "--json", *scripted.flags)

    wait_until(lambda: "/hold" in site.requests)
    for browser in children_of(process.pid):
        os.killpg(browser, signal.SIGKILL)  # it leads a group of its own

    assert json.loads(process.communicate(timeout=60)[0])["success"]
    assert site.events == ["ordered"]


def test_a_long_wait_ends_at_an_interrupt(cli, model):
    scripted = model([{"act": [{"wait": {"seconds": 60}}]}])
    process = cli.start("run", "Wait.", "--events", *scripted.flags)
    next(line for line in process.stderr if '"action_started"' in line)

    process.send_signal(signal.SIGINT)

    process.communicate(timeout=30)
    assert process.returncode == 130
