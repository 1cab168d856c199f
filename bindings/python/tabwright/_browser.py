"""One browser process for many agents."""

import asyncio
import threading
from collections.abc import Callable
from ctypes import byref, c_void_p
from typing import Literal, Self, Unpack

from . import _lifetime
from ._generated import Options
from ._library import check, lib
from ._options import Config
from ._outcomes import TabwrightError
from ._values import Path

_CANCEL_CHECK_SECONDS = 0.025


class SharedBrowser:
    """Owns a tw_browser, which the first agent to need it starts."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._handle = c_void_p()
        self._lock = threading.Lock()
        self._closed = False
        self.users: set[_lifetime.Close] = set()

    def launched(self, op: int, is_cancelled: Callable[[], bool]) -> c_void_p:
        while not self._lock.acquire(timeout=_CANCEL_CHECK_SECONDS):
            if is_cancelled():
                raise TabwrightError("interrupted", "cancelled")
        try:
            if self._closed:
                raise TabwrightError("the browser is closed", "usage")
            if not self._handle:
                check(op, lib.tw_browser_launch(op, self._config.handle, byref(self._handle)))
            return self._handle
        finally:
            self._lock.release()

    def close(self) -> None:
        self._closed = True
        for close_agent in list(self.users):
            close_agent()
        with self._lock:
            handle, self._handle = self._handle, c_void_p()
            lib.tw_browser_free(handle)
        _lifetime.forget(self.close)


class Browser:
    """A browser that agents share, each with its own tabs and cookies. Its options are their defaults."""

    def __init__(
        self,
        *,
        browser: Path | None = None,
        output_schema: Path | None = None,
        config: Path | Literal[False] | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._options = {**options, "browser": browser, "output_schema": output_schema, "config": config}
        self._shared = SharedBrowser(Config(self._options))
        _lifetime.close_with(self, self._shared.close)

    def close(self) -> None:
        """Closes its agents, then stops it."""
        self._shared.close()

    async def aclose(self) -> None:
        """close(), without blocking the event loop."""
        await asyncio.shield(asyncio.to_thread(self.close))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
