"""A recorded script does the job with other values and other data, or says that it cannot."""

import pytest
from test_flow_checks import Tags, record, replay, written

NAME = """<input aria-label="Name" id="n"><p id="o"></p>
<button onclick="report(n.value); o.textContent = 'Hello ' + n.value">Greet</button>"""


def script(code, **more):
    return [{"script": {"code": code, **more}}]


def claims(*amounts):
    row = """<tr><td>Claim {0}<td>{0}<td><button onclick="report({0}); this.remove()">Approve</button>"""
    return "<table><tr><th>Claim<th>Sum<th>Action" + "".join(map(row.format, amounts)) + "</table>"


APPROVE = """let n = 0
for (const r of await rows()) if (+r.Sum < LIMIT) { await click({button: 'Approve', row: r.Claim}); n++ }
"""
REPORT = "await expect('Claim'); await done(`Approved ${n}.`)"


@pytest.mark.parametrize("flag", [["--save-flow", "f.yaml"], ["--reuse"]])
def test_the_model_is_told_of_the_recording_and_its_scripts_have_the_variables(cli, site, model, flag):
    site.pages["/"] = NAME
    code = "const {who} = vars; await input('Name', who); await click('Greet'); await expect(who); await done('Done.')"
    step = {"system": ['vars.who = "Ann"'], "not_system": ["hidden"], "schema": ["restart"], "act": script(code)}
    start = ["--url", site.origins["A"], "--var", "spare=hidden"]
    cli.run("run", "Greet Ann.", "--var", "who=Ann", *start, *flag, *model([step]).flags, status=0)
    if "--reuse" in flag:
        unasked = model([])
        cli.run("run", "Greet Bo.", "--var", "who=Bo", *start, *flag, *unasked.flags, status=0)
        assert not unasked.calls
    else:
        replay(cli, "--var", "who=Bo")
    assert site.events == ["Ann", "Bo"]


def test_a_run_that_is_not_recorded_hears_nothing_of_it(cli, site, model):
    site.pages["/"] = NAME
    step = {"not_system": ["<recording>"], "not_schema": ["restart"], "act": script("await text(); await done('Hi')")}
    cli.run("run", "Look.", "--url", site.origins["A"], *model([step]).flags, status=0)


@pytest.mark.parametrize("limit", ["150", "Number(vars.limit)", "+`${vars['limit']}`"])
def test_a_limit_follows_its_variable(cli, site, model, limit):
    site.pages["/"] = claims(100, 200)
    steps = [script(APPROVE.replace("LIMIT", limit) + REPORT)]
    saved, _ = record(cli, model, site.origins["A"], "Approve claims under 150.", steps, "--var", "limit=150")
    site.pages["/"] = claims(170, 310, 240)
    assert replay(cli, "--var", "limit=300")["text"] == "Approved 2." and "judged" not in saved
    assert replay(cli, "--var", "limit=10")["text"] == "Approved 0."
    assert site.events == ["100", "170", "240"]


def test_a_loop_stays_a_loop_when_a_later_statement_breaks(cli, site, model):
    site.pages["/"] = claims(100, 120, 200)
    helper = "const approve = async () => {\n" + APPROVE.replace("LIMIT", "150") + "}; await approve()\n"
    broken = helper + "if (true) await text(); else await text(); await expect('All approved', {timeout: 0})"
    saved, _ = record(cli, model, site.origins["A"], "Approve claims under 150.", [script(broken)])
    site.pages["/"] = claims(300, 40)
    assert replay(cli)["success"] and "All approved" not in saved and site.events == ["100", "120", "40"]


def test_the_actions_of_the_statement_that_broke_are_kept_once(cli, site, model):
    site.pages["/"] = NAME
    code = "await input('Name', 'Ann'); for (const name of ['Greet', 'Nothing']) { await click(name) }"
    record(cli, model, site.origins["A"], "Greet Ann.", [script(code)], "--var", "who=Ann")
    assert replay(cli, "--var", "who=Bo")["success"] and site.events == ["Ann", "Bo"]


