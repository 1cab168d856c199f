"""`tabwright mcp`, driven by the official SDK's client."""

import json

import anyio
import pytest
from harness import PROGRAM
from kit.state import browser_state, look_up
from mcp import Client, StdioServerParameters

PAGE = """<h1>Counter</h1><input placeholder="Name" id="n">
<button onclick="report(n.value); o.textContent = 'Saved'">Save</button>
<a href="/next">Next</a><p id="o"></p>"""


def connect(cli, *flags, mode="auto", key=None, **options):
    env = {name: value for name, value in {**cli.env, "OPENAI_API_KEY": key}.items() if value is not None}
    server = StdioServerParameters(command=str(PROGRAM), args=["mcp", *flags], env=env, cwd=cli.folder)
    return Client(server, mode=mode, **options)


def text_of(result):
    return result.content[0].text


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_browser_tools_need_no_key_and_keep_their_guards(cli, site, mode):
    site.pages.update({"/": PAGE, "/next": "<table><tr><th>Item<th>Price<tr><td>Anvil<td>9</table>"})

    async def session():
        async with connect(cli, "--allow-domain", "127.0.0.1", mode=mode) as client:
            assert (client.protocol_version == "2026-07-28") == (mode == "auto")
            hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
            names = set(hints)
            looking = {name for name in names if hints[name].read_only_hint}
            assert {"observe", "search_page", "read_file"} <= looking
            assert not looking & {"click", "evaluate", "multi_act", "replay", "write_file", "save_as_pdf"}
            assert all(hints[name].destructive_hint == (name not in looking) for name in names)
            assert {"click", "observe", "multi_act", "run_task", "replay"} <= names and "done" not in names

            state = browser_state(text_of(await client.call_tool("navigate", {"url": site.origins["A"]})))
            name, save, onward = (look_up(pattern, state) for pattern in ("Name", "Save", "Next"))
            await client.call_tool("input", {"index": name, "text": "tea"})
            assert "Saved" in browser_state(text_of(await client.call_tool("click", {"index": save})))

            actions = [{"click": {"index": onward}}, {"click": {"index": save}}]
            chain = await client.call_tool("multi_act", {"actions": actions})
            assert "click skipped" in text_of(chain) and not chain.is_error
            assert "| Anvil |" in text_of(await client.call_tool("extract", {"query": "items"}))
            assert (await client.call_tool("screenshot", {})).content[1].mime_type == "image/jpeg"

            for tool, arguments, reason in [
                ("navigate", {"url": site.origins["B"] + "/outside"}, "not allowed|blocked"),
                ("click", {"index": "many"}, "index"),
                ("run_task", {"task": "t"}, "OPENAI_API_KEY"),
                ("replay", {"file": "/etc/passwd"}, "no flow"),
            ]:
                refused = await client.call_tool(tool, arguments)
                assert refused.is_error and any(part in text_of(refused) for part in reason.split("|"))

    anyio.run(session)
    assert site.events == ["tea"] and "/outside" not in site.requests


def test_a_client_names_targets_and_runs_scripts(cli, site):
    site.pages["/"] = PAGE

    async def session():
        async with connect(cli, "--url", site.origins["A"]) as client:
            schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            assert "target" in schemas["input"]["properties"] and schemas["input"]["required"] == ["text"]
            await client.call_tool("input", {"target": "Name", "text": "tea"})
            reply = await client.call_tool("script", {"code": "await click('Save'); return 6 * 7"})
            assert "\n42\n" in text_of(reply) and not reply.is_error
            assert (await client.call_tool("script", {"code": "throw 1"})).is_error

    anyio.run(session)
    assert site.events == ["tea"]


def test_a_task_reports_progress_can_be_cancelled_and_replays(cli, site, model):
    site.pages["/"] = PAGE
    save = {"act": [{"input": {"index": "@Name", "text": "tea"}}, {"click": {"index": "@Save"}}]}
    server = model([save, {}, {"think_ms": 600_000}])
    progress = []

    async def hear(count, total, message):
        progress.append(message)

    async def session():
        flags = ["--url", site.origins["A"], "--save-flow", "save.yaml", *server.flags]
        async with connect(cli, *flags, key="test-key") as client:
            result = await client.call_tool("run_task", {"task": "Save tea"}, progress_callback=hear)
            assert result.structured_content["success"] is True
            saved = (cli.folder / "save.yaml").read_text()
            assert not (await client.call_tool("replay", {"file": "save.yaml"})).is_error
            assert (cli.folder / "save.yaml").read_text() == saved

            async with anyio.create_task_group() as group:
                group.start_soon(client.call_tool, "run_task", {"task": "Think for ever"})
                while len(server.calls) < 3:
                    await anyio.sleep(0.01)
                group.cancel_scope.cancel()
            assert "Counter" in text_of(await client.call_tool("observe", {}))

    anyio.run(session)
    assert site.events == ["tea", "tea"] and any("Save" in message for message in progress)


