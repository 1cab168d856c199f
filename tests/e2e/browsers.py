"""Servers and browsers for the tests of launching, the network policy and faults."""

import base64
import contextlib
import hashlib
import os
import re
import select
import shutil
import signal
import socket
import socketserver
import ssl
import subprocess
import threading
from pathlib import Path

from harness import Site, wait_until

FULL_BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
ANY_BROWSER = os.environ.get("TABWRIGHT_BROWSER") or shutil.which("chromium-headless-shell") or FULL_BROWSER


def run_task(site, server, *flags):
    return ["run", "Do the job", "--url", site.origins["A"] + "/", *server.flags, *flags]


def click(name):
    return {"act": [{"click": {"index": f"@{name}"}}]}


def go(url):
    return {"act": [{"navigate": {"url": url}}]}


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


class RecordingSite(Site):
    """Also keeps each request whole, greets WebSockets, and serves `handlers` and `scripts`."""

    def __init__(self, certificate=None):
        super().__init__()
        self.seen, self.handlers, self.scripts = [], {}, {}
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
            self.origins = {name: origin.replace("http", "https") for name, origin in self.origins.items()}

    def handle_error(self, request, client_address):
        pass  # a browser that distrusts the certificate hangs up

    def serve(self, request, body):
        path = request.path.split("?")[0]
        self.seen.append((request.command, path, request.headers))
        if key := request.headers["Sec-WebSocket-Key"]:
            proof = hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
            request.wfile.write(
                b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                b"Sec-WebSocket-Accept: " + base64.b64encode(proof) + b"\r\n\r\n\x81\x05hello"
            )
            request.close_connection = True
            request.rfile.read(1)
        elif path in self.handlers:
            self.handlers[path](request)
        elif path in self.scripts:
            request.reply(200, self.scripts[path], "text/javascript")
        else:
            super().serve(request, body)

    def paths(self, host=None):
        return {path for _, path, headers in self.seen if host is None or headers["Host"].startswith(host)}

    def headers_of(self, path):
        return [headers for _, seen, headers in self.seen if seen == path]


def make_certificate(folder):
    path = folder / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    names = ["-addext", "subjectAltName=DNS:localhost"]
    subprocess.run(
        ["openssl", *request.split(), *names, "-keyout", path, "-out", path], check=True, capture_output=True
    )
    return path


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to a port of this machine, optionally from TLS, and can cut them."""

    daemon_threads = True

    def __init__(self, target_port, certificate=None):
        super().__init__(("127.0.0.1", 0), None)
        self.target_port, self.certificate, self.open = target_port, certificate, []
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, client, _):
        with contextlib.suppress(OSError, ValueError):
            if self.certificate:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(self.certificate)
                client = context.wrap_socket(client, server_side=True)
            self.open.append(client)
            relay(client, self.target_port)

    def cut(self):
        # The program reconnects at once, and that connection must not be cut too.
        clients, self.open = self.open, []
        for client in clients:
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def relay(client, port, head=b""):
    with socket.create_connection(("127.0.0.1", port)) as target:
        target.sendall(head)
        while True:
            source = select.select([client, target], [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return
            (target if source is client else client).sendall(data)


@contextlib.contextmanager
def running_browser(folder, *flags):
    """A browser that is not the program's. Yields its process, with `port` and `path` added."""
    profile = folder / "attached-profile"
    own = ["--headless", "--no-sandbox", "--remote-debugging-port=0", f"--user-data-dir={profile}"]
    quiet = ["--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
    process = subprocess.Popen(
        [ANY_BROWSER, *own, *quiet, *flags, "about:blank"], stderr=subprocess.DEVNULL, start_new_session=True
    )
    try:
        file = profile / "DevToolsActivePort"
        wait_until(lambda: file.exists() and len(file.read_text().split()) == 2)
        port, process.path = file.read_text().split()
        process.port = int(port)
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def browser_of(program):
    """The process group of the browser that this program started."""
    tasks = Path(f"/proc/{program.pid}/task")
    return wait_until(lambda: [int(pid) for path in tasks.glob("*/children") for pid in path.read_text().split()])[0]


def is_running(group):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if re.search(rf"\) [^Z] \d+ {group} ", stat.read_text()):
                return True
    return False
