"""From users' files to dated arrays."""
