"""Frozen forms of values that cannot change, and the way back from any frozen form.

A frozen form is an int, a string, None, a `Token`, or a tuple whose first item is the function
that rebuilds it. Two forms are equal only if nothing could tell their values apart.
"""

import datetime
import math
import re
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import PurePath
from types import BuiltinFunctionType, MethodDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any

import numpy as np

from oddsmith._explore.basics.set_layout import table_of

Form = Any

ATOMS = frozenset({int, str, type(None)})
"""Types that are their own forms."""

_BY_VALUE = (Fraction, bytes, datetime.date, datetime.timedelta)
_BY_TEXT = (float, complex, Decimal, range, datetime.datetime, datetime.time, np.generic)
_BY_IDENTITY = (
    *(bool, Enum, ModuleType, np.ufunc, np.dtype, re.Pattern, PurePath, type(Ellipsis)),
    *(MethodDescriptorType, WrapperDescriptorType, type(np.sum)),
)


class Token:
    """Stands for one particular object in a frozen state."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


class Varies(Exception):
    """The value is mutable or holds a symbol."""


def thaw(form: Form, thawing: Any = None) -> Any:
    """The value of a form. Forms of constants need no context."""
    kind = type(form)
    if kind is tuple:
        return form[0](form, thawing)
    return form.value if kind is Token else form


def same(form: Form, thawing: Any) -> Any:
    return form[1]


def thaw_tuple(form: Form, thawing: Any) -> Any:
    return tuple.__new__(form[1], [thaw(item, thawing) for item in form[2:]])


def thaw_record(form: Form, thawing: Any) -> Any:
    record = object.__new__(form[1])
    for name, item in zip(form[2], form[3:]):
        object.__setattr__(record, name, thaw(item, thawing))
    return record


def overrides(value: object, method: str) -> bool:
    return getattr(type(value), method) is not getattr(object, method)


def is_bare_tuple(value: object) -> bool:
    return (
        issubclass(type(value), tuple)
        and not getattr(value, "__dict__", None)
        and (type(value) is tuple or hasattr(value, "_fields"))
    )


class Constants:
    def __init__(self, outer: dict[int, Any], by_identity: bool) -> None:
        """`outer` holds, by id, the objects that outlive a play. They are never copied."""
        self._outer = outer
        self.by_identity = by_identity
        self._tokens: dict[int, Token] = {}

    def __len__(self) -> int:
        return len(self._tokens)

    def token(self, value: object) -> Token:
        token = self._tokens.get(id(value))
        if token is None:
            token = self._tokens[id(value)] = Token(value)
        return token

    def form(self, value: Any) -> Form:
        """The form of a constant; raises `Varies` for anything else."""
        kind = type(value)
        if kind in ATOMS:
            return value
        if kind is bool or id(value) in self._outer:
            return self.token(value)
        if self.by_identity and issubclass(kind, tuple) and value:
            raise Varies
        if kind is tuple and ATOMS.issuperset(map(type, value)):
            return same, value
        if is_bare_tuple(value):
            return thaw_tuple, kind, *map(self.form, value)
        if kind is frozenset:
            return same, value, tuple(map(self.form, value)), table_of(value)
        if fields := self.record_fields(value):
            return thaw_record, kind, fields, *(self.form(getattr(value, name)) for name in fields)
        return self.scalar(value)

    def scalar(self, value: Any) -> Form:
        kind = type(value)
        if kind is float and value and not math.isnan(value):
            return same, value, kind
        if kind in _BY_VALUE:
            return same, value, kind
        if kind in _BY_TEXT or issubclass(kind, np.generic):
            if kind is not np.void and value == value:
                return same, value, kind, repr(value)
            return self.token(math.nan) if kind is float else self.token(value)
        if issubclass(kind, _BY_IDENTITY):
            return self.token(value)
        if kind is BuiltinFunctionType and isinstance(value.__self__, ModuleType | None):
            return self.token(value)
        raise Varies

    def record_fields(self, value: object) -> tuple[str, ...] | None:
        """The attributes of a frozen dataclass, if only its value can matter."""
        settings = getattr(type(value), "__dataclass_params__", None)
        if not settings or not settings.frozen or not settings.eq or self.by_identity:
            return None
        names = getattr(value, "__dict__", None) or getattr(type(value), "__slots__", ())
        fields = getattr(type(value), "__dataclass_fields__", {})
        return tuple(names) if set(names) == set(fields) else None
