"""What Agent and AsyncAgent have in common: all that does not wait."""

import inspect
import json
from collections.abc import Callable, Sequence
from typing import Any, Generic, Literal, TypeVar, Unpack, overload

from . import _lifetime
from ._browser import Browser
from ._callbacks import Function, action_handler, hook_handler
from ._generated import Options
from ._library import HOOK_APPROVAL, HOOK_BEFORE_PROMPT_BUILD, HOOK_EVENT, HOOK_MODEL, HOOK_QUESTION, HOOK_STEP
from ._options import Config
from ._outcomes import Data, Json, Result, TabwrightError
from ._schemas import Schema, read_schema
from ._spelling import respell
from ._values import Path
from ._worker import Call, Worker

Hook = Callable[[Json], object]
Action = TypeVar("Action", bound=Function)


class BaseAgent(Generic[Data]):
    def __init__(
        self,
        *,
        browser: Browser | Path | None = None,
        output_schema: type[Data] | Schema | None = None,
        config: Path | Literal[False] | None = None,
        on_event: Hook | None = None,
        on_step: Hook | None = None,
        on_model: Hook | None = None,
        on_approval: Hook | None = None,
        on_question: Hook | None = None,
        before_prompt_build: Hook | None = None,
        **options: Unpack[Options],
    ) -> None:
        """Takes every option of the command line: --max-steps is max_steps. Nothing starts until the first call."""
        schema, self._validate = read_schema(output_schema)
        self._browser = browser if isinstance(browser, Browser) else None
        given: Json = {**options, "config": config, "output_schema": schema}
        given["browser"] = None if self._browser else browser
        inherited = self._browser._options if self._browser else {}
        hooks = {
            HOOK_EVENT: on_event,
            HOOK_STEP: on_step,
            HOOK_MODEL: on_model,
            HOOK_APPROVAL: on_approval,
            HOOK_QUESTION: on_question,
            HOOK_BEFORE_PROMPT_BUILD: before_prompt_build,
        }
        self._worker = Worker(
            Config({**inherited, **{name: value for name, value in given.items() if value is not None}}),
            self._browser._shared if self._browser else None,
            [hook_handler(hook, function) for hook, function in hooks.items() if function is not None],
        )
        _lifetime.close_with(self, self._worker.close)

    @overload
    def action(self, function: Action, /) -> Action: ...

    @overload
    def action(
        self,
        description: str | None = None,
        /,
        *,
        name: str | None = None,
        terminates_sequence: bool = False,
        domains: Sequence[str] = (),
    ) -> Callable[[Action], Action]: ...

    def action(
        self,
        subject: Function | str | None = None,
        /,
        *,
        name: str | None = None,
        terminates_sequence: bool = False,
        domains: Sequence[str] = (),
    ) -> Function:
        """A decorator that offers a function to the model. Its docstring and type hints describe it."""

        def add(function: Action) -> Action:
            description = subject if isinstance(subject, str) else inspect.getdoc(function)
            if not description:
                raise TabwrightError(f"{function.__name__} needs a docstring that tells the model its use", "usage")
            handler, parameters = action_handler(function)
            definition = {
                "name": name or function.__name__,
                "description": description,
                "parameters": parameters,
                "terminates_sequence": terminates_sequence,
                "domains": [domains] if isinstance(domains, str) else list(domains),
            }
            self._worker.add_action(definition, handler)
            return function

        return add(subject) if callable(subject) else add

    def pause(self, paused: bool = True) -> None:
        """Holds the run before its next model call or action, or lets it go on. Safe from any thread."""
        self._worker.pause(paused)

    def instruct(self, text: str) -> None:
        """Adds an instruction that the model reads at its next step. Safe from any thread."""
        self._worker.instruct(text)

    def cancel(self) -> None:
        """Ends the call under way with the error code "cancelled". Safe from any thread."""
        self._worker.cancel()

    @property
    def last_result(self) -> Result[Data] | None:
        """The result of the latest run, also of one that was interrupted."""
        output = self._worker.last_result
        return self._result(output) if output else None

    def _result(self, output: str) -> Result[Data]:
        fields = json.loads(output)
        if error := fields.get("error"):
            fields.update(error=respell(error), text=fields["text"].replace(error, respell(error)))
        (validate,) = self._worker.last_schema or (self._validate,)
        return Result(fields, validate)

    def _value(self, call: Call) -> Any:
        if call.reads:
            return call.reads(call.output)
        return self._result(call.output) if call.output else None

    def _raise_failure(self, call: Call) -> None:
        if isinstance(call.error, TabwrightError) and call.output:
            call.error.result = self._result(call.output)
        if error := call.root.callback_error or call.error:
            raise error
