import datetime
import decimal
import io
import subprocess
import sys

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from slopewise.errors import SlopewiseError
from slopewise.tables.reading import read_cells, read_file, sheet_names

ROWS = [
    ["team", "day", "x", "won"],
    ["a", datetime.date(2024, 1, 2), 1.234, True],
    ["b", datetime.date(2024, 2, 3), 2.125, False],
    ["b", datetime.datetime(2024, 3, 4, 5, 6), 7, True],
]


def workbook(change=lambda sheet: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(sheet)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_the_first_sheet_with_a_table_is_read_unless_one_is_chosen(read):
    content = workbook(Notes=[["Read me"]], Q1=[["Title"], [], *ROWS], Q2=ROWS[:3])
    reading = read(content)
    assert (reading.sheets, reading.sheet) == (("Notes", "Q1", "Q2"), "Q1")
    assert reading.frame.x.tolist() == [1.234, 2.125, 7]
    assert reading.frame.day[2] == pd.Timestamp("2024-03-04 05:06")
    assert reading.frame.won.dtype == bool
    assert "starts at row 3" in reading.notes[1].message
    assert read(content, sheet="Q2", decimal=",").frame.x.tolist() == [1.234, 2.125]
    with pytest.raises(SlopewiseError, match="no sheet called “Q3”"):
        read(content, sheet="Q3")


@pytest.fixture
def payroll(tmp_path):
    def hide(sheet):
        sheet.parent["Pay"].sheet_state, sheet.parent["Keys"].sheet_state = "hidden", "veryHidden"

    path = tmp_path / "book.xlsx"
    path.write_bytes(workbook(hide, Pay=ROWS, Keys=ROWS, Empty=[["y", "x"]], Q1=ROWS))
    return path


@pytest.mark.parametrize(
    ("scope", "sheets", "hidden", "notes"),
    [
        ("all", ("Pay", "Keys", "Empty", "Q1"), ("Pay", "Keys"), ["Of 4 sheets, “Q1” was read."]),
        ("visible", ("Empty", "Q1"), (), ["Of 2 sheets, “Q1” was read."]),
        ("one", ("Q1",), (), []),
    ],
)
def test_only_the_sheets_in_scope_exist(payroll, scope, sheets, hidden, notes):
    reading = read_file(payroll, scope=scope)
    assert (reading.sheets, reading.sheet, reading.hidden) == (sheets, "Q1", hidden)
    assert [note.message for note in reading.notes] == notes
    assert sheet_names(payroll, scope) == (sheets, "Q1")


def test_a_refusal_names_no_sheet_out_of_reach(payroll):
    with pytest.raises(SlopewiseError, match=r"no sheet called “Pay”. The sheets are “Empty” and “Q1”.$") as refusal:
        read_cells(payroll, "book", ["x"], {"sheet": "Pay"}, scope="visible")
    assert [remedy.changes["read.sheet"] for remedy in refusal.value.remedies] == ["Empty", "Q1"]
    for sheet, message in [("Q9", "no sheet called “Q9”.$"), ("Empty", "xlsx: The file has a header but no rows")]:
        with pytest.raises(SlopewiseError, match=message) as refusal:
            read_file(payroll, {"sheet": sheet}, scope="one")
        assert not refusal.value.remedies
    assert read_file(payroll, {"sheet": "Pay"}, scope="one").hidden == ("Pay",)


def test_sheets_are_named_even_if_one_cannot_be_unpacked(tmp_path):
    path = tmp_path / "book"
    path.write_bytes(workbook(lambda sheet: sheet.__setitem__("XFD1048576", "x"), Notes=[["Read me"]], Q1=ROWS))
    assert sheet_names(path, "all") == (("Notes", "Q1"), "Notes")
    path.write_text("y,x\n1,2\n")
    assert sheet_names(path, "all") == ((), None)


def test_a_merged_label_stands_for_each_of_its_rows(read):
    assert read(workbook(lambda sheet: sheet.merge_cells("A2:A3"), Q1=ROWS)).frame.team.tolist() == ["a", "a", "b"]


@pytest.mark.parametrize("cell", ["XFD1048576", "CZ1000000"])
def test_a_far_cell_cannot_take_the_process_down(read, cell):
    with pytest.raises(SlopewiseError, match="stray cells"):
        read(workbook(lambda sheet: sheet.__setitem__(cell, "x"), Q1=ROWS))


@pytest.mark.parametrize("start", [workbook(Q1=ROWS)[:900], b"$FL2@(#) SPSS DATA FILE", b"<stata_dta><header>"])
def test_a_truncated_file_is_refused(read, start):
    with pytest.raises(SlopewiseError, match="cut short"):
        read(start)


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "book.xlsx").write_bytes(workbook(Q1=ROWS))
    script = tmp_path / "script.py"
    script.write_text("from slopewise.tables.reading import read_file\nprint(len(read_file('book.xlsx').frame))")
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True) == "3\n"


def test_parquet_keeps_its_types_and_its_order_of_levels(read):
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
            "team": ["b", "A"],
            "price": [decimal.Decimal("1.10"), None],
            "day": [datetime.date(2024, 1, 2), None],
            "tags": [[1], [2]],
            "n": [10, 9],
        },
        index=["Ann", "Bo"],
    )
    result = read(frame.to_parquet(), {"kind.n": "category"}).frame
    assert list(result) == ["size", "team", "price", "day", "n", "row"]
    assert [list(result[name].cat.categories) for name in ("size", "team", "n")] == [
        ["low", "high"],
        ["A", "b"],
        ["9", "10"],
    ]
    assert (result.price[0], result.day[0], result.attrs["row_label"]) == (1.1, pd.Timestamp("2024-01-02"), "row")


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_spss_and_stata_keep_their_labels(read, tmp_path, write):
    frame = pd.DataFrame({"ses": [3.0, 1, 2, None], "pay": [10.5, 20, 30, 99], "town": ["b", "", "a", "b"]})
    codes = {"ses": {1: "low", 2: "middle", 3: "high"}, "pay": {99: "refused"}}
    write(frame, str(tmp_path / "survey"), column_labels={"ses": "Status"}, variable_value_labels=codes)
    content = (tmp_path / "survey").read_bytes()
    reading = read(content)
    assert list(reading.frame.ses.cat.categories) == ["low", "middle", "high"]
    assert reading.frame.ses.cat.codes.tolist() == [2, 0, 1, -1]
    assert reading.frame.town.cat.codes.tolist() == [1, -1, 0, 1]
    assert reading.frame.pay.tolist() == [10.5, 20, 30, 99]
    assert "99 for refused" in reading.notes[1].message
    assert reading.frame.attrs["labels"] == {"ses": "Status"}
    assert read(content, {"kind.ses": "number"}).frame.ses[0] == 3
