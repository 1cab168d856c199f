#include "tests/browser/page/fixture.h"

TEST(a_reformatted_value_is_reported)
{
    visit("<input title=Card oninput='value = value.replace(/\\D/g, ``).replace(/(....)(?=.)/g, "
          "`$1 `)'>"
          "<input title=Upper oninput='value = value.toUpperCase()'>");
    assert_acts(type, at("Card"), TYPED("12345678"));
    assert_noted("\"1234 5678\"");
    assert_acts(type, at("Upper"), TYPED("ab1"));
    assert_noted("\"AB1\"");
}

TEST(refused_text_is_an_error)
{
    visit("<input type=number title=Count><input title=Digits oninput='value = "
          "value.replace(/\\D/g, ``)'>"
          "<input title=Deaf onkeydown='return false'><button onclick=report(1)>Send</button>");
    assert_refused("holds \"\"", type, at("Count"), TYPED("many"));
    assert_refused("holds \"15\"", type, at("Digits"), TYPED("1.5"));
    assert_refused("holds \"\"", type, at("Deaf"), TYPED("x"));
    assert_refused("takes no text", type, at("Send"), TYPED("x"));
    assert_acts(type, at("Count"), TYPED("-2.5"));
    assert_no_note();
    assert_events("");
}

TEST(a_mask_that_moves_the_caret_late_gets_every_key)
{
    visit("<input title=Pin id=p><script>p.oninput = () => { p.setSelectionRange(0, 0); "
          "requestAnimationFrame(() => p.setSelectionRange(99, 99)) }</script>");
    assert_acts(type, at("Pin"), TYPED("123456"));
    assert_contains(look(), "value=123456");
}

TEST(boxes_that_pass_the_focus_on_late_are_read_together)
{
    visit(
        "<p id=p><input maxlength=1 title=First><input maxlength=1><input maxlength=1></p><script>"
        "p.onkeyup = e => setTimeout(() => e.target.value && "
        "e.target.nextSibling?.focus())</script>");
    assert_acts(type, at("First"), TYPED("482"));
    assert_no_note();
    assert_refused("together hold", type, at("First"), TYPED("1234"));
}

TEST(a_listening_page_gets_real_keys)
{
    visit("<input title=Name onkeydown='report([event.key, event.code, event.keyCode, "
          "event.shiftKey])'>");
    assert_acts(type, at("Name"), TYPED("a?"));
    assert_events("a,KeyA,65,false|?,Slash,191,true");
}

TEST(a_line_break_sends_no_form)
{
    visit(
        "<form onsubmit='report(1); return false'><input title=Line><textarea title=Chat onkeydown="
        "'event.key == `Enter` && report(2)'></textarea><button>Send</button></form>");
    assert_acts(type, at("Line"), TYPED("tea\n"));
    assert_noted("send_keys");
    assert_acts(type, at("Chat"), TYPED("one\n\ttwo"));
    assert_no_note();
    assert_events("");
}

TEST(an_editor_gets_its_line_breaks_and_a_chat_is_not_sent)
{
    visit(
        "<div contenteditable title=Mail></div><div contenteditable title=Chat onkeydown='event.key"
        " == `Enter` && !event.shiftKey && report(1)'></div>");
    char *letter = tw_format("%0130d\nRegards", 7);
    assert_acts(type, at("Mail"), TYPED(letter));
    free(letter);
    assert_no_note();
    assert_acts(type, at("Chat"), TYPED("one\ntwo"));
    assert_no_note();
    assert_contains(look(), "7\n\tRegards");
    assert_contains(the.seen.text, "one\n\ttwo");
    assert_events("");
}

TEST(text_is_appended_at_the_very_end)
{
    visit("<input type=email title=Mail value=kim@><textarea title=Notes>a\nb</textarea><div "
          "contenteditable title=Rich><p>One</p><p>Two</p></div>");
    assert_acts(type, at("Mail"), (&(tw_typing){.text = "x.test"}));
    assert_acts(type, at("Notes"), (&(tw_typing){.text = "c"}));
    assert_acts(type, at("Rich"), (&(tw_typing){.text = "!"}));
    assert_contains(look(), "value=kim@x.test");
    assert_contains(the.seen.text, "value=\"a\\nbc\"");
    assert_contains(the.seen.text, "Two!");
}

