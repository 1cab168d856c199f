"""Started by `./run rows`. A batch learns a form on its first row, and a worker is killed on the way."""

import argparse
import contextlib
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from compare import ADMIN, HERE, PASSWORD
from fleet import Nats, results_in
from harness import Cli, ScriptedModel, wait_until


def added(folder):
    with contextlib.closing(sqlite3.connect(folder / "site.sqlite3", timeout=30)) as database:
        return Counter(name for (name,) in database.execute("SELECT object_repr FROM django_admin_log"))


def log_in(cli, origin):
    cli.write("secrets.json", json.dumps({"admin": PASSWORD}))
    with ScriptedModel([{"act": ADMIN[0]}], {}) as model:
        flags = ["--secrets", "secrets.json", "--save-storage-state", "login.json", *model.flags]
        cli.run("run", "Log in", "--url", f"{origin}/admin/", *flags, status=0)


def run_batch(cli, origin, names):
    cli.write("rows.csv", "name\n" + "\n".join(names))
    steps = [{"act": [{"input": {"target": "Name", "text": names[0]}}, {"click": {"target": "Save"}}]}]
    with ScriptedModel(steps, {}) as model, Nats(cli.folder) as nats:
        nats.set_lease(10)
        flags = ["--nats", nats.url, "--jobs", "2", "--storage-state", "login.json", "--no-journal", *model.flags]
        quiet = {"stderr": subprocess.DEVNULL}
        workers = [cli.start("worker", *flags, env={"TABWRIGHT_HOME": cli.folder / home}, **quiet) for home in "ab"]
        task = ["--task", "Add the group $name.", "--url", f"{origin}/admin/auth/group/add/", "--reuse"]
        batch = cli.start("batch", "rows.csv", *task, "--nats", nats.url, "--output", "out.jsonl", **quiet)
        wait_until(lambda: time.sleep(0.2) or batch.poll() or len(added(cli.folder)) > len(names) // 2, 3600)
        workers[0].kill()
        batch.wait()
        return results_in((cli.folder / "out.jsonl").read_text()), len(model.calls)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, default=1000)
    names = [f"Team {number:04}" for number in range(parser.parse_args().rows)]
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cli(Path(folder))) as cli:
        cli.env.update(ADMIN_PASSWORD=PASSWORD)
        command = [sys.executable, HERE.parent / "django_site" / "admin_site.py", folder]
        with subprocess.Popen(command, env=cli.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as site:
            origin = site.stdout.readline().strip()
            log_in(cli, origin)
            results, calls = run_batch(cli, origin, names)
            print(next((cli.folder).glob("[ab]/flows/*.yaml")).read_text())
        made = added(cli.folder)
    cut_off = [name for name, result in zip(names, results, strict=True) if result["stop_reason"] == "interrupted"]
    wrong = [
        r for name, r in zip(names, results, strict=True) if name not in cut_off and not (r["success"] and made[name])
    ]
    print(f"{len(made)} of {len(names)} rows are in the database, with {calls} model calls.")
    print(f"Reported as interrupted: {cut_off}, of which made: {[name for name in cut_off if made[name]]}")
    assert not wrong, wrong[:3]
    assert calls <= 10 and max(made.values()) == 1 and len(cut_off) <= 2


if __name__ == "__main__":
    main()
