import numpy as np
import pandas as pd
import pytest

from slopewise.errors import Question
from slopewise.tables.table import Table


def column(*cells):
    return "id\tx\n" + "".join(f"r{row}\t{cell}\n" for row, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1,234.5", "1,190", "12"], [1234.5, 1190, 12], None),
        (["1.234,5", "1.190", "0,5"], [1234.5, 1190, 0.5], None),
        (["1\xa0234,5", "1'000", "12,34,567"], [1234.5, 1000, 1234567], None),
        (["$1,200.50", "-$3", "($4.25)"], [1200.5, -3, -4.25], "$"),
        (["12,5 €", "3 €", "7"], [12.5, 3, 7], "€"),
        (["12.5%", "3 %", "0"], [12.5, 3, 0], "%"),
        (["0.1", "12%", "0.2", "7%"], [0.1, 0.12, 0.2, 0.07], None),
        (["10", "12%", "20"], [10, 12, 20], "%"),
        (["1.7", "1.5m", "1.9"], [1.7, 1.5, 1.9], "m"),
        (["1935-", "12", "48000"], [-1935, 12, 48000], None),
        (["1,253", "2,5", "3,127"], [1.253, 2.5, 3.127], None),
        (["1,5", "-Inf", "2"], [1.5, np.nan, 2], None),
        (["1.5", "6.2\x1a"], [1.5, 6.2], None),
        (["−1.5", "2.5-", "+３"], [-1.5, -2.5, 3], None),
        (["1e-3", "1,5E+3", ".5"], [0.001, 1500, 0.5], None),
        (["1.5", "NA", "-", "#DIV/0!", "", "Inf", "2"], [1.5, *[np.nan] * 5, 2], None),
        (["9007199254740993", "1"], [9007199254740993, 1], None),
    ],
)
def test_numbers(read, cells, values, unit):
    frame = read(column(*cells)).frame
    np.testing.assert_array_equal(frame.x, values, strict=False)
    assert frame.attrs.get("units", {}).get("x") == unit


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01"],
        ["31/01/2024", "1/2/2024"],
        ["1/31/24", "2/1/24"],
        ["31.01.2024", "01.02.2024"],
        ["31-Jan-24", "1-Feb-24"],
        ["January 31st, 2024", "Thu, Feb 1, 2024"],
        ["2024/1/31 12:00 AM", "2024-02-01T05:30:00+05:30"],
        ["30 janvier 2024 24:00", "31st of Jan 2024 11:00:00.000 pm -01"],
    ],
)
def test_dates(read, cells):
    assert read(column(*cells)).frame.x.tolist() == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]


