"""`tabwright mcp --http`, and elicitation on both transports, with the official SDKs as clients."""

import contextlib
import http.client
import json
import signal
import stat
from urllib.parse import urlsplit

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult
from test_mcp_server import connect, text_of

PAGE = """<p>Never changes</p><button onclick="report('paid'); o.append(' Paid')">Pay now</button><p id="o"></p>
<script>o.textContent = 'Visit ' + (localStorage.n = 1 + +(localStorage.n || 0))</script>"""
PAY = {"target": "Pay now"}
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}}


def serve(cli, *flags):
    server = cli.start("mcp", "--http", "0", *flags)
    server.url = server.stdout.readline().strip()
    server.token = (cli.home / "mcp-token").read_text()
    return server


@contextlib.asynccontextmanager
async def connect_to(server, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.token}"}, timeout=60, trust_env=False) as web,
        Client(streamable_http_client(server.url, http_client=web), **options) as client,
    ):
        yield client


def send(server, message, method="POST", **headers):
    address = urlsplit(server.url)
    headers = {"Authorization": f"Bearer {server.token}", **{k.replace("_", "-"): v for k, v in headers.items()}}
    with contextlib.closing(http.client.HTTPConnection(address.hostname, address.port, timeout=60)) as connection:
        connection.request(method, address.path, message and json.dumps(message), headers)
        reply = connection.getresponse()
        reply.text = reply.read().decode()
        return reply


def test_each_client_has_a_browser_of_its_own(cli, site):
    site.pages["/"] = PAGE
    server = serve(cli, "--replies", "changes")
    home = {"url": site.origins["A"]}

    async def session():
        async with connect_to(server) as one, connect_to(server, mode="legacy") as other:
            assert "Visit 1" in text_of(await one.call_tool("navigate", home))
            assert "Visit 1" in text_of(await other.call_tool("navigate", home))
            assert "Visit 2" in text_of(await one.call_tool("navigate", home))
            paid = text_of(await one.call_tool("click", PAY))
            assert "+ Visit 2 Paid" in paid and "Never changes" not in paid
            assert (await one.call_tool("screenshot", {"full_page": True})).content[1].mime_type == "image/jpeg"
            assert "POST /_report 200" in text_of(await one.call_tool("requests", {}))
            with anyio.move_on_after(0.3):
                await other.call_tool("wait", {"seconds": 60})
            with anyio.fail_after(30):
                assert "Visit 1" in text_of(await other.call_tool("observe", {}))

    anyio.run(session)
    server.send_signal(signal.SIGTERM)
    assert server.wait(60) == 130 and "Sanitizer" not in server.stderr.read()
    assert len(cli.json("runs")) == 2


def test_a_request_needs_the_token_a_loopback_origin_and_a_session(cli):
    server = serve(cli)
    assert stat.S_IMODE((cli.home / "mcp-token").stat().st_mode) == 0o600
    assert send(server, INITIALIZE, Authorization="").status == 401
    assert send(server, INITIALIZE, Authorization=f"Bearer {server.token[:-1]}x").status == 401
    for origin in ("https://shop.example", "null", "http://localhost.shop.example"):
        assert send(server, INITIALIZE, Origin=origin).status == 403
    assert send(server, INITIALIZE, Host="shop.example").status == 403

    session = send(server, INITIALIZE, Origin="http://localhost:6274").headers["Mcp-Session-Id"]
    ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    assert send(server, ping).status == 400
    assert send(server, [ping], Mcp_Session_Id=session).status == 400
    assert send(server, ping, Mcp_Session_Id=session, MCP_Protocol_Version="1999-01-01").status == 400
    assert send(server, None, "GET", Mcp_Session_Id=session).status == 405
    assert '"result":{}' in send(server, {**ping, "params": {"x": "." * 300_000}}, Mcp_Session_Id=session).text
    assert send(server, None, "DELETE", Mcp_Session_Id=session).status == 200
    assert send(server, ping, Mcp_Session_Id=session).status == 404
    assert "in use" in cli.run("mcp", "--http", urlsplit(server.url).port, status=2).stderr


