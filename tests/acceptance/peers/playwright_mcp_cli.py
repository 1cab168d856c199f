"""Playwright MCP as a peer: playwright_mcp_cli.py PATH-OF-ITS-CLI.JS run ...

It is set up to be as fast as it can: no wait of 500 ms after each action, and one snapshot a step.
"""

import json
import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True
from snapshot_loop import BROWSER, BROWSER_FLAGS, run  # noqa: E402


class PlaywrightMcp:
    def __init__(self, script: str) -> None:
        launch = {"executablePath": BROWSER, "args": BROWSER_FLAGS, "chromiumSandbox": False}
        Path("mcp.json").write_text(json.dumps({"browser": {"browserName": "chromium", "launchOptions": launch}}))
        flags = ["--config=mcp.json", "--headless", "--isolated", "--viewport-size=1280x720"]
        flags += ["--timeout-settle=0", "--snapshot-mode=none", "--timeout-action=300000"]
        self.server = subprocess.Popen(["node", script, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message: object) -> None:
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.server.stdin.flush()

    def ask(self, method: str, **params: object) -> dict:
        self.send(id=1, method=method, params=params)
        return next(message["result"] for message in map(json.loads, self.server.stdout) if "method" not in message)

    def call(self, tool: str, **arguments: object) -> str:
        result = self.ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            sys.exit(result["content"][0]["text"])
        return result["content"][0]["text"]

    def open(self, url: str) -> str:
        self.call("browser_navigate", url=url)
        return self.call("browser_snapshot")

    def act(self, actions: list[tuple[str, str, str | None]]) -> str:
        for name, reference, text in actions:
            if name == "click":
                self.call("browser_click", target=reference)
            else:
                self.call("browser_type", target=reference, text=text)
        return self.call("browser_snapshot")


tool = PlaywrightMcp(sys.argv[1])
try:
    sys.exit(run(tool))
finally:
    tool.server.stdin.close()
    tool.server.wait()
