"""Dated facts, and calendars."""
