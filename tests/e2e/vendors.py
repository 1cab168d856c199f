"""Each vendor's API, played on loopback and held to the vendor's own SDK.

`check` validates one of our requests with the SDK's types. `reply` builds a reply, which the SDK's
types validate before it is served. `call` has the SDK send a request of its own, for comparison.
"""

import functools
import json

import anthropic
import botocore.config
import botocore.exceptions
import botocore.session
import botocore.validate
import google.oauth2.credentials
import ollama
import openai
import pydantic
from google import genai
from harness import Loopback

KEY = "vendor-test-key"
AUTH_HEADERS = ("authorization", "api-key", "x-api-key", "x-goog-api-key", "anthropic-version")
adapter_of = functools.cache(pydantic.TypeAdapter)


class Vendor(Loopback):
    """Plays a status, or an answer with its finish, for each request; past the end, a bad key.

    An answer is a list of actions, a whole reply, or a function of the request's text that gives either.
    objection(body) gives the message of a 400, if the vendor would send one.
    """

    def __init__(self, api, script, objection=lambda body: None):
        super().__init__()
        self.api, self.script, self.objection = api, iter(script), objection
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.heads, self.bodies = [], []

    def serve(self, http, body):
        self.heads.append((http.path, {name: http.headers[name] for name in AUTH_HEADERS}))
        self.bodies.append(request := json.loads(body))
        if message := self.objection(request):
            return http.reply(400, json.dumps(self.api.error(400, message)), "application/json")
        step = next(self.script, 401)
        if isinstance(step, int):
            error = self.api.error(step, f"The vendor dislikes {KEY}")
            return http.reply(step, json.dumps(error), "application/json", retry_after_ms="1")
        answer, finish = step
        if callable(answer):
            answer = answer(text_in(request))
        if isinstance(answer, list):
            answer = {"memory": "m", "action": answer}
        http.reply(200, json.dumps(self.api.reply(request, answer, finish)), "application/json")


