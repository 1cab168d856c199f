"""The C call behind each method that Agent and AsyncAgent have alike."""

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Any

from ._generated import Action, Target
from ._options import spell
from ._schemas import Schema, checked, read_schema
from ._values import to_json
from ._worker import Call


def task(
    verb: str, text: str, options: Mapping[str, Any], schema: type[Any] | Schema | None = None, fresh: bool = False
) -> Call:
    described, validate = read_schema(schema)
    given = {name: spell(name, value) for name, value in {**options, "output_schema": described}.items()}
    call = Call(verb, text, json.dumps({"fresh": fresh, **{name: texts for name, texts in given.items() if texts}}))
    if schema is not None or verb == "act_in_words":
        call.own_schema = (validate,)
    return call


def act(actions: str | Action | Sequence[Action], options: Mapping[str, Any]) -> Call:
    # Text that is JSON holds actions.
    if isinstance(actions, str) and not actions.lstrip().startswith(("[{", '{"')):
        return task("act_in_words", actions, options)
    if options:
        raise TypeError(f"act() takes {next(iter(options))} only with an instruction in words")
    return Call("act", to_json([actions] if isinstance(actions, Mapping) else actions), reads=json.loads)


def _given(params: Mapping[str, Any]) -> str:
    return to_json({name: value for name, value in params.items() if value is not None and name != "self"})


def action(name: str, params: Mapping[str, Any]) -> Call:
    return Call("call", name, _given(params), reads=json.loads)


def read(what: str, target: Target | None) -> Call:
    return Call("read", what, _given({"target": target}), reads=json.loads)


def rows(target: Target | None, row: type[Any] | None) -> Call:
    call = read("rows", target)
    if row is not None:
        _, validate = read_schema(list[row])  # type: ignore[valid-type]
        call.reads = lambda output: checked("rows", output, validate)
    return call


def screenshot(target: Target | None, full_page: bool) -> Call:
    params = _given({"target": target, "full_page": full_page})
    return Call("read", "screenshot", params, reads=lambda output: base64.b64decode(json.loads(output)))


def extract(prompt: str, schema: type[Any] | Mapping[str, Any] | None, links: bool) -> Call:
    if isinstance(schema, str | bytes) or hasattr(schema, "__fspath__"):
        raise TypeError("extract() takes a class, or a JSON Schema as a dict")
    described, validate = read_schema(schema)
    params = {"query": prompt, "extract_links": links, "output_schema": described and json.loads(str(described))}
    return Call("read", "extract", _given(params), reads=lambda output: checked("extract", output, validate))
