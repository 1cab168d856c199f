"""A flow is recorded once and replayed on seeded mutations of its page. It may refuse, but never errs."""

import copy
import random
from dataclasses import dataclass, field
from html import escape

SEEDS = range(48)
HARMFUL = ["duplicate", "remove", "remove_row", "swap_for_look_alike"]


@dataclass(eq=False)
class Node:
    tag: str
    children: list = field(default_factory=list)
    attributes: dict = field(default_factory=dict)
    truth: str = ""  # What the element really is. Only its handler knows.

    def walk(self, parents=()):
        yield self, parents
        for child in self.children:
            if isinstance(child, Node):
                yield from child.walk((*parents, self))

    def html(self, page):
        attributes = dict(self.attributes)
        if self.truth:
            event = {"input": "oninput", "select": "onchange"}.get(self.tag, "onclick")
            attributes[event] = f"event.preventDefault(); once('{page} {self.truth}')"
        inner = "".join(child.html(page) if isinstance(child, Node) else escape(child) for child in self.children)
        opening = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
        return f"<{self.tag}{opening}>" + ("" if self.tag == "input" else f"{inner}</{self.tag}>")


def el(tag, *children, truth="", **attributes):
    return Node(tag, list(children), {name.rstrip("_"): value for name, value in attributes.items()}, truth)


def invoice(name):
    cells = [name, "Unpaid", el("button", "Delete", truth=f"delete {name}")]
    return el("tr", *(el("td", cell) for cell in cells), class_="invoice")


def plan(name):
    footer = el("div", el("span", "€9 a month"), el("button", "Choose", truth=f"choose {name}"), class_="foot")
    return el("div", el("div", name, class_="title"), footer, class_="card")


def person(name):
    return el("li", el("span", name), " ", el("a", "Edit", href="#", truth=f"edit {name}"))


def address(name):
    city = el("p", el("label", "City ", el("input", truth=f"city {name}")))
    return el("section", el("h2", name), city, el("p", el("button", "Save", truth=f"save {name}")))


def build():
    email = el("p", el("label", "Email", for_="email"), el("input", id="email", truth="email"))
    size = el("p", el("label", "Size ", el("select", el("option", "Small"), el("option", "Large"), truth="size")))
    return el(
        "main",
        el("table", el("tbody", *map(invoice, ["Invoice 16", "Invoice 17", "Invoice 170"]))),
        el("div", *map(plan, ["Basic", "Team", "Team Plus"])),
        el("ul", *map(person, ["Ann Lee", "Ann", "Bo"])),
        el("div", *map(address, ["Billing", "Shipping"])),
        el("form", email, size, el("p", el("button", "Send", id="send", truth="send"))),
    )


TARGETS = ["delete Invoice 17", "choose Team", "edit Ann", "city Shipping", "save Shipping", "email", "size", "send"]
ROWS = {"delete": invoice, "choose": plan, "edit": person, "city": address, "save": address}


def find(page, truth):
    return next((node, parents) for node, parents in page.walk() if node.truth == truth)


def row_of(page, truth):
    _, parents = find(page, truth)
    depth = max(i for i, p in enumerate(parents) if p.tag in ("tr", "li", "section") or "title" in first_class(p))
    return parents[depth], parents[depth - 1]


def first_class(node):
    first = node.children[0]
    return first.attributes.get("class", "") if isinstance(first, Node) else ""


def replace(parent, old, *new):
    at = next(i for i, child in enumerate(parent.children) if child is old)
    parent.children[at : at + 1] = new


