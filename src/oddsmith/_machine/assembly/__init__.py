"""Makes a `Model` of what was explored, with its tallies and its terminals."""
