"""Where the applications and their data are, and how to be logged in to them."""

import json
import os
import secrets
from pathlib import Path

import requests

HERE = Path(__file__).parent
CACHE = Path(os.environ["BACK_OFFICE_CACHE"])
STATE = Path(os.environ.get("BACK_OFFICE_STATE", CACHE / "state"))
FIRST_PORT = int(os.environ.get("BACK_OFFICE_PORT", 18301))
USER = "office"


def folder(name: str) -> Path:
    STATE.mkdir(mode=0o700, parents=True, exist_ok=True)
    (STATE / name).mkdir(parents=True, exist_ok=True)
    return STATE / name


def password() -> str:
    """Not a constant, since most of these applications run code for whoever logs in."""
    path = folder("logins") / "password"
    if not path.exists():
        path.write_text(secrets.token_hex(16))
    return path.read_text()


def storage_state(tag: str, session: requests.Session | None = None, origins: tuple = ()) -> list[str]:
    fixed = {"domain": "127.0.0.1", "expires": -1, "httpOnly": False, "secure": False, "sameSite": "Lax"}
    cookies = [{"name": c.name, "value": c.value, "path": c.path, **fixed} for c in session.cookies] if session else []
    path = folder("logins") / f"{tag}.json"
    path.write_text(json.dumps({"cookies": cookies, "origins": origins}))
    return ["--storage-state", str(path)]


def call(method: str, url: str, **options):
    reply = requests.request(method, url, timeout=120, **options)
    if reply.status_code == 404 and method in ("GET", "DELETE"):
        return None
    if not reply.ok:
        raise RuntimeError(f"{method} {url}: {reply.status_code} {reply.text[:300]}")
    return reply.json() if reply.content else None
