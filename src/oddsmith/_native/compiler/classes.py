"""The user's classes: which ones native code can stand in for, and where their attributes lie.

An attribute has the same slot in every class, so reading one needs no dispatch.
"""

import abc
import dataclasses
import types
import typing

from oddsmith._frozen import frozen
from oddsmith._host.user_code import UserCode
from oddsmith._native.compiler.values import Unsupported
from oddsmith._native.declined import Declined
from oddsmith._native.layout import DETAIL, FROZEN, MOST_CLASSES, OBJECT, OPAQUE, RECORD, TUPLE

MISSING = object()

_BASES = (object, tuple, abc.ABC, typing.Generic)
_HOOKS = ("__getattr__", "__getattribute__", "__setattr__", "__new__", "__del__")
_PROTOCOLS = ("__eq__", "__ne__", "__hash__", "__bool__", "__len__")
_HARMLESS = ("__repr__", "__str__", "__getnewargs__", "__new__", "__replace__")
_WIDEST_MASK = 63


def member(cls: type, name: str, after: type | None = None) -> object:
    """A class's own or inherited attribute, with no descriptor invoked; or MISSING."""
    bases = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
    return next((vars(base)[name] for base in bases if name in vars(base)), MISSING)


def is_generated(function: object) -> bool:
    """Whether `dataclass` or `namedtuple` wrote a method."""
    function = getattr(function, "__func__", function)
    code = getattr(function, "__code__", None)
    return code is not None and code.co_filename == "<string>"


def is_data(attribute: object) -> bool:
    """Whether an instance finds a class's attribute as it is, or else in a slot of its own."""
    return not hasattr(type(attribute), "__get__") or type(attribute) is types.MemberDescriptorType


def generated_from(cls: type, method: str) -> tuple[dataclasses.Field[object], ...]:
    """The fields of the dataclass that a generated method was written for."""
    return dataclasses.fields(next(base for base in cls.__mro__ if method in vars(base)))


@frozen
class Class:
    number: int
    kind: int
    frozen: bool
    compared: int
    """A bit for the slot of each field that `==` compares."""

    @property
    def form(self) -> int:
        return self.kind | FROZEN * self.frozen | self.number << DETAIL


class Classes:
    def __init__(self, user_code: UserCode) -> None:
        self._user_code = user_code
        self.known: dict[type, Class] = {}
        self.slots: dict[str, int] = {}
        self.assigned: set[tuple[type | None, str]] = set()
        """Each attribute that the rules assign, with its owner's class if that is known."""
        self.printed = False

    def slot(self, name: str) -> int:
        return self.slots.setdefault(name, len(self.slots))

    def __getitem__(self, cls: type) -> Class:
        """Raises `Unsupported` for a class that does more than hold attributes and methods."""
        if cls not in self.known:
            self._check(cls)
            frozen = is_generated(member(cls, "__setattr__"))
            kind, compared = self._kind(cls), 0
            for field in generated_from(cls, "__eq__") if kind == RECORD else ():
                compared |= bool(field.compare) << self.slot(field.name)
            if compared >> _WIDEST_MASK or len(self.known) + 1 >= MOST_CLASSES:
                raise Unsupported("too many classes or attributes")
            self.known[cls] = Class(len(self.known) + 1, kind, frozen, compared)
        return self.known[cls]

    def _check(self, cls: type) -> None:
        problem = Unsupported(f"the class {cls.__name__}")
        own = [base for base in cls.__mro__ if base not in _BASES]
        if type(cls) not in (type, abc.ABCMeta) or getattr(cls, "__abstractmethods__", None):
            raise problem
        if not own or not all(map(self._user_code.owns_class, own)):
            raise problem
        members = [(name, each) for base in own for name, each in vars(base).items()]
        if any(name in _HOOKS and not is_generated(each) for name, each in members):
            raise problem
        if issubclass(cls, tuple):
            special = (n for n, each in members if n.startswith("__") and callable(each))
            if not hasattr(cls, "_fields") or not set(special) <= {*_HARMLESS}:
                raise problem

    def _kind(self, cls: type) -> int:
        if issubclass(cls, tuple):
            return TUPLE
        record = is_generated(member(cls, "__eq__"))
        for name in _PROTOCOLS:
            method = member(cls, name)
            if method is not MISSING and method is not vars(object).get(name):
                if not (record and (method is None or is_generated(method))):
                    return OPAQUE
        return RECORD if record else OBJECT

    def defaults(self, cls: type) -> dict[str, object]:
        """The class's own data, which each instance is given as if it were the instance's."""
        names = {name for base in cls.__mro__ if base not in _BASES for name in vars(base)}
        found = {name: member(cls, name) for name in sorted(names) if not name.startswith("_")}
        return {name: each for name, each in found.items() if not hasattr(type(each), "__get__")}

    def check_uses(self) -> None:
        """Once every class is known: decline if a plain slot could be the wrong thing to write."""
        for cls in self.known:
            for owner, name in self.assigned:
                attribute = member(cls, name)
                no_room = attribute is MISSING and not cls.__dictoffset__
                shadows = attribute is not MISSING and not is_data(attribute)
                if owner in (cls, None) and not issubclass(cls, tuple) and (no_room or shadows):
                    raise Declined(f"it assigns to {name}, which is special in {cls.__name__}")
            for name in ("__str__", "__repr__") if self.printed else ():
                method = member(cls, name)
                method = getattr(method, "__wrapped__", method)
                if isinstance(method, types.FunctionType) and not is_generated(method):
                    if self._user_code.wrote(method.__code__.co_filename):
                        raise Declined(f"it prints, and {cls.__name__} has its own {name}")
