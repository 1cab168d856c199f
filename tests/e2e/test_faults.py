"""Signals, lost tabs, a bad model, a full disk and failed allocations: a result, and nothing left."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from browsers import browser_of, click
from harness import BUILD, ROOT
from phases import NOTE, PHASES, await_ending, closing, interrupt, staged


@pytest.fixture
def run(cli):
    with staged(cli) as ready:
        yield ready


def finish(run, status=0):
    ending = await_ending(run)
    assert (ending.status, ending.left) == (status, []), ending.result
    return ending.result


# One handler takes both signals, so they take turns. The benchmark sends each in every phase.
@pytest.mark.parametrize("phase", PHASES)
def test_a_signal_in_any_phase_ends_the_run_with_a_result(cli, phase):
    ending = interrupt(cli, phase, [signal.SIGINT, signal.SIGTERM][PHASES.index(phase) % 2])
    assert ending.left == []
    if phase is closing:
        assert ending.status in (0, 130) and "Finished." in ending.result["text"]
    else:
        assert (ending.status, ending.result["success"], ending.result["stop_reason"]) == (130, False, "cancelled")


def kill_renderers(program):
    group = browser_of(program)
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getpgid(int(process.name)) == group and b"--type=renderer" in (process / "cmdline").read_bytes():
                os.kill(int(process.name), signal.SIGKILL)


def test_a_tab_that_closes_or_crashes_in_a_click_is_told_and_the_click_is_not_repeated(run):
    run.site.pages["/popup"] = """<button onclick="window.close()">Dismiss</button>"""
    run.site.handlers["/pay"] = lambda _: kill_renderers(run.program)
    page = """<button onclick="window.open('/popup')">Offer</button><button
        onclick="const x = new XMLHttpRequest(); x.open('GET', '/pay', false); x.send()">Buy</button>"""
    steps = [click("Offer"), click("Dismiss"), {"heard": ["closed"], **click("Buy")}]
    run.start(page, [*steps, {"heard": ["crashed", "may or may not"], "page": ["Buy"]}])
    assert finish(run)["success"]
    assert len(run.site.headers_of("/pay")) == 1


def pour(http, size, piece, pause=0):
    http.close_connection = True
    http.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {size}\r\n\r\n".encode())
    for _ in range(size // len(piece)):
        http.wfile.write(piece)
        if http.server.closing.wait(pause):
            return


MODEL_FAULTS = {
    "stalls": (lambda http: http.server.closing.wait(), "--model-timeout"),
    "trickles": (lambda http: pour(http, 10_000, b" ", pause=0.05), "--model-timeout"),
    "floods": (lambda http: pour(http, 100 << 20, b" " * (1 << 20)), "8 MiB"),
}


@pytest.mark.parametrize("fault", MODEL_FAULTS)
def test_a_model_that_runs_away_ends_the_run_with_its_partial_result(run, fault):
    serve, reason = MODEL_FAULTS[fault]
    timeout = "2s" if reason == "--model-timeout" else "60s"
    run.start("<p>Shop", [NOTE, {"serve": serve}, {"serve": serve}], "--model-timeout", timeout)
    result = finish(run, status=3)
    assert reason in result["error"] and "Going on." in result["text"]
    assert (Path(result["workspace"]) / "notes.md").exists()


def test_a_dropped_connection_and_an_html_reply_are_tried_again(run):
    def drop(http):
        http.close_connection = True
        http.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"choi')

    html = {"serve": lambda http: http.reply(502, "<html><title>Bad gateway</title></html>")}
    run.start("<p>Shop", [{"serve": drop}, NOTE, html])
    assert finish(run)["success"]


@pytest.fixture
def disk(cli):
    """A small file system of its own."""
    folder = cli.folder / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder]
    if (refusal := subprocess.run(mount, capture_output=True, text=True, check=False)).returncode:
        pytest.skip(f"cannot mount a tmpfs: {refusal.stderr.strip()}")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with open(disk / "filler", "wb", buffering=0) as filler, contextlib.suppress(OSError):
        while True:
            filler.write(bytes(4096))


def files_on(disk):
    return sorted(str(path.relative_to(disk)) for path in disk.rglob("*") if path.is_file())


def test_a_full_workspace_fails_writes_and_downloads_and_keeps_the_old_file(run, disk):
    def rewrite(**more):
        return {"act": [{"write_file": {"file_name": "notes.md", "content": "x" * 9000, **more}}]}

    steps = [
        NOTE,
        {"before": lambda: fill(disk), **rewrite()},
        {"heard": ["No space left"], **rewrite(append=True)},
        {"heard": ["(?s)No space left.*No space left"], **click("Export")},
        {"act": [{"wait": {"seconds": 1}}]},
        {"heard": [r"sales\.csv.*(failed|not|cancelled)"]},
    ]
    run.start('<a href="/_download?name=sales.csv&body=1">Export</a>', steps, "--workspace", disk)
    assert not finish(run).get("downloads")
    assert files_on(disk) == ["filler", "notes.md"]
    assert (disk / "notes.md").read_text().strip() == "Begun."


def test_a_full_journal_warns_and_the_run_goes_on(run, disk):
    run.cli.env["TABWRIGHT_HOME"] = disk
    run.start("<p>Shop", [NOTE, {"before": lambda: fill(disk), **NOTE}], "--workspace", "work")
    result = finish(run)
    assert result["success"] and "is full" in run.events.read_text()

    (disk / "filler").unlink()
    assert result["run_id"] in run.cli.run("runs", status=0).stdout
    # The record lacks an action that ran, so going on from it could repeat that action.
    assert "incomplete" in run.cli.run("resume", "last", status=2).stderr


def test_logins_that_do_not_fit_leave_the_old_file_and_say_so(run, disk):
    old = json.dumps({"cookies": [], "origins": []})
    (disk / "state.json").write_text(old)
    fill(disk)
    run.start("<script>document.cookie = 'sid=s1'</script>", [], "--save-storage-state", disk / "state.json")
    ending = await_ending(run)
    assert "Finished." in ending.result["text"] and ending.left == []
    assert "No space left" in run.events.read_text() and "state.json" in run.events.read_text()
    assert (disk / "state.json").read_text() == old and files_on(disk) == ["filler", "state.json"]


def test_a_sample_of_failed_allocations_ends_in_recovery_or_a_clear_error():
    command = [sys.executable, ROOT / "tests/faults/sweep.py", BUILD, "--sample", "25"]
    sweep = subprocess.run(command, capture_output=True, text=True, check=False)
    assert sweep.returncode == 0, sweep.stdout + sweep.stderr
    assert "failed cleanly" in sweep.stdout
