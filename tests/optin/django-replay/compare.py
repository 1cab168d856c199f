"""Started by ./run. The site's own database is the judge of every run."""

import argparse
import contextlib
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "e2e"))
import twins  # noqa: E402
from harness import Cli, ScriptedModel, Site  # noqa: E402

PASSWORD = "replay-admin-2207"


def click(pattern):
    return {"click": {"index": f"@{pattern}"}}


def fill(pattern, text):
    return {"input": {"index": f"@{pattern}", "text": text}}


ADMIN = [
    [fill("<input.*Username", "admin"), fill("<input.*Password", "<secret>admin</secret>"), click("<input.*Log in")],
    [click(r"(?s)<a.*\bUsers$")],
    [click("(?i)Add user")],
    [
        fill("<input.*Username", "first-user"),
        fill("<input.*type=password", "<secret>admin</secret>"),
        fill("<input.*Password confirmation", "<secret>admin</secret>"),
        click("Save and continue"),
    ],
    [
        fill("<input.*First name", "Test"),
        fill("<input.*Last name", "Account"),
        fill("<input.*Email address", "first-user@site.example"),
        click("<input.*Staff status"),
    ],
    [{"send_keys": {"keys": "Enter"}}],
    [fill("<input.*name=q|<input.*Search", "first-user"), click("<input.*type=submit")],
    [click("<input.*action - first-user"), {"select_dropdown": {"index": "@<select", "text": "Delete selected users"}}],
    [click(r"<button.*\b(Go|Run)\b")],
    [click("Yes, I.m sure")],
]

# Tabs, dialogs, frames, files and rows, which the admin does not have.
WIDGETS = """<title>Widgets</title><ul><li>Ann <button onclick="report('ann')">Remove</button>
<li>Bo <button title="bo" onclick="report(prompt('Why?'))">Remove</button></ul>
<h2>Billing</h2><button onclick="report('billing')">Save</button>
<h2>Shipping</h2><button title="ship" onclick="report('shipping')">Save</button>
<fieldset><legend>Home</legend><input placeholder="City"></fieldset>
<fieldset><legend>Work</legend><input title="work" placeholder="City" onchange="report(value)"></fieldset>
<label>Photo <input type="file" onchange="report(files[0].name)"></label><iframe title="Card" src="/frame"></iframe>
<details><summary onclick="report('more')">More</summary>.</details>
<a href="/_download?name=r.csv&body=total">Receipt</a><a href="/help" target="_blank">Help</a>
<p style="height: 900px">"""
WIDGET_STEPS = [
    [click("title=bo")],
    [{"dialog": {"accept": True, "text": "left"}}],
    [click("title=ship"), fill("title=work", 'O"slo $x'), {"send_keys": {"keys": "Tab"}}, click("Pay"), click("More")],
    [{"upload_file": {"index": "@Photo", "path": "photo.txt"}}, click("Receipt"), click("Help")],
    [click("Got it"), {"switch": {"tab_id": "@tab:Widgets"}}],
    [{"scroll": {"down": True}}, click("Save")],
]


def record(cli, url, steps, *flags):
    with ScriptedModel([{"act": actions} for actions in steps], {}) as model:
        run = cli.run("run", "Recorded", "--url", url, "--save-flow", "flow.yaml", *flags, *model.flags)
    assert not model.faults and run.returncode == 0, f"{model.faults}\n{run.stderr}\n{model.calls[-1].message}"
    cli.run("export", "last", "--format", "playwright", "--output", "flow.spec.mjs", status=0)


def playwright(cli, tools, **variables):
    """Returns the seconds of the whole command, and of the test alone as Playwright reports it."""
    command = [tools / "node_modules/.bin/playwright", "test", "--reporter", "json"]
    started = time.monotonic()
    run = subprocess.run(command, cwd=cli.folder, env={**cli.env, **variables}, capture_output=True, text=True)
    seconds = time.monotonic() - started
    report = json.loads(run.stdout)
    assert report["suites"], report["errors"]
    result = report["suites"][0]["specs"][0]["tests"][0]["results"][0]
    assert run.returncode == 0, "\n".join(error["message"] for error in result["errors"])
    return seconds, result["duration"] / 1000


def check_export(cli, tools):
    with Site() as site:
        site.pages["/"] = WIDGETS
        site.pages["/frame"] = "<button onclick=\"report('card')\">Pay</button>"
        site.pages["/help"] = "<button onclick=\"report('read')\">Got it</button>"
        cli.write("photo.txt", "photo")
        record(cli, site.origins["A"] + "/", WIDGET_STEPS, "--allow-file", "photo.txt")
        recorded = list(site.events)
        assert len(recorded) == 8, recorded
        playwright(cli, tools)
        cli.json("replay", "flow.yaml", "--allow-file", "photo.txt")
        assert site.events == recorded * 3, site.events
    print("The exported test and the replay did what the run did on a page of widgets.")


CHANGING = """<dialog id="d"><button onclick="d.close()">Got it</button></dialog><dl><dt>Voucher<dd>CODE</dl>
<label><input id="c" type="checkbox" CHECKED>Gift</label><input id="v" aria-label="Code">
<div role="combobox" tabindex="0" title="Size" style="cursor: pointer" onclick="m.hidden = false">Small</div>
<div id="m" hidden><p style="cursor: pointer" onclick="size = textContent; m.hidden = true">Large</p></div>
<button onclick="if (++n == PAGES) this.remove()">Load more</button><p id="o" role="alert"></p>
<button onclick="report([c.checked, v.value, size, n]); o.textContent = 'REPLY'">Order</button>
<script>let n = 0, size; OPENING</script>"""
CHANGING_STEPS = [
    [click("Got it")],
    [click("checkbox"), fill("label=Code", "AB12"), {"select_dropdown": {"index": "@Small", "text": "Large"}}],
    [click("Load more")],
    [click("Order"), {"screenshot": {"file_name": "shot"}}, {"save_as_pdf": {"file_name": "p", "landscape": True}}],
]