def test_restart_forgets_looking_around_but_not_a_write(cli, site, model):
    site.pages["/"] = """<a href="/old">Old lamp</a><button onclick="fetch('/_status?code=200', {method: 'POST'})
    .then(() => report('sent'))">Send</button>"""
    site.pages["/old"] = "<h1>Lamp</h1>"
    work = script("if (state.tried) throw 'stale'; await expect('Send'); await done('Seen.')", restart=True)
    look = script("state.tried = true; await click('Old lamp')")
    saved, _ = record(cli, model, site.origins["A"], "Look.", [look, work])
    assert "Old lamp" not in saved and "navigate" not in saved and replay(cli)["success"]
    saved, _ = record(cli, model, site.origins["A"], "Send.", [script("await click('Send')"), look, work])
    assert "Old lamp" not in saved and replay(cli)["success"] and site.events == ["sent", "sent"]


def test_a_script_that_stops_short_of_its_done_fails(cli, site, model):
    site.pages["/"] = "<p>Ready</p>"
    code = "const seen = await text(); if (seen != 'Ready') return seen; await done('It is ready.')"
    record(cli, model, site.origins["A"], "Make sure.", [script(code)])
    site.pages["/"] = "<p>Broken</p>"
    assert "before it came to `done`: Broken" in replay(cli, status=1)["text"]


def test_a_script_that_finishes_this_time_is_not_followed_by_its_retry(cli, site, model):
    site.pages["/"] = NAME
    first = """await hover('Greet'); if (!await exists('Greet now')) return
    await click('Greet now'); await text(); await done('Greeted.')"""
    record(cli, model, site.origins["A"], "Greet.", [script(first), script("await click('Greet')")])
    site.pages["/"] = NAME + "<button onclick=report('now')>Greet now</button>"
    assert replay(cli)["success"] and site.events == ["", "now"]
    cli.write("f.yaml", (cli.folder / "f.yaml").read_text().replace("\nanswer:", "\n#") + "  - expect: Nowhere\n")
    replay(cli, status=1)


@pytest.mark.parametrize(
    "refusal, said",
    [("again", "name is taken"), ("flash", "name is taken"), ("expired", "has expired"), ("down", "500")],
)
def test_a_script_with_no_check_of_its_own_notices_a_refusal(cli, model, refusal, said):
    with Tags() as tags:
        code = "await input('Name', vars.tag); await click('Create'); await text(); await done('Made.')"
        record(cli, model, tags.url + "/tags/new", "Make the tag red.", [script(code)], "--var", "tag=red")
        assert replay(cli, "--var", "tag=blue")["success"]
        tags.refusal = refusal
        assert said in replay(cli, "--var", "tag=green", status=1)["text"] and tags.made == ["red", "blue"]


def test_a_count_on_a_login_page_is_no_answer(cli, model):
    with Tags() as tags:
        code = "await done(String((await all({role: 'heading'})).length))"
        record(cli, model, tags.url + "/tags/1", "How many tags are there?", [script(code)])
        assert replay(cli)["text"] == "1"
        tags.refusal = "expired"
        assert replay(cli, status=1)["failure"]["login_expired"]


@pytest.mark.parametrize("answer", ["'Approved 2 claims.'", "2", "`Approved 2 of ${n}.`", "'Approved ' + 2"])
def test_a_number_that_the_model_wrote_out_is_not_tomorrows_answer(cli, site, model, answer):
    site.pages["/"] = claims(100, 120)
    code = APPROVE.replace("LIMIT", "150") + f"await text(); await done({answer})"
    record(cli, model, site.origins["A"], "Approve the small claims.", [script(code)])
    site.pages["/"] = claims(100)
    assert "2" not in replay(cli)["text"]


@pytest.mark.parametrize(
    "code, warning",
    [
        ("await navigate(vars.site + '/?id=252')", "repeats a choice"),
        ("await click('Greet'); await expect({element: 'Greet', count: 1}); await expect('Hello')", None),
        ("await input('Name', vars.who); await expect({not: '12 guests'})", "expects a number"),
        ("await input('Name', vars.who); await all({text: /^Ann/})", "repeats a choice"),
    ],
)
def test_what_will_not_last_is_said_at_recording(cli, site, model, code, warning):
    site.pages["/"] = NAME
    url = site.origins["A"]
    task, given = (f"Greet Ann at {url}", ["--var", "who=Ann"]) if warning else ("Greet.", [])
    _, said = record(cli, model, url, task, [script(code)], "--var", f"site={url}", *given)
    assert warning in said if warning else "f.yaml: Step" not in said


