"""The forms of instances, closures, methods, exceptions and arrays, and the choice among forms."""

import functools
import operator
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Sequence
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from oddsmith._host.heap import attributes, slots
from oddsmith._host.user_code import is_compiled
from oddsmith._machine.assumptions import Kind, Variable
from oddsmith._machine.constants import Form, is_bare_tuple, record_fields
from oddsmith._machine.frames import MISSING
from oddsmith._machine.operations.objects import attribute
from oddsmith._machine.operations.scalars import items_of
from oddsmith._machine.operations.table import FUNCTIONS
from oddsmith._machine.signals import Unencodable
from oddsmith._machine.states import containers, iterators
from oddsmith._machine.states.encoder import Handler, Walk
from oddsmith._machine.values import deck
from oddsmith._machine.values.abstract import Decoder
from oddsmith._machine.values.undecided import known
from oddsmith._rules.symbols import Pool

MAX_ARRAY = 10_000

_BASES = (object, list, dict, deque, OrderedDict, defaultdict, SimpleNamespace, StopIteration)
_EXCEPTION_PARTS = ("args", "__cause__", "__context__", "__suppress_context__")


def handler(kind: type) -> Handler:
    return cast("Handler", _FORMS.get(kind) or iterators.handler(kind) or _other)


def _other(walk: Walk, value: object) -> Form:
    constants = walk.run.constants
    _class(walk, value if isinstance(value, type) else type(value))
    if is_bare_tuple(value):
        return containers.tuple_form(walk, cast("tuple[object, ...]", value))
    for name in record_fields(value) or ():
        object.__setattr__(value, name, known(getattr(value, name)))
    return constants.find(value) or walk.known(value) or _instance(walk, value)


def _class(walk: Walk, kind: type) -> None:
    """A class that a play has defined is shared from now on, and watched for changes."""
    run = walk.run
    if not run.constants.find(kind):
        if not run.assumptions.hold(Kind.INNER_CLASS):
            raise Unencodable(f"{kind.__name__}, a class that each play defines and then changes")
        run.shared.adopt(kind.__name__, kind)
        run.constants.token(kind)


@functools.lru_cache(maxsize=256)
def _base(kind: type) -> type:
    """The built-in type that a class extends, if it shows all that an instance holds."""
    base = next(filter(is_compiled, kind.__mro__))
    try:
        # Some exceptions, such as `OSError`, have fields besides their arguments.
        plain = issubclass(base, BaseException) and base.__basicsize__ == Exception.__basicsize__
        if not (base in _BASES or plain) or hasattr(kind, "__del__"):
            raise TypeError
        base.__new__(kind)  # type: ignore[call-overload]
    except TypeError:
        raise Unencodable(f"a {kind.__name__}") from None
    return base


_slots = functools.lru_cache(maxsize=256)(slots)


def _instance(walk: Walk, value: object) -> Form:
    kind: type = type(value)
    base, own = _base(kind), attributes(value)
    parts = walk.known(own) if kind.__dictoffset__ else None
    names = () if parts else tuple(own)
    held = [walk.named(name, own[name]) for name in names]
    for slot in _slots(kind):
        try:
            held.append(walk.named(slot.__name__, slot.__get__(value)))
        except AttributeError:
            held.append(walk.form(MISSING))
    contents: list[object] = []
    if base is list or base is deque:
        contents = [getattr(value, "maxlen", None), *items_of(base, value)]
    elif issubclass(base, dict):
        pairs = base.items(cast("dict[object, object]", value))
        factory = value.default_factory if isinstance(value, defaultdict) else None
        contents = [factory, *(part for pair in pairs for part in pair)]
    elif isinstance(value, BaseException):
        contents = [getattr(value, name) for name in _EXCEPTION_PARTS]
    return _decode_instance, kind, parts, names, tuple(held), *walk.forms(contents)


