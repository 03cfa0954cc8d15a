"""Layout only: blocks as Dash components."""
