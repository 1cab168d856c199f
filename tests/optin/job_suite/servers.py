"""Starts servers, and stops them with everything that they started."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

START_LIMIT_S = 180


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Servers(contextlib.ExitStack):
    def start(self, command: list, port: int, folder: Path, **env: str) -> None:
        """Returns once the port answers."""
        log = folder / f"{port}.log"
        if listening(port):
            raise SystemExit(f"Port {port} is taken")
        with log.open("wb") as out:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": out}
            process = subprocess.Popen(command, cwd=folder, env=os.environ | env, start_new_session=True, **streams)
        self.callback(stop, process)
        deadline = time.monotonic() + START_LIMIT_S
        while not listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{command[0]} did not start; see {log}")
            time.sleep(0.1)


def stop(process: subprocess.Popen) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(10)
