"""Freezes everything but the commonest containers: instances, closures, arrays and iterators."""

import functools
import random
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from types import BuiltinMethodType, CellType, FunctionType, MethodType, SimpleNamespace
from types import MemberDescriptorType as Slot
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith._explore.basics.constants import Form, Varies, is_bare_tuple, thaw, thaw_record
from oddsmith._explore.basics.signals import Unfreezable
from oddsmith._explore.outside.generators import NumpyGenerator
from oddsmith._explore.saving import iterators, sets

if TYPE_CHECKING:
    from oddsmith._explore.saving.freezer import Freezer, Thawing

MAX_ARRAY = 10_000
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
_BASES = (object, list, dict, deque, OrderedDict, defaultdict, SimpleNamespace)
_EMPTY = (None,)


def handler(freezer: "Freezer", kind: type) -> Callable[[Any], Form]:
    return functools.partial(_SPECIAL.get(kind) or iterators.handler(kind) or _other, freezer)


def _other(freezer: "Freezer", value: Any) -> Form:
    kind = type(value)
    if id(value) in freezer.outer or issubclass(kind, NumpyGenerator):
        return freezer.constants.token(value)
    if is_bare_tuple(value):
        _class(freezer, kind)
        return freezer.any_tuple(value)
    if issubclass(kind, type):
        return _class(freezer, value)
    if fields := freezer.constants.record_fields(value):
        _class(freezer, kind)
        return thaw_record, kind, fields, *freezer.each([getattr(value, name) for name in fields])
    try:
        return freezer.constants.scalar(value)
    except Varies:
        return freezer.known(value) or _instance(freezer, value)


def _class(freezer: "Freezer", kind: type) -> Form:
    if id(kind) not in freezer.outer:
        freezer.run.adopt_class(kind)
    return freezer.constants.token(kind)


@functools.lru_cache(maxsize=256)
def _anatomy(kind: type) -> tuple[Any, tuple[Any, ...]]:
    """The built-in type that a class extends, and its slots."""
    built_in = (
        c for c in kind.__mro__ if c.__flags__ & (_IMMUTABLE_TYPE | _HEAP_TYPE) != _HEAP_TYPE
    )
    base = next(built_in)
    own = [c for c in kind.__mro__ if c not in base.__mro__]
    return base, tuple(slot for c in own for slot in vars(c).values() if type(slot) is Slot)


def _instance(freezer: "Freezer", value: Any) -> Form:
    kind = type(value)
    base, slots = _anatomy(kind)  # type: ignore[arg-type]
    try:
        if base not in _BASES or hasattr(kind, "__del__"):
            raise TypeError
        # This fails if some compiled base class keeps data that cannot be seen from here.
        base.__new__(kind)
    except TypeError:
        raise Unfreezable(f"a {kind.__name__}") from None
    _class(freezer, kind)
    has_attributes = kind.__dictoffset__ != 0
    attributes = (
        freezer.attributes(object.__getattribute__(value, "__dict__")) if has_attributes else None
    )
    filled = tuple(_slot(freezer, slot, value) for slot in slots)
    contents: Form = None
    if base is list or base is deque:
        contents = getattr(value, "maxlen", None), *freezer.each(base.__iter__(value))
    elif issubclass(base, dict):
        factory = freezer.freeze(value.default_factory) if base is defaultdict else None
        contents = factory, *freezer.pairs(dict(base.items(value)))
    return _thaw_instance, kind, attributes, filled, contents


def _slot(freezer: "Freezer", slot: Any, owner: object) -> Form:
    try:
        value = slot.__get__(owner)
    except AttributeError:
        return _EMPTY
    return freezer.named(slot.__name__, value)


def _thaw_instance(form: Form, thawing: "Thawing") -> Any:
    _, kind, attributes, filled, contents = form
    base, slots = _anatomy(kind)
    value = thawing.keep(base.__new__(kind))
    if attributes is not None and base is SimpleNamespace:
        vars(value).update(thaw(attributes, thawing))
    elif attributes is not None:
        object.__setattr__(value, "__dict__", thaw(attributes, thawing))
    for slot, item in zip(slots, filled):
        if item is not _EMPTY:
            slot.__set__(value, thaw(item, thawing))
    if base is list or base is deque:
        items = [thaw(item, thawing) for item in contents[1:]]
        base.__init__(value, items, *contents[: base is deque])
    elif contents:
        if base is defaultdict:
            value.default_factory = thaw(contents[0], thawing)
        for key, item in thawing.pairs(*contents[1:]):
            base.__setitem__(value, key, item)
    return value


def _function(freezer: "Freezer", function: FunctionType) -> Form:
    if id(function) in freezer.outer or not freezer.run.made_in_play(function):
        return freezer.constants.token(function)
    if form := freezer.known(function):
        return form
    # The cells are numbered before their contents are visited, which may lead back here.
    cells = function.__closure__ or ()
    known = tuple(map(freezer.known, cells))
    fresh = zip(function.__code__.co_freevars, cells, known)
    contents = tuple(_contents(freezer, name, cell) for name, cell, form in fresh if form is None)
    token = freezer.constants.token
    extras = function.__defaults__, function.__kwdefaults__, function.__dict__ or None
    code = token(function.__code__), token(function.__globals__), function.__name__
    return _thaw_function, *code, known, contents, *freezer.each(extras)


