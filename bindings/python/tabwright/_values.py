"""Python's own kinds of value, and how they cross as JSON."""

import json
import os
import re
from collections.abc import Mapping
from typing import TypedDict

Path = str | os.PathLike[str]


class Fragment(TypedDict, total=False):
    contains: str
    matches: str


Words = str | re.Pattern[str] | Fragment

_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}


def to_json(value: object) -> str:
    return json.dumps(value, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, re.Pattern):
        flags = "".join(letter for flag, letter in _FLAGS.items() if value.flags & flag)
        return {"matches": f"(?{flags}){value.pattern}" if flags else value.pattern}
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)  # as text, a relative path would mean the workspace
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a parameter cannot be of type {type(value).__name__}")
