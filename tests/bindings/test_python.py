import asyncio
import gc
import json
import os
import re
import signal
import ssl
import subprocess
import sys
import threading
import time
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Annotated, Literal

import pytest
import tabwright
from harness import ScriptedModel, wait_until
from pydantic import BaseModel, Field, field_validator
from tabwright import ActionError, Agent, AsyncAgent, Browser, TabwrightError

DONE = {"done": {"text": "It costs 24.50"}}
WAIT = {"wait": {"seconds": 30}}


class Script:
    """A model hook that plays one action a step."""

    def __init__(self, *actions):
        self.actions, self.requests = list(actions), []

    def __call__(self, request):
        self.requests.append(request)
        return {"action": [self.actions.pop(0)]}


class Price(BaseModel):
    amount: float
    currency: Literal["EUR", "USD"] = "EUR"


class Product(BaseModel):
    name: str
    prices: list[Price]
    note: str | None = None

    @field_validator("name")
    @classmethod
    def capitalised(cls, name):
        if not name.istitle():
            raise ValueError("must start with a capital")
        return name


KETTLE = {"name": "Kettle", "prices": [{"amount": 24.5}]}


def buy(page):
    return {"click": {"index": int(re.search(r"\[(\d+)\]<button", page)[1])}}


def starts_an_action(event):
    return event["type"] == "action_started" and event["name"] != "navigate"


def failure(call, *args, **options):
    with pytest.raises(TabwrightError) as raised:
        call(*args, **options)
    return raised.value


def browsers():
    """The processes that this one started and has not reaped."""
    found = subprocess.run(["pgrep", "-P", str(os.getpid())], capture_output=True, text=True)
    return set(found.stdout.split())


