"""A browser-automation agent: give it a task in words, and it drives Chrome."""

from ._agent import Agent
from ._async_agent import AsyncAgent
from ._browser import Browser
from ._generated import Action, Options, Target
from ._library import lib as _lib
from ._outcomes import ActionError, Match, Outcome, Result, TabwrightError

__all__ = [
    "Action",
    "ActionError",
    "Agent",
    "AsyncAgent",
    "Browser",
    "Match",
    "Options",
    "Outcome",
    "Result",
    "TabwrightError",
    "Target",
]
__version__: str = _lib.tw_version().decode()
