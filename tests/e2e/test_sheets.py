"""A batch takes its sheet as the author meant it, or says what is in doubt before anything runs."""

import contextlib
import csv
import datetime
import io
import json
import os
import signal
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from fleet import Shop, expect, lines_of, results_in
from harness import wait_until
from openpyxl.utils.datetime import CALENDAR_MAC_1904

SAVED = Path(__file__).parent / "sheets"


def idle_flow(variables):
    """It opens no tab, which keeps a row cheap."""
    return f"version: 1\nvars: {variables}\nsteps:\n- wait: 0\n"


def run_flow(cli, rows, variables, *flags, status=0):
    cli.write("f.yaml", idle_flow(variables))
    return cli.run("batch", rows, "--flow", "f.yaml", "--no-journal", *flags, status=status)


def cells(run):
    return [result["input"] for result in results_in(run.stdout)]


def workbook(cli, *rows, change=None, **settings):
    book = openpyxl.Workbook()
    for name, value in settings.items():
        setattr(book, name, value)
    for row in rows:
        book.active.append(row)
    if change:
        change(book.active)
    book.save(cli.folder / "a.xlsx")
    return "a.xlsx"


# ---- Variables and columns ----


def test_a_default_is_refused_if_no_column_is_used_and_else_warned_of(cli):
    cli.write("a.csv", "Year,Billing period\n2026,May\n")
    refused = run_flow(cli, "a.csv", "{month: April}", status=2)
    assert '$month ("April")' in refused.stderr and '"Billing period"' in refused.stderr and not refused.stdout
    warned = run_flow(cli, "a.csv", "{month: April, year: '1999'}", "--quiet").stderr
    assert 'keeps its default for $month ("April"),' in warned and "1999" not in warned
    assert run_flow(cli, "a.csv", "{month: April, year: '1999'}", "--quiet", "--var", "month=May").stderr == ""
    assert "no value for month" in run_flow(cli, "a.csv", "{month: null, year: '1999'}", status=2).stderr


def test_a_column_that_is_named_as_a_capture_is_not_used(cli):
    cli.write("a.csv", "period,total\nMay,7\n")
    steps = "- capture: Total\n  as: total\n- expect: $total in $month\n"
    cli.write("f.yaml", f"version: 1\nvars: {{month: April}}\nsteps:\n{steps}")
    assert "uses no column" in cli.run("batch", "a.csv", "--flow", "f.yaml", status=2).stderr


def test_an_included_flows_defaults_count_unless_its_caller_gives_them(cli):
    cli.write("a.csv", "period\nMay\n")
    cli.write("inner.yaml", idle_flow("{month: April}"))
    cli.write("f.yaml", "version: 1\nsteps:\n- include: inner.yaml\n")
    assert "$month" in cli.run("batch", "a.csv", "--flow", "f.yaml", status=2).stderr
    cli.write("f.yaml", "version: 1\nsteps:\n- include: inner.yaml\n  vars: {month: $period}\n")
    assert cli.run("batch", "a.csv", "--flow", "f.yaml", "--quiet", status=0).stderr == ""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("year,month\n2026,May\nExported by Kim\n", 'a.csv:3: the line ends before the column "month"'),
        ("month,url\nMay,\nExported by Kim\n", 'a.csv:3: the line ends before the column "url"'),
        ("id,month\n1,May\nExported by Kim,\n", "a.csv:3: every cell that the flow uses is empty"),
        ("year,month\n2026,May\n,\nExported by Kim,\nPage 1,\n", "a.csv:4: this looks like a footer"),
    ],
)
def test_a_footer_is_refused_by_its_number(cli, content, message):
    cli.write("a.csv", content)
    variables = "{month: April}" if content.startswith("id") else "{month: April, year: '1999'}"
    refused = run_flow(cli, "a.csv", variables, status=2)
    assert message in refused.stderr and not refused.stdout


def test_a_line_may_end_before_columns_that_are_not_used(cli):
    cli.write("a.csv", "month,note,safe_to_retry\nMay\n")
    assert cells(run_flow(cli, "a.csv", "{month: null}")) == [{"month": "May", "note": "", "safe_to_retry": ""}]


def test_a_column_that_overrides_the_flow_is_announced_first(cli):
    with Shop() as shop:
        cli.write("a.csv", f"Task,URL,month\nEcho a,,May\n,{shop.url},June\n,,July\n")
        cli.write("f.yaml", idle_flow("{month: null}"))
        batch = cli.start("batch", "a.csv", "--flow", "f.yaml", "--quiet", *shop.flags, stderr=subprocess.STDOUT)
        first, second, *results = batch.communicate(timeout=120)[0].splitlines()
    assert '"Task" is run in place of --flow in 1 of 3 rows' in first
    assert '"URL" overrides the address of --flow in 1 of 3 rows' in second
    expect(results_in("\n".join(results)), "success", [True] * 3)


