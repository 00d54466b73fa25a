"""Guesses, from names in the bytecode, what the user's functions do. A wrong guess costs time."""

import dis
import functools
from collections.abc import Collection, Hashable, Iterable
from types import CodeType
from typing import NamedTuple

from oddsmith._host.bytecode import codes_within
from oddsmith._host.shared import SharedObjects

_DRAWS = frozenset(
    {"random", "choice", "choices", "randint", "randrange", "getrandbits", "sample", "shuffle"}
    | {"binomialvariate", "dice", "draw", "deal", "decide", "uniform", "integers", "permutation"}
    | {"binomial", "rand", "random_sample", "poisson", "geometric", "negative_binomial"}
    | {"hypergeometric", "multinomial", "permuted"}
)
_INITIALISERS = ("__init__", "__post_init__")
_ADDITIONS = ("+", "+=", "-", "-=")


class Facts(NamedTuple):
    names: frozenset[str]
    """Globals, attributes and captured variables that it mentions, and its strings in quotes."""
    added_to: frozenset[str]
    """Attributes and captured variables in which it stores a sum."""
    loops: bool
    stores: bool
    sensitive: bool
    """Whether it tells objects apart, assigns to a global or delegates: the machine must see it."""


@functools.lru_cache(maxsize=1024)
def facts_of(function: CodeType) -> Facts:
    names, added_to, loops, stores, sensitive = set[str](), set[str](), False, False, False
    for code in codes_within(function):
        names.update(code.co_names, code.co_freevars)
        constants = (x for c in code.co_consts for x in (c if type(c) is tuple else [c]))
        names.update(repr(each) for each in constants if type(each) is str)
        recent: list[dis.Instruction] = []
        for step in dis.get_instructions(code):
            loops |= "BACKWARD" in step.opname
            stores |= step.opname == "STORE_ATTR"
            sensitive |= step.opname == "IS_OP" and recent[-1].argval is not None
            sensitive |= step.opname in ("STORE_GLOBAL", "GET_YIELD_FROM_ITER")
            if step.opname in ("STORE_ATTR", "STORE_DEREF"):
                before = recent[-2:] if step.opname == "STORE_ATTR" else recent[-1:]
                if any(s.opname == "BINARY_OP" and s.argrepr in _ADDITIONS for s in before):
                    added_to.add(step.argval)
            recent.append(step)
    return Facts(frozenset(names), frozenset(added_to), loops, stores, sensitive or "id" in names)


def called_by(code: CodeType) -> set[str]:
    """The names under which a function is likely to be called."""
    parts = code.co_qualname.split(".")
    return set(parts[-2:] if code.co_name in _INITIALISERS else parts[-1:])


class Survey:
    def __init__(self, shared: SharedObjects) -> None:
        self.codes = {c for function in shared.functions for c in codes_within(function.__code__)}
        self.added_to = frozenset(name for code in self.codes for name in facts_of(code).added_to)
        self._cached = shared.cached
        self.has_own_shuffle = any(code.co_name == "shuffle" for code in self.codes)
        """If so, a call by that name may leave a trace of the order before it."""

    def sensitive(self, cards: Collection[Hashable]) -> frozenset[str]:
        """The names of functions that must run in the machine even on real values.

        It must see them tell objects apart, take a result from a cache, or make these kinds of
        card and assign to what may be one.
        """
        telling = (code for code in self.codes if facts_of(code).sensitive)
        storing = (c for c in self.codes if facts_of(c).stores and c.co_name not in _INITIALISERS)
        codes = [*self._cached, *telling, *(storing if cards else ())]
        names = (repr(k[0]) if type(k) is tuple else getattr(k, "__name__", "") for k in cards)
        return self._reaching(frozenset({"id", *names}), codes)

    def drawing(self, known: Iterable[CodeType]) -> frozenset[str]:
        """The names of functions and methods that draw, given some that have been seen to."""
        return self._reaching(_DRAWS, known)

    def _reaching(self, names: frozenset[str], codes: Iterable[CodeType]) -> frozenset[str]:
        found = {*names, *(name for code in codes for name in called_by(code))}
        while True:
            callers = (c for c in self.codes if not found.isdisjoint(facts_of(c).names))
            more = {name for code in callers for name in called_by(code)}
            if more <= found:
                return frozenset(found)
            found |= more
