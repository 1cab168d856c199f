"""A replay does the job again, or says that it did not."""

from textwrap import dedent
from urllib.parse import parse_qsl

import pytest
from harness import Loopback

NO_KEY = {"OPENAI_API_KEY": None}
LOGIN = '<form><input aria-label="User"><input type="password" aria-label="Password"><button>Log in</button></form>'
FORM = '<form method="post" action="/tags/new"><input name="name" aria-label="Name"><button>Create</button></form>'


class Tags(Loopback):
    """A server-rendered application. `refusal` says how it turns the next form down."""

    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.made = []
        self.flash = self.refusal = ""

    def serve(self, http, body):
        name = dict(parse_qsl(body.decode())).get("name")
        if self.refusal == "expired" or http.path == "/login":
            return http.reply(200, LOGIN) if http.path == "/login" else http.reply(302, "", Location="/login")
        if not name:
            return http.reply(200, FORM if http.path == "/tags/new" else f"<h1>Tag</h1>{self.flash}")
        if self.refusal == "again":
            return http.reply(200, f"<p>That name is taken</p>{FORM}")
        if self.refusal == "in place":
            return http.reply(200, LOGIN)
        if self.refusal == "down":
            return http.reply(500, "The database is away")
        if self.refusal == "flash":
            self.flash = '<div class="message negative">That name is taken</div>'
        else:
            self.made.append(name)
            self.flash = f'<div class="message success">Tag “{name}” was made on 3 May, as {len(self.made)}.</div>'
        return http.reply(302, "", Location=f"/tags/{len(self.made)}")


def record(cli, model, url, task, steps, *flags, answer=None):
    script = [{"act": step} for step in steps] + ([{"act": [{"done": {**answer, "success": True}}]}] if answer else [])
    ended = cli.run("run", task, "--url", url, "--save-flow", "f.yaml", *flags, *model(script).flags, status=0)
    saved = (cli.folder / "f.yaml").read_text()
    cli.write("f.yaml", saved.replace("version: 1\n", "version: 1\ntimeout: 1s\n"))
    return saved, ended.stderr


def replay(cli, *flags, status=0):
    return cli.json("replay", "f.yaml", *flags, status=status, env=NO_KEY)


def written(cli, site, steps, status=0):
    cli.write("f.yaml", f"version: 1\nurl: {site.origins['A']}/\ntimeout: 2s\nsteps:\n{dedent(steps)}")
    return replay(cli, status=status)


def click(pattern):
    return {"click": {"index": f"@{pattern}"}}


def fill(pattern, text):
    return {"input": {"index": f"@{pattern}", "text": text}}


def test_a_recording_holds_for_other_values_and_fails_on_each_refusal(cli, model):
    with Tags() as tags:
        steps = [[fill("Name", "urgent"), click("Create")]]
        saved, _ = record(cli, model, f"{tags.url}/tags/new", "Make the tag urgent.", steps, "--var", "tag=urgent")
        assert "request: POST /tags/new" in saved and "/tags/:id" in saved and "May" not in saved
        assert replay(cli, "--var", "tag=Größe & co")["text"].startswith("Make the tag Größe & co")
        for tags.refusal, quote in [
            ("again", "That name is taken"),
            ("flash", "That name is taken"),
            ("down", "The database is away"),
            ("in place", "the login has expired"),
            ("expired", "the login has expired"),
        ]:
            assert quote in replay(cli, "--var", "tag=late", status=1)["text"], tags.refusal
        assert tags.made == ["urgent", "Größe & co"]


def test_a_confirmation_in_plain_text_is_a_check_too(cli, site, model):
    site.pages["/"] = """<input aria-label="Name" id="n"><p id="o"></p>
    <button onclick="o.textContent = n.value == 'Bob' ? 'We know him' : 'Guest added'">Add</button>"""
    record(cli, model, site.origins["A"], "Add Ann.", [[fill("Name", "Ann"), click("Add")]], "--var", "who=Ann")
    replay(cli, "--var", "who=Cyd")
    assert "We know him" in replay(cli, "--var", "who=Bob", status=1)["failure"]["page"]


