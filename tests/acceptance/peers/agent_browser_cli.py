"""agent-browser as a peer: agent_browser_cli.py PATH-OF-ITS-NATIVE-PROGRAM run ...

A step is one `batch` call to the native program, which is its fastest way: no Node launcher, one process.
"""

import json
import os
import subprocess
import sys

sys.dont_write_bytecode = True
from snapshot_loop import BROWSER, BROWSER_FLAGS, run  # noqa: E402

SETTINGS = {
    "AGENT_BROWSER_SESSION": f"bench-{os.getpid()}",
    "AGENT_BROWSER_EXECUTABLE_PATH": BROWSER,
    "AGENT_BROWSER_ARGS": "\n".join(BROWSER_FLAGS),
    "AGENT_BROWSER_IDLE_TIMEOUT_MS": "120000",
}


class AgentBrowser:
    def __init__(self, program: str) -> None:
        self.program = program

    def batch(self, *commands: list[str]) -> dict:
        argv, env = [self.program, "batch", "--bail", "--json"], {**os.environ, **SETTINGS}
        done = subprocess.run(argv, input=json.dumps(commands), env=env, stdout=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit(done.stdout)
        return json.loads(done.stdout)[-1]["result"]

    def open(self, url: str) -> str:
        return self.batch(["set", "viewport", "1280", "720"], ["open", url], ["snapshot"])["snapshot"]

    def act(self, actions: list[tuple[str, str, str | None]]) -> str:
        commands = [
            ["click", f"@{ref}"] if name == "click" else ["fill", f"@{ref}", text] for name, ref, text in actions
        ]
        return self.batch(*commands, ["snapshot"])["snapshot"]


tool = AgentBrowser(sys.argv[1])
try:
    sys.exit(run(tool))
finally:
    tool.batch(["close"])
