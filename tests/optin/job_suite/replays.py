"""Replays a job's recording with other values, and while the application refuses it."""

import json
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from .job import Job, verdict


@dataclass
class Refusal:
    job: str
    cause: str
    during: Callable[[int], AbstractContextManager] = lambda _: nullcontext()  # takes the seed
    values: dict[str, str] = field(default_factory=dict)
    without: str = ""  # a flag to leave out


def replay(binary: Path, flow: Path, job: Job, arguments: list[str], refusal: Refusal) -> tuple[int, bool, str]:
    """Takes the arguments of a run. Returns the exit status, the verdict and what the replay said."""
    pairs = [pair for pair in zip(arguments[1::2], arguments[2::2], strict=True) if pair[0] != refusal.without]
    flags = [word for flag, value in pairs if flag not in ("--url", "--var") for word in (flag, value)]
    flags += [f"--var={name}={value}" for name, value in (job.values | refusal.values).items()]
    ended = subprocess.run([binary, "replay", flow, *flags, "--json", "--quiet"], capture_output=True, text=True)
    result = json.loads(ended.stdout or "{}")
    said = result.get("text") or result.get("error") or ended.stderr
    right, reason = verdict(job, said)
    return ended.returncode, right, " ".join(f"{reason[:150]} | {said}".split())[:1200]


def outcome(status: int, right: bool) -> str:
    if status == 0:
        return "right" if right else "FALSE PASS"
    return "stopped though right" if right else "stopped"


def warns(flow: Path) -> bool:
    """Whether the recording said that it needs a model."""
    return flow.read_text().startswith("#")
