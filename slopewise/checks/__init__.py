"""Can this model be trusted? A file a check, each giving one finding."""

from slopewise.checks.core.diagnosis import CHECKS, check
from slopewise.checks.core.finding import Finding, Fix

__all__ = ["CHECKS", "Finding", "Fix", "check"]