def check_changes(cli, tools):
    def show(*values):
        site.pages["/"] = CHANGING
        for mark, value in zip(["CODE", "CHECKED", "PAGES", "REPLY", "OPENING"], values, strict=True):
            site.pages["/"] = site.pages["/"].replace(mark, value)

    with Site() as site:
        show("AB12", "", "1", "Order 1 placed", "d.showModal()")
        record(cli, site.origins["A"] + "/", CHANGING_STEPS)
        show("AB12", "checked", "3", "Order 22 placed", "")
        playwright(cli, tools)
        assert site.events[-1] == "true,AB12,Large,3", site.events
        assert {"shot.png", "p.pdf"} <= {path.name for path in cli.folder.glob("results/*/*")}
        show("AB12", "", "1", "Sold out", "")
        try:
            playwright(cli, tools)
        except AssertionError:
            print("The exported test followed a changed page, and failed when the page refused.")
        else:
            sys.exit("The exported test passed although the page refused.")


def check_twins(cli, tools):
    with Site() as site, twins.Picker() as model:
        site.pages["/"] = twins.page()
        cli.run("run", "Recorded", "--url", site.origins["A"] + "/", *model.flags, status=0)
        cli.run("export", "last", "--format", "playwright", "--output", "flow.spec.mjs", status=0)
        playwright(cli, tools)
        assert site.events == twins.PICKED * 2, site.events
        site.events.clear()
        site.pages["/"] = twins.page(swapped=True)
        playwright(cli, tools)
        assert site.events[:-1] == twins.PICKED[:-1], site.events
    print("The exported test told twins apart after they had changed places.")


def did_the_work(folder, user):
    with contextlib.closing(sqlite3.connect(folder / "site.sqlite3")) as database:
        query = "SELECT action_flag, change_message FROM django_admin_log WHERE object_repr = ? ORDER BY id"
        log = database.execute(query, [user]).fetchall()
        users = database.execute("SELECT count(*) FROM auth_user").fetchone()[0]
    fields = ["First name", "Last name", "Email address", "Staff status"]
    return [flag for flag, _ in log] == [1, 2, 3] and all(name in log[1][1] for name in fields) and users == 31


def compare(cli, tools, origin, replays, playwright_runs):
    cli.write("secrets.json", json.dumps({"admin": PASSWORD}))
    record(cli, origin + "/admin/", ADMIN, "--secrets", "secrets.json", "--var", "user=first-user")
    flow = (cli.folder / "flow.yaml").read_text()
    print(flow)
    assert flow.count("\n  - ") == 20 and did_the_work(cli.folder, "first-user")

    ours, theirs, passed = [], [], 0
    for number in range(replays):
        flags = ["--secrets", "secrets.json", "--var", f"user=replay-{number}"]
        started = time.monotonic()
        result = cli.json("replay", "flow.yaml", *flags, status=None, env={"OPENAI_API_KEY": None})
        ours.append(time.monotonic() - started)
        good = (
            result["success"] and not result["usage"]["input_tokens"] and did_the_work(cli.folder, f"replay-{number}")
        )
        passed += good
        if not good:
            print(f"Replay {number} failed: {result['text']}")
        # Spread among the replays, so that both meet the same load.
        if len(theirs) * replays < (number + 1) * playwright_runs:
            theirs.append(playwright(cli, tools, VAR_user=f"export-{number}", SECRET_admin=PASSWORD))
            assert did_the_work(cli.folder, f"export-{number}")

    whole = statistics.median(ours)
    their_whole, their_test = (statistics.median(column) for column in zip(*theirs, strict=True))
    print(f"tabwright replay: {passed} of {replays} passed; median {whole:.2f} s in all")
    print(
        f"playwright test: median of {len(theirs)}: {their_whole:.2f} s in all, {their_test:.2f} s for the test alone"
    )
    return passed == replays and whole < their_whole


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("tools", type=lambda text: Path(text).resolve())
    parser.add_argument("--replays", type=int, default=100)
    parser.add_argument("--playwright-runs", type=int, default=7)
    args = parser.parse_args()
    browser = os.environ.get("TABWRIGHT_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        sys.exit("Set TABWRIGHT_BROWSER to the browser that both should use.")
    with tempfile.TemporaryDirectory(dir=args.tools) as name, contextlib.closing(Cli(Path(name))) as cli:
        cli.env.update(TABWRIGHT_BROWSER=browser, ADMIN_PASSWORD=PASSWORD)
        config = {
            "use": {"launchOptions": {"executablePath": browser}, "actionTimeout": 10000},
            "timeout": 180000,
            "testDir": ".",
            "outputDir": "results",
        }
        cli.write("playwright.config.mjs", f"export default {json.dumps(config)};\n")
        check_export(cli, args.tools)
        check_changes(cli, args.tools)
        check_twins(cli, args.tools)
        command = [sys.executable, HERE.parent / "django_site" / "admin_site.py", name]
        with subprocess.Popen(command, env=cli.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as site:
            good = compare(cli, args.tools, site.stdout.readline().strip(), args.replays, args.playwright_runs)
    sys.exit(0 if good else 1)


if __name__ == "__main__":
    main()
