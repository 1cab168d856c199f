"""The network policy, and what real sites need, in a real browser."""

import contextlib
import json
import subprocess
import threading
import time

import pytest
from browsers import (
    FULL_BROWSER,
    RecordingSite,
    basic,
    click,
    go,
    make_certificate,
    relay,
    run_task,
    running_browser,
)
from harness import Loopback, wait_until
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve

# Tries each way to reach `other`, and reports once all have ended.
TRY_EVERYTHING = """<p>Inside</p><button onclick="start()">Start</button><script>
const other = '%s', quiet = promise => promise.catch(() => {})
const ended = target => new Promise(done => target.onload = target.onerror = target.onmessage = done)
const add = (tag, properties) =>
  ended(document.body.appendChild(Object.assign(document.createElement(tag), properties)))
const socket = async url => (await ended(new WebSocket(url.replace('http', 'ws')))).data
async function start() {
  navigator.sendBeacon(other + '/beacon')
  add('iframe', {src: other + '/frame'})
  add('script', {type: 'speculationrules', text: JSON.stringify({prefetch: [{urls: [other + '/speculated']}]})})
  const stream = new EventSource(other + '/stream')
  await Promise.all([
    quiet(fetch(other + '/fetch')), quiet(fetch('/_redirect?to=' + other + '/redirected')), ended(stream),
    add('img', {src: other + '/image'}), add('link', {rel: 'prefetch', href: other + '/prefetch'}),
    quiet(socket(other + '/socket')), ended(new Worker('/worker.js?own')),
    ended(new SharedWorker('/worker.js?shared').port),
    navigator.serviceWorker.register('/worker.js?service').then(() => navigator.serviceWorker.ready)])
  stream.close()
  report(await socket(location.origin + '/own-socket').catch(() => 'refused') ?? 'refused')
  document.body.append('Finished')
}</script>"""

WORKER = """const url = '%s/' + location.search.slice(1)
const socket = new Promise(done => {
  const socket = new WebSocket(url.replace('http', 'ws') + '-socket')
  socket.onclose = socket.onmessage = done
}).catch(() => {})
const tried = Promise.allSettled([fetch(url + '-fetch', {method: 'POST'}), socket])
if (self.registration) oninstall = event => event.waitUntil(tried)
else if (self.postMessage) tried.then(() => postMessage(0))
else onconnect = event => tried.then(() => event.ports[0].postMessage(0))"""


@pytest.fixture
def site():
    with RecordingSite() as server:
        yield server


def try_everything(cli, site, model, *flags, told=()):
    site.pages["/"] = TRY_EVERYTHING % site.origins["B"]
    site.scripts["/worker.js"] = WORKER % site.origins["B"]
    until_finished = (
        "new Promise(done => setInterval(() => document.body.innerText.includes('Finished') && done(), 20))"
    )
    server = model(
        [click("Start"), {"act": [{"evaluate": {"code": until_finished}}]}, {"page": ["Finished"], "told": told}]
    )
    return cli.json(*run_task(site, server, "--approve", "off", *flags))


def test_without_a_policy_each_way_out_works(cli, site, model):
    try_everything(cli, site, model)
    workers = {f"/{kind}-{way}" for kind in ("own", "shared", "service") for way in ("fetch", "socket")}
    assert site.paths("localhost") >= {
        "/beacon",
        "/frame",
        "/fetch",
        "/redirected",
        "/stream",
        "/image",
        "/socket",
        *workers,
    }


@pytest.mark.parametrize(
    "flags",
    [
        ["--allow-domain", "127.0.0.1"],
        ["--deny-domain", "localhost"],
        ["--allow-domain", "http://127.0.0.1", "--profile", "profile", "--browser", FULL_BROWSER],
    ],
    ids=["allow", "deny", "profile"],
)
def test_nothing_reaches_a_site_outside_the_policy(cli, site, model, flags):
    result = try_everything(cli, site, model, *flags, told=["Blocked .*localhost"])
    assert site.paths("localhost") == set()
    assert site.events == ["hello"]
    assert result["blocked_hosts"] == ["localhost"]


