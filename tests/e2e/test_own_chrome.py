"""The user's own browser: Chrome's switch for remote debugging, open tabs, and a plain sign-in."""

import json
import re
import socket
import subprocess
import urllib.request

from browsers import ANY_BROWSER, FULL_BROWSER, Relay, relay, running_browser
from harness import wait_until

FORM = """<title>Draft</title><input aria-label="Note" id="n">
<button onclick="report(n.value + innerWidth)">Keep</button><a href="/other" target="_blank">More</a>"""


def pages_of(port):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/json") as reply:
        return sorted(target["url"] for target in json.load(reply) if target["type"] == "page")


class Switch(Relay):
    """Answers as Chrome does with its switch on: 404 over HTTP, and a WebSocket once the user allows it."""

    def __init__(self, chrome):
        super().__init__(chrome.port)
        self.path, self.allows = chrome.path, True

    def finish_request(self, client, _):
        head = client.recv(1 << 16)
        if not head.startswith(b"GET /devtools/browser"):
            client.sendall(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
        elif not self.allows:
            client.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
        else:
            relay(client, self.target_port, re.sub(rb"/devtools/browser\S*", self.path.encode(), head))


def test_chromes_own_switch_is_attached_to_and_advised(cli, site):
    site.pages["/"] = FORM
    with running_browser(cli.folder) as chrome, Switch(chrome) as switch:
        observe = ["observe", site.origins["A"], "--cdp-url", f"http://127.0.0.1:{switch.port}"]
        assert "Keep" in cli.run(*observe, status=0).stdout
        switch.allows = False
        refused = cli.run(*observe, status=3).stderr
    assert "chrome://inspect/#remote-debugging" in refused and "Allow" in refused
    assert "--remote-debugging-port" not in refused


def test_a_named_tab_is_taken_over_and_left_open(cli, browser, site):
    site.pages.update({"/draft": FORM, "/private": "<title>Mail</title>", "/other": "<p>Other</p>"})
    with running_browser(cli.folder, "--window-size=900,700") as chrome:
        address = f"http://127.0.0.1:{chrome.port}"
        for path in ("/draft", "/private"):
            urllib.request.urlopen(
                urllib.request.Request(f"{address}/json/new?{site.origins['A']}{path}", method="PUT")
            )
        wait_until(lambda: {"/draft", "/private"} <= set(site.requests))
        before = pages_of(chrome.port)

        attach = ["--cdp-url", address, "--tab"]
        assert "no open tab" in browser("observe", *attach, "nowhere", status=2)
        assert "fits 2 tabs" in browser("observe", *attach, "127.0.0.1", status=2)
        assert "cannot be used" in browser("observe", *attach, "draft", "--allow-domain", "localhost", status=2)
        assert "needs --cdp-url" in browser("observe", "--tab", "draft", status=2)

        assert "/private" not in browser("input", "Note", "tea", *attach, "draft")
        assert "Other" in browser("click", "More")
        browser("stop")
        wait_until(lambda: pages_of(chrome.port) == before)
        browser("click", "Keep", *attach, "draft")
        browser("stop")
    assert site.events == ["tea900"] and site.requests.count("/draft") == 1


PLAYWRIGHT = """
import { once } from "node:events";
import { chromium } from "playwright-core";

const [executablePath, port, url] = process.argv.slice(1);
const browser = await chromium.launch({ executablePath, args: [`--remote-debugging-port=${port}`] });
const context = await browser.newContext({ viewport: { width: 800, height: 600 } });
const page = await context.newPage();
await page.goto(url);
await page.fill("#n", "green");
console.log("ready");
await once(process.stdin.resume(), "end");
await page.click("button");
console.log(context.pages().length);
await browser.close();
"""


def test_a_playwright_page_is_taken_over_and_handed_back(browser, site, node):
    site.pages["/"] = FORM
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with node(PLAYWRIGHT, ANY_BROWSER, port, site.origins["A"]) as playwright:
        assert playwright.stdout.readline() == "ready\n"
        attach = ["--cdp-url", f"http://127.0.0.1:{port}", "--tab", "Draft"]
        assert "value=green tea" in browser("input", "Note", " tea", "--clear=false", *attach)
        browser("stop")
        assert playwright.communicate(timeout=60)[0] == "1\n"
    assert site.events == ["green tea800"]


def test_a_plain_login_has_no_remote_control_and_is_kept(cli, site):
    site.pages["/in"] = "<script>document.cookie = 'sid=s1;max-age=999'; report(navigator.webdriver)</script>"
    site.pages["/"] = "<p id=p></p><script>p.append('had ' + document.cookie)</script>"
    # There is no display here, and an address on the command line of a headless browser stays open.
    wrapper = cli.write("chrome", f'#!/bin/sh\necho "$@" >flags\nexec {FULL_BROWSER} --headless "$@"\n')
    wrapper.chmod(0o755)
    plain = ["login", site.origins["A"] + "/in", "--plain"]
    assert "--profile" in cli.run(*plain, status=2).stderr
    assert "cannot hold" in cli.run(*plain, "--profile", "profile", "--read-only", status=2).stderr

    login = cli.start(*plain, "--profile", "profile", "--browser", wrapper, stdin=subprocess.PIPE)
    wait_until(lambda: site.events)
    assert "Saved" in login.communicate("\n", 60)[0]
    assert "remote-debugging" not in (cli.folder / "flags").read_text()
    later = cli.run("observe", site.origins["A"], "--profile", "profile", "--browser", FULL_BROWSER, status=0)
    assert "had sid=s1" in later.stdout
