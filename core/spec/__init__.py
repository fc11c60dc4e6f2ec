"""The spec: its keys, its file, and which combinations can work."""