FAILING = """<button onclick="fetch('/_status?code=500', {method: 'POST'})">Save</button><button>Other</button>
<button onclick="navigator.sendBeacon('/_status?code=500');
fetch('{B}/_status?code=500', {method: 'POST'})">Count</button>"""


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ("- click: Save\n- click: Other", 1),
        ("- click: Count\n- click: Save\n  check: false\n- if: Save\n  then:\n  - click: Save\n- expect: Other", 0),
        ("- stub: POST /_status\n  status: 503\n- click: Save", 0),
    ],
)
def test_a_failed_write_fails_a_written_flow_unless_its_author_foresaw_it(cli, site, steps, status):
    site.pages["/"] = FAILING.replace("{B}", site.origins["B"])
    assert ("POST /_status failed with HTTP status 500" in written(cli, site, steps, status)["text"]) == bool(status)


def test_a_write_that_fails_after_its_step_has_passed_fails_the_flow(cli, site):
    site.pages["/"] = """<button onclick="setTimeout(() => fetch('/_status?code=500', {method: 'POST'})
    .then(() => o.hidden = false), 700)">Save</button><button id="o" hidden onclick="report('on')">Onward</button>"""
    assert "HTTP status 500" in written(cli, site, "- click: Save\n- click: Onward\n  timeout: 30s", 1)["text"]
    assert site.events == []


def test_not_waits_out_a_status_and_a_message_that_was_expected(cli, site):
    site.pages[
        "/"
    ] = """<p id="s" role="status"></p><p id="a" role="alert"></p><button onclick="s.textContent = 'Loading';
    a.textContent = 'Saved'; setTimeout(() => s.textContent = a.textContent = '', 200)">Go</button>"""
    steps = """
    - click: Go
    - expect: {not: Loading}
    - expect: Saved
    - expect: {not: Saved}
    - click: Go
    - expect: {not: Saved}"""
    assert written(cli, site, steps, status=1)["failure"]["step"] == "6"


def test_a_prefix_follows_its_variable_and_a_row_is_named_by_it(cli, site, model):
    site.pages[
        "/"
    ] = """<table><tr><td>Order 7<td>kim@a.example<td><button title="kim" onclick="report(7)">Open</button>
    <tr><td>Order 8<td>bo@a.example<td><button onclick="report(8)">Open</button></table>
    <input aria-label="Tag" oninput="o.innerHTML = ['Finance', 'Travel'].filter(t => t.startsWith(value))
    .map(t => `<li role=option onclick=report(textContent)>${t}</li>`).join('')"><ul id="o" role="listbox"></ul>"""
    steps = [[click("title=kim"), fill("Tag", "Fin")], [click("Finance")]]
    flags = ["--var", "tag=Finance", "--var", "mail=kim@a.example"]
    saved, _ = record(cli, model, site.origins["A"], "Tag the order of kim@a.example Finance.", steps, *flags)
    replay(cli, "--var", "tag=Travel", "--var", "mail=bo@a.example")
    assert site.events == ["7", "Finance", "8", "Travel"] and "judged" not in saved


def test_paging_goes_on_until_the_end(cli, site, model):
    page = """<ul id="l"></ul><button onclick="l.append(++n + ' '); if (n == LAST) this.remove()">Further</button>
    <button onclick="report(n)">Export</button><script>let n = 0</script>"""
    site.pages["/"] = page.replace("LAST", "2")
    record(cli, model, site.origins["A"], "Export all.", [[click("Further")], [click("Further")], [click("Export")]])
    site.pages["/"] = page.replace("LAST", "5")
    replay(cli)
    assert site.events == ["2", "5"]


def test_a_drag_by_pixels_into_another_column_names_that_column(cli, site, model):
    column = """<section style="float:left;width:200px"><h2>{0}</h2><div class="css-1x9k2z" style="height:200px"
    onpointerup="report('{0}')">{1}</div></section>"""
    card = '<p draggable="false" style="cursor:grab;user-select:none" onpointerdown="0" tabindex="0">Write tests</p>'
    site.pages["/"] = column.format("Open", card) + column.format("Done", "")
    drag = {"drag": {"index": "@Write tests", "by_x": 200, "by_y": 60}}
    saved, _ = record(cli, model, site.origins["A"], "Move Write tests to Done.", [[drag]])
    site.pages["/"] = column.format("Open", card) + column.format("Doing", "") + column.format("Done", "")
    replay(cli)
    assert site.events == ["Done", "Done"] and "css-" not in saved


