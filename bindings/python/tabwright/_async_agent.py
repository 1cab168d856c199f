"""The agent for asyncio."""

import asyncio
import contextlib
import inspect
import json
import os
import weakref
from collections.abc import AsyncGenerator, Coroutine, Mapping, Sequence
from typing import Any, Self, Unpack, cast, overload

from . import _calls
from ._base import BaseAgent
from ._generated import Action, Steps, Target, TaskOptions
from ._outcomes import Data, Json, Match, Outcome, Result
from ._schemas import Schema, Shape
from ._values import Path
from ._worker import Call


class AsyncAgent(BaseAgent[Data], Steps[Coroutine[Any, Any, Outcome]]):
    """Agent, with coroutines. Its actions and hooks run in the task that awaits it."""

    @overload
    async def run(
        self, task: str, *, output_schema: type[Shape], fresh: bool = False, **options: Unpack[TaskOptions]
    ) -> Result[Shape]: ...

    @overload
    async def run(
        self, task: str, *, output_schema: None = None, fresh: bool = False, **options: Unpack[TaskOptions]
    ) -> Result[Data]: ...

    @overload
    async def run(
        self, task: str, *, output_schema: Schema, fresh: bool = False, **options: Unpack[TaskOptions]
    ) -> Result[Any]: ...

    async def run(
        self,
        task: str,
        *,
        output_schema: type[Any] | Schema | None = None,
        fresh: bool = False,
        **options: Unpack[TaskOptions],
    ) -> Any:
        """Runs a task to its end, on the same tabs. It is a follow-up unless it is fresh. Options hold for it alone."""
        return await self._make(_calls.task("run_with", task, options, output_schema, fresh))

    def stream(
        self,
        task: str,
        *,
        output_schema: type[Any] | Schema | None = None,
        fresh: bool = False,
        **options: Unpack[TaskOptions],
    ) -> AsyncGenerator[Json, None]:
        """Runs a task and yields its events. Leaving the loop cancels it; the result is in last_result."""
        call = _calls.task("run_with", task, options, output_schema, fresh)
        call.streams = True
        events = self._drive(call)
        # After `break` asyncio closes the generator only later, and the agent is wanted at once.
        weakref.finalize(events, self._worker.leave, call).atexit = False
        return events

    async def start(
        self,
        task: str,
        *,
        output_schema: type[Any] | Schema | None = None,
        fresh: bool = False,
        **options: Unpack[TaskOptions],
    ) -> None:
        """Begins a task that step() then carries out."""
        await self._make(_calls.task("start_with", task, options, output_schema, fresh))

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

    @overload
    async def act(self, actions: str, **options: Unpack[TaskOptions]) -> Result[None]: ...

    @overload
    async def act(self, actions: Action | Sequence[Action]) -> list[Outcome]: ...

    async def act(self, actions: str | Action | Sequence[Action], **options: Unpack[TaskOptions]) -> Any:
        """Carries out one instruction in words, with one model call, and raises if that fails.

        Or runs actions such as {"click": {"index": 3}}, and tells what became of each.
        """
        return await self._make(_calls.act(actions, options))

    async def call(self, action: str, /, **params: Any) -> Outcome:
        """Runs any action by its name, one of your own too. Raises unless it takes place."""
        return await self._call_action(action, params)

    async def text(self, target: Target | None = None) -> str:
        """An element's text, a field's value, or with no target the page's text."""
        return str(await self._make(_calls.read("text", target)))

    async def exists(self, target: Target) -> bool:
        """Whether anything matches now."""
        return bool(await self._make(_calls.read("exists", target)))

    async def all(self, target: Target) -> list[Match]:
        """Each element that matches now."""
        return list(await self._make(_calls.read("all", target)))

    @overload
    async def rows(self, target: Target | None = None) -> list[dict[str, str]]: ...

    @overload
    async def rows(self, target: Target | None = None, *, schema: type[Shape]) -> list[Shape]: ...

    async def rows(self, target: Target | None = None, *, schema: type[Any] | None = None) -> Any:
        """A table's rows, keyed by column title, or each as an instance of schema."""
        return await self._make(_calls.rows(target, schema))

    async def screenshot(self, target: Target | None = None, *, full_page: bool = False) -> bytes:
        """A PNG of what is in view, of one element or of the whole page."""
        return bytes(await self._make(_calls.screenshot(target, full_page)))

    @overload
    async def extract(self, prompt: str, *, links: bool = False) -> str: ...

    @overload
    async def extract(self, prompt: str, schema: type[Shape], *, links: bool = False) -> Shape: ...

    @overload
    async def extract(self, prompt: str, schema: Mapping[str, Any], *, links: bool = False) -> Any: ...

    async def extract(
        self, prompt: str, schema: type[Any] | Mapping[str, Any] | None = None, *, links: bool = False
    ) -> Any:
        """Has the model read the page. Raises unless its answer fits schema. links shows it their addresses."""
        return await self._make(_calls.extract(prompt, schema, links))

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

    async def _call_action(self, name: str, arguments: Mapping[str, Any]) -> Outcome:
        return cast(Outcome, await self._make(_calls.action(name, arguments)))

    async def _call(self, verb: str, *arguments: str | None) -> str:
        return str(await self._make(Call(verb, *arguments, reads=str)))

    async def _make(self, call: Call) -> Any:
        async for _ in self._drive(call):
            pass
        return self._value(call)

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
