"""What users stored opens whole. The first release made stored/1/, which must never be changed or made again.

Its home has two runs that wait for an answer: a task, whose state is encrypted, and then written.yaml.
Both were on shop.test, for which the test's site is the proxy.
"""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

STORED = Path(__file__).parent / "stored" / "1"
SECRETS = '{"pw": "hunter-7731"}'
PAGES = {
    "/": """<form action="/orders" onsubmit="document.cookie = 'sid=4410'">
        <input name="pw" placeholder="Passcode"><button>Enter</button></form>""",
    "/orders": """<h1>Orders</h1><table><thead><tr><th>Order<th>Weight<th></thead>
        <tr><td>Order 16<td>3 kg<td><button onclick="report('16')">Ship</button>
        <tr><td>Order 17<td>5 kg<td><button title="this" onclick="report('17 ' + carrier.value)">Ship</button></table>
        <label>Carrier <input id="carrier"></label><a href="/_download?name=r.csv&body=total">Receipt</a>
        <p id="jar"></p><script>jar.textContent = `Jar: ${document.cookie}`</script>""",
}


@pytest.fixture(autouse=True)
def stored_home(cli, site):
    shutil.copytree(STORED, cli.folder, dirs_exist_ok=True)
    cli.write("secrets.json", SECRETS)
    site.pages.update(PAGES)


def execute(path, *statement):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute(*statement)


def test_a_stored_task_is_listed_reported_exported_and_resumed(cli, site, model):
    flow, task = cli.json("runs")
    assert (task["task"], task["status"], task["steps"], flow["status"]) == ("Ship the order", "waiting", 2, "waiting")
    requests = [event for event in cli.json("runs", "show", task["id"])["events"] if event["type"] == "model_request"]
    assert [json.loads(event["body"])["model"] for event in requests] == ["scripted"] * 2
    assert "failed" not in cli.run("runs", "show", task["id"], status=0).stdout
    cli.run("report", task["id"], "--output", "report.html", status=0)
    assert "Which day?" in (cli.folder / "report.html").read_text()
    steps = (STORED / "recorded.yaml").read_text().partition("steps:")[2]
    assert cli.run("export", task["id"], status=0).stdout.endswith(steps)

    server = model([{"heard": ["Ship the order", "Passcode", "Friday"], "page": ["Jar: sid=4410"]}])
    flags = ["--proxy", site.origins["A"], "--secrets", "secrets.json", *server.flags]
    assert cli.json("resume", task["id"], "Friday", *flags)["success"] and len(server.calls) == 1


def test_stored_flows_replay_and_a_paused_one_goes_on(cli, site):
    proxy = ["--proxy", site.origins["A"]]
    move = "UPDATE events SET json = json_set(json, '$.flow', ?) WHERE type = 'flow_paused'"
    execute(cli.home / "journal/runs.db", move, [str(cli.folder / "written.yaml")])

    resumed = cli.json("resume", "last", "Post", *proxy)
    replayed = cli.json("replay", "written.yaml", "--var", "carrier=Van", *proxy)
    cli.json("replay", "recorded.yaml", "--var", "order=Order 16", "--secrets", "secrets.json", *proxy)

    lines = [{"line": "Order 16", "weight": "3"}, {"line": "Order 17", "weight": "5"}]
    assert resumed["values"] == replayed["values"] == {"line": lines, "answer": "There is some."}
    assert site.events == ["17 Post", "17 Van", "16"]


def test_a_stored_memory_is_listed_searched_and_added_to(cli):
    [seats] = cli.json("memory", "search", "seat")
    [tea] = cli.json("memory", "search", "乌龙")
    assert (seats["kind"], seats["text"]) == ("user", "I prefer aisle seats")
    assert (tea["kind"], tea["url"], tea["run_id"]) == ("fact", "http://shop.test/", cli.json("runs")[1]["id"])
    assert cli.json("memory", "add", "I live by the sea") == {"id": 3}


def test_each_newer_format_is_refused_and_left_as_it_is(cli, site):
    def check_refused(path, *command):
        before = path.read_bytes()
        assert "upgrade" in cli.run(*command, status=2).stderr and path.read_bytes() == before

    state = cli.home / "journal" / f"{cli.json('runs')[0]['id']}.resume"
    state.write_text(state.read_text().replace('"version":1', '"version":99', 1))
    check_refused(state, "resume", "last", "Post", "--proxy", site.origins["A"])
    check_refused(cli.write("new.yaml", "version: 99\nscenes: []\n"), "replay", "new.yaml")
    for name, command in [("journal/runs.db", "runs"), ("memory.db", "memory")]:
        execute(cli.home / name, "PRAGMA user_version = 99")
        check_refused(cli.home / name, command)
