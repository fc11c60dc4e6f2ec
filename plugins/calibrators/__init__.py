"""Past errors to quantiles."""
