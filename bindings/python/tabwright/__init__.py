"""A browser-automation agent: give it a task in words, and it drives Chrome."""

from ._agent import Agent
from ._async_agent import AsyncAgent
from ._browser import Browser
from ._library import lib as _lib
from ._outcomes import ActionError, Result, TabwrightError

__all__ = ["ActionError", "Agent", "AsyncAgent", "Browser", "Result", "TabwrightError"]
__version__: str = _lib.tw_version().decode()
