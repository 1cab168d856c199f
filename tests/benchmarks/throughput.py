#!/usr/bin/env python3
"""Many tasks at once against a model that takes 1 s for each reply: tasks a minute, and memory.

    throughput.py build/tabwright --peer PYTHON    # a Python that has browser-use

A task opens a catalogue, searches it, opens the product and reports its price: three model calls.
It counts only if the answer is the price that the product's page showed. Each side works for a
set time from its first model call; tasks still under way at the end do not count. Memory is the summed PSS of the
program and all that it started.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from urllib.parse import parse_qsl, urlsplit

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "acceptance"))
from kit.loopback import Handler, Loopback  # noqa: E402
from kit.model import Model, text_of  # noqa: E402
from kit.state import NotShown, browser_state  # noqa: E402

REPLY_SECONDS = 1
START_SECONDS = 90
ROWS = 20_000
PAGE = """<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><title>Catalogue</title>
<form action="/search"><input name="q" placeholder="Search"><button>Search</button></form>{}"""


def price_of(number: int) -> str:
    return f"{number * 37 % 900 + 10}.50"


class World(Loopback):
    """The site, and a model that decides from the page alone."""

    def __init__(self) -> None:
        super().__init__()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked = threading.Event()

    def serve(self, http: Handler, body: bytes) -> None:
        url = urlsplit(http.path)
        number = int(dict(parse_qsl(url.query)).get("q", 0))
        if url.path.startswith("/v1"):
            self.think(http, json.loads(body))
        elif url.path == "/product":
            http.reply(200, PAGE.format(f"<h1>Article {number}</h1><p>It costs {price_of(number)} euros.</p>"))
        else:
            items = (f'<li><a href="/product?q={n}">Article {n}</a>, in stock' for n in range(number, number + 30))
            http.reply(200, PAGE.format(f"<h1>{'Results' if number else 'New this week'}</h1><ul>{''.join(items)}</ul>"))

    def think(self, http: Handler, request: dict) -> None:
        self.asked.set()
        self.closing.wait(REPLY_SECONDS)
        message = text_of(request, system=False)
        state = browser_state(message) or ""
        number = re.findall(r"price of article (\d+)", message)[0]
        if price := re.search(r"It costs ([\d.]+)", state):
            actions = [{"done": {"text": price[1], "success": True}}]
        elif "Results" in state:
            actions = [{"click": {"index": rf"@Article {number}\b"}}]
        else:
            actions = [{"input": {"index": "@<input", "text": number}}, {"click": {"index": "@<button"}}]
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema", {})
        try:
            content = Model.content({"act": actions}, state, schema)
        except NotShown:
            content = Model.content({"act": [{"wait": {"seconds": 1}}]}, state, schema)
        Model.complete(http, request, content)


def family(root: int) -> list[int]:
    """The process and its descendants."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            stats[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()
    members = [root] if root in stats else []
    for member in members:
        members += [pid for pid, stat in stats.items() if int(stat[1]) == member]
    return members


def memory_mb(root: int) -> float:
    total = 0
    for pid in family(root):
        with contextlib.suppress(OSError, IndexError):
            total += int(re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)[0])
    return total / 1024


@dataclass
class Figures:
    right: int = 0
    wrong: int = 0
    memory: list[float] = field(default_factory=list)


def count(lines: list[str], figures: Figures) -> None:
    for result in (json.loads(line) for line in lines if line.endswith("\n")):
        is_right = result["success"] and result["text"] == price_of(result["row"])
        figures.right += is_right
        figures.wrong += not is_right


def measure(command: list[str], seconds: float, browser: str) -> Figures:
    figures = Figures()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, World() as world:
        rows, results, log = (Path(folder, name) for name in ("rows.jsonl", "results.jsonl", "log"))
        tasks = ({"task": f"Find the price of article {n}", "url": world.url} for n in range(1, ROWS + 1))
        rows.write_text("".join(json.dumps(task) + "\n" for task in tasks))
        env = {"PATH": os.environ["PATH"], "OPENAI_API_KEY": "none", "TABWRIGHT_BROWSER": browser}
        env |= dict.fromkeys(("HOME", "TMPDIR", "TABWRIGHT_HOME"), folder)
        with results.open("w") as stdout, log.open("w") as stderr:
            flags = [str(rows), "--base-url", f"{world.url}/v1"]
            process = subprocess.Popen([*command, *flags], env=env, stdout=stdout, stderr=stderr, cwd=folder)
        try:
            if not world.asked.wait(START_SECONDS):
                sys.exit(f"{command[0]} never called the model:\n{log.read_text()[-3000:]}")
            end = time.monotonic() + seconds
            while (left := end - time.monotonic()) > 0:
                time.sleep(min(left, 3))
                if left > 3:
                    figures.memory.append(memory_mb(process.pid))
            count(results.read_text().splitlines(keepends=True), figures)
            if process.poll() is not None or not figures.right:
                print(log.read_text()[-3000:], file=sys.stderr)
        finally:
            for pid in family(process.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            process.wait()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--peer", help="a Python that has browser-use")
    parser.add_argument("--jobs", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60, help="how long tabwright works")
    parser.add_argument("--peer-seconds", type=float, default=150, help="how long browser-use works")
    parser.add_argument("--browser", default=shutil.which("chromium-headless-shell") or shutil.which("chromium"))
    options, more = parser.parse_known_args()
    jobs = ["--jobs", str(options.jobs)]
    ours = [os.path.abspath(options.program), "batch", "--provider", "openai", "--model", "scripted", *jobs, *more]
    sides = {"tabwright": (ours, options.seconds)}
    if options.peer:
        adapter = str(Path(__file__).resolve().with_name("throughput_peer.py"))
        sides["browser-use"] = ([os.path.abspath(options.peer), adapter, *jobs], options.peer_seconds)
    print(f"{options.jobs} at once, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, {options.browser}\n")
    print("| | Seconds | Right | Wrong | Tasks a minute | Memory, median | Peak |\n|---|---|---|---|---|---|---|")
    rates, memories = [], []
    for name, (command, seconds) in sides.items():
        figures = measure(command, seconds, options.browser)
        rates.append(figures.right * 60 / seconds)
        memories.append(median(figures.memory))
        cells = f"{figures.right} | {figures.wrong} | {rates[-1]:.0f} | {memories[-1]:.0f} MB"
        print(f"| {name} | {seconds:.0f} | {cells} | {max(figures.memory):.0f} MB |", flush=True)
    if options.peer and rates[1]:
        print(f"\n{rates[0] / rates[1]:.1f}x the throughput (target 5), on {memories[0] / memories[1]:.2f} of the memory (0.33)")


if __name__ == "__main__":
    main()
