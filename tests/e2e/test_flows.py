"""Recording, replaying and healing flows."""

import json
import re
from pathlib import Path
from textwrap import dedent

import pytest

NO_KEY = {"OPENAI_API_KEY": None}


def flow(cli, steps, head="", name="flow.yaml"):
    return cli.write(name, f"version: 1\n{dedent(head)}steps:\n{dedent(steps).lstrip()}").relative_to(cli.folder)


def replay(cli, site, path, *args, status=0):
    return cli.json("replay", path, "--url", site.origins["A"], *args, status=status, env=NO_KEY)


ORDER = """<title>Order</title><label>Customer: <input oninput="sent.textContent = 'for ' + value"></label>
<label>Password <input type="password" onchange="report(value)"></label><p id="sent"></p>
<table><tr><td>Order 16</td><td><button onclick="report(16)">Ship</button></td></tr>
<tr><td>Order 17</td><td><button title="this"
onclick="confirm('Sure?') && report('17 ' + sent.textContent)">Ship</button></td></tr></table>
<iframe title="Payment" src="{B}/frame"></iframe><div id="host"></div>
<a href="/_download?name=r.csv&body=total">Receipt</a><a href="/help" target="_blank">Help</a>
<script>host.attachShadow({mode: 'closed'}).innerHTML =
'<button onclick="report(`shadow`)">Close it</button>'</script>"""


def test_a_saved_run_replays_with_no_model_on_another_origin(cli, site, model):
    site.pages["/"] = ORDER.replace("{B}", site.origins["B"])
    site.pages["/frame"] = (
        "<button onclick=\"report('frame')\">Close it</button><button onclick=\"report('card')\">Pay $US</button>"
    )
    site.pages["/help"] = "<title>Help</title><button onclick=\"report('read')\">Got it</button>"
    cli.write("secrets.json", '{"pw": "hunter-7731"}')
    steps = [
        {"act": [{"input": {"index": "@Customer", "text": "Kim Lee"}}, {"click": {"index": 987654}}]},
        {"act": [{"input": {"index": "@Password", "text": "<secret>pw</secret>"}}, {"click": {"index": "@this"}}]},
        {"act": [{"dialog": {"accept": True}}]},
        {
            "act": [
                {"search_page": {"pattern": "Order"}},
                {"click": {"index": "@Pay"}},
                {"click": {"index": "@Receipt"}},
            ]
        },
        {"act": [{"click": {"index": "@Help"}}, {"send_keys": {"keys": "Enter"}}]},
        {"act": [{"click": {"index": "@Got it"}}, {"switch": {"tab_id": "@tab:Order"}}]},
        {"act": [{"done": {"text": "Shipped it on Monday.", "success": True}}]},
    ]
    flags = ["--secrets", "secrets.json", "--var", "who=Kim Lee", "--save-flow", "saved/order.yaml"]
    cli.run("run", "Ship order 17 for Kim Lee", "--url", site.origins["A"] + "/", *flags, *model(steps).flags, status=0)
    saved = (cli.folder / "saved/order.yaml").read_text()
    assert saved.partition("version: 1\n")[2] == dedent(f"""\
        name: Ship order 17 for $who
        url: {site.origins["A"]}/
        vars:
          who: Kim Lee
        steps:
          - input: {{textbox: Customer}}
            text: $who
          - input: {{textbox: Password}}
            text: <secret>pw</secret>
          - click: {{button: Ship, row: Order 17}}
          - dialog: {{accept: true}}
            check: {{request: POST /_report}}
          - click: {{button: Pay $$US, frame: Payment}}
            check: {{request: POST /_report}}
          - click: {{link: Receipt}}
            check: true
            download: '*'
          - click: {{link: Help}}
            check: {{url: /help}}
          - click: {{button: Got it}}
            check: {{request: POST /_report}}
          - switch: /
        """)
    assert cli.run("export", "last", status=0).stdout == saved
    exported = cli.run("export", "last", "--format", "playwright", status=0).stdout
    assert 'secret("pw")' in exported and "hunter" not in exported

    site.events.clear()
    cli.write(
        "saved/order.yaml",
        saved + "  - click: Close it\n  - expect: {url: /}\n  - evaluate: location.origin\n    as: at\n",
    )
    flags = ["--url", site.origins["B"], "--secrets", "secrets.json", "--var", "who=Bo", "--allow-evaluate"]
    result = cli.json("replay", "saved/order.yaml", *flags, env=NO_KEY)
    assert site.events == ["hunter-7731", "17 for Bo", "card", "read", "shadow"]
    assert site.origins["B"] in result["values"]["at"]
    assert [Path(path).name for path in result["downloads"]] == ["r.csv"]
    assert "Shipped" not in json.dumps(result) and result["usage"]["input_tokens"] == 0


