"""Makes real every abstract value that code outside the machine could reach from an object."""

import gc
from collections import deque
from collections.abc import Callable, Iterable
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FrameType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    TracebackType,
)
from typing import cast

import numpy as np

from oddsmith._machine.constants import ATOMS
from oddsmith._machine.run import Opaque, Run
from oddsmith._machine.values.abstract import Abstract, Use
from oddsmith._machine.values.undecided import Undecided
from oddsmith._rules.symbols import Pool

_LEAVES = (Opaque, ModuleType, CodeType, FrameType, TracebackType, Pool, np.generic)
_COMPILED_METHODS = (BuiltinMethodType, MethodWrapperType)
_ORDER_BLIND = (Use.EQUALITY, Use.DECISION, Use.RESULT)
_MOST_SEARCHED = 300


def realize(run: Run, value: object, use: Use) -> object:
    """The value, made real. Containers are changed in place, and tuples are rebuilt."""
    if type(value) is Undecided:
        value = value.settled(run)
    kind = type(value)
    if kind in ATOMS or (kind in (tuple, list) and ATOMS.issuperset(map(type, value))):  # type: ignore[call-overload]
        return value
    walk = _Walk(run, use)
    value = walk.made_real(value)
    walk.finish()
    return value


def are_real(run: Run, values: Iterable[object]) -> bool:
    """Whether other code could be handed these as they are. A large structure counts as no."""
    walk = _Walk(run, None)
    try:
        for value in values:
            walk.made_real(value)
        walk.finish()
    except _Found:
        return False
    return True


class _Found(Exception):
    pass


class _Walk:
    def __init__(self, run: Run, use: Use | None) -> None:
        """With no `use`, this changes nothing, and raises `_Found` where it would."""
        self._run, self._use = run, use
        self._met: dict[int, tuple[object, object]] = {}
        self._waiting: list[object] = []

    def made_real(self, value: object) -> object:
        """What to hold in place of `value`. Its parts are dealt with by `finish`."""
        while isinstance(value, Abstract):
            if self._use is None:
                raise _Found
            value = value.real(self._run, self._use)
        if type(value) in ATOMS or id(value) in self._run.constants.shared:
            return value
        if type(value) is tuple and ATOMS.issuperset(map(type, value)):
            return value
        if id(value) not in self._met:
            self._met[id(value)] = value, value
            self._met[id(value)] = value, self._rebuilt(value)
            self._waiting.append(self._met[id(value)][1])
        return self._met[id(value)][1]

    def _rebuilt(self, value: object) -> object:
        """Immutable holders are replaced if a part of them is."""
        make: Callable[..., object]
        if isinstance(value, tuple):
            parts = [*tuple.__iter__(value)]
            make = lambda *items: tuple.__new__(type(value), items)  # noqa: E731
        elif type(value) is slice:
            parts, make = [value.start, value.stop, value.step], slice
        elif type(value) is MethodType:
            parts, make = [value.__func__, value.__self__], cast("type", MethodType)
        elif isinstance(value, _COMPILED_METHODS) and isinstance(value.__self__, tuple):
            parts, make = [value.__self__, value.__name__], cast("type", getattr)
        else:
            return value
        real = list(map(self.made_real, parts))
        return value if all(new is old for new, old in zip(real, parts)) else make(*real)

    def finish(self) -> None:
        while self._waiting:
            if self._use is None and len(self._met) > _MOST_SEARCHED:
                raise _Found
            value = self._waiting.pop()
            if type(value) is not tuple and not isinstance(value, _LEAVES):
                self._check_order(value)
                self._visit(value)

    def _check_order(self, value: object) -> None:
        orders = self._run.orders
        if type(value) is frozenset and self._use not in _ORDER_BLIND and value in orders.frozen:
            if self._use is None:
                raise _Found
            self._run.withdraw(orders.frozen[value])
        if id(value) in orders.hidden or id(value) in orders.histories:
            if self._use is None:
                raise _Found
            if id(value) in orders.hidden:
                for member in cast("set[object]", value):
                    self.made_real(member)
                self._run.withdraw(orders.hidden[id(value)][1])
            del orders.histories[id(value)]

    def _visit(self, value: object) -> None:
        kind = type(value)
        if isinstance(value, list | deque):
            base = list if isinstance(value, list) else deque
            if not ATOMS.issuperset(map(type, base.__iter__(value))):  # type: ignore[arg-type]
                self._replace(enumerate(base.__iter__(value)), base.__setitem__, value)  # type: ignore[arg-type]
        elif isinstance(value, dict):
            for key in () if ATOMS.issuperset(map(type, dict.keys(value))) else dict.keys(value):
                self.made_real(key)
            self._replace(dict.items(value), dict.__setitem__, value)
        elif type(value) is CellType:
            held = [("cell_contents", each) for each in gc.get_referents(value)]
            self._replace(held, setattr, value)
        elif type(value) is FunctionType:
            names = ("__closure__", "__defaults__", "__kwdefaults__")
            self._replace([(name, getattr(value, name)) for name in names], setattr, value)
        elif isinstance(value, type):
            if not self._run.user_code.owns_class(value):
                return
            self._replace(vars(value).items(), type.__setattr__, value)
        elif type(value) is np.ndarray:
            for item in value.flat if value.dtype.hasobject else ():
                self.made_real(item)
        if kind not in (list, dict, CellType, FunctionType, MethodType):
            self._visit_instance(value)
        elif kind is FunctionType:
            self.made_real(vars(value))

    def _visit_instance(self, value: object) -> None:
        kind = type(value)
        if kind.__dictoffset__ and not isinstance(value, type):
            self.made_real(object.__getattribute__(value, "__dict__"))
        if isinstance(value, BaseException):
            self._replace([("args", value.args)], BaseException.__setattr__, value)
        held = gc.get_referents(value)
        if any(isinstance(each, Abstract | tuple) for each in held):
            for owner in kind.__mro__:
                for slot in vars(owner).values() if "__slots__" in vars(owner) else ():
                    if type(slot) is MemberDescriptorType and hasattr(value, slot.__name__):
                        self._replace(
                            [(value, slot.__get__(value))], MemberDescriptorType.__set__, slot
                        )
        for each in held:
            self.made_real(each)

    def _replace(
        self, items: Iterable[tuple[object, object]], put: Callable[..., object], owner: object
    ) -> None:
        for key, item in list(items):
            if type(item) not in ATOMS and (real := self.made_real(item)) is not item:
                put(owner, key, real)
