"""Pages that build themselves in stages, and pages that change while the model thinks."""

import base64
import contextlib
import hashlib
import re
import socketserver
import threading
import time

import pytest
from browsers import run_task


@pytest.fixture
def play(cli, site, model):
    def run(html, *steps):
        site.pages["/"] = html
        cli.json(*run_task(site, model(list(steps))))

    return run


def sees(*patterns, **rest):
    return {"page": list(patterns), "act": [{"done": {"text": "Seen."}}], **rest}


@contextlib.contextmanager
def socket_server(*pauses):
    """Answers each message with the numbers from 1, each after its pause."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            key = re.search(rb"Sec-WebSocket-Key: (\S+)", self.request.recv(4096))[1]
            accept = base64.b64encode(hashlib.sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest())
            head = b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n"
            self.request.sendall(head % accept)
            while self.request.recv(4096).startswith(b"\x81"):
                for number, pause in enumerate(pauses, 1):
                    time.sleep(pause)
                    self.request.sendall(b"\x81\x01%d" % number)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def test_scripts_that_load_each_other_are_awaited(play):
    html = """<h1>Editor</h1><script>let left = 4; onload = window.next = () => left--
      ? document.head.append(Object.assign(document.createElement('script'),
        {src: `/_text?delay=1500&body=next(${left})`}))
      : document.body.append('Ready to edit')</script>"""
    play(html, sees("Ready to edit", not_told=["still busy"]))


def test_a_splash_screen_with_words_is_awaited(play):
    html = """<button>Deploy</button><main style="height:700px"></main>
      <div id=splash style="position:fixed;inset:48px 0 0;background:white">Adding the parts</div>
      <script>(async () => {
        for (let n = 0; n < 4; n++) await fetch('/_text?delay=1500&body=part' + n);
        splash.replaceWith('All parts are in')
      })()</script>"""
    play(html, sees("All parts are in"))


def test_a_slow_answer_in_several_messages_is_awaited(play):
    with socket_server(0.8, 0.5, 0.5) as address:
        html = f"""<script>const socket = new WebSocket('{address}'); let round = 1;
          socket.onopen = () => socket.send('draw');
          socket.onmessage = ({{data}}) => {{ o.textContent = `Round ${{round}} part ${{data}}`; b.hidden = false }}
          </script><p id=o>Loading</p><button id=b hidden onclick="round++; socket.send('draw')">Again</button>"""
        play(html, {"page": ["Round 1 part 3"], "act": [{"click": {"index": "@Again"}}]}, sees("Round 2 part 3"))


def test_what_flashed_while_the_model_thought_is_told_in_order(play):
    html = """<style>.lit { background: gold }</style><button>A</button><button>B</button><button>C</button>
      <script>[2, 0, 0].forEach((lamp, turn) => [0, 300].forEach(after => setTimeout(
        () => document.querySelectorAll('button')[lamp].classList.toggle('lit'), 700 * (turn + 1) + after)))</script>"""
    play(
        html,
        {"think_ms": 3000, "act": [{"wait": {"seconds": 1}}]},
        {"page": ["flashed, in this order: 3, 1, 1\\."], "act": [{"click": {"index": 3}}]},
        sees(not_page=["flashed"]),
    )


def test_the_pointer_follows_what_moves(play, site):
    html = """<svg width=900 height=200><circle id=c cy=100 r=40 cursor=pointer /></svg><p id=o></p><script>
      let x = 50, left = Infinity;
      c.onmouseenter = () => left = Math.min(left, 60);
      c.onclick = () => {};
      (function move() {
        c.setAttribute('cx', 450 + 400 * Math.sin((x += 3) / 400));
        if (left--) requestAnimationFrame(move); else report(c.matches(':hover'));
      })()</script>"""
    play(
        html,
        {"act": [{"wait": {"seconds": 1}}]},
        {"page": ["<circle .*moving=true", "keeps changing"], "act": [{"hover": {"index": 1}}]},
        sees(heard=["the mouse followed it"], not_page=["moving=true", "keeps changing"]),
    )
    assert site.events == ["true"]


def test_a_fast_ticker_is_pointed_out_and_a_clock_is_not(play):
    html = "<p>Price: <b id=o></b></p><script>let n = 0; setInterval(() => o.textContent = n++, %d)</script>"
    wait = {"act": [{"wait": {"seconds": 1}}]}
    play(html % 50, wait, sees("keeps changing"))
    play(html % 1000, wait, sees(not_page=["keeps changing"]))


def test_shapes_say_where_they_are(play):
    html = """<body style="margin:0"><svg><rect class=tile x=100 y=40 width=20 height=30 onclick="0" /></svg>"""
    play(html, sees("<rect center=110,55 class=tile .*size=20x30"))


def test_pale_and_dark_colours_have_their_names(play):
    swatch = '<div onclick="0" style="width:30px;height:30px;background:#{}"></div>'
    page = "".join(map(swatch.format, ["d9edd9", "808000", "e4e4e7"]))
    play(page, sees("green #d9edd9", "olive #808000", "white #e4e4e7"))
