"""Predictions and their intervals for new rows."""
