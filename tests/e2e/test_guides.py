"""Follows each guide in docs/guide as a reader would, against the bundled shops.

A block with a title is saved as that file. In a console block each command is run, and must print what is shown
below it, where "..." stands for any lines, or for the rest of one. Blocks of other kinds are not run.
"""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import BUILD, ROOT

GUIDES = ROOT / "docs" / "guide"
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
SERVER = re.compile(r"http\.server (\d+) .*--directory (\S+)")

# What differs from one run to the next: run ids, order numbers, times, tabs and ports.
VARYING = re.compile(
    r"\d{8}-\d{6}-\w+|\b\d{5}\b|\b[\d.]+ ?m?s\b|(?<=[Tt]ab )[0-9a-f]{4}\b|(?<=tab: )\w{4}|(?<=:)8\d{3}"
)


def click(target):
    return {"click": {"target": target}}


def fill(target, text):
    return {"input": {"target": target, "text": text}}


def done(text, success=True):
    return {"done": {"text": text, "success": success}}


def reply(goal, *actions, **patterns):
    return {"raw": json.dumps({"memory": "", "next_goal": goal, "action": actions}), **patterns}


REPLIES = {
    "first-task": [
        reply("Search for it", fill("Search the shop", "steel"), click({"button": "Search"})),
        reply("Give the price", done("The steel kettle costs $39.90."), page=[r"39\.90"]),
    ],
    "logged-in": [
        reply("Log in", fill("Email", "<secret>email</secret>"), click({"button": "Log in"})),
        reply("Report", done("Logged in."), page=["Sencha"], not_told=["buyer@"]),
        reply("Add it and pay", click({"button": "Add", "row": "Sencha"}), click("Pay")),
        reply("Report", done("The payment was blocked.", success=False), heard=["read-only"]),
    ],
    "task-to-sheet": [
        reply("Add it to the cart", click({"button": "Add to cart", "row": "Steel kettle"}), click("Cart")),
        reply("Place the order", fill("Email", "first@shop.example"), click("Place order")),
        reply("Report", done("The order is placed."), page=["is placed"]),
    ],
    "embedding": [
        reply("Check the stock", {"stock": {"name": "Travel kettle"}}, {"stock": {"name": "Steel kettle"}}),
        reply("Answer", {"done": {"data": {"name": "Steel kettle", "price": 39.9}, "success": True}}),
    ],
}

# The commands that a guide shows failing, by a part of their text.
FAILING = r'Buy the Sencha|results\.csv --jobs|--junit|click "Add to cart"'


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def ports():
    """Serves each folder that the guides serve, and maps their port to the one in use."""
    found = {}
    with contextlib.ExitStack() as stack:
        for port, folder in SERVER.findall("".join(guide.read_text() for guide in GUIDES.glob("*.md"))):
            files = functools.partial(QuietFiles, directory=ROOT / folder)
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), files))
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            found[port] = server.server_port
        yield found


def install_python_package(cli):
    settings = BUILD / "CMakeCache.txt"
    if not settings.exists():  # tests/packaging/python-package has installed it
        return
    if re.search(r"TABWRIGHT_SANITIZE:\w+=\w", settings.read_text()):
        pytest.skip("Python cannot load a library that was built with sanitizers")
    package = shutil.copytree(ROOT / "bindings/python/tabwright", cli.folder / "packages/tabwright")
    library = "libtabwright.dylib" if sys.platform == "darwin" else "libtabwright.so"
    shutil.copy(BUILD / library, package / library)
    cli.env["PYTHONPATH"] = str(package.parent)


def follow(guide, cli, ports):
    """Gives each command, what the guide shows below it, and how it ended."""

    def with_ports(text):
        return re.sub(r"(?<=localhost:)\d+", lambda port: str(ports.get(port[0], port[0])), text)

    for kind, title, body in BLOCK.findall(guide.read_text()):
        if title:
            cli.write(title, with_ports(body))
        for command, shown in COMMAND.findall(body) if kind == "console" else ():
            if exported := re.fullmatch(r"export (\w+)=(\S+)", command):
                cli.env[exported[1]] = exported[2]
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            ended = subprocess.run(
                with_ports(command), shell=True, cwd=cli.folder, env=cli.env, text=True, timeout=120, **pipes
            )
            yield command, shown, ended.returncode, ended.stdout.replace(str(cli.folder), "/home/you/tabwright")


def is_shown(printed, shown):
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in VARYING.sub("#", shown).splitlines()
    )
    return re.fullmatch(pattern, VARYING.sub("#", printed.removeprefix("\N{BOM}")))


@pytest.mark.usefixtures("browser")
@pytest.mark.parametrize("name", sorted(guide.stem for guide in GUIDES.glob("*.md")))
def test_a_guides_commands_print_what_it_shows(name, cli, model, ports):
    replies = REPLIES.get(name, [])
    server = model(replies)
    path = os.pathsep.join([str(BUILD), os.path.dirname(sys.executable), cli.env["PATH"]])
    cli.env.update(PATH=path, OPENAI_BASE_URL=server.url, TABWRIGHT_MODEL="scripted")
    shutil.copytree(ROOT / "cli/assets/shop", cli.folder / "cli/assets/shop")
    if name == "embedding":
        install_python_package(cli)

    commands = 0
    for command, shown, status, printed in follow(GUIDES / f"{name}.md", cli, ports):
        assert status == (1 if re.search(FAILING, command) else 0), f"$ {command}\n{printed}"
        assert is_shown(printed, shown), f"$ {command}\n{printed}"
        commands += 1

    assert commands and len(server.calls) == len(replies)
