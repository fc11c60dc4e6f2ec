"""What is kept on disk: run folders, saved models and the cache."""
