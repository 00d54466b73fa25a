"""Resumes a chain of calls, and shortens one that recursion has made."""

import operator
from collections.abc import Sequence
from functools import partial
from typing import cast

from oddsmith._machine.assumptions import Assumption, Kind
from oddsmith._machine.execution.runtime import UNCATCHABLE, handling
from oddsmith._machine.frames import STOP, Frame, Point, Thrown
from oddsmith._machine.operations.operators import binary
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import Use, settle
from oddsmith._machine.values.coarse import Coarse
from oddsmith._machine.values.tally import EXACT, Tally
from oddsmith._machine.values.undecided import known

_NUMBERS = EXACT | {Tally}


def _add(run: Run, at: int, values: Sequence[object], final: bool, sent: object) -> object:
    if type(sent) is Thrown:
        raise sent.error
    if type(result := settle(run, sent)) is Coarse:
        result.real(run, Use.ARITHMETIC)
    if type(result) not in _NUMBERS:
        run.withdraw(Assumption(Kind.TAIL))
    return binary(run, operator.add, values[0], result)


ADDING = Point(_add, 0, ("the sum of the calls in progress$",), True)
"""Stands for frames that will only add to the result of their calls."""
_RETURNING = Point(lambda run, at, values, *_: values[0], 0, ("$result",), True, pause=True)


def resume(run: Run, frames: Sequence[Frame], last: int, handles: bool) -> object:
    """The result of the outermost frame, or `STOP`. The innermost comes first.

    `last` is the depth of the last frame that is not final, and `handles` is true if any is
    handling an exception.
    """
    sent: object = None
    for depth, (point, values) in enumerate(frames):
        if (
            depth > last
            and run.pausing
            and type(sent) is not Thrown
            and run.assumptions.hold(Kind.MERGE)
        ):
            run.frames += [(_RETURNING, (sent,)), *frames[depth:]]
            return STOP
        code = point.code
        for outer, held in frames[:depth:-1] if handles else ():
            if outer.block and outer.block.handling:
                handled = held[outer.registers.index(outer.block.handling)]
                code = partial(handling, cast("BaseException", handled), point.code)
        try:
            sent = code(run, point.number, values, depth >= last, sent)
        except BaseException as error:
            if depth + 1 == len(frames) or isinstance(error, UNCATCHABLE):
                raise
            sent = Thrown(error)
        if sent is STOP:
            run.frames += frames[depth + 1 :]
            break
    return sent


def without_tails(run: Run, frames: list[Frame]) -> list[Frame]:
    """Replace each run of frames that will only add to the result by what they will add."""
    kept = frames[:1]
    for point, values in frames[1:]:
        tail = point.tail
        if tail and not tail.summed:
            continue
        if tail and tail.periodic and [p for p, _ in kept[1:][-2:]] == [point] * 2:
            kept.pop()
            continue
        amount = values[0] if point is ADDING else _amount(run, point, values)
        if amount is None:
            kept.append((point, values))
        elif kept[-1][0] is ADDING:
            kept[-1] = ADDING, (binary(run, operator.add, amount, kept[-1][1][0]),)
        else:
            kept.append((ADDING, (amount,)))
    return kept


def _amount(run: Run, point: Point, values: Sequence[object]) -> object:
    """What the frame will add to its call's result, if that is all it does; otherwise None."""
    if point.tail is None or point.tail.periodic:
        return None
    variables = dict(zip(point.registers, map(known, values)))
    total: object = point.tail.offset
    for name, times in point.tail.multiples.items():
        if type(value := variables[name]) is Coarse and type(value.example()) in EXACT:
            value.real(run, Use.ARITHMETIC)
        if type(value) not in _NUMBERS:
            return None
        total = binary(run, operator.add, total, binary(run, operator.mul, value, times))
    return total
