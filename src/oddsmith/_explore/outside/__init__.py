"""The world beyond a play: globals, their changes, and sources of randomness."""
