"""Interns the values that cannot change, so that each has one small hashable form.

Two constants have the same form only if nothing could tell them apart: `1`, `1.0` and `True` have
three. An object that outlives a play counts as a constant, since the rules may not change it.
"""

import datetime
import itertools
import re
from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import PurePath
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    GenericAlias,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    UnionType,
    WrapperDescriptorType,
)
from typing import cast

import numpy as np

from oddsmith._host.interception import is_generator
from oddsmith._host.user_code import UserCode
from oddsmith._rules.formulas import Formula
from oddsmith._rules.unknowns import Unknown

Form = Hashable
"""A value within a state's key: an int, a string, None, a `Token`, or a tuple that starts with the
function that decodes the rest."""

OWN_FORMS = frozenset({int, str, type(None)})
ATOMS = OWN_FORMS | {bool, float, Fraction, bytes, range, complex, np.int64, np.float64, np.bool_}
"""Real values that hold no other."""

_MOST_FIELDS = 12
_MUTABLE = frozenset({list, dict, set})
_BY_VALUE = (Fraction, bytes, datetime.date, datetime.timedelta, Formula)
_BY_TEXT = (float, complex, Decimal, range, datetime.datetime, datetime.time, slice)
_BY_IDENTITY = (
    *(bool, Enum, ModuleType, np.ufunc, np.dtype, re.Pattern, PurePath, type(Ellipsis), CodeType),
    *(MethodDescriptorType, WrapperDescriptorType, type(np.sum), GenericAlias, UnionType),
)

_numbers = itertools.count()


class Token:
    """Stands for one value in a state's key."""

    __slots__ = ("number", "real", "value")

    def __init__(self, value: object, real: bool = True) -> None:
        self.value = value
        self.number = next(_numbers)
        """Orders tokens in a way that owes nothing to addresses."""
        self.real = real
        """False if the value is abstract, or has an abstract part."""


def value_of(form: Form) -> object:
    """The constant that has this form."""
    return form.value if type(form) is Token else form


def card_kind(value: object) -> Hashable:
    """What a card is one of: its class, or for a dict with names as its keys, those."""
    if type(value) is dict and 0 < len(value) <= _MOST_FIELDS:
        if all(type(key) is str for key in value):
            return tuple(value)
    kind: type = type(value)
    return kind


def overrides(kind: type, method: str) -> bool:
    return getattr(kind, method) is not getattr(object, method)


def is_bare_tuple(value: object) -> bool:
    """Whether this is a tuple or a named tuple, with nothing more to it."""
    kind = type(value)
    if kind is tuple or not issubclass(kind, tuple):
        return kind is tuple
    named = hasattr(kind, "_fields") and kind.__iter__ is tuple.__iter__
    return named and not getattr(value, "__dict__", None)


def record_fields(value: object) -> tuple[str, ...] | None:
    """The attributes of a frozen dataclass, if only its value can matter."""
    settings = getattr(type(value), "__dataclass_params__", None)
    if not settings or not settings.frozen or not settings.eq:
        return None
    names = getattr(value, "__dict__", None) or getattr(type(value), "__slots__", ())
    return (
        tuple(names)
        if set(names) == set(vars(type(value)).get("__dataclass_fields__", ()))
        else None
    )


class Constants:
    def __init__(self, shared: Mapping[int, object], user_code: UserCode) -> None:
        self.shared = shared
        """By id, the objects that outlive a play."""
        self.by_value = True
        """Whether equal tuples may stand for one another."""
        self.nans = 0
        """How many have been met. Each is a constant of its own."""
        self._user_code = user_code
        self.tokens: dict[int, Token] = {}
        self._equal: dict[Hashable, Token] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def token(self, value: object, real: bool = True) -> Token:
        """Declare a value to be a constant that only it stands for."""
        token = self.tokens.get(id(value))
        if token is None:
            token = self.tokens[id(value)] = Token(value, real)
        return token

    def forms(self, values: Iterable[object]) -> tuple[Form, ...] | None:
        """None unless all are constants."""
        forms: list[Form] = []
        for value in values:
            if type(value) in OWN_FORMS:
                forms.append(value)
            elif token := self.tokens.get(id(value)) or self.find(value):
                forms.append(token)
            else:
                return None
        return tuple(forms)

    def real_forms(self, values: Iterable[object]) -> tuple[Form, ...] | None:
        """None unless all are constants with no abstract part."""
        forms = self.forms(values)
        return forms if forms is not None and _all_real(forms) else None

    def find(self, value: object) -> Token | None:
        """The form of a value that is not its own, or None if it is not a constant."""
        if token := self.tokens.get(id(value)):
            return token
        if type(value) in _MUTABLE and id(value) not in self.shared:
            return None
        if id(value) in self.shared or self._is_fixed(value):
            return self.token(value)
        kind, parts = type(value), self._parts(value)
        if parts is None or not (kind in ATOMS or id(kind) in self.shared or self._is_fixed(kind)):
            return None
        token = self._equal.get(key := (kind, *parts))
        if token is None:
            token = self._equal[key] = self.token(value, _all_real(parts))
        return token

    def unordered(self, members: frozenset[object]) -> frozenset[object]:
        """One constant for all equal frozensets that are out of order. It is not real."""
        if not self.by_value or (forms := self.forms(members)) is None:
            return members
        if (key := frozenset(forms)) not in self._equal:
            self._equal[key] = self.token(frozenset([*members]), real=False)
        return cast("frozenset[object]", self._equal[key].value)

    def _is_fixed(self, value: object) -> bool:
        kind = type(value)
        if kind in ATOMS or kind is tuple:
            return kind is bool
        if isinstance(value, type):
            return not self._user_code.owns_class(value)
        if type(value) is FunctionType:
            code = value.__code__
            return not self._user_code.owns(code.co_filename) and "<locals>" not in code.co_qualname
        if type(value) is BuiltinFunctionType:
            return isinstance(value.__self__, ModuleType | None)
        return issubclass(kind, _BY_IDENTITY)

    def _parts(self, value: object) -> tuple[Hashable, ...] | None:
        """What, besides its type, determines a value that cannot change."""
        kind = type(value)
        if kind in _BY_VALUE or (kind is float and value and value == value):
            return (value,)
        if type(value) is Unknown:
            return (value.formula,)
        if isinstance(value, tuple | frozenset):
            plain = self.by_value or not value
            return (
                self.forms(value) if plain and (kind is frozenset or is_bare_tuple(value)) else None
            )
        if isinstance(value, slice):
            return self.forms((value.start, value.stop, value.step))
        if kind in _BY_TEXT or (issubclass(kind, np.generic) and kind is not np.void):
            # A container finds a NaN by its identity.
            self.nans += bool(value != value)
            return (value, repr(value)) if value == value else (id(value),)
        if type(value) is MethodType:
            return self.forms((value.__func__, value.__self__))
        if type(value) is BuiltinFunctionType:
            return self.forms((value.__qualname__, value.__self__))
        if self.by_value and (fields := record_fields(value)):
            return self.forms([getattr(value, name) for name in fields])
        return () if is_generator(value) else None


def _all_real(forms: Iterable[Form]) -> bool:
    return all(form.real for form in forms if type(form) is Token)
