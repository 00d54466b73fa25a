"""What the rules are handed in place of cards, counters, decks and containers."""
