"""tabwright.h, through ctypes."""

import ctypes
import sys
from ctypes import POINTER, c_bool, c_char_p, c_int, c_long, c_void_p
from pathlib import Path
from typing import Any

from ._outcomes import TabwrightError
from ._spelling import respell

OK, FAILED, CANCELLED = 0, 1, 6
_CODES = "ok failed usage model browser waiting cancelled timeout blocked limit io memory"
HOOK_EVENT, HOOK_MODEL, HOOK_APPROVAL, HOOK_QUESTION, HOOK_BEFORE_PROMPT_BUILD, HOOK_STEP = range(6)

Callback = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_char_p, c_void_p)

_handle, _out, _status, _text = c_void_p, POINTER(c_void_p), c_int, c_char_p
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "tw_version": (_text,),
    "tw_string_free": (None, _handle),
    "tw_op_new": (_handle, c_long),
    "tw_op_cancel": (None, _handle),
    "tw_op_message": (_text, _handle),
    "tw_op_free": (None, _handle),
    "tw_config_new": (_handle,),
    "tw_config_set": (_status, _handle, _text, _text),
    "tw_config_load": (_status, _handle, _text),
    "tw_config_message": (_text, _handle),
    "tw_config_free": (None, _handle),
    "tw_browser_launch": (_status, _handle, _handle, _out),
    "tw_browser_free": (None, _handle),
    "tw_result_json": (_text, _handle),
    "tw_result_free": (None, _handle),
    "tw_agent_new": (_status, _handle, _handle, _handle, _out),
    "tw_agent_free": (None, _handle),
    "tw_agent_run_with": (_status, _handle, _handle, _text, _text, _out),
    "tw_agent_start_with": (_status, _handle, _handle, _text, _text),
    "tw_agent_act_in_words": (_status, _handle, _handle, _text, _text, _out),
    "tw_agent_step": (_status, _handle, _handle, _out),
    "tw_agent_resume": (_status, _handle, _handle, _text, _text, _out),
    "tw_agent_replay": (_status, _handle, _handle, _text, _out),
    "tw_agent_pause": (None, _handle, c_bool),
    "tw_agent_instruct": (_status, _handle, _text),
    "tw_agent_history": (_status, _handle, _handle, _out),
    "tw_agent_observe": (_status, _handle, _handle, _out),
    "tw_agent_act": (_status, _handle, _handle, _text, _out),
    "tw_agent_call": (_status, _handle, _handle, _text, _text, _out),
    "tw_agent_read": (_status, _handle, _handle, _text, _text, _out),
    "tw_agent_cdp": (_status, _handle, _handle, _text, _text, _out),
    "tw_answer_set": (_status, _handle, _text),
    "tw_agent_set_hook": (_status, _handle, c_int, Callback, _handle),
    "tw_agent_add_action": (_status, _handle, _handle, _text, Callback, _handle),
}

lib = ctypes.CDLL(
    str(Path(__file__).with_name("libtabwright.dylib" if sys.platform == "darwin" else "libtabwright.so"))
)
for _name, (_returns, *_takes) in _SIGNATURES.items():
    getattr(lib, _name).restype = _returns
    getattr(lib, _name).argtypes = _takes


def encode(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}")
    if "\0" in text:
        raise TabwrightError("text cannot hold a NUL character", "usage")
    return text.encode(errors="surrogateescape")


def failure(status: int, message: str) -> TabwrightError:
    codes = _CODES.split()
    return TabwrightError(message, codes[status if status < len(codes) else FAILED])


def check(op: int, status: int) -> None:
    if status:
        raise failure(status, respell(lib.tw_op_message(op).decode(errors="replace")))


def allocated(handle: int | None) -> int:
    if not handle:
        raise MemoryError
    return handle
