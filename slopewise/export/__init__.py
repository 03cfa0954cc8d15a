"""Ways to take an analysis away."""
