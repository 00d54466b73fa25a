"""What translated code calls: the operations, and Python's own rules for names and exceptions."""

import builtins
from collections.abc import Callable
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType
from typing import NoReturn, cast

from oddsmith._host.watchdog import Stalled
from oddsmith._ir.instructions import Marker, Span
from oddsmith._machine.assumptions import Assumption, Kind
from oddsmith._machine.constants import ATOMS
from oddsmith._machine.execution.yielding import ended, observed
from oddsmith._machine.frames import DONE, STOP, Thrown
from oddsmith._machine.operations import (
    containers,
    counting,
    folds,
    formatting,
    iteration,
    mapping,
    objects,
    operators,
    scalars,
    sets,
    statistics,  # noqa: F401  It only adds models.
)
from oddsmith._machine.operations.foreign import for_real, stored_in
from oddsmith._machine.run import MAX_PASSES, Run
from oddsmith._machine.signals import Signal
from oddsmith._machine.values.abstract import ABSTRACT, Use, settle
from oddsmith._machine.values.iterators import CLOCK, Generator, Traversal
from oddsmith._machine.values.realize import realize
from oddsmith._machine.values.tally import Tally

UNCATCHABLE = (Signal, Stalled, KeyboardInterrupt, MemoryError, RecursionError)
"""These depend on the machine and not on the rules, so the rules' handlers never see them."""


def built_in(namespace: dict[str, object], name: str) -> object:
    if name not in vars(builtins):
        raise NameError(f"name {name!r} is not defined", name=name) from None
    return vars(builtins)[name]


def unbound(name: str, free: bool) -> NameError:
    text = f"variable {name!r} where it is not associated with a value"
    if free:
        return NameError(f"cannot access free {text} in enclosing scope", name=name)
    return UnboundLocalError(f"cannot access local {text}")


def set_cell(run: Run, cell: CellType, value: object) -> None:
    run.changes(cell)
    cell.cell_contents = stored_in(run, cell, value)
    if value is Marker.UNBOUND:
        del cell.cell_contents


def make_function(
    run: Run,
    namespace: dict[str, object],
    code: CodeType,
    defaults: tuple[object, ...] | None,
    keywords: dict[str, object] | None,
    annotations: dict[str, object] | None,
    *cells: CellType,
) -> FunctionType:
    function = FunctionType(code, namespace, None, defaults, cells)
    function.__kwdefaults__ = keywords
    if annotations:
        function.__annotations__ = annotations
    return function


def pure_function(run: Run, namespace: dict[str, object], code: CodeType) -> object:
    """It stands for a comprehension's item, so nothing else holds it and it is a constant."""
    function = run.functions[id(code), id(namespace)] = FunctionType(code, namespace)
    return run.constants.token(function).value


def foreign(run: Run, function: object, *arguments: object) -> object:
    return for_real(run, Use.LIBRARY, function, arguments)


def drew(run: Run, loop: Span) -> NoReturn:
    run.withdraw(Assumption(Kind.QUIET, loop))


def caught(run: Run, error: BaseException) -> BaseException:
    if run.signal or isinstance(error, UNCATCHABLE):
        raise run.signal or error
    run.changes()
    return run.checked(error)


def catches(run: Run, error: BaseException, classes: object) -> bool:
    classes = realize(run, classes, Use.BUILTIN)
    options = classes if isinstance(classes, tuple) else (classes,)
    if not all(isinstance(each, type) and issubclass(each, BaseException) for each in options):
        raise TypeError("catching classes that do not inherit from BaseException is not allowed")
    return any(each in type(error).__mro__ for each in options)


def throw(run: Run, error: object, cause: object) -> NoReturn:
    error, cause = (
        value if isinstance(value, BaseException) else realize(run, value, Use.BUILTIN)
        for value in (settle(run, error), settle(run, cause))
    )
    if cause is Marker.UNBOUND:
        raise cast("BaseException", error)
    raise cast("BaseException", error) from cast("BaseException", cause)


def chained(error: BaseException, handled: BaseException) -> BaseException:
    """Record that `error` arose while another was being handled."""
    causes = [error]
    while (earlier := causes[-1].__context__) and earlier not in causes:
        causes.append(earlier)
    if not any(each is handled or each is handled.__context__ for each in causes):
        causes[-1].__context__ = handled
    return error


def handling(error: BaseException, function: Callable[..., object], *arguments: object) -> object:
    """Make a call while `error` is the exception being handled."""
    trace = error.__traceback__
    try:
        raise error
    except BaseException:
        error.__traceback__ = trace
        return function(*arguments)


def failed(run: Run, generator: Generator, error: BaseException) -> BaseException:
    """What a generator raises when its body raises `error`."""
    generator.running = False
    if not (generator.unit.is_users or run.signal or isinstance(error, UNCATCHABLE)):
        run.withdraw(Assumption(Kind.STEPPED))
    if not isinstance(error, StopIteration):
        return error
    replacement = RuntimeError("generator raised StopIteration")
    replacement.__cause__ = error
    return replacement


_FUNCTIONS: tuple[Callable[..., object], ...] = (
    *(
        built_in,
        unbound,
        set_cell,
        make_function,
        pure_function,
        foreign,
        drew,
        caught,
        catches,
        throw,
        handling,
    ),
    *(chained, failed, realize, containers.item, containers.set_item, counting.append, sets.add),
    *(
        mapping.mapped,
        mapping.rerolled,
        folds.commutes,
        folds.fold,
        folds.finish,
        formatting.formatted,
        formatting.joined,
        iteration.enter,
    ),
    *(iteration.traverse, iteration.unpack, objects.attribute, objects.set_attribute),
    *(operators.binary, operators.unary, scalars.truth, scalars.identical, Thrown, Traversal),
    *(Tally, containers.among_own, observed, ended),
)
NAMES: dict[str, object] = {function.__name__: function for function in _FUNCTIONS}
NAMES |= {"STOP": STOP, "DONE": DONE, "UNBOUND": Marker.UNBOUND, "CLOCK": CLOCK}
NAMES |= {"Cell": CellType, "Method": MethodType, "Builtin": BuiltinMethodType}
NAMES |= {"ATOMS": ATOMS, "ABSTRACT": ABSTRACT, "PLAIN": scalars.PLAIN, "LIBRARY": Use.LIBRARY}
NAMES |= {"ROWS": frozenset({list, tuple, str, range}), "MAX_PASSES": MAX_PASSES}
NAMES["__builtins__"] = builtins
