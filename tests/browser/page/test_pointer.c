#include "tests/browser/page/fixture.h"

TEST(a_click_reaches_nested_and_transformed_frames)
{
    serve("/middle",
          "<div style='height:90px'></div><iframe src={{A}}/inner style='margin-left:60px;"
          "padding:15px;transform:scale(.6)'></iframe>");
    serve("/inner", "<div style='height:400px'></div><input placeholder=Name id=n><button "
                    "onclick='report(n.value + event.isTrusted)'>Go</button>");
    visit("<div style='height:900px'></div><iframe title=Pay src={{B}}/middle width=500 height=300 "
          "style='transform:rotate(20deg);margin:90px;border:9px solid'></iframe>");
    assert_acts(type, at("Name"), TYPED("Kim"));
    assert_acts(press, at("Go"));
    assert_events("Kimtrue");

    cJSON *target = NULL;
    tw_op *op = test_op();
    assert_ok(op, tw_page_focused_target(op, the.page, &target));
    assert_string_equal(tw_json_string(target, "frame", ""), "Pay > /inner");
    assert_int_equal(tw_json_int(target, "index", 0), at("Go"));
    cJSON_Delete(target);
}

TEST(a_cover_over_a_frame_stops_the_click)
{
    serve("/inner", "<button onclick=report(1)>Go</button>");
    visit("<iframe src={{B}}/inner></iframe><div style='position:fixed;inset:0' "
          "onclick=report(0)>Veil</div>");
    assert_refused("covered by div \"Veil\"", press, at("Go"));
    assert_events("");
}

TEST(a_target_under_a_sticky_bar_is_scrolled_clear)
{
    visit(
        "<style>html{scroll-behavior:smooth}</style><header onclick=report(0) "
        "style='position:fixed;"
        "inset:0 0 auto;height:420px;background:#ccc'>Bar</header><div style='height:800px'></div>"
        "<button onclick=report(1)>Go</button><div style='height:2000px'></div>");
    assert_acts(scroll, 0, 1, false);
    assert_acts(press, at("Go"));
    assert_events("1");
}

TEST(a_partly_covered_target_is_hit_where_it_is_free)
{
    visit("<button style='width:300px' onclick=report(1)>Go</button><div onclick=report(0) "
          "style='position:fixed;top:0;left:0;width:220px;height:99px'></div>");
    assert_acts(press, at("Go"));
    assert_events("1");
}

TEST(a_click_on_a_card_avoids_the_button_in_its_middle)
{
    visit("<div onclick='report(event.target.localName)' "
          "style='cursor:pointer;width:300px;height:90px;"
          "display:grid;place-items:center' title=Card>Open<button "
          "style='position:absolute;width:99px;"
          "height:50px'>Delete</button></div>");
    assert_acts(press, at("Card"));
    assert_events("div");
}

TEST(a_moving_target_is_hit)
{
    visit("<style>@keyframes m{to{left:300px}}button{position:relative;left:0;width:900px}</style>"
          "<body onclick='report(event.target.id)'><button id=a style='animation:m 3s linear "
          "infinite alternate'>Endless</button><p><button id=b>Scripted</button></p><script>"
          "let x = 0; (function f() { b.style.left = (x += 2) % 300 + 'px'; "
          "requestAnimationFrame(f) })()</script>");
    assert_acts(press, at("Endless"));
    assert_acts(press, at("Scripted"));
    assert_events("a|b");
}

TEST(a_cover_that_appears_under_the_pointer_gets_no_click)
{
    visit("<p style='height:300px'></p><button onmouseover='o.hidden = false' onclick=report(1)>Go"
          "</button><div id=o hidden onclick=report(0) style='position:fixed;inset:0'>Offer</div>");
    assert_refused("covered", press, at("Go"));
    assert_events("");
}

TEST(the_top_layer_takes_clicks_and_blocks_the_rest)
{
    visit("<button popovertarget=p>Menu</button><button onclick=d.showModal()>Ask</button><div "
          "style='overflow:hidden;height:0;transform:scale(1)'><div popover id=p><button onclick="
          "report(1)>Rename</button></div><dialog id=d><button "
          "onclick=report(2)>Yes</button></dialog>");
    int menu = at("Menu");
    assert_acts(press, menu);
    look();
    assert_acts(press, at("Rename"));
    assert_acts(press, at("Ask"));
    look();
    assert_refused("covered", press, menu);
    assert_acts(press, at("Yes"));
    assert_events("1|2");
}

