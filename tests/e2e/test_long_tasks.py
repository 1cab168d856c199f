"""History that stays inside the model's window, and the budgets that stop a run."""

import json
import os

import pytest
from harness import ScriptedModel

COUNTER = """<p id=c>Count 0</p><button onclick="c.textContent = 'Count ' + ++window.n">Add</button>
<script>window.n = 0</script>"""
OVERFLOW = "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens."


def click(number):
    memory = f"note-{number}-" + "m" * 900
    return {"raw": '{"memory": "' + memory + '", "action": [{"click": {"index": {{@Add}}}}]}'}


@pytest.fixture
def run(cli, site):
    site.pages["/"] = COUNTER
    return lambda server, *flags, status=0: cli.json(
        "run", "Count", "--url", site.origins["A"], *server.flags, *flags, status=status
    )


def history(call):
    return call.message.partition("</agent_history>")[0]


def test_old_steps_are_summarised_in_batches_and_the_history_only_grows_in_between(run, model):
    server = model([click(n) for n in range(30)], {"told": ["note-"], "reply": "Counted a lot."})

    result = run(server, "--context-window", "16000", "--flash")

    histories = [history(call) for call in server.calls]
    rewrites = sum(not b.startswith(a) for a, b in zip(histories, histories[1:], strict=False))
    assert result["success"] and result["steps"] == 31
    assert 2 <= rewrites <= 5
    assert rewrites == len(server.received) - len(server.calls)
    assert "<compacted_memory>\nCounted a lot." in histories[-1]
    assert "note-0-" not in histories[-1] and "note-29-" in histories[-1]
    assert len({(call.system, call.schema) for call in server.calls}) == 1
    assert not any("loop" in call.message for call in server.calls)


class NoSummaries(ScriptedModel):
    """Fails each call for a summary. If `for_good`, it fails all calls from the first of those on."""

    def __init__(self, steps, for_good):
        super().__init__(steps, {})
        self.for_good, self.refused = for_good, 0

    def serve(self, http, body):
        if b"Summarise this" in body or (self.for_good and self.refused):
            self.refused += 1
            return self.refuse(http, 402, "No credit is left")
        return super().serve(http, body)


def test_an_outage_during_a_summary_loses_no_history(cli, run, model):
    with NoSummaries([click(n) for n in range(30)], for_good=True) as server:
        run(server, "--context-window", "16000", "--flash", status=3)

    mended = model([{"told": ["Counted a lot"]}], {"told": ["note-0-"], "reply": "Counted a lot."})
    assert cli.json("resume", "last", *mended.flags)["success"]


def test_a_model_that_fails_only_at_summaries_still_has_its_history_cut(run):
    with NoSummaries([click(n) for n in range(14)], for_good=False) as server:
        assert run(server, "--context-window", "16000", "--flash")["success"]

    assert "dropped with no summary" in history(server.calls[-1])
    assert "note-0-" not in history(server.calls[-1])


def test_a_plan_that_is_written_out_again_keeps_its_place(run, model):
    def step(item):
        reply = {"plan_update": ["Find", "Note"], "current_plan_item": item, "action": [{"scroll": {}}]}
        return {"raw": json.dumps(reply)}

    assert run(model([step(0), step(1), {"told": [r"\[x\] 0: Find", r"\[>\] 1: Note"]}]))["success"]


def test_an_overflow_shortens_the_request_and_tries_again(run, model):
    steps = [*map(click, range(4)), {"status": 400, "error": OVERFLOW}, {"told": ["Four so far"], "page": ["Count 4"]}]
    server = model(steps, {"reply": "Four so far."})

    result = run(server)

    assert result["success"] and result["steps"] == 5
    assert len(server.calls[5].message) < len(server.calls[4].message) / 2


def test_a_window_too_small_for_any_request_is_a_clear_error(run, model):
    server = model([{"status": 400, "error": OVERFLOW}] * 20)

    result = run(server, status=3)

    assert "window" in result["error"] and OVERFLOW in result["error"]
    assert len(server.calls) == 5


def test_the_timeout_stops_a_run_whose_model_stalls(run, model):
    result = run(model([{"think_ms": 100_000}]), "--timeout", "2s", status=1)

    assert result["stop_reason"] == "timeout"
    assert "2 s" in result["text"]


def test_the_cost_budget_grants_no_closing_call_and_keeps_the_notes(cli, run, model):
    prices = cli.write("prices.json", json.dumps({"scripted": {"input": 10_000, "output": 0}}))
    server = model([click(n) for n in range(5)])

    result = run(server, "--prices", prices, "--max-cost", "1.5", status=1)

    assert len(server.calls) == result["steps"] == 2
    assert result["stop_reason"] == "budget" and result["usage"]["cost"] == 2
    assert "note-1-" in result["text"]


def test_a_judge_that_gives_no_verdict_does_not_cost_the_answer(run, model):
    result = run(model([], {"reply": "Hard to say."}), "--judge")

    assert result["success"] and result["judge"]["verdict"] is None


def test_with_no_key_no_browser_is_started(cli):
    browser = cli.write("browser", "#!/bin/sh\ntouch started\n")
    os.chmod(browser, 0o755)

    done = cli.run("run", "Count", "--browser", browser, env={"OPENAI_API_KEY": None}, status=2)

    assert "API_KEY" in done.stderr
    assert not (cli.folder / "started").exists()


def test_skills_answers_and_instructions_outlive_summaries_and_a_follow_up(cli, site, model):
    site.pages["/"] = COUNTER
    cli.write("skills/count/SKILL.md", "---\ndescription: Count.\n---\nNever count past a hundred.")
    cli.write("skills/count/long.md", "Filler. " * 2200 + "Always count aloud.")
    read = [{"read_skill": {"name": "count", **file}} for file in ({}, {"file": "long.md"}, {})]
    ask = {"ask_clarification": {"question": "How fast?"}}
    clicks = [{"raw": click(n)["raw"].replace("m" * 900, "m" * 3900)} for n in range(24)]
    steps = [{"act": read}, {"act": [ask]}, {"status": 401}, *clicks[:12], {}, *clicks[12:]]
    server = model(steps, {"reply": "Counted a lot."})
    flags = ["--url", site.origins["A"], "--skills", "skills", "--clarify", "on", "--flash", *server.flags]

    cli.json("run", "Count", *flags, status=4)
    cli.json("resume", "last", "Slowly", status=3)
    cli.json("resume", "last", "Use both hands")
    first = server.calls[-1].message
    cli.json("resume", "last", "Count on")

    for message in (first, server.calls[-1].message):
        assert "Counted a lot." in message and "<step n=1>" not in message
        for kept in ("Never count past a hundred.", "Always count aloud.", "answered: Slowly", "Use both hands"):
            assert message.count(kept) == 1
    assert all("Always count aloud." in call.message for call in server.calls[1:])
