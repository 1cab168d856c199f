"""What a script can name and read by words: diagrams, boards, editors, grids and options."""

import json

import pytest


@pytest.fixture
def play(cli, site, model):
    """Runs a script on a page, and gives what it passed to `show`."""

    def run(page, code, *flags):
        site.pages["/"] = page
        head = "const seen = [], show = (x) => seen.push(x), why = (p) => p.then(() => 'ok', (e) => e.message);"
        body = f"{head}\n{code}\nawait save('seen.json', JSON.stringify(seen))"
        scripted = model([{"act": [{"script": {"code": body}}]}])
        process = cli.run("run", "Do it.", "--url", site.origins["A"], "--workspace", "work", *scripted.flags, *flags)
        saved = cli.folder / "work/seen.json"
        assert saved.exists(), process.stderr
        return json.loads(saved.read_text())

    return run


DIAGRAM = """<svg width="700" height="200"></svg><script>
    const node = (name, x) => `<g transform="translate(${x} 50)"><rect class="node" width="100" height="30" fill="tan"/>
      <text x="20" y="20" pointer-events="none">${name}</text>
      <g><rect class="port" id="${name}123in" x="-5" y="10" width="10" height="10"/></g>
      <g><rect class="port" id="${name}123out" x="95" y="10" width="10" height="10"/></g></g>`
    const wire = (id, x) => `<path id="${id}" d="M${x} 65 h100" fill="none" stroke="gray" stroke-width="8"/>`
    document.querySelector('svg').innerHTML = wire('w123', 120) + wire('w456', 320)
      + node('Tap', 20) + node('Pump', 220) + node('Drain', 420)
    for (const shape of document.querySelectorAll('rect, path'))
      shape.addEventListener('click', () => report(shape.id || shape.parentNode.textContent.trim()))</script>"""


def test_wires_ports_and_nodes_go_by_words_and_all_gives_their_targets(play, site):
    ports, wires = play(
        DIAGRAM,
        """await click('Pump to Drain'); await click({name: 'right', row: 'Pump'}); await click('Tap')
        show((await all({css: '.port', row: 'Pump'})).map((port) => port.target))
        show((await all({css: 'path'})).map((wire) => wire.target))""",
    )
    assert site.events == ["w456", "Pump123out", "Tap"]
    assert [(port["name"], port["row"]) for port in ports] == [("left", "Pump"), ("right", "Pump")]
    assert wires == [{"name": "Tap to Pump"}, {"name": "Pump to Drain"}]


def test_the_tray_of_a_board_goes_by_its_column_and_not_by_its_number_or_cards(play):
    column = (
        """<div class="column"><div>{}</div><div class="ui tray" id="board_{}" style="min-height:40px">{}</div></div>"""
    )
    page = column.format("Waiting", 7, '<div draggable="true">Kettle</div>') + column.format("Packing", 8, "")
    [targets] = play(page, "show((await all({css: '.tray'})).map((tray) => tray.target))")
    assert [target["row"] for target in targets] == ["Waiting", "Packing"]
    assert "board_" not in json.dumps(targets) and "Kettle" not in json.dumps(targets)


def test_the_handles_of_a_range_do_not_go_by_their_values(play):
    handle = '<div class="thumb"><div>{0}</div><input type="range" aria-label="Size" max="500" value="{0}"></div>'
    page = f"<div>{handle.format(0)}{handle.format(500)}</div>"
    [targets] = play(
        page,
        """const handles = await all({role: 'slider'}); show(handles.map((handle) => handle.target))
        await expect({element: handles[1].index, value: 500})""",
    )
    assert targets == [{"role": "slider", "name": "Size", "nth": nth, "of": 2} for nth in (1, 2)]


def test_text_keeps_the_lines_of_code_and_asks_an_editor_for_those_it_does_not_draw(play, site):
    page = """<pre>if (a) {\n  <b>go</b>()\n\n}</pre><p>Plain\n  prose</p>
        <div contenteditable aria-label="Note"><p>One</p><p>Two</p></div>
        <div id="code" contenteditable aria-label="Code" style="font-family:monospace;white-space:pre">a:</div>
        <script>let selected = false
        code.onkeydown = (e) => { selected = e.key == 'a'; report(selected ? 'all' : 'none'); e.preventDefault() }
        code.oncopy = (e) => selected && e.clipboardData.setData('text/plain', 'a:\\n  b: 1\\n')</script>"""
    seen = play(page, "for (const T of [{css: 'pre'}, 'Plain prose', 'Note', 'Code']) show(await text(T))")
    assert seen == ["if (a) {\n  go()\n\n}", "Plain prose", "One\nTwo", "a:\n  b: 1\n"]
    assert site.events == ["all", "none"]