def test_a_question_replays_to_todays_data_and_a_copied_value_is_read_afresh(cli, site, model):
    page = """<p>Voucher: CODE</p><table><tr><th>Item<th>Price<th>Stock<tr><td>Kettle<td>$PRICE<td>4
    <tr><td>Teapot<td>$9.00<td>2</table><input aria-label="Code" oninput="report(value)">
    <button>Tab</button><button>Field</button>"""
    site.pages["/"] = page.replace("CODE", "AB12").replace("PRICE", "20.50")
    schema = '{"type": "object", "properties": {"item": {"type": "string"}, "price": {"type": "number"}}}'
    flags = ["--output-schema", schema, "--var", "item=Kettle"]
    answer = {"data": {"item": "Kettle", "price": 20.5}}
    task = "Enter the voucher. What does the Kettle cost?"
    steps = [[click("Tab")], [click("Field"), fill("Code", "AB12")]]
    record(cli, model, site.origins["A"], task, steps, *flags, answer=answer)
    site.pages["/"] = page.replace("CODE", "ZZ99").replace("PRICE", "1,022.00")
    assert replay(cli)["data"] == {"item": "Kettle", "price": 1022} and site.events[-1] == "ZZ99"
    assert replay(cli, "--var", "item=Teapot")["data"] == {"item": "Teapot", "price": 9}


def test_what_the_model_judged_is_marked_and_its_answer_left_out(cli, site, model):
    site.pages["/"] = """<table><tr><td>Kettle<td>20<td><button onclick="report('kettle')">Buy</button>
    <tr><td>Teapot<td>9<td><button title="low" onclick="report('teapot')">Buy</button></table>"""
    task = "Buy the cheapest, and tell me which it was."
    saved, said = record(cli, model, site.origins["A"], task, [[click("low")]], answer={"text": "The Teapot."})
    assert "judged: true" in saved and "Step 1 repeats a choice" in said and "The answer needs a model" in said
    assert "Teapot" not in replay(cli)["text"] and site.events == ["teapot", "teapot"]


def test_healing_takes_one_call_keeps_the_check_and_numbers_its_steps_in_order(cli, site, model):
    site.pages["/"] = """<table><tr><td>Memo 27<td><button onclick="report(27)">Store</button>
    <tr><td>Memo 29<td><button title="this" onclick="report(29)">Store</button></table><button>Close</button>"""
    head = f"version: 1\nname: Archive $memo\nurl: {site.origins['A']}/\ntimeout: 0s\nvars: {{memo: Memo 27}}\nsteps:\n"
    steps = "- click: {button: Archive, row: $memo}\n  check: {request: POST /_report}\n- click: Close\n"
    for wrong, status in [(click("Close"), 1), (click("this"), 0)]:
        path = cli.write("f.yaml", head + steps)
        healer = model([{"told": ["Archive Memo 29"], "not_heard": ["Memo 27"], "act": [wrong]}])
        ended = cli.run("replay", path, "--var", "memo=Memo 29", "--update", *healer.flags, status=status)
    assert len(healer.calls) == 1 and path.read_text() == head + steps.replace("Archive", "Store")
    assert [line.split()[1] for line in ended.stderr.splitlines() if line.startswith("Step")] == ["0", "1", "1.1", "2"]


def test_a_script_is_recorded_with_targets_and_variables(cli, site, model):
    page = """<input aria-label="Name" id="n"><p id="o"></p>
    <button onclick="report(n.value); o.textContent = 'Hello ' + n.value">Greet</button>"""
    site.pages["/"] = page
    code = "await input(1, 'Ann'); await click(2); await expect(`Hello Ann`); await done(await text({text: /Hello/}))"
    broken = "await click({button: 'Greet'}); await nothing()"
    steps = [[{"script": {"code": broken}}], [{"script": {"code": code}}]]
    saved, _ = record(cli, model, site.origins["A"], "Greet Ann.", steps, "--var", "who=Ann")
    site.pages["/"] = "<button onclick=report('wrong')>Other</button>" + page
    assert replay(cli, "--var", "who=O'Hara")["text"] == "Hello O'Hara" and "judged" not in saved
    assert site.events == ["", "Ann", "", "O'Hara"]


@pytest.mark.parametrize(
    "sign, said, status",
    [
        ("* pages have been hidden", "1 page has been hidden", 0),
        ("* entry was moved", "12 entries were moved", 0),
        ("* boxes are packed", "1 box is packed", 0),
        ("* pages have been hidden", "1 page has not been hidden", 1),
    ],
)
def test_a_count_in_a_confirmation_may_be_one_or_many(cli, site, sign, said, status):
    site.pages["/"] = f"""<button onclick="this.after('{said}')">Go</button>"""
    assert written(cli, site, f"- click: Go\n  check: {{text: '{sign}'}}\n", status)["success"] == (not status)
