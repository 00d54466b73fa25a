"""Bounds the result of every play from a stop onwards, by interval analysis of the IR.

A register is an `Interval`, a `Known` object or, where nothing is proved of it, None. Attributes,
items and cells are never followed, so nothing that other code does can change what is known.
"""

import math
import operator as ops
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from types import FunctionType, ModuleType
from typing import cast

import numpy as np

from oddsmith._frozen import frozen
from oddsmith._host.interception import draw_method, is_generator
from oddsmith._ir.instructions import Block, Const, Instruction, Op, Operand, Register
from oddsmith._machine.execution.driver import ADDING
from oddsmith._machine.execution.linker import bind
from oddsmith._machine.frames import Point, Unit
from oddsmith._machine.machine import Machine
from oddsmith._machine.values.abstract import COMPARISONS
from oddsmith._rules.draws import Draws

End = int | Fraction | float
"""A float is an infinity."""

_MOST_STEPS = 300_000
_DEEPEST = 6
_VISITS_BEFORE_WIDENING = 3
_TESTS = (bool, any, all, isinstance, ops.contains)
_COUNTS = ("poisson", "geometric", "negative_binomial", "hypergeometric", "binomial")
_OVERLOADS = frozenset(f"__{each.__name__}__" for each in (*COMPARISONS, abs))


@frozen
class Interval:
    low: End
    high: End
    whole: bool = True


@frozen
class Known:
    """A function, a module, a generator of random numbers or a tuple."""

    value: object


Value = Interval | Known | None
Registers = dict[Register, Value]

_NEVER = Interval(math.inf, -math.inf)
"""The result of a call that cannot return."""
_BOOL, _NATURAL = Interval(0, 1), Interval(0, math.inf)


class _OutOfSteps(Exception):
    pass


def described(value: object) -> Value:
    """What the analysis keeps of a real value."""
    if type(value) in (bool, np.bool_):
        return _BOOL
    if type(value) in (int, np.int64):
        return Interval(whole := int(cast("int", value)), whole)
    if type(value) in (Fraction, float, np.float64) and value - value == 0:  # type: ignore[operator]
        return Interval(exact := Fraction(cast("float", value)), exact, False)
    if type(value) is tuple:
        return Known(value) if {int, float}.issuperset(map(type, value)) else None
    lasting = callable(value) or isinstance(value, ModuleType | Draws) or is_generator(value)
    return Known(value) if lasting else None


def hull(values: Iterable[Value]) -> Value:
    distinct = [each for each in values if each is not _NEVER]
    intervals = [each for each in distinct if isinstance(each, Interval)]
    if len(intervals) < len(distinct):
        first = distinct[0]
        same = first and all(type(e) is Known and e.value is first.value for e in distinct)  # type: ignore[union-attr]
        return first if same else None
    if not intervals:
        return _NEVER
    low, high = min(each.low for each in intervals), max(each.high for each in intervals)
    return Interval(low, high, all(each.whole for each in intervals))


def _widened(old: Value, new: Value) -> Value:
    new = hull([old, new])
    if not isinstance(old, Interval) or not isinstance(new, Interval) or old is _NEVER:
        return new
    low = new.low if new.low == old.low else 0 if new.low >= 0 else -math.inf
    return Interval(low, new.high if new.high == old.high else math.inf, new.whole)


def _same(one: Value, other: Value) -> bool:
    """`hull` keeps a `Known` as it is, and its value's own `==` must not run."""
    return one is other or (type(one) is Interval and one == other)


