"""Texts to scores in [-1, 1]."""
