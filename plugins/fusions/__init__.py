"""How signals enter the forecaster."""
