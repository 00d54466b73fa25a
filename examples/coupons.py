"""How many cereal boxes does it take to collect all 12 toys, and are 50 enough?

    $ oddsmith odds examples/coupons.py --mean --chance "result <= 50"
    boxes_bought toys=12
    method        the general engine
    mean          37.2385281, exactly 86021/2310
    result <= 50  85.23% (0.85233491)
      exactly     1558606034501169287436092430348311985074738169...

The count of boxes has no upper bound, yet both figures are exact.
"""


def boxes_bought(rng, toys=12):
    owned, boxes = set(), 0
    while len(owned) < toys:
        owned.add(rng.randrange(toys))
        boxes += 1
    return boxes
