"""Which draws of a user's subclass of `random.Random` may be answered in its place."""

import random

_BASIC = ("random", "getrandbits", "seed", "getstate", "setstate")


def is_ordinary(kind: type, name: str) -> bool:
    """Whether `random.Random`'s method means the same on this class: it calls nothing replaced."""
    if name in _BASIC:
        return True
    calls = ["random", "getrandbits", "_randbelow", *["randrange"] * (name == "randint")]
    return not _overrides(kind, *calls)


def is_inherited(kind: type, name: str) -> bool:
    """Whether this class's own method is `random.Random`'s, and means the same."""
    return not _overrides(kind, name) and is_ordinary(kind, name)


def _overrides(kind: type, *names: str) -> bool:
    above = kind.__mro__[: kind.__mro__.index(random.Random)]
    return any(name in vars(c) for c in above for name in names)
