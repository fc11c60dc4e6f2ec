"""Forecasts from a saved model, morning after morning."""
