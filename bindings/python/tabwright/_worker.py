"""Runs an agent's C calls on a thread of their own, and hands their callbacks back to the caller.

The caller only ever waits in Python, so Ctrl-C and task cancellation reach it, and the user's
functions run on the user's own thread or task.
"""

import _thread
import json
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p, string_at
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from . import _lifetime
from ._browser import SharedBrowser
from ._callbacks import Handler
from ._library import CANCELLED, FAILED, HOOK_EVENT, OK, Callback, allocated, check, encode, lib
from ._options import Config
from ._outcomes import ActionError, Json, TabwrightError
from ._schemas import Validate

_RUNS = ("run_with", "start_with", "act_in_words", "step", "resume", "replay")
_INTERRUPTED = (CANCELLED, "interrupted")


class Call:
    """One use of tw_agent_VERB()."""

    def __init__(self, verb: str, *arguments: str | None, reads: Callable[[str], Any] | None = None) -> None:
        self.verb = verb
        self.arguments = [None if argument is None else encode(argument) for argument in arguments]
        self.reads = reads  # makes the method's value of the output, which is else a result
        self.own_schema: tuple[Validate | None] | None = None  # a task's, in place of the agent's
        self.streams = False
        self.root = self  # the outermost call, when an action makes this one
        self.op: int | None = None
        self.begun = False
        self.cancelled = False
        self.muted = False  # no more callbacks are wanted
        self.left = False  # the caller has gone on
        self.finished = threading.Event()
        self.events: deque[Json] = deque()
        self.output = ""
        self.error: Exception | None = None
        self.callback_error: Exception | None = None


@dataclass(eq=False)
class Request:
    """A callback whose thread waits for its answer. An action's thread runs its calls meanwhile."""

    handler: Handler
    payload: bytes
    value: object = None
    inbox: SimpleQueue[Call | tuple[int, str]] = field(default_factory=SimpleQueue)


