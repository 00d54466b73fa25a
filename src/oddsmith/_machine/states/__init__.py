"""Turns the frames of a stopped play into a canonical key, and a key back into frames."""
