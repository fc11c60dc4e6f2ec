"""Windows to forecasts."""
