"""From a forecaster's points and its past errors to joint sample paths."""
