import pandas as pd
import pytest

from slopewise.errors import SlopewiseError

HEADER = "région,units,price\n"
ROWS = "North,1200,2.5\nSouth,30,1.25\nNorth,7,-4.75\nWest End,45,10.5\nSouth,8,3.5\n"
CLEAN = HEADER + ROWS
TOTAL = ",1290,13.0\n"
RESAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "german": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "space before quote": CLEAN.replace(",1200", ', "1,200"'),
    "aligned": CLEAN.replace(",", "   ").replace("West End", '"West End"'),
    "no last line end": CLEAN.rstrip(),
    "trailing separators": HEADER + ROWS.replace("\n", ",\n"),
    "title": "Sales, by region, quarter, and so on\n\n" + CLEAN,
    "comment": "# units, price, region\n" + CLEAN,
    "details above": "Exported:,2024-01-05,\nYear,2024,\n,,\n" + CLEAN,
    "group names": "Where,How much,\n" + CLEAN,
    "units row": HEADER + ",(boxes),(EUR)\n" + ROWS,
    "no units": HEADER + ",-,-\n" + ROWS,
    "offset": ",,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "empty rows": CLEAN.replace("South", "\n,,\n   \nSouth") + ",,\n\n",
    "header again": CLEAN.replace("West", HEADER + "West"),
    "footnotes": CLEAN + "\nSource: the ledger,,\n* provisional\n",
    "total": CLEAN + "Total" + TOTAL,
    "total in another language": CLEAN + "Yhteensä" + TOTAL,
    "unlabelled total": CLEAN + TOTAL,
    "total on top": HEADER + "Total" + TOTAL + ROWS,
    "total, mean and footnote": CLEAN + "Total" + TOTAL + "Average,258,2.6\nNote: unaudited\n",
    "subtotals": CLEAN.replace("North,7", "Q1 total,1230,3.75\nNorth,7") + "Q2 total,60,9.25\nGrand Total" + TOTAL,
    "level case": CLEAN.replace("South,8", "SOUTH ,8"),
}


@pytest.mark.parametrize("content", RESAVED.values(), ids=RESAVED)
def test_a_resaved_file_reads_as_the_clean_one(read, content):
    clean = read(CLEAN)
    assert clean.frame.units.tolist() == [1200, 30, 7, 45, 8]
    assert clean.notes == ()
    pd.testing.assert_frame_equal(read(content).frame, clean.frame)


@pytest.mark.parametrize("name", ["windows", "german", "units row", "empty rows", "footnotes", "total", "level case"])
def test_what_was_changed_is_noted_and_can_be_overruled(read, options_of, name):
    first = read(RESAVED[name])
    note = first.notes[0]
    try:
        assert note not in read(RESAVED[name], options_of(note.overrule)).notes
    except SlopewiseError as question:
        assert question.remedies


def test_a_company_called_total_is_asked_about(read):
    content = "company,sales\nShell,380\nBP,240\nEni,130\nTotal,260\n"
    with pytest.raises(SlopewiseError, match=r"Row 5 is labelled “Total”.*totals="):
        read(content)
    assert len(read(content, totals="keep").frame) == 4
    assert len(read(content, totals="skip").frame) == 3
    assert len(read(content + "Repsol,70\n").frame) == 5


@pytest.mark.parametrize(
    "content", ['"","y","x"\n"1",2.5,3\n"2",1.5,4\n', '"y" "x"\n"1" 2.5 3\n"2" 1.5 4\n', "y,x\n1,2.5,3\n2,1.5,4\n"]
)
def test_row_names_are_labels(read, content):
    frame = read(content).frame
    assert frame.attrs["row_label"] == "row"
    assert frame.to_dict("list") == {"row": ["1", "2"], "y": [2.5, 1.5], "x": [3, 4]}


def test_blank_and_repeated_headers_get_names(read):
    assert list(read("x,,x,x_2\n1,2,3,4\n5,6,7,9\n").frame) == ["x", "column_2", "x_3", "x_2"]


def test_years_may_be_headers_but_other_numbers_are_asked_about(read):
    assert list(read("country,2019,2020\nPeru,1.5,2\nChad,2.5,3\n").frame) == ["country", "2019", "2020"]
    with pytest.raises(SlopewiseError, match='header="none"'):
        read("1.5,2\n2.5,3\n4,5\n")
    assert read("1.5,2\n2.5,3\n4,5\n", header="none").frame.column_1.tolist() == [1.5, 2.5, 4]


def test_one_column(read):
    assert read("x\n1,5\n2,25\n3\n").frame.x.tolist() == [1.5, 2.25, 3]
    assert read("city\nNew York\nLima\n").frame.city.tolist() == ["New York", "Lima"]


def test_a_shifted_row_is_asked_about(read):
    content = CLEAN.replace("West End", "West, End")
    with pytest.raises(SlopewiseError, match="Row 5 has 4 cells for 3 columns"):
        read(content)
    assert read(content, uneven="skip").frame.units.tolist() == [1200, 30, 7, 8]


def test_an_unclosed_quote_swallows_no_rows(read):
    content = 'y\tsize\n1\t"big\n2\tsmall\n3\t12"\n4\tsmall\n'
    with pytest.raises(SlopewiseError, match="Row 2 opens a quotation mark"):
        read(content)
    assert read(content, quotes="plain").frame.y.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (HEADER, "no rows"),
        (CLEAN[:-5], "cut short"),
        (bytes(range(256)) * 9, "not a kind of file"),
        ('{"a": [1, 2]}', "not a kind of file"),
        (b"\x1f\x8b\x08\x00", "compressed"),
        (b"PAR1\x15\x04\x15", "cut short"),
    ],
)
def test_what_is_no_table_is_refused_by_its_own_name(read, tmp_path, content, cause):
    with pytest.raises(SlopewiseError, match=f"^sales.csv.*{cause}") as refusal:
        read(content)
    assert str(tmp_path) not in refusal.value.message
    assert not refusal.value.remedies


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decimals": ","}, "Did you mean decimal"),
        ({"dates": "uk"}, 'can be "dmy" or'),
        ({"kind.prise": "text"}, "Did you mean price"),
        ({"header": "0"}, "row number"),
        ({"header": "99"}, "Row 99 is empty"),
        ({"encoding": "rot13"}, "no encoding"),
        ({"sheet": "Q1"}, "for workbooks"),
    ],
)
def test_a_wrong_option_is_refused(read, options, message):
    with pytest.raises(SlopewiseError, match=message):
        read(CLEAN, options)


def test_unquoted_thousands_in_most_rows_are_asked_about(read):
    with pytest.raises(SlopewiseError, match="Row 2 has 3 cells for 2 columns"):
        read("town,people\nAyr,46,260\nOban,8,140\nLuss,120\nWick,6,950\n")
