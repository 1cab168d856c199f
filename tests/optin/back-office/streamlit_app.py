"""A stockroom in Streamlit. ?book=NAME chooses the JSON file that it shows and saves to."""

import csv
import json
from pathlib import Path

import streamlit as st

st.set_page_config(page_title="Stockroom", layout="wide")
path = Path("books") / f"{Path(st.query_params.get('book', '')).name}.json"
if not path.exists():
    st.error("There is no such book.")
    st.stop()
book = json.loads(path.read_text())
parts = [row["part"] for row in book["stock"]]


def save(**changes) -> None:
    path.write_text(json.dumps(book | changes))
    st.toast("Saved")


def stock() -> None:
    rows = st.data_editor(book["stock"], disabled=["part", "depot"], hide_index=True)
    if st.button("Save stock"):
        save(stock=rows)


def rules() -> None:
    with st.form("rules"):
        discount = st.slider("Discount in percent", 0, 60, book["rules"]["discount"])
        size = st.slider("Order size", 0, 500, tuple(book["rules"]["size"]), step=10)
        active = st.toggle("Active", book["rules"]["active"])
        if st.form_submit_button("Save rules"):
            save(rules={"discount": discount, "size": size, "active": active})


def new_order() -> None:
    part = st.selectbox("Part", parts, index=None)
    handling = st.multiselect("Handling", ["chilled", "fragile", "insured", "oversize", "upright"])
    count = st.number_input("Count", 1, 999)
    day = st.date_input("Delivery", format="YYYY-MM-DD")
    if st.button("Place order", disabled=not part):
        save(orders=[*book["orders"], {"part": part, "handling": sorted(handling), "count": count, "day": str(day)}])


def claims() -> None:
    page = st.radio("Page", [1, 2, 3], horizontal=True)
    for claim in book["claims"][page * 10 - 10 : page * 10]:
        text, button = st.columns(2)
        text.write(f"{claim['part']}: {claim['amount']} euros, {'approved' if claim['approved'] else 'waiting'}")
        if button.button("Approve", key=claim["part"], disabled=claim["approved"]):
            claim["approved"] = True
            save()
            st.rerun()


def deliveries() -> None:
    files = st.file_uploader("Delivery notes", type="csv", accept_multiple_files=True)
    if st.button("Import", disabled=not files):
        rows = [row for file in files for row in csv.reader(file.getvalue().decode().splitlines())]
        save(deliveries=sorted(book["deliveries"] + rows))


views = {"Stock": stock, "Rules": rules, "New order": new_order, "Claims": claims, "Deliveries": deliveries}
view = st.sidebar.radio("View", views)
st.title(view)
views[view]()
