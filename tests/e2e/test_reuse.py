"""--reuse: the model solves a task once, and comes back only for what has changed or must be judged."""

import shutil
from pathlib import Path

import pytest
from fleet import Nats, Shop, results_in

GUEST = """<input aria-label="Name" id="n"><p id="o" role="alert"></p>
<button onclick="n.value == 'Bob' ? o.textContent = 'Bob is taken' : report(n.value)">Add</button>"""


def click(pattern):
    return {"click": {"index": f"@{pattern}"}}


def fill(pattern, text):
    return {"input": {"index": f"@{pattern}", "text": text}}


def done(text, **more):
    return {"act": [{"done": {"text": text, "success": True, **more}}]}


@pytest.fixture
def run(cli, site, model):
    def start(task, steps, *flags, status=0):
        played = model(steps)
        result = cli.json("run", task, "--url", site.origins["A"], "--reuse", *flags, *played.flags, status=status)
        assert len(played.calls) == len(steps) and result["reuse"]["model_used"] == bool(steps)
        return result

    return start


def hurry(result):
    """So that a step which is meant to break does not wait long for its target."""
    path = Path(result["reuse"]["path"])
    path.write_text(path.read_text() + "timeout: 0s\n")


def test_a_kept_flow_is_replayed_reported_listed_and_forgotten(cli, site, run):
    site.pages["/"] = GUEST
    steps = [{"act": [fill("Name", "Ann"), click("Add")]}, done("Added Ann.")]
    assert run("Add Ann.", steps, "--var", "who=Ann")["reuse"]["kept"]
    result = run("Add Cyd.", [], "--var", "who=Cyd")
    assert result["text"] == "Added Cyd." and result["reuse"]["saved"] == {"model_calls": 2, "tokens": 220}

    [kept] = cli.json("flows")
    shown = cli.run("flows", "show", kept["id"], status=0).stdout
    assert kept["task"] == "Add $who." and "Ann" not in shown
    cli.run("replay", kept["path"], "--var", "who=Dee", status=0)

    refused = [{"heard": ["Bob is taken"], **done("He was there already.")}]
    assert not run("Add Bob.", refused, "--var", "who=Bob")["reuse"]["kept"]
    assert cli.run("flows", "show", kept["id"]).stdout == shown and site.events == ["Ann", "Cyd", "Dee"]

    assert "`tabwright flows` lists them" in cli.run("flows", "forget", "../x", status=2).stderr
    cli.run("flows", "forget", kept["id"], status=0)
    assert cli.json("flows") == []


def test_a_variable_that_no_step_has_is_part_of_the_wording(site, run):
    site.pages["/"] = """<button onclick="report(1); o.textContent = 'You have Gold'">Upgrade</button>
    <button onclick="report(2)">Downgrade</button><p id="o" role="status"></p>"""
    run("Move to plan Gold.", [{"act": [click("Upgrade")]}, done("Done.")], "--var", "plan=Gold")
    run("Move to plan Free.", [{"act": [click("Downgrade")]}, done("Done.")], "--var", "plan=Free")
    run("Move to plan Gold.", [], "--var", "plan=Gold")
    assert site.events == ["1", "2", "1"]


def test_a_choice_an_answer_and_a_route_that_were_judged_are_never_served_stale(site, run):
    row = "<tr><td>{0}<td>{1}<td><button title={0} onclick=report('{0}')>Buy</button>"
    site.pages["/"] = '<a href="/shop">Shop</a>'
    site.pages["/shop"] = f"<table>{row.format('Kettle', 20)}{row.format('Teapot', 9)}</table>"
    enter = {"act": [click("Shop")]}
    run("Buy the cheapest.", [enter, {"act": [click("title=Teapot")]}, done("Done.")])
    run("Is the Kettle under 10?", [enter, done("No.")])
    run("Buy a Teapot on offer.", [enter, {"act": [click("title=Teapot")]}, done("Done.", judged="route")])

    site.pages["/shop"] = f"<table>{row.format('Kettle', 5)}{row.format('Teapot', 30)}</table>"
    run("Buy the cheapest.", [{"act": [click("title=Kettle")]}, done("Done.")])
    assert run("Is the Kettle under 10?", [{"page": ["Kettle"], **done("Yes.")}])["text"] == "Yes."
    run("Buy a Teapot on offer.", [{"not_page": ["Teapot"], **done("None is on offer.")}])
    assert site.events == ["Teapot", "Teapot", "Kettle"]


