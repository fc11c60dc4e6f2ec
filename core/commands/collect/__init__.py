"""`freight collect`: adds what is new in a spec's feeds to its news file."""
