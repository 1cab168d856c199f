#!/usr/bin/env python3
"""How long after SIGINT or SIGTERM the program has gone, in each phase. Exits with 1 past a second."""

import contextlib
import signal
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Cli  # noqa: E402
from phases import PHASES, interrupt  # noqa: E402


def measure(phase, number):
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cli(Path(folder))) as cli:
        ending = interrupt(cli, phase, number)
    print(f"{phase.__name__:<42}{number.name:<9}{1000 * ending.seconds:>6.0f} ms  exit {ending.status}", *ending.left)
    return ending.seconds < 1 and not ending.left


if __name__ == "__main__":
    outcomes = [measure(phase, number) for phase in PHASES for number in (signal.SIGINT, signal.SIGTERM)]
    sys.exit(not all(outcomes))