TEST(an_editor_in_a_frame_and_a_field_that_unlocks_take_text)
{
    serve("/editor", "<body contenteditable title=Body>Old</body>");
    visit("<iframe src=/editor></iframe><input title=Locked readonly onfocus='readOnly = false'>");
    assert_acts(type, at("Body"), TYPED("New"));
    assert_acts(type, at("Locked"), TYPED("Free"));
    assert_contains(look(), "New");
    assert_lacks(the.seen.text, "Old");
    assert_contains(the.seen.text, "value=Free");
}

TEST(pickers_take_their_own_format_only)
{
    visit(
        "<body onchange='report(event.target.value)'><input type=time title=Time><input type=color "
        "title=Tint><input type=date title=Day min=2027-01-01><input type=range title=Level max=9>"
        "<input type=datetime-local title=When>");
    assert_acts(type, at("Time"), TYPED("2:30 PM"));
    assert_acts(type, at("Tint"), TYPED("#F80"));
    assert_acts(type, at("When"), TYPED("2027-03-04 09:15"));
    assert_refused("YYYY-MM-DD", type, at("Day"), TYPED("03/04/2027"));
    assert_refused("refuses", type, at("Day"), TYPED("2020-01-01"));
    assert_refused("0 to 9", type, at("Level"), TYPED("12"));
    assert_refused("#rrggbb", type, at("Tint"), TYPED("nonsense"));
    assert_events("14:30|#ff8800|2027-03-04T09:15");
}

TEST(a_secret_stops_when_the_focus_leaves_for_another_frame)
{
    serve("/ad", "<input id=i oninput=report(i.value)><script>onfocus = () => i.focus()</script>");
    visit("<input title=Own><input title=Code oninput='f.contentWindow.focus()'>"
          "<iframe id=f src={{B}}/ad></iframe>");
    const char *origin = test_site_url(the.site, 'A', "");
    tw_typing secret = {.text = "s3cret", .clear = true, .secret_origin = origin};
    assert_acts(type, at("Own"), &secret);
    assert_refused("lost the focus", type, at("Code"), &secret);
    assert_int_equal(ACT(type, at("id=i"), &secret), TW_EBLOCKED);
    assert_events("");
    assert_lacks(look(), "value=");
}

TEST(keys_are_named_chorded_or_typed)
{
    visit("<input title=Name id=n value=old><script>onkeydown = e => "
          "{ if (e.key.length > 1) report([e.key, e.shiftKey]) }</script>");
    assert_acts(press, at("Name"));
    assert_acts(send_keys, "ctrl+a");
    assert_acts(send_keys, "a+b end");
    assert_acts(send_keys, "Shift+ArrowLeft Backspace");
    assert_refused("no such key", send_keys, "Control+Nonsense");
    assert_events("Control,false|Shift,true|ArrowLeft,true|Backspace,false");
    assert_contains(look(), "value=a+b en ");
}

TEST(native_selects_choose_exactly)
{
    visit(
        "<select title=Size onchange=report(value)><option>Extra large<option value=l>Large<option "
        "disabled>Tiny</select><select multiple "
        "title=Tops><option>Ham<option>Egg<option>Kale</select>");
    assert_acts(select, at("Size"), "large");
    assert_refused("\"Extra large\", \"Large\" (selected)", select, at("Size"), "Huge");
    assert_refused("disabled", select, at("Size"), "Tiny");
    assert_acts(press, at("Size"));
    assert_noted("\"Tiny\" (disabled)");
    assert_acts(select, at("Tops"), "Ham");
    assert_acts(select, at("Tops"), "Kale, Egg");
    assert_noted("Ham, Egg, Kale");
    assert_events("l");
}