def test_names_may_be_in_any_script_and_letter_case(cli, site):
    cli.write("a.csv", "GRÖßE,商品,商品名,First Name\nXL,茶,緑茶,Kim\n")
    with Shop() as shop:
        cli.run("batch", "a.csv", "--task", "Echo $商品名と$商品を$Größe、$first_nameへ", *shop.flags, status=0)
        assert shop.tasks == ["Echo 緑茶と茶をXL、Kimへ"]
        assert "$größer, but" in cli.run("batch", "a.csv", "--task", "Echo $Größer", status=2).stderr
    site.pages["/"] = '<input aria-label="Note" id="n"><button onclick="report(n.value)">Go</button>'
    steps = "- input: Note\n  text: $Größe $商品、${商品}を$First_Nameへ\n- click: Go\n"
    cli.write("f.yaml", f"version: 1\nurl: {site.origins['A']}/\nvars: {{Größe: S, 商品: null}}\nsteps:\n{steps}")
    cli.run("batch", "a.csv", "--flow", "f.yaml", status=0)
    assert site.events == ["XL 茶、茶をKimへ"]


# ---- Workbooks ----


def test_a_workbook_reads_as_libreoffice_shows_it(cli):
    """LibreOffice 7.4 saved both files from one sheet."""
    with (SAVED / "libreoffice.csv").open(encoding="utf-8", newline="") as file:
        shown = list(csv.DictReader(file.readlines()[2:]))
    assert cells(run_flow(cli, SAVED / "libreoffice.xlsx", "{item: null, double: null}")) == shown


@pytest.mark.parametrize("settings", [{}, {"epoch": CALENDAR_MAC_1904}, {"iso_dates": True}], ids=str)
def test_dates_and_zeros_from_openpyxl(cli, settings):
    def set_formats(sheet):
        sheet["A2"].number_format, sheet["D2"].number_format, sheet["E2"].number_format = "000", "d/m/yy", "mm-dd-yy"

    day = datetime.date(2026, 3, 4)
    rows = [["id", "zip", None, "due", "sent", "note"], [7, "00501", "aside", day, day, None, None, "a remark"]]
    run = run_flow(cli, workbook(cli, *rows, change=set_formats, **settings), "{id: null}")
    assert cells(run) == [{"id": "007", "zip": "00501", "due": "4/3/26", "sent": "2026-03-04", "note": ""}]
    assert "read as year-month-day" in run.stderr


