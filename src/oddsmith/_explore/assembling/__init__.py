"""Makes a `Graph` of what was explored, with its tallies and its endings."""
