#!/usr/bin/env python3
"""Is input past each limit refused quickly under a memory cap, and is ten times the input at most
about ten times the cost? Needs a build with no sanitizer. Exits with 1 if either fails.

    limits.py [NAME...]

Time runs from the model's reply to its next request. Processor time and peak memory are the
program's own, without the browser.
"""

import contextlib
import json
import re
import resource
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from browsers import click  # noqa: E402
from harness import Cli, wait_until  # noqa: E402
from phases import NOTE, await_ending, staged  # noqa: E402

MEMORY_CAP = 256 << 20
MB = 1 << 20


@dataclass
class Case:
    step: dict
    told: str
    page: str = "<p>Shop"
    flags: list = field(default_factory=list)
    files: dict = field(default_factory=dict)
    outlasts_step: bool = False


def act(name, **params):
    return {"act": [{name: params}]}


def pour(http, megabytes, *headers):
    http.close_connection = True
    http.wfile.write("\r\n".join(["HTTP/1.1 200 OK", *headers, "\r\n"]).encode())
    for _ in range(megabytes):
        http.wfile.write(b" " * MB)


def button(script):
    return f"""<button onclick="{script}; report('done')">Go</button>"""


def rows(count):
    return "".join(f"<p>Invoice {n}, {n * 37.13:.2f} euros <a href=/{n}>Open</a>\n" for n in range(count))


def frames(count):
    return button(f"document.body.insertAdjacentHTML('beforeend', '<iframe></iframe>'.repeat({count}))")


def popups(count):
    return button(f"for (let i = 0; i < {count}; i++) window.open()")


PAST_LIMITS = {
    "reply of 1 GB": Case({"serve": lambda http: pour(http, 1024)}, "8 MiB"),
    "nesting of 1,000,000": Case({"raw": '{"action":' + "[" * 1_000_000}, "nest|deep"),
    "10,000 actions": Case({"act": [{"wait": {}}] * 10_000}, "200"),
    "CDP message of 100 MB": Case(act("evaluate", code="'x'.repeat(100 << 20)"), "64 MiB"),
    "file of 1 GB": Case(act("read_file", file_name="big.txt"), "16 MiB|larger", files={"big.txt": 1024 * MB}),
    "download of 1 GB": Case(click("Go"), "max-download-mb", "<a href=/big>Go</a>", ["--max-download-mb", 5]),
    "20 tabs": Case(click("Go"), "max-tabs", popups(20), ["--max-tabs", 5], outlasts_step=True),
    "520 frames": Case(click("Go"), "more than 500 frames", frames(520), outlasts_step=True),
}


def sized(times):
    text = rows(2000 * times)
    return {
        "page": Case(act("search_page", pattern="Invoice 1999,"), "Invoice 1999", text),
        "reply": Case(act("write_file", file_name="rows.txt", content=text), "rows.txt"),
        "file": Case(act("read_file", file_name="rows.txt"), "Invoice 1,", files={"rows.txt": text}),
        "script value": Case(act("evaluate", code="document.body.innerText"), "Invoice 1,", text),
        "tabs": Case(click("Go"), "about:blank", popups(2 * times), ["--max-tabs", 50], outlasts_step=True),
        "frames": Case(click("Go"), "Clicked", frames(10 * times), outlasts_step=True),
    }


def sample(pid):
    """Seconds, processor seconds and peak megabytes."""
    process = Path(f"/proc/{pid}")
    busy = sum(int(path.read_text().split()[0]) for path in process.glob("task/*/schedstat")) / 1e9
    return time.monotonic(), busy, int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]) / 1024


def write_files(folder, files):
    for name, content in files.items():
        with open(folder / name, "w") as file:
            file.truncate(content) if isinstance(content, int) else file.write(content)


def measure(name, case):
    samples = []

    def begin():
        # Set now, so that the browser does not inherit it.
        resource.prlimit(run.program.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        samples.append(sample(run.program.pid))

    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cli(Path(folder))) as cli, staged(cli) as run:
        run.site.handlers["/big"] = lambda http: pour(http, 1024, "Content-Disposition: attachment; filename=big")
        write_files(cli.folder, case.files)
        steps = [{"before": begin, **case.step}, {"before": lambda: samples.append(sample(run.program.pid))}]
        if case.outlasts_step:
            steps.insert(1, {"before": lambda: wait_until(lambda: run.site.events, 120), **NOTE})
        run.start(case.page, steps, "--workspace", ".", *case.flags)
        ending = await_ending(run)
        heard = run.model.calls[-1].message + run.events.read_text()
    if ending.status or ending.left or "out of memory" in heard or not re.search(case.told, heard):
        print(f"{name}: FAILED {json.dumps(ending.result)} {ending.left}\n{run.model.calls[-1].message[:1500]}")
        return None
    (start, busy_before, _), (end, busy, peak) = samples
    print(f"{name:<24}{end - start:>7.2f} s{1000 * (busy - busy_before):>8.0f} ms busy{peak:>6.0f} MB", flush=True)
    return busy - busy_before, peak


def is_proportional(name, usual, large):
    costs = measure(name, usual), measure(f"{name} x10", large)
    return all(costs) and all(more < 15 * less for less, more in zip(*costs, strict=True))


def main(names):
    def chosen(cases):
        return [(name, case) for name, case in cases.items() if not names or any(word in name for word in names)]

    large = sized(10)
    outcomes = [measure(name, case) for name, case in chosen(PAST_LIMITS)]
    outcomes += [is_proportional(name, case, large[name]) for name, case in chosen(sized(1))]
    return not all(outcomes)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
