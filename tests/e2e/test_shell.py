"""`tabwright browser` and `tabwright skill`, beyond the cases of shell.toml."""

import json
import os
import pty
import re
import signal
import stat
import struct
from pathlib import Path

import pytest
from browsers import RecordingSite
from harness import wait_until
from leftovers import processes_using

SHOP = """<h1>Teas</h1><input aria-label="Note" id="n"><table id="t"><tr><th>Tea<th>Count<th>
<tr><td>Assam<td>1<td><button onclick="add(this)">Add</button>
<tr><td>Sencha<td>1<td><button onclick="add(this)">Add</button></table>
<button onclick="t.tBodies[0].append(t.rows[1])">Sort</button><button>Idle</button>
<button onclick="o.append(confirm('Sure?'))">Ask</button>
<button onclick="fetch('/api/pay', {method: 'POST'}).then((r) => r.text()).then((text) => o.append(text))">Pay</button>
<p id="o"></p><script>const add = (b) => report(n.value + ++b.closest('tr').cells[1].textContent)</script>"""


def sessions(cli):
    return {session["name"]: session for session in cli.json("browser", "list")}


def has_ended(pid):
    stat_file = Path(f"/proc/{pid}/stat")
    return not stat_file.exists() or ") Z " in stat_file.read_text()


def saved_png(output):
    path = Path(re.search(r"Saved (/\S+\.png)", output)[1])
    return path, struct.unpack(">II", path.read_bytes()[16:24])


def test_a_reply_has_what_changed_and_more_on_request(browser, site):
    site.pages["/"] = SHOP
    page = browser("navigate", site.origins["A"])
    note = re.search(r"\[(\d+)\]<input", page)[1]
    assert browser("input", note, "-").splitlines()[1:] == [f"+ [{note}]<input label=Note value=- />"]
    assert "value=-x" in browser("input", "Note", "--clear=false", "x")

    added = browser("click", "{button: Add, row: Sencha}")
    assert re.search(r"^- .*Sencha \| 1.*\n\+ .*Sencha \| 2", added, re.M) and "Assam" not in added
    assert "did not change" in browser("click", "Idle")
    assert "Teas" in browser("click", "Idle", "--full")
    assert re.search("Sencha.*Assam", browser("click", "Sort"), re.S)

    asked = browser("click", "Ask")
    assert "Sure?" in asked and "Teas" not in asked
    assert browser("dialog", "dismiss").splitlines()[1:] == ["+ false"]

    reply = json.loads(browser("click", "{button: Add, row: Assam}", "--json"))
    assert reply["success"] and reply["results"][0]["effect"]["target"]["name"] == "Add"
    assert "Assam | 2" in reply["changes"]["added"][0] and "Teas" in reply["page"]
    assert "click failed" in browser("click", "Add", status=1)
    assert json.loads(browser("click", "999", "--json", status=1))["success"] is False
    assert "Teas" in browser("script", "-", input="return await text({heading: 'Teas'})")
    assert site.events == ["-x2", "-x2"]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["clik", "1"], 'did you mean "click"'),
        (["input", "Note"], "usage: tabwright browser input TARGET TEXT"),
        (["click", "Log", "in"], "in quotes"),
        (["click", "1", "--buton", "left"], "--button"),
        (["resize", "wide", "844"], "width"),
        (["observe", "--session", "../other"], "a name has"),
        (["observe", "--secrets", "missing.json"], "missing.json"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_session(cli, browser, arguments, advice):
    assert advice in browser(*arguments, status=2)
    assert sessions(cli) == {}


def test_every_tool_of_mcp_is_a_command(cli, browser):
    listing = cli.run("mcp", input='{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}', status=0).stdout
    for tool in json.loads(listing)["result"]["tools"]:
        described = browser(tool["name"], "--help")
        assert all(f"--{name.replace('_', '-')}" in described for name in tool["inputSchema"]["properties"])


def test_a_session_keeps_its_options_whatever_their_source(cli, browser):
    browser("write_file", "a.txt", "x", "--read-only", "--extra-header", "X-Key=one")
    browser("read_file", "a.txt", "--read-only", "--extra-header", "X-Key=one")
    assert "--read-only differs" in browser("read_file", "a.txt", "--read-only=false", status=2)
    assert "--extra-header differs" in browser("read_file", "a.txt", "--extra-header", "X-Key=two", status=2)
    assert "--approve differs" in browser("read_file", "a.txt", env={"TABWRIGHT_APPROVE": "all"}, status=2)


def test_sessions_are_private_and_end_when_idle_dead_or_stopped(cli, browser, site):
    cli.env["TABWRIGHT_HOME"] = str(home := cli.folder / ("long" * 30))
    cli.env["TMPDIR"] = str(scratch := cli.folder / "scratch")
    scratch.mkdir()
    site.pages["/"] = SHOP
    browser("navigate", site.origins["A"], "--session", "dead")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home / "sessions", home / "sessions/dead")] == [0o700, 0o600]
    assert site.origins["A"] in browser("list")
    os.kill(sessions(cli)["dead"]["pid"], signal.SIGKILL)
    wait_until(lambda: not processes_using(scratch))
    assert sessions(cli) == {} and not (home / "sessions/dead").exists()

    browser("console", "--session", "idle", "--idle-timeout", "1s")
    wait_until(lambda: not (home / "sessions/idle").exists())

    racing = [cli.start("browser", "write_file", "a.txt", "x", "--append", "--json") for _ in range(4)]
    assert len({json.loads(process.communicate()[0])["run_id"] for process in racing}) == 1

    for end in (lambda waiting: waiting.send_signal(signal.SIGINT), lambda _: browser("stop")):
        waiting = cli.start("browser", "wait", "60")
        pid = wait_until(lambda: (session := sessions(cli)["default"])["busy"] and session["pid"])
        end(waiting)
        assert waiting.wait(30) == 130
        wait_until(lambda: not sessions(cli).get("default", {}).get("busy"), seconds=30)
    wait_until(lambda: has_ended(pid))
    assert "No such session" in browser("stop")


