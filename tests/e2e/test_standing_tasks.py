"""What `watch` tells and remembers, and moving a memory between homes."""

import json

import pytest
from harness import ScriptedModel

QUIET = "Checked the tracker. NOTHING_TO_REPORT"


def say(text, **checks):
    return {**checks, "act": [{"done": {"text": text, "success": True}}]}


def watch(cli, server, rounds, *arguments):
    flags = ["--memory", "--every", "1ms", "--rounds", rounds, *server.flags]
    return cli.run("watch", *(arguments or ["Check"]), *flags, status=0).stdout


def test_the_last_report_is_kept_whole_and_quiet_rounds_are_not_stored(cli, model):
    report = "\n".join(f"Ticket {number} is open, and nobody has it." for number in range(400))
    server = model([say(report, system=["No earlier round"]), *[say(QUIET)] * 3])

    assert watch(cli, server, 4) == report + "\n"

    assert report in server.calls[-1].system and "No earlier round" not in server.calls[-1].system
    assert [(entry["kind"], entry["text"]) for entry in cli.json("memory")] == [("report", report)]


class Reporter(ScriptedModel):
    """Tells of each line of the tracker that is in no earlier report."""

    def __init__(self, site, changes):
        super().__init__([], {})
        self.site, self.changes = site, changes

    def play(self, http, request, call, state, schema):
        news = [line.strip() for line in state.splitlines() if "Ticket" in line and line.strip() not in call.system]
        self.site.pages["/"] += self.changes.get(len(self.calls), "")
        self.complete(http, request, self.content(say("\n".join(news) or QUIET), state, schema))


def test_in_ten_rounds_each_change_is_told_once(cli, site):
    site.pages["/"] = "<p>Ticket A is open</p>"
    with Reporter(site, {2: "<p>Ticket B is open</p>", 6: "<p>Ticket C is open</p>"}) as server:
        told = watch(cli, server, 10, "What is new?", "--url", site.origins["A"], "--prompt-mode", "minimal")

    assert told == "Ticket A is open\nTicket B is open\nTicket C is open\n"


def test_each_watch_has_its_own_reports_through_an_outage_and_an_edited_heartbeat(cli, model):
    cli.write("me/HEARTBEAT.md", "Check the kettle")
    watch(cli, model([say("The kettle is cheap."), {"status": 401}, say(QUIET)]), 3, "--context", "me")
    cli.write("me/HEARTBEAT.md", "Check the kettle and the pot")

    watch(cli, model([say(QUIET, not_system=["is cheap"])]), 1, "Check the tracker")
    watch(cli, model([say(QUIET, system=["<earlier_report>\nThe kettle is cheap"])]), 1, "--context", "me")


def test_a_remark_beside_the_all_clear_is_no_news_but_news_beside_it_is(cli, model):
    quiet = [
        QUIET,
        "I looked at every ticket.\n\n**NOTHING_TO_REPORT**",
        "No changes: NOTHING_TO_REPORT.",
        "All as before — HEARTBEAT_OK",
        "NOTHING_TO_REPORT\nThe tracker is as it was.",
    ]
    news = [
        "Ticket A was closed. Otherwise NOTHING_TO_REPORT",
        "Kettle: on sale\nTracker: NOTHING_TO_REPORT",
        "NOTHING_TO_REPORT. However, your account expires.",
        "The page now says NOTHING_TO_REPORT",
        "Ticket A was closed. " * 20 + "NOTHING_TO_REPORT",
    ]

    assert watch(cli, model(list(map(say, quiet + news))), 10) == "".join(f"{text}\n" for text in news)


def test_a_watch_shows_each_warning_once(cli, model):
    cli.write("me/HEARTBEAT.md", "Check the kettle")
    flags = ["--context", "me", "--prompt-mode", "minimal", "--every", "1ms", "--rounds", 2]

    watched = cli.run("watch", *flags, *model([say(QUIET)] * 2).flags, status=0)

    assert (watched.stdout, watched.stderr.count("leaves out HEARTBEAT.md")) == ("", 1)


def without_ids(entries):
    return [{key: value for key, value in entry.items() if key != "id"} for entry in entries]


def test_an_export_is_imported_whole_and_once(cli, model):
    cli.run("memory", "add", "I like 乌龙茶", status=0)
    cli.json("run", "Note", "--memory", *model([{"act": [{"memory_add": {"text": "Tea is in aisle two"}}]}]).flags)
    watch(cli, model([say("Tea is cheap. " * 300)]), 1)
    export = cli.run("memory", "export", status=0).stdout
    entries = json.loads(export)["entries"]
    cli.write("saved.json", json.dumps(json.loads(export), indent=1).replace("\n", "\r\n").encode("utf-16"))
    cli.env["TABWRIGHT_HOME"] = str(cli.folder / "other")

    assert cli.json("memory", "import", "saved.json") == {"imported": 4, "known": 0}
    assert cli.run("memory", "import", "-", input=export).stdout == "Imported 0 entries; 4 were there already.\n"

    assert without_ids(cli.json("memory")) == without_ids(entries)
    assert cli.json("memory", "search", "乌龙")[0]["text"] == "I like 乌龙茶"
    watch(cli, model([say(QUIET, system=["Tea is cheap"])]), 1)


def test_imported_entries_take_their_place_by_date(cli):
    cli.run("memory", "add", "New", status=0)
    cli.write("old.json", '[{"text": "Old", "created": "2020-02-03"}]')

    cli.run("memory", "import", "old.json", status=0)

    new, old = cli.json("memory")
    assert (new["text"], old["kind"], old["created"]) == ("New", "user", "2020-02-03T00:00:00Z")


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ('{"version": 99, "entries": []}', "upgrade"),
        ('{"notes": []}', "memory export"),
        ('[{"text": "Good"},\n{"text"}]', "line 2"),
        ('["Bare", {"text": "Good"}]', "entry 1: expected an object"),
        ('[{"text": "A", "kind": "note"}, {"text": "Good"}]', "should be user, fact"),
        ('[{"text": "A", "created": "03/04/2020"}, {"text": "Good"}]', "should be a date"),
        ('[{"text": 7}, {"text": "Good"}]', "should be text"),
    ],
)
def test_a_faulty_import_names_the_fault_and_adds_nothing(cli, content, advice):
    assert advice in cli.run("memory", "import", cli.write("m.json", content), status=2).stderr
    assert cli.json("memory") == []
