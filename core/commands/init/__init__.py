"""`freight init`: a commented spec for the user's own files, which runs as it is."""
