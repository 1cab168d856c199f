"""What vendors refuse, hide from the model or bill for, played on loopback."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from vendors import Anthropic, Azure, Chat, Google, Ollama, Vendor, done, text_in


def run(cli, vendor, provider, model, *flags, status=0):
    reach = ["--provider", provider, "--model", model, "--base-url", vendor.url]
    return cli.run("run", "Finish.", *reach, *flags, env={"AZURE_OPENAI_API_KEY": "azure-key"}, status=status)


def nodes(value):
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from nodes(child)


def asks_for_reasoning(body):
    return any({"thinking", "reasoning", "trace"} & set(node.get("properties", ())) for node in nodes(body))


@pytest.mark.parametrize(
    ("provider", "api", "model", "asks"),
    [
        ("anthropic", Anthropic(), "claude-sonnet-5-5", False),
        ("openrouter", Chat(), "anthropic/claude-opus-5.6", False),
        ("openai", Chat(), "bedrock/us.anthropic.claude-haiku-6", False),
        ("anthropic", Anthropic(), "claude-sonnet-4-5", True),
    ],
)
def test_a_model_that_thinks_natively_is_not_asked_to_write_it_out(cli, provider, api, model, asks):
    verdict = {"evidence": "The page says so.", "verdict": True}
    with Vendor(api, [done(), (verdict, "complete")]) as vendor:
        result = json.loads(run(cli, vendor, provider, model, "--judge", "--json").stdout)

    step, judgement = vendor.bodies
    assert asks_for_reasoning(step) == ('"thinking"' in text_in(step)) == asks
    assert not asks_for_reasoning(judgement) and "reasoning" not in text_in(judgement)
    assert result["judge"] == {"verdict": True, "reasoning": "The page says so.", "failure_reason": ""}


def test_a_judge_that_refuses_is_asked_once_and_the_user_is_told(cli):
    with Vendor(Anthropic(), [done(), (None, "refused")]) as vendor:
        shown = run(cli, vendor, "anthropic", "claude-sonnet-5-5", "--judge").stderr

    assert "judge gave no verdict" in shown and "reasoning_extraction" in shown and len(vendor.bodies) == 2


def test_a_refused_request_goes_to_the_fallback_model(cli):
    with Vendor(Chat(), [(None, "refused"), done()]) as vendor:
        assert "I will not." in run(cli, vendor, "openai", "first", "--fallback-model", "second").stderr

    assert [body["model"] for body in vendor.bodies] == ["first", "second"]


def test_a_refused_extraction_is_not_sent_again(cli, site):
    site.pages["/"] = "<p>Hello</p>"
    extract = [{"extract": {"query": "all"}}], "complete"
    with Vendor(Chat(), [extract, (None, "refused"), extract, done()]) as vendor:
        shown = run(cli, vendor, "openai", "any", "--url", site.origins["A"]).stderr

    assert shown.count("I will not.") == 2 and len(vendor.bodies) == 4


@pytest.mark.parametrize(
    ("provider", "api", "model", "in_prompt"),
    [
        ("ollama", Ollama(), "qwen3", True),
        ("llama.cpp", Chat(), "any", True),
        ("vllm", Chat(), "any", True),
        ("openai", Chat(), "served-by-anything", True),
        ("openai", Chat(), "gpt-6.2-sol", False),
    ],
)
def test_an_output_schema_is_spelled_out_where_the_server_hides_it(cli, provider, api, model, in_prompt):
    field = {"type": "number", "description": "In euro cents"}
    cli.write("schema.json", json.dumps({"type": "object", "properties": {"net_price": field}}))
    with Vendor(api, [([{"done": {"data": {}, "success": True}}], "complete")]) as vendor:
        run(cli, vendor, provider, model, "--output-schema", "schema.json")

    messages = text_in(vendor.bodies[0]["messages"])
    assert ("net_price" in messages, "In euro cents" in messages) == (in_prompt, in_prompt)


def test_gemini_gets_no_max_items_and_its_vague_error_steps_down(cli):
    def too_complex(body):
        return "responseJsonSchema" in body["generationConfig"] and "Request contains an invalid argument."

    cli.write("schema.json", json.dumps({"type": "array", "items": {"type": "string"}, "maxItems": 2}))
    too_many, enough = ([{"done": {"data": ["Finish"] * count, "success": True}}] for count in (3, 2))
    with Vendor(Google(), [(too_many, "complete"), (enough, "complete")], too_complex) as vendor:
        ended = run(cli, vendor, "google", "gemini-3.8-flash", "--output-schema", "schema.json")

    assert json.loads(ended.stdout) == ["Finish"] * 2
    assert "tools" in vendor.bodies[1] and not any("maxItems" in node for node in nodes(vendor.bodies))


def test_groq_gets_no_required_beside_empty_properties(cli):
    def objection(body):
        return any("required" in node and not node.get("properties") for node in nodes(body)) and "no properties"

    with Vendor(Chat(), [done()], objection) as vendor:
        run(cli, vendor, "groq", "openai/gpt-oss-120b")

    assert len(vendor.bodies) == 1 and "go_back" in json.dumps(vendor.bodies[0]["response_format"])


@pytest.mark.parametrize(
    ("provider", "api", "model"),
    [("azure", Azure(), "gpt-5.6-sol"), ("openrouter", Chat(), "openai/gpt-6.2-sol"), ("openai", Chat(), "gpt-6-luna")],
)
def test_breakpoints_and_a_steady_cache_key_pass_through_gateways(cli, provider, api, model):
    with Vendor(api, [([{"wait": {"seconds": 0}}], "complete"), done()]) as vendor:
        run(cli, vendor, provider, model)

    first, second = vendor.bodies
    assert first["prompt_cache_key"] == second["prompt_cache_key"]
    assert all("prompt_cache_breakpoint" in json.dumps(body["messages"]) for body in vendor.bodies)


@pytest.mark.parametrize("listed", ["", " Supported values are: 'low', 'medium' and 'high'."])
@pytest.mark.parametrize("asked", ["none", "minimal"])
def test_a_refused_effort_becomes_the_lowest_that_the_model_takes(cli, asked, listed):
    def objection(body):
        effort = body.get("reasoning_effort")
        return effort in ("none", "minimal") and f"'reasoning_effort' does not support '{effort}'.{listed}"

    with Vendor(Chat(), [done()], objection) as vendor:
        assert "using low" in run(cli, vendor, "openai", "gpt-6.2-sol", "--reasoning-effort", asked).stderr

    assert vendor.bodies[-1]["reasoning_effort"] == "low"


@pytest.mark.parametrize("model", ["claude-sonnet-5-6", "claude-opus-5-6", "gpt-6.3-astra"])
def test_the_newest_models_have_a_price(cli, model):
    provider, api = ("openai", Chat()) if model.startswith("gpt") else ("anthropic", Anthropic())
    with Vendor(api, [done()]) as vendor:
        assert json.loads(run(cli, vendor, provider, model, "--max-cost", "1", "--json").stdout)["usage"]["cost"] > 0


def test_a_price_holds_from_its_day_on(cli):
    today = datetime.now(UTC).date()
    changes = {str(today + timedelta(days)): {"input": rate, "output": 0} for days, rate in ((2, 9), (0, 3), (-9, 2))}
    cli.write("prices.json", json.dumps({"any": {"input": 1, "output": 0, "from": changes}}))
    with Vendor(Chat(), [done()]) as vendor:
        result = json.loads(run(cli, vendor, "openai", "any", "--prices", "prices.json", "--json").stdout)

    assert result["usage"]["cost"] == pytest.approx(100 * 3e-6)


def test_vision_that_cannot_be_had_is_said(cli):
    with Vendor(Chat(), [done()]) as vendor:
        assert "takes no images" in run(cli, vendor, "deepseek", "deepseek-flash", "--vision", "on").stderr


def test_an_error_about_provisioning_does_not_switch_images_off(cli, site):
    site.pages["/"] = "<p>Hello</p>"
    with Vendor(Chat(), [], lambda body: "No provisioned throughput is left.") as vendor:
        run(cli, vendor, "openai", "gpt-6.2-sol", "--vision", "on", "--url", site.origins["A"], status=3)

    assert len(vendor.bodies) == 1


def test_doctor_sends_a_real_step_and_says_what_it_cost(cli):
    def check(vendor, status):
        report = cli.json("doctor", "--model", "gpt-6.2-sol", "--base-url", vendor.url, status=status)
        return next(check["text"] for check in report["checks"] if check["name"] == "model")

    with Vendor(Chat(), [done(), done(), ([{"fly": {}}], "complete")]) as vendor:
        run(cli, vendor, "openai", "gpt-6.2-sol")
        assert "100 tokens in, 10 out, $0.0002" in check(vendor, 0)
        assert "fly" in check(vendor, 3)

    real, rehearsed, _ = vendor.bodies
    assert (rehearsed["messages"][0], rehearsed["response_format"]) == (real["messages"][0], real["response_format"])
    assert "Travel kettle" in text_in(rehearsed)
