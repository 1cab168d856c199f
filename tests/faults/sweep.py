#!/usr/bin/env python3
"""Fails each place that allocates in one full run, one place to a run, in a real browser.

    sweep.py build/sanitized                 # all of them
    sweep.py build/sanitized --sample 20
    sweep.py build/sanitized --match tools/  # those whose FILE:LINE matches

A place is a call of the allocator, or of a string or JSON helper that allocates. With --callers 1,
it counts once for each line that calls its function. Only a build with AddressSanitizer sees leaks.
"""

import argparse
import json
import os
import random
import re
import select
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import ROOT, Cli, Loopback, Model, Site  # noqa: E402
from kit.model import text_of  # noqa: E402
from kit.state import NotShown, browser_state, resolve  # noqa: E402
from leftovers import leftovers  # noqa: E402

SECRET = "plum-4471-kettle"
FORM = """<title>Shop</title><form action="/ordered" onsubmit="report(code.value)">
<input id="code" name="code" placeholder="Voucher"><button>Order</button></form><img src="{outside}/outside">"""
ORDERED = "<title>Thanks</title><p>Order 5512 is placed.</p><script>document.write(location.search)</script>"
ANSWER = "Order 5512 arrives in 987 days."
ORDER = [
    {"write_file": {"file_name": "notes.md", "content": "Ordering."}},
    {"input": {"index": "@Voucher", "text": "<secret>voucher</secret>"}},
    {"click": {"index": "@Order"}},
]
HELPERS = re.compile(r" base/(text|json)/| base/text/buf\.h")
PATIENCE_SECONDS = 180


class Shopper(Loopback):
    """A model that goes by the page alone, so that it can go on after any failed step."""

    def __init__(self):
        super().__init__()
        self.requests, self.claimed = [], False

    def serve(self, http, body):
        request = json.loads(body)
        self.requests.append(body.decode())
        state = browser_state(text_of(request, system=False)) or ""
        self.claimed = "5512 is placed" in state
        try:
            actions = [{"done": {"text": ANSWER, "success": True}}] if self.claimed else resolve(ORDER, state)
        except NotShown:
            actions = [{"done": {"text": "The form is not shown.", "success": False}}]
        Model.complete(http, request, json.dumps({"memory": "Going on.", "action": actions}))


class Runner:
    """A failing_run process, which is started again after it has shown a fault."""

    def __init__(self, program, mode, folder, site, model):
        self.mode, self.site, self.model, self.process = mode, site, model, None
        self.folder, self.temporary = folder / mode, folder / mode / "tmp"
        self.temporary.mkdir(parents=True)
        self.errors = self.folder / "errors.txt"
        (self.folder / "secrets.json").write_text(json.dumps({"127.0.0.1": {"voucher": SECRET}}))
        options = {
            "url": site.origins["A"],
            "provider": "openai",
            "model": "scripted",
            "base-url": f"http://127.0.0.1:{model.server_port}/v1",
            "secrets": "secrets.json",
            "allow-domain": "127.0.0.1",
            "save-storage-state": "state.json",
            "max-steps": "5",
        }
        self.argv = [program, mode, "Order with the voucher.", *(word for pair in options.items() for word in pair)]

    def run(self, frames):
        """Returns the run's report, or None if the program died or hung, and the stacks that it printed."""
        if not self.process:
            env = {**Cli(self.folder).env, "TMPDIR": str(self.temporary)}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            with self.errors.open("w") as errors:
                self.process = subprocess.Popen(self.argv, cwd=self.folder, env=env, stderr=errors, **pipes)
        self.site.events, self.site.requests, self.model.requests, self.model.claimed = [], [], [], False
        self.process.stdin.write(" ".join(map(str, frames)).encode() + b"\n")
        output = bytearray()
        while not output.endswith(b"}\n"):
            ready = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
            if not ready or not (piece := os.read(self.process.stdout.fileno(), 1 << 16)):
                return None, []
            output += piece
        *stacks, report = map(json.loads, output.splitlines())
        return report, stacks

    def faults_in(self, report):
        if not report:
            return ["it crashed or hung"]
        result = json.loads(report.get("result", "{}"))
        success = result.get("success")
        checks = {
            "memory leaked": report["leaked"],
            "a false success": success and not (self.model.claimed and self.site.events and result["text"] == ANSWER),
            "an invented number passed": success and result["ungrounded"] != ["987"],
            "a wrong value was sent": set(self.site.events) - {SECRET},
            "the order was placed twice": len(self.site.events) > 1,
            "the secret got out": SECRET in "".join(self.model.requests) + json.dumps(report),
            "the policy let a request through": "/outside" in self.site.requests,
            "a failure gave no reason": report["status"] and not report["message"],
            "it waited until its deadline": "deadline" in report["message"],
            "something was left": self.mode == "own" and leftovers(self.temporary, but=self.process.pid),
        }
        return [fault for fault, found in checks.items() if found]

    def stop(self):
        """Returns what was wrong with how the program ended."""
        process, self.process = self.process, None
        if not process:
            return []
        try:
            process.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        return [self.errors.read_text()[:3000] or "it ended badly"] if process.returncode else leftovers(self.temporary)


