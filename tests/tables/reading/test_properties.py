import random

import numpy as np
import pandas as pd
import pytest

from slopewise.tables.reading import read_file
from tests.outcomes import Outcomes
from tests.tables.writers import WRITERS

PIECES = [
    *',,,;;\t\t\n\n\n\r"" .-%$()|:#\x00é１٣',
    *["1", "23", "1.190", "0,5", "1e999", "NA", "None", "Total", "TRUE", "x", "date", "45000", "sep=;\n"],
    *["01/02/2024", "2024-13-45", "2024-01-31", "3 May 99", " 25:61", "0000-01-01"],
]
OPTIONS = [{}] * 6 + [
    {"header": "none"},
    {"header": "2"},
    {"uneven": "keep", "empty": "keep"},
    {"uneven": "skip", "footnotes": "keep"},
    {"quotes": "plain", "separator": "space"},
    {"dates": "mdy", "decimal": ","},
    {"dates": "ymd", "missing": "blank"},
    *({"kind.x": kind} for kind in ("number", "date", "category", "text")),
]
REFUSALS = [
    "damaged",
    "not a kind of file that can be read",
    "neither UTF-8 nor Western European text",
    "The file is empty",
    "a header but no rows",
    "so it cannot be the header",
    "names could be in row",
    "where column names are expected",
    r"has \d+ cells? for \d+ columns?",
    "opens a quotation mark",
    "names a column that the file does not have",
]


def table(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(3, 60))
    return pd.DataFrame(
        {
            "y": rng.normal(size=n) * 10.0 ** rng.integers(-300, 300, n),
            "price": np.where(rng.random(n) < 0.1, np.nan, rng.uniform(-9000, 9000, n).round(2)),
            "count": rng.integers(-5, 10**6, n),
            "group": rng.choice(["None", "a, b", 'say "hi"', "Größe", "x;y"], n),
            "day": np.datetime64("1999-01-13", "us") + np.arange(n) * np.timedelta64(17, "D"),
        }
    )


@pytest.mark.parametrize("seed", range(30))
def test_any_convention_gives_back_the_exact_table(read, seed):
    frame, pick = table(seed), random.Random(seed).choice
    text = frame.to_csv(
        index=False,
        sep=pick(",;\t|"),
        decimal=pick(".,"),
        na_rep=pick(["", "NA", "#N/A"]),
        date_format=pick(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y"]),
        lineterminator=pick(["\n", "\r\n"]),
    )
    result = read((pick(["", "A title\n\n"]) + text).encode(pick(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))).frame
    pd.testing.assert_frame_equal(result.astype({"group": "str"}), frame, check_exact=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_any_bytes_give_a_table_or_a_refusal(read, seed):
    rng, outcomes = random.Random(seed), [Outcomes(*REFUSALS) for _ in range(3)]
    for attempt in range(90):
        if attempt % 3 == 0:
            content = "".join(rng.choices(PIECES, k=rng.randrange(40))).encode()
        elif attempt % 3 == 1:
            pool = ["".join(rng.choices(PIECES[12:], k=rng.choice([0, 1, 1, 1, 2]))) for _ in range(4)]
            content = "\n".join(["x\ty", *("\t".join(rng.choices(pool, k=2)) for _ in range(rng.randrange(9)))])
        else:
            frame = table(attempt)
            content = bytearray(rng.choice([frame.to_csv().encode(), frame.to_parquet()]))
            for _ in range(3):
                content[rng.randrange(len(content))] = rng.randrange(256)
            content = bytes(content)
        with outcomes[attempt % 3].attempt():
            frame = read(content, rng.choice(OPTIONS)).frame
            assert frame.columns.is_unique
            assert isinstance(frame.index, pd.RangeIndex)
            assert frame.size
    jumbled, odd_cells, damaged = (each.share_taken for each in outcomes)
    assert jumbled > 0.25
    assert odd_cells > 0.6
    assert damaged > 0.15


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("extension", WRITERS)
def test_every_format_gives_back_the_values_that_were_written(tmp_path, extension, seed):
    frame = table(seed)
    rng, n = np.random.default_rng(seed), len(frame)
    frame["y"] = [float(f"{y:.15g}") for y in frame.y]  # A workbook keeps no more digits.
    frame["dose"] = rng.integers(1001, 9999, n) / 1000
    frame["id"] = [str(2**53 + step) for step in range(n)]
    frame["zip"] = rng.choice(["02134", "10001", "00501"], n)
    for name in ("group", "day", "id"):
        frame.loc[rng.integers(1, n - 1), name] = None
    WRITERS[extension](frame, path := tmp_path / f"table.{extension}")
    result = read_file(path).frame
    pd.testing.assert_frame_equal(result.astype(frame.dtypes), frame, check_exact=True)
    assert [result[name].dtype.kind for name in ("y", "day", "zip")] == ["f", "M", "O"]
    marked = read_file(path, {"missing.dose": f"{frame.dose[0]:.4f}", "missing.group": "x;y"}).frame
    assert marked.dose.isna().equals(frame.dose == frame.dose[0])
    assert marked.group.isna().equals(frame.group.isna() | (frame.group == "x;y"))
