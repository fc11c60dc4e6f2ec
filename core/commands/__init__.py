"""The work of each command, which alone may read the clock."""
