"""What a program may leave behind, found by the temporary folder that it was given."""

import contextlib
import os
import time
from pathlib import Path


def processes_using(folder: Path) -> list[int]:
    """Children inherit TMPDIR, and the browser's also have their profile on the command line."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.fsencode(folder) in (process / "cmdline").read_bytes() + (process / "environ").read_bytes():
                found.append(int(process.name))
    return found


def leftovers(folder: Path, but: int | None = None) -> list[str]:
    """A process that was killed takes a moment to go, so this waits for that."""
    files = [path.name for path in folder.iterdir()]
    deadline = time.monotonic() + 20
    while (alive := set(processes_using(folder)) - {but}) and time.monotonic() < deadline:
        time.sleep(0.02)
    return files + [f"process {pid}" for pid in alive]
