import contextlib
import fcntl
import subprocess

import pytest
from harness import BUILD, ROOT, Cli, ScriptedModel, Site


@pytest.fixture
def cli(tmp_path):
    with contextlib.closing(Cli(tmp_path)) as program:
        yield program


@pytest.fixture
def site():
    """Set site.pages["/"]; read site.origins["A"], site.events and site.requests."""
    with Site() as server:
        yield server


@pytest.fixture
def model():
    """model(steps) starts a scripted model. A pattern of its steps that was not met fails the test."""
    started = []
    with contextlib.ExitStack() as stack:

        def start(steps, aside=None):
            started.append(stack.enter_context(ScriptedModel(steps, aside or {})))
            return started[-1]

        yield start
    assert [fault for server in started for fault in server.faults] == []


@pytest.fixture(scope="session")
def node():
    """node(code, *arguments) starts a module that may import what tests/requirements/package.json lists."""
    folder = BUILD / "node-requirements"
    folder.mkdir(exist_ok=True)
    wanted = (ROOT / "tests/requirements/package.json").read_text()
    with open(folder / "installed", "a+") as installed:
        fcntl.flock(installed, fcntl.LOCK_EX)
        installed.seek(0)
        if installed.read() != wanted:
            (folder / "package.json").write_text(wanted)
            subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder], check=True)
            installed.truncate(0)
            installed.write(wanted)

    def start(code, *arguments):
        command = ["node", "--input-type=module", "--eval", code, *map(str, arguments)]
        return subprocess.Popen(command, cwd=folder, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    return start


@pytest.fixture
def browser(cli):
    """browser(*arguments) runs `tabwright browser` and returns its output. Sessions end with the test."""

    def run(*arguments, status=0, **options):
        ended = cli.run("browser", *arguments, status=status, **options)
        return ended.stdout + ended.stderr

    yield run
    for session in cli.json("browser", "list"):
        run("stop", "--session", session["name"])
