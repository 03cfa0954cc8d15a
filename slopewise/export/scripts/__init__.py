"""Scripts that repeat an analysis without Slopewise, each with the clean table that it reads."""