def test_rows_leaves_out_the_footer_and_what_only_the_pointer_shows(play):
    row = '<tr><td>{}<div class="tools"><a href="#">Edit</a></div><td>2'
    page = f"""<style>.tools {{position:relative;left:-9999em}} tr:hover .tools {{position:static}}</style>
        <table><thead><tr><th>Part<th>Count<tbody>{row.format("Bolt")}{row.format("Nut")}<tfoot><tr><td>Total<td>4</table>"""
    [rows] = play(page, "await hover('Bolt'); show(await rows())")
    assert rows == [{"Part": "Bolt", "Count": "2"}, {"Part": "Nut", "Count": "2"}]


def test_the_item_that_has_the_focus_keeps_its_name_among_its_pieces(play):
    item = '<li><span class="name" {}>{}</span> <span class="size">4 kB</span>'
    page = "<ul>" + item.format('role="button"', "archive") + item.format("", "notes.txt") + "</ul>"
    [rows] = play(page, "show(await rows())")
    assert [row["1"] for row in rows] == ["archive", "notes.txt"]


def test_a_grid_on_a_canvas_is_read_from_its_table_and_scrolled_to_its_end(play):
    page = """<ul><li>A long first entry<li>A long second entry</ul><h2>Stock</h2>
        <div style="position:relative"><canvas width="300" height="200"></canvas>
        <div id="layer" style="position:absolute;top:0;width:300px;height:200px;overflow:auto">
        <div style="height:600px"></div></div></div>
        <script>const draw = () => {
          const first = Math.floor(layer.scrollTop / 20)
          const rows = Array.from({length: 10}, (_, i) => `<tr aria-rowindex="${first + i + 2}"><td>p${first + i}`)
          document.querySelector('canvas').innerHTML =
            `<table role="grid"><thead><tr><th>part<tbody>${rows.join('')}</table>`
        }
        draw(); layer.onscroll = () => setTimeout(draw, 100)</script>"""
    text, *reads = play(
        page,
        "show(await text({css: 'canvas'})); for (const T of [[], ['Stock'], [{role: 'grid'}]]) show(await rows(...T))",
    )
    assert text.startswith("| part |\n| p0 |")
    assert reads == [[{"part": f"p{i}"} for i in range(30)]] * 3


def test_within_takes_a_role_or_a_name_and_a_miss_says_what_to_write(play, site):
    page = """<button>Go</button><div role="dialog" aria-label="Photo"><button onclick="report('in')">Go</button></div>
        <table><tr><td>Invoice 17 (copy)<td><button>Pay</button><tr><td>Order 3<td><button>Pay</button></table>"""
    role, prefix, twins = play(
        page,
        """for (const within of [{role: 'dialog'}, {name: /Pho/}, {role: 'dialog', name: 'Photo'}])
          await click({button: 'Go', within})
        show(await why(click({button: 'Go', within: {role: 'list'}})))
        show(await why(click({button: 'Pay', row: 'Invoice 17'})))
        show(await why(click('Go')))""",
    )
    assert site.events == ["in"] * 3
    assert "`within` takes the heading or label of a section" in role
    assert "row: /Invoice 17/" in prefix and '"row":"Invoice 17 (copy)"' in prefix
    assert '"within":"dialog"' in twins and "#" not in twins


def test_a_name_means_the_one_control_among_inert_text_and_waits_until_it_is_enabled(play, site):
    page = """<p>Paste</p>
        <button onclick="report('paste'); setTimeout(() => send.disabled = false, 1200)">Paste</button>
        <button id="send" disabled onclick="report('sent')">Send</button><button disabled>Never</button>
        <section aria-label="Due"><input aria-label="Due" oninput="report(value)"></section>"""
    [never] = play(
        page,
        """await click({text: 'Paste'}); await click('Send'); await input({label: 'Due'}, '5')
        show(await why(click('Never')))""",
    )
    assert site.events == ["paste", "sent", "5"]
    assert "is disabled" in never


def test_a_list_stays_the_same_target_when_its_items_change(play, site):
    page = """<ul oncontextmenu="report('menu')"><li id="item">Old</ul>
        <button onclick="item.textContent = 'New'">Next</button>"""
    play(page, "const [list] = await all({role: 'list'}); await click('Next'); await click(list, {button: 'right'})")
    assert site.events == ["menu"]