class Analysis:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._steps = machine, 0
        self._calls: list[tuple[FunctionType, Sequence[Value]]] = []
        self._assumed: dict[int, Value] = {}
        """By its place among the calls in progress, what a recursive one is taken to return."""
        codes = machine.calls.linker.survey.codes
        self._overloaded = any(code.co_name in _OVERLOADS for code in codes)

    def of_call(
        self, function: object, arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> Interval | None:
        named = {name: described(value) for name, value in keywords.items()}
        given = [*map(described, arguments)]
        return self._guarded(lambda: self._call(described(function), given, named))

    def of_frames(self, frames: Sequence[tuple[Point, Sequence[Value]]]) -> Interval | None:
        """The innermost comes first."""

        def unwind() -> Value:
            result: Value = None
            for depth, (point, values) in enumerate(frames):
                result = self._resumed(point, values, result, depth > 0)
            return result

        return self._guarded(unwind)

    def _guarded(self, analyse: Callable[[], Value]) -> Interval | None:
        self._calls, self._assumed = [], {}
        try:
            result = analyse()
        except _OutOfSteps:
            return None
        return result if isinstance(result, Interval) else None

    def _resumed(self, point: Point, values: Sequence[Value], sent: Value, waits: bool) -> Value:
        unit, block = point.unit, point.block
        if point is ADDING:
            return sent if sent is _NEVER else _arithmetic(ops.add, values[0], sent)
        if not unit or not block:
            return values[0] if point.pause else None
        if unit.function.is_generator:
            return None
        registers = dict(zip(point.registers, values))
        if not waits:
            return self._returned(unit, {block: registers})
        registers[block.end.target or ""] = sent if block.end.op is Op.CALL else None
        entries = dict.fromkeys(() if sent is _NEVER else block.successors, registers)
        return self._returned(unit, entries | ({block.handler: {}} if block.handler else {}))

    def _returned(self, unit: Unit, entries: dict[Block, Registers]) -> Value:
        """What a function may return, if it goes on from these blocks."""
        result: Value = _NEVER
        waiting, visits = set(entries), dict.fromkeys(unit.function.blocks, 0)

        def reach(block: Block, registers: Registers, back: bool) -> None:
            visits[block] += back
            if (old := entries.get(block)) is not None:
                widen = back and visits[block] > _VISITS_BEFORE_WIDENING
                registers = {
                    name: _widened(value, registers.get(name))
                    if widen
                    else hull([value, registers.get(name)])
                    for name, value in old.items()
                    if name in block.live
                }
                if all(_same(value, old[name]) for name, value in registers.items()):
                    return
            entries[block] = registers
            waiting.add(block)

        while waiting:
            waiting.remove(block := min(waiting, key=ops.attrgetter("number")))
            registers, value = dict(entries[block]), None
            if block.handler:
                reach(block.handler, {}, False)
            for each in block.instructions:
                value = registers[each.target or ""] = self._computed(unit, block, each, registers)
            if block.end.op is Op.RETURN:
                result = hull([result, value])
            for onward in () if value is _NEVER else block.successors:
                reach(onward, registers, onward.number <= block.number)
        return result

    def _computed(self, unit: Unit, block: Block, each: Instruction, registers: Registers) -> Value:
        self._steps += 1
        if self._steps > _MOST_STEPS or each.op is Op.SET_GLOBAL:
            raise _OutOfSteps

        def read(operand: Operand) -> Value:
            return described(operand.value) if type(operand) is Const else registers.get(operand)  # type: ignore[arg-type]

        values, first = [*map(read, each.operands)], each.constant(0) if each.operands else None
        match each.op, values:
            case (Op.MOVE | Op.RETURN, [value]) | (Op.FINISH, [_, Interval() as value, _]):
                return value
            case Op.NOT | Op.IS, _:
                return _BOOL
            case Op.GLOBAL, _:
                namespace = cast("FunctionType", unit.code).__globals__["G"]
                return described(namespace.get(first))
            case Op.ATTRIBUTE, [Known(owner), _]:
                return _attribute(owner, str(each.constant(1)))
            case Op.BINARY, [_, left, right] if first in COMPARISONS:
                return None if self._overloaded and None in (left, right) else _BOOL
            case Op.BINARY, [_, left, right]:
                return _arithmetic(first, left, right)
            case Op.UNARY, [_, operand] if first is ops.neg:
                return _arithmetic(ops.sub, Interval(0, 0), operand)
            case Op.FOLD, [_, total, item, *_]:
                return _arithmetic(ops.add, total, item) if first is sum else _folded(first)
            case Op.CALL, [callee, _, *given]:
                names = cast("tuple[str, ...]", each.constant(1))
                placed = given[: len(given) - len(names)]
                if self._draw(callee) == "choice" and len(given) == 1 and placed == [None]:
                    placed = [_displayed(block, each.operands[2])]
                return self._call(callee, placed, dict(zip(names, given[len(placed) :])))
        return None

    def _draw(self, callee: Value) -> str:
        """The name of the draw that this makes, if it is one."""
        method = callee.value if isinstance(callee, Known) else None
        router = self._machine.router
        if getattr(method, "__self__", None) is not router.rng:
            method = draw_method(method, router.outside)
        return getattr(method, "__name__", "")

    def _call(self, callee: Value, given: Sequence[Value], named: Mapping[str, Value]) -> Value:
        if not isinstance(callee, Known):
            return None
        if name := self._draw(callee):
            return _drawn(name, given, named)
        if type(function := callee.value) is FunctionType:
            return self._function(function, given, named)
        if any(function is each for each in _TESTS):
            return _BOOL
        if function is len:
            return _NATURAL
        return None if named or (self._overloaded and None in given) else _built_in(function, given)

    def _function(
        self, function: FunctionType, given: Sequence[Value], named: Mapping[str, Value]
    ) -> Value:
        linker = self._machine.calls.linker
        link = linker.link(function)
        unit = link.unit or linker.unit(link, function.__globals__)
        if not unit or unit.function.is_generator or len(self._calls) >= _DEEPEST:
            return None
        try:
            bound = bind(function, tuple(given), dict(named))
        except TypeError:
            return None
        values = [each if type(each) in (Interval, Known) else described(each) for each in bound]
        arguments = cast("list[Value]", values)
        for place, (outer, earlier) in enumerate(self._calls):
            if outer is function and all(map(_same, map(hull, zip(earlier, arguments)), earlier)):
                return self._assumed.setdefault(place, _NEVER)
        place = len(self._calls)
        self._calls.append((function, arguments))
        while True:
            start = {unit.function.blocks[0]: dict(zip(unit.function.parameters, arguments))}
            result = self._returned(unit, start)
            assumed = self._assumed.pop(place, result)
            if _same(widened := _widened(assumed, result), assumed):
                self._calls.pop()
                return widened
            self._assumed[place] = widened


def _attribute(owner: object, name: str) -> Value:
    if type(owner) is ModuleType:
        return described(vars(owner).get(name))
    if isinstance(owner, Draws) or is_generator(owner):
        return described(getattr(owner, name)) if callable(getattr(type(owner), name, 0)) else None
    return None


def _displayed(block: Block, operand: Operand) -> Value:
    """The items of a list that is written out in the call itself, where nothing can change it."""
    for each in block.instructions:
        if each.op is Op.LIST and each.target == operand and each.operands and not each.reads:
            return described(tuple(map(each.constant, range(len(each.operands)))))
    return None


def _folded(function: object) -> Value:
    return _BOOL if function is any or function is all else None


def _drawn(name: str, given: Sequence[Value], named: Mapping[str, Value]) -> Value:
    """With a size a NumPy draw is an array, whose items lie within the same bounds."""
    match name, given:
        case "choice", [Known(tuple() as items)] if items and not named:
            return hull(map(described, items))
        case "randint" | "randrange" | "integers", [Interval() as low, Interval() as high]:
            return hull([low, high]) if low.whole and high.whole and not named else None
        case "randint" | "randrange" | "integers", [Interval(whole=True) as high] if not named:
            return Interval(0, max(high.high, 0))
    return _NATURAL if name in _COUNTS and "size" not in named else None


def _built_in(function: object, given: Sequence[Value]) -> Value:
    numbers = [each for each in given if isinstance(each, Interval)]
    if (function is min or function is max) and len(given) > 1 and numbers:
        anything = [Interval(-math.inf, math.inf, False)] * (len(numbers) < len(given))
        lows, highs, wholes = zip(*((e.low, e.high, e.whole) for e in numbers + anything))
        return Interval(function(lows), function(highs), all(wholes))
    match given:
        case [Interval(low, high, whole)] if function is abs:
            return Interval(max(low, -high, 0), max(high, -low), whole)
        case [Interval(low, high)] if function is int or function is round:
            return Interval(_rounded(math.floor, low), _rounded(math.ceil, high))
    return None


def _rounded(rounding: Callable[[End], int], end: End) -> End:
    return end if isinstance(end, float) else rounding(end)


def _arithmetic(operator: object, left: Value, right: Value) -> Value:
    if not isinstance(left, Interval) or not isinstance(right, Interval):
        return None
    whole = left.whole and right.whole
    if operator in (ops.add, ops.iadd):
        ends = [_sum(left.low, right.low), _sum(left.high, right.high)]
    elif operator in (ops.sub, ops.isub):
        ends = [_sum(left.low, -right.high), _sum(left.high, -right.low)]
    elif operator in (ops.mul, ops.imul):
        ends = [_product(a, b) for a in (left.low, left.high) for b in (right.low, right.high)]
    elif operator in (ops.truediv, ops.itruediv, ops.floordiv, ops.ifloordiv) and right.low > 0:
        inverses = [0 if e == math.inf else 1 / Fraction(e) for e in (right.low, right.high)]
        ends = [_product(a, b) for a in (left.low, left.high) for b in inverses]
        if operator in (ops.floordiv, ops.ifloordiv):
            floors = [_rounded(math.floor, end) for end in ends]
            return Interval(min(floors) - (left.low < 0), max(floors)) if whole else None
        whole = False
    elif operator in (ops.mod, ops.imod) and whole and right.low > 0:
        ends = [0, _sum(right.high, -1)]
    elif operator in (ops.pow, ops.ipow) and whole and left.low > 0 and right.low >= 0:
        ends = [1, math.inf]
    elif operator in (ops.and_, ops.or_, ops.xor) and left == right == _BOOL:
        return _BOOL
    else:
        return None
    low, high = min(ends), max(ends)
    return Interval(low, high) if whole else Interval(_outward(low, -1), _outward(high, 1), False)


def _sum(a: End, b: End) -> End:
    """An infinity must not meet a number that is too large for a float."""
    return a if isinstance(a, float) else b if isinstance(b, float) else a + b


def _product(a: End, b: End) -> End:
    if a and b and (isinstance(a, float) or isinstance(b, float)):
        return math.inf if (a > 0) == (b > 0) else -math.inf
    return a * b if a and b else 0


def _outward(end: End, sign: int) -> End:
    """Leave room for the rounding of a float, which may also underflow or overflow."""
    if isinstance(end, float) or not end:
        return end
    moved = end + sign * (abs(Fraction(end)) / 2**48 + Fraction(1, 2**1000))
    return sign * math.inf if abs(moved) > 10**300 else Fraction(float(moved))
