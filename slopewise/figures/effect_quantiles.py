"""A normal quantile plot of the groups' effects in a mixed model."""

import numpy as np
from scipy.special import ndtri

from slopewise.figures.frame import figure, inert
from slopewise.figures.marks import labels
from slopewise.figures.residuals import normal_envelope, plotting_positions
from slopewise.figures.theme import ACCENT, Figure
from slopewise.stats.diagnostics.unusual_groups import Effects

_MOST_POINTS, _TAIL = 200, 30


def effect_quantiles(effects: Effects) -> Figure:
    """The furthest group is named. Of very many groups, the tails are all drawn, and the middle is thinned."""
    values = effects.standardised
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    count = len(order)
    ranks = np.arange(count)
    ranks = ranks[(ranks % -(-count // _MOST_POINTS) == 0) | (np.minimum(ranks, ranks[::-1]) < _TAIL)]
    xs, ys = ndtri(plotting_positions(ranks, count)), values[order[ranks]]
    names = [effects.grouping.category.levels[code] for code in order[ranks]]
    traces, x, y = normal_envelope(count, "Std. effect", ys)
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": x.place(xs),
        "y": y.place(ys),
        "marker": {"color": ACCENT, "size": 7},
        "text": list(map(inert, names)),
        "hovertemplate": f"%{{text}}{y.hover('y')}<extra></extra>",
        "showlegend": False,
        "meta": "points",
    }
    worst = int(np.abs(ys).argmax())
    return figure([*traces, points, labels([xs[worst]], [ys[worst]], [names[worst]], x, y)], x, y)
