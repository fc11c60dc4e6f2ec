"""Files that appear whole, states without pickle, and the cache."""
