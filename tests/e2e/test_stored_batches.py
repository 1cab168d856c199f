"""Batches that the first release began go on. It made stored/1/batch/, which must never be changed or made again.

Each was killed when the first row of rows.csv was done and the second had placed its order. jobs.txt and
tasks.txt are what NATS then held, a subject and a message to a line.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest
from fleet import Nats, Shop, expect, results_in
from harness import wait_until

STORED = Path(__file__).parent / "stored" / "1" / "batch"
BATCH = ["batch", "rows.csv", "--url", "http://shop.test/", "--output-schema", '{"type": "array"}', "--resume"]


@pytest.fixture
def shop(cli):
    shutil.copytree(STORED, cli.folder, dirs_exist_ok=True)
    with Shop() as server:
        server.go.set()
        yield server


def check_only_the_last_two_rows_ran(shop):
    assert (shop.tasks, shop.orders) == (["Say [2]"], {"thé": 1})
    assert "seen=yes" in shop.cookies, "the saved login was not used"


@pytest.mark.parametrize("name", ["local.csv", "local.jsonl"])
def test_a_stored_batch_is_resumed(cli, shop, name):
    cli.run(*BATCH, "--output", name, "--proxy", shop.url, *shop.flags, status=1)
    text = (cli.folder / name).read_text("utf-8-sig")
    results = results_in(text) if name.endswith("jsonl") else list(csv.DictReader(text.splitlines()))
    reasons = {int(result["row"]): result["stop_reason"] for result in results}
    assert (len(results), reasons) == (4, {1: "done", 2: "interrupted", 3: "done", 4: "done"})
    check_only_the_last_two_rows_ran(shop)


def test_stored_job_messages_are_run_and_their_results_collected(cli, shop, tmp_path):
    if not shutil.which("nats-server") or "built without NATS" in cli.run("worker", status=2).stderr:
        pytest.skip("needs nats-server and libnats")
    with Nats(tmp_path) as nats:
        nats.set_lease(30)
        nats.request(
            "$JS.API.STREAM.CREATE.TABWRIGHT_TASKS", {"name": "TABWRIGHT_TASKS", "subjects": ["tabwright.tasks.>"]}
        )
        for line in [*(STORED / "tasks.txt").read_text().splitlines(), *(STORED / "jobs.txt").read_text().splitlines()]:
            subject, message = line.split(" ", 1)
            nats.request(subject, json.loads(message))
        cli.start("worker", "--nats", nats.url, "--flows", ".", "--logins", ".", "--proxy", shop.url, *shop.flags)
        wait_until(lambda: not nats.queued())
        cli.run(*BATCH, "--output", "queued.jsonl", "--nats", nats.url, status=1)
    results = results_in((cli.folder / "queued.jsonl").read_text())
    expect(results, "stop_reason", ["done", "interrupted", "done", "done"])
    assert (results[0]["data"], results[2]["values"], results[3]["data"]) == ([1], {"receipt": "Ordered thé"}, [2])
    check_only_the_last_two_rows_ran(shop)
