"""In Risk, how often do 10 attacking armies take a territory that 5, 10 or 15 defend?

    $ oddsmith odds examples/risk.py defenders=5,10,15 --mean
    conquers attackers=10
    method        the general engine

    defenders  mean         exactly
            5  0.916283549  (62 digits)
           10  0.567592872  (81 digits)
           15  0.239801844  (101 digits)

The attackers do not include the army that must stay behind. `rng.dice` gives its faces in
ascending order.
"""


def conquers(rng, attackers=10, defenders=10):
    while attackers and defenders:
        red, white = rng.dice(min(attackers, 3)), rng.dice(min(defenders, 2))
        for attack, defence in zip(reversed(red), reversed(white)):
            if attack > defence:
                defenders -= 1
            else:
                attackers -= 1
    return defenders == 0
