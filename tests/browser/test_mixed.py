"""A mixed model, made from the rail."""

from tests.browser.test_own_files import upload
from tests.views.grouped_tables import crossed


def test_from_a_grouping_to_a_prediction_for_one_group(app):
    app.open(data="sleepstudy")
    app.pick("Grouped by", "Subject")
    app.choose("Allow for the groups by", "Slopes")
    assert app.formula == "Reaction ~ Days + (Days | Subject)"
    assert "72%" in app.text("#groups-differ")
    assert len(app.figure("group-effects-1")["data"][-1]["y"]) == 18
    app.follow("Predict")
    assert "For a new Subject" in app.text("#prediction")
    app.pick("Subject", "308")
    assert app.text("#predicted") == "332 ms"
    app.choose("Allow for the groups by", "Errors")
    assert (app.formula, app.text("#groups")) == ("Reaction ~ Days", "18")


def test_from_an_upload_to_a_mixed_model_by_clicking(visitor, tmp_path):
    app = visitor(width=1280, height=720)
    crossed()[["person", "age", "x", "half", "y"]].to_csv(tmp_path / "trial.csv", index=False)
    upload(app.open(), tmp_path / "trial.csv")
    assert app.formula == "y ~ x"
    assert "Rows with the same person are alike" in app.text("#findings")
    assert app.follow("Group by person", "#findings").text("#groups") == "40"
    assert "The model allows for" in app.text("#findings")
    app.pick("Predictors", "age", "half")
    for way, term in (("Intercepts", "(1 | person)"), ("Slopes", "(x | person)"), ("Errors", "half")):
        assert app.choose("Allow for the groups by", way).formula.endswith(term)
        assert app.page.eval_on_selector("#rail", "rail => rail.scrollHeight <= rail.clientHeight"), way
    assert app.choose("Allow for the groups by", "Slopes").pick("Slopes on", "half").formula.endswith("half | person)")
    app.type_formula("y ~ x + half + (1 | person/half)")
    assert app.page.eval_on_selector("#rail", "rail => rail.scrollHeight <= rail.clientHeight")
    app.choose("Allow for the groups by", "Errors")
    slopes = app.type_formula("y ~ age").field("Allow for the groups by").locator("label", has_text="Slopes")
    assert slopes.locator("input").is_disabled()
    assert "No predictor varies within a person" in slopes.evaluate("label => label.outerHTML")