def test_the_policy_holds_in_an_attached_browser(cli, site, model):
    with running_browser(cli.folder) as browser:
        try_everything(cli, site, model, "--allow-domain", "127.0.0.1", "--cdp-url", f"http://127.0.0.1:{browser.port}")
    assert site.paths("localhost") <= {"/speculated"}
    assert site.events == ["hello"]


def test_a_resource_domain_serves_pages_but_takes_no_tab(cli, site, model):
    site.pages["/"] = f'<iframe src="{site.origins["B"]}/card"></iframe><a href="{site.origins["B"]}/away">Away</a>'
    site.pages["/card"] = "<p>Card form</p>"
    server = model(
        [{"page": ["Card form"], **click("Away")}, {"page": ["Card form"], "told": ["Blocked the navigation"]}]
    )
    cli.json(*run_task(site, server, "--allow-domain", "127.0.0.1", "--allow-resource-domain", "*"))
    assert site.paths("localhost") == {"/card"}


def test_read_only_stops_every_write_even_from_a_closing_tab(cli, site, model):
    site.scripts["/worker.js"] = WORKER % site.origins["A"]
    site.pages["/"] = """<form method="post" action="/order"><button>Order</button></form>
        <a href="/next" target="_blank">Next</a>
        <script>fetch('/read'); new Worker('/worker.js?own')
        navigator.serviceWorker.register('/worker.js?service')</script>"""
    site.pages["/next"] = """<button onclick="window.close()">Leave</button>
        <script>onpagehide = () => {
          navigator.sendBeacon('/bye'); fetch('/kept', {method: 'POST', keepalive: true}) }</script>"""
    server = model([
        click("Order"),
        {"told": ["read-only"], **click("Next")},
        click("Leave"),
        go(site.origins["A"] + "/next"),
        {"act": [{"close": {"tab_id": "@tab:/next"}}]},
        go(site.origins["A"] + "/next"),
    ])  # fmt: skip
    cli.json(*run_task(site, server, "--read-only"))
    assert "/read" in site.paths()
    assert [path for method, path, headers in site.seen if method != "GET" or headers["Upgrade"]] == []


def test_files_and_browser_pages_open_only_on_request(cli):
    url = cli.write("note.html", "<p>Local note</p>").as_uri()
    for closed in (url, "view-source:" + url, "chrome://version"):
        refused = cli.run("observe", closed)
        assert refused.returncode and "not allowed" in refused.stderr and "Local note" not in refused.stdout
    assert "Local note" in cli.run("observe", url, "--allow-scheme", "file", status=0).stdout


def test_navigations_are_paced_and_a_429_is_told_with_its_delay(cli, site, model):
    times = []

    def visited(request):
        times.append(time.monotonic())
        request.reply(429 if len(times) == 3 else 200, '<a href="/?again">Again</a>', Retry_After="42")

    site.handlers["/"] = visited
    server = model([click("Again"), go(site.origins["A"] + "/"), {"told": ["429.*42 seconds"]}])
    cli.json(*run_task(site, server, "--min-interval", "1s"))
    # The first request reaches the server late, from a browser that is still starting.
    assert times[1] - times[0] > 0.5 and times[2] - times[1] > 0.5


def test_credentials_and_a_sites_own_headers_go_to_that_site_alone(cli, site, model):
    def private(request):
        known = request.headers["Authorization"] == basic("kim:p:w=d")
        request.reply(200 if known else 401, "Welcome" if known else "Who?", WWW_Authenticate='Basic realm="x"')

    site.handlers["/"] = site.handlers["/other"] = private
    away = f"{site.origins['A']}/_redirect?to={site.origins['B']}/other"
    server = model([{"page": ["Welcome"], **go(away)}, {"not_page": ["Welcome"]}])
    flags = ["--http-credentials", f"{site.origins['A']}=kim:p:w=d", "--extra-header", "127.0.0.1=X-Token: t1"]
    cli.json(*run_task(site, server, *flags, "--extra-header", "X-Team: a=b:c"))
    own, other = site.headers_of("/")[-1], site.headers_of("/other")
    assert (own["X-Token"], own["X-Team"]) == ("t1", "a=b:c")
    assert {(headers["X-Token"], headers["Authorization"], headers["X-Team"]) for headers in other} == {
        (None, None, "a=b:c")
    }

    assert "Who?" in cli.run("observe", site.origins["A"], "--http-credentials", "127.0.0.1=kim:wrong").stdout


