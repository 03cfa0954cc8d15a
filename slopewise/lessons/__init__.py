"""Lessons: data files whose steps are states of the real dashboard."""
