"""From dated arrays to forecasts, never looking past an origin."""
