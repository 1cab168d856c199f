"""The MCP client, against a server built on the official SDK."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from harness import Loopback

SERVER = str(Path(__file__).with_name("warehouse_server.py"))
STDIO = {"command": sys.executable, "args": [SERVER, "stdio"], "env": {"TOKEN": "${WAREHOUSE_TOKEN:-none}"}}
COUNT = {"count_stock": {"part": "Ösen", "place": {"city": "Oslo", "shelf": None}}}
SEARCH_THEN_CALL = [
    {"not_schema": ["count_stock"], "system": ["count_stock"], "act": [{"tool_search": {"query": "parts in stock"}}]},
    {"schema": ["count_stock"], "not_schema": ["list_bin"], "act": [COUNT]},
    {"told": ["4417 Ösen in Oslo"]},
]


def flags_for(cli, **servers):
    return ["--mcp-config", cli.write("mcp.json", "\ufeff" + json.dumps({"mcpServers": servers}))]


def test_a_stdio_tool_is_deferred_then_called_without_our_keys(cli, model):
    server = model(
        [
            *SEARCH_THEN_CALL[:2],
            {"told": ["key=None; token=t-1"], "act": [{"tool_search": {"query": "depot_click"}}]},
            {"act": [{"depot_click": {}}]},
            {"told": ["(?i)failed.*jammed"], "act": [{"tool_search": {"query": "xylophone"}}]},
            {"told": ["no outside tool matches"], "act": [{"tool_search": {"query": "ship"}}]},
            {"act": [{"ship": {"note": None, "days": None, "parcel": {"label": None, "grams": None}}}]},
            {
                "told": [r'Shipped\.\s+\{"note":null,"days":3,"label":null,"grams":500\}'],
                "act": [{"tool_search": {"query": "places"}}],
            },
            {"act": [{"places": {}}]},
            {"told": ["Molde"], "not_told": ["(?s)Molde.*Molde"]},
        ]
    )
    broken = {"command": "sh", "args": ["-c", "echo no such module >&2"]}
    old = {"type": "sse", "url": "http://127.0.0.1/${UNSET_FOR_THIS_TEST}"}
    flags = flags_for(cli, broken=broken, old=old, depot=STDIO, off={"command": "absent", "disabled": True})
    run = cli.run("run", "t", *flags, *server.flags, env={"WAREHOUSE_TOKEN": "t-1"}, status=0)
    assert '"broken" is left out: the server has exited: no such module' in run.stderr
    assert '"old" is left out: the SSE transport is not supported' in run.stderr
    assert len(server.calls) == 10


# The SDK answers /mcp/ with a 307.
@pytest.mark.parametrize(("kind", "path"), [("http", "/mcp/"), ("json", "/mcp"), ("stateless", "/mcp/")])
def test_a_tool_is_called_over_streamable_http(cli, model, kind, path):
    with subprocess.Popen([sys.executable, SERVER, kind], stdout=subprocess.PIPE, text=True) as depot:
        try:
            url = f"http://127.0.0.1:{int(depot.stdout.readline())}{path}"
            server = model(SEARCH_THEN_CALL)
            cli.run("run", "t", *flags_for(cli, depot={"url": url}), *server.flags, status=0)
            assert len(server.calls) == 3
        finally:
            depot.kill()


class Redirector(Loopback):
    def __init__(self, location):
        super().__init__()
        self.location, self.count = location, 0
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"

    def serve(self, request, body):
        self.count += 1
        request.reply(307, "", Location=self.location)


def test_a_redirect_neither_loops_nor_takes_the_headers_to_another_origin(cli, model):
    with Redirector("/again") as circle, Redirector(circle.url) as away:
        flags = flags_for(cli, away={"url": away.url}, circle={"url": circle.url})
        stderr = cli.run("run", "t", *flags, *model([]).flags, status=0).stderr
    assert "redirects to another origin" in stderr and "redirects more than 5 times" in stderr
    assert (away.count, circle.count) == (1, 6)


def test_200_tools_are_all_named_and_add_under_2000_characters_to_the_first_request(cli, model):
    plain, loaded = model([]), model([{"not_system": [r"\d+ more"], "system": [r"update_\{bin,.*,zone\}"]}])
    cli.run("run", "t", *plain.flags, status=0)
    cli.run("run", "t", *flags_for(cli, depot=STDIO), *loaded.flags, status=0)
    assert len(plain.received[0]) < len(loaded.received[0]) < len(plain.received[0]) + 2000


def test_a_read_only_run_is_offered_only_read_only_tools(cli):
    prompt = cli.run("prompt", "--read-only", *flags_for(cli, depot=STDIO), status=0).stdout
    assert "- depot: count_stock\n" in prompt


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({}, 'either "command" or "url"'),
        ({"command": "x", "args": "-y"}, '"args": expected a list'),
        ({"command": "${UNSET_FOR_THIS_TEST}"}, "UNSET_FOR_THIS_TEST is not set"),
    ],
)
def test_a_mistake_in_the_file_names_its_server(cli, entry, message):
    stderr = cli.run("prompt", *flags_for(cli, depot=entry), status=2).stderr
    assert 'server "depot"' in stderr and message in stderr


def test_the_file_may_have_comments_and_trailing_commas(cli):
    path = cli.write(
        "mcp.json", '// mine\n{"servers": {\n"depot": {"url": "http://x//y", "command": "z",}, /* end */}}'
    )
    assert 'server "depot": give either' in cli.run("prompt", "--mcp-config", path, status=2).stderr
    path = cli.write("mcp.json", '{"servers":\n{"depot"}}')
    assert "line 2" in cli.run("prompt", "--mcp-config", path, status=2).stderr


def test_a_listed_tool_is_loaded_when_it_is_called_and_its_arguments_are_in_the_log(cli, model):
    server = model(
        [
            {"not_schema": ["count_stock"], "act": [COUNT]},
            {"told": ["4417 Ösen"], "schema": ["count_stock"], "act": [{"get_bin": {}}]},
            {"told": ["rejected.*identifier"], "schema": ["get_bin"], "act": [{"delete_bin": {"identifier": "b"}}]},
            {"told": ['"delete_bin" is turned off'], "not_schema": ["delete_bin"]},
            {"schema": ["count_stock"]},
        ]
    )
    flags = [*flags_for(cli, depot=STDIO), "--disable-action", "delete_bin"]
    cli.run("run", "t", *flags, *server.flags, status=0)
    cli.run("resume", "last", "Again", status=0)

    assert len(server.calls) == 5
    assert 'call      count_stock: {"part":"Ösen","place":{"city":"Oslo"' in cli.run("runs", "show").stdout


def test_a_search_loads_what_it_means_and_nothing_beside_it(cli, model):
    searches = {
        "delete an order by its identifier": ["delete_order"],
        "get the number of parts in the warehouse": ["count_stock"],
        "listing trucks": ["list_truck"],
        "create a box and archive the pallet": ["archive_pallet", "create_box"],
        "get_van, merge_lot": ["get_van", "merge_lot"],
    }
    server = model([{"act": [{"tool_search": {"query": query}} for query in searches]}])
    cli.run("run", "t", *flags_for(cli, depot=STDIO), *server.flags, status=0)

    events = [event for event in cli.json("runs", "show")["events"] if event["type"] == "action_finished"]
    loaded = [sorted(event["text"].replace("loaded ", "").split("; ")) for event in events[:-1]]
    assert loaded == list(searches.values())
