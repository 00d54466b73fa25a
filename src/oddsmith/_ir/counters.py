"""Finds the numbers that a function only adds to: its counters, and the sums on its way out."""

import operator
from collections import Counter

from oddsmith._frozen import frozen
from oddsmith._ir.instructions import Block, Const, Function, Op, Operand, Register

_SIGNS: dict[object, int] = {operator.add: 1, operator.iadd: 1, operator.sub: -1, operator.isub: -1}
_COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)
_RESULT, _NOT, _ONE, _SUMMED = "$result", "$not", "$one", "$summed"

Sum = dict[Register, int]


def growing(function: Function) -> frozenset[Register]:
    """The registers that are added to again and again, and so may be tallies."""
    found: set[Register] = set()
    sums: dict[Register, set[Register]] = {}
    for block in function.blocks:
        for each in block.instructions if block.loops or function.recursive else ():
            added = each.op in (Op.BINARY, Op.FOLD) and each.constant(0) in (*_SIGNS, sum)
            if each.target and (added or each.op is Op.MOVE):
                terms = {term for name in each.reads for term in sums.get(name, [name] * added)}
                if each.target in terms:
                    found.add(each.target)
                elif each.target.startswith("$"):
                    sums.setdefault(each.target, set()).update(terms)
            elif each.op is Op.CALL and function.recursive:
                given = {term for name in each.reads for term in sums.get(name, ())}
                found |= given.intersection(function.parameters)
    tested = {
        name for b in function.blocks for loop in b.loops if loop.draws for name in loop.tested
    }
    # Where nothing draws, a tally that the loop compares would be found out only by the solver.
    quiet = [
        each for b in function.blocks if b.loops and not b.loops[0].draws for each in b.instructions
    ]
    compared = {
        name
        for each in quiet
        if each.op is Op.BINARY and each.constant(0) in _COMPARISONS
        for name in each.reads
    }
    return frozenset(found - tested - (compared & {each.target for each in quiet}))


@frozen
class Tail:
    """After a call, the function returns its result plus `offset` and multiples of registers.

    Such a frame can be replaced by the amount that it will add, so that the frames of
    `return 6 + explode(rng)` do not pile up.
    """

    offset: int
    multiples: Sum
    summed: bool
    """False if the result is handed back untouched, whatever its type."""
    periodic: bool = False
    """True if it instead ignores or negates the result, so that three such frames equal one."""


def tail_after(call: Block) -> Tail | None:
    total = None if call.handler else _returned(call.successors[0], call.end.target or "")
    if total is None:
        return None
    times = total.pop(_RESULT, 0)
    if times == 1 and _NOT not in total:
        summed = total.pop(_SUMMED, None) is not None
        return Tail(total.pop(_ONE, 0), total, summed)
    if times in (0, -1) and total.keys() <= {_ONE, _SUMMED, _NOT}:
        if not total.get(_NOT) or (times == 0 and _SUMMED not in total):
            return Tail(0, {}, True, periodic=True)
    return None


def _returned(block: Block, result: Register) -> Sum | None:
    """What straight-line code from `block` returns, as a sum of registers, if it does no more."""
    known: dict[Register, Sum] = {result: {_RESULT: 1}}
    # `+=` changes a list in place, so even what is not returned must be checked to be a number.
    touched: Sum = {}

    def terms(operand: Operand) -> Sum | None:
        if isinstance(operand, Const):
            return {_ONE: operand.value} if type(operand.value) is int else None
        return known.get(operand, {operand: 1})

    while not block.handler:
        for each in block.instructions:
            if each.op is Op.JUMP:
                break
            last, sign = terms(each.operands[-1]) if each.operands else None, 0
            if each.op in (Op.MOVE, Op.RETURN):
                total = {} if last is None and each.constant(0) is None else last
            elif each.op is Op.NOT and last == {_RESULT: 1}:
                total = {_NOT: 1}
            elif each.op is Op.UNARY and each.constant(0) is operator.neg:
                total, sign = {}, -1
            elif each.op is Op.BINARY and each.constant(0) in _SIGNS:
                total, sign = terms(each.operands[1]), _SIGNS[each.constant(0)]
            else:
                return None
            if total is None or (sign and not last):
                return None
            if sign and last:
                both = Counter(total)
                both.update({name: sign * times for name, times in last.items()})
                total = {**both, _SUMMED: 1}
                touched |= dict.fromkeys(total, 0)
            if each.target is None:
                return touched | total
            known[each.target] = total
        block = block.successors[0]
    return None
