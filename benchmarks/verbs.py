"""`odds` and `solve` with verification off, in any version that has it."""

import inspect
from functools import partial

import oddsmith

_OPTIONS = {"verify": False} if "verify" in inspect.signature(oddsmith.odds).parameters else {}

odds = partial(oddsmith.odds, **_OPTIONS)
solve = partial(oddsmith.solve, **_OPTIONS)
