"""--journal-keep, and where the journal's size is shown."""

import contextlib
import re
import sqlite3

import pytest

DAY_MS = 86_400_000


def replay(cli, *flags, steps="- wait: 0\n", status=0):
    cli.write("f.yaml", f"version: 1\nsteps:\n{steps}")
    return cli.json("replay", "f.yaml", *flags, status=status)["run_id"]


def kept(cli):
    return [run["id"] for run in reversed(cli.json("runs"))]


def size(cli):
    return sum(file.stat().st_size for file in (cli.home / "journal").iterdir())


def test_runs_past_an_age_go_but_for_those_that_wait_or_went_on_since(cli):
    old, resumed = replay(cli), replay(cli)
    waiting = replay(cli, steps="- ask: Which one?\n  as: choice\n", status=4)
    with contextlib.closing(sqlite3.connect(cli.home / "journal/runs.db")) as db, db:
        older = f"json_set({{0}}, '$.time', json_extract({{0}}, '$.time') - {31 * DAY_MS})"
        db.execute(f"UPDATE runs SET started = {older.format('started')}")
        db.execute(f"UPDATE events SET json = {older.format('json')} WHERE json ->> 'run_id' != ?", [resumed])
    recent = replay(cli)
    assert kept(cli) == [old, resumed, waiting, recent]
    last = replay(cli, "--journal-keep", "30d")
    assert kept(cli) == [resumed, waiting, recent, last]
    assert not list((cli.home / "journal").glob(f"{old}*"))


def test_the_oldest_runs_go_past_a_size_and_the_file_shrinks(cli):
    runs = [replay(cli, "--var", "filler=" + "x" * 100_000) for _ in range(8)]
    assert size(cli) > 800_000
    runs.append(replay(cli, "--journal-keep", "400KB"))
    assert 2 < len(left := kept(cli)) < 6 and left == runs[-len(left) :]
    assert size(cli) < 410_000
    last = replay(cli, "--journal-keep", "1KB")
    assert kept(cli) == [last]


@pytest.mark.parametrize("value", ["30", "6m", "500M", "0d", "soon"])
def test_a_limit_that_could_be_misread_is_refused(cli, value):
    assert "such as 30d" in cli.run("replay", "f.yaml", "--journal-keep", value, status=2).stderr


def test_runs_and_doctor_show_the_size(cli, model):
    replay(cli, "--var", "filler=" + "x" * 100_000)
    shown = int(re.search(r"The journal takes (\d+) KB; --journal-keep", cli.run("runs", status=0).stderr)[1])
    assert shown == round(size(cli) / 1000)
    checks = cli.json("doctor", *model([]).flags, env={"TABWRIGHT_JOURNAL_KEEP": "30d"})["checks"]
    assert {"name": "journal", "status": "ok", "text": f"The journal takes {shown} KB, and keeps 30d."} in checks