def test_a_short_value_follows_its_variable_after_a_word_of_the_task(cli, site, model):
    site.pages["/"] = NAME
    steps = [[{"input": {"target": "Name", "text": "v1.7 RATE = 7"}}, {"click": {"target": "Greet"}}]]
    record(cli, model, site.origins["A"], "Set RATE to 7.", steps, "--var", "rate=7")
    assert replay(cli, "--var", "rate=9")["success"] and site.events[-1] == "v1.7 RATE = 9"


def test_another_value_is_refused_if_no_step_follows_it(cli, site, model):
    site.pages["/"] = "<button onclick=report('up')>Upgrade</button>"
    steps = [script("await click('Upgrade'); await text(); await done(`Now on ${vars.plan}.`)")]
    _, said = record(cli, model, site.origins["A"], "Move to plan Gold.", steps, "--var", "plan=Gold")
    assert "another value needs a model" in said and replay(cli, "--var", "plan=Gold")["success"]
    refused = cli.run("replay", "f.yaml", "--var", "plan=Free", status=2)
    assert "works only with plan=Gold" in refused.stderr and site.events == ["up", "up"]


def test_code_is_saved_as_it_was_written(cli, site, model):
    site.pages["/"] = "<p>6</p>"
    code = """  const half = await text() / 2 // it's a "half"
/* `not a template */ const quote = /['"`/]/.test('/') ? `a${[`b${'}'}`].join('')}$` : ''

await done(quote + half + ' # x: y')"""
    saved, _ = record(cli, model, site.origins["A"], "Halve it.", [script(code)])
    site.pages["/"] = "<p>8</p>"
    assert replay(cli)["text"] == "ab}$4 # x: y" and code.splitlines()[1] in saved


@pytest.mark.parametrize(
    "task, code",
    [
        ("Greet Ann.", "await navigate(await url() + '?state=all'); await click('Greet')"),
        ("Greet Ann.", "await click('Greet'); await expect({element: {role: 'button'}, count: 1}); await text()"),
        ("Greet with exactly this: if a > b", "await input('Name', 'if a > b'); await click('Greet')"),
    ],
)
def test_what_will_last_brings_no_warning(cli, site, model, task, code):
    site.pages["/"] = NAME
    ending = "; await expect('Hello'); await done('Done.')"
    saved, _ = record(cli, model, site.origins["A"], task, [script(code + ending)])
    assert not saved.startswith("#") and "judged" not in saved


def test_a_number_in_a_variable_is_not_read_off_the_page(cli, site, model):
    site.pages["/"] = NAME + "<p>11 lines</p>"
    code = (
        "await input('Name', vars.who); await click('Greet'); await expect('Hello'); await done(`Greeted ${vars.who}.`)"
    )
    steps = [script("await hover('Greet')"), script(code)]
    saved, _ = record(cli, model, site.origins["A"], "Greet unit-11-b.", steps, "--var", "who=unit-11-b")
    site.pages["/"] = NAME
    assert "capture" not in saved and replay(cli, "--var", "who=Bo")["text"] == "Greeted Bo."


@pytest.mark.parametrize("rest", ["{judged: 'route'}", "true, [], 'route'"])
def test_the_model_can_say_that_its_rule_was_a_judgement(cli, site, model, rest):
    site.pages["/"] = claims(100, 200)
    code = APPROVE.replace("LIMIT", "150") + f"await expect('Claim'); await done('Done.', {rest})"
    saved, _ = record(cli, model, site.origins["A"], "Approve the modest claims.", [script(code)])
    assert saved.startswith("# What the model did depended on") and "judged: route" in saved
    assert replay(cli)["success"] and site.events == ["100", "100"]


