"""Plotly figures, built as plain dicts: `go.Figure` would cost more than the fit."""
