"""What goes wrong only in tables that are wide, gappy or uneven."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.figures.model_plot import curves
from slopewise.figures.scene import NO_COLOUR, Scene
from slopewise.state import State
from slopewise.stats.diagnostics.added_variable import unused_columns
from slopewise.stats.model.facets import fit_facet
from slopewise.views import facets
from slopewise.views.fit.coefficients import coefficients_card, equation_card
from slopewise.views.kit.context import Context
from slopewise.views.select import view as select
from slopewise.views.select.request import Request
from slopewise.workspace import Workspace

RNG, N = np.random.default_rng(0), 400
WIDE = pd.DataFrame({"n": range(1, N + 1), "shop_id": RNG.integers(50, size=N)})
WIDE[[f"x{i}" for i in range(20)]] = RNG.normal(size=(N, 20))
WIDE["g"] = ["9E", *np.resize(["AA", "UA"], N - 1)]
WIDE["town"] = RNG.choice(list("abcdefghijkl"), N)
WIDE["sold on"] = pd.date_range("2020-01-01", periods=N)
WIDE["x1"] += 10 * (WIDE.g == "UA")
WIDE["y"] = WIDE.x0 + WIDE.x1 + RNG.normal(size=N)


def context(**keys):
    return Context(Workspace({"wide": WIDE}), State.of({"data": "wide", **keys}))


def test_a_search_skips_ids_and_offers_the_columns_that_it_did_not_reach():
    request = Request(context(formula="y ~ x0"))
    assert request.terms == tuple(f"x{i}" for i in range(15))
    assert request.wider == [*(f"x{i}" for i in range(20)), "g", "town", "`sold on`"]
    assert not Request(context(formula="y ~ x0", candidate=request.wider)).wider


def test_a_column_with_gaps_tracks_only_the_rows_that_it_has():
    residuals = sw.fit("y ~ x0", WIDE).residuals
    data = WIDE[["y", "x0"]].assign(rare=pd.Series(np.where(residuals > 0, "up", "down"))[:20])
    assert unused_columns(sw.fit("y ~ x0", data))["rare"] == pytest.approx(20 / N, abs=0.015)


def test_each_panel_has_its_line_among_its_own_points():
    pooled = sw.fit("y ~ x0 + x1", WIDE)
    for level in ("AA", "UA"):
        facet = fit_facet(pooled, pooled.frame.column("g"), level)
        (curve,) = curves(Scene.of(pooled, "x0", NO_COLOUR), "none", facet.fit, facet.rows)
        assert np.interp(0, curve.track.at, curve.band.fit) == pytest.approx(WIDE.y[facet.rows].mean(), abs=0.4)


def test_side_by_side_shows_slopes_first_and_refusals_below():
    listing, refusal = facets.cards(context(formula="y ~ town + x0", by="g"))[1].blocks
    assert "<code>x0</code>" in listing.header
    assert listing.rows[0][0] == "<strong>9E</strong>"
    assert "has no fit" in refusal.text


def test_many_groups_get_a_few_equations_and_dates_their_origin():
    shown = context(formula="y ~ `sold on` + town")
    rows = equation_card(shown).blocks[0].rows
    assert len(rows) == 3
    assert rows[0][1].endswith("× sold on</code>")
    assert "days since 1 January 1970" in coefficients_card(shown).blocks[-1].text


def test_a_response_that_was_computed_from_other_columns_is_said_to_be():
    data = WIDE[["x0", "x1", "x2"]].assign(total=WIDE.x0 + WIDE.x1)
    shown = Context(Workspace({"sums": data}), State.of({"data": "sums", "formula": "total ~ x0 + x1 + x2"}))
    assert "probably computed" in select.result_card(shown).blocks[-1].text
    assert "e−" not in str(select.error_card(shown))
    verdict = sw.compare(shown.fit, shown.fit.refit(formula="total ~ x0")).attrs["verdict"]
    assert verdict.startswith("total ~ x0 + x1 + x2 fits exactly.")
    assert equation_card(shown).blocks[0].rows == [["<code>total = 0 + 1.000 × x0 + 1.000 × x1 + 0 × x2</code>"]]
    assert "goes with no change in total." in sw.explain(shown.fit)[2]
    shifts = sw.compare(shown.fit.refit(formula="total ~ x0 + x2"), shown.fit).attrs["notes"]
    assert "e−" not in " ".join(shifts)


def test_one_model_written_in_two_ways_differs_by_nothing():
    table = sw.compare(sw.fit("y ~ x0 + x1", WIDE), sw.fit("y ~ I(x0 + x1) + x1", WIDE))
    assert table["cv_difference"].tolist() == table["cv_difference_se"].tolist() == [0, 0]
