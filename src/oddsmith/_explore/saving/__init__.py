"""Turns the variables at a stop into a key, and a key back into variables."""