INVOICES = """<div id="banner" hidden><button onclick="report('cookies'); banner.remove()">Accept</button></div>
<h2>Invoices</h2><table id="list"><thead><tr><th>Number<th>Due<th></thead><tbody></table>
<p>Reference: <b>AB-2041</b></p><p>Note</p><p>&lt;secret&gt;pw&lt;/secret&gt;</p><input aria-label="Memo">
<script>setTimeout(() => list.tBodies[0].innerHTML = ['A/1', 'B.2', 'C 3'].map((name, i) =>
  `<tr><td>${name}<td>${i ? 'Unpaid' : 'Paid'}<td><a href="/invoice?n=${i}">Open</a>`).join(''), 700)</script>"""


def test_loops_branches_includes_and_captures_read_the_page_afresh(cli, site):
    site.pages["/"] = INVOICES
    site.pages[
        "/invoice"
    ] = """<dl><dt>Total<dd id="sum"></dl><a id="file">Save</a><script>const n = location.search.at(-1);
    sum.textContent = `€1,${n}00.50`; file.href = `/_download?name=invoice.csv&body=file${n}`</script>"""
    flow(cli, "- click: $what\n  download: $name.csv", "vars: {what: Save, name: }\n", "parts/save.yaml")
    steps = """
    - click: Accept
      optional: true
      timeout: 0s
    - for_each: {role: row, text: {contains: Unpaid}}
      as: invoice
      steps:
        - click: {link: Open, row: $invoice}
        - capture: {label: Total}
          as: total
        - expect: {that: $total, is: {above: 1100, below: 1201}}
        - include: parts/save.yaml
          vars: {name: "${invoice.Number}"}
        - navigate: /
    - if: {element: {button: Accept}}
      then:
        - click: Accept
      else:
        - capture: {text: {contains: Reference}}
          pattern: '([A-Z]+-\\d+)'
          as: reference
    - expect: {element: {link: Open}, count: 3}
    - capture: {table: Invoices}
      as: table
    - capture: {link: Open}
      attribute: href
      all: true
      as: links
    - ask: Which memo?
      as: memo
    - input: Memo
      text: $memo $$5 $reference
    - expect: {element: Memo, value: paid $$5 AB-2041, focused: true}
    """
    result = replay(cli, site, flow(cli, steps), "--var", "memo=paid")
    assert result["values"] == {
        "invoice": [{"invoice": "B.2", "total": "€1,100.50"}, {"invoice": "C 3", "total": "€1,200.50"}],
        "reference": "AB-2041",
        "table": [{"Number": n, "Due": "Paid" if n == "A/1" else "Unpaid", "3": "Open"} for n in ("A/1", "B.2", "C 3")],
        "links": [f"{site.origins['A']}/invoice?n={n}" for n in range(3)],
    }
    assert {Path(path).name: Path(path).read_text() for path in result["downloads"]} == {
        "B.2.csv": "file1",
        "C 3.csv": "file2",
    }
    assert site.events == []


WIDGETS = """<div draggable="true" ondragstart="event.dataTransfer.setData('text', 'x')">Write tests</div>
<h2 ondragover="event.preventDefault()" ondrop="report('dropped')">Done</h2>
<div aria-label="Log" style="height: 50px; overflow: auto" onscroll="onscroll = null; report('scrolled')">
<p style="height: 500px">Lines</p></div>
<label>Photo <input type="file" hidden onchange="report(files[0].name)"></label>
<input type="checkbox" id="c" style="display: none" onchange="report('ticked')"><label for="c">I agree *</label>
<span style="cursor: pointer" onclick="report('span')">Show <b>more</b></span>
<div style="height: 9000px"></div><button onclick="report('behind'); d.showModal()">Delete</button>
<dialog id="d"><h2>Sure?</h2><button onclick="report('sure'); d.close()">Delete</button></dialog>"""


def test_every_kind_of_target_can_be_written_by_hand(cli, site):
    site.pages["/"] = WIDGETS
    cli.write("flows/me.txt", "photo")
    steps = """
    - drag: Write tests
      to: {heading: Done}
    - scroll: {pages: 2}
      in: {label: Log}
    - upload_file: Photo
      path: me.txt
    - click: i agree
    - expect: {element: {checkbox: I agree}, checked: true, attributes: {id: c}}
    - click: Show more
    - click: Delete
    - click: {button: Delete, within: dialog}
    - expect: {element: {role: dialog, name: 'Sure?'}, visible: false}
    - navigate: /?second
      new_tab: true
    - close: /?second
    - task: Read it
      replies:
        - raw: no JSON here
        - told: rejected
          system: {matches: browser}
          actions:
            - extract: the heading
        - raw: It says Done.
        - told: It says Done.
          actions:
            - click: Show more
    """
    replay(cli, site, flow(cli, steps, name="flows/all.yaml"), "--allow-file", "flows/me.txt")
    assert site.events == ["dropped", "scrolled", "me.txt", "ticked", "span", "behind", "sure", "span"]