class Worker:
    def __init__(self, config: Config, browser: SharedBrowser | None, hooks: list[Handler]) -> None:
        self._config, self._browser = config, browser
        self._hears_events = any(handler.hook == HOOK_EVENT for handler in hooks)
        self._handlers = hooks if self._hears_events else [*hooks, Handler(lambda _: None, HOOK_EVENT)]
        self._new_actions: deque[tuple[Json, int]] = deque()
        self._callback = Callback(self._on_callback)
        self._agent = c_void_p()
        self._lock = threading.RLock()
        self._closing = threading.Lock()
        self._closed = self._paused = False
        self._instructions: list[bytes] = []
        self._latest: Call | None = None  # the outermost call that was begun last
        self._running: Call | None = None  # the outermost call that has the C agent
        self._nesting: list[Call | Request] = []  # actions and step hooks under way, and the calls that they made
        self._unserved: deque[Request] = deque()
        self._unanswered: set[Request] = set()
        self._wakers: dict[Call, Callable[[], object]] = {}
        self.last_result: str | None = None
        self.last_schema: tuple[Validate | None] | None = None  # the own_schema of its task
        if browser:
            browser.users.add(self.close)

    # ---- From any thread ----

    def add_action(self, definition: Json, handler: Handler) -> None:
        with self._lock:
            self._new_actions.append((definition, len(self._handlers)))
            self._handlers.append(handler)

    def pause(self, paused: bool) -> None:
        with self._lock:
            self._paused = paused
            if self._agent:
                lib.tw_agent_pause(self._agent, paused)

    def instruct(self, text: str) -> None:
        encoded = encode(text)
        if not text.strip():
            raise TabwrightError("the instruction is empty", "usage")
        with self._lock:
            self._require_open()
            if not self._agent:
                self._instructions.append(encoded)
            elif lib.tw_agent_instruct(self._agent, encoded):
                raise MemoryError

    def cancel(self, call: Call | None = None) -> None:
        with self._lock:
            if call := call or self._latest:
                call.root.cancelled = True
                if call.root.op:
                    lib.tw_op_cancel(call.root.op)

    def close(self) -> None:
        with self._closing:
            with self._lock:
                self._closed = True
            if self._latest:
                self.abandon(self._latest)
                self._latest.finished.wait()
            with self._lock:
                agent, self._agent = self._agent, c_void_p()
            lib.tw_agent_free(agent)
            if self._browser:
                self._browser.users.discard(self.close)
            _lifetime.forget(self.close)

    def _require_open(self) -> None:
        if self._closed:
            raise TabwrightError("the agent is closed", "usage")

    # ---- From the caller ----

    def begin(self, call: Call, wake: Callable[[], object]) -> None:
        """Starts call. wake is called, on any thread, when it has finished or a request waits."""
        with self._lock:
            self._require_open()
            self._wakers[call] = wake
            previous = self._latest
            # Ctrl-C can keep the caller of a finished call from leaving.
            if not previous or previous.left or (previous.finished.is_set() and not previous.cancelled):
                # Thread.start() waits, and Ctrl-C in that wait can come out as a RuntimeError.
                _thread.start_new_thread(self._run, (call, previous))
                self._latest, call.begun = call, True
            elif previous.cancelled:
                raise TabwrightError("interrupted", "cancelled")
            elif self._nesting and isinstance(action := self._nesting[-1], Request) and call.verb not in _RUNS:
                call.root = previous
                self._nesting.append(call)
                call.begun = True
                action.inbox.put(call)
            else:
                raise TabwrightError(
                    "the agent is busy: it takes one call at a time, and only its actions and on_step may use "
                    "the page during a run. To work in parallel, give several agents one Browser",
                    "usage",
                )

    def next_request(self, call: Call) -> Request | None:
        with self._lock:
            return self._unserved.popleft() if self._unserved and call.root is self._running else None

    @contextmanager
    def serving(self, call: Call, request: Request) -> Iterator[None]:
        """Answers request with the value that the body gives it."""
        if request.handler.may_use_page:
            self._nesting.append(request)
        elif request.handler.hook == HOOK_EVENT and call.root.streams:
            call.root.events.append(json.loads(request.payload))
        try:
            yield
            answer = OK, request.handler.answer(request.value)
        except ActionError as error:
            if request.handler.hook is not None:
                raise
            answer = FAILED, str(error)
        finally:
            if request.handler.may_use_page:
                with self._lock:
                    self._nesting.remove(request)
        request.inbox.put(answer)

    def abandon(self, call: Call, error: BaseException | None = None) -> None:
        """Cancels call, with the run that it is part of, and lets go of every callback."""
        root = call.root
        with self._lock:
            # Kept for the outermost caller, in case an action in between swallows it.
            if isinstance(error, Exception) and not root.muted:
                root.callback_error = error
            root.muted = True
            self.cancel(root)
            if root in (self._running, self._latest):
                self._interrupt_requests()

    def _interrupt_requests(self) -> None:
        self._unserved.clear()
        for request in self._unanswered:
            request.inbox.put(_INTERRUPTED)

    def leave(self, call: Call) -> None:
        with self._lock:
            if not call.finished.is_set():
                self.abandon(call)
            call.left = True
            self._wake()
            self._wakers.pop(call, None)

    # ---- On the call's thread ----

    def _run(self, call: Call, previous: Call | None) -> None:
        with self._lock:
            if not call.begun:  # Ctrl-C came while this thread was starting
                return
        if previous:
            previous.finished.wait()
        with self._lock:
            self._running, call.op = call, lib.tw_op_new(0)
            if call.cancelled:
                self.cancel(call)
            if call.muted:
                self._interrupt_requests()
            if self._unserved:
                self._wake()
        self._execute(call, call.op)

    def _execute(self, call: Call, op: int | None) -> None:
        try:
            op = allocated(op)
            if call.verb in _RUNS and call.verb != "step":
                self.last_result, self.last_schema = None, call.own_schema
            if call.root is call:
                self._prepare(call, op)
            out = c_void_p()
            outputs = [] if call.verb == "start_with" else [byref(out)]
            status = getattr(lib, f"tw_agent_{call.verb}")(op, self._agent, *call.arguments, *outputs)
            if out and call.verb in _RUNS:
                self.last_result = call.output = lib.tw_result_json(out).decode(errors="replace")
                lib.tw_result_free(out)
            elif out:
                call.output = string_at(out).decode(errors="replace")
                lib.tw_string_free(out)
            check(op, status)
        except Exception as error:
            call.error = error
        with self._lock:
            if call.root is call:
                call.op = self._running = None
                lib.tw_op_free(op)
            else:
                self._nesting.remove(call)
            call.finished.set()
            self._wake()

    def _prepare(self, call: Call, op: int) -> None:
        if not self._agent:
            self._open(op, self._browser.launched(op, lambda: call.cancelled) if self._browser else None)
        while self._new_actions:
            definition, index = self._new_actions[0]
            status = lib.tw_agent_add_action(op, self._agent, encode(json.dumps(definition)), self._callback, index)
            try:
                check(op, status)
            except TabwrightError as error:
                raise TabwrightError(f"{definition['name']}: {error}", error.code) from None
            self._new_actions.popleft()

    def _open(self, op: int, browser: c_void_p | None) -> None:
        agent = c_void_p()
        check(op, lib.tw_agent_new(op, browser, self._config.handle, byref(agent)))
        with self._lock:
            self._agent = agent
            for index, handler in enumerate(self._handlers):
                if handler.hook is not None:
                    lib.tw_agent_set_hook(agent, handler.hook, self._callback, index)
            lib.tw_agent_pause(agent, self._paused)
            if any(lib.tw_agent_instruct(agent, text) for text in self._instructions):
                raise MemoryError

    def _on_callback(self, op: int, index: int | None, payload: bytes, answer: int) -> int:
        request = Request(self._handlers[index or 0], payload)
        with self._lock:
            call = self._running  # None between steps, when a subagent has to wait for the next call
            if self._closed or (call and call.muted):
                return CANCELLED
            if request.handler.hook == HOOK_EVENT and not (self._hears_events or (call and call.streams)):
                return OK
            self._unanswered.add(request)
            self._unserved.append(request)
            self._wake()
        while isinstance(message := request.inbox.get(), Call):
            self._execute(message, op)
        with self._lock:
            self._unanswered.remove(request)
        status, text = message
        return int(lib.tw_answer_set(answer, text.replace("\0", "\ufffd").encode(errors="replace"))) or status

    def _wake(self) -> None:
        for wake in list(self._wakers.values()):
            wake()
