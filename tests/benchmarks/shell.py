#!/usr/bin/env python3
"""One job in ten shell commands, beside agent-browser and Playwright's CLI: shell.py [ROUNDS] [PROGRAM]

Each command is a whole process, and all three start the same browser. A step names what its output must
tell. The peers look at the page only at those steps, in their shortest form that has text, and are given
selectors and the text to wait for, which a real agent would not know yet.
"""

import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.dont_write_bytecode = True
sys.path.insert(0, str(ROOT / "tests" / "acceptance"))
from kit.site import Site  # noqa: E402

STORE = Path(os.environ.get("PEERS_FOLDER", ROOT / "build" / "peers"))
BROWSER = os.environ.get("TABWRIGHT_BROWSER") or shutil.which("chromium")
FLAGS = ["--no-sandbox"] if os.geteuid() == 0 else []

TEAS = ["Assam", "Bancha", "Ceylon", "Darjeeling", "Gyokuro", "Hojicha", "Keemun", "Matcha", "Oolong", "Sencha"]
NAV = "<nav>" + " ".join(f'<a href="/{name}">{name}</a>' for name in ("Stock", "Orders", "Suppliers")) + "</nav>"
ROWS = "".join(
    f'<tr><td>{tea}<td>{7 * n + 3}<td>A{n}<td><button id="{tea}" onclick="f.hidden = false">Edit</button>'
    for n, tea in enumerate(TEAS)
)
PAGES = {
    "/": """<title>Sign in</title><h1>Tea shop</h1><form action="/stock"><label>Email <input id="e"></label>
        <label>Password <input id="p" type="password"></label><button id="go">Sign in</button></form>""",
    "/stock": f"""<title>Stock</title>{NAV}<h1>Stock</h1><table><tr><th>Tea<th>Bags<th>Shelf<th>{ROWS}</table>
        <div id="f" hidden><label>New count <input id="c"></label>
        <label>New shelf <select id="s"><option>A1<option>B2</select></label>
        <button id="save" onclick="save()">Save</button></div><p id="o"></p><script>
        async function save() {{
          report(c.value + ' ' + s.value);
          await fetch('/_status?code=500&body=no+column', {{method: 'POST'}});
          console.error('stock was not saved');
          o.textContent = 'Something went wrong';
        }}</script>""",
}

# What each step must tell, and the commands of tabwright, agent-browser and Playwright.
JOB = [
    ("Password", "navigate URL", "batch 'open URL' 'snapshot -c'", "open URL"),
    ("", "input Email kim@shop.example", "fill '#e' kim@shop.example", "fill '#e' kim@shop.example"),
    ("", "input Password leaf", "fill '#p' leaf", "fill '#p' leaf"),
    ("Sencha", "click 'Sign in'", "batch 'click #go' 'wait --text Sencha' 'snapshot -c --delta'", "click '#go'"),
    (
        "New count",
        "click '{button: Edit, row: Sencha}'",
        "batch 'click #Sencha' 'snapshot -c --delta'",
        "click '#Sencha'",
    ),
    ("", "input 'New count' 40", "fill '#c' 40", "fill '#c' 40"),
    ("", "select_dropdown 'New shelf' B2", "select '#s' B2", "select '#s' B2"),
    ("went wrong", "click Save", "batch 'click #save' 'wait --text wrong' 'snapshot -c --delta'", "click '#save'"),
    ("POST.*_status.*500", "requests", "network requests", "requests"),
    ("was not saved", "console", "console", "console"),
]


def install_peers():
    packages = ["agent-browser@latest", "@playwright/cli@latest"]
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", STORE, *packages], check=True)
    arch = subprocess.check_output(["node", "--print", "process.platform + '-' + process.arch"], text=True).strip()
    native = STORE / f"node_modules/agent-browser/bin/agent-browser-{arch}"
    native.chmod(0o755)
    return native, STORE / "node_modules/.bin/playwright-cli"


def prepare(folder):
    """The variables for all three. Playwright's pause after each action is turned off."""
    launch = {"executablePath": BROWSER, "args": FLAGS, "chromiumSandbox": not FLAGS}
    settings = {"browser": {"browserName": "chromium", "launchOptions": launch}, "timeouts": {"settle": 0}}
    (folder / ".playwright").mkdir()
    (folder / ".playwright/cli.config.json").write_text(json.dumps(settings))
    return {
        **os.environ,
        "TABWRIGHT_HOME": str(folder),
        "TABWRIGHT_BROWSER": BROWSER,
        "AGENT_BROWSER_SESSION": folder.name,
        "AGENT_BROWSER_EXECUTABLE_PATH": BROWSER,
        "AGENT_BROWSER_ARGS": "\n".join(FLAGS),
        "PLAYWRIGHT_CLI_SESSION": folder.name,
        "NO_UPDATE_NOTIFIER": "1",
    }


def do_job(column, program, stop):
    """Returns the milliseconds of each command, and the characters that had to be read."""
    times, characters = [], 0
    with Site() as site, tempfile.TemporaryDirectory() as name:
        site.pages.update(PAGES)
        folder = Path(name)
        options = {"cwd": folder, "env": prepare(folder), "capture_output": True, "text": True, "timeout": 120}
        try:
            for knowledge, *commands in JOB:
                words = shlex.split(commands[column].replace("URL", site.origins["A"]))
                started = time.perf_counter()
                done = subprocess.run([*program, *words], **options)
                times.append((time.perf_counter() - started) * 1000)
                told = done.stdout + done.stderr
                if knowledge and (linked := re.search(r"\[Snapshot\]\((.+)\)", told)):
                    told += (folder / linked[1]).read_text()
                assert done.returncode == 0 and re.search(knowledge, told), f"{words}:\n{told}"
                characters += len(told)
        finally:
            subprocess.run([*program, stop], **options)
        assert site.events == ["40 B2"], site.events
    return times, characters


def main(rounds="5", program=ROOT / "build/tabwright"):
    agent_browser, playwright = install_peers()
    tools = {
        "tabwright": ([Path(program).resolve(), "browser"], "stop"),
        "agent-browser": ([agent_browser], "close"),
        "Playwright CLI": ([playwright, "--raw"], "close"),
    }
    runs = {name: [] for name in tools}
    for _ in range(int(rounds)):
        for column, (name, tool) in enumerate(tools.items()):
            runs[name].append(do_job(column, *tool))
    print("| | All ten, ms | The first, ms | The other nine, ms | Characters |\n|---|---|---|---|---|")
    for name, results in runs.items():
        figures = zip(*((sum(times), times[0], sum(times[1:]), size) for times, size in results), strict=True)
        print(f"| {name} |", " | ".join(f"{statistics.median(each):,.0f}" for each in figures), "|")
    for name, results in runs.items():
        steps = zip(*(times for times, _ in results), strict=True)
        print(f"{name}, each command:", *(round(statistics.median(step)) for step in steps))


if __name__ == "__main__":
    main(*sys.argv[1:])
