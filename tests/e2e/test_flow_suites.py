"""`tabwright test`, the example tests and the JSON Schema."""

import json
import re
import signal
import subprocess
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml
from harness import PROGRAM, ROOT, wait_until

EXAMPLES = ROOT / "examples" / "flows"
SCHEMA = ROOT / "docs" / "flow.schema.json"


def test_the_examples_pass_with_no_model(cli):
    summary = cli.json("test", EXAMPLES, "--jobs", 2, status=None, env={"OPENAI_API_KEY": None})
    assert [test["text"] for test in summary["tests"] if test["status"] != "passed"] == []
    assert summary["passed"] == len([path for path in EXAMPLES.rglob("*.yaml") if path.name != "login.yaml"])


def test_a_scripted_test_fails_when_another_guard_is_expected(cli):
    text = (EXAMPLES / "guards" / "error.yaml").read_text().replace("../site", str(EXAMPLES / "site"))
    cli.write("wrong.yaml", text.replace("guard: error", "guard: page"))
    failure = cli.json("test", "wrong.yaml", status=1)["tests"][0]["failure"]
    assert "click skipped, guard page" in failure["expected"] and "click skipped, guard error" in failure["actual"]


def test_a_suite_logs_in_once_isolates_its_tests_and_reports_each_outcome(cli, site):
    site.pages["/login"] = "<button onclick=\"document.cookie = 'user=kim'; report('login')\">Log in</button>"
    site.pages["/"] = """<p id="p"></p><input aria-label="Id" onchange="report(value)">
    <script>p.textContent = `[${document.cookie}]`; document.cookie = 'seen=1'</script>"""
    head = "version: 1\ntimeout: 0s\nlogin: login.yaml\nurl: /\n"
    cli.write("t/login.yaml", "version: 1\nurl: /login\nsteps:\n- click: Log in\n")
    for name in "ab":
        cli.write(
            f"t/{name}.yaml", head + "steps:\n- expect: '[user=kim]'\n- input: Id\n  text: $run_id\n- send_keys: Tab\n"
        )
    cli.write("t/c.yaml", head + "name: 'Shows <b> & # \"x\"'\nsteps:\n- expect: Welcome\n")
    cli.write("t/d.yaml", head + "steps:\n- expcet: Welcome\n")
    cli.write("t/compose.yml", "services: {}\n")

    flags = ["--url", site.origins["A"], "--jobs", 2, "--tap", "--junit", "out/junit.xml", "--reports", "out"]
    tap = cli.run("test", "t", *flags, status=1).stdout

    assert site.events.count("login") == 1 and len(set(site.events)) == 3
    points = [line for line in tap.splitlines() if not line.startswith(" ")]
    assert points == [
        "TAP version 13",
        "1..4",
        "ok 1 - a.yaml",
        "ok 2 - b.yaml",
        'not ok 3 - Shows <b> & \\# "x"',
        "not ok 4 - d.yaml",
    ]
    assert yaml.safe_load(tap.split("  ---\n")[1].split("  ...\n")[0])["actual"].startswith("[user=kim]")
    suite = ElementTree.parse(cli.folder / "out/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "1", "1"]
    assert "expected: Welcome" in suite.find("testcase/failure").text
    assert 't/d.yaml:6: unknown step "expcet"' in suite.find("testcase/error").text
    [report] = (cli.folder / "out").glob("c-*.html")
    assert "Welcome" in report.read_text()


def test_a_pass_on_retry_is_flaky(cli, site):
    class Flaky(dict):
        def __getitem__(self, path):
            return "Ready" if site.requests.count("/") > 1 else "Busy"

    site.pages = Flaky({"/": ""})
    cli.write("t.yaml", "version: 1\ntimeout: 0s\nsteps:\n- expect: Ready\n")
    summary = cli.json("test", "t.yaml", "--url", site.origins["A"], "--retries", 2, "--repeat", 2)
    assert [(test["status"], test["attempts"]) for test in summary["tests"]] == [("flaky", 2), ("passed", 1)]


def test_filters_and_shards_split_the_tests(cli):
    for name in ["cart-a", "cart-b", "cart-c", "search"]:
        cli.write(f"t/{name}.yaml", "version: 1\nsteps:\n- expect: {that: a, is: a}\n")

    def names(*flags):
        return [test["name"] for test in cli.json("test", "t", "--no-journal", *flags)["tests"]]

    assert names("--filter", "CART", "--shard", "1/2") == ["cart-a.yaml", "cart-c.yaml"]
    assert names("--filter", "cart-.", "--shard", "2/2") == ["cart-b.yaml"]
    assert "no test matches" in cli.run("test", "t", "--filter", "checkout", status=2).stderr
    assert "K/N" in cli.run("test", "t", "--shard", "3/2", status=2).stderr


def test_a_served_folder_shows_nothing_hidden_or_outside_it(cli):
    cli.write(
        "site/index.html", '<form method="post" action="docs"><input name="a" value="b"><button>Go</button></form>'
    )
    cli.write("site/docs/index.html", "<p>Manual</p>")
    cli.write("site/.env", "private")
    (cli.folder / "site/link.txt").symlink_to(cli.write("outside.txt", "private"))
    statuses = "Promise.all(['/.env', '/link.txt', '/..%2foutside.txt'].map(async (path) => (await fetch(path)).ok))"
    steps = f'- click: Go\n- expect: Manual\n- expect: {{url: /docs/}}\n- evaluate: "{statuses}"\n  as: ok\n'
    result = cli.json("replay", cli.write("t.yaml", f"version: 1\nserve: site\nsteps:\n{steps}"))
    assert json.loads(result["values"]["ok"]) == [False] * 3


def test_an_interrupted_suite_says_what_did_not_run(cli, site):
    site.pages["/"] = "<p>Waiting</p>"
    cli.write("t.yaml", "version: 1\ntimeout: 5m\nsteps:\n- expect: Never\n")
    process = cli.start("test", "t.yaml", "--url", site.origins["A"], "--repeat", 3, "--json", "--junit", "j.xml")
    wait_until(lambda: "/" in site.requests)
    process.send_signal(signal.SIGINT)
    summary = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, summary["success"], summary["not_run"]) == (130, False, 3)
    assert "3 not run" in ElementTree.parse(cli.folder / "j.xml").find(".//error").get("message")


