"""The `rng` that the rules are handed, and the same draws under NumPy's names."""
