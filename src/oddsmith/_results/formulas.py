"""Probabilities, a mean and a variance that are formulas in some unknowns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import islice
from typing import NoReturn, cast

from oddsmith._errors import InexactError, OddsmithError, UnsupportedError
from oddsmith._frozen import frozen
from oddsmith._results import algebra, moments, text
from oddsmith._results.density import Density
from oddsmith._results.distribution import Distribution, deferred, weighed
from oddsmith._results.numbers import Number, Weight, as_typed, is_finite
from oddsmith._results.region import Region
from oddsmith._results.rest import Outcome, Rest
from oddsmith._results.views import MOST_ROWS
from oddsmith._results.weights import Bounds, Verdict, Weights, in_order
from oddsmith._rules.formulas import Field, Formula, Operand, Point

Figure = Callable[[], Formula] | None
"""A way to find the mean or the variance without the outcomes."""
Again = Callable[[Point], Distribution] | None
"""Solves the game at a point, which may list outcomes that the formulas do not."""

_LONGEST = 400
"""Characters of a formula that are shown."""


class FormulaWeights(Weights):
    """Weights that are formulas, although they are typed as numbers. A share is one of SymPy's."""

    def __init__(
        self, field: Field, known: Mapping[Outcome, Weight], rests: Sequence[Rest]
    ) -> None:
        supports = (rest.support.low for rest in rests if rest.support)
        if Density in map(type, [*known, *supports]):
            raise UnsupportedError(
                "A continuous result has no formula in an unknown. Return whether it passes a "
                "bound, or give the unknown a value."
            )
        outcomes, self.ordered = in_order([key for key, weight in known.items() if weight])
        self.field, self.whole, self.exact = field, True, True
        self._roundings, self.stands_in = [], False
        self.known = {outcome: known[outcome] for outcome in outcomes}
        self.rests = list(rests)
        self.total = self.add([*self.known.values(), *(rest.weight for rest in rests)])

    def formula(self, weight: Weight) -> Formula:
        """A weight as a probability."""
        return self.field(cast("Operand", weight)) / cast("Operand", self.total)

    def share(self, weight: Weight, total: Weight | None = None) -> Number:
        return cast("Number", algebra.to_sympy(self.formula(weight)))

    def settled(self, weight: Weight, verdict: Verdict) -> Weight:
        """The weight of an event that holds `weight` of the explored plays."""
        verdicts = [None if rest.optional else verdict(rest) for rest in self.rests]
        if None in verdicts:
            raise _unexplored()
        return weight + self.add(r.weight for r, counts in zip(self.rests, verdicts) if counts)

    def bounds(self, weight: Weight, verdict: Verdict) -> Bounds:
        return (share := self.share(self.settled(weight, verdict))), share

    def agree(self, low: Number, high: Number) -> bool:
        return True

    def moment(self, order: int) -> Formula:
        """The mean of the outcomes, or of their squares."""
        values = [as_typed(x) for x in moments.as_numbers(self, ("mean", "variance")[order - 1])[0]]
        if not all(map(is_finite, values)):
            raise OddsmithError("An outcome is infinite, so no formula gives the mean.")
        parts = [cast("Fraction", x) ** order * w for x, w in zip(values, self.known.values())]
        for rest in self.rests:
            if rest.optional or rest.mean is None or (order > 1 and rest.variance is None):
                raise _unexplored()
            spread = cast("Number", rest.variance) if order > 1 else 0
            parts.append(rest.weight * (rest.mean**order + spread))
        return self.formula(self.add(parts))

    def at(self, point: Point, whole: bool) -> Weights:
        """`whole` says that the point leaves no unknown."""

        def value(weight: Weight) -> Number:
            formula = self.field(cast("Operand", weight))
            return formula.value(point) if whole else cast("Number", formula.at(point))

        known = {outcome: value(weight) for outcome, weight in self.known.items()}
        rests = [
            replace(
                rest,
                weight=value(rest.weight),
                mean=None if rest.mean is None else value(rest.mean),
                variance=None if rest.variance is None else value(rest.variance),
            )
            for rest in self.rests
        ]
        return (
            Weights(known, rests, exact=True) if whole else FormulaWeights(self.field, known, rests)
        )

    def quantile(self, q: Fraction) -> NoReturn:
        raise needs_values("A median or a quantile")

    def mode(self) -> NoReturn:
        raise needs_values("The mode")


@frozen
class Formulas:
    """What is known of a game in terms of its unknowns. Each part is computed on first need."""

    region: Region
    _weights: Callable[[], FormulaWeights]
    _mean: Figure = None
    _variance: Figure = None
    _again: Again = None

    @cached_property
    def weights(self) -> FormulaWeights:
        return self._weights()

    @cached_property
    def mean(self) -> Formula:
        return self._mean() if self._mean else self.weights.moment(1)

    @cached_property
    def variance(self) -> Formula:
        return self._variance() if self._variance else self.weights.moment(2) - self.mean**2

    def chances(self) -> Iterable[tuple[Outcome, Formula]]:
        return ((key, self.weights.formula(w)) for key, w in self.weights.listed.items())

    def unlisted(self) -> Formula:
        return 1 - self.weights.formula(self.weights.add(self.weights.listed.values()))

    def rows(self) -> tuple[list[tuple[str, Formula]], str]:
        """The first outcomes in words, with their chances, and a note on any others."""
        rows = [(text.outcome(x), p) for x, p in islice(self.chances(), MOST_ROWS)]
        if self.weights.rests:
            return rows, "A counter has no bound, so there are more results than these."
        more = len(self.weights.listed) - len(rows)
        return rows, f"There are {more:,} more results." * bool(more)

    def narrowed(self, point: Point) -> "Formulas":
        """With values for some of the unknowns."""
        region, again = self.region.at(point), self._again
        region.point()
        return Formulas(
            region,
            lambda: cast("FormulaWeights", self.weights.at(point, whole=False)),
            self._mean and (lambda: self.mean.at(point)),
            self._variance and (lambda: self.variance.at(point)),
            again and (lambda rest: again({**point, **rest})),
        )

    def in_numbers(self, point: Point, method: str) -> Distribution:
        """With values for them all."""
        self.region.at(point)

        def evaluated() -> Distribution:
            return weighed(self.weights.at(point, whole=True), method=method)

        if self._mean is None:
            return evaluated()
        return deferred(
            partial(self._again, point) if self._again else evaluated,
            exact=True,
            method=method,
            mean=lambda: self.mean.value(point),
            variance=lambda: self.variance.value(point),
        )

    def __getstate__(self) -> dict[str, object]:
        """What is still to be computed refers to the game, which may not pickle."""
        known = {"region": self.region, "weights": self.weights}
        if self._mean is None:
            return known
        field = self.region.field
        return known | {
            "_mean": partial(field, self.mean),
            "_variance": partial(field, self.variance),
        }


def is_short(formula: Formula) -> bool:
    return len(algebra.written(formula)) <= _LONGEST


def brief(formula: Formula) -> str:
    whole, size = algebra.written(formula), len(formula.top) + len(formula.bottom)
    return whole if is_short(formula) else f"{whole[:100]} ... (about {size:,} terms)"


def needs_values(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"{what} depends on the values of the unknowns. Give them first, as in subs({{p: 0.5}})."
    )


def _unexplored() -> InexactError:
    return InexactError(
        "That has no formula here: a counter has no bound, and the plays that were not explored "
        "could change it. Return what is asked about from the rules, or give the unknowns values."
    )
