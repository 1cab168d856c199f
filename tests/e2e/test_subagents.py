"""Subagents as the person at the terminal sees them."""

import json

from harness import ScriptedModel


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