def test_a_replayed_script_expects_for_as_long_as_its_step_may_take(cli, site):
    site.pages["/"] = "<script>setTimeout(() => document.write('Ready'), 8000)</script>Working"
    assert written(cli, site, "- script: await expect('Ready')\n  timeout: 60\n")["success"]


PANEL = """<details {0}><summary>More</summary><label><input type="checkbox" id="c" {1}>Urgent</label></details>
<button onclick="report(c.checked); this.textContent = 'Saved'">Save</button>"""
SAVE = "; await click('Save'); await expect('Saved'); await done('Done.')"


def test_a_toggle_in_a_script_is_recorded_as_the_state_that_it_reached(cli, site, model):
    site.pages["/"] = PANEL.format("", "")
    code = "await click('More'); await click({label: vars.mark})" + SAVE
    record(cli, model, site.origins["A"], "Mark it Urgent.", [script(code)], "--var", "mark=Urgent")
    site.pages["/"] = PANEL.format("open", "checked").replace("Urgent", "Late")
    assert replay(cli, "--var", "mark=Late")["success"] and site.events == ["true", "true"]


def test_a_script_that_looks_at_a_toggle_may_want_either_state(cli, site, model):
    site.pages["/"] = PANEL.format("open", "")
    code = "const [{checked}] = await all('Urgent'); if (checked != (vars.on == 'yes')) await click('Urgent')" + SAVE
    record(cli, model, site.origins["A"], "Urgent: yes.", [script(code)], "--var", "on=yes")
    site.pages["/"] = PANEL.format("open", "checked")
    assert replay(cli, "--var", "on=never")["success"] and site.events == ["true", "false"]


@pytest.mark.parametrize("saves, status", [("; await click('Save')", 0), ("", 1)])
def test_a_value_that_a_combobox_made_may_be_known_next_time(cli, site, model, saves, status):
    page = """<input role="combobox" aria-label="Tag" onkeydown="event.key == 'Enter' && {} && post()">
        <button onclick="post()">Save</button>
        <script>post = () => fetch('/_status?code=200', {{method: 'POST'}})</script>"""
    site.pages["/"] = page.format("true")
    code = f"await input('Tag', 'red'); await send_keys('Enter'){saves}; await text(); await done('Done.')"
    record(cli, model, site.origins["A"], "Tag it red.", [script(code)])
    site.pages["/"] = page.format("false")
    assert replay(cli, status=status)["success"] == (not status)


def test_a_list_of_a_variables_values_stays_as_it_is(cli, site, model):
    site.pages["/"] = NAME
    code = "await input('Name', `${['Small', 'Large'].indexOf(vars.size)}`); await click('Greet')"
    record(cli, model, site.origins["A"], "Order Small.", [script(code)], "--var", "size=Small")
    assert replay(cli, "--var", "size=Large")["success"] and site.events == ["0", "1"]


def test_a_script_may_finish_on_what_the_model_saw_after_the_step_before(cli, site, model):
    site.pages["/"] = NAME
    record(cli, model, site.origins["A"], "Greet.", [script("await click('Greet')"), script("await done('Done.')")])
    assert replay(cli)["success"] and site.events == ["", ""]


def test_what_a_visitor_sees_is_not_all_there_is(cli, site, model):
    site.pages["/"] = '<a href="/out" hidden>Sign Out</a>' + claims(100, 200)
    steps = [script(APPROVE.replace("LIMIT", "150") + REPORT)]
    record(cli, model, site.origins["A"], "Approve claims under 150.", steps)
    site.pages["/"] = '<a href="/in">Sign In</a>' + claims(300)
    assert "login has expired" in replay(cli, status=1)["text"]
    record(cli, model, site.origins["A"], "Approve claims under 150.", steps)
    assert replay(cli)["text"] == "Approved 0."


