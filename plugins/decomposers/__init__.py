"""A trailing window to modes."""
