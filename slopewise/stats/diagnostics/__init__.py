"""What residuals, leverage and overlap say about a fit."""
