"""The way from a specification to a fit."""

from slopewise.stats.mixed.fit import MixedFit
from slopewise.stats.model.frame import ModelFrame, build_frame
from slopewise.stats.model.least_squares import LeastSquaresFit
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.table import Table


def fit_frame(model: ModelSpec, frame: ModelFrame) -> Fit:
    """The one place that chooses how a model is fitted."""
    return (MixedFit if frame.random else LeastSquaresFit)(model, frame, fit_frame)


def fit_model(table: Table, model: ModelSpec) -> Fit:
    return fit_frame(model, build_frame(table, model))
