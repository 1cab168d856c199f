"""React with MUI, checked in the components' own state."""

from steps import choose, click, fill, hover, press, scroll, step


def test_autocompletes_and_selects_take_a_choice(app):
    steps = [
        step(fill("<input.*City", "Lim")),
        step(click("option.*Limassol"), choose("<input.*Tags", "Cold"), choose("<input.*Tags", "Heavy")),
        step(choose("<input.*Courier", "Swift Post"), choose("combobox.*Size", "Large"), sees=["value=Limassol"]),
        step(choose("combobox.*Floor", "Floor 71"), choose("combobox.*Days", "Friday"), press("Escape")),
        step(click("Insured"), fill("Boxes", "7"), click("4 Stars")),
        step(sees=["Floor 71", "Insured.*checked=true"]),
    ]
    assert app("mui", steps) == [
        *["city Limassol", "tags Cold", "tags Cold,Heavy", "courier Swift Post", "size Large"],
        *["floor Floor 71", "days Friday", "insured true", "boxes 7", "rating 4"],
    ]


def test_a_dialog_is_filled_in_and_its_notice_is_seen(app):
    steps = [
        step(click("<button.*>Cancel")),
        step(
            fill("Reason", "Late"),
            choose("Refund", "Voucher"),
            click("Confirm"),
            sees=["<dialog label=Cancel order 1000"],
        ),
        step(sees=["Order 1000 is cancelled"], lacks=["Reason", r"Customer 0\b", "covered"]),
    ]
    assert app("mui", steps) == ["refund Voucher", "cancelled 1000 Late"]


def test_a_data_grid_is_sorted_scrolled_paged_and_searched(app):
    steps = [
        step(click(">Total$"), sees=[r"Order />1003\s.*\s.*Lisbon\s.*Total />111"]),
        step(scroll("pages above", 3), sees=["sort=ascending"]),
        step(click("next page")),
        step(click("<button.*Search"), sees=["101–200 of 240"]),
        step(fill("<input.*Search", "217")),
        step(click("Select row"), sees=["Customer 217"], lacks=[r"Customer 3\b"]),
    ]
    assert app("mui", steps) == ["selected 1217"]


def test_a_cell_is_edited_and_a_column_is_filtered_from_its_menu(app):
    steps = [
        step(hover(">Destination$")),
        step(click("Destination column menu")),
        step(click("menuitem.*Filter")),
        step(fill("<input.*Value", "Osaka"), press("Escape")),
        step(fill(r"Customer 5\b", "Kim Example"), press("Enter"), sees=["of 40"]),
        step(sees=["Kim Example"]),
    ]
    assert app("mui", steps) == ["renamed 1005 Kim Example"]
