"""The design matrix, least squares and inference."""
