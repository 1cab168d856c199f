"""The agent whose calls block."""

import asyncio
import inspect
import json
import os
from collections.abc import Awaitable, Generator, Sequence
from queue import SimpleQueue
from typing import Any, Self

from ._base import BaseAgent, actions_json
from ._options import Path
from ._outcomes import Data, Json, Result, TabwrightError
from ._worker import Call


class Agent(BaseAgent[Data]):
    """An agent with its own tabs, cookies and workspace. Its actions and hooks run on the calling thread."""

    _runner: asyncio.Runner | None = None

    def run(self, task: str) -> Result[Data]:
        """Runs a task to its end. A later task is a follow-up, with the same history and tabs."""
        return self._result(self._call("run", task))

    def stream(self, task: str) -> Generator[Json, None, None]:
        """Runs a task and yields its events. Leaving the loop cancels it; the result is in last_result."""
        return self._drive(Call("run", task, streams=True))

    def start(self, task: str) -> None:
        """Begins a task that step() then carries out."""
        self._call("start", task)

    def step(self) -> Result[Data] | None:
        """Takes one step of the task that start() began. Gives the result if that ends it."""
        output = self._call("step")
        return self._result(output) if output else None

    def resume(self, run_id: str = "last", text: str | None = None) -> Result[Data]:
        """Goes on with a run from the journal. text is a follow-up, or the answer to the run's question."""
        return self._result(self._call("resume", run_id, text))

    def replay(self, path: Path) -> Result[Data]:
        """Runs a flow file, with no model."""
        return self._result(self._call("replay", os.fspath(path)))

    def observe(self) -> str:
        """The page as the model would see it."""
        return self._call("observe")

    def act(self, actions: Json | Sequence[Json]) -> list[Json]:
        """Runs actions such as {"click": {"index": 3}}, and tells what became of each."""
        return list(json.loads(self._call("act", actions_json(actions))))

    def cdp(self, method: str, params: Json | None = None) -> Json:
        """Sends one CDP command to the focused tab."""
        return dict(json.loads(self._call("cdp", method, json.dumps(params or {}))))

    def history(self) -> list[Json]:
        """The steps so far."""
        return list(json.loads(self._call("history")))

    def close(self) -> None:
        """Cancels the call under way, closes the tabs, and stops the browser unless it is shared."""
        self._worker.close()
        if self._runner and not self._runner.get_loop().is_running():
            runner, self._runner = self._runner, None
            runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, verb: str, *arguments: str | None) -> str:
        call = Call(verb, *arguments)
        for _ in self._drive(call):
            pass
        return call.output

    def _drive(self, call: Call) -> Generator[Json, None, None]:
        worker = self._worker
        woken = SimpleQueue[None]()  # Ctrl-C can leave the lock of an Event held
        try:
            worker.begin(call, lambda: woken.put(None))
            while not call.finished.is_set():
                woken.get()
                while request := worker.next_request(call):
                    with worker.serving(call, request):
                        value = request.handler.call(request.payload)
                        request.value = self._await(value) if inspect.isawaitable(value) else value
                        while call.events:
                            yield call.events.popleft()
        except BaseException as error:
            worker.abandon(call, error)
            while call.begun and not call.finished.is_set():
                woken.get()
            raise
        finally:
            worker.leave(call)
        self._raise_failure(call)

    def _await(self, awaitable: Awaitable[Any]) -> Any:
        """Uses one loop for the agent's life, so that async callbacks can keep their connections."""

        async def wait() -> Any:
            return await awaitable

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            self._runner = self._runner or asyncio.Runner(loop_factory=asyncio.new_event_loop)
        else:
            raise TabwrightError("an async callback inside a running event loop needs AsyncAgent", "usage")
        return self._runner.run(wait())
