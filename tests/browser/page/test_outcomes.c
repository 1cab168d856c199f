/* An action that the page thwarts is done again or fails; it is never reported as done. */
#include "tests/browser/page/fixture.h"

/* Types into a field that runs `code` as the press on the button takes the focus from it. */
static void leave_field_for_button(const char *code)
{
    char *html = tw_format("<input title=Name onchange='%s'><p id=e hidden style='height:60px'>Bad"
                           "</p><div id=d><button id=b onclick=report(1)>Save</button></div><div "
                           "id=o hidden style='position:fixed;inset:0'>Wait</div>",
                           code);
    visit(html);
    free(html);
    assert_acts(type, at("Name"), TYPED("x"));
}

TEST(a_click_that_is_lost_under_the_pressed_button_is_made_again_or_fails)
{
    leave_field_for_button("e.hidden = false");
    assert_acts(press, at("Save"));
    assert_events("1");
    leave_field_for_button("d.innerHTML = d.innerHTML");
    assert_acts(press, at("Save"));
    assert_events("1");
    leave_field_for_button("b.disabled = true");
    assert_refused("disabled", press, at("Save"));
    leave_field_for_button("o.hidden = false");
    assert_refused("covered", press, at("Save"));
    assert_events("");
}

TEST(what_acts_on_the_way_down_is_pressed_once)
{
    visit(
        "<ul id=u><li><a href=#>Oslo</a></ul><input title=Find onclick=0 onfocus='hidden = true; "
        "r.hidden = false; r.focus()'><input id=r hidden title=Real><button onmousedown='report(2);"
        "o.hidden = false'>Menu</button><div id=o hidden style='position:fixed;inset:0'></div>"
        "<script>onmousedown = e => e.target.href && report(+(u.hidden = true))</script>");
    assert_acts(press, at("Oslo"));
    assert_acts(type, at("Find"), TYPED("x"));
    assert_acts(press, at("Menu"));
    assert_events("1|2");
    assert_contains(look(), "Real value=x");
}

TEST(what_removes_or_moves_itself_on_the_way_down_is_pressed_once)
{
    visit("<input title=City autofocus><div onmousedown='report(event.target.innerText); innerHTML "
          "= innerHTML'><button>Oslo</button></div><p onmousedown='report(1); innerHTML = ``'><a "
          "href=#>Bern</a></p><p id=r></p><button onmouseup=0 onmousedown='report(2); r.innerHTML "
          "+= `<br><br><br>`'>Add row</button>");
    assert_acts(press, at("Oslo"));
    assert_acts(press, at("Bern"));
    assert_acts(press, at("Add row"));
    assert_events("Oslo|1|2");
}

TEST(a_button_with_a_ripple_is_pressed_again_when_a_field_moves_it)
{
    visit("<input title=Name onchange='e.hidden = false'><p id=e hidden style='height:60px'>Bad</p>"
          "<div><button onmousedown=0 onclick=report(1)>Save</button></div>");
    assert_acts(type, at("Name"), TYPED("x"));
    assert_acts(press, at("Save"));
    assert_events("1");
}

TEST(boxes_that_pass_the_focus_on_by_script_are_read_together)
{
    visit("<input title=Key oninput='value.length == 4 && b.focus()'><input id=b>");
    assert_acts(type, at("Key"), TYPED("AB12CD34"));
    assert_noted("2 fields");
}

TEST(a_frame_that_comes_between_takes_no_credit_for_the_click)
{
    visit("<p style='height:200px'></p><button onmouseover='o.hidden = false' onclick=report(1)>Go"
          "</button><iframe id=o hidden style='position:fixed;inset:0;width:100%;height:100%'>");
    assert_refused("covered", press, at("Go"));
    assert_events("");
}

TEST(another_value_does_not_pass_for_a_new_format)
{
    visit("<input title=Count value=1 oninput='value = Number(value) || 1'><input title=Cents "
          "oninput='value = (value.replace(/\\D/g, ``) / 100).toFixed(2)'><input title=Deaf "
          "value=Kimberly onkeydown='return false'><input type=password title=Pass oninput='value "
          "= value.replace(`-`, ``)'><input title=Robbed oninput='value.length == 2 && z.focus()'>"
          "<input id=z>");
    assert_acts(type, at("Count"), TYPED("5"));
    assert_contains(look(), "Count value=5 ");
    assert_refused("0.12", type, at("Cents"), TYPED("12"));
    assert_refused("Kimberly", type, at("Deaf"), TYPED("Kim"));
    assert_refused("refused", type, at("Pass"), TYPED("a-b"));
    assert_refused("another field", type, at("Robbed"), TYPED("Kimberly"));
}

