"""Serves each application on loopback, and plays a scripted model against it."""

import contextlib
import functools
import itertools
import os
import sqlite3
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from harness import Cli, ScriptedModel, Site

HERE = Path(__file__).resolve().parent
BUNDLES = Path(os.environ["APPS_BUNDLES"])
PYTHON_DOCS = Path(os.environ.get("PYTHON_DOCS", "/usr/share/doc/python3/html"))


@pytest.fixture
def play(tmp_path):
    """play(url, steps) runs a task. No action may fail or be skipped, and no page may stay busy."""

    def run(url, steps):
        steps = [{"not_heard": [r"(?i)\b(failed|error|skipped|still busy)\b"], **step} for step in steps]
        with contextlib.closing(Cli(tmp_path)) as cli, ScriptedModel(steps, {}) as model:
            outcome = cli.run("run", "Do the job.", "--url", url, *model.flags)
        for call, following in itertools.zip_longest(model.calls, model.calls[1:]):
            print(call.message, outcome.stderr if not following else "")
            if following:
                print(f"==== the step took {1000 * (following.received - call.answered):.0f} ms")
        assert model.faults == []
        assert outcome.returncode == 0 and len(model.calls) >= len(steps)

    return run


@pytest.fixture
def app(play):
    """app(name, steps) plays on a page of pages/, and returns what the page reported."""

    def run(name, steps, fragment=""):
        script, style = BUNDLES / f"{name}.js", BUNDLES / f"{name}.css"
        code = script.read_text().replace("<!--", r"\x3c!--").replace("<script", r"\x3cscript")
        with Site() as site:
            site.pages["/"] = (
                f"<!doctype html><title>{name}</title><style>{style.read_text() if style.exists() else ''}</style>"
            )
            site.pages["/"] += f'<div id="root"></div><script>{code}</script>'
            play(site.origins["A"] + fragment, steps)
            return site.events

    return run


class Admin:
    def __init__(self, origin, database):
        self.url, self.database = f"{origin}/admin/", database

    def column(self, query):
        with contextlib.closing(sqlite3.connect(self.database)) as database:
            return [value for (value,) in database.execute(query)]


@pytest.fixture
def admin(tmp_path):
    command = [sys.executable, HERE.parent / "django_site" / "admin_site.py", tmp_path / "django"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield Admin(server.stdout.readline().strip(), tmp_path / "django" / "site.sqlite3")


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def docs():
    assert PYTHON_DOCS.is_dir(), "install python3-doc, or set PYTHON_DOCS to its html folder"
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietFiles, directory=PYTHON_DOCS)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
