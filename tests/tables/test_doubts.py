import warnings

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.tables.first_model import first_formula
from slopewise.tables.table import Table

# As Eurostat exports a table: a colon for a gap, and letters for provisional and estimated values.
FLAGGED = "geo\t2022 \t2023 \nAT\t6.9 \t5.8 \nBE\t: \t6.5 \nBG\t11.3 \t10.2 p\n"
FLAGGED += "CY\t8.1 b\t: c\nCZ\t7.4 e\t6.5 \nDE\t4.4 \t4.1 \n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "cars.csv").write_text(text)
        return path

    return save


@pytest.fixture
def cars(saved):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"year": [*range(1990, 2029), "c. 2000"], "id": ["136A", *range(39)]})
    frame = frame.assign(cylinders=[*[4, 6, 8] * 13, "rotary"], wt=rng.normal(size=40), y=rng.normal(size=40))
    return saved(frame.assign(date=pd.date_range("2024-01-01", periods=20).repeat(2)).to_csv(index=False))


@pytest.fixture
def loaded(cars):
    with pytest.warns(sw.ReadingWarning, match='“rotary”.*kind.cylinders="number"'):
        return sw.load(cars)


def test_a_doubtful_column_troubles_no_model_that_leaves_it_out(loaded):
    assert loaded.cylinders.tolist()[-2:] == ["8", "rotary"]
    fit = sw.fit(first_formula(Table(loaded)), loaded)
    assert fit.nobs == 40
    assert len(sw.check(fit)) > 3
    assert sw.plots(fit)
    assert sw.fit("y ~ . - cylinders - id - year", loaded).formula.predictors == ("wt", "date")
    assert Table(loaded).numeric() == ["year", "id", "cylinders", "wt", "y"]


@pytest.mark.parametrize(
    "use",
    [
        lambda data: sw.fit("y ~ cylinders", data),
        lambda data: sw.fit("cylinders ~ wt", data),
        lambda data: sw.fit("y ~ . - id - year", data),
        lambda data: sw.fit("y ~ wt", data, where="cylinders > 4"),
        lambda data: sw.fit("y ~ wt", data, weights="cylinders"),
        lambda data: sw.prepare(data, "compute(half = cylinders / 2)"),
        lambda data: sw.prepare(data, "summarise(y = mean(y), by = c(cylinders))"),
        lambda data: sw.fit("y ~ cylinders", sw.prepare(data, "filter(wt > 0)")),
    ],
)
def test_using_it_asks(loaded, use):
    with pytest.raises(sw.Question, match=r'kind\.cylinders="number"') as asked:
        use(loaded)
    assert [answer.changes for answer in asked.value.remedies] == [
        {"read.kind.cylinders": "number"},
        {"read.kind.cylinders": "category"},
    ]


def test_giving_the_column_a_type_answers_the_question(loaded):
    assert sw.fit("y ~ cylinders", loaded.astype({"cylinders": "category"})).nobs == 40
    assert sw.fit("y ~ cylinders", loaded.assign(cylinders=pd.to_numeric(loaded.cylinders, errors="coerce"))).nobs == 39


def test_a_loaded_frame_can_be_saved_with_its_notes(loaded, tmp_path):
    loaded.to_parquet(tmp_path / "cars.parquet")
    assert pd.read_parquet(tmp_path / "cars.parquet").attrs == loaded.attrs


def test_a_doubtful_column_of_new_rows_is_read_as_the_model_has_it(loaded):
    fit = sw.fit("y ~ cylinders", loaded[:39].astype({"cylinders": float}))
    assert (sw.predict(fit, loaded)["problem"].str.contains("rotary")).tolist() == [False] * 39 + [True]


def test_one_answer_settles_the_flags_of_every_column(saved):
    with pytest.warns(sw.ReadingWarning), pytest.raises(sw.Question) as asked:
        first_formula(Table(sw.load(saved(FLAGGED))))
    assert asked.value.remedies[0].changes == {"read.flags": "skip"}
    frame = sw.load(saved(FLAGGED), flags="skip")
    np.testing.assert_array_equal(frame["2022"], [6.9, np.nan, 11.3, 8.1, 7.4, 4.4])
    np.testing.assert_array_equal(frame["2023"], [5.8, 6.5, 10.2, np.nan, 6.5, 4.1])
    fit = sw.fit("`2023` ~ `2022`", frame)
    assert fit.predict(pd.DataFrame({"2022": ["8 p", "8"]}))["fit"].nunique(dropna=False) == 1


def test_new_rows_take_the_scale_of_the_models_file(saved):
    with pytest.warns(sw.ReadingWarning, match="“12%” was read as 0.12"):
        fit = sw.fit("y ~ x", sw.load(saved("y,x\n1,0.1\n2,12%\n4,0.2\n5,0.3\n")))
    assert fit.predict(pd.DataFrame({"x": ["25%", "0.25"]}))["fit"].nunique(dropna=False) == 1


def test_load_keeps_every_note_and_warns_only_of_data_dropped_or_changed(saved):
    with warnings.catch_warnings(action="error"):
        assert len(sw.load(saved("y,x\n$1,NA\n$2,4\n$4,5\n")).attrs["notes"]) == 2
    with pytest.warns(sw.ReadingWarning, match='cars.csv: Skipped row 5 .*totals="keep"'):
        frame = sw.load(saved("g,x\na,1\nb,2\nc,4\nTotal,7\n"))
    assert frame.attrs["notes"][0].startswith("Skipped row 5")


@pytest.mark.parametrize("step", [1, 10**6])
@pytest.mark.parametrize("dtype", ["int64", "Int64", object])
def test_long_ids_are_levels_with_every_digit(step, dtype):
    ids = [2**60 + 1 + step * at for at in range(3)]
    fit = sw.fit("y ~ factor(id)", pd.DataFrame({"id": pd.Series(ids * 2, dtype=dtype), "y": [1, 2, 3, 2, 3, 5]}))
    assert fit.tidy()["term"].tolist()[1:] == [f"factor(id){each}" for each in ids[1:]]


def test_months_in_a_dataframe_keep_the_calendars_order():
    frame = pd.DataFrame({"m": ["Mar", "Feb", "Jan", "Apr"] * 2, "y": [1, 2, 3, 4, 2, 3, 5, 7]})
    assert sw.fit("y ~ m", frame).tidy()["term"].tolist()[1:] == ["mFeb", "mMar", "mApr"]