@pytest.mark.parametrize("leave", ["", "await send_keys('Tab');", "await send_keys('Enter');"])
def test_a_value_that_the_page_turns_down_is_not_sent_as_the_one_before(cli, site, model, leave):
    site.pages["/"] = """<input type="number" aria-label="Count" value="1" max="999"
        onchange="this.ariaInvalid = !validity.valid; if (validity.valid) count = value">
        <button onclick="report(count); this.after('Placed')">Order</button><script>let count = 1</script>"""
    code = (
        f"await input('Count', vars.count); {leave} await click('Order'); await expect('Placed'); await done('Done.')"
    )
    record(cli, model, site.origins["A"], "Order 235.", [script(code)], "--var", "count=235")
    assert "999" in replay(cli, "--var", "count=5000", status=1)["text"] and site.events == ["235"]


GREET = "; await click('Greet'); await expect('Hello'); await done('Done.')"


@pytest.mark.parametrize("guard", ["await expect(ok, 'sold out')", "if (!ok) throw 'sold out'"])
def test_a_script_that_only_guards_the_next_is_kept(cli, site, model, guard):
    site.pages["/"] = NAME + "In stock"
    steps = [script("const ok = (await text()).includes('In stock'); " + guard), script(GREET)]
    record(cli, model, site.origins["A"], "Greet.", steps)
    site.pages["/"] = NAME
    assert "sold out" in replay(cli, status=1)["text"] and len(site.events) == 1


@pytest.mark.parametrize(
    "read, more",
    [("vars.code", {}), ("vars?.code", {}), ("(v => v.code)(vars)", {}), ("vars.own", {"vars": {"own": "SAVE10"}})],
)
def test_a_variable_is_followed_whatever_its_name_and_however_it_is_read(cli, site, model, read, more):
    site.pages["/"] = NAME
    steps = [script(f"await input('Name', {read})" + GREET, **more)]
    record(cli, model, site.origins["A"], "Enter SAVE10.", steps, "--var", "code=SAVE10")
    assert replay(cli, "--var", "code=FREE")["success"] and site.events == ["SAVE10", "FREE"]


def test_a_variable_that_is_read_with_no_name_keeps_its_value(cli, site, model):
    site.pages["/"] = NAME
    steps = [script("await input('Name', Object.values(vars)[0])" + GREET)]
    record(cli, model, site.origins["A"], "Greet Ann.", steps, "--var", "who=Ann")
    replay(cli, "--var", "who=Bo", status=2)
    assert replay(cli)["success"] and site.events == ["Ann", "Ann"]


def test_an_answer_may_be_worked_out_from_a_variable(cli, site, model):
    site.pages["/"] = claims(100, 200)
    code = "const sum = (await rows()).reduce((a, r) => a + +r.Sum, 0); await done(sum > +vars.limit ? 'Yes' : 'No')"
    record(cli, model, site.origins["A"], "Is the total over 250?", [script(code)], "--var", "limit=250")
    assert [replay(cli, "--var", f"limit={limit}")["text"] for limit in (250, 900)] == ["Yes", "No"]


def test_a_script_that_ends_the_flow_early_gives_the_answer(cli, site, model):
    site.pages["/"] = NAME
    first = script("await hover('Greet'); if (await exists('Closed')) await done('It is closed.')")
    steps = [first, script("await input('Name', vars.who); await click('Greet')")]
    record(cli, model, site.origins["A"], "Greet Ann.", steps, "--var", "who=Ann", answer={"text": "Greeted Ann."})
    site.pages["/"] = NAME + "<p>Closed</p>"
    assert replay(cli)["text"] == "It is closed."


@pytest.mark.parametrize(
    "task, code, mark",
    [
        ("Enter the sum.", "await input('Name', String(4711))" + GREET, "judged: true"),
        ("Enter 150.", "const n = 150; await input('Name', `${n}`)" + GREET, "judged: true"),
        ("Enter Call if late, if it is open.", "await input('Name', vars.note)" + GREET, "judged: route"),
        (
            "Which is best?",
            "await text(); const best = 'Greet'; await done(best, {judged: 'answer'})",
            "judged: answer",
        ),
    ],
)
def test_what_the_model_judged_is_marked(cli, site, model, task, code, mark):
    site.pages["/"] = NAME
    given = ["--var", "limit=150", "--var", "note=Call if late"]
    saved, _ = record(cli, model, site.origins["A"], task, [script(code)], *given)
    assert mark in saved and ("answer needs a model" in replay(cli)["text"]) == ("answer" in mark)


