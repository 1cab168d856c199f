"""Runs the program as a user would, in a folder and a home of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TABWRIGHT_TEST_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "tabwright"

sys.path.insert(0, str(ROOT / "tests" / "acceptance"))
from kit.loopback import Loopback  # noqa: E402
from kit.model import Model  # noqa: E402
from kit.site import Site  # noqa: E402

__all__ = ["BUILD", "PROGRAM", "ROOT", "Cli", "Loopback", "Model", "ScriptedModel", "Site", "wait_until"]


class ScriptedModel(Model):
    """Plays steps as the acceptance cases write them."""

    @property
    def flags(self):
        return ["--provider", "openai", "--model", "scripted", "--base-url", self.url]


def is_users_own(variable):
    """A developer's keys, endpoints and settings must never reach a test."""
    if variable.startswith("TABWRIGHT_"):
        return variable != "TABWRIGHT_BROWSER"
    if variable.startswith(("AWS_", "GOOGLE_", "VERTEX_")):
        return True
    return variable.endswith(("_API_KEY", "_BASE_URL", "_ENDPOINT", "_LLM_URL")) or variable == "OLLAMA_HOST"


class Cli:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.env = {name: value for name, value in os.environ.items() if not is_users_own(name)}
        self.env.update(
            TABWRIGHT_HOME=str(self.home), XDG_CONFIG_HOME=str(folder / "config"), OPENAI_API_KEY="test-key"
        )
        self.processes = []

    def start(self, *args, env=None, **popen):
        """Starts the program. A variable set to None in env is removed."""
        variables = {name: str(value) for name, value in {**self.env, **(env or {})}.items() if value is not None}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.folder, "text": True, "start_new_session": True, **pipes, **popen}
        process = subprocess.Popen([PROGRAM, *map(str, args)], env=variables, **options)
        self.processes.append(process)
        return process

    def run(self, *args, env=None, input=None, status=None, timeout=120):
        """Runs the program to its end. With status, also checks how it ended."""
        process = self.start(*args, env=env, stdin=subprocess.DEVNULL if input is None else subprocess.PIPE)
        stdout, stderr = process.communicate(input, timeout)
        assert "Sanitizer" not in stderr and "runtime error:" not in stderr, stderr
        assert status in (None, process.returncode), f"exit {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, *args, status=0, **options):
        return json.loads(self.run(*args, "--json", status=status, **options).stdout)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value