def name_frames(program, stacks):
    """{return address: "function file:line"}"""
    frames = sorted({frame for stack in stacks for frame in stack})
    calls = "\n".join(hex(frame - 1) for frame in frames)
    lines = subprocess.check_output(["addr2line", "-fe", program], input=calls, text=True).splitlines()
    files = [re.sub(rf"^.*/\.\./|^{re.escape(str(ROOT))}/| \(.*", "", line) for line in lines[1::2]]
    return {frame: f"{function} {file}" for frame, function, file in zip(frames, lines[::2], files, strict=True)}


def find_places(program, runner, callers):
    """{frames: name}, from a run in which nothing fails."""
    report, stacks = runner.run([])
    faults = runner.faults_in(report)
    if faults or not runner.model.claimed:
        raise RuntimeError(f"the run goes wrong with no allocation failed: {faults} {report} {runner.stop()}")
    names, places = name_frames(program, stacks), {}
    for stack in stacks:
        ours = [frame for frame in stack if not re.search("failing_|__wrap_|must_fail|current_stack", names[frame])]
        outside_helpers = next((at for at, frame in enumerate(ours) if not HELPERS.search(names[frame])), 0)
        for frames in (ours[:1], ours[outside_helpers : outside_helpers + 1 + callers]):
            places[tuple(frames)] = " < ".join(names[frame] for frame in frames)
    places.pop((), None)
    return places


def try_place(runner, frames):
    """Returns how the run ended, and its faults."""
    report, _ = runner.run(frames)
    if faults := runner.faults_in(report):
        return "faulty", [*faults, json.dumps(report), *runner.stop()]
    if "browser" in report["message"] and (faults := runner.stop()):
        return "faulty", faults
    if not report["failed"]:
        return "not reached", []
    return "recovered" if json.loads(report.get("result", "{}")).get("success") else "failed cleanly", []


def sweep(build, sample=None, seed=1, match="", callers=0, log=lambda line: None):
    """Returns the count of each outcome, and a text for each fault."""
    program, counts, faults = Path(build).resolve() / "tests" / "failing_run", Counter(), []
    with Site() as site, Shopper() as model, tempfile.TemporaryDirectory(dir="/tmp") as folder:
        site.pages = {"/": FORM.format(outside=site.origins["B"]), "/ordered": ORDERED}
        runners = [Runner(program, mode, Path(folder), site, model) for mode in ("own", "shared")]
        try:
            # A place that both reach is tried with the shared browser, which is cheaper.
            found = {f: (name, r) for r in runners for f, name in find_places(program, r, callers).items()}
            places = sorted((name, frames) for frames, (name, _) in found.items() if re.search(match, name))
            if sample:
                places = random.Random(seed).sample(places, sample)
            for number, (name, frames) in enumerate(places, 1):
                outcome, problems = try_place(found[frames][1], frames)
                counts[outcome] += 1
                faults += ["\n  ".join([name, *problems])] if problems else []
                log("\n  ".join([f"{number}/{len(places)} {outcome}: {name}", *problems]))
        finally:
            faults += [fault for runner in runners for fault in runner.stop()]
    return counts, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--match", default="")
    parser.add_argument("--callers", type=int, default=0)
    counts, faults = sweep(**vars(parser.parse_args()), log=lambda line: print(line, file=sys.stderr))
    print(*faults, f"{counts.total()} places: {dict(counts)}", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