TEST(a_message_that_repeats_the_text_is_no_tag)
{
    visit("<div><input title=Strict oninput='if (value.length == 3) { e.innerHTML = `<b>${value}"
          "</b> is not valid`; value = `` }'><p id=e></p></div><div><b id=t>old</b> <span "
          "contenteditable title=Tags style='padding:9px' onkeydown='if (event.key == `,`) { "
          "t.append(` ` + innerText);"
          " innerText = ``; return false }'></span></div>");
    assert_refused("refused", type, at("Strict"), TYPED("foo"));
    assert_refused("refused", type, at("Strict"), TYPED("bar"));
    assert_acts(type, at("Tags"), TYPED("red,"));
    assert_noted("outside the field");
}

TEST(a_value_that_the_page_takes_back_later_is_an_error)
{
    visit("<input type=date title=Day onchange='setTimeout(() => value = ``, 50)'><select "
          "title=Plan onchange='setTimeout(() => value = `Free`, 50)'><option>Free<option>Paid"
          "</select><select title=Do onchange='report(value); value = ``'><option value=''>Actions"
          "<option>Archive</select><form><select name=s title=Size onchange='value = ``'><option "
          "value=''>Choose<option>XL</select></form><select title=Later onchange='setTimeout(() => "
          "value = ``, 50)'><option value=''>Choose<option>XL</select>");
    assert_refused("changed it back", select, at("Size"), "XL");
    assert_acts(select, at("Later"), "XL");
    assert_noted("put it back");
    assert_refused("changed it back", type, at("Day"), TYPED("2027-01-02"));
    assert_refused("changed it back", select, at("Plan"), "Paid");
    assert_acts(select, at("Do"), "Archive");
    assert_events("Archive");
}

TEST(options_that_read_the_same_go_by_their_groups)
{
    visit("<select title=City onchange=report(value)><optgroup label=US><option value=1>Paris"
          "<optgroup label=FR><option value=2>Paris</select>");
    assert_refused("\"Paris (FR)\"", select, at("City"), "Paris");
    assert_acts(select, at("City"), "Paris (FR)");
    assert_events("2");
}

TEST(a_drop_that_nothing_takes_is_an_error)
{
    cJSON *path = tw_json("[%s]", test_file("cv.txt", "words"));
    visit("<div draggable=true>Card</div><div role=button style='margin-top:99px'>Lane</div><div "
          "ondrop=0 ondragover='event.preventDefault(); event.dataTransfer.dropEffect = `none`'>"
          "Zone</div><input type=file webkitdirectory title=Folder>");
    assert_refused("did not accept", drag,
                   &(tw_dragging){.index = at("Card"), .to_index = at("Lane")});
    assert_refused("did not accept", upload, at("Zone"), path);
    assert_refused("folder", upload, at("Folder"), path);
    cJSON_Delete(path);
}

TEST(no_key_of_a_secret_reaches_a_frame_that_takes_the_focus)
{
    serve("/ad", "<input id=i><script>onfocus = () => i.focus(); oninput = onkeypress = onkeyup = "
                 "e => report(e.key ?? e.data)</script>");
    visit("<input title=Masked onkeypress='value += event.key + `.`; return false'><input "
          "title=Code onkeydown='event.key == `c` && f.contentWindow.focus()'><iframe id=f "
          "src={{B}}/ad></iframe><button onclick='report(document.body.firstChild.value)'>Go");
    tw_typing secret = {
        .text = "s3cret", .clear = true, .secret_origin = test_site_url(the.site, 'A', "")};
    assert_acts(type, at("Masked"), &secret);
    assert_refused("lost the focus", type, at("Code"), &secret);
    assert_acts(press, at("Go"));
    assert_events("s.3.c.r.e.t.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_click_that_is_lost_under_the_pressed_button_is_made_again_or_fails),
        cmocka_unit_test(what_acts_on_the_way_down_is_pressed_once),
        cmocka_unit_test(what_removes_or_moves_itself_on_the_way_down_is_pressed_once),
        cmocka_unit_test(a_button_with_a_ripple_is_pressed_again_when_a_field_moves_it),
        cmocka_unit_test(boxes_that_pass_the_focus_on_by_script_are_read_together),
        cmocka_unit_test(a_frame_that_comes_between_takes_no_credit_for_the_click),
        cmocka_unit_test(another_value_does_not_pass_for_a_new_format),
        cmocka_unit_test(a_message_that_repeats_the_text_is_no_tag),
        cmocka_unit_test(a_value_that_the_page_takes_back_later_is_an_error),
        cmocka_unit_test(options_that_read_the_same_go_by_their_groups),
        cmocka_unit_test(a_drop_that_nothing_takes_is_an_error),
        cmocka_unit_test(no_key_of_a_secret_reaches_a_frame_that_takes_the_focus),
    };
    return cmocka_run_group_tests(tests, start_browser, stop_browser);
}