def text_in(value):
    """Every string of a request's body."""
    if isinstance(value, dict | list):
        return "\n".join(map(text_in, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


def done(text="Finished."):
    return [{"done": {"text": text, "success": True}}], "complete"


def assert_fits(sdk_type, body):
    """Validation drops the keys that the type lacks, so what comes out must equal what went in."""

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        return value if isinstance(value, str) or not hasattr(value, "__iter__") else [plain(item) for item in value]

    assert plain(adapter_of(sdk_type).validate_python(body)) == body


class Chat:
    finishes = ("truncated", "empty")
    usage = {"input_tokens": 100, "cached_tokens": 40, "output_tokens": 10}
    key_error = openai.AuthenticationError
    refusal = "I will not."

    def __init__(self, own_fields=()):
        self.own_fields = own_fields

    def check(self, body):
        assert all(field in body for field in self.own_fields)
        shared = {key: value for key, value in body.items() if key not in self.own_fields}
        assert_fits(openai.types.chat.completion_create_params.CompletionCreateParamsNonStreaming, shared)
        if "tools" in body:
            return body["tools"][0]["function"]["parameters"]
        return body["response_format"]["json_schema"]["schema"]

    def reply(self, request, answer, finish):
        message = {"role": "assistant", "content": None}
        if finish == "refused":
            message["refusal"] = "I will not."
        elif answer and "tools" in request:
            function = {"name": "AgentOutput", "arguments": json.dumps(answer)}
            message["tool_calls"] = [{"id": "1", "type": "function", "function": function}]
        elif answer:
            message["content"] = json.dumps(answer)
        choice = {"index": 0, "message": message, "finish_reason": "length" if finish == "truncated" else "stop"}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        usage["prompt_tokens_details"] = {"cached_tokens": 40}
        body = {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
        openai.types.chat.ChatCompletion.model_validate(body)
        return body

    def error(self, status, message):
        return {"error": {"message": message, "type": "error", "param": None, "code": None}}

    def client(self, url):
        return openai.OpenAI(base_url=url, api_key=KEY, max_retries=0)

    def call(self, url, model):
        self.client(url).chat.completions.create(model=model, messages=[])


class Responses(Chat):
    def check(self, body):
        assert_fits(openai.types.responses.response_create_params.ResponseCreateParamsNonStreaming, body)
        return body["tools"][0]["parameters"] if "tools" in body else body["text"]["format"]["schema"]

    def reply(self, request, answer, finish):
        content = [{"type": "output_text", "text": json.dumps(answer), "annotations": []}] if answer else []
        if finish == "refused":
            content = [{"type": "refusal", "refusal": "I will not."}]
        message = {"type": "message", "id": "2", "role": "assistant", "status": "completed", "content": content}
        if answer and "tools" in request and finish != "refused":
            message = {"type": "function_call", "call_id": "2", "name": "AgentOutput", "arguments": json.dumps(answer)}
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        usage["input_tokens_details"] = {"cached_tokens": 40, "cache_write_tokens": 0}
        usage["output_tokens_details"] = {"reasoning_tokens": 4}
        body = {"id": "1", "object": "response", "created_at": 0, "model": "m", "status": "completed", "error": None}
        body |= {"parallel_tool_calls": False, "tool_choice": "auto", "tools": [], "usage": usage}
        body["output"] = [{"type": "reasoning", "id": "1", "summary": []}, message]
        if finish == "truncated":
            body |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        openai.types.responses.Response.model_validate(body)
        return body

    def call(self, url, model):
        self.client(url).responses.create(model=model, input="")


class Azure(Chat):
    def client(self, url):
        return openai.AzureOpenAI(azure_endpoint=url, api_key=KEY, api_version="2025-04-01-preview", max_retries=0)


class AzureResponses(Azure, Responses):
    pass


class Anthropic(Chat):
    key_error = anthropic.AuthenticationError
    refusal = "reasoning_extraction: I will not."

    def check(self, body):
        assert_fits(anthropic.types.message_create_params.MessageCreateParamsNonStreaming, body)
        assert body["system"][-1]["cache_control"] == {"type": "ephemeral"}
        assert (body["tools"][0]["name"], body["tool_choice"]["type"]) == ("AgentOutput", "auto")
        return body["tools"][0]["input_schema"]

    def reply(self, request, answer, finish):
        content = [{"type": "thinking", "thinking": "{}", "signature": "s"}]
        content += [{"type": "tool_use", "id": "1", "name": "AgentOutput", "input": answer}] if answer else []
        usage = {"input_tokens": 35, "cache_creation_input_tokens": 25, "cache_read_input_tokens": 40}
        body = {"id": "1", "type": "message", "role": "assistant", "model": "m", "content": content}
        body["stop_reason"] = {"refused": "refusal", "truncated": "max_tokens"}.get(finish, "tool_use")
        body["usage"] = {**usage, "output_tokens": 10}
        if finish == "refused":
            body["stop_details"] = {"type": "refusal", "category": "reasoning_extraction", "explanation": "I will not."}
        anthropic.types.Message.model_validate(body)
        return body

    def error(self, status, message):
        return {"type": "error", "error": {"type": "api_error", "message": message}, "request_id": "1"}

    def call(self, url, model):
        client = anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0)
        client.messages.create(model=model, max_tokens=1, messages=[])


class Google(Chat):
    key_error = genai.errors.ClientError
    refusal = "SAFETY"

    def check(self, body):
        assert set(body) == {"generationConfig", "systemInstruction", "contents"}
        for content in (body["systemInstruction"], *body["contents"]):
            genai.types.Content.model_validate_json(json.dumps(content))
        return genai.types.GenerationConfig.model_validate(body["generationConfig"]).response_json_schema

    def reply(self, request, answer, finish):
        parts = [{"text": "{}", "thought": True}, *([{"text": json.dumps(answer)}] if answer else [])]
        reason = {"refused": "SAFETY", "truncated": "MAX_TOKENS"}.get(finish, "STOP")
        usage = {"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 6}
        body = {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}]}
        body["usageMetadata"] = {**usage, "thoughtsTokenCount": 4}
        genai.types.GenerateContentResponse.model_validate(body)
        return body

    def error(self, status, message):
        return {"error": {"code": status, "message": message, "status": "UNKNOWN"}}

    def call(self, url, model):
        with genai.Client(api_key=KEY, http_options={"base_url": url}) as client:
            client.models.generate_content(model=model, contents="x")


class GoogleBeta(Google):
    def call(self, url, model):
        with genai.Client(api_key=KEY, http_options={"base_url": url, "api_version": "v1beta"}) as client:
            client.models.generate_content(model=model, contents="x")


class VertexGemini(Google):
    def call(self, url, model):
        credentials = google.oauth2.credentials.Credentials(KEY)
        account = {"project": "shop", "location": "global", "credentials": credentials}
        with genai.Client(vertexai=True, **account, http_options={"base_url": url, "api_version": "v1"}) as client:
            client.models.generate_content(model=model, contents="x")


class VertexClaude(Anthropic):
    def check(self, body):
        assert "model" not in body and body["anthropic_version"]
        return super().check({"model": "m", **{key: body[key] for key in body if key != "anthropic_version"}})

    def call(self, url, model):
        account = {"project_id": "shop", "region": "global", "access_token": KEY}
        client = anthropic.AnthropicVertex(base_url=f"{url}/v1", **account, max_retries=0)
        client.messages.create(model=model, max_tokens=1, messages=[])


class Bedrock(Chat):
    key_error = botocore.exceptions.ClientError
    refusal = "content_filtered"

    @functools.cached_property
    def converse(self):
        return botocore.session.Session().get_service_model("bedrock-runtime").operation_model("Converse")

    def check(self, body):
        botocore.validate.validate_parameters({"modelId": "m", **body}, self.converse.input_shape)
        return body["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"]

    def reply(self, request, answer, finish):
        content = [{"toolUse": {"toolUseId": "1", "name": "AgentOutput", "input": answer}}] if answer else []
        usage = {"inputTokens": 35, "cacheWriteInputTokens": 25, "cacheReadInputTokens": 40, "outputTokens": 10}
        body = {"output": {"message": {"role": "assistant", "content": content}}, "metrics": {"latencyMs": 1}}
        body["stopReason"] = {"refused": "content_filtered", "truncated": "max_tokens"}.get(finish, "tool_use")
        body["usage"] = {**usage, "totalTokens": 110}
        botocore.validate.validate_parameters(body, self.converse.output_shape)
        return body

    def error(self, status, message):
        return {"message": message}

    def call(self, url, model):
        # The SDK sends a key only over https, so here it is checked for the path alone.
        config = botocore.config.Config(retries={"total_max_attempts": 1}, signature_version=botocore.UNSIGNED)
        client = botocore.session.Session().create_client(
            "bedrock-runtime", "eu-west-1", endpoint_url=url, config=config
        )
        client.meta.events.register(
            "before-send", lambda request, **_: request.headers.update(Authorization=f"Bearer {KEY}")
        )
        client.converse(modelId=model, messages=[])


class Ollama(Chat):
    refusal = None
    usage = {**Chat.usage, "cached_tokens": 0}
    key_error = ollama.ResponseError

    def check(self, body):
        # The server has truncate and shift (tests/optin/live-model proves it), but the SDK does not.
        shared = {key: value for key, value in body.items() if key not in ("truncate", "shift")}
        assert set(shared) <= set(ollama._types.ChatRequest.model_fields)
        assert set(body["options"]) <= set(ollama.Options.model_fields)
        messages = [{**m, "images": [{"value": image} for image in m.get("images", [])]} for m in body["messages"]]
        return ollama._types.ChatRequest.model_validate({**shared, "messages": messages}).format

    def reply(self, request, answer, finish):
        message = {"role": "assistant", "thinking": "{}", "content": json.dumps(answer) if answer else ""}
        body = {"model": "m", "message": message, "done": True, "prompt_eval_count": 100, "eval_count": 10}
        body["done_reason"] = "length" if finish == "truncated" else "stop"
        ollama.ChatResponse.model_validate(body)
        return body

    def error(self, status, message):
        return {"error": message}

    def call(self, url, model):
        ollama.Client(url, headers={"Authorization": f"Bearer {KEY}"}).chat(model, [])


class BrowserUse(Responses):
    def client(self, url):
        return super().client(f"{url}/v1")


class FirstBrowserUse(Chat):
    """Its client is part of browser-use, which is too large to install for this: no SDK checks it."""

    finishes = ("empty",)
    call = refusal = None

    def check(self, body):
        assert set(body) == {"model", "messages", "fast", "request_type", "anonymized_telemetry", "output_format"}
        assert body["anonymized_telemetry"] is False
        assert "next_goal" not in body["output_format"]["properties"]
        return body["output_format"]

    def reply(self, request, answer, finish):
        usage = {"prompt_tokens": 100, "prompt_cached_tokens": 40, "completion_tokens": 10, "total_tokens": 110}
        return {"completion": answer or "", "usage": usage}

    def error(self, status, message):
        return {"detail": message}
