"""Modes to components."""
