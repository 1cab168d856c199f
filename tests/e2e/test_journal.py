"""Recording, resuming and reporting, with a real browser and a scripted model."""

import contextlib
import json
import random
import re
import signal
import sqlite3
import time

import pytest
from harness import ScriptedModel, Site, wait_until

DONE = {"act": [{"done": {"text": "All done.", "success": True}}]}


def click(name):
    return {"click": {"index": f"@{name}"}}


def run_arguments(site, server, *more):
    return ["run", "Do the job", "--url", site.origins["A"] + "/", *server.flags, *more]


def events_of(cli, kind):
    return [event for event in cli.json("runs", "show", "last")["events"] if event["type"] == kind]


def test_a_spent_budget_resumes_with_its_history_files_tabs_cookies_and_guards(cli, site, model):
    cli.write("secrets.json", '{"pw": "hunter-7731"}')
    site.pages["/"] = """<form action="/home" onsubmit="document.cookie = 'sid=cookie-' + 4410">
        <input name="pw" placeholder="Passcode"><button>Enter</button></form>"""
    site.pages["/home"] = """<p id="p"></p><script>
        p.textContent = `in: ${/4410/.test(document.cookie)} ${/hunter-\\d+/.test(location)}`</script>"""
    type_secret = {"input": {"index": "@Passcode", "text": "<secret>pw</secret>"}}
    write = {"write_file": {"file_name": "notes.md", "content": "kept note"}}
    read = {"read_file": {"file_name": "notes.md"}}
    outside = {"navigate": {"url": site.origins["B"] + "/outside"}}
    server = model([
        {"act": [write, type_secret, click("Enter")]},
        {"status": 401},
        {"page": ["in: true true"], "heard": ["Do the job", "Passcode"], "act": [read, outside]},
        {"heard": ["kept note"], "act": [{"done": {"text": "Out of steps.", "success": False}}]},
        {"heard": ["Now say goodbye"], **DONE},
    ])  # fmt: skip
    flags = ["--secrets", "secrets.json", "--allow-domain", "127.0.0.1"]
    first = cli.json(*run_arguments(site, server, *flags), status=3)

    second = cli.json("resume", "last", "--max-steps", "2", status=1)
    third = cli.json("resume", first["run_id"], "Now say goodbye")

    assert first["run_id"] == second["run_id"] == third["run_id"]
    assert "/outside" not in site.requests
    assert [event["body"] for event in events_of(cli, "model_request")][0].startswith("{")
    assert len(events_of(cli, "model_request")) == len(server.received)
    assert "has finished" in cli.run("resume", "last", status=2).stderr
    cli.run("report", "last", "--output", cli.home / "report.html", status=0)
    for path in filter(lambda p: p.is_file(), cli.home.rglob("*")):
        assert not re.search(rb"hunter-7731|test-key|cookie-4410", path.read_bytes()), path


def test_an_answer_reaches_the_run_that_asked(cli, site, model):
    site.pages["/"] = "<p>Calendar</p>"
    ask = {"ask_clarification": {"question": "Which day?", "clarification_type": "missing_info"}}
    server = model([{"act": [ask]}, {"heard": ["Which day", "Thursday"], "page": ["Calendar"], **DONE}])
    cli.run(*run_arguments(site, server, "--clarify", "on"), status=4)

    assert cli.json("runs")[0]["status"] == "waiting"
    cli.run("resume", "last", status=4)
    assert cli.json("resume", "last", "Thursday")["success"]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, "crashed"), (signal.SIGINT, "interrupted")])
def test_a_run_stopped_in_an_action_is_not_repeated_and_cannot_be_resumed_while_alive(cli, site, model, stop, status):
    site.pages["/"] = """<button onclick="report('paid'); location = '/_text?delay=600000'">Pay</button>"""
    server = model([{"act": [click("Pay")]}, {"heard": ["click.*Pay.*(unknown|not known)"], **DONE}])
    process = cli.start(*run_arguments(site, server))
    wait_until(lambda: site.events)

    assert "still running" in cli.run("resume", "last", status=2).stderr
    assert cli.json("runs", "prune", "--keep", "0") == {"removed": []}
    process.send_signal(stop)
    process.communicate()

    assert cli.json("runs")[0]["status"] == status
    assert cli.json("resume", "last")["success"]
    assert site.events == ["paid"]


