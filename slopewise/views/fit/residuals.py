"""The Fit view's residual panels. The model's family chooses among them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from slopewise.figures.cloud import Groups, Plotted
from slopewise.figures.residuals import normal_qq, residual_histogram, residuals_vs_fitted
from slopewise.figures.scene import Scene
from slopewise.figures.theme import Figure
from slopewise.stats.linalg.row_blocks import together
from slopewise.stats.model.protocol import Fit
from slopewise.views.kit.blocks import Card, Chart, Text


@dataclass(frozen=True)
class ResidualPlot:
    title: str
    hint: str
    draw: Callable[[Fit, Plotted, Groups | None], Figure]


RESIDUAL_PLOTS = {
    "residuals": ResidualPlot("Residuals vs fitted", "Look for a curve or a funnel", residuals_vs_fitted),
    "histogram": ResidualPlot(
        "Residual histogram", "Look for skew or a second peak", lambda fit, _rows, _groups: residual_histogram(fit)
    ),
    "qq": ResidualPlot("Normal Q-Q", "Look for runs outside the band", lambda fit, rows, _groups: normal_qq(fit, rows)),
}


def residual_cards(fit: Fit, rows: Plotted, scene: Scene) -> list[Card]:
    if fit.exact:
        return [Card("Residuals", [Text("The model passes through every row, so there are no residuals to draw.")])]
    plots = {key: RESIDUAL_PLOTS[key] for key in fit.family.residual_plots}
    figures = together(fit.nobs, [partial(plot.draw, fit, rows, scene.groups) for plot in plots.values()])
    return [
        Card(plot.title, [Chart(key, figure, plot.title)], plot.hint, 12 // len(plots))
        for (key, plot), figure in zip(plots.items(), figures, strict=True)
    ]
