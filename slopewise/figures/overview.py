"""Pictures of a whole model, for one with more predictors than a plot has axes."""

from collections.abc import Sequence

from slopewise.figures.cloud import Plotted, cloud
from slopewise.figures.frame import Axis, figure
from slopewise.figures.marks import line
from slopewise.figures.model_plot import curve_traces, curves, y_axis
from slopewise.figures.panels import panel_grid
from slopewise.figures.scene import Scene
from slopewise.figures.theme import ACCENT, Figure


def observed_vs_predicted(scene: Scene, rows: Plotted) -> Figure:
    """Both axes have one range, so that the line of equality is the diagonal."""
    observed, predicted = scene.observed, scene.along_y(scene.fit.fitted)
    y = y_axis(scene, observed, [], predicted, title=f"Observed {scene.response_title}")
    x = Axis(f"Predicted {scene.response_title}", y.low, y.high)
    ends = [2 * y.low - y.high, 2 * y.high - y.low]
    return figure([*cloud(predicted, observed, x, y, rows, scene.groups), line(ends, ends, x, y, ACCENT)], x, y)


def predictor_panels(scenes: Sequence[Scene], rows: Plotted, interval: str) -> Figure:
    """A panel for each scene, all on one y axis, so that their rises can be compared."""
    found = [curves(scene, interval) for scene in scenes]
    spans = [y_axis(scene, scene.ys, own) for scene, own in zip(scenes, found, strict=True)]
    y = Axis(spans[0].title, min(span.low for span in spans), max(span.high for span in spans))
    panels = []
    for scene, own in zip(scenes, found, strict=True):
        x = scene.x_axis
        under, over = curve_traces(scene, own, x, y)
        panels.append((x.title, "", [*under, *cloud(scene.xs, scene.ys, x, y, rows, size=5), *over]))
    return panel_grid(panels, [scene.x_axis for scene in scenes], y)
