"""The Select view."""