@pytest.mark.parametrize("inline", [False, True])
def test_texts_and_formulas_from_xlsxwriter(cli, inline):
    with xlsxwriter.Workbook(cli.folder / "a.xlsx", {"constant_memory": inline}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("B3", ["name", "note", "sum", "later"])
        sheet.write_rich_string("B4", "Kim ", book.add_format({"bold": True}), "Lee")
        sheet.write("C4", "a\r\n<b> & _x0041_")
        sheet.write_formula("D4", "=1+2", book.add_format({"num_format": "0.00"}), 3)
        sheet.write_formula("E4", "=1+2")
    expected = {"name": "Kim Lee", "note": "a\n<b> & _x0041_", "sum": "3.00", "later": ""}
    assert cells(run_flow(cli, "a.xlsx", "{name: null, sum: null}")) == [expected]
    assert 'a.xlsx:4: "later" is a formula that was never' in run_flow(cli, "a.xlsx", "{later: null}", status=2).stderr


def test_merged_cells_fill_their_rows_and_hidden_rows_are_left_out(cli):
    def change(sheet):
        sheet.merge_cells("A2:A4")
        sheet.row_dimensions[2].hidden = True

    name = workbook(cli, ["shop", "n"], ["North", 1], [None, 2], [None, 3], ["South", 4], change=change)
    run = run_flow(cli, name, "{shop: null, n: null}")
    assert [list(row.values()) for row in cells(run)] == [["North", "2"], ["North", "3"], ["South", "4"]]
    assert "left out (1 of them)" in run.stderr


def test_the_sheet_is_the_only_one_that_fits_or_is_named(cli):
    book = openpyxl.Workbook()
    sheets = {"Read me": ["How to", "Fill it in"], "May": ["id", "1"], "June": ["id", "2"]}
    for name, column in sheets.items():
        book.create_sheet(name)
        for value in column:
            book[name].append([value])
    book.save(cli.folder / "a.xlsx")
    assert 'sheets "May", "June" could be meant' in run_flow(cli, "a.xlsx", "{id: null}", status=2).stderr
    assert 'only "Sheet", "Read me"' in run_flow(cli, "a.xlsx", "{id: null}", "--sheet", "July", status=2).stderr
    assert cells(run_flow(cli, "a.xlsx", "{id: null}", "--sheet", "june")) == [{"id": "2"}]
    book["May"].sheet_state = "hidden"
    book.save(cli.folder / "a.xlsx")
    run = run_flow(cli, "a.xlsx", "{id: null}")
    assert cells(run) == [{"id": "2"}] and 'sheet "June"' in run.stderr


@pytest.mark.parametrize(
    ("last_row", "message"),
    [
        (["Bo", "#N/A"], 'a.xlsx:3: "n" shows the error #N/A'),
        (["Bo", "=B2+1"], 'a.xlsx:3: "n" is a formula that was never calculated'),
        (["Exported by Kim"], "a.xlsx:3: this looks like a footer"),
    ],
)
def test_a_workbooks_bad_row_is_refused_by_its_number(cli, last_row, message):
    name = workbook(cli, ["name", "n"], ["Ann", 1], last_row)
    assert message in run_flow(cli, name, "{name: null, n: null}", status=2).stderr


def with_sheet(cli, pieces):
    """A sound workbook, but for its sheet's XML."""
    out = io.BytesIO()
    sound = zipfile.ZipFile(cli.folder / workbook(cli, ["id"], [1]))
    with sound, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in sound.namelist():
            with archive.open(name, "w") as part:
                for piece in pieces if "worksheets" in name else [sound.read(name)]:
                    part.write(piece)
    return out.getvalue()


def test_a_file_that_is_too_large_or_no_workbook_is_refused(cli):
    huge = with_sheet(cli, [b"<worksheet>", *[b"<a/>" * 2**18] * 257])
    size = (len(b"<worksheet>") + 257 * 2**20).to_bytes(4, "little")
    other = io.BytesIO()
    with zipfile.ZipFile(other, "w") as archive:
        archive.writestr("content.xml", "<document/>")
    for content, message in [
        (huge, "unpacks to more than the limit of 256 MiB"),
        (huge.replace(size, (1000).to_bytes(4, "little")), "larger than it says"),
        (with_sheet(cli, [b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>']), "DOCTYPE"),
        (with_sheet(cli, [b"<worksheet><row>"]), "damaged"),
        (huge[:2000], "damaged"),
        (other.getvalue(), "save the sheet as .xlsx or CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an old .xls file or has a password"),
    ]:
        cli.write("b.xlsx", content)
        assert message in run_flow(cli, "b.xlsx", "{id: null}", status=2).stderr
    assert "name a .csv" in run_flow(cli, "a.xlsx", "{id: null}", "--output", "out.xlsx", status=2).stderr


# ---- Large files ----


def test_rows_do_not_stay_in_memory_and_the_file_may_change_meanwhile(cli):
    def memory_while_running(count):
        rows = cli.write("a.csv", "item,n\nearly,0\nnext,0\n" + "".join(f"x,{n}\n" for n in range(count)))
        with Shop() as shop:
            flags = ["--task", "Echo $item", "--jobs", 1, *shop.flags]
            batch = cli.start("batch", "a.csv", *flags, env={"ASAN_OPTIONS": "quarantine_size_mb=1"})
            wait_until(lambda: shop.held, 180)
            peak_kb = int(Path(f"/proc/{batch.pid}/status").read_text().split("VmHWM:")[1].split()[0])
            rows.write_text("item,n\n")
            shop.go.set()
            wait_until(lambda: "Echo next" in shop.tasks)
            batch.terminate()
            batch.communicate(timeout=60)
        return peak_kb * 1024

    # A row as a tree of its cells takes over 1,000 bytes.
    assert (memory_while_running(100_000) - memory_while_running(0)) / 100_000 < 200


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
def test_a_signal_stops_the_reading(cli, name):
    """Only a batch that read on would come to the mistake in the last row."""
    rows = [{"item": "x"}] * 500_000 + [{"item": "<secret>"}]
    texts = {"a.csv": "item\n" + "x\n" * 500_000 + "<secret>\n", "a.jsonl": lines_of(rows), "a.json": json.dumps(rows)}
    cli.write(name, texts[name])
    batch = cli.start("batch", name, "--task", "Echo $item")

    def has_begun():
        links = Path(f"/proc/{batch.pid}/fd").iterdir()
        with contextlib.suppress(FileNotFoundError):  # A file was closed as we looked.
            return any("tabwright-rows" in os.path.realpath(link) for link in links)

    wait_until(has_begun)
    batch.send_signal(signal.SIGTERM)
    assert batch.wait(60) == 130 and "secret" not in batch.stderr.read()
