"""States, faults and refusals in the game's own words."""
