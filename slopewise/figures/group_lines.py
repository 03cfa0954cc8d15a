"""Each group's own line in a mixed model, to go behind the population's."""

from dataclasses import dataclass

import numpy as np

from slopewise.figures.frame import Axis
from slopewise.figures.marks import line
from slopewise.figures.scene import Scene
from slopewise.figures.theme import INK, POINT, Trace, faded
from slopewise.stats.model.grouping import Grouping
from slopewise.stats.model.profile import CategoryPredictor, NumberPredictor, Setting
from slopewise.stats.predict.prediction import means_at

MOST_LINES = 60
_STEPS = 24
# A thin line is lost in a dense cloud of its own colour.
_MOST_ROWS_FOR_COLOUR = 2000


@dataclass(frozen=True, eq=False)
class _Path:
    """One group's rows of one colour. `along` holds values of x, or places among its strips."""

    group: int
    colour: int
    along: np.ndarray


def group_lines(scene: Scene, x: Axis, y: Axis) -> list[Trace]:
    """A line covers its group's own rows. Where those have one value of x, it is a short dash."""
    grouping = scene.fit.frame.grouping
    if not (grouping and scene.fit.formula.random and (paths := _paths(scene, grouping))):
        return []
    heights = np.split(_heights(scene, grouping, paths), np.cumsum([len(path.along) for path in paths[:-1]], dtype=int))
    reach = 0.3 / max(len(scene.colour_values), 1) if x.ticks else 0.012 * (x.high - x.low)
    by_colour: dict[int, list[np.ndarray]] = {}
    for path, ys in zip(paths, heights, strict=True):
        xs = (
            scene.along_x(path.along) if isinstance(scene.x, NumberPredictor) else path.along + scene.dodge(path.colour)
        )
        if np.ptp(path.along) == 0:
            xs, ys = xs[0] + reach * np.array([-1, 1]), ys[[0, 0]]
        by_colour.setdefault(path.colour, []).append(np.array([[*xs, np.nan], [*ys, np.nan]]))
    colours = [style.colour for style in scene.groups.styles] if scene.groups else [POINT]
    if scene.fit.nobs > _MOST_ROWS_FOR_COLOUR:
        colours = [INK] * len(colours)
    joined = [(colours[colour], np.concatenate(pieces, axis=1)) for colour, pieces in by_colour.items()]
    return [line(xs, ys, x, y, faded(colour, 0.45), width=1) for colour, (xs, ys) in joined]


def _drawn_groups(scene: Scene, grouping: Grouping) -> np.ndarray:
    """Of too many, some that are evenly spaced in the order of their effects, with both extremes."""
    effects = scene.fit.group_effects()
    first = effects.estimate[effects.group == grouping.name].to_numpy()[: grouping.count]
    return np.argsort(first)[np.linspace(0, len(first) - 1, min(len(first), MOST_LINES)).round().astype(int)]


def _paths(scene: Scene, grouping: Grouping) -> list[_Path]:
    is_drawn = np.zeros(grouping.count, dtype=bool)
    is_drawn[_drawn_groups(scene, grouping)] = True
    rows = np.flatnonzero(is_drawn[grouping.category.codes])
    colours = scene.groups.codes[rows] if scene.groups else np.zeros(len(rows), dtype=int)
    if isinstance(scene.x, CategoryPredictor):
        codes = scene.x.category.take(rows).recode(scene.strips).codes
        along = np.where(codes < 0, np.nan, codes)
    else:
        along = scene.x.values[rows] if scene.x else np.zeros(len(rows))
    shown, width = (colours >= 0) & ~np.isnan(along), max(len(scene.colour_values), 1)
    cells = (grouping.category.codes[rows].astype(np.int64) * width + colours)[shown]
    order = np.argsort(cells, kind="stable")
    found, starts = np.unique(cells[order], return_index=True)
    is_number = isinstance(scene.x, NumberPredictor)
    return [
        _Path(cell // width, cell % width, np.linspace(own.min(), own.max(), _STEPS) if is_number else np.unique(own))
        for cell, own in zip(found.tolist(), np.split(along[shown][order], starts[1:]), strict=False)
    ]


def _heights(scene: Scene, grouping: Grouping, paths: list[_Path]) -> np.ndarray:
    fit, lengths = scene.fit, [len(path.along) for path in paths]
    along = np.concatenate([path.along for path in paths])
    settings: dict[str, Setting] = {}
    if scene.x:
        settings[scene.x.name] = np.array(scene.strips, dtype=object)[along.astype(int)] if scene.strips else along
    if scene.colour:
        values = np.array(scene.colour_values, dtype=object)
        settings[scene.colour.name] = values[np.repeat([path.colour for path in paths], lengths)]
    levels = np.array(grouping.category.levels, dtype=object)[np.repeat([path.group for path in paths], lengths)]
    return scene.along_y(means_at(fit, fit.profile.rows(settings, groups={grouping.name: levels})))
