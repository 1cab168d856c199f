"""The agent for asyncio."""

import asyncio
import contextlib
import inspect
import json
import os
import weakref
from collections.abc import AsyncGenerator, Sequence
from typing import Self

from ._base import BaseAgent, actions_json
from ._options import Path
from ._outcomes import Data, Json, Result
from ._worker import Call


class AsyncAgent(BaseAgent[Data]):
    """Agent, with coroutines. Its actions and hooks run in the task that awaits it."""

    async def run(self, task: str) -> Result[Data]:
        """Runs a task to its end. A later task is a follow-up, with the same history and tabs."""
        return self._result(await self._call("run", task))

    def stream(self, task: str) -> AsyncGenerator[Json, None]:
        """Runs a task and yields its events. Leaving the loop cancels it; the result is in last_result."""
        call = Call("run", task, streams=True)
        events = self._drive(call)
        # After `break` asyncio closes the generator only later, and the agent is wanted at once.
        weakref.finalize(events, self._worker.leave, call).atexit = False
        return events

    async def start(self, task: str) -> None:
        """Begins a task that step() then carries out."""
        await self._call("start", task)

    async def step(self) -> Result[Data] | None:
        """Takes one step of the task that start() began. Gives the result if that ends it."""
        output = await self._call("step")
        return self._result(output) if output else None

    async def resume(self, run_id: str = "last", text: str | None = None) -> Result[Data]:
        """Goes on with a run from the journal. text is a follow-up, or the answer to the run's question."""
        return self._result(await self._call("resume", run_id, text))

    async def replay(self, path: Path) -> Result[Data]:
        """Runs a flow file, with no model."""
        return self._result(await self._call("replay", os.fspath(path)))

    async def observe(self) -> str:
        """The page as the model would see it."""
        return await self._call("observe")

    async def act(self, actions: Json | Sequence[Json]) -> list[Json]:
        """Runs actions such as {"click": {"index": 3}}, and tells what became of each."""
        return list(json.loads(await self._call("act", actions_json(actions))))

    async def cdp(self, method: str, params: Json | None = None) -> Json:
        """Sends one CDP command to the focused tab."""
        return dict(json.loads(await self._call("cdp", method, json.dumps(params or {}))))

    async def history(self) -> list[Json]:
        """The steps so far."""
        return list(json.loads(await self._call("history")))

    async def close(self) -> None:
        """Cancels the call under way, closes the tabs, and stops the browser unless it is shared."""
        await asyncio.shield(asyncio.to_thread(self._worker.close))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _call(self, verb: str, *arguments: str | None) -> str:
        call = Call(verb, *arguments)
        async for _ in self._drive(call):
            pass
        return call.output

    async def _drive(self, call: Call) -> AsyncGenerator[Json, None]:
        worker, woken, loop = self._worker, asyncio.Event(), asyncio.get_running_loop()

        def wake() -> None:
            with contextlib.suppress(RuntimeError):  # the loop is closed
                loop.call_soon_threadsafe(woken.set)

        try:
            worker.begin(call, wake)
            while not call.finished.is_set():
                await woken.wait()
                woken.clear()
                while request := worker.next_request(call):
                    with worker.serving(call, request):
                        value = request.handler.call(request.payload)
                        request.value = await value if inspect.isawaitable(value) else value
                        while call.events:
                            yield call.events.popleft()
        except BaseException as error:
            worker.abandon(call, error)
            while call.begun and not (call.finished.is_set() or call.left):
                await woken.wait()
                woken.clear()
            raise
        finally:
            worker.leave(call)
        self._raise_failure(call)