class Proxy(Loopback):
    """Answers for any host once it is signed in to, and tunnels to one port of this machine."""

    def __init__(self, tunnel_port):
        super().__init__()
        self.tunnel_port, self.asked = tunnel_port, []
        self.RequestHandlerClass = type("Tunnel", (self.RequestHandlerClass,), {"do_CONNECT": lambda it: it.do_GET()})

    def serve(self, request, body):
        self.asked.append(request.path)
        if request.headers["Proxy-Authorization"] != basic("kim:p@ss"):
            request.reply(407, "", Proxy_Authenticate='Basic realm="x"')
        elif request.command == "CONNECT":
            request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            request.close_connection = True
            relay(request.connection, self.tunnel_port)
        else:
            script = "new WebSocket('ws://shop.test/own').onmessage = e => p.append(e.data)"
            request.reply(200, f'<p id=p>By proxy </p><button onclick="{script}">Connect</button>')


@pytest.mark.parametrize(
    "flags", [["--browser", FULL_BROWSER], ["--allow-domain", "shop.test"]], ids=["plain", "guarded"]
)
def test_a_proxy_is_signed_in_to_and_sees_only_the_pages_requests(cli, site, model, flags):
    until_greeted = "new Promise(done => setInterval(() => p.innerText.includes('hello') && done(), 20))"
    server = model([click("Connect"), {"act": [{"evaluate": {"code": until_greeted}}]}, {"page": ["By proxy hello"]}])
    with Proxy(site.server_port) as proxy:
        address = f"http://kim:p%40ss@127.0.0.1:{proxy.server_port}"
        cli.json("run", "Do the job", "--url", "http://shop.test/", *server.flags, "--proxy", address, *flags)
    assert [asked for asked in proxy.asked if "shop.test" not in asked] == []


def test_only_the_named_hosts_own_certificate_is_trusted(cli, model):
    with RecordingSite(make_certificate(cli.folder)) as site:
        site.pages["/"] = site.pages["/other"] = "<p>Router</p>"
        server = model([{"page": ["Router"], **go(site.origins["B"] + "/other")}, {"told": ["(?i)cert"]}])
        cli.json(*run_task(site, server, "--trust-host", "127.0.0.1"))
    assert "/other" not in site.paths()


