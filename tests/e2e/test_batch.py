import csv
import json
import os
import pty
import shutil
import signal

import pytest
from fleet import ORDER_FLOW, Shop, expect, lines_of, results_in
from harness import wait_until


@pytest.fixture
def shop():
    with Shop() as server:
        yield server


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def logged_browser(cli):
    """A browser that notes its process id at each start."""
    real = os.environ.get("TABWRIGHT_BROWSER") or shutil.which("chromium")
    script = cli.write("browser", f'#!/bin/sh\necho $$ >> {cli.folder}/browsers\nexec {real} "$@"\n')
    script.chmod(0o755)
    return ["--browser", script], lambda: [int(pid) for pid in (cli.folder / "browsers").read_text().split()]


def test_rows_run_apart_in_one_browser_each_with_its_own_url_flow_and_login(cli, shop):
    cookie = {"name": "user", "value": "kim", "domain": "127.0.0.1", "path": "/"}
    cli.write("in/kim.json", json.dumps({"cookies": [cookie], "origins": []}))
    cli.write("in/order.yaml", ORDER_FLOW)
    rows = [
        {"task": "Order tea", "url": shop.url, "login": "kim.json"},
        {"flow": "order.yaml", "url": shop.url, "item": 7},
        {"task": "Fail for $5 or $USD", "url": shop.url},
        {"item": "$other and ${item}", "other": "no"},
    ]
    cli.write("in/rows.jsonl", lines_of(rows))
    flags, browsers = logged_browser(cli)
    run = cli.run("batch", "in/rows.jsonl", "--task", "Echo $item $$", "--jobs", 2, *flags, *shop.flags, status=1)
    results = results_in(run.stdout)
    expect(results, "success", [True, True, False, True])
    assert results[1]["values"] == {"receipt": "Ordered 7"}
    assert [result["text"] for result in results[2:]] == ["Fail for $5 or $USD", "Echo $other and ${item} $"]
    assert sorted(shop.cookies, key=str) == [None, None, "user=kim"]
    assert len(browsers()) == 1
    assert "Row 3 failed" in run.stderr and "3 succeeded, 1 failed" in run.stderr and "\x1b" not in run.stderr


SAVED = {
    "title and semicolons": 'Prices, May;\n;\nCity;Item name\n\nKöln;"tea; green"\n;\nRom;5" pot\n'.encode("cp1252"),
    "utf-16 with tabs": 'city\titem name\r\nKöln\ttea; green\r\nRom\t"5"" pot"\r\n'.encode("utf-16"),
    "fenced": '```csv\ncity,item name\nKöln,tea; green\nRom,5" pot\n```\n'.encode(),
    "bom and sep": '\ufeffsep=,\r\nITEM_NAME , City,,\r\ntea; green,Köln,,\r\n"5"" pot",Rom'.encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_csv_reads_as_spreadsheets_save_it(cli, shop, content):
    cli.write("rows.csv", content)
    run = cli.run("batch", "rows.csv", "--task", "Echo ${item name} in $city", *shop.flags, status=0)
    expect(results_in(run.stdout), "text", ["Echo tea; green in Köln", 'Echo 5" pot in Rom'])


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        ("a.csv", 'task,url\nOne,\n"Two,\nThree,\n', [], "a.csv:3: a cell that starts with"),
        ("a.csv", "task,url\nOne, two,x\n", [], "a.csv:2: the row has more cells"),
        ("a.csv", "item\ntea\n", [], "a.csv:2: the row has nothing to do"),
        ("a.csv", "item\ntea\n", ["--task", "Buy $itme"], "$itme, but the row has only item"),
        ("a.csv", "item\n<secret>pin</secret>\n", ["--task", "Buy $item"], "names a secret"),
        ("a.csv", "task,safe_to_retry\nOne,maybe\n", [], "write yes or no"),
        ("a.csv", "item,n\n,kg\ntea,1\n", ["--task", "Buy $item"], "a.csv:2: every cell that the task uses is empty"),
        ("a.csv", "item,shop,n\ntea,a,1\nTotal,,1\n", ["--task", "Buy $item"], "a.csv:3: this looks like a row of"),
        ("a.csv", "task\n", [], "has no rows"),
        ("a.jsonl", '{"task": "One"}\n{"task"\n', [], "a.jsonl:2"),
        ("a.json", '[{"task": "One"},\n {"task": Two}]', [], "a.json: row 2"),
        ("a.json", '[{"task": "One"} {"task": "Two"}]', [], "a.json: row 1: a comma"),
        ("a.jsonl", '{"task": "One", "id": 12345678901234567890}', [], "put it in quotes"),
        ("a.jsonl", '{"task": "One"}\n{"flow": "gone.yaml"}', [], "no flow file gone.yaml"),
        ("a.jsonl", '{"task": "One", "login": "gone.json"}', [], "no saved login gone.json"),
        ("a.jsonl", '{"task": "One"}', ["--resume"], "--resume needs --output"),
        ("a.jsonl", '{"task": "One"}', ["--output", "a.jsonl"], "exists already"),
        ("a.jsonl", '{"task": "One"}', ["--output", "a.jsonl", "--resume"], "not a batch's result"),
        ("a.csv", "task\nOne\n", ["--output", "a.csv", "--resume"], "does not hold a batch's results"),
        ("a.jsonl", '{"task": "One"}', ["--profile", "p"], "--storage-state"),
        ("a.jsonl", '{"task": "One"}', ["--storage-state", "gone.json"], "no file gone.json"),
        ("a.jsonl", '{"item": "a"}\n{"itme": "b"}', ["--flow", "order.yaml"], "row 2: order.yaml:4: nothing sets"),
    ],
)
def test_a_mistake_is_named_before_any_row_runs(cli, shop, name, content, flags, message):
    path = cli.write(name, content)
    cli.write("order.yaml", ORDER_FLOW)
    assert message in cli.run("batch", name, *flags, *shop.flags, status=2).stderr
    assert (shop.tasks, path.read_text()) == ([], content)