def test_approval_is_asked_on_a_terminal_and_refused_without_one(cli, browser, site):
    site.pages["/"] = """<button onclick="report('paid')">Pay now</button>"""
    browser("navigate", site.origins["A"], "--approve", "risky")
    assert "nobody could be asked" in browser("click", "Pay now", status=1)
    assert "approval" in browser("stub", "/api", status=1)
    person, terminal = pty.openpty()
    clicking = cli.start("browser", "click", "Pay now", stdin=terminal, stderr=terminal)
    screen = b""
    while b"[y/N]" not in screen:
        screen += os.read(person, 4096)
    assert site.events == []
    os.write(person, b"y\n")
    assert (clicking.wait(60), site.events) == (0, ["paid"])
    os.close(person)
    os.close(terminal)


def test_what_was_driven_by_hand_is_a_test_with_its_stubs_and_checks(cli, browser, site):
    site.pages["/"] = SHOP
    browser("stub", "POST /api/pay", "--status", "201", "--body", "Paid $total")
    browser("navigate", site.origins["A"])
    browser("resize", "390", "844")
    assert "+ Paid $total" in browser("click", "Pay")
    browser("expect", "Paid $total")
    browser("expect", "{request: POST /api/pay, count: 1}")
    assert "but found" in browser("expect", "{url: /thanks}", "--timeout", "0", status=1)
    browser("unstub")
    assert "404" in browser("click", "Pay")
    browser("expect", "{element: {heading: Teas}}")

    assert cli.run("export", "last", "--output", "pay.yaml", status=0).stderr == ""
    script = cli.run("export", "last", "--format", "playwright", status=0).stdout
    assert all(part in script for part in ("setViewportSize", "route(", "Paid $total", "unrouteAll"))
    browser("stop")
    cli.run("test", "pay.yaml", status=0)
    site.pages["/"] = SHOP.replace("<h1>Teas", "<h1>Coffees")
    cli.write("pay.yaml", "timeout: 1s\n" + (cli.folder / "pay.yaml").read_text())
    assert "Teas" in cli.run("test", "pay.yaml", status=1).stdout


def test_a_stub_does_not_open_a_blocked_site(browser, site):
    site.pages["/"] = "".join(f'<iframe src="{origin}/inner"></iframe>' for origin in site.origins.values())
    browser(
        "stub",
        "/inner",
        "--body",
        "<script>document.write('On ' + location.hostname)</script>",
        "--allow-domain",
        "127.0.0.1",
    )
    page = browser("navigate", site.origins["A"])
    assert "On 127.0.0.1" in page and "On localhost" not in page


