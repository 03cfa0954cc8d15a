"""A mixed model, made from the rail."""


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