def test_run_task_reuses_when_a_call_asks_for_it(cli, site, model):
    site.pages["/"] = PAGE
    server = model([{"act": [{"input": {"index": "@Name", "text": "tea"}}, {"click": {"index": "@Save"}}]}])

    async def session():
        async with connect(cli, "--url", site.origins["A"], *server.flags, key="test-key") as client:
            for item in ("tea", "jam"):
                arguments = {"task": f"Save {item}", "reuse": True, "vars": {"item": item}}
                assert not (await client.call_tool("run_task", arguments)).is_error

    anyio.run(session)
    assert site.events == ["tea", "jam"] and len(server.calls) == 2


def test_direct_actions_are_journalled_and_save_the_login_and_the_flow(cli, site):
    site.pages["/"] = PAGE + "<script>document.cookie = 'visitor=7'</script>"

    async def session():
        flags = ["--url", site.origins["A"], "--save-flow", "save.yaml", "--save-storage-state", "login.json"]
        async with connect(cli, *flags) as client:
            state = browser_state(text_of(await client.call_tool("observe", {})))
            await client.call_tool("input", {"index": look_up("Name", state), "text": "tea"})
            await client.call_tool("click", {"index": look_up("Save", state)})

    anyio.run(session)
    assert [cookie["name"] for cookie in json.loads((cli.folder / "login.json").read_text())["cookies"]] == ["visitor"]
    assert [run["status"] for run in cli.json("runs")] == ["succeeded"]
    assert cli.run("export", "last", status=0).stdout == (cli.folder / "save.yaml").read_text()
    cli.run("replay", "save.yaml", status=0)
    assert site.events == ["tea", "tea"]


def test_a_replay_is_a_whole_run_with_the_servers_variables(cli, site):
    site.pages["/"] = PAGE
    steps = "- input: Name\n  text: $drink $size\n- click: Save\n"
    cli.write("flows/save.yaml", f"version: 1\nurl: {site.origins['A']}\nsteps:\n{steps}")

    async def session():
        flags = ["--flows", "flows", "--var", "drink=tea", "--var", "size=small"]
        async with connect(cli, *flags) as client:
            return await client.call_tool("replay", {"file": "save.yaml", "vars": {"size": "large"}})

    result = anyio.run(session)
    assert not result.is_error, text_of(result)
    assert (result.structured_content["stop_reason"], site.events) == ("done", ["tea large"])
    assert "succeeded" in cli.run("runs").stdout
    assert "no folder flws" in cli.run("mcp", "--flows", "flws", status=2).stderr


def test_bad_requests_get_errors_and_the_server_goes_on(cli):
    future = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}
    requests = [("nope", {}), ("tools/call", {"name": "nope"}), ("tools/list", future), ("ping", {})]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}) for method, params in requests
    ]
    replies = map(json.loads, cli.run("mcp", input="\r\n".join(["{", "", *lines]), status=0).stdout.splitlines())
    assert [reply.get("error", {}).get("code") for reply in replies] == [-32700, -32601, -32602, -32022, None]


def test_piped_browser_tools_reply_after_the_input_ends_but_a_task_is_cancelled(cli, model):
    server = model([{"think_ms": 600_000}])
    calls = [
        ("wait", {"seconds": 0.2}),
        ("write_file", {"file_name": "before.txt", "content": "x"}),
        ("run_task", {"task": "Think"}),
        ("write_file", {"file_name": "after.txt", "content": "x"}),
    ]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": n, "method": "tools/call", "params": {"name": name, "arguments": given}})
        for n, (name, given) in enumerate(calls)
    ]
    output = cli.run("mcp", "--workspace", "files", *server.flags, input="\n".join(lines), status=0).stdout
    assert [json.loads(line)["id"] for line in output.splitlines()] == [0, 1]
    assert [path.name for path in (cli.folder / "files").iterdir()] == ["before.txt"]
