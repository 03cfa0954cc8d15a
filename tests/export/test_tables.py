import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import slopewise as sw
from slopewise.export import sheets
from slopewise.export.menu import menu_html
from slopewise.export.sheets import csv_bytes, workbook_bytes
from slopewise.export.tables import latex_table, markdown_table, rows_table
from tests.export.analyses import opened

CARS = {"data": "mtcars", "formula": "mpg ~ wt + I(wt^2)", "exclude": "1", "step": "filter(cyl > 4)"}


def cells(frame):
    return list(openpyxl.load_workbook(io.BytesIO(workbook_bytes(frame, "Rows"))).active.iter_rows())


def test_rows_keep_their_numbers_names_and_diagnostics():
    fit = opened(CARS).fit
    rows = pd.read_csv(io.BytesIO(csv_bytes(rows_table(fit))))
    assert rows.loc[:1, ["row", "name"]].to_numpy().tolist() == [[2, "Mazda RX4 Wag"], [4, "Hornet 4 Drive"]]
    np.testing.assert_array_equal(rows[list(fit.augment())], fit.augment())


def test_a_users_column_is_never_overwritten_by_a_diagnostic():
    fit = opened({"formula": "y ~ row", "step": "compute(fitted = z)"}).fit
    rows = rows_table(fit)
    assert rows.columns.is_unique
    np.testing.assert_array_equal(rows["fitted"], rows["z"])
    np.testing.assert_array_equal(rows["fitted_"], fit.fitted)
    assert len(cells(rows)) == fit.nobs + 1


def test_text_never_becomes_a_formula_or_markup():
    texts = ["=1+1", "+1", "-x", "@SUM(1)", " =1", "{=1}", "http://example.org", "<r><t>a</t></r>"]
    frame = pd.DataFrame({"=A1": texts, "category": pd.Categorical(texts)})
    header, *rows = cells(frame)
    assert [row[1].value.rstrip() for row in rows] == texts
    assert {(cell.data_type, cell.hyperlink) for row in (header, *rows) for cell in row} == {("s", None)}
    written = pd.read_csv(io.BytesIO(csv_bytes(frame)))
    assert written["'=A1"].tolist() == [f"'{text}" for text in texts[:5]] + texts[5:]


def test_a_workbook_keeps_types_and_gaps():
    frame = pd.DataFrame(
        {
            "number": [-1.5, np.inf, np.nan],
            "whole": pd.array([1, None, 3], "Int64"),
            "flag": pd.array([True, False, None], "bool[pyarrow]"),
            "day": pd.to_datetime(["2024-01-31", None, "2024-02-01"]),
            "old": pd.to_datetime(["1850-01-31", None, "2024-02-01"]),
        }
    )
    assert [[cell.value for cell in row] for row in cells(frame)[1:]] == [
        [-1.5, 1, True, pd.Timestamp("2024-01-31"), "1850-01-31"],
        ["inf", None, False, None, None],
        [None, 3, None, pd.Timestamp("2024-02-01"), "2024-02-01"],
    ]


def test_past_excels_limit_there_is_a_sentence(monkeypatch):
    with pytest.raises(sw.SlopewiseError, match="holds 1,048,575 rows, and this table has 1,048,576"):
        workbook_bytes(pd.DataFrame({"x": np.zeros(2**20)}), "Rows")
    monkeypatch.setattr(sheets, "_SHEET_ROWS", 10)
    menu = menu_html(opened(CARS)).decode()
    assert "Take it as CSV" in menu
    assert "rows.xlsx" not in menu


def test_the_coefficient_table_as_markdown_and_latex():
    context = opened({"data": "mtcars", "formula": "mpg ~ `a|b_%` + I(wt^2)", "step": "compute(`a|b_%` = wt)"})
    markdown, latex = markdown_table(context).splitlines(), latex_table(context).splitlines()
    assert markdown[0] == "| Term | Estimate | Std. error | 95% interval | t | p |"
    assert markdown[3].startswith(r"| \`a\|b\_%\` | −13.4 | 2.5 |")
    assert latex[2] == r"Term & Estimate & Std. error & 95\% interval & t & p \\"
    assert r"a\textbar{}b\_\%\textasciigrave{} & $-$13.4 & 2.5 &" in latex[5]
    assert latex[6].startswith(r"I(wt\textasciicircum{}2) & 1.17")
    assert "".join(latex).isascii()


def test_latex_has_powers_of_ten_in_numbers_but_not_in_names():
    context = opened({"data": "mtcars", "formula": "mpg ~ `1e-9`", "step": "compute(`1e-9` = wt * 1e9)"})
    lines = latex_table(context).splitlines()
    assert lines[0] == r"\begin{tabular}{lrrrrr}"
    assert lines[5].startswith(r"\textasciigrave{}1e-9\textasciigrave{} & $-$5.344${}\times 10^{-9}$ & ")
