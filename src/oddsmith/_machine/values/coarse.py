"""Values that are decided only as far as the rules tell them apart.

A population starts as a single class of values. An operation on a class is done for each of its
members, and gives a real value if they all agree. When the rules need a real value and the members
differ, the class is split and the search starts again. This is abstraction refinement: in the
search that completes, no two members of a class have ever led to different behaviour.
"""

import math
import operator as ops
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from types import FunctionType
from typing import NoReturn, Protocol, cast

from oddsmith._machine.constants import ATOMS, Form, value_of
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.signals import Undetermined
from oddsmith._machine.values.abstract import COMPARISONS, Abstract, Encoder, Operator, Use
from oddsmith._rules.primitives import size

WIDE = 256
"""A range with more members than this is cut into ranges when it is compared with a number."""

MOST_MEMBERS = 100_000
_MOST_PARTS = 5_000
_DIVISIONS: dict[Operator, bool] = {
    ops.mod: True,
    ops.imod: True,
    ops.floordiv: False,
    ops.ifloordiv: False,
}
_MOST_VIEWS = 200


class Class(Protocol):
    """Some values, of which the rules hold one."""

    views: dict[Hashable, "Coarse"]
    lasting: bool
    """Whether it lasts from one state to the next."""

    def split(self, run: Run, groups: Sequence[Sequence[int]] | None, compared: bool) -> NoReturn:
        """Tell apart these groups of members, or all members, and start again.

        `compared` says that members are only being compared with one another.
        """


class Coarse(Abstract):
    """`values[i]`, where `i` is the unknown place of a member in its class."""

    __slots__ = ("_results", "instances_of", "is_member", "members", "values")

    def __init__(self, members: Class, values: Sequence[object], is_member: bool) -> None:
        self.members = members
        self.values = values
        self.is_member = is_member
        """Whether `values` are the members themselves."""
        kinds = {int} if isinstance(values, range) else set(map(type, values))
        plain = (
            len(kinds) == 1
            and not isinstance(values[0], type)
            and not any(
                type(vars(each).get("__getattribute__")) is FunctionType
                for each in type(values[0]).__mro__
            )
        )
        self.instances_of = kinds.pop() if plain else None
        """The type of all the values, if they have one."""
        self._results: dict[Hashable, object] = {}

    def encode(self, encoder: Encoder) -> Form:
        if not self.members.lasting:
            self.real(encoder.run, Use.INSIDE)
        return encoder.run.constants.token(self, real=False)

    def real(self, run: Run, use: Use) -> NoReturn:
        if self.is_member:
            self.members.split(run, None, use is Use.EQUALITY)
        groups = defaultdict(list)
        for place, form in enumerate(run.constants.forms(self.values) or ()):
            groups[form].append(place)
        self.members.split(run, [*groups.values()], False)

    def describe(self) -> str:
        return f"<one of {', '.join(map(repr, self.values[:3]))}{', ...' * bool(self.values[3:])}>"

    def example(self) -> object:
        return self.values[0] if self.instances_of in ATOMS else MISSING

    def truth(self, run: Run) -> object:
        if isinstance(self.values, range):
            answer = self.binary(run, ops.ne, 0, False)
            if answer is not MISSING:
                return answer
        return self.mapped(run, bool, bool)

    def binary(self, run: Run, operator: Operator, other: object, reflected: bool) -> object:
        values = self.values
        wide = isinstance(values, range) and size(values) > WIDE and values.step > 0
        if wide and operator in _DIVISIONS and type(other) is int and other > 0 and not reflected:
            return self._divided(run, cast("range", values), other, _DIVISIONS[operator])
        if not wide or operator not in COMPARISONS or type(other) not in (int, float, Fraction):
            return MISSING
        numbers, bound = cast("range", values), cast("int", other)
        places = range(size(numbers))
        low, high = _cuts(numbers, bound)
        parts = [part for part in (places[:low], places[low:high], places[high:]) if part]
        pairs = ((numbers[part[0]], bound) for part in parts)
        answers = [operator(*pair[::-1] if reflected else pair) for pair in pairs]
        if len(set(answers)) == 1:
            return answers[0]
        if len(parts) == 3 and answers[0] != answers[2]:
            cut = high if answers[0] == answers[1] else low
            parts = [places[:cut], places[cut:]]
        self.members.split(run, parts, False)

    def _divided(self, run: Run, numbers: range, divisor: int, remainder: bool) -> object:
        """A remainder or a quotient. The range is split into the ranges that share one."""
        places, (first, last) = (
            range(size(numbers)),
            (numbers[0] // divisor, numbers[-1] // divisor),
        )
        count = divisor // math.gcd(divisor, numbers.step) if remainder else last - first + 1
        if count == 1:
            return numbers[0] % divisor if remainder else first
        if count > _MOST_PARTS or size(numbers) <= MOST_MEMBERS:
            return MISSING
        if remainder:
            self.members.split(run, [places[start::count] for start in range(count)], False)
        cuts = [_cuts(numbers, whole * divisor)[0] for whole in range(first, last + 2)]
        self.members.split(run, [places[a:b] for a, b in pairwise(cuts) if a < b], False)

    def mapped(self, run: Run, function: Callable[[object], object], key: Hashable) -> object:
        """`function` of this value, which must have no effect. `key`, if any, identifies it.

        The result is `MISSING` if the function raises, draws or makes an object for any member.
        """
        if key is None:
            return self._map(run, function)
        if key not in self._results:
            self._results[key] = self._map(run, function)
            if change := run.shared.after_call():
                run.changes_constant(None if change.inner else object)
        return self._results[key]

    def _map(self, run: Run, function: Callable[[object], object]) -> object:
        if size(self.values) > MOST_MEMBERS or len(self.members.views) > _MOST_VIEWS:
            return MISSING
        forms = purely(run, function, self.values)
        if forms is None:
            return MISSING
        if len(set(forms)) == 1:
            return value_of(forms[0])
        views = self.members.views
        if forms not in views:
            views[forms] = Coarse(self.members, tuple(map(value_of, forms)), False)
            views[forms].intern(run)
        return views[forms]

    def intern(self, run: Run) -> "Coarse":
        """Make this a constant, which decks can count and unordered lists can hold."""
        if self.members.lasting:
            run.constants.token(self, real=False)
        return self


def _cuts(numbers: range, bound: float) -> tuple[int, int]:
    """How many of these ascending numbers are below the bound, and how many are not above it."""
    if not numbers[0] <= bound <= numbers[-1]:
        return (size(numbers),) * 2 if bound > numbers[0] else (0, 0)
    low, high = (whole(bound) - numbers.start for whole in (math.ceil, math.floor))
    return -(-low // numbers.step), high // numbers.step + 1


def purely(
    run: Run, function: Callable[[object], object], values: Iterable[object]
) -> tuple[Form, ...] | None:
    """The forms of a function's results, or None if it raises, draws or makes an object."""
    script = run.script
    saved = script.steps, script.depth, script.sealed, run.draws, run.signal
    script.steps, script.depth, script.sealed = [], 0, True
    try:
        forms = run.constants.real_forms(map(function, values))
        if run.signal is not saved[-1] or run.draws != saved[-2]:
            raise run.signal or Undetermined()
    except (Exception, Undetermined):
        forms, run.signal = None, saved[-1]
    finally:
        script.steps, script.depth, script.sealed, run.draws, _ = saved
    return forms
