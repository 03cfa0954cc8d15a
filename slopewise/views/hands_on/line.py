"""Activities with one straight line. The server draws the points, and assets/sandbox.js whatever moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import orjson

from slopewise.errors import Remedy, SlopewiseError
from slopewise.explain.naming import axis_title
from slopewise.figures.cloud import Plotted, cloud
from slopewise.figures.frame import Axis, figure
from slopewise.formula.terms import write_formula
from slopewise.formula.tree import Name, Node, column_names
from slopewise.stats.model.covariance import CLASSICAL
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import Numbers
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Chart, Stat, Stats, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, element, join

_MOST_POINTS = 400


@dataclass(frozen=True, eq=False)
class _SimpleRegression:
    fit: Fit
    variable: Node
    xs: np.ndarray
    caveat: str

    @classmethod
    def of(cls, context: Context) -> _SimpleRegression:
        """The response on the first numeric predictor alone, unweighted, on the model's own rows."""
        frame, response = context.fit.frame, context.fit.formula.response
        numbers = [n for n, value in frame.values.items() if isinstance(value, Numbers) and value.values.ndim == 1]
        numbers += [Name(predictor.name) for predictor in context.fit.profile.numbers]
        if not numbers:
            spare = [name for name in context.table.of_kind("number") if name not in column_names(response)]
            remedies = [
                Remedy(f"Use {n}", {"formula": context.fit.formula.with_terms([str(Name(n))], intercept=True)})
                for n in spare[:4]
            ]
            raise SlopewiseError("This needs a numeric predictor, and the model has none.", remedies=remedies)
        formula = write_formula(response, [(numbers[0],)])
        fit = context.remember(
            "sandbox", lambda: context.fit.refit(frame.positions, formula=formula, weights="", se=CLASSICAL.name)
        )
        value = fit.frame.values[numbers[0]]
        if fit.rank < 2 or fit.df_residual < 1 or not isinstance(value, Numbers):
            raise SlopewiseError(f"This needs at least three rows, and more than one value of {numbers[0]}.")
        return cls(fit, numbers[0], value.values, _caveat(context.fit, fit))

    def cards(self, activity: str, title: str, hint: str, panel: Sequence[Block]) -> list[Card]:
        fit, xs, ys = self.fit, self.xs, self.fit.frame.y
        padding = 0.22 if activity == "point" else 0.08
        x = Axis.around(axis_title(fit.table, self.variable), xs, pad=padding)
        y = Axis.around(axis_title(fit.table, fit.formula.response), ys, pad=padding + 0.06)
        rows = Plotted.among(fit.table, fit.frame.positions, fit.residuals, fit.leverage, most=_MOST_POINTS)
        traces = [{k: v for k, v in t.items() if k != "customdata"} for t in cloud(xs, ys, x, y, rows)]
        dx, dy = xs - xs.mean(), ys - ys.mean()
        # Sufficient statistics (n, means, centred sums of products) give the browser any line's RSS over all rows.
        sums = {"n": fit.nobs, "x": xs.mean(), "y": ys.mean(), "xx": dx @ dx, "xy": dx @ dy, "yy": dy @ dy}
        setup = {
            "activity": activity,
            "sums": sums,
            "xs": xs[rows.drawn],
            "ys": ys[rows.drawn],
            "rows": fit.table.row_ids(rows.positions[rows.drawn]).tolist(),
        }
        data = orjson.dumps(setup, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        chart = Chart("sandbox", figure(traces, x, y, hovermode=False), f"{y.title} against {x.title}", "full")
        hidden_setup = Text(element("span", data_sandbox=data), "unseen")
        dense = ["All rows count in the sums, but only the most extreme have squares or can be moved."] * rows.dense
        remarks = [*filter(None, [self.caveat]), *dense]
        notes = [Text(join(*remarks, between=" "), "quiet")] if remarks else []
        return [Card(title, [chart, *notes], hint, 8), Card("", [*panel, hidden_setup], width=4, id="sandbox")]


def _caveat(model: Fit, line: Fit) -> str:
    """How the line differs from the model in the formula box, if it does."""
    changes = ["with an intercept"] * (not model.formula.intercept) + ["without weights"] * bool(model.model.weights)
    changes += ["without the groups"] * bool(model.formula.random)
    if not changes and model.formula.terms == line.formula.terms:
        return ""
    how = f", {' and '.join(changes)}" if changes else ""
    return join("This fits one predictor", how, ": ", code(line.formula.text), ".")


def _slider(name: str, label: str) -> Text:
    slider = element("input", type="range", name=name, min="0", max="1", step="0.001")
    return Text(element("label", element("span", label), element("output", id=f"live-{name}"), slider), "live-slider")


def _live_stats(*stats: tuple[str, str]) -> Stats:
    return Stats([Stat(label, "", id=f"live-{name}") for name, label in stats])


def _live_bars(*bars: tuple[str, str]) -> Text:
    drawn = (
        join(element("span", label), element("output", id=f"live-{name}"), element("i", id=f"bar-{name}"))
        for name, label in bars
    )
    return Text(join(*drawn), "live-bars")


def fit_it_yourself(context: Context) -> list[Card]:
    buttons = [Button("Least squares", primary=True, action="snap"), Button("Ten random lines", action="random")]
    panel: list[Block] = [
        _slider("intercept", "Intercept"),
        _slider("slope", "Slope"),
        _live_bars(("rss", "Your RSS"), ("least", "Least RSS")),
        _live_stats(("rmse", "your RMSE"), ("least-rmse", "least RMSE")),
        Buttons(buttons),
    ]
    return _SimpleRegression.of(context).cards("line", "Drag the line", "Make the squares small", panel)


def shrink_the_squares(context: Context) -> list[Card]:
    panel: list[Block] = [
        _slider("turn", "Mean to best line"),
        _live_bars(("total", "Total sum of squares"), ("rss", "Left by this line")),
        _live_stats(("share", "share removed"), ("r-squared", "R²")),
        Buttons([Button("Shrink", primary=True, action="snap"), Button("Back to the mean", action="reset")]),
    ]
    return _SimpleRegression.of(context).cards("squares", "R² as a picture", "The share of area that goes", panel)


def move_a_point(context: Context) -> list[Card]:
    panel: list[Block] = [
        _slider("across", "Across"),
        _slider("up", "Up"),
        _live_stats(
            ("slope", "slope"), ("first-slope", "slope before"), ("leverage", "leverage"), ("cook", "Cook's distance")
        ),
        Buttons([Button("Put it back", action="reset"), Button("Next point", action="next")]),
    ]
    return _SimpleRegression.of(context).cards("point", "Drag any point", "The dashed line is the fit before", panel)
