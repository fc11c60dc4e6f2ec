"""Reads a file of forward quotes into a curve."""
