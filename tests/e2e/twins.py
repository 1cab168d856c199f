"""A page of controls that share their names. Each reports what it really is, which no target can see."""

import re

from harness import ScriptedModel
from kit.state import elements


def control(label, what, tag="button", more=""):
    return f"<{tag} {more} onclick=\"event.preventDefault(); report('{what}')\">{label}</{tag}>"


def row(label, *cells):
    return "<tr>" + "".join(f"<td>{cell}" for cell in cells) + "<td>" + control(label, f"{label} {' '.join(cells)}")


def fieldsets(outer):
    save = (
        f"<fieldset><legend>{name}</legend>{control('Save', f'{outer} {name}')}</fieldset>" for name in ("Home", "Work")
    )
    return f"<section><h3>{outer}</h3>{''.join(save)}</section>"


def chapter(outer):
    return f"<h3>{outer}</h3>" + "".join(
        f"<h4>{name}</h4>{control('Book', f'{outer} {name}')}" for name in ("Oslo", "Rome")
    )


def table(*titles):
    return f"<table><thead><tr>{''.join(f'<th>{title}' for title in titles)}<th></thead><tbody>{{}}</table>"


# What holds the twins, the twins, and the target by which the last of them is recorded.
CASES = [
    (
        table("Name", "Manager"),
        [row("Remove", "Bo", "Ann"), row("Remove", "Ann", "Cy")],
        "{button: Remove, row: Ann, column: Name}",
    ),
    (
        "<table><tbody>{}</table>",
        [row("Send", "Flo", "Di"), row("Send", "Di", "Flo")],
        "{button: Send, row: Di, column: 1}",
    ),
    (
        table("Payer", "Month"),
        [row("Bill", "Gus", "May"), row("Bill", "Hal", "June"), row("Bill", "Gus", "June")],
        "{button: Bill, row: [Gus, June], column: Payer}",
    ),
    ("{}", [fieldsets("Billing"), fieldsets("Shipping")], "{button: Save, row: Work, within: Shipping}"),
    ("{}", [chapter("Spring"), chapter("Autumn")], "{button: Book, within: [Autumn, Rome]}"),
    (
        "{}",
        [control("More", f"more {name}", "a", f'data-testid="more" href="/{name}"') for name in ("tea", "jam")],
        """{link: More, css: 'a[href="/jam"]'}""",
    ),
    (
        "{}",
        [f'<form action="/{name}">{control("Help", "help")}{control("Go", name)}</form>' for name in ("find", "join")],
        """{button: Go, css: 'form[action="/join"] button'}""",
    ),
    (
        "{}",
        [control("Vote", f"vote {name}", more=f'name="vote" value="{name}"') for name in ("up", "down")],
        """{button: Vote, css: 'button[value="down"]'}""",
    ),
    (
        "{}",
        [f'<div id="{name}">{control("Zoom", name)}</div>' for name in ("map", "chart")],
        """{button: Zoom, css: 'div[id="chart"] button'}""",
    ),
    (
        "{}",
        [control("Add", f"add {n}", more=f'id="add-{n}"') for n in (1, 2)],
        "{button: Add, nth: 2, of: 2}",
    ),
]
PICKED = [
    "Remove Ann Cy",
    "Send Di Flo",
    "Bill Gus June",
    "Shipping Work",
    "Autumn Rome",
    "more jam",
    "join",
    "vote down",
    "chart",
    "add 2",
]


def page(swapped=False):
    parts = (holder.format("".join(twins[::-1] if swapped else twins)) for holder, twins, _ in CASES)
    return "<style>* { font-size: 9px; margin: 0 }</style>" + "".join(
        f'<div role="main">{part}</div>' for part in parts
    )


class Picker(ScriptedModel):
    """Clicks the last control of each case's name, and is done."""

    def __init__(self):
        super().__init__([], {})

    def play(self, http, request, call, state, schema):
        names = [re.search(r": (\w+)", target)[1] for _, _, target in CASES[len(self.calls) - 1 :]]
        if not names:
            return super().play(http, request, call, state, schema)
        index = [index for index, text in elements(state) if re.search(rf"^<(a|button)\b.*\b{names[0]}\b", text)][-1]
        return self.complete(http, request, self.content({"act": [{"click": {"index": index}}]}, state, schema))
