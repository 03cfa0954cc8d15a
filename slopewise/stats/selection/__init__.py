"""Searches among terms, and how stable their results are."""
