"""Subagents as the person at the terminal sees them."""

import json
import signal

import pytest
from harness import ScriptedModel, wait_until
from kit.model import text_of
from kit.state import browser_state


class Lead(ScriptedModel):
    """Plays its steps to the top agent, and answers for any subagent at once."""

    def play(self, http, request, call, state, schema):
        if not call.message.startswith("<user_request>\nRead the price"):
            return super().play(http, request, call, state, schema)
        self.calls.remove(call)
        done = {"act": [{"done": {"text": "The kettle costs 24.50.", "success": True}}]}
        self.complete(http, request, self.content(done, state, schema))


def test_a_subagent_shows_in_the_live_view_the_result_and_the_report(cli, site):
    site.pages["/"] = "<p>Kettle 24.50</p>"
    create = {"create_agent": {"name": "scout", "task": "Read the price", "url": site.origins["A"]}}
    steps = [
        {"act": [create, {"wait_agents": {}}]},
        {"told": ["scout succeeded"], "act": [{"done": {"text": "24.50", "success": True}}]},
    ]
    with Lead(steps, {}) as model:
        run = cli.run("run", "Price it", *model.flags, "--subagents", "1", "--json", status=0)
    report = cli.folder / "report.html"
    cli.run("report", "last", "--output", report, status=0)

    result = json.loads(run.stdout)
    assert model.faults == []
    assert result["ungrounded"] == []
    assert result["usage"]["input_tokens"] == 300
    assert [(s["name"], s["usage"]["input_tokens"]) for s in result["subagents"]] == [("scout", 100)]
    assert any("scout" in line and "Step 1" in line for line in run.stderr.splitlines()), run.stderr
    assert "Kettle 24.50" in report.read_text()


class Troupe(ScriptedModel):
    """Plays its steps to the top agent, and to each subagent those that go by its task."""

    def __init__(self, steps, parts):
        super().__init__(steps, {})
        self.parts = parts
        self.asked = {task: [] for task in parts}

    def serve(self, http, body):
        request = json.loads(body)
        message = text_of(request, system=False)
        task = message.splitlines()[1]
        if task not in self.parts:
            return super().serve(http, body)
        self.asked[task].append(text_of(request, system=True) + message)
        step = self.parts[task][len(self.asked[task]) - 1]
        if step is None:
            return self.closing.wait()
        schema = request["response_format"]["json_schema"]["schema"]
        return self.complete(http, request, self.content(step, browser_state(message), schema))


def start(name, url):
    return {"create_agent": {"name": name, "task": f"Be {name}", "url": url}}


def say(text):
    return {"act": [{"done": {"text": text, "success": True}}]}


def test_a_subagent_has_its_parents_skills_and_runs_their_flows_in_its_own_tabs(cli, site):
    site.pages["/"] = '<button onclick="report(location.search)">Pay</button>'
    cli.write("skills/pay/SKILL.md", "---\ndescription: Pay a bill.\n---\nRun the flow now.")
    cli.write("skills/pay/flows/now.yaml", "version: 1\nsteps:\n- click: Pay\n- ask: Sure?\n  as: sure\n")
    cli.write("skills/hidden/SKILL.md", "---\ndescription: Wipe it.\ndisable-model-invocation: true\n---\n")
    actions = [{"read_skill": {"name": "pay"}}, {"run_flow": {"name": "pay", "flow": "now"}}]
    steps = [{"act": [start("payer", site.origins["A"] + "/?payer"), {"wait_agents": {}}]}]

    with Troupe(steps, {"Be payer": [{"act": actions}, say("Paid.")]}) as model:
        cli.json("run", "Lead", "--url", site.origins["A"], "--skills", "skills", "--subagents", 1, *model.flags)

    first, second = model.asked["Be payer"]
    assert "- pay: Pay a bill." in first and "Wipe it" not in first and "<browser_rules>" not in first
    assert "Run the flow now." in second and "a subagent cannot ask" in second
    assert site.events == ["?payer"]


def test_a_subagents_script_has_its_own_tabs_and_state_and_can_finish(cli, site):
    site.pages["/"] = """<button onclick="report(location.search); this.after('Paid')">Pay</button>"""
    code = "await click('Pay'); await expect('Paid'); await done(`Mine is ${state.mine}.`)"
    steps = [
        {"act": [{"script": {"code": "state.mine = 1"}}]},
        {"act": [start("payer", site.origins["A"] + "/?payer"), {"wait_agents": {}}]},
        {"told": ["Mine is undefined"]},
    ]
    with Troupe(steps, {"Be payer": [{"act": [{"script": {"code": code}}]}]}) as model:
        cli.json("run", "Lead", "--url", site.origins["A"], "--subagents", 1, *model.flags)

    assert model.faults == []
    assert site.events == ["?payer"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_resumed_run_is_told_what_became_of_each_subagent(cli, site, stop):
    site.pages["/"] = "<p>Kettle 24.50</p><button onclick=\"report('paid')\">Pay</button>"
    url = site.origins["A"]
    news = [
        'Subagent reader is gone.*"Be reader".*succeeded.*It is 24.50',
        'Subagent payer is gone.*"Be payer".*stopped before it finished.*the last: Clicked.*Pay',
    ]
    steps = [
        {"act": [start("reader", url), {"wait_agents": {}}, start("payer", url), {"wait_agents": {}}]},
        {"heard": news, **say("Over.")},
    ]
    parts = {"Be reader": [say("It is 24.50")], "Be payer": [{"act": [{"click": {"index": "@Pay"}}]}, None]}

    with Troupe(steps, parts) as model:
        process = cli.start("run", "Lead", "--subagents", 2, *model.flags)
        wait_until(lambda: len(model.asked["Be payer"]) == 2)
        process.send_signal(stop)
        process.communicate()
        cli.run("resume", "last")

    assert model.faults == [] and len(model.calls) == 2 and site.events == ["paid"]
