"""Node-RED, read and written through its admin API, which holds only what was deployed."""

import json

from answers import NUMBER_ONLY, number_is
from draw import Draw
from job_suite.job import Job, expect
from job_suite.servers import Servers
from place import CACHE, FIRST_PORT, HERE, call, folder, password, storage_state

PORT = FIRST_PORT + 2
URL = f"http://127.0.0.1:{PORT}"
TAB = {"id": "tab", "type": "tab", "label": "Orders"}
DEFAULTS = {
    "inject": {"props": [{"p": "payload"}], "repeat": "", "crontab": "", "payload": "", "payloadType": "date"},
    "function": {"func": "return msg;", "outputs": 1},
    "debug": {"active": True, "tosidebar": True, "complete": "payload", "wires": []},
}


def serve(servers: Servers) -> None:
    env = {"NODE_PATH": str(CACHE / "node-red/node_modules"), "PORT": str(PORT), "TOKEN": password()}
    servers.start(["node", HERE / "node_red_gateway.js"], PORT, folder("node-red"), **env)


def flows(d: Draw, deploy: list[dict] | None = None) -> list[dict]:
    headers = {"Authorization": f"Bearer {password()}"}
    return call("POST" if deploy else "GET", f"{URL}/{d.tag}/flows", json=deploy, headers=headers)


def node(kind: str, name: str, column: int, row: int, *to: str, **fields) -> dict:
    place = {"z": "tab", "x": 130 + 220 * column, "y": 60 + 60 * row, "wires": [[t.replace(" ", "_") for t in to]]}
    return {"id": name.replace(" ", "_"), "type": kind, "name": name, **place, **DEFAULTS[kind], **fields}


def summary(nodes: list[dict]) -> set[tuple]:
    """What a flow does, without its ids and positions."""
    names = {n["id"]: n.get("name") for n in nodes}
    return {
        (
            n["type"],
            n.get("name", n.get("label")),
            tuple(sorted(names.get(target, target) for port in n.get("wires", []) for target in port)),
            n.get("func", "").replace("\r", "").strip(),
            (n["payloadType"], n["payload"], float(n["repeat"] or 0)) if n["type"] == "inject" else (),
            bool(n.get("d") or n.get("disabled")),
        )
        for n in nodes
        if n["type"] != "global-config"
    }


def job(d: Draw, task: str, values: dict, before: list[dict], check, solve, **more) -> Job:
    def login() -> list[str]:
        token = {"name": f"auth-tokens-{d.tag}", "value": json.dumps({"access_token": password()})}
        return storage_state(d.tag, origins=({"origin": URL, "localStorage": [token]},))

    task, values = "In the Node-RED editor {editor}: " + task, {"editor": d.tag, **values}
    return Job(task, f"{URL}/{d.tag}/", values, lambda: flows(d, [TAB, *before]), check, solve, login, **more)


def change(d: Draw, task: str, values: dict, before: list[dict], after: list[dict], **more) -> Job:
    def check(_: str) -> None:
        expect("deployed nodes that differ", summary(flows(d)) ^ summary([TAB, *after]), set())

    return job(d, task, values, before, check, lambda: flows(d, [TAB, *after]), **more)


def build_flow(d: Draw) -> Job:
    source, sink, text = d.things(3)
    return change(
        d,
        'add an inject node named "{source}" whose payload is the string "{text}", wire it to a new debug node named '
        '"{sink}", and deploy.',
        {"source": source, "sink": sink, "text": text},
        [],
        [node("inject", source, 0, 0, sink, payload=text, payloadType="str"), node("debug", sink, 1, 0)],
    )


def write_function(d: Draw) -> Job:
    name, limit = d.things(1)[0], d.randint(20, 900)
    code = "if (msg.payload > {limit}) {{\n    msg.payload = {{\n        big: [true]\n    }};\n}}\nreturn msg;"
    rest = [node("inject", "tick", 0, 0, name), node("debug", "log", 2, 0)]
    return change(
        d,
        'replace the code of the function node "{node}" with exactly this, and deploy:\n' + code,
        {"node": name, "limit": limit},
        [*rest, node("function", name, 1, 0, "log")],
        [*rest, node("function", name, 1, 0, "log", func=code.format(limit=limit))],
    )


def rewire(d: Draw) -> Job:
    source, step, old, new = d.things(4)
    sinks = [node("debug", old, 2, 0), node("debug", new, 2, 3)]
    return change(
        d,
        'remove the wire from "{source}" to "{old}", wire "{source}" to "{step}" and that to "{new}", and deploy. '
        "Keep all four nodes.",
        {"source": source, "step": step, "old": old, "new": new},
        [node("inject", source, 0, 0, old), node("function", step, 1, 2), *sinks],
        [node("inject", source, 0, 0, step), node("function", step, 1, 2, new), *sinks],
    )


def retime_many(d: Draw) -> Job:
    names, seconds = d.things(9), d.randint(11, 59)
    fast = d.sample(names, 5 - d.more % 3)

    def nodes(interval: int) -> list[dict]:
        repeats = [str(interval if name in fast else 600) for name in names]
        injects = [node("inject", name, n % 2, n // 2, "log", repeat=repeats[n]) for n, name in enumerate(names)]
        return [*injects, node("debug", "log", 2, 2)]

    task = "make every inject node that repeats every 5 seconds repeat every {seconds} seconds instead, and deploy."
    return change(d, task, {"seconds": seconds}, nodes(5), nodes(seconds))


def import_flow(d: Draw) -> Job:
    source, sink, spare = d.things(3)
    nodes = [node("inject", source, 0, 0, sink), node("debug", sink, 1, 0)]
    return change(
        d,
        'import the file {editor}.json into the flow "Orders", disable the node "{node}" that is there, and deploy.',
        {"node": spare},
        [node("function", spare, 1, 5)],
        [node("function", spare, 1, 5, d=True), *nodes],
        uploads={f"{d.tag}.json": json.dumps(nodes).encode()},
    )


def trace_value(d: Draw) -> Job:
    names, start = d.things(6), d.randint(100, 900)
    fees = {name: d.randint(11, 99) for name in names}
    targets = dict(zip(names[:3], [*names[1:3], "total"], strict=True))
    nodes = [node("inject", "order", 0, 0, names[0], payload=str(start), payloadType="num")]
    for row, name in enumerate(d.sample(names, 6)):
        code = f"msg.payload += {fees[name]};\nreturn msg;"
        nodes.append(node("function", name, 1, row, targets.get(name, "other"), func=code))
    nodes += [node("debug", "total", 2, 1), node("debug", "other", 2, 4)]

    def truth() -> int:
        deployed = {n["id"]: n for n in flows(d)}
        value, at = int(deployed["order"]["payload"]), deployed["order"]
        while (at := deployed[at["wires"][0][0]])["type"] == "function":
            value += int(at["func"].split()[2].rstrip(";"))
        return value

    task = 'what payload reaches the debug node "total" when the inject node "order" fires?' + NUMBER_ONLY
    return job(d, task, {}, nodes, number_is(truth), truth)


JOBS = [build_flow, write_function, rewire, retime_many, import_flow, trace_value]
