"""Values that are decided only as far as the rules tell them apart.

A population starts as a single class of values. An operation on a class is done for each of its
members, and gives a real value if they all agree. When the rules need a real value and the members
differ, the class is split and the search starts again. This is abstraction refinement: in the
search that completes, no two members of a class have ever led to different behaviour.
"""

import bisect
import operator as ops
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from typing import NoReturn, Protocol, cast

from oddsmith._machine.constants import ATOMS, Form, value_of
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.signals import Undetermined
from oddsmith._machine.values.abstract import Abstract, Encoder, Operator, Use
from oddsmith._rules.primitives import size

WIDE = 256
"""A range with more members than this is cut by bisection when it is compared with a number."""

_MOST_MEMBERS = 100_000
_MOST_VIEWS = 200
_COMPARISONS = frozenset({ops.lt, ops.le, ops.gt, ops.ge, ops.eq, ops.ne})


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

    __slots__ = ("_results", "is_member", "members", "values")

    def __init__(self, members: Class, values: Sequence[object], is_member: bool) -> None:
        self.members = members
        self.values = values
        self.is_member = is_member
        """Whether `values` are the members themselves."""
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
        kinds = {int} if isinstance(self.values, range) else set(map(type, self.values))
        return self.values[0] if len(kinds) == 1 and kinds <= ATOMS else MISSING

    def truth(self, run: Run) -> object:
        if isinstance(self.values, range):
            answer = self.binary(run, ops.ne, 0, False)
            if answer is not MISSING:
                return answer
        return self.mapped(run, bool, bool)

    def binary(self, run: Run, operator: Operator, other: object, reflected: bool) -> object:
        values = self.values
        wide = isinstance(values, range) and size(values) > WIDE and values.step > 0
        if not wide or operator not in _COMPARISONS or type(other) not in (int, float, Fraction):
            return MISSING
        numbers, bound = cast("range", values), cast("int", other)
        places = range(size(numbers))
        low, high = (cut(numbers, bound) for cut in (bisect.bisect_left, bisect.bisect_right))
        parts = [part for part in (places[:low], places[low:high], places[high:]) if part]
        pairs = ((numbers[part[0]], bound) for part in parts)
        answers = [operator(*pair[::-1] if reflected else pair) for pair in pairs]
        if len(set(answers)) == 1:
            return answers[0]
        if len(parts) == 3 and answers[0] != answers[2]:
            cut = high if answers[0] == answers[1] else low
            parts = [places[:cut], places[cut:]]
        self.members.split(run, parts, False)

    def mapped(self, run: Run, function: Callable[[object], object], key: Hashable) -> object:
        """`function` of this value, which must have no effect. `key`, if any, identifies it.

        The result is `MISSING` if the function raises, draws or makes an object for any member.
        """
        if key is None:
            return self._map(run, function)
        if key not in self._results:
            self._results[key] = self._map(run, function)
        return self._results[key]

    def _map(self, run: Run, function: Callable[[object], object]) -> object:
        if size(self.values) > _MOST_MEMBERS or len(self.members.views) > _MOST_VIEWS:
            return MISSING
        script = run.script
        saved = script.steps, script.depth, script.sealed, run.draws, run.signal
        script.steps, script.depth, script.sealed = [], 0, True
        try:
            forms = run.constants.real_forms(map(function, self.values))
            if run.signal is not saved[-1] or run.draws != saved[-2]:
                raise run.signal or Undetermined()
        except (Exception, Undetermined):
            forms, run.signal = None, saved[-1]
        finally:
            script.steps, script.depth, script.sealed, run.draws, _ = saved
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