class Orderer(ScriptedModel):
    """Orders each item once, going only by what its history says was tried."""

    ITEMS = 24

    def play(self, http, request, call, state, schema):
        tried = [int(number) for number in re.findall(r"Item (\d+)", call.message.replace(state, ""))]
        item = max(tried, default=0) + 1
        step = {"act": [click(f"Item {item}$")]} if item <= self.ITEMS else DONE
        self.complete(http, request, self.content(step, state, schema))


def test_sigkill_at_random_points_loses_no_step_and_repeats_no_action(cli, site):
    buttons = "".join(f'<button onclick="order({n})">Item {n}</button>' for n in range(1, Orderer.ITEMS + 1))
    site.pages["/"] = buttons + "<script>function order(n) { report(n); document.cookie = `n${n}=1` }</script>"
    chance = random.Random(6)
    with Orderer([], {}) as server:
        arguments = run_arguments(site, server)
        for _ in range(5):
            calls = len(server.calls) + chance.randint(1, 3)
            process = cli.start(*arguments, "--events")
            wait_until(lambda: len(server.calls) >= calls or process.poll() is not None)  # noqa: B023
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
            told = [json.loads(line) for line in process.communicate()[1].splitlines(True) if line.endswith("}\n")]
            stored = events_of(cli, "step_finished")
            assert all(event in stored for event in told if event["type"] == "step_finished")
            if cli.json("runs")[0]["status"] == "succeeded":
                break
            arguments = ["resume", "last"]
        else:
            assert cli.json("resume", "last")["success"]

    begun = [int(event["target"]["name"].split()[1]) for event in events_of(cli, "action_started") if "target" in event]
    ordered = list(map(int, site.events))
    assert begun == list(range(1, Orderer.ITEMS + 1))
    assert ordered == sorted(set(ordered)) and len(ordered) >= Orderer.ITEMS - 5


def test_a_home_that_cannot_be_written_only_warns_and_no_journal_writes_nothing(cli, site, model):
    site.pages["/"] = "<p>Hello</p>"
    arguments = run_arguments(site, model([]), "--workspace", "work")

    blocked = cli.run(*arguments, env={"TABWRIGHT_HOME": cli.write("a-file", "") / "home"}, status=0)
    cli.run(*arguments, "--no-journal", status=0)

    assert blocked.stderr.count("not recorded") == 1
    assert not (cli.home / "journal").exists()
    assert cli.json("runs") == []


def test_a_run_whose_record_broke_off_goes_on_and_cannot_be_resumed(cli, site):
    class Saboteur(ScriptedModel):
        def play(self, *args):
            with contextlib.closing(sqlite3.connect(cli.home / "journal/runs.db")) as db:
                db.execute("CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT raise(FAIL, 'disk is full'); END")
            super().play(*args)

    site.pages["/"] = "<p>Hello</p>"
    with Saboteur([], {}) as server:
        assert "disk is full" in cli.run(*run_arguments(site, server), status=0).stderr
        assert "incomplete" in cli.run("resume", "last", status=2).stderr


def test_a_step_is_pictured_while_the_model_thinks(cli, site):
    class Patient(ScriptedModel):
        def play(self, *args):
            wait_until(lambda: events_of(cli, "screenshot"))
            super().play(*args)

    site.pages["/"] = "<button>Hello</button>"
    with Patient([], {}) as server:
        cli.run(*run_arguments(site, server), status=0)

    assert events_of(cli, "screenshot")[0]["moment"] == "step"


class ReportSite(Site):
    def serve(self, request, body):
        if request.path == "/report":
            return request.reply(200, self.report)
        return super().serve(request, body)