TEST(disguised_checkboxes_are_toggled)
{
    visit(
        "<body onchange='report(event.target.id)'><input type=checkbox id=a style='position:"
        "absolute;clip:rect(0 0 0 0)'><label for=a>Reader</label><label><input type=checkbox id=b "
        "style='opacity:0'>Clear</label><label><input type=checkbox id=c hidden>I accept the <a "
        "href=/terms>terms and conditions of sale</a></label>");
    assert_acts(press, at("Reader"));
    assert_acts(press, at("Clear"));
    assert_acts(press, at("I accept"));
    assert_events("a|b|c");
}

static const char list_page[] =
    "<button onclick='names.reverse(); draw()'>Redraw</button><button onclick='names.reverse(); "
    "names.forEach((n, i) => l.children[i].firstChild.textContent = n)'>Swap</button><button "
    "onclick='names = [`Ann`, `Ann`]; draw()'>Double</button><div id=l></div><script>"
    "let names = ['Ann', 'Bob']; const draw = () => l.innerHTML = names.map(n => `<div><b>${n}</b>"
    "<p>1</p><button onclick='report(this.parentNode.firstChild.innerText); this.previousSibling."
    "innerText++'>Add</button></div>`).join(''); draw()</script>";

TEST(a_redrawn_twin_counts_if_it_is_the_only_one)
{
    visit(list_page);
    assert_acts(press, at("Redraw"));
    assert_acts(press, nth(1, "Add"));
    assert_events("Ann");
    assert_acts(press, at("Double"));
    assert_refused("gone", press, nth(1, "Add"));
    assert_refused("gone", press, nth(2, "Add"));
}

TEST(a_row_may_change_its_count_but_not_its_subject)
{
    visit(list_page);
    assert_acts(press, at("Add"));
    assert_acts(press, at("Add"));
    assert_acts(press, at("Swap"));
    assert_refused("in the row \"Bob", press, at("Add"));
    assert_events("Ann|Ann");
}

TEST(an_index_does_not_outlive_its_page)
{
    visit("<button onclick=report(1)>Go</button>");
    int old = at("Go");
    visit("<button onclick=report(1)>Go</button>");
    assert_refused("gone", press, old);
    assert_events("");
}

TEST(a_hidden_or_aria_disabled_target_is_refused)
{
    visit("<button onclick='b.hidden = true'>Hide</button><button id=b>Go</button><div role=button "
          "aria-disabled=true onclick=report(1)>Off</div><fieldset disabled><input title=Set>");
    assert_acts(press, at("Hide"));
    assert_refused("hidden", press, at("Go"));
    assert_refused("disabled", press, at("Off"));
    assert_refused("disabled", type, at("Set"), TYPED("x"));
}

TEST(both_kinds_of_drag_arrive)
{
    visit(
        "<div draggable=true ondragstart='event.dataTransfer.setData(`text`, `html`)'>Card</div>"
        "<div id=k style='cursor:grab;user-select:none'>Knob</div><div id=z "
        "style='margin-top:1100px;"
        "height:80px' ondragover=event.preventDefault() ondrop='report(event.dataTransfer.getData("
        "`text`))'>Lane</div><script>k.onpointerdown = e => { let moves = 0; k.setPointerCapture("
        "e.pointerId); k.onpointermove = () => moves++; k.onpointerup = e => report([moves > 3, "
        "document.elementFromPoint(e.x, e.y).id]) }</script>");
    assert_acts(drag, &(tw_dragging){.index = at("Card"), .to_index = at("Lane")});
    assert_acts(drag, &(tw_dragging){.index = at("Knob"), .to_index = at("Lane")});
    assert_events("html|true,z");
}

TEST(the_items_of_a_sortable_list_are_dragged)
{
    visit("<ul onpointerdown='event.target.draggable = true' ondragover=event.preventDefault() "
          "ondrop='report(event.target.innerText)'><li>One<li>Two<li>Three</ul>");
    assert_acts(drag, &(tw_dragging){.index = at("One"), .to_index = at("Three")});
    assert_events("Three");
}

