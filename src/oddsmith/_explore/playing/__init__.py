"""One run of the rules along a script of draws, and what earlier runs have taught."""