def test_a_step_waits_until_its_target_is_enabled_and_uncovered(cli, site):
    site.pages["/"] = """<button id="b" disabled onclick="report('paid')">Pay</button>
    <div id="veil" onclick="report('veil')" style="position: fixed; inset: 0; background: #0008"></div>
    <script>setTimeout(() => b.disabled = false, 800); setTimeout(() => veil.remove(), 1800)</script>"""
    run = cli.run("replay", flow(cli, "- click: Pay\n  timeout: 2m"), "--url", site.origins["A"], status=0)
    assert site.events == ["paid"] and run.stderr.count("failed") <= 1


def test_a_question_with_nobody_there_pauses_the_flow_and_resume_goes_on(cli, site):
    site.pages["/"] = """<b>Hello</b> <a href="/code" onclick="report('mailed')">Log in</a>"""
    site.pages["/code"] = """<input aria-label="Code"><button onclick="report(previousSibling.value)">Send</button>"""
    steps = """
    - capture: Hello
      as: greeting
    - if: {element: Log in}
      then:
        - click: Log in
        - ask: What is the code?
          as: code
    - input: Code
      text: $greeting $code
    - click: Send
    """
    assert replay(cli, site, flow(cli, steps), status=4)["question"] == "What is the code?"
    assert cli.json("resume", "last", "4410", env=NO_KEY)["values"] == {"greeting": "Hello"}
    assert site.events == ["mailed", "Hello 4410"]


STALE = """
- for_each: {button: Remove}
  as: who
  steps:
    - if: {that: $who, is: Ann}
      then:
        - capture: {text: {contains: Reference}}
          as: reference
    - input: Memo
      text: $reference
"""


def test_a_flow_stops_rather_than_guess_and_says_why(cli, site):
    site.pages["/"] = f"""{INVOICES}<button onclick="report(1)">Save changes</button><button disabled>Send</button>
    <ul><li>Ann <button onclick="report(2)">Remove</button><li>Bo <button onclick="report(3)">Remove</button></ul>
    <iframe name="card" srcdoc="<button onclick='parent.report(4)'>Pay</button>"></iframe><h2>Delete</h2>
    <input type="password" aria-label="Key" value="abc"><a href="{site.origins["B"]}/">Away</a>"""
    cli.write("secrets.json", '{"pw": "hunter-7731"}')
    cases = {
        "- click: Save": r"step 1 \(click: Save\): nothing .* Save\n  nearest:  \{button: Save changes\}",
        "- click: Remove\n  optional: true": r"ambiguous: 2 .*\n.*Remove, row: Ann\}\n.*Remove, row: Bo\}",
        "- click: {button: Remove, nth: 1, of: 3}": "nothing on the page matches",
        "- click: Pay": r"nearest:  \{button: Pay, frame: card\}",
        "- click: Delete": "nothing on the page matches",
        "- click: Send": "disabled",
        "- click: Memo\n  download: a.pdf": "no file was downloaded",
        "- capture: Key\n  as: key": "holds a secret",
        "- expect: {not: {element: {button: Remove}, enabled: false}}": "ambiguous",
        "- expect: {element: Send, enabled: true}": r"expected: .*enabled: true\}\n  actual:   enabled: false",
        "- capture: {label: Note}\n  as: note\n- input: Memo\n  text: $note": "read from a page names a secret",
        "- capture: Memo\n  as: memo\n- expect: $memo": "the text to look for is empty",
        "- expect: {element: {role: buton}, visible: false}": "not an ARIA role",
        "- expect: {element: {button: {matches: '(?i)^SEND$'}}, checked: false}": "not one that can be checked",
        "- capture: {table: Invoices}\n  pattern: x\n  as: x": "`pattern` is for text",
        STALE: r"step 1\.2 .*\$\{reference\} has no value",
        f"- navigate: /\n- navigate: {site.origins['B']}/": "localhost",
    }
    for number, steps in enumerate(cases):
        flow(cli, steps, "timeout: 100ms\n", f"cases/{number:02}.yaml")
    flags = ["--url", site.origins["A"], "--secrets", "secrets.json", "--allow-domain", "127.0.0.1", "--no-journal"]
    tests = cli.json("test", "cases", *flags, status=1)["tests"]
    for test, pattern in zip(tests, cases.values(), strict=True):
        assert test["status"] == "failed" and re.search(pattern, test["text"]), test["text"]
    assert site.events == []


