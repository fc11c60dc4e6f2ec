"""Scored news to one number a period."""
