"""The command line of a suite."""

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from .job import Maker, verdict
from .replays import Refusal, outcome, replay, warns
from .servers import Servers

BINARY = os.environ.get("TABWRIGHT", Path(__file__).parents[3] / "build/tabwright")


@dataclass
class Suite:
    jobs: dict[str, Maker]
    servers: dict[str, Callable[[Servers], None]]
    state: Path
    refusals: list[Refusal] = field(default_factory=list)

    def serve(self, names: list[str]) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: sys.exit())
        with Servers() as servers:
            for name in names or self.servers:
                self.servers[name](servers)
                print(f"{name} is ready", flush=True)
            signal.pause()

    def prepare(self, name: str, seed: int) -> list[str]:
        """Returns the arguments for `tabwright run`."""
        job = self.jobs[name](seed)
        job.prepare()
        arguments = [job.task.format(**job.values), "--url", job.url, *job.flags()]
        for file, content in job.uploads.items():
            path = self.state / "uploads" / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            arguments += ["--allow-file", str(path)]
        for key, value in job.values.items():
            arguments += ["--var", f"{key}={value}"]
        return [*arguments, "--allow-domain", "127.0.0.1"]

    def play(self, name: str, seed: int, flags: list[str]) -> tuple[bool, str]:
        command = [BINARY, "run", *self.prepare(name, seed), "--json", "--quiet"]
        command += [flag.replace("{job}", name) for flag in flags]
        result = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout or "{}")
        right, reason = verdict(self.jobs[name](seed), result.get("text", ""))
        return right, f"success={result.get('success')} steps={result.get('steps')} {result.get('error', '')} {reason}"

    def replay_once(self, flows: Path, seed: int, refusal: Refusal) -> str:
        name = refusal.job
        arguments = self.prepare(name, seed)
        with refusal.during(seed):
            status, right, said = replay(BINARY, flows / f"{name}.yaml", self.jobs[name](seed), arguments, refusal)
        print(f"  {name} {seed} {refusal.cause}: {outcome(status, right)}: {said}", flush=True)
        return outcome(status, right)

    def repeat(self, name: str, flows: Path, seeds: range) -> tuple[bool, str]:
        outcomes = [self.replay_once(flows, seed, Refusal(name, "replayed")) for seed in seeds]
        remark = ", and it warned at recording" if warns(flows / f"{name}.yaml") else ""
        return set(outcomes) == {"right"}, f"{outcomes.count('right')} of {len(outcomes)} right{remark}"

    def refuse(self, name: str, flows: Path, seed: int) -> tuple[bool, str]:
        outcomes = [self.replay_once(flows, seed, each) for each in self.refusals if each.job == name]
        return "FALSE PASS" not in outcomes, f"{len(outcomes)} refusals"

    def prove(self, name: str, seed: int) -> tuple[bool, str]:
        job = self.jobs[name](seed)
        job.prepare()
        right, before = verdict(job, "0")
        if right:
            return False, "passes before it is done"
        right, after = verdict(job, str(job.solve()))
        return right, f"before, {before[:70]}; after, {after}"

    def each(self, pattern: str, attempt: Callable[[str], tuple[bool, str]]) -> bool:
        results = []
        for name in (name for name in self.jobs if fnmatch(name, pattern)):
            right, reason = attempt(name)
            results.append(right)
            print("PASS" if right else "FAIL", name, reason, flush=True)
        print(f"{sum(results)} of {len(results)}")
        return bool(results) and all(results)

    def parser(self) -> argparse.ArgumentParser:
        parser = argparse.ArgumentParser(prog="run")
        add = parser.add_subparsers(dest="verb", required=True).add_parser
        add("serve", help="run the servers until a signal comes").add_argument("apps", nargs="*")
        add("list", help="print each job and its task")
        verbs = {
            "command": "prepare a job's data, and print the arguments for `tabwright run`",
            "vars": "print a job's values as name=value lines",
            "check": "print the verdict; exit 0 if it is right and 1 if not",
            "play": "have a model do the jobs; what follows -- goes to `tabwright run`, with {job} filled in",
            "replay": "replay each job's flow with the values and data of other seeds",
            "refuse": "replay flows while their applications refuse them",
        }
        if all(make(1).solve for make in self.jobs.values()):
            verbs["prove"] = "show that each verdict fails before the job is done, and passes after"
        for verb, summary in verbs.items():
            command = add(verb, help=summary)
            if verb in ("play", "prove", "replay", "refuse"):
                command.add_argument("pattern", nargs="?", default="*")
            else:
                command.add_argument("job", choices=self.jobs, metavar="JOB")
            command.add_argument("seed", nargs="?", type=int, default=1)
            if verb in ("replay", "refuse"):
                command.add_argument("--flows", type=Path, required=True, help="the folder with JOB.yaml")
            if verb == "replay":
                command.add_argument("--times", type=int, default=5)
            if verb == "check":
                command.add_argument("--answer", default="", help="the run's answer, for a question")
        return parser

    def main(self) -> None:
        cut = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
        args = self.parser().parse_args(sys.argv[1:cut])
        match args.verb:
            case "serve":
                if set(args.apps) - set(self.servers):
                    sys.exit(f"Choose from {', '.join(self.servers)}")
                self.serve(args.apps)
            case "list":
                for name, make in self.jobs.items():
                    job = make(1)
                    print(name, " ".join(job.task.format(**job.values).split()), sep="\t")
            case "command":
                print(shlex.join(self.prepare(args.job, args.seed)))
            case "vars":
                for key, value in self.jobs[args.job](args.seed).values.items():
                    print(f"{key}={value}")
            case "check":
                right, reason = verdict(self.jobs[args.job](args.seed), args.answer)
                print(reason)
                sys.exit(not right)
            case "play":
                sys.exit(not self.each(args.pattern, lambda name: self.play(name, args.seed, sys.argv[cut + 1 :])))
            case "replay":
                seeds = range(args.seed, args.seed + args.times)
                sys.exit(not self.each(args.pattern, lambda name: self.repeat(name, args.flows, seeds)))
            case "refuse":
                self.jobs = {each.job: self.jobs[each.job] for each in self.refusals}
                sys.exit(not self.each(args.pattern, lambda name: self.refuse(name, args.flows, args.seed)))
            case "prove":
                sys.exit(not self.each(args.pattern, lambda name: self.prove(name, args.seed)))
