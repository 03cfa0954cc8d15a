"""Each group's effect with its interval, in rising order: a caterpillar plot."""

import numpy as np
import pandas as pd

from slopewise.figures.frame import Axis, figure, inert
from slopewise.figures.marks import estimates, labels, level_line, line, segments
from slopewise.figures.theme import ACCENT, FAINT, Figure, Style

MOST_NAMED = 30
MOST_DRAWN = 2000
_LONGEST_NAME = 18


def caterpillar(effects: pd.DataFrame, group: str, title: str) -> Figure:
    """`effects` has a row a group: `level`, `estimate`, `conf_low` and `conf_high`."""
    count = len(effects)
    ranks = np.linspace(0, count - 1, min(count, MOST_DRAWN)).round().astype(int)
    drawn = effects.sort_values("estimate", kind="stable").iloc[ranks]
    names = list(map(str, drawn["level"]))
    middle, low, high = (drawn[column].to_numpy() for column in ("estimate", "conf_low", "conf_high"))
    y = Axis.around(title, low, high, middle).symmetric()
    if count <= MOST_NAMED:
        x = Axis.of_levels(group, names)
        marks = estimates(ranks, middle, low, high, x, y, Style(ACCENT), names)
        marks["marker"]["size"] = 8
        marks["error_y"] |= {"thickness": 1.5, "width": 0}
        plot = figure([level_line(0, x, y), marks], x, y)
        if count * x.tick_characters > 44:
            plot["layout"]["xaxis"] |= {"tickangle": -60, "ticktext": [inert(name, _LONGEST_NAME) for name in names]}
            plot["layout"]["margin"]["b"] = 40 + 5.5 * min(x.tick_characters, _LONGEST_NAME)
        return plot
    x = Axis.around(f"{group}, in order of effect", [1, count], pad=0.04)
    hover = {"text": list(map(inert, names)), "hovertemplate": f"%{{text}}{y.hover('y')}<extra></extra>"}
    ends = labels([1, count], middle[[0, -1]].tolist(), [names[0], names[-1]], x, y)
    through = line(ranks + 1, middle, x, y, ACCENT) | hover | {"hoverinfo": "all"}
    return figure([segments(ranks + 1, low, high, x, y, FAINT), level_line(0, x, y), through, ends], x, y)
