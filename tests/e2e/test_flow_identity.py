"""A replay does not take a stranger for its target, however alike the two have become."""

import re

import twins

NO_KEY = {"OPENAI_API_KEY": None}
DONE = {"act": [{"done": {"text": "Did it.", "success": True}}]}


def button(label, what):
    return f'<button title="{what}" onclick="report(title)">{label}</button>'


def table(titles, label, rows):
    head = "".join(f"<th>{title}" for title in titles)
    body = "".join(f"<tr><td>{a}<td>{b}<td>{button(label, f'{label} {a}')}" for a, b in rows)
    return f"<table><thead><tr>{head}<th></thead><tbody>{body}</table>"


def people(rows):
    items = (f"<li><span>{a}</span> <span>{b}</span> {button('Call', f'Call {a}')}" for a, b in rows)
    return f"<ul>{''.join(items)}</ul>"


def test_a_recorded_target_is_not_found_in_another_column_state_or_layer(cli, site, model):
    site.pages["/"] = (
        table(["Name", "Manager"], "Remove", [("Ann", "Cy"), ("Bo", "Cy")])
        + people([("Di", "Flo"), ("Ed", "Flo")])
        + table(["Order", "State"], "Ship", [(1042, "Packed"), (1043, "Open"), (1044, "Open")])
        + f'<div role="dialog">{button("Erase", "Erase for good")}</div>'
    )
    picked = ["Remove Ann", "Call Di", "Ship 1042", "Erase for good"]
    steps = [{"act": [{"click": {"index": f"@{what}"}} for what in picked]}]
    cli.run("run", "Tidy", "--url", site.origins["A"], "--save-flow", "flow.yaml", *model(steps).flags, status=0)
    assert site.events == picked
    recorded = re.findall(r"  - click: .*", (cli.folder / "flow.yaml").read_text())
    assert recorded[0] == "  - click: {button: Remove, row: Ann, column: Name}"

    site.pages["/strangers"] = (
        table(["Name", "Manager"], "Remove", [("Bo", "Ann")])
        + people([("Ed", "Di")])
        + table(["Order", "State"], "Ship", [(1043, "Packed"), (1044, "Open")])
        + button("Erase", "Erase, on the page")
        + button("", "")
    )
    site.pages["/sorted"] = table(["Manager", "Name ▲"], "Remove", [("Ann", "Bo"), ("Cy", "Ann")])
    doubtful = "".join(f"{step}\n    optional: true\n" for step in [*recorded, "  - click: $nothing"])
    head = "version: 1\ntimeout: 0s\nurl: /strangers\nvars: {nothing: ''}\nsteps:\n"
    cli.write("later.yaml", f"{head}{doubtful}  - navigate: /sorted\n{recorded[0]}\n")
    site.events.clear()
    cli.json("replay", "later.yaml", "--url", site.origins["A"], "--journal-screenshots", "always", env=NO_KEY)
    assert site.events == ["Remove Cy"]  # The row that has Ann under Name, now the second column.

    assert "{button: Remove, row: Cy, column: Manager}" in cli.run("export", "last", status=0).stdout
    events = cli.json("runs", "show", "last")["events"]
    assert [event["moment"] for event in events if event["type"] == "screenshot"] == ["action", "end"]


def test_a_healed_step_that_lost_its_variable_is_not_used_for_the_next_row(cli, site, model):
    site.pages["/"] = f"<ul><li>Ann<li>Bo</ul>{button('Pay first', 'Ann')}{button('Pay second', 'Bo')}"
    text = """version: 1
timeout: 0s
steps:
  - for_each: {role: listitem}
    as: who
    steps:
      - click: {button: Pay, row: $who}
"""
    path = cli.write("pay.yaml", text)
    steps = [{"act": [{"click": {"index": f"@Pay {name}"}}]} for name in ("first", "second")]
    cli.json("replay", "pay.yaml", "--url", site.origins["A"], "--update", *model(steps).flags)
    assert site.events == ["Ann", "Bo"] and path.read_text() == text


def test_a_healer_that_types_something_else_has_not_done_the_step(cli, site, model):
    site.pages["/"] = '<input aria-label="Sum">'
    text = "version: 1\ntimeout: 0s\nsteps:\n  - input: Amount\n    text: '18'\n"
    path = cli.write("pay.yaml", text)
    steps = [{"act": [{"input": {"index": "@Sum", "text": "81"}}]}, DONE]
    result = cli.json("replay", "pay.yaml", "--url", site.origins["A"], "--update", *model(steps).flags, status=1)
    assert 'used "81" where the step has "18"' in result["text"] and path.read_text() == text


def test_twins_are_told_apart_by_meaning_before_position(cli, site):
    site.pages["/"] = twins.page()
    site.pages["/swapped"] = twins.page(swapped=True)
    flags = ["--url", site.origins["A"], "--save-flow", "flow.yaml", "--var", "spare=never used"]
    with twins.Picker() as model:
        cli.run("run", "Pick", *flags, *model.flags, status=0)
    assert site.events == twins.PICKED
    flow = (cli.folder / "flow.yaml").read_text()
    assert re.findall("- click: (.*)", flow) == [target for _, _, target in twins.CASES]
    assert flow.count("# Only its position") == 1 and "No step has the value of `spare`" in flow

    exported = cli.run("export", "last", "--format", "playwright", status=0).stdout
    assert '"Name", named("Ann"))' in exported and ":scope > :nth-child(1)" in exported and ", 2, 2))" in exported

    site.events.clear()
    flow = cli.run("export", "last", "--var", "food=jam", "--var", "tag=href", status=0).stdout
    cli.write("flow.yaml", flow.replace("steps:\n", "steps:\n  - navigate: /swapped\n"))
    cli.json("replay", "flow.yaml", "--var", "food=tea", "--var", "tag=src", env=NO_KEY)
    assert site.events[:-1] == [what.replace("jam", "tea") for what in twins.PICKED[:-1]]
