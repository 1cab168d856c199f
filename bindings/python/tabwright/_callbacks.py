"""Adapts Python functions to callbacks, which take JSON text and answer with text.

Pydantic is imported where it is used, since it takes longer to load than all the rest.
"""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from ._library import HOOK_APPROVAL, HOOK_EVENT, HOOK_STEP
from ._outcomes import ActionError, Json

Function = Callable[..., Any]


@dataclass(frozen=True)
class Handler:
    call: Callable[[bytes], Any]
    hook: int | None = None  # None for an action

    @property
    def may_use_page(self) -> bool:
        return self.hook in (None, HOOK_STEP)

    def answer(self, value: object) -> str:
        if value is None or self.hook in (HOOK_EVENT, HOOK_STEP):
            return ""
        if isinstance(value, str):
            return value
        if self.hook == HOOK_APPROVAL:
            return "yes" if value is True else "no"
        from pydantic import TypeAdapter

        return TypeAdapter(object).dump_json(value).decode()


def hook_handler(hook: int, function: Function) -> Handler:
    if not callable(function):
        raise TypeError(f"a hook must be a function, not {type(function).__name__}")
    return Handler(lambda request: function(json.loads(request)), hook)


def action_handler(function: Function) -> tuple[Handler, Json]:
    """The handler that calls function, and the JSON Schema of its parameters."""
    from pydantic import BaseModel, Field, ValidationError, create_model

    parameters = list(inspect.signature(function, eval_str=True).parameters.values())
    if odd := [p for p in parameters if p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]:
        raise TypeError(f"an action takes only named parameters, not {odd[0]}")
    hints: list[Any] = [str if p.annotation is p.empty else p.annotation for p in parameters]
    takes_model = len(hints) == 1 and inspect.isclass(hints[0]) and issubclass(hints[0], BaseModel)
    # Aliases let a parameter have a name that BaseModel uses itself, such as `json` or `copy`.
    fields: Json = {
        f"field_{p.name}": (Annotated[hint, Field(alias=p.name)], ... if p.default is p.empty else p.default)
        for p, hint in zip(parameters, hints, strict=True)
    }
    model: type[BaseModel] = hints[0] if takes_model else create_model("Parameters", **fields)

    def call(request: bytes) -> Any:
        try:
            given = model.model_validate_json(request)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc'])) or 'parameters'}: {fault['msg']}" for fault in error.errors())
            raise ActionError("; ".join(faults)) from error
        return function(**{p.name: given if takes_model else getattr(given, f"field_{p.name}") for p in parameters})

    return Handler(call), model.model_json_schema()
