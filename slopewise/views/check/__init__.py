"""The Check view."""
