"""The real clock, randomness and threads."""
