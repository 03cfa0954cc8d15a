"""A search's path, and what it finds by luck."""

from collections.abc import Sequence

import numpy as np

from slopewise.figures.frame import Axis, figure, inert
from slopewise.figures.marks import labels, line
from slopewise.figures.theme import ACCENT, FAINT, PAPER, POINT, Figure, Trace, faded

_MOST_NAMED_STEPS = 14
_UPRIGHT_CHARACTERS = 42


def _dots(xs: Sequence[float], ys: Sequence[float], names: Sequence[str], x: Axis, y: Axis, **marker: object) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x.place(xs),
        "y": y.place(ys),
        "text": [inert(name) for name in names],
        "hovertemplate": f"<b>%{{text}}</b>{y.hover('y') if y.title else x.hover('x')}<extra></extra>",
        "marker": marker,
        "showlegend": False,
        "meta": "points",
    }


def path_plot(
    steps: Sequence[Sequence[tuple[str, float]]], ticks: Sequence[str], best: int, x_title: str, y_title: str
) -> Figure:
    """Each step holds its candidates' names and scores, with the winner first. `best` is the chosen step."""
    few = len(steps) <= _MOST_NAMED_STEPS
    x = Axis.of_levels(x_title, ticks) if few else Axis.around(x_title or "Step", [0, len(steps) - 1], pad=0.03)
    losers = [(number, score, name) for number, step in enumerate(steps) for name, score in step[1:]]
    at, scores, names = zip(*losers, strict=True) if losers else ((), (), ())
    winners, places = [step[0][1] for step in steps], list(range(len(steps)))
    y = Axis.around(y_title, winners, scores, pad=0.07)
    traces = [
        _dots(at, scores, names, x, y, color=faded(POINT, 0.4), size=6),
        line(places, winners, x, y, ACCENT, width=2),
        _dots(places, winners, [step[0][0] for step in steps], x, y, color=ACCENT, size=8),
        _dots(
            [best],
            [winners[best]],
            ["Chosen"],
            x,
            y,
            color=ACCENT,
            size=17,
            symbol="star",
            line={"color": PAPER, "width": 1},
        ),
    ]
    plot = figure(traces, x, y)
    if few and len(ticks) * x.tick_characters > _UPRIGHT_CHARACTERS:
        plot["layout"]["xaxis"] |= {"tickangle": -40, "ticktext": [inert(tick, 14) for tick in ticks]}
        plot["layout"]["margin"]["b"] = 24 + 4 * min(x.tick_characters, 14)
    return plot


def shuffle_plot(shuffled: Sequence[float], real: float) -> Figure:
    """The R² of each search on a shuffled response, on one line with the real one."""
    x, y = Axis("R² of the chosen model", -0.03, 1.03), Axis("", -1, 1.5)
    heights = np.resize([-0.45, 0.15, -0.15, 0.45], len(shuffled)).tolist()
    traces = [
        _dots(shuffled, heights, ["Shuffled"] * len(shuffled), x, y, color=faded(POINT, 0.55), size=7),
        _dots([real], [0], ["Real response"], x, y, color=ACCENT, size=17, symbol="star"),
        labels([real], [1], ["real"], x, y, ACCENT) | {"textposition": "middle center"},
        line([x.low, x.high], [-1, -1], x, y, FAINT, width=1),
    ]
    plot = figure(traces, x, y)
    plot["layout"]["yaxis"]["visible"] = False
    plot["layout"]["margin"]["l"] = 10
    return plot
