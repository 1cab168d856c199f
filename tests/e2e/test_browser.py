"""Launching, attaching, and surviving a browser's faults."""

import json
import os
import signal
import socket
import tempfile
import urllib.request
from pathlib import Path

import pytest
from browsers import (
    ANY_BROWSER,
    FULL_BROWSER,
    RecordingSite,
    Relay,
    browser_of,
    click,
    go,
    is_running,
    make_certificate,
    run_task,
    running_browser,
)
from harness import wait_until


@pytest.fixture
def site():
    with RecordingSite() as server:
        yield server


@pytest.fixture
def temporary(cli):
    """The program's TMPDIR, with a path short enough for the browser's socket."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        cli.env["TMPDIR"] = folder
        yield Path(folder)


def start_and_hold(cli, site, model, *flags):
    """Starts a run that stays at its first model call."""
    server = model([{"think_ms": 600000}])
    program = cli.start(*run_task(site, server, *flags))
    wait_until(lambda: server.received or program.poll() is not None)
    return program


def finish(program, status=0):
    output, errors = program.communicate(timeout=120)
    assert program.returncode == status, errors
    return json.loads(output)


def test_a_killed_runs_browser_dies_and_the_next_run_removes_only_its_files(cli, site, model, temporary):
    site.pages["/"] = "<p>Shop</p>"
    killed = start_and_hold(cli, site, model)
    group, first_files = browser_of(killed), set(temporary.iterdir())
    assert b"test-key" not in Path(f"/proc/{group}/environ").read_bytes()
    live = start_and_hold(cli, site, model)
    live_files = set(temporary.iterdir()) - first_files
    assert first_files and live_files

    killed.kill()
    wait_until(lambda: not is_running(group))
    cli.run("observe", site.origins["A"], status=0)
    assert set(temporary.iterdir()) == live_files

    group = browser_of(live)
    live.terminate()
    live.wait(60)
    assert list(temporary.iterdir()) == []
    wait_until(lambda: not is_running(group))


def test_a_browser_that_cannot_start_says_what_to_do(cli, temporary):
    assert "no browser at" in cli.run("observe", "about:blank", "--browser", "./nothing", status=3).stderr
    script = cli.write("confined", "#!/bin/sh\necho '[1:FATAL:zygote_host_impl_linux.cc] No usable sandbox!' >&2\n")
    script.chmod(0o755)
    assert "--no-sandbox" in cli.run("observe", "about:blank", "--browser", script, status=3).stderr
    no_display = {"DISPLAY": None, "WAYLAND_DISPLAY": None, "XDG_SESSION_TYPE": None}
    headed = cli.run("observe", "about:blank", "--headed", "--browser", FULL_BROWSER, env=no_display, status=3)
    assert "no display" in headed.stderr
    assert list(temporary.iterdir()) == []


def test_a_profile_keeps_logins_and_serves_one_run_at_a_time(cli, site, model):
    site.pages["/"] = """<p id=p></p><script>
        p.append('had ' + document.cookie); document.cookie = 'sid=s1;max-age=999'</script>"""
    flags = ["--profile", "profile", "--browser", FULL_BROWSER]
    holder = start_and_hold(cli, site, model, *flags)
    assert "in use by another run" in cli.run("observe", site.origins["A"], *flags, status=2).stderr
    holder.send_signal(signal.SIGINT)
    holder.wait(60)
    assert "had sid=s1" in cli.run("observe", site.origins["A"], *flags, status=0).stdout

    (cli.folder / "profile/SingletonLock").unlink(missing_ok=True)
    (cli.folder / "profile/SingletonLock").symlink_to(f"{socket.gethostname()}-{os.getpid()}")
    assert f"in use by process {os.getpid()}" in cli.run("observe", "about:blank", *flags, status=2).stderr
    everyday = ["--profile", "config/google-chrome/Default", "--browser", FULL_BROWSER]
    assert "tabwright login" in cli.run("observe", "about:blank", *everyday, status=2).stderr


def open_pages(browser):
    with urllib.request.urlopen(f"http://127.0.0.1:{browser.port}/json") as reply:
        return [target["url"] for target in json.load(reply) if target["type"] == "page"]


def test_an_attached_browser_is_reached_three_ways_and_left_as_it_was(cli, site):
    site.pages["/"] = "<p>Shop</p>"
    certificate = make_certificate(cli.folder)
    with running_browser(cli.folder) as browser, Relay(browser.port, certificate) as secure:
        before = wait_until(lambda: open_pages(browser))
        wss = f"wss://localhost:{secure.port}{browser.path}"
        for url in (f"http://localhost:{browser.port}/", f"ws://127.0.0.1:{browser.port}{browser.path}", wss):
            shown = cli.run(
                "observe", site.origins["A"], "--cdp-url", url, env={"SSL_CERT_FILE": certificate}, status=0
            )
            assert "Shop" in shown.stdout and "about:blank" not in shown.stdout
        wait_until(lambda: open_pages(browser) == before)

        untrusted = cli.run("observe", site.origins["A"], "--cdp-url", wss + "?token=hunter2", status=3).stderr
        assert "cannot connect" in untrusted and "hunter2" not in untrusted
    site.pages["/json/version"] = "<p>Shop</p>"
    assert "not as a browser" in cli.run("observe", "about:blank", "--cdp-url", site.origins["A"], status=3).stderr


def test_a_script_runs_in_an_attached_browser_and_leaves_no_page_behind(cli, site, model):
    site.pages["/"] = "<p>Shop</p>"
    server = model([{"act": [{"script": {"code": "await done(await text())"}}]}])
    with running_browser(cli.folder) as browser:
        before = wait_until(lambda: open_pages(browser))
        result = cli.json(*run_task(site, server, "--cdp-url", f"http://localhost:{browser.port}"))
        wait_until(lambda: open_pages(browser) == before)
    assert result["text"].strip() == "Shop"


def test_a_remote_browsers_download_is_refused_clearly(cli, site, model):
    site.pages["/"] = '<a href="/_download?name=sales.csv&body=1">Export</a>'
    server = model([click("Export"), {"told": ["sales.csv.*another machine"]}])
    with running_browser(cli.folder) as browser:
        # This address leads to this machine, and is not a loopback one.
        cli.json(*run_task(site, server, "--cdp-url", f"ws://0.0.0.0:{browser.port}{browser.path}"))
    assert list(cli.folder.rglob("sales.csv")) == []


PAY = """<p id=p></p><button onclick="location = '/pay'">Buy</button><script>
    p.append(`had ${document.cookie} ${localStorage.token}`)
    document.cookie = 'sid=s1'; localStorage.token = 't1'</script>"""


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "hung"])
def test_a_lost_browser_is_restarted_and_nothing_is_repeated(cli, site, model, temporary, fault):
    site.pages["/"], site.pages["/second"] = "<title>First</title>", PAY
    groups = []

    def lose_browser(request):
        groups.append(browser_of(program))
        os.killpg(groups[0], fault)
        site.closing.wait()

    site.handlers["/pay"] = lose_browser
    server = model([
        {"act": [{"navigate": {"url": site.origins["A"] + "/second", "new_tab": True}}]},
        {"think_ms": 1500, **click("Buy")},
        {"told": ["restarted", "may or may not"], "page": ["First", "had sid=s1 t1"],
         **go(site.origins["B"] + "/outside")},
    ])  # fmt: skip
    program = cli.start(*run_task(site, server, "--browser-timeout", "3s", "--allow-domain", "127.0.0.1", "--json"))
    finish(program)
    assert len(groups) == 1 and "/outside" not in site.paths()
    assert list(temporary.iterdir()) == []
    wait_until(lambda: not is_running(groups[0]))


def test_a_browser_that_cannot_be_restarted_ends_the_run_with_its_result(cli, site, model, temporary):
    site.pages["/"] = PAY
    once = cli.write("once", f'#!/bin/sh\nrm "$0"\nexec {ANY_BROWSER} "$@"\n')
    once.chmod(0o755)
    site.handlers["/pay"] = lambda _: os.killpg(browser_of(program), signal.SIGKILL)
    server = model([{"think_ms": 1000, **click("Buy")}])
    program = cli.start(*run_task(site, server, "--browser", once, "--save-storage-state", "state.json", "--json"))
    result = finish(program, status=3)
    assert not result["success"] and "browser was lost" in result["text"]
    assert "s1" in (cli.folder / "state.json").read_text()
    assert list(temporary.iterdir()) == []


def test_a_dropped_socket_is_reconnected_to_the_same_page(cli, site, model):
    site.pages["/"] = """<input placeholder="Note"><button onclick="fetch('/cut')">Save</button>"""
    typing = {"act": [{"input": {"index": "@Note", "text": "kept text"}}]}
    server = model([typing, click("Save"), {"told": ["browser was lost"], "page": ["kept text"]}])
    with running_browser(cli.folder) as browser, Relay(browser.port) as wire:
        site.handlers["/cut"] = lambda request: (wire.cut(), request.reply(200, ""))
        cli.json(*run_task(site, server, "--cdp-url", f"http://127.0.0.1:{wire.port}"))
    assert len(site.headers_of("/")) == len(site.headers_of("/cut")) == 1
