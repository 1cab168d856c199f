"""Names options in the library's messages as Python programs write them."""

import re

from ._generated import Options

_NAMES = {*Options.__annotations__, "browser", "config", "output_schema"}
# A command in backticks is for a shell, and stays as it is.
_MENTION = re.compile(r'`tabwright [^`]*`|(?:(?<![\w/-])--|(?<=did you mean "))([a-z][a-z0-9-]*)')


def respell(message: str) -> str:
    def keyword(mention: re.Match[str]) -> str:
        name = (mention[1] or "").replace("-", "_")
        return name if name in _NAMES else mention[0]

    return _MENTION.sub(keyword, message)