def test_restart_empties_the_state_in_a_replay_too(cli, site, model):
    send = """<button onclick="fetch('/_status?code=200', {method: 'POST'})">Send</button>"""
    site.pages["/"] = send + claims(100, 120)
    add = "for (const r of await rows()) state.n = (state.n ?? 0) + +r.Sum"
    steps = [script("await click('Send'); " + add), script(add + "; await done(`${state.n}`)", restart=True)]
    record(cli, model, site.origins["A"], "Send, and tell the total.", steps)
    assert replay(cli)["text"] == "220"


def test_restart_keeps_a_choice_that_the_task_asks_for(cli, site, model):
    site.pages["/"] = NAME + "<a href='/b'>Team Beta</a><script>n.value = localStorage.team ?? 'Alpha'</script>"
    site.pages["/b"] = "<script>localStorage.team = 'Beta'</script><h1>Switched</h1>"
    steps = [script("await click('Team Beta')"), script(GREET, restart=True)]
    record(cli, model, site.origins["A"], "Greet as Team Beta.", steps)
    assert replay(cli)["success"] and site.events == ["Beta", "Beta"]


def test_a_broken_script_is_not_cut_off_from_its_functions(cli, site, model):
    site.pages["/"] = NAME
    code = "await greet(); await expect('Nope', {timeout: 0})\nasync function greet() { await click('Greet') }"
    record(cli, model, site.origins["A"], "Greet.", [script(code)])
    assert replay(cli)["success"] and site.events == ["", ""]


def test_an_index_that_a_script_reads_in_the_page_is_found_afresh(cli, site, model):
    button = '<button onclick="report(textContent)">{}</button>'
    site.pages["/"] = button.format("Ash") + button.format("Elm due")
    code = r"for (const [, i] of (await page()).matchAll(/\[(\d+)\].* due/g)) await click(+i)"
    saved, _ = record(cli, model, site.origins["A"], "Press what is due.", [script(code)])
    site.pages["/"] = "".join(map(button.format, ["Oak due", "Ash", "Yew due"]))
    assert replay(cli)["success"] and site.events == ["Elm due", "Oak due", "Yew due"]
    assert "judged: true" not in saved


def test_what_a_loop_chose_before_it_broke_is_judged(cli, site, model):
    site.pages["/"] = '<h1>Due</h1><button onclick="report(1)">Elm</button>'
    code = "for (const b of await all({role: 'button'})) { await click(b); throw 'broken' }"
    saved, _ = record(cli, model, site.origins["A"], "Press what is due.", [script(code)])
    assert "judged: true" in saved


def test_a_write_that_a_page_also_makes_as_it_opens_is_no_sign_of_a_press(cli, site, model):
    site.pages["/layout"] = site.pages["/work"] = "ok"
    page = """<button onclick="{}">Move</button><button onclick="post('/work')">Save</button>
        <script>post = (path) => fetch(path, {{method: 'POST'}}); post('/layout')</script>"""
    site.pages["/"] = page.format("post('/layout')")
    code = "await click('Move'); await click('Save'); await text(); await done('Done.')"
    saved, _ = record(cli, model, site.origins["A"], "Move it.", [script(code)])
    site.pages["/"] = page.format("")
    assert replay(cli)["success"] and "POST /work" in saved


def test_a_form_waits_for_the_address_that_its_draft_gave_itself(cli, site, model):
    page = """<form method="post"><input aria-label="Title" oninput="setTimeout(rename, {})">
        <button>Publish</button></form><script>rename = () => history.replaceState(0, '', '/drafts/7')</script>"""
    site.pages["/"], site.pages["/drafts/7"] = page.format(0), "Published"
    steps = [script("await input('Title', 'A')"), script("await click('Publish'); await text(); await done('Done.')")]
    saved, _ = record(cli, model, site.origins["A"], "Publish A.", steps)
    cli.write("f.yaml", saved.replace("version: 1\n", "version: 1\ntimeout: 60s\n"))
    site.pages["/"] = page.format(6000)
    assert replay(cli)["success"]
