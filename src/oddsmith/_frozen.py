"""Immutable records that are quick to define.

`dataclass(frozen=True)` compiles six methods for each class, which would be a sixth of a short
command's time. Here only `__init__` is compiled, and it is mypy that forbids assignment.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: Class) -> Class:
    """A dataclass that is compared, hashed and shown by its fields. Not for public classes."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or `dataclass` would work one out.
    every = fields(dataclass(eq=False, repr=False)(cls))
    key = attrgetter("__class__.__name__", *(each.name for each in every if each.compare))

    def equals(self: object, other: object) -> object:
        return key(self) == key(other) if type(self) is type(other) else NotImplemented

    def show(self: object) -> str:
        parts = (f"{each.name}={getattr(self, each.name)!r}" for each in every if each.repr)
        return f"{type(self).__qualname__}({', '.join(parts)})"

    methods = {"__eq__": equals, "__hash__": lambda self: hash(key(self)), "__repr__": show}
    for name in methods.keys() - vars(cls).keys():
        setattr(cls, name, methods[name])
    return cls
