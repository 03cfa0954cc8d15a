"""The Predict view."""
