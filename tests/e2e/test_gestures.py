"""Each gesture is recorded, replayed on a page that has moved, and exported."""

from harness import ScriptedModel

PAGE = """<body style="margin:0;padding-top:%dpx">
<button oncontextmenu="event.preventDefault(); report('menu')" ondblclick="report('twice')"
  onclick="event.shiftKey && report('shift')">File</button>
<div role="separator" aria-label="Splitter" style="width:10px;height:40px;background:#888"
  onpointerdown="from = event; setPointerCapture(event.pointerId)"
  onpointerup="report(event.x - from.x); style.marginLeft = '9px'"></div>
<p contenteditable aria-label="Body">Lunch at noon</p>
<button onmousedown="event.preventDefault()"
  onclick="report(getSelection()); setTimeout(() => o.textContent = 'Styled', 700)">Bold</button><p id="o"></p>
<div aria-label="Sheet" style="width:200px;overflow:auto" onscrollend="report(scrollLeft)">
  <p style="width:900px">Sku</p></div>
<label>Scans <input type="file" multiple onchange="report([...files].map(file => file.name))"></label>
<canvas aria-label="Pad" width="200" height="100" style="position:fixed;top:400px;left:%dpx"
  onpointerdown="report(place(event))" onpointerup="report(place(event))"></canvas>
<script>const place = event => [event.offsetX, event.offsetY].map(Math.floor)</script>"""

ACTIONS = [
    {"click": {"index": "@File", "button": "right"}},
    {"click": {"index": "@File", "count": 2}},
    {"click": {"index": "@File", "modifiers": ["Shift"]}},
    {"drag": {"index": "@Splitter", "by_x": 60}},
    {"select_text": {"text": "at noon"}},
    {"click": {"index": "@Bold"}},
    {"wait": {"until": "Styled"}},
    {"scroll": {"index": "@Sheet", "direction": "right"}},
    {"upload_file": {"index": "@Scans", "paths": ["a.txt", "b.txt"]}},
    {"drag": {"path": [[20, 420], [100, 480], [180, 450]]}},
]
EVENTS = ["menu", "twice", "shift", "60", "at noon", "200", "a.txt,b.txt", "20,20", "180,50"]


def test_gestures_replay_and_export(cli, site):
    site.pages["/"] = PAGE % (0, 0)
    for name in "ab":
        cli.write(f"work/{name}.txt", name)
    with ScriptedModel([{"act": [action]} for action in ACTIONS], {}) as model:
        flags = ["--url", site.origins["A"], "--workspace", "work", "--vision", "on", "--save-flow", "flow.yaml"]
        cli.run("run", "Work the page.", *flags, *model.flags, status=0)
    assert model.faults == [] and site.events == EVENTS

    site.events.clear()
    site.pages["/"] = PAGE % (30, 300)
    cli.run("replay", "flow.yaml", "--workspace", "work", status=0)
    assert site.events == EVENTS

    exported = cli.run("export", "last", "--format", "playwright", status=0).stdout
    for helper in ["press(", "carry(", "selectWords(", "awaitText(", "scroll(", "upload("]:
        assert "await " + helper in exported


def test_an_item_takes_the_place_of_its_goal_in_a_grid_that_minds_the_way_of_the_pointer(cli, site, model):
    site.pages["/"] = """<style>ul { width: 300px; padding: 0; user-select: none }
        li { float: left; width: 100px; height: 60px; list-style: none; cursor: grab }</style>
        <ul id="grid"><li>A<li>B<li>C<li>D<li>E<li>F</ul><script>let held
        onmousedown = (e) => held = e.target
        onmousemove = (e) => {
          const over = e.target, part = (e.x - over.getBoundingClientRect().x) / 100
          if (!held || over == held || over.tagName != 'LI') return
          if (e.movementX > 0 && part > 0.6) over.after(held)
          if (e.movementX < 0 && part < 0.4) over.before(held)
        }
        onmouseup = () => report(grid.textContent)</script>"""
    drag = {"script": {"code": "await drag({text: 'D'}, {text: 'B'})"}}
    cli.run("run", "Sort.", "--url", site.origins["A"], *model([{"act": [drag]}]).flags, status=0)
    assert site.events == ["ADBCEF"]
