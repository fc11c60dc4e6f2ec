"""The morning forecast from a saved model."""
