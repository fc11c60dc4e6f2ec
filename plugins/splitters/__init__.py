"""Components to a low and a high complexity group."""
