"""Serves /SEED/miniwob/TASK.html, and keeps the reward that the page posts back to that address."""

import os
import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CACHE = Path(os.environ["MINIWOB_CACHE"])
PORT = int(os.environ.get("MINIWOB_PORT", 18310))
PAGES = CACHE / "package/miniwob/html"


def reward_file(task: str, seed: int) -> Path:
    return CACHE / "rewards" / f"{task}.{seed}"


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        self.path = re.sub(r"^/\d+/", "/", self.path)
        if self.path != "/core/core.js":
            return super().do_GET()
        script = (PAGES / "core/core.js").read_bytes() + b";\n" + Path(__file__).with_name("episode.js").read_bytes()
        self.send_response(200)
        self.send_header("Content-Type", "text/javascript; charset=utf-8")
        self.end_headers()
        self.wfile.write(script)

    def do_POST(self) -> None:
        episode = re.fullmatch(r"/(\d+)/miniwob/([\w-]+)\.html", self.path)
        if not episode:
            return self.send_error(404)
        reward = self.rfile.read(int(self.headers["Content-Length"]))
        path = reward_file(episode[2], int(episode[1]))
        path.parent.mkdir(exist_ok=True)
        if not path.exists():  # Reloading the page gives no second try.
            path.write_bytes(reward)
        self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", PORT), partial(Handler, directory=PAGES)).serve_forever()