def test_a_browser_that_cannot_trust_one_host_says_so_before_the_run(cli, site, model):
    """The real browser, behind a relay that renames one command so that the browser does not know it."""

    def rename(client):
        with connect(f"ws://127.0.0.1:{browser.port}{browser.path}", proxy=None) as upstream:
            threading.Thread(target=lambda: [client.send(reply) for reply in upstream], daemon=True).start()
            with contextlib.suppress(ConnectionClosed):
                for command in client:
                    upstream.send(command.replace("setOverrideCertificateErrors", "gone"))

    with running_browser(cli.folder) as browser, serve(rename, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = ["--cdp-url", f"ws://127.0.0.1:{server.socket.getsockname()[1]}/", "--trust-host", "127.0.0.1"]
        refused = cli.run(*run_task(site, model([]), *flags), status=2)
    assert "--trust-host: this browser can no longer" in refused.stdout
    assert not site.paths()


def test_pages_see_the_device_place_and_language_that_were_asked_for(cli, site, model):
    site.pages["/"] = f'<iframe src="{site.origins["B"]}/frame"></iframe>'
    site.pages["/frame"] = """<script>report([navigator.userAgent, navigator.language, (1234.5).toLocaleString(),
        Intl.DateTimeFormat().resolvedOptions().timeZone, navigator.maxTouchPoints > 0].join(' '))</script>"""
    code = """new Promise(done => navigator.geolocation.getCurrentPosition(done))
        .then(async ({coords}) => report([devicePixelRatio, innerWidth, innerHeight, coords.latitude, coords.longitude,
          (await navigator.permissions.query({name: 'clipboard-read'})).state]))"""
    flags = "--user-agent Kiosk/1 --locale de-DE --timezone Asia/Tokyo --device-scale 2 --touch --viewport 390x844"
    more = "--geolocation 52.5,-13.25 --permission clipboard-read --browser-arg=--site-per-process"
    cli.json(*run_task(site, model([{"act": [{"evaluate": {"code": code}}]}]), *flags.split(), *more.split()))
    assert site.events == ["Kiosk/1 de-DE 1.234,5 Asia/Tokyo true", "2,390,844,52.5,-13.25,granted"]
    assert site.headers_of("/")[0]["Accept-Language"].startswith("de-DE")


@pytest.mark.parametrize(
    "flag, value",
    [
        ("--timezone", "Mars/Olympus"),
        ("--permission", "telepathy"),
        ("--geolocation", "91,0"),
        ("--viewport", "wide"),
        ("--proxy", "socks5://kim:hunter2@127.0.0.1:1"),
        ("--http-credentials", "kim:hunter2"),
        ("--extra-header", "hunter2"),
        ("--storage-state", "missing.json"),
    ],
)
def test_a_bad_value_is_named_without_its_credential(cli, flag, value):
    errors = cli.run("observe", "about:blank", flag, value, status=2).stderr
    assert flag[2:] in errors and "hunter2" not in errors


WHO = "<p id=p></p><script>p.textContent = `cookies ${document.cookie} token ${localStorage.token}`</script>"


def test_a_login_into_a_profile_says_what_it_keeps_and_how_to_use_it(cli, site):
    site.pages["/"] = "<p>Signed in"
    places = ["--profile", "kept", "--storage-state", "state.json"]
    windowless = ["--browser", FULL_BROWSER, "--browser-arg=--headless"]

    login = cli.run("login", site.origins["A"], *places, *windowless, input="\n", status=0)

    assert " ".join(places) in login.stdout and "session cookies" in login.stderr


def test_a_login_is_saved_privately_and_signs_later_runs_in(cli, site, model):
    site.pages["/"] = WHO
    site.pages["/in"] = f"""<script>document.cookie = 'sid=s1'; localStorage.token = 't1'
        location = '{site.origins["B"]}/done'</script>"""
    site.pages["/done"] = "<script>report('done')</script>"
    windowless = ["--browser", FULL_BROWSER, "--browser-arg=--headless"]
    login = cli.start(
        "login", site.origins["A"] + "/in", "--storage-state", "state.json", *windowless, stdin=subprocess.PIPE
    )
    wait_until(lambda: "done" in site.events)
    login.communicate("\n", 60)
    file = cli.folder / "state.json"
    state = json.loads(file.read_text())
    assert login.returncode == 0 and file.stat().st_mode & 0o777 == 0o600
    cookie = {"name": "sid", "value": "s1", "domain": "127.0.0.1", "path": "/", "expires": -1}
    assert state["cookies"] == [{**cookie, "httpOnly": False, "secure": False, "sameSite": "Lax"}]
    assert state["origins"] == [{"origin": site.origins["A"], "localStorage": [{"name": "token", "value": "t1"}]}]

    renew = {"evaluate": {"code": "localStorage.token = 't2'"}}
    server = model([{"page": ["sid=s1 token t1"], "act": [renew]}, {"status": 401}])
    cli.json(*run_task(site, server, "--storage-state", file, "--save-storage-state"), status=3)
    assert "sid=s1 token t2" in cli.run("observe", site.origins["A"], "--storage-state", file, status=0).stdout


def test_a_cookies_txt_loads_as_people_save_it(cli, site):
    site.pages["/"] = WHO
    lines = [
        "\ufeff# Netscape HTTP Cookie File",
        "",
        "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\thidden\th1\t",
        "127.0.0.1  false  /  false  4102444800  spaced  a b",
        "127.0.0.1\tFALSE\t/\tFALSE\t1\texpired\tx",
        ".shop.test\tTRUE\t/\tTRUE\t0\tempty\t",
    ]
    file = cli.write("cookies.txt", "\r\n".join(lines))
    assert "cookies spaced=a b token" in cli.run("observe", site.origins["A"], "--storage-state", file, status=0).stdout
    assert set(site.headers_of("/")[0]["Cookie"].split("; ")) == {"hidden=h1", "spaced=a b"}

    cli.write("cookies.txt", "# A list\nsid=1; theme=dark\n")
    assert "line 2" in cli.run("observe", site.origins["A"], "--storage-state", file, status=2).stderr