def test_the_report_shows_the_run_in_chromium_and_page_text_stays_text(cli, model):
    markup = "</script><!--<img src=/fetched onerror=alert(1)>"
    with ReportSite() as site:
        site.pages["/"] = f"""<p>{markup.replace("<", "&lt;")}</p><button id="b"
            style="position:fixed;left:640px;top:360px;width:128px;height:72px">Pay</button>
            <script>b.onclick = () => {{ console.error('card ' + 'declined'); fetch('/missing') }}</script>"""
        away = {"navigate": {"url": site.origins["B"] + "/outside"}}
        shop = model(
            [{"act": [click("Pay"), away, click("Pay")]}, {"act": [{"done": {"text": markup, "success": True}}]}]
        )
        run_id = cli.json(*run_arguments(site, shop, "--allow-domain", "127.0.0.1", "--journal-screenshots", "always"))[
            "run_id"
        ]
        site.report = (cli.folder / cli.run("report", "last", status=0).stdout.strip()).read_text()
        site.requests.clear()

        probe = """[document.querySelector('.target').style.cssText, document.images[0].naturalWidth,
            document.querySelector('.answer').textContent, document.querySelector('main').textContent]"""
        reader = model([{"act": [{"evaluate": {"code": probe}}]}])
        cli.run("run", "Look", "--url", site.origins["A"] + "/report", *reader.flags, status=0)

    seen = reader.calls[1].message
    assert "left: 50%; top: 50%; width: 10%; height: 10%" in seen and "1280" in seen
    for text in ["onerror=alert(1)", "card declined", "/missing", "blocked", "skipped", "What the model saw", run_id]:
        assert text in seen
    assert set(site.requests) <= {"/favicon.ico"}

    listing = cli.run("runs", status=0).stdout.splitlines()
    assert "Look" in listing[1] and listing[2].startswith(run_id)
    assert re.search(r"skipped +click", cli.run("runs", "show", run_id, status=0).stdout)
    cli.run("runs", "prune", status=2)
    assert cli.json("runs", "prune", "--older-than", "1h") == {"removed": []}
    assert cli.json("runs", "prune", "--keep", "1") == {"removed": [run_id]}
    assert not list(cli.home.glob(f"journal/{run_id}*"))


ASK = {"act": [{"ask_clarification": {"question": "Which day?"}}]}


def pause(cli, server):
    return cli.json("run", "Book", "--clarify", "on", *server.flags, status=4)["run_id"]


def test_the_log_has_times_questions_answers_and_follow_ups(cli, model):
    server = model([ASK, {"not_told": ["failed"], **DONE}])
    paused = cli.run("run", "Book", "--clarify", "on", *server.flags, status=4)
    cli.json("resume", "last", "Thursday")
    cli.json("resume", "last", "Now cancel it")

    log = cli.run("runs", "show", env={"TZ": "UTC"}, status=0).stdout

    [asked] = [event for event in events_of(cli, "action_started") if "question" in event["params"]]
    assert time.strftime("\n%H:%M:%S    asked     Which day?\n", time.gmtime(asked["time"] // 1000)) in log
    assert re.search(r"(?s)\n\d{4}-\d\d-\d\d UTC\n.*waiting.*answer +Thursday\n.*task +Now cancel it\n", log)
    assert "failed" not in log + paused.stderr


def test_the_log_has_the_answer_to_a_flows_question(cli):
    cli.write("ask.yaml", "version: 1\nsteps:\n- ask: Which day?\n  as: day\n")
    cli.json("replay", "ask.yaml", status=4)
    cli.json("resume", "last", "Thursday")

    assert re.search(r"(?s)waiting +Which day.*answer +Thursday", cli.run("runs", "show").stdout)


def test_runs_are_filtered_by_status_and_resume_last_passes_over_a_live_run(cli, model):
    def ids(status, *more):
        return [run["id"] for run in cli.json("runs", "--status", status, *more)]

    waiting = pause(cli, model([ASK, {"told": ["Thursday"]}]))
    busy = model([{"think_ms": 600_000}])
    process = cli.start("run", "Work", *busy.flags)
    wait_until(lambda: busy.calls)

    [live] = ids("running")
    assert (ids("waiting", "--limit", 1), ids("crashed")) == ([waiting], [])
    assert cli.json("resume", "last", "Thursday")["run_id"] == waiting
    process.kill()
    process.communicate()
    assert (ids("running"), ids("crashed")) == ([], [live])
    assert cli.json("runs", "prune", "--status", "succeeded", "--keep", 0) == {"removed": [waiting]}
    assert "No run has the status failed" in cli.run("runs", "--status", "failed", status=0).stderr
    assert "succeeded" in cli.run("runs", "--status", "done", status=2).stderr


def test_resume_last_passes_over_finished_background_runs_and_never_guesses(cli, model):
    first, second = pause(cli, model([ASK])), pause(cli, model([ASK]))
    cli.run("watch", "Check", "--rounds", 1, *model([]).flags, status=0)

    assert "runs --status waiting" in cli.run("resume", "last", "Monday", status=2).stderr
    cli.json("resume", second, "Monday")
    cli.run("batch", cli.write("rows.csv", "task\nWork\n"), "--output", "out.jsonl", *model([]).flags, status=0)
    assert cli.json("resume", "last", "Tuesday")["run_id"] == first


def test_resume_last_follows_up_the_users_newest_run_though_an_older_one_waits(cli, model):
    pause(cli, model([ASK]))
    newest = cli.json("run", "Work", *model([]).flags)["run_id"]

    assert cli.json("resume", "last", "Once more")["run_id"] == newest
