"""A job for a model, with a verdict that does not come from the page."""

from collections.abc import Callable
from dataclasses import dataclass, field


class Wrong(Exception):
    """The data or the answer is not what the task asked for."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Wrong(f"{what}: found {found!r}, wanted {wanted!r}")


@dataclass
class Job:
    task: str  # with {name} for each of `values`
    url: str
    values: dict[str, object]
    prepare: Callable[[], object]  # also undoes an earlier run
    check: Callable[[str], object]  # takes the run's answer, and raises Wrong; a string that it returns is a remark
    solve: Callable[[], object] | None = None  # does the job with no browser; for a question, returns the answer
    flags: Callable[[], list[str]] = list
    uploads: dict[str, bytes] = field(default_factory=dict)


def verdict(job: Job, answer: str) -> tuple[bool, str]:
    try:
        remark = job.check(answer)
    except Wrong as wrong:
        return False, f"wrong: {wrong}"
    return True, f"right: {remark}" if isinstance(remark, str) else "right"


Maker = Callable[[int], Job]
