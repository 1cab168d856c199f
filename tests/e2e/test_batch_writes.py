"""A row says whether it wrote to the site, and is run again only if it did not."""

import contextlib
import csv
import signal
import threading
import time
from collections import Counter

import pytest
from browsers import running_browser
from fleet import expect, results_in
from harness import Loopback, wait_until
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve

PAGE = """<!doctype html><link rel="icon" href="data:,">
<script>const post = (url, mode) => fetch(url, {method: 'POST', mode})
if (!document.referrer) post('/visit')</script>
<form method="post" action="/303"><button>form</button></form>
<form action="/"><button>search</button></form>
<a href="/">link</a>
<button onclick="post('/200')">fetch</button>
<button onclick="post('/403')">refused</button>
<button onclick="post('/502')">broken</button>
<button onclick="post('/never')">unanswered</button>
<button onclick="setTimeout(post, 700, '/late')">late</button>
<button onclick="navigator.sendBeacon('/beacon')">beacon</button>
<button onclick="post(location.origin.replace('127.0.0.1', 'localhost') + '/other', 'no-cors')">elsewhere</button>
"""


class Desk(Loopback):
    """Answers a write with the status in its path. The page says "Open" once `is_open` is set."""

    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.writes = Counter()
        self.is_open = False
        self.closing = threading.Event()

    def serve(self, http, body):
        if http.command == "GET":
            return http.reply(200, PAGE + ("<p>Open</p>" if self.is_open else ""))
        name = http.path[1:]
        if name != "visit":
            self.writes[name] += 1
        if name == "never":
            self.closing.wait()
        http.reply(int(name) if name.isdigit() else 200, "", Location="/")


@pytest.fixture
def desk(cli):
    with Desk() as server:
        steps = "- click: $button\n- expect: Open\n  timeout: $wait\n"
        for name, wait in [("f.yaml", "200ms"), ("slow.yaml", "2s"), ("stuck.yaml", "100s")]:
            cli.write(name, f"version: 1\nurl: {server.url}\nsteps:\n{steps.replace('$wait', wait)}")
        yield server
        server.closing.set()


def test_each_row_says_whether_it_wrote(cli, desk):
    expected = {
        "unanswered": "maybe",
        "late": "yes",
        "form": "yes",
        "fetch": "yes",
        "broken": "maybe",
        "search": "maybe",
        "elsewhere": "maybe",
        "refused": "no",
        "beacon": "no",
        "link": "no",
    }
    cli.write("a.csv", "button,flow\n" + "".join(f"{name},{'slow.yaml' * (name == 'late')}\n" for name in expected))
    run = cli.run("batch", "a.csv", "--flow", "f.yaml", status=1)
    assert {result["input"]["button"]: result["wrote"] for result in results_in(run.stdout)} == expected
    assert "Row 3 failed after it wrote to the site" in run.stderr and "Row 10 failed:" in run.stderr
    assert "10 failed (check 7 that may have written)" in run.stderr


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_resume_runs_a_failed_row_again_only_if_that_does_no_harm(cli, desk, name):
    def results():
        text = (cli.folder / name).read_text("utf-8-sig")
        lines = results_in(text) if name.endswith("jsonl") else csv.DictReader(text.splitlines())
        return sorted((int(line["row"]), line["stop_reason"], line["wrote"]) for line in lines)

    cli.write("a.csv", "button,safe_to_retry\nform,\nlink,\nfetch,yes\nbroken,\n")
    command = ["batch", "a.csv", "--flow", "f.yaml", "--output", name]
    assert "Add --resume" in cli.run(*command, status=1).stderr
    assert results() == [(1, "failed", "yes"), (2, "failed", "no"), (3, "failed", "yes"), (4, "failed", "maybe")]
    desk.is_open = True
    assert "Running again 2" in cli.run(*command, "--resume", status=1).stderr
    assert results() == [(1, "failed", "yes"), (2, "done", "no"), (3, "done", "yes"), (4, "failed", "maybe")]
    assert desk.writes == {"303": 1, "200": 2, "502": 1}


def test_after_a_kill_a_row_that_was_cut_off_names_its_run_and_one_that_failed_harmlessly_runs(cli, desk):
    cli.write("a.csv", "button,flow\nlink,f.yaml\nfetch,stuck.yaml\n")
    command = ["batch", "a.csv", "--output", "out.jsonl", "--jobs", 1]
    batch = cli.start(*command)
    wait_until(lambda: desk.writes)
    batch.send_signal(signal.SIGKILL)
    batch.wait()
    cut_off = cli.json("runs")[0]["id"]
    desk.is_open = True
    cli.run(*command, "--resume", status=1)
    results = results_in((cli.folder / "out.jsonl").read_text())
    expect(results, "stop_reason", ["done", "interrupted"])
    assert (results[1]["wrote"], results[1]["run_id"], desk.writes) == ("maybe", cut_off, {"200": 1})


def test_a_row_that_fails_in_a_starved_browser_gets_another_try_unless_it_wrote(cli, desk):
    """The real browser, behind a relay that is slow to pass on the opening of the first tab."""

    def pass_back(upstream, client):
        with contextlib.suppress(ConnectionClosed):
            for reply in upstream:
                client.send(reply)

    def delay(client):
        pause = 2.5
        with connect(f"ws://127.0.0.1:{browser.port}{browser.path}", proxy=None, max_size=None) as upstream:
            threading.Thread(target=pass_back, args=(upstream, client), daemon=True).start()
            with contextlib.suppress(ConnectionClosed):
                for command in client:
                    if "Target.createTarget" in command:
                        time.sleep(pause)
                        pause = 0
                    upstream.send(command)

    cli.write("idle.yaml", "version: 1\nsteps:\n- wait: 0\n")
    cli.write("a.csv", "button,flow\nrefused,f.yaml\nfetch,f.yaml\n" + "none,idle.yaml\n" * 3)
    with running_browser(cli.folder) as browser, serve(delay, "127.0.0.1", 0, max_size=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/"
        run = cli.run("batch", "a.csv", "--jobs", 5, "--cdp-url", address, status=1)
    assert "The browser is starved, so fewer than 5 rows run at once" in run.stderr
    assert desk.writes == {"403": 2, "200": 1}
