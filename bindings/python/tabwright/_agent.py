"""The agent whose calls block."""

import asyncio
import inspect
import json
import os
from collections.abc import Awaitable, Generator, Mapping, Sequence
from queue import SimpleQueue
from typing import Any, Self, Unpack, cast, overload

from . import _calls
from ._base import BaseAgent
from ._generated import Action, Steps, Target, TaskOptions
from ._outcomes import Data, Json, Match, Outcome, Result, TabwrightError
from ._schemas import Schema, Shape
from ._values import Path
from ._worker import Call


class Agent(BaseAgent[Data], Steps[Outcome]):
    """An agent with its own tabs, cookies and workspace. Its actions and hooks run on the calling thread."""

    _runner: asyncio.Runner | None = None

    @overload
    def run(
        self, task: str, *, output_schema: type[Shape], fresh: bool = False, **options: Unpack[TaskOptions]
    ) -> Result[Shape]: ...

    @overload
    def run(
        self, task: str, *, output_schema: None = None, fresh: bool = False, **options: Unpack[TaskOptions]
    ) -> Result[Data]: ...

    @overload
    def run(
        self, task: str, *, output_schema: Schema, fresh: bool = False, **options: Unpack[TaskOptions]
    ) -> Result[Any]: ...

    def run(
        self,
        task: str,
        *,
        output_schema: type[Any] | Schema | None = None,
        fresh: bool = False,
        **options: Unpack[TaskOptions],
    ) -> Any:
        """Runs a task to its end, on the same tabs. It is a follow-up unless it is fresh. Options hold for it alone."""
        return self._make(_calls.task("run_with", task, options, output_schema, fresh))

    def stream(
        self,
        task: str,
        *,
        output_schema: type[Any] | Schema | None = None,
        fresh: bool = False,
        **options: Unpack[TaskOptions],
    ) -> Generator[Json, None, None]:
        """Runs a task and yields its events. Leaving the loop cancels it; the result is in last_result."""
        call = _calls.task("run_with", task, options, output_schema, fresh)
        call.streams = True
        return self._drive(call)

    def start(
        self,
        task: str,
        *,
        output_schema: type[Any] | Schema | None = None,
        fresh: bool = False,
        **options: Unpack[TaskOptions],
    ) -> None:
        """Begins a task that step() then carries out."""
        self._make(_calls.task("start_with", task, options, output_schema, fresh))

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

    @overload
    def act(self, actions: str, **options: Unpack[TaskOptions]) -> Result[None]: ...

    @overload
    def act(self, actions: Action | Sequence[Action]) -> list[Outcome]: ...

    def act(self, actions: str | Action | Sequence[Action], **options: Unpack[TaskOptions]) -> Any:
        """Carries out one instruction in words, with one model call, and raises if that fails.

        Or runs actions such as {"click": {"index": 3}}, and tells what became of each.
        """
        return self._make(_calls.act(actions, options))

    def call(self, action: str, /, **params: Any) -> Outcome:
        """Runs any action by its name, one of your own too. Raises unless it takes place."""
        return self._call_action(action, params)

    def text(self, target: Target | None = None) -> str:
        """An element's text, a field's value, or with no target the page's text."""
        return str(self._make(_calls.read("text", target)))

    def exists(self, target: Target) -> bool:
        """Whether anything matches now."""
        return bool(self._make(_calls.read("exists", target)))

    def all(self, target: Target) -> list[Match]:
        """Each element that matches now."""
        return list(self._make(_calls.read("all", target)))

    @overload
    def rows(self, target: Target | None = None) -> list[dict[str, str]]: ...

    @overload
    def rows(self, target: Target | None = None, *, schema: type[Shape]) -> list[Shape]: ...

    def rows(self, target: Target | None = None, *, schema: type[Any] | None = None) -> Any:
        """A table's rows, keyed by column title, or each as an instance of schema."""
        return self._make(_calls.rows(target, schema))

    def screenshot(self, target: Target | None = None, *, full_page: bool = False) -> bytes:
        """A PNG of what is in view, of one element or of the whole page."""
        return bytes(self._make(_calls.screenshot(target, full_page)))

    @overload
    def extract(self, prompt: str, *, links: bool = False) -> str: ...

    @overload
    def extract(self, prompt: str, schema: type[Shape], *, links: bool = False) -> Shape: ...

    @overload
    def extract(self, prompt: str, schema: Mapping[str, Any], *, links: bool = False) -> Any: ...

    def extract(self, prompt: str, schema: type[Any] | Mapping[str, Any] | None = None, *, links: bool = False) -> Any:
        """Has the model read the page. Raises unless its answer fits schema. links shows it their addresses."""
        return self._make(_calls.extract(prompt, schema, links))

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

    def _call_action(self, name: str, arguments: Mapping[str, Any]) -> Outcome:
        return cast(Outcome, self._make(_calls.action(name, arguments)))

    def _call(self, verb: str, *arguments: str | None) -> str:
        return str(self._make(Call(verb, *arguments, reads=str)))

    def _make(self, call: Call) -> Any:
        for _ in self._drive(call):
            pass
        return self._value(call)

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