def _decode_instance(
    decoder: Decoder,
    kind: type,
    parts: Form,
    names: Sequence[str],
    held: Sequence[Form],
    *contents: Form,
) -> object:
    base = _base(kind)

    def copy() -> object:
        twin: object = object.__new__(kind)
        attributes(twin).update(attributes(value))
        return twin

    value: object = base.__new__(kind)  # type: ignore[call-overload]
    decoder.keep(value, copy if base is object and len(held) == len(names) else None)
    if parts:
        object.__setattr__(value, "__dict__", decoder.value(parts))
    elif kind.__dictoffset__:
        decoder.made.append(attributes(value))
    attributes(value).update(zip(names, decoder.values(held[: len(names)])))
    for slot, item in zip(_slots(kind), decoder.values(held[len(names) :])):
        if item is not MISSING:
            slot.__set__(value, item)
    if base is list or base is deque:
        base.__init__(value, decoder.values(contents[1:]), *contents[: base is deque])  # type: ignore[call-overload]
    elif issubclass(base, dict):
        if isinstance(value, defaultdict):
            value.default_factory = decoder.value(contents[0])  # type: ignore[assignment]
        containers.fill(decoder, value, base.__setitem__, contents[1:])
    elif contents:
        values = decoder.values(contents)
        base.__init__(value, *values[0])  # type: ignore[misc]
        for name, part in zip(_EXCEPTION_PARTS, values):
            BaseException.__setattr__(value, name, part)
    return value


def _function(walk: Walk, function: FunctionType) -> Form:
    token, code = walk.run.constants.token, function.__code__
    if id(function) in FUNCTIONS or walk.run.constants.find(function):
        return token(function)
    if form := walk.known(function):
        return form
    # The cells are numbered before their contents are visited, which may lead back here.
    cells = function.__closure__ or ()
    shared = walk.run.shared.objects
    met = tuple(token(cell) if id(cell) in shared else walk.known(cell) for cell in cells)
    fresh = zip(code.co_freevars, cells, met)
    contents = tuple(_contents(walk, name, cell) for name, cell, form in fresh if form is None)
    extras = function.__defaults__, function.__kwdefaults__, function.__dict__ or None
    made = code, token(function.__globals__), function.__name__
    return _decode_function, *made, met, contents, *(walk.held(_PARTS, e, False) for e in extras)


_PARTS = Variable(None, "the parts of a function")


def _decode_function(
    decoder: Decoder,
    code: CodeType,
    namespace: Form,
    name: str,
    met: Sequence[Form],
    contents: Sequence[Form],
    *extras: Form,
) -> FunctionType:
    def make() -> FunctionType:
        cells = cast("list[CellType]", [decoder.value(f) if f else decoder.cell() for f in met])
        return FunctionType(
            code, cast("dict[str, object]", decoder.value(namespace)), name, None, tuple(cells)
        )

    function = decoder.made_by(make)
    fresh = (cell for cell, form in zip(function.__closure__ or (), met) if form is None)
    for cell, form in zip(fresh, contents):
        _fill(decoder, cell, form)
    for part, value in zip(("__defaults__", "__kwdefaults__", "__dict__"), decoder.values(extras)):
        if value is not None:
            setattr(function, part, value)
    return function


def _contents(walk: Walk, name: str, cell: CellType) -> Form:
    try:
        return walk.named(name, cell.cell_contents)
    except ValueError:
        return walk.form(MISSING)


def _cell(walk: Walk, cell: CellType) -> Form:
    return walk.known(cell) or (_decode_cell, _contents(walk, walk.variable.name, cell))


def _decode_cell(decoder: Decoder, form: Form) -> CellType:
    return _fill(decoder, decoder.cell(), form)


def _fill(decoder: Decoder, cell: CellType, form: Form) -> CellType:
    if (value := decoder.value(form)) is not MISSING:
        cell.cell_contents = value
    return cell


def _made(make: Callable[..., object], *names: str) -> Handler:
    """For an immutable object that `make` rebuilds from these attributes."""

    def form(walk: Walk, value: object) -> Form:
        parts = [getattr(value, name) for name in names]
        return walk.run.constants.find(value) or (_decode_call, make, *walk.forms(parts))

    return form


