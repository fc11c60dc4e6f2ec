"""Forecasts of freight indices and commodity prices, from their history and the news."""

__version__ = "0.1.0"
