"""Slopewise shows whether a linear model can be trusted, says why not, and offers the fix."""

from slopewise.api import fit, load
from slopewise.checks import Finding, Fix, check
from slopewise.errors import SlopewiseError
from slopewise.stats.fit import Fit

__all__ = ["Finding", "Fit", "Fix", "SlopewiseError", "check", "fit", "load"]
