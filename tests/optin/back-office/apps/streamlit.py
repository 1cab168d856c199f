"""The Streamlit stockroom, read and written through its JSON files."""

import json
import sys
from pathlib import Path

from answers import NUMBER_ONLY, number_is
from draw import Draw
from job_suite.job import Job, expect
from job_suite.servers import Servers
from place import FIRST_PORT, HERE, folder

PORT = FIRST_PORT + 4
DEPOTS = ["North", "South", "East", "West"]


def serve(servers: Servers) -> None:
    options = ["--server.address=127.0.0.1", f"--server.port={PORT}", "--server.headless=true"]
    options += ["--browser.gatherUsageStats=false", "--server.fileWatcherType=none", "--client.toolbarMode=minimal"]
    command = [sys.executable, "-m", "streamlit", "run", HERE / "streamlit_app.py", *options]
    servers.start(command, PORT, folder("streamlit"))


def path(d: Draw) -> Path:
    return folder("streamlit/books") / f"{d.tag}.json"


def new_book(d: Draw) -> dict:
    return {
        "stock": [
            {"part": part, "depot": d.choice(DEPOTS), "count": d.randint(1, 99)} for part in d.things(60 + d.more)
        ],
        "rules": {"discount": 5, "size": [0, 500], "active": False},
        "claims": [{"part": part, "amount": d.randint(20, 400), "approved": False} for part in d.things(30)],
        "orders": [],
        "deliveries": [],
    }


def job(d: Draw, task: str, values: dict, book: dict, check, solve, **more) -> Job:
    task, values = "In the stockroom {book}: " + task, {"book": d.tag, **values}
    url = f"http://127.0.0.1:{PORT}/?book={d.tag}"
    return Job(task, url, values, lambda: path(d).write_text(json.dumps(book)), check, solve, **more)


def change(d: Draw, task: str, values: dict, book: dict, changes: dict, **more) -> Job:
    def check(_: str) -> None:
        saved = json.loads(path(d).read_text())
        for key, wanted in (book | changes).items():
            if isinstance(wanted, list):
                extra, missing = [r for r in saved[key] if r not in wanted], [r for r in wanted if r not in saved[key]]
                expect(f"rows of {key}", extra, missing)
            expect(key, saved[key], wanted)

    return job(d, task, values, book, check, lambda: path(d).write_text(json.dumps(book | changes)), **more)


def set_sliders(d: Draw) -> Job:
    discount, low, high = d.randint(17, 53), d.randrange(60, 200, 10), d.randrange(260, 440, 10)
    return change(
        d,
        "under Rules, set the discount to {discount} and the order size to {low} to {high}, turn Active on, and save.",
        {"discount": discount, "low": low, "high": high},
        new_book(d),
        {"rules": {"discount": discount, "size": [low, high], "active": True}},
    )


def place_order(d: Draw) -> Job:
    book, count, day = new_book(d), d.randint(12, 400), f"2031-{d.randint(1, 12):02}-{d.randint(13, 28)}"
    part, handling = d.choice(book["stock"][30:])["part"], sorted(d.sample(["chilled", "fragile", "insured"], 2))
    return change(
        d,
        'place one order for {count} of "{part}", with the handling {first} and {second}, for delivery on {day}.',
        {"count": count, "part": part, "first": handling[0], "second": handling[1], "day": day},
        book,
        {"orders": [{"part": part, "handling": handling, "count": count, "day": day}]},
    )


def edit_grid(d: Draw) -> Job:
    book, one, two = new_book(d), d.randint(100, 499), d.randint(500, 999)
    near, far = d.choice(book["stock"][:8])["part"], d.choice(book["stock"][30:])["part"]
    return change(
        d,
        'in the Stock grid, set the count of "{first}" to {first_count} and of "{second}" to {second_count}, and save.',
        {"first": near, "first_count": one, "second": far, "second_count": two},
        book,
        {"stock": [row | {"count": {near: one, far: two}.get(row["part"], row["count"])} for row in book["stock"]]},
    )


def approve_many(d: Draw) -> Job:
    book = new_book(d)
    limit = sorted(claim["amount"] for claim in book["claims"])[10 - d.more]
    claims = [claim | {"approved": claim["amount"] < limit} for claim in book["claims"]]
    task = "approve every claim of less than {limit} euros, on all pages, and no other."
    return change(d, task, {"limit": limit}, book, {"claims": claims})


def import_files(d: Draw) -> Job:
    rows = [[part, str(d.randint(1, 99))] for part in d.things(6)]
    files = {f"{d.tag}-{name}.csv": "\n".join(map(",".join, rows[n::2])).encode() for n, name in enumerate("ab")}
    task = "import the delivery notes {book}-a.csv and {book}-b.csv, each once."
    return change(d, task, {}, new_book(d), {"deliveries": sorted(rows)}, uploads=files)


def total_grid(d: Draw) -> Job:
    depot = d.choice(DEPOTS)

    def truth() -> int:
        return sum(row["count"] for row in json.loads(path(d).read_text())["stock"] if row["depot"] == depot)

    task = "what is the total count of all stock at the depot {depot}?" + NUMBER_ONLY
    return job(d, task, {"depot": depot}, new_book(d), number_is(truth), truth)


JOBS = [set_sliders, place_order, edit_grid, approve_many, import_files, total_grid]
