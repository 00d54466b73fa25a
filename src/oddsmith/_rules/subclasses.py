"""Which draws of a user's subclass of `random.Random` may be answered in its place."""

import random

_BASIC = ("random", "getrandbits", "seed", "getstate", "setstate")


def is_ordinary(kind: type, name: str, fair: type = random.Random) -> bool:
    """Whether `random.Random`'s method means the same on this class: it calls nothing replaced.

    What the class `fair` replaces does not count.
    """
    if kind is random.Random or name in _BASIC:
        return True
    calls = ["random", "getrandbits", "_randbelow", *["randrange"] * (name == "randint")]
    return not _overrides(kind, calls, fair)


def _overrides(kind: type, names: list[str], fair: type) -> bool:
    above = kind.__mro__[: kind.__mro__.index(random.Random)]
    return any(name in vars(c) for c in above if c is not fair for name in names)
