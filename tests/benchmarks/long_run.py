#!/usr/bin/env python3
"""One long task against a model that answers at once: do memory and requests level off?

    long_run.py build/tabwright                 # 500 steps
    long_run.py build/tabwright --steps 2000    # the soak
    long_run.py build/tabwright --codes 150     # fills grounding's table early

The scripted model pages through a ledger: it clicks, types, follows links and now and then reads a
large result. It exits with 1 if the run fails, or if memory, descriptors or requests keep growing.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "acceptance"))
from kit.loopback import Handler, Loopback  # noqa: E402
from kit.model import Model, text_of  # noqa: E402
from kit.site import Site  # noqa: E402
from kit.state import browser_state, resolve  # noqa: E402

LEDGER = """<h1>Ledger</h1><input placeholder="Note"><button onclick="show()">Next rows</button>
<a id="next">Next book</a><main id="rows"></main><script>
let at = Number(new URLSearchParams(location.search).get('from'))
const codes = () => Array.from({ length: CODES }, (_, i) => 1e6 + at * CODES + i).join('; ')
function show() {
  rows.innerHTML = Array.from({ length: 30 }, () =>
    `<p>Invoice ${++at}, ${(at * 37.13).toFixed(2)} euros <button>Open ${at}</button>
    <small style="font-size: 7px">${codes()}</small></p>`).join('')
  next.href = '/?from=' + at
}
show()</script>"""
SUMMARY = "The ledger is being read page by page, and nothing is overdue so far. " * 20
MEMORY_GROWTH_ALLOWED_MB = 3


@dataclass
class Sample:
    request_chars: int
    repeated_chars: int
    memory_mb: float
    descriptors: int
    step_ms: float


def actions_for(step: int) -> list[dict[str, Any]]:
    if step % 25 == 0:
        return [{"evaluate": {"code": "rows.innerText.repeat(5)"}}]
    if step % 10 == 0:
        return [{"click": {"index": "@Next book"}}]
    typing = [{"input": {"index": "@Note", "text": f"checked {step}"}}] if step % 3 == 0 else []
    return [*typing, {"click": {"index": "@Next rows"}}]


class Reader(Loopback):
    """Plays the model, and measures each request and the process that sent it."""

    def __init__(self, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.samples: list[Sample] = []
        self.summaries = 0
        self.pid = 0
        self.previous = ""
        self.answered = time.monotonic()

    def serve(self, request: Handler, body: bytes) -> None:
        received = time.monotonic()
        sent = json.loads(body)
        message = text_of(sent, system=False)
        state = browser_state(message)
        if state is None:
            self.summaries += 1
            return Model.complete(request, sent, SUMMARY)
        # The order in which providers put a request before the model.
        self.measure(json.dumps(sent["response_format"]) + text_of(sent, system=True) + message, received)
        step = len(self.samples)
        actions = actions_for(step) if step < self.steps else [{"done": {"text": "Read.", "success": True}}]
        reply = {
            "evaluation_previous_goal": "The next rows are shown, so the last action worked.",
            "memory": f"Checked {step} pages of the ledger. No invoice so far is overdue or duplicated.",
            "next_goal": "Go on to the next rows of the ledger.",
            "action": resolve(actions, state),
        }
        self.answered = time.monotonic()
        Model.complete(request, sent, json.dumps(reply))

    def measure(self, text: str, received: float) -> None:
        process = Path(f"/proc/{self.pid}")
        resident = re.findall(r"VmRSS:\s*(\d+)", (process / "status").read_text())[0]
        repeated = len(os.path.commonprefix([self.previous, text]))
        descriptors = len(os.listdir(process / "fd"))
        step_ms = 1000 * (received - self.answered)
        self.samples.append(Sample(len(text), repeated, int(resident) / 1024, descriptors, step_ms))
        self.previous = text


def run(program: str, steps: int, codes: int, flags: list[str]) -> tuple[Reader, dict[str, Any]]:
    with Site() as site, Reader(steps) as model, tempfile.TemporaryDirectory(prefix="long-run-") as home:
        site.pages = {"/": LEDGER.replace("CODES", str(codes))}
        argv = [program, "run", "Check every invoice in the ledger.", "--url", site.origins["A"] + "/", "--json"]
        argv += ["--provider", "openai", "--model", "scripted", "--max-steps", str(2 * steps), *flags]
        argv += ["--base-url", f"http://127.0.0.1:{model.server_port}/v1"]
        env = {**os.environ, "OPENAI_API_KEY": "test-key", "TABWRIGHT_HOME": home}
        with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            model.pid = process.pid
            return model, json.loads(process.communicate()[0] or "{}")


def figures(samples: list[Sample]) -> dict[str, float]:
    return {
        "largest request": max(s.request_chars for s in samples),
        "repeated prefix %": 100 * mean(s.repeated_chars / s.request_chars for s in samples),
        "own memory MB": max(s.memory_mb for s in samples),
        "descriptors": median(s.descriptors for s in samples),
        "step ms": median(s.step_ms for s in samples),
    }


def faults_in(fifths: list[dict[str, float]], whole: dict[str, float], usual_page: bool) -> list[str]:
    """The first two fifths are the warm-up: the history and the caches fill."""
    warm = {name: max(fifth[name] for fifth in fifths[:2]) for name in whole}
    checks = {
        "requests keep growing": fifths[-1]["largest request"] > 1.15 * warm["largest request"],
        "memory keeps growing": fifths[-1]["own memory MB"] > warm["own memory MB"] + MEMORY_GROWTH_ALLOWED_MB,
        "descriptors keep growing": fifths[-1]["descriptors"] > warm["descriptors"],
        "under 80% of a request repeats the one before": usual_page and whole["repeated prefix %"] < 80,
    }
    return [fault for fault, failed in checks.items() if failed]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--steps", type=int, default=500, help="500 or more")
    parser.add_argument("--codes", type=int, default=0, help="more new numbers in each row")
    options, flags = parser.parse_known_args()
    model, result = run(options.program, options.steps, options.codes, flags)
    if not result.get("success") or len(model.samples) != options.steps:
        print(f"the run failed after {len(model.samples)} steps: {result}", file=sys.stderr)
        return 1
    size = options.steps // 5
    rows = {f"{at + 1}-{at + size}": figures(model.samples[at : at + size]) for at in range(0, 5 * size, size)}
    whole = figures(model.samples)
    print(f"{'steps':<12}" + "".join(f"{name:>20}" for name in whole))
    for label, row in {**rows, "all": whole}.items():
        print(f"{label:<12}" + "".join(f"{value:>20.1f}" for value in row.values()))
    print(f"{model.summaries} summaries")
    faults = faults_in(list(rows.values()), whole, usual_page=not options.codes)
    for fault in faults:
        print(fault, file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
