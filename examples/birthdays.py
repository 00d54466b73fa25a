"""How many people make a shared birthday more likely than not?

    $ oddsmith odds examples/birthdays.py people=22,23,50 --mean
    shared_birthday days=365
    method        the general engine

    people  mean         exactly
        22  0.475695308  (101 digits)
        23  0.507297234  (106 digits)
        50  0.97037358   (236 digits)

Only whether two days are the same matters, and Oddsmith finds that out. So a state is how many
days are taken, and not which.
"""


def shared_birthday(rng, people=23, days=365):
    seen = set()
    for _ in range(people):
        birthday = rng.randrange(days)
        if birthday in seen:
            return True
        seen.add(birthday)
    return False