def _decode_call(decoder: Decoder, make: Callable[..., object], *forms: Form) -> object:
    before, parts = decoder.mutable, decoder.values(forms)
    decoder.mutable += decoder.mutable > before
    return make(*parts)


def _method(walk: Walk, method: MethodType | BuiltinMethodType) -> Form:
    if token := walk.run.constants.find(method):
        return token
    owner, function = method.__self__, getattr(method, "__func__", None)
    if function and getattr(function, "on_bag", None) is None:
        return _decode_call, MethodType, *walk.forms([function, owner])
    if not function and getattr(owner, method.__name__, None) != method:
        raise Unencodable(f"the method {method.__name__}")
    return _decode_method, walk.form(owner), method.__name__


def _decode_method(decoder: Decoder, owner: Form, name: str) -> object:
    decoder.mutable += 1
    return attribute(decoder.run, decoder.value(owner), name)


def _getter(walk: Walk, getter: object) -> Form:
    make, keys = cast("tuple[Form, tuple[object, ...]]", getter.__reduce__())
    return _decode_call, make, *walk.forms(keys)


def _partial(walk: Walk, value: "functools.partial[object]") -> Form:
    parts = value.func, value.args, tuple(value.keywords.items())
    return walk.known(value) or (_decode_partial, *walk.forms(parts))


def _decode_partial(decoder: Decoder, *forms: Form) -> object:
    value = decoder.keep(functools.partial(print))
    function, arguments, keywords = decoder.values(forms)
    value.__setstate__((function, arguments, dict(keywords), None))  # type: ignore[attr-defined,call-overload]
    return value


def _array(walk: Walk, array: NDArray[np.generic]) -> Form:
    if form := walk.known(array):
        return form
    base = array.base
    if array.size > MAX_ARRAY or array.dtype.hasobject:
        raise Unencodable(f"an array of objects or of over {MAX_ARRAY:,} numbers")
    if base is None and array.flags.forc:
        order = "C" if array.flags.c_contiguous else "F"
        return _decode_array, array.dtype, array.shape, order, array.tobytes(order)  # type: ignore[arg-type]
    if type(base) is not np.ndarray or not base.flags.forc:
        raise Unencodable("an array that shares its memory with something else")
    offset = array.__array_interface__["data"][0] - base.__array_interface__["data"][0]
    return _decode_view, array.dtype, array.shape, array.strides, offset, walk.form(base)


def _decode_array(
    decoder: Decoder, dtype: np.dtype, shape: tuple[int, ...], order: str, data: bytes
) -> object:
    array = np.ndarray(shape, dtype, data, order=order).copy(order)  # type: ignore[arg-type]
    return decoder.keep(array, lambda: array.copy("K"))


def _decode_view(
    decoder: Decoder,
    dtype: np.dtype,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    offset: int,
    base: Form,
) -> object:
    return decoder.made_by(lambda: np.ndarray(shape, dtype, decoder.value(base), offset, strides))  # type: ignore[arg-type]


_FORMS: dict[type, object] = {
    **dict.fromkeys((dict, Counter, defaultdict, OrderedDict), containers.dict_form),
    **dict.fromkeys((MethodType, BuiltinMethodType), _method),
    **dict.fromkeys((operator.itemgetter, operator.attrgetter), _getter),
    list: containers.list_form,
    tuple: containers.tuple_form,
    deque: containers.deque_form,
    set: containers.set_form,
    frozenset: containers.frozenset_form,
    FunctionType: _function,
    CellType: _cell,
    slice: _made(slice, "start", "stop", "step"),
    super: _made(super, "__thisclass__", "__self__"),
    functools.partial: _partial,
    np.ndarray: _array,
    deck.Deck: deck.encode,
    Pool: lambda walk, pool: walk.run.constants.token(pool),
}
