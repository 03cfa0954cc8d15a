import csv
import io
import random

import pandas as pd
import pytest

from slopewise.errors import SlopewiseError
from slopewise.tables.reading import preview

NUMBERS = "".join(f"{row},{row % 7}.5\n" for row in range(3000))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "comment",
    ["Good,\nbut slow, and dear", "a\nb, c, d\ne, f, g", "one;\ttwo\r\n" * 30 + "end", 'He said, "no"\n\nand left'],
)
def test_a_quoted_cell_may_span_lines(read, separator, comment):
    table = pd.DataFrame({"y": [1, 2, 4], "comment": ["fine", comment, "ok"], "x": [3, 5, 9]})
    for columns in (["y", "comment", "x"], ["y", "comment"], ["comment", "x"]):
        frame = read(table[columns].to_csv(index=False, sep=separator), {"kind.comment": "text"}).frame
        assert frame.to_dict("list") == table[columns].to_dict("list")


@pytest.mark.parametrize("cell", ["a" * 140_000, "a, b\n" * 30_000 + "c", "a" * 5_000_000], ids=len)
def test_a_cell_may_be_very_long(read, cell):
    table = pd.DataFrame({"y": [1, 2, 4], "text": [cell, "b", "c"], "x": [3, 5, 9]})
    assert read(table.to_csv(index=False), {"kind.text": "text"}).frame.to_dict("list") == table.to_dict("list")


def test_a_line_may_be_very_long(read):
    names = [f"{'question ' * 200}{column}" for column in range(80)]
    table = pd.DataFrame([range(80), range(5, 85), range(80, 0, -1)], columns=names)
    pd.testing.assert_frame_equal(read(table.to_csv(index=False, quoting=csv.QUOTE_ALL)).frame, table)


@pytest.mark.parametrize("content", ['a,b\nx,"one\ny,two\nz,three\n', 'a,b,c\n1,p,2\n2,"q,3\n3,r,5\n4,s,1\n'])
def test_a_quotation_mark_that_nothing_closes_is_asked_about(read, content):
    with pytest.raises(SlopewiseError, match="opens a quotation mark"):
        read(content)
    assert len(read(content, quotes="plain").frame) == content.count("\n") - 1


@pytest.mark.parametrize("seed", range(5))
def test_ragged_rows_keep_their_cells_and_places(tmp_path, seed):
    rng, text = random.Random(seed), io.StringIO()
    rows = [rng.choices(["a", "b,c", "d\ne", 'f"g', "1"], k=rng.randrange(6)) for _ in range(30)]
    csv.writer(text).writerows(rows)
    (tmp_path / "t").write_bytes(text.getvalue().encode())
    shown = preview(tmp_path / "t", {"separator": "comma"}, most_rows=30).rows
    assert [[cell for cell in row if cell] for row in shown] == rows


@pytest.mark.parametrize("body", ["1,2\n3,5\n", NUMBERS], ids=["short", "long"])
@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("cp932", "身長,体重"),
        ("cp932", "データ,価格"),
        ("cp932", "id,売上"),
        ("cp1251", "рост,вес"),
        ("cp1251", "id,год"),
        ("cp1253", "ύψος,βάρος"),
        ("gb18030", "身高,体重"),
        ("cp949", "신장,체중"),
    ],
)
def test_another_script_is_asked_about_and_an_answer_reads_it(read, options_of, encoding, header, body):
    content = f"{header}\n{body}".encode(encoding)
    with pytest.raises(SlopewiseError, match="neither UTF-8 nor Western") as asked:
        read(content)
    (answer,) = [remedy for remedy in asked.value.remedies if options_of(remedy) == {"encoding": encoding}]
    assert any(name in answer.label for name in header.split(","))
    assert list(read(content, options_of(answer)).frame) == header.split(",")


@pytest.mark.parametrize(
    "name",
    [
        *["Größe", "µg/m³", "°C", "€€€€", "São João", "informações", "créée", "päättää", "þýðing", "l’œuvre"],
        *["rock’n’roll", "“A”", "«été»", "¿Él?", "½–¾", "Ærø", "à", "nº", "A–B–C", "————", "Šešelj"],
    ],
)
def test_western_text_opens_with_no_question(read, name):
    assert list(read(f"{name},y\n1,2\n3,5\n".encode("cp1252")).frame) == [name, "y"]


def test_a_wrong_encoding_has_a_way_on(read, options_of):
    with pytest.raises(SlopewiseError, match="not utf-8 text") as asked:
        read("город,цена\nМосква,1\nТверь,3\n".encode("cp1251"), encoding="utf-8")
    assert {"encoding": "cp1251"} in map(options_of, asked.value.remedies)


def test_a_preview_numbers_rows_as_the_header_option_does(read, tmp_path):
    content = 'sep=;\n"A\ntitle"\n\nx;y\n1;2\n3;5\n'
    assert list(read(content, header="4").frame) == ["x", "y"]
    shown = preview(tmp_path / "stored", most_rows=5)
    assert shown.rows == (("", ""), ("A\ntitle", ""), ("", ""), ("x", "y"), ("1", "2"))
    assert (shown.encoding, shown.has_header_option) == ("utf-8", True)


def test_a_preview_shows_what_cannot_be_decoded(tmp_path):
    (path := tmp_path / "t").write_bytes(f"データ、,y\n{NUMBERS * 50}".encode("cp932"))
    assert "\ufffd" in preview(path).rows[0][0]
    assert preview(path, {"encoding": "cp932"}, most_rows=2, most_columns=1).rows == (("データ、",), ("0",))


def test_a_preview_of_other_formats(tmp_path):
    table = pd.DataFrame({"x": [1.125, 2]})
    table.to_excel(tmp_path / "t.xlsx", sheet_name="Q1", index=False, startrow=1)
    shown = preview(tmp_path / "t.xlsx")
    assert (shown.rows, shown.sheets, shown.sheet) == ((("",), ("x",), ("1.125",), ("2",)), ("Q1",), "Q1")
    table.to_parquet(tmp_path / "t.parquet")
    assert not preview(tmp_path / "t.parquet").has_header_option
