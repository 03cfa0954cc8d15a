"""Can this model be trusted? A file a check, each giving one finding."""

from slopewise.checks.diagnosis import CHECKS, check
from slopewise.checks.finding import Finding, Fix

__all__ = ["CHECKS", "Finding", "Fix", "check"]