def test_the_logs_have_failures_with_their_bodies_and_no_secret(cli, browser):
    secret = "hunter2-" * 6
    cli.write("secrets.json", json.dumps({"127.0.0.1": {"pw": secret}}))
    with RecordingSite() as site:
        site.handlers["/api/login"] = lambda request: request.reply(500, f"bad {secret}", Cache_Control="no-store")
        site.pages["/"] = """<script src="/gone.js"></script><input aria-label="Password" id="p">
            <button onclick="console.log('pw %s', p.value, {long: p.value.repeat(4)}); console.error('no', 'luck');
              fetch('/api/login?pw=' + p.value, {method: 'POST', body: '.'.repeat(300) + p.value})">Go</button>
            <script>early()</script>"""
        site.pages["/next"] = "<p>Next</p>"
        assert "early is not defined" in browser("navigate", site.origins["A"], "--secrets", "secrets.json")
        browser("input", "Password", "<secret>pw</secret>")
        assert "Console error: no luck" in browser("click", "Go")
        wait_until(lambda: "answer:" in browser("requests", "login"))
        browser("navigate", "/next")

        requests, console = browser("requests"), browser("console")
        assert re.search(
            r"POST /api/login\S+ 500.*\n +sent: \.{300}<secret>pw</secret>\n +answer: bad <secret>", requests
        )
        assert "GET /gone.js 404" in requests and "pw <secret>pw</secret>" in console
        assert "hunter" not in requests + console
        assert "0 messages" in browser("console", "hunter")
        browser("console", "--clear")
        assert "0 messages" in browser("console")
        assert "turned off" in browser("stub", "/", "--body", "<script></script>", status=2)


def test_saved_files_are_named_by_their_whole_paths(cli, browser, site):
    site.pages["/"] = """<body style="margin: 0; height: 3000px"><a href="/_download?name=a.csv&body=1">Get</a>
        <button style="position: absolute; top: 2500px; width: 200px; height: 80px" disabled>Far</button>"""
    browser("navigate", site.origins["A"], "--workspace", "files")
    files = cli.folder.resolve() / "files"
    assert f"{files}/downloads/a.csv" in browser("click", "Get")
    browser("expect", "{download: a.csv}", "--timeout", "0")
    assert f"{files}/note.txt" in browser("write_file", "note.txt", "x")
    assert saved_png(browser("screenshot")) == (files / "screenshot.png", (1280, 720))
    assert saved_png(browser("screenshot", "--full-page"))[1][1] == 3000
    assert saved_png(browser("screenshot", "far.png", "--target", "Far")) == (files / "far.png", (200, 80))


def test_a_picture_beyond_the_viewport_does_not_depend_on_a_secret(cli, browser, site):
    cli.write("secrets.json", json.dumps({"a": "first-secret", "b": "other-hidden"}))
    pictures = []
    for text in ("first-secret", "other-hidden", "nothing-kept"):
        site.pages["/"] = f"""<p style="margin-top: 2000px">Key: {text}</p>"""
        browser("navigate", site.origins["A"], "--secrets", "secrets.json")
        pictures.append(saved_png(browser("screenshot", "--full-page"))[0].read_bytes())
    assert pictures[0] == pictures[1] != pictures[2]


def test_our_own_model_is_not_offered_the_tools_for_debugging(browser, site, model):
    site.pages["/"] = SHOP
    unwanted = [r"\b(console|requests|stub|unstub|resize|call_page_tool)[(\"]", "full_page"]
    server = model([{"not_schema": unwanted, "not_system": unwanted}])
    browser("run_task", "Look", "--url", site.origins["A"], *server.flags)
    assert server.calls


def test_the_skill_is_installed_where_agents_look_and_names_real_commands(cli, browser):
    skill = cli.run("skill", "show", status=0).stdout
    cli.run("skill", "install", env={"HOME": cli.folder / "user", "CLAUDE_CONFIG_DIR": None}, status=0)
    cli.run("skill", "install", "--project", status=0)
    for root in ("user/.claude", "user/.agents", ".claude", ".agents"):
        assert (cli.folder / root / "skills/tabwright/SKILL.md").read_text() == skill
    assert "tabwright: Drive a real browser" in cli.run("prompt", "--skills", ".agents/skills", status=0).stdout
    table = "".join(line for line in skill.splitlines()[1:] if line.startswith("| ") and "After" not in line)
    for action in re.findall(r"`([a-z_]+)", table):
        browser(action, "--help")
