"""Results that are worked out from tallies, by running the last lines of the rules."""

from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from oddsmith._explore.assembling.ranged import Ranged, formula_of
from oddsmith._explore.basics.signals import Discard, Signal, Undecided
from oddsmith._explore.playing.play import Step
from oddsmith._explore.stand_ins.tally import Tally, normalised
from oddsmith._explore.visiting.explorer import Explorer
from oddsmith._explore.visiting.orders import other_orders, refuse_order
from oddsmith._explore.visiting.runner import Failure, Start
from oddsmith._model.terminals import DISCARDED, Affine, Constant, Exact, Range, Shape

_normalised = lru_cache(maxsize=256)(normalised)


class NewForm(Signal):
    """A result reads a combination of counters that the graph's tallies do not yet give."""


class Reading:
    """Replays a script from a state, with values for its tallies."""

    def __init__(
        self,
        explorer: Explorer,
        state: int,
        script: list[Step],
        indexes: dict[tuple[int, ...], int],
    ) -> None:
        self._explorer = explorer
        self._run = explorer.run
        self._state = state
        self._script = script
        self._indexes = indexes
        self.reads = tuple(sorted(set(indexes.values())))

    def outcome(self, tallies: Sequence[Exact]) -> Hashable:
        def value(offset: Any, scale: Exact, index: int) -> Any:
            total = scale * tallies[index]
            return offset + (total if type(offset) is Fraction else int(total))

        run, hashes = self._run, self._run.hashes
        result = self._outcome(value)
        if run.hashes != hashes:
            for _ in other_orders(run, self._state):
                if self._outcome(value) != result:
                    refuse_order(run)
        return result

    def _outcome(self, value: Callable[[Any, Exact, int], Any]) -> Hashable:
        start, result = self._replay(value)
        if type(result) is Undecided:
            self._run.keep_counters(start.layout.names, "the rules draw after reading it")
        return self._explorer.runner.outcome(result, start)

    def shape(self, ranges: Sequence[Range]) -> Shape | None:
        run = self._run

        def value(offset: Any, scale: Exact, index: int) -> Ranged:
            slopes = tuple(scale * (i == index) for i in range(len(ranges)))
            return Ranged(Affine.like(offset, slopes), ranges, run)

        if run.policy.caution.values:
            return None
        try:
            start, result = self._replay(value)
            return None if type(result) is Undecided else self._shape(result, start)
        except (Failure, Undecided):
            return None

    def _shape(self, result: Any, start: Start) -> Shape:
        if type(result) is Ranged:
            formula = formula_of(result)
            return formula if formula.reads else Constant(formula.outcome(()))
        if type(result) is tuple:
            shapes = tuple(self._shape(item, start) for item in result)
            if not all(isinstance(shape, Constant) for shape in shapes):
                return shapes
            return Constant(tuple(shape.outcome(()) for shape in shapes))  # type: ignore[union-attr]
        return Constant(self._explorer.runner.outcome(result, start))

    def _replay(self, value: Callable[[Any, Exact, int], Any]) -> tuple[Start, Any]:
        run, start = self._run, self._explorer.start(self._state)

        def valuation(tally: Tally) -> Any:
            form, scale = _normalised(tally.terms)
            if form not in self._indexes:
                start.layout.forms.append(form)
                run.throw(NewForm())
            return value(tally.offset, scale, self._indexes[form])

        run.script, run.sealed, run.valuation = self._script, True, valuation
        with run.playing():
            result = self._explorer.runner.play(start)
        if type(result) is Discard:
            return start, DISCARDED
        if issubclass(type(result), Signal) and type(result) is not Undecided:
            raise result
        return start, run.read(result)


class Readings(list[Reading]):
    """The model's `Results`: a terminal's key is its index here."""

    def outcome(self, key: int, tallies: Sequence[Exact]) -> Hashable:
        return self[key].outcome(tallies)

    def shape(self, key: int, ranges: Sequence[Range]) -> Shape | None:
        return self[key].shape(ranges)