TEST(what_opens_on_hover_can_be_hovered)
{
    visit(
        "<style>.m p{display:none}.m:hover p{display:block}</style><div class=m>Tools<p>Styled</p>"
        "</div><div onmouseenter='setTimeout(() => this.append(` Scripted`), 200)'>Help</div>");
    assert_acts(hover, (tw_spot){.index = at("Tools")});
    assert_contains(look(), "Styled");
    assert_acts(hover, (tw_spot){.index = at("Help")});
    assert_contains(look(), "Scripted");
}

TEST(a_point_is_clicked_in_the_screenshots_pixels)
{
    visit("<body style=margin:0><canvas title=Map onclick='report([event.x, event.y])'></canvas>");
    assert_acts(press_at, 40, 30);
    assert_refused("outside", press_at, 5000, 30);
    assert_events("40,30");
}

TEST(a_scroll_that_moves_nothing_says_so)
{
    visit("<div style='height:1000px'>Short</div>");
    assert_acts(scroll, 0, -1, false);
    assert_noted("Nothing moved");
    assert_acts(scroll, 0, 3, false);
    assert_noted("reached the bottom");
    assert_refused("not found", scroll_to_text, "Absent");
}

TEST(a_virtual_list_and_a_frame_are_scrolled)
{
    serve("/inner", "<div style='height:3000px'></div>Frame end");
    visit("<div id=s title=List style='height:200px;overflow:auto'><div "
          "style='height:200000px;position:"
          "relative' id=v></div></div><iframe src={{B}}/inner></iframe><script>(s.onscroll = () => "
          "v.innerHTML = `<p style='position:absolute;top:${s.scrollTop}px'>Item "
          "${s.scrollTop}</p>`)()"
          "</script>");
    assert_acts(scroll, at("List"), 10, false);
    assert_acts(scroll, at("<html"), 30, false);
    assert_contains(look(), "Item 2000");
    assert_contains(the.seen.text, "Frame end");
}

TEST(a_file_reaches_hidden_inputs_choosers_and_drop_zones)
{
    cJSON *path = tw_json("[%s]", test_file("cv.txt", "words"));
    serve("/inner", "<button onclick=f.click()>Framed</button><input id=f type=file hidden "
                    "onchange='report(`frame ` + f.files[0].size)'>");
    visit(
        "<label>Labelled<input type=file hidden onchange='report(this.files[0].name)'></label><div "
        "ondragover=event.preventDefault() ondrop='event.preventDefault(); report(`drop ` + event."
        "dataTransfer.files[0].name)'>Zone</div><iframe src={{B}}/inner></iframe>");
    assert_acts(upload, at("Labelled"), path);
    assert_acts(upload, at("Zone"), path);
    assert_acts(upload, at("Framed"), path);
    assert_events("cv.txt|drop cv.txt|frame 5");
    assert_acts(press, at("Framed"));
    assert_noted("upload_file");
    visit("<button>Plain</button>");
    assert_refused("takes no file", upload, at("Plain"), path);
    cJSON_Delete(path);
}

TEST(what_a_script_scrolls_and_a_pages_own_modal_are_scrolled)
{
    visit(
        "<div title=Inbox style='height:200px;overflow:hidden' onwheel=0><p style='height:2500px'>"
        "</p>Oldest</div>");
    assert_acts(scroll, at("Inbox"), 20, false);
    assert_contains(look(), "Oldest");
    visit("<p id=p>One</p><script>addEventListener('wheel', e => p.append(e.deltaY > 0), "
          "{passive: false})</script>");
    assert_acts(scroll, 0, 1, false);
    assert_contains(look(), "Onetrue");
    visit("<p style='height:5000px'></p><div style='position:fixed;inset:50px;overflow:auto'><p "
          "style='height:3000px'></p>End of terms</div>");
    assert_acts(scroll, 0, 10, false);
    assert_contains(look(), "End of terms");
}

