"""Pickers, messages, grids and drags of several libraries, checked in what each commits."""

from steps import choose, click, fill, press, step


def test_dropdowns_of_four_builds_take_a_choice(app):
    steps = [step(choose("Depot", "Depot 41"), choose("Airport", "Linz"), choose("Customer", "Birch Yard")), step()]
    assert app("pickers", steps) == ["d41", "Linz, airport", "Birch Yard"]
    assert app("widgets", [step(choose("Level", "Expert")), step()]) == ["Expert"]


def test_codes_dates_sliders_and_clocks_take_a_value(app):
    steps = [
        step(fill("Character 1 of 4", "7351")),
        step(fill("label=Day", "04"), click("Save")),
        step(fill("Minimum", "300")),
        step(click("option.*15 hours"), sees=["Minimum.*300"]),
        step(),
    ]
    assert list(dict.fromkeys(app("pickers", steps))) == ["7351", "2027-01-04", "300", "15 h"]


def test_messages_are_told_and_a_changed_number_is_not_sent(app):
    steps = [
        step(click("Publish"), click("Export")),
        step(fill("Seats", "750"), click("Book"), heard=["Quota used up", "Disk full"]),
        step(heard=["750.*437"], not_heard=["still busy"]),
    ]
    assert app("widgets", steps) == []


def test_days_tooltips_drags_and_virtual_rows_are_reached(app):
    steps = [
        step(click("label=Day")),
        step(click("May 5, 2027"), sees=["May 4, 2027.*disabled"]),
        step(click("Duplicate"), {"drag": {"index": "@Ash", "to_index": "@Cedar"}}),
        step({"search_page": {"pattern": "Ticket 250."}}),
        step({"find_text": {"text": "Ticket 250."}}, heard=["more than is drawn"]),
        step(click(r">Ticket 250\.")),
        step(),
    ]
    assert app("widgets", steps) == ["2027-05-05", "duplicate", "Birch,Cedar,Ash", "ticket 250"]


def test_a_grid_is_searched_scrolled_sideways_and_edited(app):
    steps = [
        step({"find_text": {"text": "Part 200."}}),
        step(fill("column=Qty />2001$", "7"), press("Enter")),
        step({"scroll": {"direction": "right", "pages": 3}}),
        step(sees=["column=Margin />2007"]),
    ]
    assert app("grid", steps) == ["Part 200. qty 7"]
