"""Gives a tool with no agent of its own the `run` command line: act, take a snapshot, ask the model."""

import argparse
import http.client
import json
import os
import re
import shutil
from urllib.parse import urlsplit

BROWSER = os.environ.get("TABWRIGHT_BROWSER") or shutil.which("chromium")
BROWSER_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
BROWSER_FLAGS += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
BROWSER_FLAGS += ["--no-sandbox"] if os.geteuid() == 0 else []
REFERENCE = re.compile(r"^(\s*)- (.*?)\bref=(\w+)", re.MULTILINE)


def as_browser_state(snapshot: str) -> tuple[str, list[str]]:
    """Numbers the snapshot's references, in the form that the scripted model reads."""
    references: list[str] = []

    def number(match: re.Match) -> str:
        references.append(match[3])
        return f"[{len(references) - 1}]<{match[2]}"

    flat = re.sub(r"(?m)^ +", "", snapshot)
    return f"<browser_state>\n{REFERENCE.sub(number, flat)}\n</browser_state>", references


def run(tool) -> int:
    """tool has open(url) and act(actions), which both return a snapshot."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--url")
    parser.add_argument("--base-url")
    options, _ = parser.parse_known_args()
    endpoint = urlsplit(options.base_url)
    model = http.client.HTTPConnection(endpoint.netloc)
    snapshot = tool.open(options.url)
    while True:
        state, references = as_browser_state(snapshot)
        request = {"model": "scripted", "messages": [{"role": "user", "content": state}]}
        model.request("POST", f"{endpoint.path}/chat/completions", json.dumps(request).encode())
        reply = json.loads(json.load(model.getresponse())["choices"][0]["message"]["content"])
        actions = [next(iter(action.items())) for action in reply["action"]]
        if actions[0][0] == "done":
            print(json.dumps(actions[0][1]))
            return 0 if actions[0][1]["success"] else 1
        snapshot = tool.act([(name, references[params["index"]], params.get("text")) for name, params in actions])
