"""Linear mixed models: random intercepts and slopes, by restricted maximum likelihood."""
