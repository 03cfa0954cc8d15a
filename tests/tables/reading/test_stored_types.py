"""What a workbook, Parquet, SPSS or Stata file stores is not guessed again."""

import datetime
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

import slopewise as sw
from slopewise.errors import Question, SlopewiseError
from slopewise.tables.reading import read_cells, read_file

FILES = Path(__file__).with_name("files")


def xlsx(rows, merges=(), formats=None):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        book.add_worksheet("Other")
        for block in merges:
            sheet.merge_range(*block, "")
        for at, row in enumerate(rows):
            for column, cell in enumerate(row):
                sheet.write(at, column, cell, book.add_format({"num_format": (formats or {}).get(column, "General")}))
    return saved.getvalue()


def ods(rows, merges=(), hidden=False):
    from odf import opendocument, style, table, text

    book = opendocument.OpenDocumentSpreadsheet()
    book.automaticstyles.addElement(unseen := style.Style(name="unseen", family="table"))
    unseen.addElement(style.TableProperties(display="false"))
    spans = {(r, c): {"numberrowsspanned": r2 - r + 1, "numbercolumnsspanned": c2 - c + 1} for r, c, r2, c2 in merges}
    for sheet in [table.Table(name="Pay", stylename=unseen)] * hidden + [table.Table(name="Q1")]:
        book.spreadsheet.addElement(sheet)
        for at, cells in enumerate(rows):
            sheet.addElement(row := table.TableRow())
            for column, value in enumerate(cells):
                typed = {"valuetype": "float", "value": value}
                if isinstance(value, str):
                    typed = {"valuetype": "time", "timevalue": value} if value[:2] == "PT" else {"valuetype": "string"}
                cell = table.TableCell(**typed, **spans.get((at, column), {})) if value else table.CoveredTableCell()
                row.addElement(cell)
                cell.addElement(text.P(text=value or ""))
    book.write(saved := io.BytesIO())
    return saved.getvalue()


def merged_xls(rows, merges):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Q1", cell_overwrite_ok=True)
    for first, start, last, end in merges:
        sheet.merge(first, last, start, end)
    for at, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(at, column, cell)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "options", "formula", "n", "from_r"),
    [
        ("plain.ods", {}, "y ~ x", 5, [0.05, 1.99]),
        ("stata_negative_codes.dta", {"missing": "-1|-2"}, "y ~ happy", 16, [3.3285, 1.7255]),
        ("stata_negative_codes.dta", {"missing": "Don't know|No answer"}, "y ~ happy", 16, [3.3285, 1.7255]),
        ("excel_mixed_percent.xlsx", {}, "sales ~ discount", 18, [99.56547, 199.756]),
    ],
)
def test_a_file_gives_the_fit_that_r_gives(name, options, formula, n, from_r):
    frame = read_file(FILES / name, options).frame
    assert len(frame.dropna()) == n
    assert sw.fit(formula, frame).tidy().estimate.tolist() == pytest.approx(from_r, abs=5e-4)


def test_a_typed_percentage_takes_the_scale_of_its_column(read):
    rows = [["share", "points"], [0.1, 10], [0.25, 25], ["12%", "12%"], [0.4, 40]]
    assert read(xlsx(rows)).frame.to_dict("list") == {"share": [0.1, 0.25, 0.12, 0.4], "points": [10, 25, 12, 40]}
    new_rows = read_cells(FILES / "excel_mixed_percent.xlsx", "new", ["discount"])
    assert (new_rows.written.discount[4], new_rows.frame.discount[4]) == ("42%", "0.42")


def test_a_stored_number_is_never_in_doubt(read):
    content = xlsx([["a", "b", "c"], [1.234, 1.234, 1.234], [2.5, "NA", 2.125], [3.125, 5.678, 1.234]])
    frame = read(content, {"decimal": ",", "kind.c": "category"}).frame
    assert (frame.a.tolist(), frame.b.dropna().tolist()) == ([1.234, 2.5, 3.125], [1.234, 5.678])
    assert frame.c.tolist() == ["1.234", "2.125", "1.234"]


