"""browser-use's side of throughput.py: JOBS agents at once in one process.

It shares one context in a browser, so tasks that must not share cookies need a browser each. Each job keeps its
browser from task to task, which spares it the start-up, and only its cookies are cleared. Vision,
the judge, highlighting and all that would call out are off.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

os.environ.update(
    ANONYMIZED_TELEMETRY="false",
    BROWSER_USE_CLOUD_SYNC="false",
    BROWSER_USE_VERSION_CHECK="false",
    BROWSER_USE_DISABLE_EXTENSIONS="1",
    BROWSER_USE_LOGGING_LEVEL="warning",
    BROWSER_USE_CONFIG_DIR=os.environ["TABWRIGHT_HOME"],
)
# On a busy machine its own limits would make it fail steps that were only slow.
for event in ("BrowserStart", "BrowserLaunch", "BrowserStateRequest", "NavigateToUrl", "ClickElement", "Screenshot"):
    os.environ[f"TIMEOUT_{event}Event"] = "120"
STDOUT, sys.stdout = sys.stdout, sys.stderr

from browser_use import Agent, BrowserSession, ChatOpenAI  # noqa: E402

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
STARTS_AT_ONCE = 4  # so that no start times out on a small machine


async def start_browser(starting: asyncio.Semaphore) -> BrowserSession:
    browser = BrowserSession(
        executable_path=os.environ["TABWRIGHT_BROWSER"],
        headless=True,
        chromium_sandbox=os.geteuid() != 0,
        viewport={"width": 1280, "height": 720},
        args=["--disable-gpu", "--disable-quic", LOOPBACK_ONLY],
        user_data_dir=tempfile.mkdtemp(),
        highlight_elements=False,
        keep_alive=True,
    )
    async with starting:
        await browser.start()
    return browser


async def work(browser: BrowserSession, rows: Iterator[tuple[int, str]], llm: ChatOpenAI) -> None:
    for number, line in rows:
        row = json.loads(line)
        first = [{"navigate": {"url": row["url"]}}]
        agent = Agent(
            row["task"], llm, browser_session=browser, initial_actions=first, use_vision=False, use_judge=False
        )
        history = await agent.run()
        result = {"row": number, "success": bool(history.is_successful()), "text": history.final_result()}
        print(json.dumps(result), file=STDOUT, flush=True)
        await browser.clear_cookies()


async def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("rows", type=Path)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--base-url")
    options = parser.parse_args()
    rows = enumerate(options.rows.read_text().splitlines(), 1)
    llm = ChatOpenAI(model="scripted", base_url=options.base_url)
    starting = asyncio.Semaphore(STARTS_AT_ONCE)
    browsers = await asyncio.gather(*(start_browser(starting) for _ in range(options.jobs)))
    await asyncio.gather(*(work(browser, rows, llm) for browser in browsers))


asyncio.run(main())
