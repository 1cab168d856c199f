"""What batches are tested against: a shop that counts orders, a model for many agents, and NATS."""

import json
import re
import socket
import subprocess
import threading
from collections import Counter
from urllib.parse import parse_qsl, urlsplit

from harness import Loopback, Model, wait_until
from kit.model import text_of
from kit.state import browser_state, resolve

SHOP = """<!doctype html><link rel="icon" href="data:,"><h1>Shop</h1><p>Visitor: {visitor}</p>
<form action="/order"><input name="item" aria-label="Item"><button>Order</button></form>"""
ORDER_FLOW = """version: 1
steps:
  - input: Item
    text: $item
  - click: Order
  - capture: {role: heading}
    as: receipt
"""


class Shop(Loopback):
    """The site and the model. The task "Order X" orders X; "Say JSON" answers with that data.

    The model holds its reply to "early..." before the order and to "late..." after it, until `go`.
    The site holds the page "/?early" as long.
    """

    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.flags = ["--provider", "openai", "--model", "scripted", "--base-url", f"{self.url}/v1"]
        self.ordered = []
        self.cookies = []
        self.tasks = []
        self.held = []
        self.go = threading.Event()
        self.refusing = False

    @property
    def orders(self):
        return Counter(self.ordered)

    def __exit__(self, *error):
        self.go.set()
        super().__exit__(*error)

    def serve(self, http, body):
        url = urlsplit(http.path)
        if url.path.startswith("/v1"):
            self.think(http, json.loads(body))
        elif url.path == "/order":
            item = dict(parse_qsl(url.query)).get("item", "")
            self.ordered.append(item)
            http.reply(200, f"<h1>Ordered {item}</h1>")
        elif url.path == "/":
            self.hold(url.query, "early")
            self.cookies.append(http.headers.get("Cookie"))
            http.reply(200, SHOP.format(visitor=self.cookies[-1]), Set_Cookie="seen=yes")
        else:
            http.reply(404, "")

    def hold(self, name, prefix):
        if name.startswith(prefix) and not self.go.is_set():
            self.held.append(name)
            self.go.wait()

    def think(self, http, request):
        if self.refusing:
            return Model.refuse(http, 401, "bad key")
        message = text_of(request, system=False)
        task = re.search(r"<user_request>\s*(.*?)\s*</user_request>", message, re.DOTALL)[1]
        state = browser_state(message)
        self.tasks.append(task)
        verb, _, item = task.partition(" ")
        ordered = "Ordered" in state
        self.hold(item, "late" if ordered else "early")
        if verb == "Say":
            actions = [{"done": {"data": json.loads(item), "success": True}}]
        elif verb == "Order" and not ordered:
            actions = resolve([{"input": {"index": "@<input", "text": item}}, {"click": {"index": "@<button"}}], state)
        else:
            actions = [{"done": {"text": task, "success": verb != "Fail"}}]
        Model.complete(http, request, json.dumps({"memory": "", "action": actions}))


class Nats:
    """A real nats-server, on a port that it picks itself and keeps across restarts."""

    def __init__(self, folder, config=""):
        self.folder = folder / "nats"
        self.folder.mkdir(exist_ok=True)
        (self.folder / "config").write_text(config)
        self.port = -1

    def start(self):
        log = self.folder / "log"
        log.write_text("")
        flags = ["-js", "-a", "127.0.0.1", "-p", self.port, "-sd", self.folder, "-l", log, "-c", self.folder / "config"]
        self.process = subprocess.Popen(["nats-server", *map(str, flags)])
        wait_until(lambda: "Server is ready" in log.read_text() or self.process.poll() is not None)
        self.port = int(re.search(r"client connections on 127.0.0.1:(\d+)", log.read_text())[1])
        self.url = f"nats://127.0.0.1:{self.port}"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def request(self, subject, value):
        body = json.dumps(value)
        with socket.create_connection(("127.0.0.1", self.port), 30) as link, link.makefile("rb") as lines:
            start = 'CONNECT {"verbose":false}\r\nSUB reply 1\r\n'
            link.sendall(f"{start}PUB {subject} reply {len(body)}\r\n{body}\r\n".encode())
            next(line for line in lines if line.startswith(b"MSG"))
            answer = json.loads(lines.readline())
        assert "error" not in answer, answer
        return answer

    def set_lease(self, seconds):
        """Makes the queue as an operator would, who wants another lease than the default."""
        stream = {"name": "TABWRIGHT_JOBS", "subjects": ["tabwright.jobs.>"], "retention": "workqueue"}
        self.request("$JS.API.STREAM.CREATE.TABWRIGHT_JOBS", stream)
        consumer = {"durable_name": "workers", "ack_policy": "explicit", "ack_wait": seconds * 10**9}
        self.request(
            "$JS.API.CONSUMER.DURABLE.CREATE.TABWRIGHT_JOBS.workers",
            {"stream_name": "TABWRIGHT_JOBS", "config": consumer},
        )

    def queued(self):
        return self.request("$JS.API.STREAM.INFO.TABWRIGHT_JOBS", {})["state"]["messages"]


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def results_in(text):
    return sorted((json.loads(line) for line in text.splitlines()), key=lambda result: result["row"])


def expect(results, field, values):
    """Compares one field of each result, and shows them all if that fails."""
    shown = "\n".join(json.dumps(result)[:2000] for result in results)
    assert [result.get(field) for result in results] == values, shown