def test_an_option_is_chosen_by_its_first_words_once_its_list_has_stopped_scrolling(play, site):
    page = """<div role="listbox" aria-label="Airport" id="list" style="height:100px;overflow:auto">
        <div id="track"></div></div>
        <script>const names = [...Array(40).keys()].map((i) => `Field ${i}`)
          .concat('Emmonak, AK (EMK)', 'Paris, TX 1.5')
        track.innerHTML = names.map((name) => `<div role="option" onclick="report(textContent)">${name}</div>`).join('')
        let timer
        list.onscroll = () => {
          track.style.pointerEvents = 'none'
          clearTimeout(timer); timer = setTimeout(() => track.style.pointerEvents = '', 400)
        }</script>"""
    [cut] = play(
        page,
        """await select_dropdown('Airport', 'Emmonak, AK')
        show(await why(select_dropdown('Airport', 'Paris, TX 1')))""",
    )
    assert site.events == ["Emmonak, AK (EMK)"]
    assert "no such option" in cut


def test_options_are_matched_as_masked(play, cli, site):
    cli.write("secrets.json", '{"127.0.0.1": {"key": "alpha, bravo9"}}')
    page = """<div role="listbox" aria-label="Key"><div role="option" onclick="report('key')">alpha, bravo9</div></div>
        <select aria-label="Plan" onchange="report(value)"><option>Free<option>Team</select>"""
    [guess] = play(
        page,
        """show(await why(select_dropdown('Key', 'alpha')))
        await select_dropdown('Key', 'alpha, bravo9'); await select_dropdown('Plan', 'Team')""",
        "--secrets",
        "secrets.json",
    )
    assert "no such option" in guess
    assert site.events == ["key", "Team"]


def test_an_editor_goes_by_the_placeholder_that_it_draws(play):
    page = """<style>#a p:empty::before { content: 'Write something' }</style>
        <div id="a" role="textbox" contenteditable><p></p></div>
        <div role="textbox" contenteditable data-placeholder="Reply" style="min-height:20px"></div>"""
    code = """await input({role: 'textbox', name: /^Write/}, 'one'); await input({label: 'Reply'}, 'two')
        show((await all({role: 'textbox'})).map((box) => box.text))"""
    assert play(page, code) == [["one", "two"]]


def test_a_field_is_meant_rather_than_the_group_that_shares_its_label(play):
    page = """<div role="group" aria-label="Level"><input type="range" aria-label="Level" value="7"></div>
        <p><input aria-label="Note" id="first"><p><input aria-label="Note" id="second">"""
    code = """show(await why(expect({element: {label: 'Level'}, value: '7'})))
        show(await why(expect({element: {label: 'Note'}, value: ''}, {timeout: 0})))"""
    level, note = play(page, code)
    assert level == "ok" and "2 elements match, such as {" in note


def test_within_takes_a_list_of_options(play, site):
    page = """<a href="#" onclick="report('bar')">Kim</a>
        <div role="listbox"><a href="#" onclick="report('list')">Kim</a></div>"""
    play(page, "await click({link: 'Kim', within: {role: 'listbox'}})")
    assert site.events == ["list"]


def test_a_row_that_moves_on_the_way_needs_no_drop(play):
    row = '<li draggable="true" ondragenter="if (held != this) this.before(held)"><button>Grip</button> <span>{}</span>'
    page = '<ul ondragstart="held = event.target">' + "".join(map(row.format, ["Ash", "Elm", "Oak"])) + "</ul>"
    code = """show(await why(drag({button: 'Grip', row: 'Elm'}, {button: 'Grip', row: 'Ash'})))
        show(await text({role: 'list'}))"""
    moved, order = play(page, code)
    assert moved == "ok" and order.index("Elm") < order.index("Ash")


def test_url_gives_the_address_and_may_name_a_variable_too(play, site):
    code = "await click('On'); const url = await url(); show(url)"
    assert play('<a href="#next">On</a>', code) == [site.origins["A"] + "/#next"]


def test_an_icon_with_no_role_goes_by_its_title(play, site):
    page = """<a title="Prev" onclick="report('prev')" style="display:block;width:20px;height:20px"></a>
        <img alt="Logo" width="20" height="20">"""
    [logo] = play(page, "await click('Prev'); show(await exists('Logo'))")
    assert site.events == ["prev"] and not logo
