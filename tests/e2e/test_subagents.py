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


LOGIN = """<p id=p></p><button onclick="localStorage.token = 'fresh'">Sign in</button>
<script>p.textContent = `Token: ${localStorage.token}`</script>"""


def test_a_subagent_starts_with_the_logins_in_local_storage(cli, site):
    site.pages["/"] = LOGIN
    a, b = site.origins["A"], site.origins["B"]
    saved = [{"origin": origin, "localStorage": [{"name": "token", "value": "saved"}]} for origin in (a, b)]
    cli.write("files/login.json", json.dumps({"cookies": [], "origins": saved}))
    sign_in = [{"click": {"index": "@Sign in"}}, {"navigate": {"url": "about:blank"}}]
    steps = [{"act": sign_in}, {"act": [start("one", a), start("two", b), {"wait_agents": {}}]}]
    parts = {"Be one": [say("In.")], "Be two": [{"act": [{"read_file": {"file_name": "login.json"}}]}, say("In.")]}
    flags = ["--url", a, "--workspace", "files", "--storage-state", "files/login.json", "--subagents", 2]

    with Troupe(steps, parts) as model:
        cli.json("run", "Lead", *flags, *model.flags)

    assert "Token: fresh" in model.asked["Be one"][0]
    assert "Token: saved" in model.asked["Be two"][0]
    assert "it holds credentials" in model.asked["Be two"][1]


def test_a_subagent_gets_a_profiles_login_for_a_site_that_its_parent_has_not_opened(cli, site, model):
    site.pages["/"] = LOGIN
    url = site.origins["A"]
    first = model([{"act": [{"click": {"index": "@Sign in"}}]}])
    cli.json("run", "Sign in", "--url", url, "--profile", "profile", *first.flags)

    with Troupe([{"act": [start("one", url), {"wait_agents": {}}]}], {"Be one": [say("In.")]}) as troupe:
        cli.json("run", "Lead", "--profile", "profile", "--subagents", 1, *troupe.flags)

    assert "Token: fresh" in troupe.asked["Be one"][0]


def test_a_subagent_is_bound_by_the_rules_and_knows_who_writes(cli, site):
    site.pages["/"] = "<p>Tracker</p>"
    cli.write("me/AGENTS.md", "Never close an issue without asking.")
    cli.write("me/SOUL.md", "Talk like a pirate.")
    steps = [{"not_system": ["cannot ask the user"], "act": [start("one", site.origins["A"]), {"wait_agents": {}}]}]
    flags = ["--context", "me", "--owner", "kim", "--sender", "bob", "--cite", "--subagents", 1]

    with Troupe(steps, {"Be one": [say("Seen.")]}) as model:
        cli.json("run", "Lead", *flags, *model.flags)

    [asked] = model.asked["Be one"]
    for part in ("Never close an issue without asking.", "cannot ask the user", "not the owner", "[citation:"):
        assert part in asked
    assert "pirate" not in asked and "unless the request says otherwise" not in asked and model.faults == []


def note(text, **more):
    return {"write_file": {"file_name": "outputs/notes.md", "content": text, **more}}


def test_of_two_subagents_that_write_one_file_the_second_is_refused_and_no_text_is_lost(cli, site):
    site.pages["/"] = "<p>Docs</p>"
    names = ("one", "two")
    steps = [{"act": [*(start(name, site.origins["A"]) for name in names), {"wait_agents": {}}]}]
    parts = {f"Be {name}": [{"act": [note(f"By {name}")]}, say("Noted.")] for name in names}

    with Troupe(steps, parts) as model:
        cli.json("run", "Lead", "--workspace", "files", "--subagents", 2, *model.flags)

    kept = (cli.folder / "files/outputs/notes.md").read_text().split()[1]
    [other] = set(names) - {kept}
    assert "ok: Wrote outputs/notes.md" in model.asked[f"Be {kept}"][1]
    assert f'failed: outputs/notes.md has text from the agent "{kept}"' in model.asked[f"Be {other}"][1]


def test_a_file_can_be_replaced_once_the_other_agents_text_has_been_read(cli, site):
    site.pages["/"] = "<p>Docs</p>"
    steps = [
        {"act": [note("Lead"), note("Lead again"), start("one", site.origins["A"]), {"wait_agents": {}}]},
        {"not_told": ["failed"], "act": [note("Blind")]},
        {"told": ['agent "one"'], "act": [{"read_file": {"file_name": "./outputs/notes.md"}}]},
        {"told": ["Lead again\nAdded"], "act": [note("Merged")]},
    ]

    with Troupe(steps, {"Be one": [{"act": [note("Added", append=True)]}, say("Noted.")]}) as model:
        cli.json("run", "Lead", "--workspace", "files", "--subagents", 1, *model.flags)

    assert model.faults == [] and (cli.folder / "files/outputs/notes.md").read_text() == "Merged\n"


def test_the_log_has_each_subagents_task_message_and_report(cli, site):
    site.pages["/"] = "<p>Docs</p>"
    task = "Be one, " + "and be thorough, " * 20 + "to the end."
    create = {"create_agent": {"name": "one", "task": task, "url": site.origins["A"]}}
    again = {"send_message": {"name": "one", "message": "Look again"}}
    steps = [{"act": [create, {"wait_agents": {}}, again, {"wait_agents": {}}]}]

    with Troupe(steps, {task: [say("First look.")], "Look again": [say("Second look.")]}) as model:
        cli.json("run", "Lead", "--subagents", 1, *model.flags)

    log = cli.run("runs", "show", status=0).stdout
    for line in (f"task      one: {task}", "report    one: First look.", "task      one: Look again"):
        assert f"  {line}\n" in log