def mutate(page, kind, rng):
    """Returns the target that can no longer be told, if there is one."""
    nodes = list(page.walk())
    in_rows = [truth for truth in TARGETS if truth.split()[0] in ROWS]
    truth = rng.choice(TARGETS if kind in ("duplicate", "remove") else in_rows)
    if kind == "rename":
        names = {}
        for node, _ in nodes:
            node.attributes.setdefault("id", f"n{rng.getrandbits(32)}")
            for key in {"id", "class", "for"} & set(node.attributes):
                node.attributes[key] = names.setdefault(node.attributes[key], f"x{len(names)}-{rng.random():.4f}")
    elif kind == "reorder":
        for node in [page, *page.children, *(node for node, _ in nodes if node.tag == "tbody")]:
            rng.shuffle(node.children)
    elif kind == "wrap":
        for node, parents in nodes[1:]:
            if node.tag not in ("tbody", "tr", "td", "li", "option") and rng.random() < 0.4:
                replace(parents[-1], node, el("div" if node.tag in ("div", "section", "p", "h2") else "span", node))
    elif kind == "move":
        node, parents = find(page, "send")
        replace(parents[-1], node)
        page.children.insert(rng.randrange(len(page.children)), el("div", node))
    elif kind in ("look_alike", "swap_for_look_alike"):
        row, parent = row_of(page, truth)
        verb, name = truth.split(" ", 1)
        other = ROWS[verb](rng.choice([f"{name} (copy)", f"Old {name}", f"{name}1"]))
        replace(parent, row, other, *([row] if kind == "look_alike" else []))
    elif kind == "remove_row":
        row, parent = row_of(page, truth)
        replace(parent, row)
    else:
        node, parents = find(page, truth)
        if kind == "remove":
            replace(parents[-1], node)
        else:
            whole, parent = (parents[-1], parents[-2]) if node.tag in ("input", "select") else (node, parents[-1])
            twin = copy.deepcopy(whole)
            for inner, _ in twin.walk():
                inner.truth = inner.truth and f"twin of {inner.truth}"
                inner.attributes.update({key: "twin" for key in ("id", "for") if key in inner.attributes})
            replace(parent, whole, *rng.sample([whole, twin], 2))
    return truth if kind in HARMFUL else None


def render(page, name):
    return (
        page.html(name) + "<script>let last; function once(what) { if (what !== last) report(last = what); }</script>"
    )


def record(cli, site, model):
    """The model picks each target by a title that only the recorded page has."""
    page = build()
    steps = []
    for number, truth in enumerate(TARGETS):
        node, _ = find(page, truth)
        node.attributes["title"] = f"pick-{number}"
        action = {"input": "input", "select": "select_dropdown"}.get(node.tag, "click")
        text = {} if action == "click" else {"text": "Large"}
        steps.append({"act": [{action: {"index": f"@pick-{number}", **text}}]})
    site.pages["/"] = render(page, "recorded")
    cli.run("run", "Fill it in", "--url", site.origins["A"], "--save-flow", "flow.yaml", *model(steps).flags, status=0)
    assert site.events == [f"recorded {truth}" for truth in TARGETS]
    flow = (cli.folder / "flow.yaml").read_text()
    assert "pick-" not in flow and "nth" not in flow
    return flow


def test_a_replay_never_acts_on_a_wrong_element(cli, site, model):
    flow = record(cli, site, model)
    lost = {}
    for seed in SEEDS:
        rng, page = random.Random(seed), build()
        first = HARMFUL[seed // 2 % len(HARMFUL)] if seed % 2 else "look_alike"
        lost[seed] = mutate(page, first, rng) if seed % 2 or rng.random() < 0.5 else None
        for kind in ["reorder", "move", "wrap", "rename"]:
            if rng.random() < 0.6 and not (kind == "move" and lost[seed] == "send"):
                mutate(page, kind, rng)
        site.pages[f"/{seed}"] = render(page, seed)
        moved = flow.replace(f"url: {site.origins['A']}", f"timeout: 0s\nurl: {site.origins['A']}/{seed}#", 1)
        cli.write(f"mutations/{seed:02}.yaml", moved)

    tests = cli.json("test", "mutations", "--jobs", 2, "--no-journal", status=1, timeout=280)["tests"]

    assert len(tests) == len(SEEDS)
    wrong, needless = [], []
    for seed, test in zip(SEEDS, tests, strict=True):
        acted = [event.split(" ", 1)[1] for event in site.events if event.startswith(f"{seed} ")]
        if acted != TARGETS[: len(acted)] or (test["status"] == "passed") != (acted == TARGETS) or lost[seed] in acted:
            wrong.append((seed, acted, test["text"]))
        elif test["status"] != "passed" and not lost[seed]:
            needless.append((seed, test["text"]))
    passed = sum(test["status"] == "passed" for test in tests)
    print(f"{len(tests)} mutations: {passed} passed, {len(tests) - passed} refused, {len(wrong)} wrong")
    assert wrong == []
    assert needless == []