def test_a_task_runs_against_a_provider_and_its_flow_replays(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    flow = tmp_path / "buy.yaml"
    steps = [{"act": [{"click": {"index": "@Buy"}}]}, {"page": ["Bought"], "act": [DONE]}]
    with ScriptedModel(steps, {}) as model:
        options = {"provider": "openai", "model": "scripted", "base_url": model.url, "timeout": timedelta(minutes=2)}
        with Agent(browser=browser, save_flow=flow, max_steps=5, vision=False, **options) as agent:
            result = agent.run("Buy the kettle")
            assert [step["step"] for step in agent.history()] == [1, 2]
    assert model.faults == []
    assert (result.success, result.text, result["ungrounded"]) == (True, "It costs 24.50", [])
    with Agent(browser=browser) as agent:
        assert agent.replay(flow).success
        assert "Bought" in agent.observe()


def test_the_browser_is_driven_with_no_model(browser):
    with Agent(browser=browser) as agent:
        assert [outcome["status"] for outcome in agent.act(buy(agent.observe()))] == ["ok"]
        reply = agent.cdp("Runtime.evaluate", {"expression": "document.body.innerText + ' é😀'"})
        assert reply["result"]["value"].endswith("Bought é😀")
        assert failure(agent.act, [{"clik": {}}]).code == "usage"
    assert "closed" in str(failure(agent.observe))


@pytest.mark.parametrize(
    "options, told",
    [
        ({"max_step": 3}, 'did you mean "max_steps"'),
        ({"max_steps": "many"}, "whole number"),
        ({"allow_domain": ["example.com", "not a domain"]}, "allow_domain: "),
        ({"allow_domain": []}, "allow_domain is empty"),
        ({"url": "a\0b"}, "NUL"),
        ({"config": "missing.yaml"}, "missing.yaml"),
    ],
)
def test_a_bad_option_is_refused_at_once(options, told):
    assert told in str(failure(Agent, **options))


def test_a_browsers_guards_hold_for_its_agents():
    with Browser(disable_action="evaluate") as guarded, Agent(browser=guarded) as agent:
        assert "evaluate" in str(failure(agent.act, {"evaluate": {"code": "1"}}))


def test_a_pydantic_schema_gives_an_instance_also_after_resuming(browser):
    whole, partial = ({"done": {"data": data, "success": True}} for data in (KETTLE, {"name": "Kettle"}))
    script = Script(partial, whole)
    with Agent(browser=browser, output_schema=Product, on_model=script) as agent:
        result = agent.run("Find the kettle")
    assert result.data == Product(name="Kettle", prices=[Price(amount=24.5)])
    with Agent(browser=browser, output_schema=Product, on_model=Script(whole)) as agent:
        assert agent.resume(result["run_id"], "Once more").data == result.data


def test_a_script_calls_the_programs_own_action(browser):
    with Agent(browser=browser) as agent:

        @agent.action
        def double(number: int):
            """Double it."""
            return str(2 * number)

        [result] = agent.act({"script": {"code": "const reply = await double(21); return reply.content ?? reply.text"}})
    assert (result["status"], result["content"]) == ("ok", "42")


def test_actions_take_their_parameters_from_hints_or_a_model(browser):
    script = Script(
        {"order": {"json": "Kettle", "count": None}},
        {"save": {**KETTLE, "name": "kettle"}},
        {"save": KETTLE},
        {"refuse": {}},
        {"elsewhere": {}},
        DONE,
    )
    got, loops = [], set()
    with Agent(browser=browser, on_model=script) as agent:

        @agent.action
        def order(json: Annotated[str, Field(description="What to order")], count: int = 2):
            """Order something."""
            got.append((json, count, threading.current_thread()))
            agent.act(buy(agent.observe()))
            return {"order": 7781}

        @agent.action("Save a product.", terminates_sequence=True)
        async def save(product: Product):
            loops.add(asyncio.get_running_loop())
            got.append(product)
            return product

        @agent.action("Always fails.", name="refuse")
        async def fail():
            loops.add(asyncio.get_running_loop())
            raise ActionError("out of stock")

        @agent.action("For another site.", domains=["shop.example"])
        def elsewhere():
            got.append("ran on the wrong site")

        assert agent.run("Order the kettle").success
    assert got == [("Kettle", 2, threading.current_thread()), Product(**KETTLE)]
    assert len(loops) == 1
    last = script.requests[-1]
    for told in ("7781", "Bought", "must start with a capital", "out of stock"):
        assert told in last["message"]
    assert "What to order" in json.dumps(last)


@pytest.mark.parametrize("where", ["on_event", "on_model", "on_approval", "action"])
def test_an_exception_in_a_callback_stops_the_run_and_reaches_the_caller(browser, where):
    def explode(request):
        if request.get("type") in (None, "decided"):
            raise KeyError(where)

    hooks = {"on_model": Script({"mine": {}}, DONE), "on_approval": lambda _: True, where: explode}
    action = hooks.pop("action", lambda _: None)
    with Agent(browser=browser, approve="all", **hooks) as agent:
        agent.action("Mine.", name="mine")(lambda: action({}))
        with pytest.raises(KeyError, match=where):
            agent.run("Try it")
        assert agent.last_result["stop_reason"] == "cancelled"
        assert "Kettle" in agent.observe()


@pytest.mark.parametrize("answer, bought", [(True, True), (False, False), ("no", False), (None, False)])
def test_only_a_yes_approves(browser, answer, bought):
    with Agent(browser=browser, approve="all", on_approval=lambda asked: asked["action"] != "click" or answer) as agent:
        agent.act(buy(agent.observe()))
        assert ("Bought" in agent.observe()) == bought


def test_questions_instructions_and_prompt_hooks_reach_the_model(browser):
    script = Script({"ask_clarification": {"question": "Which colour?", "clarification_type": "missing_info"}}, DONE)
    hooks = {"on_question": lambda asked: "teal", "before_prompt_build": lambda _: "Speak like a sailor"}
    with Agent(browser=browser, on_model=script, allow_prompt_hooks=True, **hooks) as agent:
        agent.instruct("Mind the gap")
        assert agent.run("Buy one").success
    assert "teal" in script.requests[1]["message"] and "Mind the gap" in script.requests[1]["message"]
    assert "like a sailor" in script.requests[0]["system"]


def test_an_error_carries_its_code_and_the_partial_result(browser, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    with (
        ScriptedModel([{"status": 401}], {}) as model,
        Agent(browser=browser, provider="openai", model="scripted", base_url=model.url) as agent,
    ):
        error = failure(agent.run, "Anything")
    assert (error.code, error.result.success, error.result["stop_reason"]) == ("model", False, "error")


def test_a_stream_yields_each_event_and_leaving_it_cancels(browser):
    with Agent(browser=browser, on_model=Script(WAIT, DONE)) as agent:
        for event in agent.stream("Wait"):
            assert "busy" in str(failure(agent.observe))
            if starts_an_action(event):
                break
        assert agent.last_result["stop_reason"] == "cancelled"
        types = [event["type"] for event in agent.stream("Finish")]
        assert (types[0], types[-1], agent.last_result.success) == ("run_started", "run_finished", True)


def test_a_task_is_taken_a_step_at_a_time(browser):
    async def main():
        async with AsyncAgent(browser=browser, on_model=script) as agent:
            assert (await asyncio.gather(agent.step(), return_exceptions=True))[0].code == "usage"
            await agent.start("Buy it")
            assert script.requests == []
            assert await agent.step() is None
            await agent.act(buy(await agent.observe()))
            assert (await agent.step()).success and agent.last_result.success

    script = Script({"scroll": {}}, DONE)
    asyncio.run(main())
    assert ["Bought" in request["message"] for request in script.requests] == [False, True]


def test_a_subagent_waits_for_the_next_step_or_for_the_close(browser):
    create = {"create_agent": {"name": "scout", "task": "Be a scout"}}
    parent, scout = Script(create, {"wait_agents": {}}, DONE), Script({"done": {"text": "All clear"}})
    events = []

    def model(request):
        return (parent if "Send one out" in request["message"] else scout)(request)

    with Agent(browser=browser, subagents=1, on_model=model, on_event=events.append) as agent:
        agent.start("Send one out")
        while not (result := agent.step()):
            time.sleep(0.3)  # in which the scout may ask
        assert "All clear" in parent.requests[2]["message"]
        assert {(event["agent"], event["run_id"]) for event in events} == {
            (name, result["run_id"]) for name in ("main", "scout")
        }
        scout.actions = [WAIT]
        parent.actions = [{"create_agent": {"name": "second", "task": "Be a scout"}}]
        agent.start("Send one out again")
        assert agent.step() is None
        time.sleep(0.3)


def test_ctrl_c_while_a_call_is_starting_leaves_it_unmade(browser, monkeypatch):
    started = []

    def interrupted(function, arguments):
        started.append(threading.Thread(target=function, args=arguments))
        started[0].start()
        raise KeyboardInterrupt

    with Agent(browser=browser) as agent:
        action = buy(agent.observe())
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("_thread.start_new_thread", interrupted)
            agent.act(action)
        started[0].join()
        assert "Bought" not in agent.observe()


def test_ctrl_c_while_a_call_is_ending_leaves_the_agent_usable(browser, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    with Agent(browser=browser) as agent:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(agent._worker, "leave", interrupted)
            agent.history()
        assert agent.history() == []


@pytest.mark.parametrize("verb", ["cancel", "close"])
def test_another_thread_can_end_a_paused_run(browser, verb):
    script = Script(DONE)

    def hear(event):
        if event["type"] == "run_started":
            threading.Timer(0.3, getattr(agent, verb)).start()

    with Agent(browser=browser, on_model=script, on_event=hear) as agent:
        agent.pause()
        assert failure(agent.run, "Wait").code == "cancelled"
    assert script.requests == []


def test_many_async_agents_run_at_once(browser):
    async def one(barrier, number):
        async with AsyncAgent(
            browser=browser, on_model=Script({"meet": {}}, {"done": {"text": f"#{number}"}})
        ) as agent:

            @agent.action
            async def meet():
                """Wait for the others."""
                await barrier.wait()
                return await agent.observe()

            return (await agent.run("Meet")).text

    async def main():
        barrier = asyncio.Barrier(3)
        return await asyncio.gather(*(one(barrier, number) for number in range(3)))

    assert asyncio.run(main()) == ["#0", "#1", "#2"]


def test_cancelling_a_task_or_leaving_a_stream_frees_the_async_agent(browser):
    async def main():
        started = asyncio.Event()
        script = Script(WAIT, {"hang": {}}, WAIT, DONE)

        def hear(event):
            if starts_an_action(event):
                started.set()

        async with AsyncAgent(browser=browser, on_model=script, on_event=hear) as agent:
            agent.action("Never ends.", name="hang")(lambda: asyncio.Event().wait())
            for _ in range(2):
                started.clear()
                task = asyncio.create_task(agent.run("Wait"))
                await started.wait()
                await asyncio.sleep(0.1)
                task.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await task
                assert agent.last_result["stop_reason"] == "cancelled"
            async for event in agent.stream("Wait"):
                if starts_an_action(event):
                    break
            assert (await agent.run("Finish")).success

    asyncio.run(main())


INTERRUPTED = """
import asyncio, sys, tabwright
agent = getattr(tabwright, sys.argv[1])(
    on_model=lambda _: {"action": [{"wait": {"seconds": 30}}]},
    on_event=lambda event: event["type"] == "action_started" and print("waiting", flush=True))
try:
    asyncio.run(agent.run("Wait"))
except KeyboardInterrupt:
    print(agent.last_result["stop_reason"], agent.last_result["steps"])
"""


@pytest.mark.parametrize("kind", ["Agent", "AsyncAgent"])
def test_ctrl_c_interrupts_and_exit_cleans_up(kind, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("t")
    with subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED, kind],
        env={**os.environ, "TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        assert child.stdout.readline() == "waiting\n"
        assert any(scratch.iterdir())
        child.send_signal(signal.SIGINT)
        assert child.stdout.read() == "cancelled 1\n"
    assert (child.returncode, list(scratch.iterdir())) == (0, [])


def test_a_forgotten_agent_stops_its_browser():
    before = browsers()
    agent = Agent()
    agent.observe()
    assert browsers() > before
    del agent
    gc.collect()
    wait_until(lambda: browsers() == before)


def test_the_command_is_installed():
    command = Path(sys.executable).with_name("tabwright")
    assert tabwright.__version__ in subprocess.check_output([command, "--version"], text=True)


def test_tls_checks_against_the_systems_authorities_or_a_named_one(browser, tmp_path, monkeypatch):
    class Refuse(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(401)

    pem = tmp_path / "server.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", "req", "-x509", "-nodes", *subject, "-keyout", pem, "-out", pem], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    for name in ("CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    with HTTPServer(("127.0.0.1", 0), Refuse) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/v1"
        with Agent(browser=browser, provider="openai", model="scripted", base_url=url) as agent:
            # With no store to read, the error would name the missing file.
            assert "self-signed" in str(failure(agent.run, "Anything"))
            monkeypatch.setenv("CURL_CA_BUNDLE", str(pem))
            assert "401" in str(failure(agent.run, "Anything"))
        server.shutdown()


def test_an_action_that_a_subagent_calls_acts_on_the_subagents_page(browser):
    parent = Script({"create_agent": {"task": "Be a scout"}}, {"scroll": {}}, {"wait_agents": {}}, DONE)
    scout = Script({"navigate": {"url": "about:blank"}}, {"look": {}}, {"done": {"text": "Looked"}})
    pages = []

    def model(request):
        return (parent if "Send one out" in request["message"] else scout)(request)

    with Agent(browser=browser, subagents=1, on_model=model) as agent:

        @agent.action
        def look() -> None:
            """Looks at the page."""
            pages.append(agent.observe())

        agent.start("Send one out")
        while not agent.step():
            pages.append(agent.observe())
    assert sorted("Kettle" in page for page in pages) == [False, True, True, True]