TEST(the_parts_that_one_listener_tells_apart_are_clicked)
{
    visit(
        "<table><thead onclick=report(event.target.innerText)><tr><th>Name<th>Age</table><table "
        "onclick=report(event.target.innerText)><tr><td>1<td>2<td>3<td>4<td>5<td>6<td>7</table>"
        "<div onclick=report(event.target.innerText)><b class=on>Monthly</b> <b>Yearly</b></div>");
    assert_acts(press, at("/>Name"));
    assert_acts(press, at("/>6"));
    assert_acts(press, at("/>Yearly"));
    assert_events("Name|6|Yearly");
}

TEST(rings_roots_embeds_and_what_stands_for_a_hidden_control_are_clicked)
{
    serve("/inner", "<button onclick=report(3)>Embedded</button>");
    visit("<svg><circle cx=70 cy=70 r=60 fill=none stroke=red stroke-width=3 onclick=report(1)>"
          "<title>Ring</title></circle></svg><p id=h></p><embed type=text/html src=/inner><input "
          "type=button id=s hidden onclick=report(4)><label for=s>Send</label><div onclick='r."
          "checked = true'><input id=r type=radio hidden>Fast</div><script>const root = h."
          "attachShadow({mode:'open'}); root.innerHTML = '<b>Root</b>'; root.addEventListener("
          "'click', () => report(2))</script>");
    const char *const names[] = {"Ring", "Root", "Embedded", "Send", "Fast"};
    for (size_t i = 0; i < TW_COUNT(names); i++)
        assert_acts(press, at(names[i]));
    assert_events("1|2|3|4");
    assert_contains(look(), "checked=true />Fast");
    visit("<p style='position:relative'><input type=checkbox title=Agree style='opacity:0'><i "
          "style='position:absolute;inset:0' onclick=report(5)></i>");
    assert_acts(press, at("Agree"));
    assert_events("5");
}

TEST(a_countdown_in_a_name_may_run_but_a_time_may_not_change)
{
    visit("<button onclick='a.innerText = `Pay in 4:59`; b.innerText = `Book 11:00`'>Tick</button>"
          "<button id=a onclick=report(1)>Pay in 5:00</button><button id=b>Book 10:59</button>");
    assert_acts(press, at("Tick"));
    assert_acts(press, at("Pay in"));
    assert_refused("has changed", press, at("Book"));
    assert_events("1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_click_reaches_nested_and_transformed_frames),
        cmocka_unit_test(a_cover_over_a_frame_stops_the_click),
        cmocka_unit_test(a_target_under_a_sticky_bar_is_scrolled_clear),
        cmocka_unit_test(a_partly_covered_target_is_hit_where_it_is_free),
        cmocka_unit_test(a_click_on_a_card_avoids_the_button_in_its_middle),
        cmocka_unit_test(a_moving_target_is_hit),
        cmocka_unit_test(a_cover_that_appears_under_the_pointer_gets_no_click),
        cmocka_unit_test(the_top_layer_takes_clicks_and_blocks_the_rest),
        cmocka_unit_test(disguised_checkboxes_are_toggled),
        cmocka_unit_test(a_redrawn_twin_counts_if_it_is_the_only_one),
        cmocka_unit_test(a_row_may_change_its_count_but_not_its_subject),
        cmocka_unit_test(an_index_does_not_outlive_its_page),
        cmocka_unit_test(a_hidden_or_aria_disabled_target_is_refused),
        cmocka_unit_test(both_kinds_of_drag_arrive),
        cmocka_unit_test(the_items_of_a_sortable_list_are_dragged),
        cmocka_unit_test(what_opens_on_hover_can_be_hovered),
        cmocka_unit_test(a_point_is_clicked_in_the_screenshots_pixels),
        cmocka_unit_test(a_scroll_that_moves_nothing_says_so),
        cmocka_unit_test(a_virtual_list_and_a_frame_are_scrolled),
        cmocka_unit_test(a_file_reaches_hidden_inputs_choosers_and_drop_zones),
        cmocka_unit_test(what_a_script_scrolls_and_a_pages_own_modal_are_scrolled),
        cmocka_unit_test(the_parts_that_one_listener_tells_apart_are_clicked),
        cmocka_unit_test(rings_roots_embeds_and_what_stands_for_a_hidden_control_are_clicked),
        cmocka_unit_test(a_countdown_in_a_name_may_run_but_a_time_may_not_change),
    };
    return cmocka_run_group_tests(tests, start_browser, stop_browser);
}