MISTAKES = {
    "- clik: Save": ':3: unknown step "clik"; did you mean "click"?',
    "- fill: Name": 'did you mean "input"?',
    "- click: {buton: Save}": ':3: target has no key "buton"; did you mean "button"?',
    "- input: Name\n  txt: Kim": ':4: input has no key "txt"; did you mean "text"?',
    "- input: Name": ":3: input needs `text`",
    "- click: A\n  hover: B": "a new step starts with a dash",
    "- click: {index: 3}": 'target has no key "index"',
    "- click: A\n  timeout: soon": ":4: `timeout` is a time",
    "- scroll: {pages: many}": "many",
    "- expect: {element: A, visible: true, count: 0}": "not both",
    "- expect: {enabled: true}": "say which `element`",
    "- expect: {text: {matches: '('}}": ":3: ",
    "- click: $nmae": "nothing sets $nmae",
    "- include: gone.yaml": ":3: there is no flow file",
    "- include: flow.yaml": "includes itself",
    "- input: A\n\ttext: b": "not tabs",
    "- extract: the price": "needs_model: true",
    "- click: A\n- task: Pay\n  needs_model: true": ":4: this step needs a model",
    "- click: {button: A, row: ${name}}": "quote a value",
    "- navigate: /a\n  new_tab: true\n- done: Paid": "use `capture`",
}


@pytest.mark.parametrize(("steps", "message"), MISTAKES.items())
def test_a_mistake_is_named_with_its_line_before_a_browser_starts(cli, steps, message):
    stderr = cli.run("replay", flow(cli, steps), "--browser", "/no/browser", env=NO_KEY, status=2).stderr
    assert "flow.yaml:" in stderr and message in stderr


def test_versions_and_variables_are_checked(cli):
    def error(*args):
        return cli.run("replay", *args, "--browser", "/no/browser", status=2).stderr

    assert "upgrade" in error(cli.write("new.yaml", "version: 2\nsteps:\n- teleport: far\n"))
    assert "version: 1" in error(cli.write("bare.yaml", "steps:\n- click: A\n"))
    path = flow(cli, "- click: $month $year", "vars: {month: May, year: }\n")
    assert "--var year=VALUE" in error(path)
    assert 'did you mean "month"' in error(path, "--var", "year=1", "--var", "mnoth=June")


BROKEN = """\ufeff# Pays the bill — every month.
version: 1
timeout: 0s
vars: {who: Kim}

steps:
    # The name on the card
    - input: Name   # as printed
      text: $who
    - click:
        button: Pay now
    - expect: Paid   # the point of it all
""".replace("\n", "\r\n")


def test_healing_shows_a_diff_and_update_keeps_the_users_layout(cli, site, model):
    site.pages[
        "/"
    ] = """<input aria-label="Cardholder" onchange="report(value)"><button onclick="b.hidden = false">More</button>
    <button id="b" hidden onclick="report('paid'); document.body.append('Paid')">Settle</button>"""
    steps = [
        {"told": ["input: Name, text: Kim"], "act": [{"input": {"index": "@Cardholder", "text": "Kim"}}]},
        {"act": [{"click": {"index": "@More"}}]},
        {"act": [{"click": {"index": "@Settle"}}]},
    ]
    path = cli.write("pay.yaml", BROKEN)
    shown = cli.json("replay", "pay.yaml", "--url", site.origins["A"], "--heal", *model(steps).flags)
    assert "-    - input: Name   # as printed\n" in shown["diff"] and path.read_bytes() == BROKEN.encode()

    cli.json("replay", "pay.yaml", "--url", site.origins["A"], "--heal", "--update", *model(steps).flags)
    mended = BROKEN.replace("input: Name", "input: {textbox: Cardholder}").replace(
        "click:\r\n        button: Pay now",
        "click: {button: More}\r\n      check: {request: POST /_report}\r\n    - click: {button: Settle}",
    )
    assert path.read_bytes().decode() == mended
    site.events.clear()
    replay(cli, site, "pay.yaml", "--var", "who=Bo")
    assert site.events == ["Bo", "paid"]


def test_healing_never_hides_a_failed_expectation_or_takes_the_models_word(cli, site, model):
    site.pages["/"] = "<p>Unpaid</p>"
    talker = model([])
    for steps, calls, message in [("- expect: Paid", 0, "expected"), ("- click: Pay", 1, "did nothing")]:
        path = flow(cli, steps, "timeout: 0s\n")
        result = cli.json("replay", path, "--url", site.origins["A"], "--update", *talker.flags, status=1)
        assert message in result["text"] and len(talker.calls) == calls and "diff" not in result


def test_a_step_has_one_number_in_the_progress_the_failure_and_the_journal(cli, site):
    site.pages["/"] = "<button>Go</button>"
    path = flow(cli, "- click: Go\n- expect: Gone\n  timeout: 100ms", f"url: {site.origins['A']}\n")
    ended = cli.run("replay", path, status=1)
    assert "Step 2  expect" in ended.stderr and "step 2 " in ended.stdout + ended.stderr
    assert "Step 2  expect" in cli.run("runs", "show", "last").stdout
