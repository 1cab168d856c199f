"""What a call ends with: a result or an error."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, Generic, Literal, NotRequired, TypedDict

from typing_extensions import TypeVar

Data = TypeVar("Data", default=Any)
Json = dict[str, Any]


class Outcome(TypedDict):
    """What became of one action."""

    name: str
    params: Json
    status: Literal["ok", "failed", "skipped"]
    text: str
    content: NotRequired[str]
    data: NotRequired[Any]
    next_char: NotRequired[int]
    effect: NotRequired[Json]
    target: NotRequired[Json]
    to_target: NotRequired[Json]
    guard: NotRequired[str]
    notices: NotRequired[list[Json]]
    outcome_unknown: NotRequired[bool]
    ms: NotRequired[int]


class Match(TypedDict):
    """One element that all() found. It can be given as a target."""

    index: int
    role: str
    name: str
    text: str
    enabled: bool
    checked: NotRequired[bool]
    href: NotRequired[str]
    row: NotRequired[str]


class Result(Mapping[str, Any], Generic[Data]):
    """The object that `tabwright run --json` prints. Its other fields are items: result["usage"]."""

    def __init__(self, fields: Json, validate: Callable[[str], Data] | None = None) -> None:
        self._fields = fields
        self._validate = validate

    @property
    def success(self) -> bool:
        return bool(self._fields["success"])

    @property
    def text(self) -> str:
        """The answer, or why there is none."""
        return str(self._fields["text"])

    @cached_property
    def data(self) -> Data | None:
        """The answer under output_schema, as an instance if that is a class."""
        data = self._fields.get("data")
        return self._validate(json.dumps(data)) if self._validate and data is not None else data

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return f"Result({self._fields!r})"


class TabwrightError(Exception):
    """A call failed. `code` names the kind of failure, and `result` is what a run had reached."""

    def __init__(self, message: str, code: str = "failed", result: Result[Any] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.result = result


class ActionError(Exception):
    """Raise it in an action to tell the model why the action failed. The run goes on."""
