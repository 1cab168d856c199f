"""Turns keywords into a tw_config."""

import json
import os
import weakref
from collections.abc import Mapping, Sequence, Set
from datetime import timedelta
from typing import Any

from ._library import allocated, encode, failure, lib
from ._outcomes import TabwrightError

Path = str | os.PathLike[str]
Scalar = Path | bool | int | float | timedelta
Option = Scalar | Sequence[Scalar] | Set[Scalar] | Mapping[str, Any] | None


def _spell(name: str, value: object) -> list[str]:
    """The value as it would be typed after the flag, once for each use of the flag."""
    match value:
        case None:
            return []
        case bool():
            return ["on" if value else "off"]
        case str() | os.PathLike():
            return [os.fspath(value)]
        case int() | float():
            return [str(value)]
        case timedelta():
            return [f"{value.total_seconds():f}"]
        case Mapping():
            return [f"{key}={_spell_member(member)}" for key, member in value.items()]
        case Sequence() | Set() if not isinstance(value, bytes):
            return [text for item in value for text in _spell(name, item)]
    raise TypeError(f"the option {name} cannot be of type {type(value).__name__}")


def _spell_member(value: object) -> str:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else json.dumps(value)


class Config:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.handle = allocated(lib.tw_config_new())
        weakref.finalize(self, lib.tw_config_free, self.handle).atexit = False
        for name, value in options.items():
            texts = [] if name == "config" else _spell(name, value)
            if name == "allow_domain" and value is not None and not texts:
                raise TabwrightError("allow_domain is empty; to allow every site, leave it out", "usage")
            for text in texts:
                self._check(lib.tw_config_set(self.handle, encode(name), encode(text)))
        file = options.get("config")
        if file is not False:
            self._check(lib.tw_config_load(self.handle, None if file is None else encode(os.fspath(file))))

    def _check(self, status: int) -> None:
        if status:
            raise failure(status, lib.tw_config_message(self.handle))