def test_csv_results_are_safe_have_a_line_for_each_item_and_resume_after_any_cut(cli, shop):
    answers = [
        {"shop": "=1+1", "offers": []},
        {"shop": "Café", "offers": [{"name": '@a\n"b"', "price": -2}, {"name": "é", "=x": "+c;=d", "row": 9}]},
    ]
    cli.write("rows.jsonl", lines_of({"task": f"Say {json.dumps(answer)}"} for answer in answers))
    cli.write("schema.json", "{}")
    command = ["batch", "rows.jsonl", "--jobs", 1, "--output", "out.csv", "--output-schema", "schema.json", *shop.flags]
    output = cli.folder / "out.csv"

    def cells():
        columns = ["row", "item", "shop", "name", "price", "'=x", "data.row"]
        return [[line[column] for column in columns] for line in sheet(output)]

    cli.run(*command, status=0)
    expected = [
        ["1", "", "'=1+1", "", "", "", ""],
        ["2", "1", "Café", '\'@a\n"b"', "-2", "", ""],
        ["2", "2", "Café", "é", "", "'+c;=d", "9"],
    ]
    assert cells() == expected
    whole = output.read_bytes()
    in_a_quote, in_a_letter = whole.rindex(b"@a") + 3, whole.rindex("é".encode()) + 1
    for cut in (in_a_quote, in_a_letter, whole.rindex(b"\r\n2,") + 2, len(whole) - 5, len(whole) - 2):
        output.write_bytes(whole[:cut])
        shop.tasks.clear()
        cli.run(*command, "--resume", status=0)
        assert cells() == expected
        assert len(shop.tasks) == (cut < len(whole) - 2)


def test_a_task_that_uses_no_cell_gets_a_warning(cli, shop):
    cli.write("rows.csv", f"website\n{shop.url}\n")
    assert "no cell is used" in cli.run("batch", "rows.csv", "--task", "Echo a", *shop.flags, status=0).stderr
    cli.write("rows.csv", f"url\n{shop.url}\n")
    assert "no cell is used" not in cli.run("batch", "rows.csv", "--task", "Echo a", *shop.flags, status=0).stderr


def test_a_row_says_why_its_answer_did_not_count(cli, model):
    server = model([{"act": [{"done": {"text": "It costs 4417"}}]}])
    cli.write("rows.csv", "task\nFind the price\n")
    run = cli.run("batch", "rows.csv", "--grounding", "strict", "--output", "out.csv", *server.flags, status=1)
    [line] = sheet(cli.folder / "out.csv")
    assert (line["text"], line["error"]) == ("It costs 4417", "the answer has facts that were never seen: 4417")
    assert f"Row 1 failed: {line['error']}" in run.stderr


