"""Copies of a play's values as they stand at one moment, and how they print."""

import dataclasses
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from fractions import Fraction
from itertools import count, islice

import numpy as np

MAX_ITEMS = 500
"""Of one variable. What lies beyond is shown as "..."."""
_MAX_DEPTH = 8
_LONGEST_INT = 10**4000


class Text(str):
    """A value that only has a description, so that it prints without quotes."""

    def __repr__(self) -> str:
        return str(self)


class Members(list[object]):
    """A set's members, in an order that does not change from run to run."""

    def __repr__(self) -> str:
        return "{" + super().__repr__()[1:-1] + "}"


def snapshot(value: object, _taken: Iterator[int] | None = None, _depth: int = 0) -> object:
    """`value` as numbers, strings, lists, tuples and dicts that nothing else refers to."""
    taken = _taken or count()

    def each(items: Iterable[object]) -> list[object]:
        copies: list[object] = []
        for item in items:
            if next(taken) >= MAX_ITEMS or _depth >= _MAX_DEPTH:
                return [*copies, Text("...")]
            copies.append(snapshot(item, taken, _depth + 1))
        return copies

    if isinstance(value, Enum):
        return Text(value.name)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int) and abs(value) >= _LONGEST_INT:
        return Text(f"<a number of {value.bit_length():,} bits>")
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, Fraction):
        return Text(f"{snapshot(value.numerator)}/{snapshot(value.denominator)}".removesuffix("/1"))
    if isinstance(value, Mapping):
        keys = [snapshot(key) for key in islice(value, MAX_ITEMS)]
        hashable = (key if isinstance(key, int | float | str) else Text(repr(key)) for key in keys)
        return dict(zip(hashable, each(value.values())))
    if isinstance(value, tuple):
        return tuple(each(value))
    if isinstance(value, set | frozenset):
        members = each(value)
        numbers = [member for member in members if isinstance(member, int | float)]
        return Members(sorted(numbers) if numbers == members else sorted(members, key=repr))
    if isinstance(value, np.ndarray) and not value.ndim:
        return snapshot(value.item())
    if isinstance(value, list | deque | np.ndarray):
        return each(value)
    if (fields := attributes(value)) is not None:
        parts = (f"{name}={copy!r}" for name, copy in zip(fields, each(fields.values())))
        return Text(f"{type(value).__name__}({', '.join(parts)})")
    try:
        own = _defines(value, "__str__") or _defines(value, "__repr__")
        return Text(str(value) if own else f"<{type(value).__name__}>")
    except Exception:  # An object that is only half made, perhaps.
        return Text(f"<{type(value).__name__}>")


def attributes(value: object) -> dict[str, object] | None:
    """The attributes of an object that has no way of its own to print itself."""
    kind = type(value)
    if _defines(value, "__str__") or callable(value):
        return None
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(kind)}
    return None if _defines(value, "__repr__") else getattr(value, "__dict__", None)


def _defines(value: object, method: str) -> bool:
    return getattr(type(value), method) is not getattr(object, method)


def printed(copy: object) -> str:
    """A snapshot as it prints, and as `--draws` takes it."""
    word = (
        isinstance(copy, str) and copy and not any(c in ",'\"()[]{}" or c.isspace() for c in copy)
    )
    return str(copy) if word else repr(copy)
