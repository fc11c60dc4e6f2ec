"""Forecasts and their outcomes to one number."""