@pytest.mark.parametrize(
    ("cells", "option", "firsts"),
    [
        (["1.190", "523"], "decimal", [1.19, 1190]),
        (["1,190", "2,500"], "decimal", [1190, 1.19]),
        (["01/02/2024", "03/04/2024"], "dates", [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-01-02")]),
        (["24-01-05", "24-01-17"], "dates", [pd.Timestamp("2005-01-24"), pd.Timestamp("2024-01-05")]),
        (["5", "about 7", "8", "9"], "kind.x", [5, "5"]),
        (["1.5m", "900000", "750000"], "scale.x", [1_500_000, 1.5]),
        (["12%", "1.2", "1.3"], "scale.x", [0.12, 12]),
        (["1.5 kg", "900", "750"], "scale.x", [1.5, "1.5 kg"]),
        (["1,250", "2,500", "1,25"], "decimal.x", [1250, 1.25]),
        (["1.250", "2.500", "1.25"], "decimal.x", [1.25, 1250]),
        (["1920", "1935-", "1941", "1950"], "kind.x", [1920, "1920"]),
        (["10.2 p", "6.5", "7 e", "8"], "flags", [10.2, "10.2 p"]),
    ],
)
def test_an_ambiguous_column_is_a_question(read, options_of, cells, option, firsts):
    table = Table(read(column(*cells)).frame)
    assert table.frame.x.tolist() == cells
    with pytest.raises(Question, match=f"x.*“.+”.*{option}=") as question:
        table.column("x")
    assert [read(column(*cells), options_of(answer)).frame.x[0] for answer in question.value.remedies] == firsts


def test_a_question_has_plain_words_beside_the_option(read):
    with pytest.raises(Question) as asked:
        read("a,b\n1,2\n3\n4,5\n6,7\n")
    assert asked.value.problem.startswith("sales.csv: Row 3 has 1 cell")
    assert "uneven=" not in asked.value.problem
    assert asked.value.message.startswith(f'{asked.value.problem} Choose uneven="skip"')


def test_one_column_settles_another(read):
    frame = read("a;b;from;to\n1.190;0,5;01/02/2024;13/02/2024\n2.000;1;02/02/2024;14/02/2024\n").frame
    assert frame.a.tolist() == [1190, 2000]
    assert frame["from"][0] == pd.Timestamp("2024-02-01")


def test_three_decimals_in_a_comma_separated_file_are_decimals(read):
    assert read("wt,hp\n2.620,110\n2.875,93\n").frame.wt.tolist() == [2.62, 2.875]


def test_a_late_value_decides_the_column(read):
    assert read(column(*[2] * 900, 2.6, *[3] * 3000)).frame.x[900] == 2.6


def test_none_is_a_level_and_na_depends_on_the_numbers(read):
    assert list(read("y,g\n1,None\n2,NA\n3,EU\n").frame.g.cat.categories) == ["EU", "NA", "None"]
    assert list(read("y,g\nNA,None\n2,NA\nNone,EU\n4,EU\n").frame.g.cat.categories) == ["EU", "None"]


@pytest.mark.parametrize(
    ("cells", "n_missing", "button"),
    [
        (["south", "NA", "north"], 1, "Keep as a level"),
        (["M", "NA", "F"], 1, "Keep as a level"),
        (["YES", "NA", "NO"], 1, "Keep as a level"),
        (["NY", "NA", "CA"], 1, "Keep as a level"),
        (['"DE"', "NA", '"FR"'], 1, "Keep as a level"),
        (['"south"', '"NA"', '"north"'], 0, "Read as missing"),
        (["EU", "NA", "APAC"], 0, "Read as missing"),
        (["DE", "NA", "FR"], 0, "Read as missing"),
    ],
)
def test_na_is_a_level_only_where_the_file_shows_it(read, options_of, cells, n_missing, button):
    text = "y,g\n" + "".join(f"{y},{cell}\n" for y, cell in enumerate(cells))
    reading = read(text)
    [note] = reading.notes
    assert (reading.frame.g.isna().sum(), note.overrule.label) == (n_missing, button)
    assert read(text, options_of(note.overrule)).frame.g.isna().sum() == 1 - n_missing


def test_quotation_marks_tell_the_level_na_from_a_gap_unless_gaps_have_them_too(read):
    assert read('"y","g"\nNA,"NA"\n2,NA\n3,"b"\n').frame.g.isna().tolist() == [False, True, False]
    assert read('"y","g"\n"NA","a"\n"2","NA"\n"3","b"\n').frame.g.isna().tolist() == [False, True, False]


def test_a_minus_beside_a_plus_is_a_level(read):
    frame = read("y,test,g\n1,+,a\n-,-,b\n3,-,-\n4,+,a\n").frame
    assert frame.isna().sum().tolist() == [1, 0, 1]


@pytest.mark.parametrize(("code", "written"), [("-99", "-99.0"), ("-99.0", "-99"), ("-99", "-99.0000"), ("9", "9,0")])
def test_a_missing_code_is_a_value_however_it_is_written(read, code, written):
    assert read(column(1, written, 3), missing=code).frame.x.isna().tolist() == [False, True, False]


def test_long_ids_keep_every_digit(read):
    ids = [2**53 + 1, 2**53 + 2, 2**53 + 3]
    assert read(column(ids[0], "NA", *ids[1:])).frame.x.tolist() == [ids[0], pd.NA, *ids[1:]]


def test_a_late_leading_zero_makes_codes(read):
    assert read(column(*[10001] * 900, "02134", *[10002] * 3000)).frame.x[900] == "02134"


@pytest.mark.parametrize(
    ("name", "kind"), [("sales to date", "i"), ("year_to_date", "i"), ("to_date", "M"), ("date of sale", "M")]
)
def test_day_numbers_need_the_name_of_a_date(read, name, kind):
    assert read(f"y,{name}\n1,45000\n2,45100\n").frame[name].dtype.kind == kind


def test_short_years_lie_between_1950_and_2049(read):
    assert read(column("31/01/49", "31/01/50", "31/01/68")).frame.x.dt.year.tolist() == [2049, 1950, 1968]


def test_a_slip_is_missing_once_the_comma_is_said_to_group(read):
    frame = read(column("1,250", "2,500", "1,25"), {"decimal.x": "."}).frame
    np.testing.assert_array_equal(frame.x, [1250, 2500, np.nan])


def test_a_column_reads_the_same_whatever_stands_beside_it(read):
    pools = [["1", "20", "NA"], ["0.5", "2.25", ""], ["$5", "$1,200.50"], ["a", "b", "NA"], ["TRUE", "FALSE"]]
    pools += [["007", "12"], ["2024-01-31", "2024-02-01"], ["5%", "7.5%"]]
    rng = np.random.default_rng(1)
    for n_rows in (30, 700):
        columns = [rng.choice(pools[at % len(pools)], n_rows) for at in range(2 * len(pools))]
        whole = read(pd.DataFrame({f"c{at}": cells for at, cells in enumerate(columns)}).to_csv(index=False)).frame
        for at, cells in enumerate(columns):
            pd.testing.assert_series_equal(whole[f"c{at}"], read(column(*cells)).frame.x, check_names=False)


def test_the_option_missing_adds_spellings(read):
    assert read(column(1, -999, 3), missing="-999").frame.x.isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["b", "Zebra", "éclair", "B ", "b", "apple"], ["apple", "b", "éclair", "Zebra"]),
        (["AA", "Aa", "aa"], ["aa", "Aa", "AA"]),
        (["MW", "mW", "MW", "kW", "5 Mg", "5 mg"], ["5 mg", "5 Mg", "kW", "mW", "MW"]),
        (["Mar", "Jan", "Sept.", "February"], ["Jan", "February", "Mar", "Sept."]),
        (["Sun", "Thur", "Mon", "Fri"], ["Mon", "Thur", "Fri", "Sun"]),
        (["May", "June", "Alice"], ["Alice", "June", "May"]),
        (
            ["12345678901234567890123", "12345678901234567890124"],
            ["12345678901234567890123", "12345678901234567890124"],
        ),
        (["4", "f", "r", "4"], ["4", "f", "r"]),
        (["1", "2", "3+", "3+", "1", "2"], ["1", "2", "3+"]),
        (["02134", "10001"], ["02134", "10001"]),
        (["$5", "€6"], ["$5", "€6"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["=1+1", "<b>", "%{y}", "`a`"], ["%{y}", "`a`", "<b>", "=1+1"]),
    ],
)
def test_levels(read, cells, levels):
    assert list(read(column(*cells)).frame.x.cat.categories) == levels


def test_logical_columns(read):
    assert read(column("TRUE", "false")).frame.x.dtype == bool
    assert read(column("True", "NA", "FALSE")).frame.x.tolist() == [True, pd.NA, False]


def test_a_kind_can_be_chosen(read):
    assert list(read(column(10, 9, 10), {"kind.x": "category"}).frame.x.cat.categories) == ["9", "10"]
    assert read(column(10, 9), {"kind.x": "text"}).frame.x.dtype == "str"
    for written in ("20240101", "45292", "1704067200", "Jan 2024", "2024-01"):
        assert read(column(written, written), {"kind.x": "date"}).frame.x[0] == pd.Timestamp("2024-01-01")


def test_many_notes_of_one_kind_become_one(read):
    notes = read("a;b;c;d;e;cost\n" + "1,5;2,25;-3,5;4,5;5,5;3 €\n2,5;2,5;1,5;4,75;6,5;4 €\n").notes
    assert [note.message for note in notes] == [
        "In a, “1,5” was read as 1.5. The same goes for 4 more columns.",
        "In cost, “3 €” was read as 3.",
    ]
    assert notes[0].alike[4].overrule.changes == {"read.kind.e": "text"}
