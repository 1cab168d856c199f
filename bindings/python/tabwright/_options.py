"""Turns keywords into a tw_config."""

import json
import os
import weakref
from collections.abc import Mapping, Sequence, Set
from datetime import timedelta
from typing import Any

from ._library import allocated, encode, failure, lib
from ._outcomes import TabwrightError
from ._spelling import respell


def spell(name: str, value: object) -> list[str]:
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
            return [text for item in value for text in spell(name, item)]
    raise TypeError(f"the option {name} cannot be of type {type(value).__name__}")


def _spell_member(value: object) -> str:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else json.dumps(value)


class Config:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.handle = allocated(lib.tw_config_new())
        weakref.finalize(self, lib.tw_config_free, self.handle).atexit = False
        for name, value in options.items():
            texts = [] if name == "config" else spell(name, value)
            if name == "allow_domain" and value is not None and not texts:
                raise TabwrightError("allow_domain is empty; to allow every site, leave it out", "usage")
            for text in texts:
                if status := lib.tw_config_set(self.handle, encode(name), encode(text)):
                    raise failure(status, respell(self._message()))
        file = options.get("config")
        if file is False:
            return
        # The file and the variables have their own spelling.
        if status := lib.tw_config_load(self.handle, None if file is None else encode(os.fspath(file))):
            raise failure(status, self._message())

    def _message(self) -> str:
        return str(lib.tw_config_message(self.handle).decode(errors="replace"))
