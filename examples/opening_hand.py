"""In Dominion, how often do the first two hands split their 7 coins 5 and 2, and not 4 and 3?

    $ oddsmith odds examples/opening_hand.py
    opening_split coppers=7 estates=3
    method        the general engine

    result  chance
    (4, 3)  83.33%  ██████████████████████████████████████████████████
    (5, 2)  16.67%  ██████████

The deck starts with seven Coppers and three Estates. A result may be any plain value: here, a
pair.
"""


def opening_split(rng, coppers=7, estates=3):
    deck = ["Copper"] * coppers + ["Estate"] * estates
    rng.shuffle(deck)
    first, second = deck[:5].count("Copper"), deck[5:10].count("Copper")
    return max(first, second), min(first, second)