def test_the_ci_recipe_of_the_docs_runs_every_test_once_and_keeps_its_results(cli, site):
    section = (ROOT / "docs/reference/testing.md").read_text().partition("## In CI")[2]
    blocks = dict(re.findall(r"```(yaml|json)\n(.*?)```", section.partition("\n## ")[0], re.DOTALL))
    job = yaml.safe_load(blocks["yaml"])["jobs"]["flows"]
    [step] = [step for step in job["steps"] if "run" in step]
    cli.write("flows/secrets.json", blocks["json"].replace("staging.shop.example", "127.0.0.1"))
    site.pages["/in"] = '<input aria-label="Password" onchange="report(value)">'
    head = "version: 1\ntimeout: 0s\nurl: https://shop.example/in\nsteps:\n"
    cli.write("flows/a.yaml", head + "- input: Password\n  text: <secret>password</secret>\n- send_keys: Tab\n")
    cli.write("flows/b.yaml", head + "- expect: Welcome\n")
    env = {**cli.env, **dict(zip(step["env"], [site.origins["A"], "hunter-7731"], strict=True))}
    env["PATH"] = f"{PROGRAM.parent}:{env['PATH']}"

    outcomes = []
    for shard in job["strategy"]["matrix"]["shard"]:
        command = step["run"].replace("${{ matrix.shard }}", str(shard))
        status = subprocess.run(["sh", "-ec", command], cwd=cli.folder, env=env, timeout=120).returncode
        results = cli.folder / job["steps"][-1]["with"]["path"]
        [case] = ElementTree.parse(results / "junit.xml").iter("testcase")
        outcomes.append((status, case.get("name"), len(list(results.glob("*.html")))))

    assert outcomes == [(0, "a.yaml", 0), (1, "b.yaml", 1)] and site.events == ["hunter-7731"]


def test_the_published_schema_is_the_programs_own(cli):
    assert json.loads(cli.run("test", "--schema", status=0).stdout) == json.loads(SCHEMA.read_text()), (
        "run: tabwright test --schema > docs/flow.schema.json"
    )


def test_the_schema_takes_the_examples_and_refuses_mistakes():
    schema = json.loads(SCHEMA.read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for path in EXAMPLES.rglob("*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    for step in ["clik: A", "click: {buton: A}", "{input: A, txt: b}", "{capture: A}", "expect: {count: many}"]:
        with pytest.raises(jsonschema.ValidationError):
            validator.validate(yaml.safe_load(f"version: 1\nsteps:\n- {step}"))