@pytest.mark.parametrize("transport", ["legacy", "auto", "http"])
def test_approval_and_questions_reach_the_clients_user(cli, site, model, transport):
    site.pages["/"] = PAGE
    scripted = model([{"act": [{"ask_clarification": {"question": "Which tea?"}}]}, {"heard": ["Sencha"]}])
    flags = ["--url", site.origins["A"], "--approve", "risky", *scripted.flags]
    answers = [("decline", None), ("accept", {"allow": False}), ("cancel", None), ("accept", {"allow": True})]
    answers.append(("accept", {"answer": "Sencha"}))
    asked = []

    async def answer(context, params):
        asked.append(params.message)
        action, content = answers.pop(0)
        return ElicitResult(action=action, content=content)

    async def session():
        if transport == "http":
            connection = connect_to(serve(cli, *flags), elicitation_callback=answer)
        else:
            connection = connect(cli, *flags, mode=transport, key="test-key", elicitation_callback=answer)
        async with connection as client:
            for _ in range(3):
                assert (await client.call_tool("click", PAY)).is_error and site.events == []
            assert "Paid" in text_of(await client.call_tool("click", PAY))
            assert (await client.call_tool("run_task", {"task": "Order tea"})).structured_content["success"]

    anyio.run(session)
    assert site.events == ["paid"] and "Pay now" in asked[0] and asked[4] == "Which tea?"


def test_a_question_that_the_client_drops_holds_up_nothing_and_allows_nothing(cli):
    server = cli.start("mcp", "--approve", "all", "--workspace", "files", stdin=-1)

    def call(name, arguments, capabilities, **more):
        meta = {"protocolVersion": "2026-07-28", "clientCapabilities": capabilities}
        params = {"name": name, "arguments": arguments, **more}
        params["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
        print(json.dumps({"jsonrpc": "2.0", "id": name, "method": "tools/call", "params": params}), file=server.stdin)
        server.stdin.flush()
        return json.loads(server.stdout.readline())

    write = ("write_file", {"file_name": "a.txt", "content": "x"}, {"elicitation": {}})
    state = call(*write)["result"]["requestState"]
    assert "nobody could be asked" in call("read_file", {"file_name": "a.txt"}, {})["result"]["content"][0]["text"]
    late = call(*write, requestState=state, inputResponses={"user": {"action": "accept", "content": {"allow": True}}})
    assert "no longer open" in late["error"]["message"] and not (cli.folder / "files/a.txt").exists()


TYPESCRIPT_CLIENT = """
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const { url, token, stdio, site } = JSON.parse(process.argv[1]);
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
const http = new StreamableHTTPClientTransport(new URL(url), { requestInit });
for (const transport of [http, new StdioClientTransport(stdio)]) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { allow: true } }));
  client.onerror = (error) => console.log(JSON.stringify({ error: String(error) }));
  await client.connect(transport);
  const names = (await client.listTools()).tools.map((tool) => tool.name);
  await client.callTool({ name: "navigate", arguments: { url: site } });
  const { content } = await client.callTool({ name: "click", arguments: { target: "Pay now" } });
  console.log(JSON.stringify({ names, text: content[0].text }));
  client.onerror = undefined;
  await transport.terminateSession?.();
  await client.close();
}
"""


def test_the_typescript_sdk_works_on_both_transports(cli, site, node):
    site.pages["/"] = PAGE
    server = serve(cli, "--approve", "risky")
    stdio = {"command": str(server.args[0]), "args": ["mcp", "--approve", "risky"], "env": cli.env}
    given = {"url": server.url, "token": server.token, "stdio": stdio, "site": site.origins["A"]}
    replies = [json.loads(line) for line in node(TYPESCRIPT_CLIENT, json.dumps(given)).communicate()[0].splitlines()]
    assert site.events == ["paid", "paid"] and len(replies) == 2, replies
    for reply in replies:
        assert {"console", "requests", "stub", "resize"} <= set(reply["names"])
        assert "Visit 1 Paid" in reply["text"] and "Never changes" in reply["text"]
