"""The Select view, as a user works it."""

KART = {"data": "mariokart", "where": "total_pr < 80", "view": "select"}
FIVE = ["wheels", "cond", "start_pr", "n_bids", "duration"]


def changes(app):
    return [row[0] for row in app.table("#path")[1:]]


def test_the_mario_kart_search_shows_its_work_and_its_luck(app):
    app.open(**KART, candidate=FIVE)
    assert changes(app) == [f"+ {term}" for term in FIVE]
    assert app.table("#path")[-1][1:5] == ["0.770", "0.761", "829.1", "849.7"]
    winners = app.page.locator("#working .winner").all_inner_texts()
    assert winners == ["0.6390", "0.7124", "0.7524", "0.7587", "0.7615", "0.7615"]
    assert [cell.strip() for cell in app.table("#survival")[0]] == ["wheels", "100%"]
    assert "beyond all of them" in app.text("#shuffled")
    assert 4 < float(app.text("#honest-error").removeprefix("$")) < 5.5
    assert changes(app.choose("By", "BIC")) == [f"+ {term}" for term in FIVE[:3]]
    assert changes(app.choose("Search", "Backward")) == ["− duration", "− n_bids"]
    assert changes(app.pick("Must stay", "n_bids")) == ["− duration"]


def test_an_adopted_model_is_marked_as_optimistic(app):
    app.open(**KART, direction="all", criterion="bic", candidate=FIVE).follow("Adopt this model")
    assert app.formula == "total_pr ~ wheels + cond + start_pr"
    assert "optimistic" in app.text("#coefficients")
    app.back().page.locator("#path").get_by_role("link", name="Adopt").nth(1).click()
    assert app.settle().formula == "total_pr ~ wheels"


def test_candidates_can_be_chosen_and_rows_are_fixed_first(app):
    app.open(data="penguins", view="select").pick("Candidates", "sex", "year")
    assert changes(app) == ["+ sex"]
    assert "the 333 rows" in app.text("#selection")


def test_too_large_a_search_is_refused_and_the_controls_stay(app):
    app.open(
        data="diamonds", formula="price ~ (carat + depth + table + x + y + z + cut)^2", view="select", direction="all"
    )
    assert "28 terms have 268,435,456 subsets" in app.text()
    assert changes(app.choose("Search", "Forward"))[0] == "+ carat"
