"""Turns what a program gives as a schema into the library's option, and a check of the answer."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ._outcomes import TabwrightError
from ._values import Path

Shape = TypeVar("Shape")
Schema = Mapping[str, Any] | Path
Validate = Callable[[str], Any]


def read_schema(schema: type[Any] | Schema | None) -> tuple[Path | None, Validate | None]:
    """The JSON Schema's text or path, and for a class what makes an instance from JSON."""
    if schema is None or isinstance(schema, str | os.PathLike):
        return schema, None
    if isinstance(schema, Mapping):
        return json.dumps(dict(schema)), None
    from pydantic import TypeAdapter

    adapter = TypeAdapter(schema)
    return json.dumps(adapter.json_schema()), adapter.validate_json


def checked(what: str, output: str, validate: Validate | None) -> Any:
    if not validate:
        return json.loads(output)
    try:
        return validate(output)
    except ValueError as error:
        raise TabwrightError(f"{what}: {error}") from error
