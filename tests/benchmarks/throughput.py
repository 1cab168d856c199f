#!/usr/bin/env python3
"""Many tasks at once against a model that takes 1 s for each reply: tasks a minute, and memory.

    throughput.py build/tabwright --peer PYTHON    # a Python that has browser-use

A task opens a catalogue, searches it, opens the product and reports its price: three model calls.
It counts only if the answer is the price that the product's page showed. Both sides get the same
tasks, and are timed from their first request for a page to their last result, so start-up is left
out. Memory is the summed PSS of the program and all that it started, and CPU time covers them too.
"""

import argparse
import contextlib
import ctypes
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
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "acceptance"))
from kit.loopback import Handler, Loopback  # noqa: E402
from kit.model import Model, text_of  # noqa: E402
from kit.state import NotShown, browser_state  # noqa: E402

REPLY_SECONDS = 1
START_SECONDS = 90
PR_SET_CHILD_SUBREAPER = 36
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
        self.asked.set()
        url = urlsplit(http.path)
        number = int(dict(parse_qsl(url.query)).get("q", 0))
        if url.path.startswith("/v1"):
            self.think(http, json.loads(body))
        elif url.path == "/product":
            http.reply(200, PAGE.format(f"<h1>Article {number}</h1><p>It costs {price_of(number)} euros.</p>"))
        else:
            items = (f'<li><a href="/product?q={n}">Article {n}</a>, in stock' for n in range(number, number + 30))
            http.reply(
                200, PAGE.format(f"<h1>{'Results' if number else 'New this week'}</h1><ul>{''.join(items)}</ul>")
            )

    def think(self, http: Handler, request: dict) -> None:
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


def descendants() -> dict[int, float]:
    """Each with the CPU seconds that it and its dead children used."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            stats[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()
    members = [os.getpid()]
    for member in members:
        members += [pid for pid, stat in stats.items() if int(stat[1]) == member]
    return {pid: sum(map(int, stats[pid][11:15])) / os.sysconf("SC_CLK_TCK") for pid in members[1:]}


def memory_mb() -> float:
    total = 0
    for pid in descendants():
        with contextlib.suppress(OSError, IndexError):
            total += int(re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)[0])
    return total / 1024


def cpu_seconds() -> float:
    return sum(descendants().values()) + os.times().children_user + os.times().children_system


def end_descendants() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            for pid in descendants():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


@dataclass
class Figures:
    right: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    peak_mb: float = 0

    @property
    def per_minute(self) -> float:
        return self.right * 60 / self.seconds


def watch(results: Path, tasks: int, limit: float) -> Figures:
    figures = Figures()
    started, cpu_before = time.monotonic(), cpu_seconds()
    sample_at = started
    while (now := time.monotonic()) < started + limit and results.read_text().count("\n") < tasks:
        if now >= sample_at:
            before = time.thread_time()
            figures.peak_mb = max(figures.peak_mb, memory_mb())
            # Sampling many processes is costly, and must not slow the side that has more of them.
            sample_at = now + max(2, 50 * (time.thread_time() - before))
        time.sleep(0.1)
    figures.seconds = now - started
    answers = [json.loads(line) for line in results.read_text().split("\n")[:-1]]
    figures.right = sum(answer["success"] and answer["text"] == price_of(answer["row"]) for answer in answers)
    end_descendants()
    figures.cpu_seconds = cpu_seconds() - cpu_before
    return figures


def measure(command: list[str], options: argparse.Namespace) -> Figures:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, World() as world:
        rows, results, log = (Path(folder, name) for name in ("rows.jsonl", "results.jsonl", "log"))
        tasks = ({"task": f"Find the price of article {n + 1}", "url": world.url} for n in range(options.tasks))
        rows.write_text("".join(json.dumps(task) + "\n" for task in tasks))
        env = {"PATH": os.environ["PATH"], "OPENAI_API_KEY": "none", "TABWRIGHT_BROWSER": options.browser}
        env |= dict.fromkeys(("HOME", "TMPDIR", "TABWRIGHT_HOME"), folder)
        with results.open("w") as stdout, log.open("w") as stderr:
            flags = [str(rows), "--jobs", str(options.jobs), "--base-url", f"{world.url}/v1"]
            subprocess.Popen([*command, *flags], env=env, stdout=stdout, stderr=stderr, cwd=folder)
        try:
            if not world.asked.wait(START_SECONDS):
                sys.exit(f"{command[0]} never opened a page:\n{log.read_text()[-3000:]}")
            figures = watch(results, options.tasks, options.limit)
        finally:
            end_descendants()
        if figures.right < options.tasks:
            print(f"Not every task was answered, or not rightly:\n{log.read_text()[-2000:]}", file=sys.stderr)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--peer", help="a Python that has browser-use")
    parser.add_argument("--jobs", type=int, default=32)
    parser.add_argument("--tasks", type=int, default=96)
    parser.add_argument("--limit", type=float, default=220, help="the most seconds for one side")
    parser.add_argument("--browser", default=shutil.which("chromium-headless-shell") or shutil.which("chromium"))
    options, more = parser.parse_known_args()
    # Orphans come to us, so that every process of a browser is counted and ended.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    sides = {"tabwright": [os.path.abspath(options.program), "batch", "--provider=openai", "--model=scripted", *more]}
    if options.peer:
        sides["browser-use"] = [
            os.path.abspath(options.peer),
            str(Path(__file__).resolve().with_name("throughput_peer.py")),
        ]
    print(f"{options.jobs} at once, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, {options.browser}\n")
    print("| | Right | Seconds | Tasks a minute | Peak memory | CPU for a task |\n|---|---|---|---|---|---|")
    measured = []
    for name, command in sides.items():
        measured.append(side := measure(command, options))
        work = f"{side.right} of {options.tasks} | {side.seconds:.0f} | {side.per_minute:.0f}"
        print(
            f"| {name} | {work} | {side.peak_mb:.0f} MB | {side.cpu_seconds / max(side.right, 1):.2f} s |", flush=True
        )
    ours, theirs = measured[0], measured[-1]
    if options.peer and theirs.right:
        speed, memory = ours.per_minute / theirs.per_minute, ours.peak_mb / theirs.peak_mb
        print(f"\n{speed:.1f}x the throughput (target 5), on {memory:.2f} of the memory (target 0.33)")


if __name__ == "__main__":
    main()
