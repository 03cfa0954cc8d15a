"""Models side by side, and their errors on held-out rows."""
