"""What the runtime and the library may ask of the compiler. None of these runs as Python."""

from collections.abc import Callable
from types import FunctionType
from typing import NoReturn, TypeVar, cast

from oddsmith._native.layout import Context, Header, Struct, Value

Function = TypeVar("Function", bound=Callable[..., object])
Record = TypeVar("Record", bound=Struct)

COMPILED: dict[FunctionType, str] = {}
"""The functions that are compiled once and then called, by their symbols. Others are inlined."""

SELDOM = "_seldom"

context = cast(Context, object())


def compiled(function: Function) -> Function:
    """Mark a function as part of the runtime's object code. Its annotations are its signature.

    One that returns None gives a word other than 0, and 0 if it traps, which is what Python sees.
    """
    symbol = f"{function.__module__}.{function.__name__}".replace(".", "_")
    COMPILED[cast(FunctionType, function)] = symbol
    return function


def seldom(function: Function) -> Function:
    """The same, for a slow path that LLVM is not to inline in the quick one."""
    compiled(function)
    COMPILED[cast(FunctionType, function)] += SELDOM
    return function


def kind(value: Value) -> int:
    """One of the kinds in `layout`. It is a constant wherever the compiler can tell."""
    raise NotImplementedError


def sure_kind(value: Value) -> int:
    """The kind as far as the compiler knows it, which is negative if it does not."""
    raise NotImplementedError


def typed(value: Value, known: int) -> Value:
    """The same value, which the caller knows to be of this kind."""
    raise NotImplementedError


def is_constant(value: Value) -> bool:
    raise NotImplementedError


def is_plain(value: Value) -> bool:
    """Whether it is a constant that `python` can be given while compiling."""
    raise NotImplementedError


def bits(value: Value) -> int:
    """A value's tagged word. Neither this nor an address may be held across a draw."""
    raise NotImplementedError


def value_of(word: int) -> Value:
    raise NotImplementedError


def header(value: Value) -> Header:
    raise NotImplementedError


def record_at(cls: type[Record], address: int) -> Record:
    raise NotImplementedError


def as_index(value: Value) -> int:
    """`operator.index`."""
    raise NotImplementedError


def virtual(of_kind: int, *parts: Value) -> Value:
    """A value that exists only in the compiler, as its parts."""
    raise NotImplementedError


def part(whole: Value, place: int) -> Value:
    raise NotImplementedError


def require(condition: object) -> None:
    """Trap unless the condition holds."""
    raise NotImplementedError


def fail(fault: int) -> NoReturn:
    raise NotImplementedError


def unsupported(what: str) -> NoReturn:
    """Trap, with a reason that completes "It uses ..."."""
    raise NotImplementedError


def python(function: Callable[..., object], *arguments: Value) -> Value:
    """What Python gives for a pure function of plain values. See `questions`."""
    raise NotImplementedError


def machine(operation: str, *operands: int | float) -> int:
    """One of the operations in `compiler.llvm`, on raw words."""
    raise NotImplementedError


def float_of(word: int) -> float:
    """The float that has these bits."""
    raise NotImplementedError


def exploring() -> bool:
    raise NotImplementedError


def hopeful() -> bool:
    """Whether to assume that the order of a sample or a shuffle is never looked at."""
    raise NotImplementedError


def is_symmetric(population: Value) -> bool:
    """Whether this is a constant that holds, once each, the labels assumed interchangeable."""
    raise NotImplementedError


def stop() -> None:
    """Save the state and end the run. A later one resumes here."""
    raise NotImplementedError


def own_slot(value: Value) -> Value:
    """The same value, in a slot that is live only while this copy of it is."""
    raise NotImplementedError


def cursor(variables: Callable[[], tuple[Value, int]]) -> None:
    """Name a sequence's own slot and a place in it, before which it is never read again."""
    raise NotImplementedError


def drain(generator: Value, consume: Callable[[Value], object]) -> None:
    """Hand over each item that a generator yields, until `consume` returns something true."""
    raise NotImplementedError


def printing() -> None:
    """Note that the rules print, which native code leaves out."""
    raise NotImplementedError


def strategy() -> Value:
    """What makes the decisions, or None. When solving, every option is a branch."""
    raise NotImplementedError


def solving() -> bool:
    raise NotImplementedError


def note(event: str) -> int:
    """Tell the compiler that a draw or a shuffle is here. Gives how many it has been told of."""
    raise NotImplementedError


def speculate(condition: object) -> None:
    """Like `require`, for a guess that is not made when the line is compiled again."""
    raise NotImplementedError
