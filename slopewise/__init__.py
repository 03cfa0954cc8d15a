"""Slopewise shows whether a linear model can be trusted, says why not, and offers the fix."""

from slopewise.api import check, compare, explore, fit, load, plots, predict, prepare, report, select
from slopewise.checks import Finding, Fix
from slopewise.errors import Question, ReadingWarning, SlopewiseError
from slopewise.explain.words import explain
from slopewise.stats.model.protocol import Fit

__all__ = [
    "Finding",
    "Fit",
    "Fix",
    "Question",
    "ReadingWarning",
    "SlopewiseError",
    "check",
    "compare",
    "explain",
    "explore",
    "fit",
    "load",
    "plots",
    "predict",
    "prepare",
    "report",
    "select",
]
