"""Results that are worked out from tallies, by running the last lines of the rules again."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, cast

from oddsmith._machine.run import Run, Terms
from oddsmith._machine.script import Step
from oddsmith._machine.search.explorer import Explorer
from oddsmith._machine.search.runner import Failure, Finish, Start, made_real
from oddsmith._machine.signals import Discard, Signal, Undetermined
from oddsmith._machine.values.abstract import settle
from oddsmith._machine.values.tally import Rounded, Tally, keep_in_state, normalised
from oddsmith._model.terminals import (
    DISCARDED,
    Affine,
    Constant,
    Exact,
    Range,
    Shape,
    whole_if_possible,
)

if TYPE_CHECKING:
    from oddsmith._machine.assembly.frontier import Beyond

Playing = Callable[[], AbstractContextManager[object]]


class NewForm(Signal):
    """A result reads a combination of counters that the model's tallies do not yet give."""


class Reading:
    """Replays a script from a state, with values or ranges for its tallies."""

    def __init__(
        self, explorer: Explorer, state: int, steps: list[Step], indexes: dict[tuple[int, ...], int]
    ) -> None:
        self._explorer, self._runner, self._run = explorer, explorer.runner, explorer.run
        self._state, self._steps, self._indexes = state, steps, indexes
        self._ranges: Sequence[Range] = ()
        self._start: Start | None = None
        self.reads = tuple(sorted(set(indexes.values())))

    def outcome(self, tallies: Sequence[Exact]) -> Hashable:
        start, result = self._replay([*zip(tallies, tallies)], made_real)
        if type(result) is Undetermined:
            keep_in_state(self._run, start.schema.names, "the rules draw after reading it")
        return self._runner.outcome(result, start)

    def shape(self, ranges: Sequence[Range]) -> Shape | None:
        try:
            start, result = self._replay(ranges, self._formulas)
        except Failure:
            return None
        return None if type(result) is Undetermined else self._shape(result, start)

    def bounds(self, terms: Terms) -> Range:
        index, scale = self._tally(terms)
        low, high = self._ranges[index]
        if scale == 1:
            return low, high
        low, high = (
            e if isinstance(e, float) else whole_if_possible(e) for e in (scale * low, scale * high)
        )
        return (low, high) if scale > 0 else (high, low)

    def _tally(self, terms: Terms) -> tuple[int, Exact]:
        """Which of the model's tallies these terms are a multiple of, and what multiple."""
        form, scale = normalised(terms)
        if form not in self._indexes:
            cast("Start", self._start).schema.forms.append(form)
            self._run.throw(NewForm())
        return self._indexes[form], scale

    def _formulas(self, run: Run, result: object) -> object:
        """The result, with a formula in place of each tally."""
        result = settle(run, result)
        if type(result) is tuple:
            return tuple(self._formulas(run, item) for item in result)
        tally = result.exact if type(result) is Rounded else result
        if type(tally) is not Tally:
            return made_real(run, result)
        index, scale = self._tally(tally.terms)
        slopes = tuple(scale * (i == index) for i in range(len(self._ranges)))
        if type(result) is Rounded:
            return Affine(tally.offset, slopes, float, nearest=result.roundings == 1)
        return Affine.like(tally.offset, slopes)

    def _shape(self, result: object, start: Start) -> Shape:
        if type(result) is Affine:
            return result
        if type(result) is not tuple:
            return Constant(self._runner.outcome(result, start))
        shapes = tuple(self._shape(item, start) for item in result)
        constants = [shape.value for shape in shapes if isinstance(shape, Constant)]
        return Constant(tuple(constants)) if len(constants) == len(shapes) else shapes

    def _replay(self, ranges: Sequence[Range], finish: Finish) -> tuple[Start, object]:
        run = self._run
        start = self._start = self._start or self._explorer.start(self._state)
        self._runner.focus(start)
        run.script.steps, run.script.sealed = self._steps, True
        self._ranges, run.ledger.valuation = ranges, self
        result = self._runner.play(start, finish)
        if type(result) is Discard:
            return start, DISCARDED
        if isinstance(result, Signal) and type(result) is not Undetermined:
            raise result
        return start, result


class Readings:
    """The model's `Results`: a terminal's key is its place in `all`."""

    def __init__(self, playing: Playing) -> None:
        self.all: list[Reading | Beyond] = []
        self._playing = playing

    def outcome(self, key: int, tallies: Sequence[Exact]) -> Hashable:
        with self._playing():
            return self.all[key].outcome(tallies)

    def shape(self, key: int, ranges: Sequence[Range]) -> Shape | None:
        with self._playing():
            return self.all[key].shape(ranges)
