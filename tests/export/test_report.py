import re

import numpy as np
import pandas as pd
import pytest
from plotly.graph_objects import Figure

import slopewise as sw
from slopewise.export.pictures import slide_json
from slopewise.export.printed import built
from slopewise.export.report import report_html
from slopewise.version import VERSION
from slopewise.views import VIEWS
from slopewise.views.kit.blocks import Chart, flatten
from slopewise.views.shell.screen import view_of
from tests.export.analyses import ANALYSES, opened


def article(html):
    return re.search(r"<article>.*</article>", html.decode(), re.DOTALL).group()


@pytest.mark.parametrize("name", ["intercept only", "weights and HC3", "dates", "awkward names", "summarised"])
def test_every_card_is_drawn_and_nothing_is_left_to_click(name):
    text = article(report_html(opened(ANALYSES[name])))
    assert 'id="coefficients"' in text
    assert not re.search(r"<(a|button|input|script)\b|notice error", text)


def test_the_report_tells_the_whole_story():
    settings = {"data": "mtcars", "formula": "mpg ~ wt", "step": "filter(hp < 300)", "where": "wt > 2"}
    text = article(report_html(opened(settings | {"exclude": "17,18", "pin": "mpg ~ wt + hp"})))
    expected = ["Henderson", "Keep the rows where hp &lt; 300", "Chrysler Imperial (row 17), Fiat 128 (row 18)"]
    expected += ["Outside the filter", "25 of 31", "In words", "Every check", "mpg ~ wt + hp", f"Slopewise {VERSION}"]
    assert [part for part in expected if part not in text] == []


def test_a_fit_from_python_is_reported_as_it_is(bundled, tmp_path):
    fit = sw.fit("mpg ~ wt + hp + qsec", bundled("mtcars")).refit(exclude=(16,))
    (path,) = sw.report(sw.select(fit).best, tmp_path / "cars.HTML")
    text = article(path.read_bytes())
    assert "Chrysler Imperial (row 17)" in text
    assert "(optimistic)" in text


def test_an_exact_fit_has_a_report(tmp_path):
    (path,) = sw.report(sw.fit("y ~ x", pd.DataFrame({"x": [1, 2, 3], "y": [2, 4, 6]})), tmp_path / "exact.html")
    assert "The fit is exact" in article(path.read_bytes())


def test_a_report_on_a_million_rows_stays_under_8_mb(tmp_path):
    rng, n = np.random.default_rng(1), 1_000_000
    data = pd.DataFrame(
        {"x": rng.normal(size=n), "z": rng.lognormal(size=n), "g": pd.Categorical(rng.integers(0, 6, n))}
    )
    (path,) = sw.report(sw.fit("y ~ x * g + z", data.assign(y=data.x + rng.standard_t(6, n))), tmp_path / "big.html")
    assert path.stat().st_size < 8_000_000


@pytest.mark.parametrize(("name", "cause"), [("a.pdf", "has to end in"), ("absent/a.html", "Cannot write")])
def test_a_bad_path_is_refused(bundled, tmp_path, name, cause):
    with pytest.raises(sw.SlopewiseError, match=cause):
        sw.report(sw.fit("mpg ~ wt", bundled("mtcars")), tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_plots_are_plotly_figures_with_titles_and_legends(bundled):
    plots = sw.plots(sw.fit("hwy ~ displ + drv", bundled("mpg")))
    assert {"model", "residuals", "histogram", "qq", "leverage", "partial:displ", "added:drv"} <= set(plots)
    assert all(isinstance(plot, Figure) and plot.layout.title.text for plot in plots.values())
    legends = {name: [trace.name for trace in plot.data if trace.showlegend] for name, plot in plots.items()}
    assert legends["model"] == legends["residuals"] == ["four-wheel", "front", "rear"]
    assert legends["qq"] == []


def test_plots_have_named_points_up_to_2000_rows_and_then_an_image_of_a_fixed_size(bundled):
    cars = bundled("mpg")
    plots = sw.plots(sw.fit("hwy ~ displ + drv", cars))
    assert not any(plot.layout.images for plot in plots.values())
    drawn = next(trace for trace in plots["model"].data if trace.meta == "points")
    assert (list(drawn.x), list(drawn.y)) == (list(cars.displ), list(cars.hwy))
    assert (drawn.text[0], len(set(drawn.marker.color))) == ("a4 · front", 3)
    layout = sw.plots(sw.fit("hwy ~ displ", cars.loc[cars.index.repeat(9)]))["model"].layout
    assert (len(layout.images), layout.width, layout.height) == (1, 900, 450)


@pytest.mark.parametrize("view", [view.key for view in VIEWS if view.tab and view.key != "data"])
def test_every_chart_of_a_view_can_go_on_a_slide(view):
    settings = {"data": "mpg", "view": view}
    context = opened(settings)
    blocks = (block for card in built(context, view_of(context).cards(context)) for block in flatten(card.blocks))
    keys = [block.key for block in blocks if isinstance(block, Chart)]
    assert keys
    for key in keys:
        context.state = context.state.changed({"chart": key})
        assert b'"width":1280' in slide_json(context)


@pytest.mark.parametrize("steps", [(), ("summarise(y = sum(y), by = x)",)])
def test_a_report_from_python_tells_how_the_file_was_read(tmp_path, steps):
    (tmp_path / "sales.csv").write_text("shop,x,y\na,1,2\nb,2,5\nc,3,5\nd,4,9\nTotal,10,21\n")
    with pytest.warns(sw.ReadingWarning):
        table = sw.prepare(sw.load(tmp_path / "sales.csv"), *steps)
    (path,) = sw.report(sw.fit("y ~ x", table), tmp_path / "sales.html")
    assert "Skipped row 6" in article(path.read_bytes())


def test_a_table_on_paper_keeps_its_names_and_loses_its_actions(bundled, tmp_path):
    (path,) = sw.report(sw.fit("mpg ~ wt", bundled("mtcars")), tmp_path / "report.html")
    table = path.read_text(encoding="utf-8").partition('id="influential"')[2].partition("</table>")[0]
    assert "Chrysler Imperial" in table
    assert "Leave out" not in table and "<a " not in table
