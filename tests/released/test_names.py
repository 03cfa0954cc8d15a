"""The names that the released docs give keep working. Never edit one to make it pass."""

import json
from pathlib import Path

import pandas as pd
import pytest

import slopewise as sw
from slopewise.cli import main
from slopewise.server.settings import Settings


def lacking(names, found):
    return set(names.split()) - set(found)


@pytest.fixture(scope="module")
def cars():
    return sw.load("mtcars")


@pytest.fixture(scope="module")
def fit(cars):
    return sw.fit("mpg ~ wt + hp", cars)


def test_the_package():
    names = "Finding Fit Fix SlopewiseError check compare explain explore fit load plots predict prepare report select"
    assert all(callable(getattr(sw, name)) for name in names.split())


def test_a_fit(fit):
    new = pd.DataFrame({"wt": [3], "hp": [150]})
    assert isinstance(fit, sw.Fit)
    assert not lacking("term estimate std_error statistic p_value conf_low conf_high", fit.tidy())
    assert not lacking("r_squared adj_r_squared sigma statistic p_value df log_lik aic bic", fit.glance())
    assert not lacking("deviance df_residual nobs", fit.glance())
    assert not lacking("fitted resid hat std_resid student_resid cooks_d", fit.augment())
    for kind in (1, 2):
        assert not lacking("term df sum_sq statistic p_value", fit.anova(type=kind))
    for interval in ("confidence", "prediction"):
        assert not lacking("fit lower upper", fit.predict(new, interval=interval, level=0.9))
    columns = "fit mean conf_low conf_high pred_low pred_high leverage extrapolation problem"
    assert not lacking(columns, sw.predict(fit, new, level=0.9))


def test_a_refit_takes_each_change(fit, cars):
    changes = {"where": "cyl > 4", "weights": "gear", "se": "HC3"}
    refitted = fit.refit(formula="log(mpg) ~ wt", exclude=(0,), **changes)
    pd.testing.assert_frame_equal(refitted.tidy(), sw.fit("log(mpg) ~ wt", cars.iloc[1:], **changes).tidy())


def test_findings(cars):
    line = sw.fit("mpg ~ wt", cars)
    findings = sw.check(line)
    checks = "curvature interaction unequal_variance non_normal outliers influence dependence collinearity"
    assert not lacking(f"{checks} too_few_rows aliased response_kind", (finding.check for finding in findings))
    first = findings[0]
    assert not lacking("check status title message rows positions fixes folded_under as_dict", dir(first))
    assert (first.status, findings[-1].status) == ("concern", "clear")
    assert first.fixes[0].label
    assert sw.explain(line.refit(**first.fixes[0].changes)) != sw.explain(line)


def test_a_comparison(fit):
    table = sw.compare(fit.refit(formula="mpg ~ wt"), fit)
    assert not lacking("formula nobs coefficients r_squared adj_r_squared sigma aic bic cv_rmse cv_difference", table)
    assert not lacking("cv_difference_se tested_against df statistic p_value preferred note", table)
    assert not lacking("verdict notes", table.attrs)


@pytest.mark.parametrize(
    ("direction", "criterion"), [("forward", "adj_r_squared"), ("backward", "aic"), ("both", "bic"), ("all", "cv")]
)
def test_a_search(fit, direction, criterion):
    found = sw.select(fit, direction=direction, criterion=criterion, candidates=["wt", "hp", "drat"], keep=["drat"])
    assert {"wt", "drat"} <= set(found.best.tidy()["term"])
    assert len(found.steps) >= len(found.path) > 0
    assert not lacking("survival shuffled honest_rmse naive_rmse", dir(found.luck))


def test_plots(fit):
    names = "model residuals histogram qq scale-location leverage by-predictor:wt partial:wt added:wt unused-0 unused-2"
    assert not lacking(names, sw.plots(fit))


@pytest.mark.parametrize("name", ["cars.html", "cars.py", "cars.R"])
def test_reports(fit, tmp_path, name):
    assert tmp_path / name in map(Path, sw.report(fit, tmp_path / name))
    assert "wt" in (tmp_path / name).read_text(encoding="utf-8")


def test_functions_in_formulas_and_filters(cars):
    terms = [f"{name}(wt)" for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "cbrt", "abs", "center")]
    terms += ["scale(wt)", "I(1/wt)", "I(wt > 3)", "poly(wt, 3)", "poly(wt, 3, raw = TRUE)", "factor(cyl)"]
    terms += ['relevel(factor(cyl), ref = "6")', "cut(wt, 3)", "cut(wt, c(0, 3, Inf))", "0 + wt", "wt - 1"]
    terms += ["(wt + hp + qsec)^2 - wt:hp", "factor(am) / wt", "`wt`", "."]
    for term in terms:
        assert sw.fit(f"mpg ~ {term}", cars, where="cyl %in% c(4, 6) & !is.na(wt) | !is.finite(hp)").nobs == 18, term


def test_steps(cars):
    steps = "filter(hp < 300)", "compute(z = 2 * am)", "summarise(n = count(), z = sum(z), by = gear)"
    assert sw.prepare(cars, *steps, "top(gear, 1, by = z)").to_dict("records") == [{"gear": 4, "n": 12, "z": 16}]


READING = {
    "kind.x": "number category text",
    "decimal": ". ,",
    "dates": "dmy mdy ymd",
    "missing": "-999|n.d. blank",
    "levels": "merge exact",
    "decimal.x": ",",
    "merged": "fill blank",
    "header": "1 none",
    "separator": "comma semicolon tab bar space none",
    "encoding": "cp1250 shift_jis",
    "quotes": "pair plain",
    **dict.fromkeys(("units", "empty", "repeats", "footnotes", "totals", "uneven"), "skip keep"),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("option", READING)
def test_reading_options(tmp_path, option):
    (tmp_path / "sales.csv").write_text("x,y\n1,2\n2,5\n4,6\n")
    for value in READING[option].split():
        assert len(sw.load(tmp_path / "sales.csv", **{option: value})) == 3 + (option == "header" and value == "none")


def test_the_command_line(tmp_path, capsys):
    model = ["mtcars", "mpg ~ wt", "--where", "hp > 100", "--weights", "gear", "--se", "HC3", "--read", "kind.am=text"]
    assert not main(["fit", *model, "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert not lacking("tidy glance findings", printed)
    assert printed["glance"]["nobs"] == 23
    assert not main(["report", *model, "-o", str(tmp_path / "cars.R")])
    assert (tmp_path / "cars-data.csv").exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SLOPEWISE_DATA_FOLDER", "store"),
        ("SLOPEWISE_PUBLISH", "sales.csv"),
        ("SLOPEWISE_REQUIRE_KEY", "off"),
        ("SLOPEWISE_LOCAL_ACCESS", "off"),
        ("SLOPEWISE_PREFIX", "/stats/"),
        ("SLOPEWISE_ALLOWED_HOSTS", "stats.example.org,example.org"),
        ("SLOPEWISE_STORE_SIZE", "2GB"),
        ("SLOPEWISE_FRAME_ANCESTORS", "https://example.org"),
    ],
)
def test_a_setting_is_read(name, value):
    assert Settings.from_environment({name: value}) != Settings.from_environment({})