def _thaw_function(form: Form, thawing: "Thawing") -> Any:
    _, code, namespace, name, known, contents, defaults, keywords, attributes = form
    number = len(thawing.made)
    thawing.keep(None)
    cells = [thaw(cell, thawing) if cell else thawing.keep(CellType()) for cell in known]
    function = FunctionType(code.value, namespace.value, name, None, tuple(cells))
    thawing.made[number] = function
    for cell, content in zip((c for c, form in zip(cells, known) if form is None), contents):
        _fill(cell, content, thawing)
    function.__defaults__ = thaw(defaults, thawing)
    function.__kwdefaults__ = thaw(keywords, thawing)
    function.__dict__ = thaw(attributes, thawing) or {}
    return function


def _cell(freezer: "Freezer", cell: CellType) -> Form:
    name = freezer.cell_names.get(id(cell), "")
    return freezer.known(cell) or (_thaw_cell, _contents(freezer, name, cell))


def _contents(freezer: "Freezer", name: str, cell: CellType) -> Form:
    try:
        content = cell.cell_contents
    except ValueError:
        return _EMPTY
    return freezer.named(name, content)


def _thaw_cell(form: Form, thawing: "Thawing") -> CellType:
    return _fill(thawing.keep(CellType()), form[1], thawing)


def thaw_idle_cell(form: Form, thawing: "Thawing") -> Any:
    return thawing.keep(CellType())


def _fill(cell: CellType, content: Form, thawing: "Thawing") -> CellType:
    if content is not _EMPTY:
        cell.cell_contents = thaw(content, thawing)
    return cell


def _method(freezer: "Freezer", method: MethodType) -> Form:
    return _thaw_call, MethodType, *freezer.each([method.__func__, method.__self__])


def _built_in_method(freezer: "Freezer", method: BuiltinMethodType) -> Form:
    try:
        return freezer.constants.scalar(method)
    except Varies:
        owner, name = method.__self__, method.__name__
        if getattr(owner, name, None) != method:
            raise Unfreezable(f"the method {name}") from None
        return _thaw_call, getattr, freezer.freeze(owner), name


def _slice(freezer: "Freezer", value: slice) -> Form:
    return _thaw_call, slice, *freezer.each([value.start, value.stop, value.step])


def _thaw_call(form: Form, thawing: "Thawing") -> Any:
    return form[1](*[thaw(part, thawing) for part in form[2:]])


def _partial(freezer: "Freezer", value: "functools.partial[Any]") -> Form:
    parts = value.func, value.args, value.keywords
    return freezer.known(value) or (_thaw_partial, *freezer.each(parts))


def _thaw_partial(form: Form, thawing: "Thawing") -> Any:
    value = thawing.keep(functools.partial(print))
    value.__setstate__((*(thaw(part, thawing) for part in form[1:]), None))
    return value


def _array(freezer: "Freezer", array: "np.ndarray[Any, Any]") -> Form:
    if form := freezer.known(array):
        return form
    base = array.base
    if array.size > MAX_ARRAY or array.dtype.hasobject:
        raise Unfreezable(f"an array of objects or of over {MAX_ARRAY:,} numbers")
    if base is None and array.flags.forc:
        order = "C" if array.flags.c_contiguous else "F"
        return _thaw_array, array.dtype, array.shape, order, array.tobytes(order)  # type: ignore[arg-type]
    if type(base) is not np.ndarray or not base.flags.forc:
        raise Unfreezable("an array that shares its memory with something else")
    offset = array.__array_interface__["data"][0] - base.__array_interface__["data"][0]
    return _thaw_view, array.dtype, array.shape, array.strides, offset, freezer.freeze(base)


def _thaw_array(form: Form, thawing: "Thawing") -> Any:
    _, dtype, shape, order, data = form
    return thawing.keep(np.ndarray(shape, dtype, data, order=order).copy(order))


def _thaw_view(form: Form, thawing: "Thawing") -> Any:
    _, dtype, shape, strides, offset, base = form
    return thawing.made_by(lambda: np.ndarray(shape, dtype, thaw(base, thawing), offset, strides))


def _generator(freezer: "Freezer", generator: random.Random) -> Form:
    """Every `random.Random` is answered by the engine, so any one stands for the rest."""
    return freezer.constants.token(generator if id(generator) in freezer.outer else _ANY_GENERATOR)


_ANY_GENERATOR = random.Random(0)
_SPECIAL: dict[type, Callable[["Freezer", Any], Form]] = {
    set: sets.freeze_set,
    frozenset: sets.freeze_frozenset,
    FunctionType: _function,
    CellType: _cell,
    MethodType: _method,
    BuiltinMethodType: _built_in_method,
    slice: _slice,
    functools.partial: _partial,
    np.ndarray: _array,
    random.Random: _generator,
}