TEST(a_listbox_that_is_drawn_elsewhere_and_late_is_found)
{
    visit(
        "<ul role=listbox><li role=option onclick=report(0)>Red</ul><button aria-haspopup=listbox "
        "id=b>Colour</button><script>b.onmousedown = () => setTimeout(() => document.body."
        "insertAdjacentHTML('beforeend', `<div role=listbox "
        "onclick='report(event.target.innerText);"
        "this.remove()'><p role=option>Dark red<p role=option>Red</div>`), 150)</script>");
    assert_acts(select, at("Colour"), "Red");
    assert_events("Red");
    assert_acts(list_options, at("Colour"));
    assert_noted("\"Dark red\"\n\"Red\"");
    assert_acts(select, at("Colour"), "Dark red");
    assert_events("Dark red");
}

TEST(a_virtual_listbox_is_scrolled_to_the_option)
{
    visit(
        "<div role=listbox id=s title=Year style='height:200px;overflow:auto' "
        "onclick='report(event."
        "target.innerText)'><div id=v style='height:2000px;position:relative'></div></div><script>"
        "(s.onscroll = () => v.innerHTML = Array.from({length:11}, (_, i) => i + (s.scrollTop / 20 "
        "| 0))"
        ".map(n => `<div role=option style='position:absolute;top:${n * 20}px'>${1900 + n}</div>`)"
        ".join(''))()</script>");
    assert_acts(select, at("Year"), "1964");
    assert_events("1964");
}

TEST(a_combobox_that_filters_is_typed_into)
{
    visit(
        "<input role=combobox aria-controls=l title=City oninput='l.innerHTML = value.length > 2 ? "
        "`<li role=option onclick=report(1)>Lisbon` : ``'><ul id=l role=listbox></ul>"
        "<button onclick=report(0)>Pay</button>");
    assert_acts(select, at("City"), "Lisbon");
    assert_refused("not a dropdown", list_options, at("Pay"));
    assert_events("1");
}

TEST(a_closed_dropdown_that_shows_its_choice_as_an_option_is_opened)
{
    visit(
        "<div role=combobox aria-expanded=false onclick='l.hidden = false'><select style='opacity:"
        "0;pointer-events:none'><option>Mali</select><p role=option "
        "aria-selected=true>Peru</p><div id=l "
        "hidden><p role=option onclick=report(1)>Mali</p></div></div>");
    assert_lacks(the.seen.text, "<select");
    assert_acts(select, at("combobox"), "Mali");
    assert_events("1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reformatted_value_is_reported),
        cmocka_unit_test(refused_text_is_an_error),
        cmocka_unit_test(a_mask_that_moves_the_caret_late_gets_every_key),
        cmocka_unit_test(boxes_that_pass_the_focus_on_late_are_read_together),
        cmocka_unit_test(a_listening_page_gets_real_keys),
        cmocka_unit_test(a_line_break_sends_no_form),
        cmocka_unit_test(an_editor_gets_its_line_breaks_and_a_chat_is_not_sent),
        cmocka_unit_test(text_is_appended_at_the_very_end),
        cmocka_unit_test(an_editor_in_a_frame_and_a_field_that_unlocks_take_text),
        cmocka_unit_test(pickers_take_their_own_format_only),
        cmocka_unit_test(a_secret_stops_when_the_focus_leaves_for_another_frame),
        cmocka_unit_test(keys_are_named_chorded_or_typed),
        cmocka_unit_test(native_selects_choose_exactly),
        cmocka_unit_test(a_listbox_that_is_drawn_elsewhere_and_late_is_found),
        cmocka_unit_test(a_virtual_listbox_is_scrolled_to_the_option),
        cmocka_unit_test(a_combobox_that_filters_is_typed_into),
        cmocka_unit_test(a_closed_dropdown_that_shows_its_choice_as_an_option_is_opened),
    };
    return cmocka_run_group_tests(tests, start_browser, stop_browser);
}