def test_resume_knows_rows_by_their_cells_and_mends_a_torn_line(cli, shop):
    command = ["batch", "rows.csv", "--jobs", 1, "--output", "out.jsonl", "--resume", *shop.flags]
    cli.write("rows.csv", "task\nEcho a, b\nEcho a, b\nEcho c\n")
    cli.run(*command, status=0)
    output = cli.folder / "out.jsonl"
    output.write_bytes(output.read_bytes()[:-20])
    cli.write("rows.csv", "task\nEcho new\nEcho c\nEcho a, b\nEcho a, b\n")
    cli.run(*command, status=0)
    assert shop.tasks == ["Echo a, b", "Echo a, b", "Echo c", "Echo new", "Echo c"]
    assert len(results_in(output.read_text())) == 4
    cli.write("rows.csv", "task\nEcho other\n")
    assert "none of the results" in cli.run(*command, status=2).stderr
    output.write_text(output.read_text().replace('"v1-', '"v2-'))
    assert "newer" in cli.run(*command, status=2).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_row_that_had_acted_is_not_run_again_after_a_stop_unless_it_is_safe(cli, shop, stop):
    cli.write("rows.csv", "task,safe to retry\nOrder early,\nOrder late,\nOrder late-safe,yes\n")
    command = ["batch", "rows.csv", "--url", shop.url, "--output", "out.jsonl", *shop.flags]
    batch = cli.start(*command)
    wait_until(lambda: len(shop.held) == 3)
    assert "another batch" in cli.run(*command, "--resume", status=2).stderr
    batch.send_signal(stop)
    assert batch.wait(30) == (130 if stop == signal.SIGINT else -stop)
    shop.go.set()
    assert "--resume" in cli.run(*command, status=2).stderr
    cli.run(*command, "--resume", status=1)
    results = results_in((cli.folder / "out.jsonl").read_text())
    expect(results, "stop_reason", ["done", "interrupted", "done"])
    assert shop.orders == {"early": 1, "late": 1, "late-safe": 2}
    assert not (cli.folder / "out.jsonl.state").exists()


def test_a_killed_browser_fails_no_row(cli, shop):
    cli.write("order.yaml", ORDER_FLOW)
    loading = {"url": f"{shop.url}/?early"}
    rows = [{"task": "Echo early"}, {"task": "Order a", **loading}, {"flow": "order.yaml", "item": "b", **loading}]
    cli.write("rows.jsonl", lines_of([*rows, {"task": "Order c"}]))
    flags, browsers = logged_browser(cli)
    batch = cli.start("batch", "rows.jsonl", "--url", shop.url, "--jobs", 3, *flags, *shop.flags)
    wait_until(lambda: len(shop.held) == 3)
    os.killpg(browsers()[0], signal.SIGKILL)  # the group, since the program may be a script
    shop.go.set()
    expect(results_in(batch.communicate(timeout=120)[0]), "success", [True] * 4)
    assert (shop.orders, len(browsers())) == ({"a": 1, "b": 1, "c": 1}, 2)


def test_a_browser_is_replaced_after_a_hundred_rows_and_a_terminal_gets_a_bar(cli):
    # These rows open no tab, which keeps the test cheap.
    cli.write("idle.yaml", "version: 1\nsteps:\n- wait: 0\n")
    cli.write("rows.csv", "number\n" + "1\n" * 101)
    flags, browsers = logged_browser(cli)
    screen, terminal = pty.openpty()
    batch = cli.start(
        "batch",
        "rows.csv",
        "--flow",
        "idle.yaml",
        "--output",
        "o",
        "--no-journal",
        *flags,
        stderr=terminal,
        env={"TERM": "xterm"},
    )
    shown = b""
    while b"succeeded" not in shown:
        shown += os.read(screen, 65536)
    assert batch.wait(30) == 0
    os.close(screen)
    os.close(terminal)
    assert b"\r\x1b[K[############------------] 51/101" in shown
    assert len(browsers()) == 2


def test_a_refused_key_stops_the_batch_and_leaves_its_rows_for_resume(cli, shop):
    cli.write("rows.csv", "task\n" + "Echo a\n" * 7)
    command = ["batch", "rows.csv", "--jobs", 1, "--output", "out.jsonl", *shop.flags]
    shop.refusing = True
    assert "5 such failures" in cli.run(*command, status=3).stderr
    shop.refusing = False
    cli.run(*command, "--resume", status=0)
    assert len(shop.tasks) == 7
