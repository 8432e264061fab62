"""Enactor as a library: `AsyncEngine`, and the blocking `Engine` that forwards to it."""