def test_the_model_is_kept_from_repeating_what_the_flow_did(site, run):
    site.pages["/"] = "<button onclick=report('paid')>Pay</button><button onclick=report('sent')>Send</button>"
    hurry(run("Pay and send.", [{"act": [click("Pay"), click("Send")]}, done("Done.")]))
    site.pages["/"] = site.pages["/"].replace("Send", "Ship")
    steps = [{"act": [click("Pay")]}, {"heard": ["has done this already"], "act": [click("Ship")]}, done("Done.")]
    assert run("Pay and send.", steps)["reuse"]["kept"]
    run("Pay and send.", [])
    assert site.events == ["paid", "sent"] * 3


def test_no_password_is_kept(cli, site, run):
    site.pages["/"] = '<input type="password" aria-label="Pin" id="p"><button onclick="report(p.value)">Go</button>'
    plain = [{"act": [fill("Pin", "hunter-7731"), click("Go")]}, done("Done.")]
    assert not run("Unlock with hunter-7731.", plain)["reuse"]["kept"]
    cli.write("secrets.json", '{"pin": "hunter-7731"}')
    run(
        "Unlock.",
        [{"act": [fill("Pin", "<secret>pin</secret>"), click("Go")]}, done("Done.")],
        "--secrets",
        "secrets.json",
    )
    run("Unlock.", [], "--secrets", "secrets.json")
    assert site.events == ["hunter-7731"] * 3
    assert not any("hunter" in path.read_text() for path in (cli.home / "flows").iterdir())


def test_a_watch_reads_todays_value_with_no_call(cli, site, model):
    site.pages["/"] = "<p>Balance: 120 EUR</p>"
    played = model([done("The balance is 120 EUR.")])
    watch = ["watch", "What is the balance?", "--url", site.origins["A"], "--reuse", "--rounds", "1", *played.flags]
    cli.run(*watch, status=0)
    site.pages["/"] = "<p>Balance: 7 EUR</p>"
    assert "The balance is 7 EUR." in cli.run(*watch, status=0).stdout and len(played.calls) == 1


ITEMS = ["tea", "cups", "milk", "jam"]


def order_all(cli, shop, *flags):
    cli.write("rows.csv", "item\n" + "\n".join(ITEMS))
    ended = cli.run("batch", "rows.csv", "--task", "Order $item", "--url", shop.url, "--reuse", *flags, status=0)
    results = results_in(ended.stdout)
    assert sorted(shop.ordered) == sorted(ITEMS) and len(shop.tasks) == 2
    assert [result["reuse"]["model_used"] for result in results].count(True) == 1
    return results


def test_rows_that_begin_together_wait_for_the_one_that_learns(cli):
    with Shop() as shop:
        order_all(cli, shop, "--jobs", "3", *shop.flags)


def test_workers_with_homes_of_their_own_share_what_one_has_learned(cli, tmp_path):
    if not shutil.which("nats-server") or "built without NATS" in cli.run("worker", status=2).stderr:
        pytest.skip("needs nats-server and libnats")
    with Shop() as shop, Nats(tmp_path) as nats:
        for home in "ab":
            worker = cli.start(
                "worker", "--nats", nats.url, "--jobs", "1", *shop.flags, env={"TABWRIGHT_HOME": tmp_path / home}
            )
            assert "Waiting for jobs" in worker.stderr.readline()
        results = order_all(cli, shop, "--nats", nats.url)
        assert len({result["worker"] for result in results}) == 2 and not any("kept_flow" in each for each in results)
