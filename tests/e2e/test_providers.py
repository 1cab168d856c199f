"""Each provider's request, replies and errors, in one run against a server that plays its API."""

import itertools
import json
import re

import jsonschema
import pytest
import vendors
from kit.model import strict_mode_fault
from vendors import KEY, Anthropic, Azure, AzureResponses, Chat, Google, Ollama, Responses, Vendor, done

# Provider, model (None for its default), its API, its key's variable, and its address's variable.
PROVIDERS = [
    ("openai", None, Chat(), "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    ("openai", "gpt-6-astra", Responses(), "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    ("azure", None, Azure(), "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
    ("azure", "gpt-5.3-codex", AzureResponses(), "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
    ("anthropic", None, Anthropic(), "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    ("google", None, Google(), "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
    ("google", "gemini-flash-latest", vendors.GoogleBeta(), "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
    ("browser-use", "bu-4.0", vendors.BrowserUse(), "BROWSER_USE_API_KEY", "BROWSER_USE_LLM_URL"),
    ("browser-use", None, vendors.FirstBrowserUse(), "BROWSER_USE_API_KEY", "BROWSER_USE_LLM_URL"),
    ("bedrock", None, vendors.Bedrock(), "AWS_BEARER_TOKEN_BEDROCK", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
    ("vertex", None, vendors.VertexGemini(), None, "GOOGLE_VERTEX_BASE_URL"),
    ("vertex", "claude-sonnet-5-5", vendors.VertexClaude(), None, "GOOGLE_VERTEX_BASE_URL"),
    ("openrouter", None, Chat(["reasoning"]), "OPENROUTER_API_KEY", None),
    ("deepseek", None, Chat(["thinking"]), "DEEPSEEK_API_KEY", None),
    ("groq", None, Chat(), "GROQ_API_KEY", None),
    ("dashscope", None, Chat(["enable_thinking"]), "DASHSCOPE_API_KEY", None),
    ("ark", None, Chat(["thinking"]), "ARK_API_KEY", None),
    ("ollama", "gemma3", Ollama(), "OLLAMA_API_KEY", "OLLAMA_HOST"),
    ("llama.cpp", None, Chat(), "LLAMA_API_KEY", None),
    ("vllm", "served", Chat(), "VLLM_API_KEY", None),
    ("lmstudio", "loaded", Chat(), "LM_API_TOKEN", None),
]
TEXT_ONLY = ("deepseek", "groq")
each_provider = pytest.mark.parametrize("entry", PROVIDERS, ids=lambda entry: f"{entry[0]}-{entry[1] or 'default'}")


def reach(entry, vendor):
    """The address, flags and variables that lead to this vendor."""
    provider, model, _, key_variable, url_variable = entry
    url = vendor.url + ("/v1" if provider == "openai" or not url_variable else "")
    flags = [
        "--provider",
        provider,
        *(["--model", model] if model else []),
        *([] if url_variable else ["--base-url", url]),
    ]
    env = (
        {key_variable: KEY} if key_variable else {"VERTEX_TOKEN_COMMAND": f"echo {KEY}", "GOOGLE_CLOUD_PROJECT": "shop"}
    )
    return url, flags, env | ({url_variable: url} if url_variable else {})


def write(name):
    return [{"write_file": {"file_name": f"{name}.txt", "content": "x"}}]


@each_provider
def test_a_provider_is_spoken_to_as_its_sdk_would(cli, site, entry):
    provider, _, api, *_ = entry
    site.pages["/"] = "<p>Hello</p>"
    useless = [(None if finish == "empty" else write(finish), finish) for finish in api.finishes]
    with Vendor(api, [429, 503, *useless, (write("complete"), "complete")]) as vendor:
        url, flags, env = reach(entry, vendor)
        flags += ["--temperature", "0.5", "--reasoning-effort", "low", "--vision", "on"]
        flags += ["--url", site.origins["A"], "--workspace", "files", "--events", "--json"]
        ended = cli.run("run", "Write a file.", *flags, env=env, status=3)
        events = [json.loads(line) for line in ended.stderr.splitlines() if line.startswith("{")]
        replies = [event for event in events if event["type"] == "model_reply"]
        our_head, our_body = vendor.heads[-1], vendor.bodies[-1]
        if api.call:
            with pytest.raises(api.key_error, match="The vendor dislikes"):
                api.call(url, replies[0]["model"])
            assert our_head == vendor.heads[-1]

    jsonschema.Draft202012Validator.check_schema(api.check(our_body))
    assert bool(re.search(r"/9j/|iVBOR", json.dumps(our_body))) == (provider not in TEXT_ONLY)
    assert [reply["finish"] for reply in replies] == [*api.finishes, "complete"]
    assert all(api.usage.items() <= reply["usage"].items() for reply in replies)
    assert [path.name for path in (cli.folder / "files").glob("*.txt")] == ["complete.txt"]
    assert "The vendor dislikes" in ended.stdout
    assert KEY not in ended.stdout + ended.stderr
    assert not any(KEY.encode() in path.read_bytes() for path in cli.home.rglob("*") if path.is_file())


@each_provider
def test_a_task_is_finished_over_each_wire_and_a_refusal_ends_the_next(cli, site, entry):
    api = entry[2]
    site.pages["/"] = (
        """<button onclick="report('subscribed'); this.outerHTML = 'Your code is K' + 69 * 71">Join</button>"""
    )

    def click(text):
        return [{"click": {"index": int(re.search(r"\[(\d+)\]<button[^\n]*\s*Join", text)[1])}}]

    def answer(text):
        return done(re.search(r"Your code is K\d+", text)[0])[0]

    with Vendor(api, [(click, "complete"), (answer, "complete"), (None, "refused"), done()]) as vendor:
        _, flags, env = reach(entry, vendor)
        result = cli.json("run", "Join, and give the code.", "--url", site.origins["A"], *flags, env=env)
        assert (result["text"], site.events) == ("Your code is K4899", ["subscribed"])
        if api.refusal:
            assert api.refusal in cli.run("run", "Join.", *flags, env=env, status=3).stdout
            assert len(vendor.bodies) == 3


@pytest.mark.parametrize(("model", "api"), [("gpt-6.2-sol", Chat()), ("gpt-6-astra", Responses())])
def test_openai_finds_the_last_requests_breakpoint_in_the_next(cli, model, api):
    def cached_prefixes(body):
        parts = (body.get("messages") or body["input"])[-1]["content"]
        texts = [part["text"] for part in parts]
        return [texts[: end + 1] for end, part in enumerate(parts) if "prompt_cache_breakpoint" in part]

    with Vendor(api, [(write(n), "complete") for n in range(4)]) as vendor:
        cli.run("run", "Write files.", "--model", model, env={"OPENAI_BASE_URL": vendor.url}, status=3)

    assert len(vendor.bodies) == 5
    for earlier, later in itertools.pairwise(vendor.bodies):
        assert cached_prefixes(earlier)[-1] in cached_prefixes(later)
        assert json.dumps(later).count("prompt_cache_breakpoint") <= 4
        assert later["prompt_cache_options"] == {"mode": "explicit"}


ITEM = {"type": "object", "properties": {"name": {"type": "string"}, "note": {"type": "string"}}, "required": ["name"]}
CLOSED = {"type": "object", "properties": {"item": {"$ref": "#/$defs/Item"}}, "$defs": {"Item": ITEM}}
MAP = {"type": "object", "additionalProperties": {"type": "number"}}
OPEN = {**CLOSED, "properties": {**CLOSED["properties"], "prices": MAP}}
WITH_MAP = {"item": {"name": "Kettle"}, "prices": {"eu": 24}}


@pytest.mark.parametrize(
    ("provider", "api", "schema", "written"),
    [
        ("openai", Chat(), CLOSED, {"item": {"name": "Kettle", "note": None}}),
        ("openai", Chat(), OPEN, WITH_MAP),
        ("anthropic", Anthropic(), OPEN, WITH_MAP),
        ("google", Google(), OPEN, WITH_MAP),
        ("ollama", Ollama(), OPEN, WITH_MAP),
    ],
    ids=["strict", "beyond-strict", "anthropic", "google", "ollama"],
)
def test_a_users_schema_works_in_each_dialect(cli, provider, api, schema, written):
    cli.write("schema.json", json.dumps(schema))
    with Vendor(api, [([{"done": {"data": written, "success": True}}], "complete")]) as vendor:
        flags = ["--provider", provider, "--model", "claude-opus-5-5", "--base-url", vendor.url]
        result = cli.json("run", "Kettle, 24", *flags, "--output-schema", "schema.json")

    assert result["data"] == {**written, "item": {"name": "Kettle"}}
    sent = api.check(vendor.bodies[0])
    actions = sent["properties"]["action"]["items"]["anyOf"]
    done = next(action["properties"]["done"] for action in actions if "done" in action["properties"])
    data = jsonschema.Draft202012Validator({**done["properties"]["data"], "$defs": sent["$defs"]})
    assert data.is_valid(written)
    assert not data.is_valid({**written, "item": {"name": 1, "note": "n"}})
    if provider == "openai":
        assert vendor.bodies[0]["response_format"]["json_schema"]["strict"] == (schema is CLOSED)
        assert schema is OPEN or strict_mode_fault(sent) is None
