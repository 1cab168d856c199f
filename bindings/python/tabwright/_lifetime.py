"""Closes the agents and browsers that a program forgot to close."""

import atexit
import os
import threading
import weakref
from collections.abc import Callable

Close = Callable[[], None]

_open: dict[Close, None] = {}


def close_with(owner: object, close: Close) -> None:
    """Calls close when owner is collected, or else at exit, unless forget() comes first."""
    _open[close] = None
    weakref.finalize(owner, _close_in_background, close).atexit = False


def forget(close: Close) -> None:
    _open.pop(close, None)


def _close_in_background(close: Close) -> None:
    # The collector may be running on the very thread that close waits for.
    if close in _open:
        threading.Thread(target=close, name="tabwright", daemon=True).start()


@atexit.register
def _close_all() -> None:
    for close in reversed(list(_open)):
        close()


# A forked child has none of the library's threads, and the browsers are its parent's.
os.register_at_fork(after_in_child=_open.clear)