def test_unformatted_day_numbers_are_still_dates(read):
    frame = read(xlsx([["date", "pay"], [45000, 45000], [45001, 30000.125], [45003, 20500]])).frame
    assert (frame.date[0], frame.pay.tolist()) == (pd.Timestamp("2023-03-15"), [45000, 30000.125, 20500])


def test_a_question_about_a_sheet_stays_a_question(read):
    with pytest.raises(Question) as asked:
        read(xlsx([[1, 2], [3, 4], [5, 7], [4, 1]]))
    assert asked.value.problem.startswith("sales.csv: Sheet “Sheet1”: ")


@pytest.mark.parametrize("write", [xlsx, ods, merged_xls])
def test_merged_cells_hold_their_value_in_every_row_and_column(read, write):
    rows = [
        ["Trial", None, None, None],
        [None, None, None, None],
        ["site", "dose", "before", "after"],
        ["a", 10, 1.5, 2.5],
        [None, None, 3.5, None],
        ["b", 20, 4.5, 6.5],
        [None, None, 5.5, 8.5],
    ]
    content = write(rows, [(0, 0, 0, 3), (3, 0, 4, 0), (5, 0, 6, 0), (3, 1, 4, 1), (5, 1, 6, 1), (4, 2, 4, 3)])
    assert read(content).frame.to_dict("list") == {
        "site": ["a", "a", "b", "b"],
        "dose": [10, 10, 20, 20],
        "before": [1.5, 3.5, 4.5, 5.5],
        "after": [2.5, 3.5, 6.5, 8.5],
    }
    assert read(content, merged="blank").frame.dose.isna().tolist() == [False, True, False, True]


def test_a_merged_group_names_its_columns(read):
    rows = [["id", "Before", None, "After", None], [None, "mean", "sd", "mean", "sd"]]
    rows += [[f"p{n}", n, 2.5 * n, n + 3, 1.5 / n] for n in range(1, 6)]
    frame = read(xlsx(rows, [(0, 0, 1, 0), (0, 1, 0, 2), (0, 3, 0, 4)])).frame
    assert list(frame) == ["id", "Before mean", "Before sd", "After mean", "After sd"]


def test_a_hidden_opendocument_sheet_is_hidden(read):
    reading = read(ods([["y", "x"], [1, 2], [3, 5], [4, 4]], hidden=True))
    assert (reading.sheets, reading.hidden, reading.sheet) == (("Pay", "Q1"), ("Pay",), "Q1")


def test_durations_are_numbers_with_a_unit(read, tmp_path):
    hours, path = np.array([25.5, 0.25, 8, 100]), tmp_path / "stored"
    frame = pd.DataFrame({"n": [3, 1, 4, 1]})
    pyreadstat.write_sav(frame.assign(took=3600 * hours), str(tmp_path / "sav"), variable_format={"took": "TIME8"})
    pyreadstat.write_dta(frame.assign(took=36e5 * hours), str(tmp_path / "dta"), variable_format={"took": "%tcHH:MM"})
    spelt = ["PT25H30M00S", "PT00H15M00S", "PT08H00M00S", "PT100H00M00S"]
    for content, unit, values in [
        (xlsx([["n", "took"], *zip(frame.n, hours / 24, strict=True)], formats={1: "[h]:mm"}), "hours", hours),
        (ods([["n", "took"], *zip(frame.n, spelt, strict=True)]), "hours", hours),
        ((tmp_path / "sav").read_bytes(), "hours", hours),
        ((tmp_path / "dta").read_bytes(), "hours", hours),
        (frame.assign(took=pd.to_timedelta(hours, unit="h")).to_parquet(), "seconds", 3600 * hours),
    ]:
        result = read(content).frame
        assert (result.took.tolist(), result.attrs["units"]) == (values.tolist(), {"took": unit})
        assert read_cells(path, "new", ["took"]).frame.took.astype(float).tolist() == values.tolist()


def test_stata_months_and_quarters_are_dates(read, tmp_path):
    frame = pd.DataFrame({"month": [769.0, None], "quarter": [-1.0, 257]})
    pyreadstat.write_dta(frame, str(tmp_path / "dta"), variable_format={"month": "%tm", "quarter": "%tq"})
    result = read((tmp_path / "dta").read_bytes()).frame
    assert result.month.tolist() == [pd.Timestamp("2024-02-01"), pd.NaT]
    assert result.quarter.tolist() == [pd.Timestamp("1959-10-01"), pd.Timestamp("2024-04-01")]


def test_parquet_is_as_pandas_wrote_it(read):
    # The clocks went back, so both of the first two read 02:30 in Berlin.
    moments = pd.date_range("2024-10-27 00:30", periods=3, freq="h", tz="UTC").tz_convert("Europe/Berlin")
    frame = pd.DataFrame(
        {
            "month": pd.PeriodIndex(["2024-01", None, "2024-03"], freq="M"),
            "code": ["01", "1", "2"],
            "region": ["NA", "N/A", None],
            "cyl": pd.Categorical([10, None, 4]),
            "band": pd.arrays.IntervalArray.from_breaks([0, 5, 10, 20]),
            "at": moments,
        },
        index=pd.RangeIndex(2001, 2004, name="year"),
    )
    result = read(frame.to_parquet()).frame
    assert result.year.tolist() == [2001, 2002, 2003]
    assert result.month.tolist() == [pd.Timestamp("2024-01-01"), pd.NaT, pd.Timestamp("2024-03-01")]
    assert (result.code.tolist(), result.region.dropna().tolist()) == (["01", "1", "2"], ["NA", "N/A"])
    assert (list(result.cyl.cat.categories), result.cyl.cat.codes.tolist()) == (["4", "10"], [1, -1, 0])
    assert list(result.band.cat.categories) == ["(0, 5]", "(5, 10]", "(10, 20]"]
    assert (result["at"].tolist(), str(result["at"].dt.tz)) == (moments.tolist(), "Europe/Berlin")
    assert read(frame.to_parquet(), {"kind.code": "number"}).frame.code.tolist() == [1, 1, 2]


def test_damaged_pandas_metadata_is_refused(read):
    pq.write_table(pa.table({"x": [1]}).replace_schema_metadata({"pandas": "{}"}), saved := io.BytesIO())
    with pytest.raises(SlopewiseError, match="What pandas wrote about its columns is damaged"):
        read(saved.getvalue())


@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64(), pa.decimal128(20)])
def test_long_ids_stay_apart(read, kind):
    ids = [2**53, 2**53 + 1, None]
    pq.write_table(pa.table({"id": pa.array(ids, kind), "whole": pa.array([*ids[:2], 7], kind)}), saved := io.BytesIO())
    frame = read(saved.getvalue()).frame
    assert frame.id.dropna().tolist() == frame.whole[:2].tolist() == ["9007199254740992", "9007199254740993"]


def test_missing_applies_to_every_stored_type(read):
    frame = pd.DataFrame(
        {
            "whole": [-99, 1],
            "single": np.float32([-99.9, 1]),
            "day": [datetime.date(9999, 12, 31), datetime.date(2024, 1, 1)],
            "moment": pd.to_datetime(["1900-01-01", "2024-01-01"]),
            "level": pd.Categorical(["refused", "yes"]),
            "code": pd.Categorical([-99, 1]),
        }
    )
    reading = read(frame.to_parquet(), missing="-99|-99.9|9999-12-31|1900-01-01|refused")
    assert reading.frame.isna().to_dict("list") == {name: [True, False] for name in frame}
    assert list(reading.frame.level.cat.categories) == ["yes"]
    assert reading.notes[0].message == "In whole, “-99” (1 cell) means missing."
