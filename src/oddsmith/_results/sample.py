"""The counted results of a simulation."""

import math
import numbers
import operator
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from oddsmith._errors import GameError, OddsmithError
from oddsmith._frozen import frozen
from oddsmith._results import intervals, sample_view, text
from oddsmith._results.arguments import require_function, unwrapped
from oddsmith._results.distribution import Distribution, finite
from oddsmith._results.intervals import Estimate, Interval
from oddsmith._results.rest import Outcome
from oddsmith._results.series import Series, ViewName
from oddsmith._results.views import Printer, View
from oddsmith._results.weights import Weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Strata = list[tuple[Outcome, int]]


@frozen
class Moments:
    mean: float
    spread: float
    skew: float
    plays: float
    """How many independent plays the mean is worth."""


class Sample(Mapping[Outcome, float]):
    """An immutable mapping from each outcome that was seen to its share of the plays kept.

    >>> from oddsmith import simulate
    >>> sample = simulate(lambda rng: rng.randint(1, 6), runs=600, seed=1)
    >>> sum(sample.counts.values()), sample.cdf(6), sample.given(lambda face: face > 5).mean()
    (600, 1.0, 6.0)

    The queries are those of `Distribution`, and their answers are estimates, in floats.
    """

    _counts: dict[Outcome, int]
    _runs: int
    _seed: int
    _method: str
    _strata: Strata | None
    """Where neighbouring results were grouped: what stands for each group, and its count."""
    _sums: tuple[Fraction, Fraction] | None
    """With groups: the sums of the true results and of their squares."""

    _unit: ClassVar[str] = "play"
    """What is counted."""

    def __init__(self) -> None:
        raise TypeError("A Sample is made by simulate().")

    @property
    def runs(self) -> int:
        """The number of plays tried."""
        return self._runs

    @cached_property
    def kept(self) -> int:
        """The number of plays that passed `given`."""
        return sum(self._counts.values())

    @property
    def seed(self) -> int:
        """The seed that repeats these plays."""
        return self._seed

    @property
    def method(self) -> str:
        """What was played, and where."""
        return self._method

    @property
    def counts(self) -> Mapping[Outcome, int]:
        """How often each outcome was seen, in order of outcome."""
        return MappingProxyType(self._in_order)

    def mean(self) -> float:
        """The average outcome, with `True` as 1."""
        return self._moments.mean

    def variance(self) -> float:
        """The average squared distance from the mean, among the plays kept."""
        return self._moments.spread * self._moments.spread

    def standard_deviation(self) -> float:
        """The square root of the variance."""
        return self._moments.spread

    def interval(self, confidence: float = 0.95) -> Interval:
        """Bounds that hold the true mean in at least about that share of simulations.

        They are infinite if every play gave the same number, other than 0 or 1: nothing then says
        how far off a rarer result would be. For a chance, use `map(predicate).interval()`.
        """
        if not isinstance(confidence, numbers.Real) or not 0 < float(confidence) < 1:
            raise OddsmithError(
                f"confidence must lie between 0 and 1, such as 0.95, not {confidence!r}."
            )
        moments, confidence = self._moments, float(confidence)
        ends = [0, 1] if self._counts.keys() <= {0, 1} else self._counts
        if len(ends) == 2 and math.isfinite(moments.mean):
            least, most = sorted(ends)
            hits = self._counts.get(most, 0) / self.kept * moments.plays
            low, high = intervals.for_chance(hits, moments.plays, confidence)
            span = float(most) - float(least)
            return float(least) + low * span, float(least) + high * span
        if not 0 < moments.spread < math.inf or moments.plays <= 1:
            return -math.inf, math.inf
        return intervals.for_mean(
            moments.mean, moments.spread, moments.skew, moments.plays, confidence
        )

    def median(self) -> Outcome:
        """`quantile(1/2)`, which is the lower of two middle outcomes."""
        return self._shares.median()

    def mode(self) -> Outcome:
        """The least of the most frequent outcomes."""
        return self._shares.mode()

    def quantile(self, q: Fraction | float) -> Outcome:
        """The least outcome whose `cdf` reaches `q`, which is from 0 to 1."""
        return self._shares.quantile(q)

    def cdf(self, x: Outcome) -> float:
        """The share of plays with an outcome of `x` or less."""
        return float(self._shares.cdf(x))

    def probability(self, predicate: Callable[[Outcome], object]) -> float:
        """The share of plays with an outcome for which `predicate` is true."""
        return float(self._shares.probability(predicate))

    def map(self, f: Callable[[Outcome], Hashable]) -> "Sample":
        """The sample of `f(outcome)`."""
        require_function(f, "map")
        images = [(unwrapped(f(outcome)), count) for outcome, count in self._pairs]
        try:
            return self._derived(images)
        except TypeError as error:
            raise OddsmithError(
                f"map() must return a hashable value, such as a tuple ({error})."
            ) from None

    def given(self, predicate: Callable[[Outcome], object]) -> "Sample":
        """The plays with an outcome for which `predicate` is true. `runs` stays as it was."""
        require_function(predicate, "given")
        passed = [(outcome, count) for outcome, count in self._pairs if predicate(outcome)]
        if not passed:
            raise GameError(
                f"The condition passed to given() holds for none of the {self.kept:,} "
                f"{self._unit}s. Loosen it, or simulate more."
            )
        return self._derived(passed)

    def plot(
        self, *, view: ViewName = "chance", ax: "Axes | None" = None, label: str | None = None
    ) -> "Figure":
        """A Matplotlib figure of the shares, as `oddsmith.plot` draws it."""
        from oddsmith._results.plot import plot_series

        series = self._series("" if label is None else label)
        return plot_series([series], view=view, ax=ax, title=sample_view.plays(self))

    def __getitem__(self, outcome: Outcome) -> float:
        return self._counts[outcome] / self.kept

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self._in_order)

    def __len__(self) -> int:
        return len(self._counts)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Sample cannot be changed; map() and given() make new ones.")

    def __reduce__(self) -> tuple[object, ...]:
        return sampled, (self._counts, self.runs, self.seed, self.method, self._strata, self._sums)

    def __repr__(self) -> str:
        estimate = sample_view.estimate(self)
        return f"<Sample of {sample_view.plays(self)}{f': mean {estimate}' if estimate else ''}>"

    def __str__(self) -> str:
        return self._view().plain()

    def _repr_html_(self) -> str:
        return self._view().html()

    def _series(self, label: Hashable) -> Series:
        return Series(self._weights, text.outcome(label), self.kept, unit=self._unit)

    def _view(self) -> View:
        rows = sample_view.grouped(self.counts)
        counts = [sum(map(self._counts.__getitem__, outcomes)) for _, outcomes in rows]
        bars = [
            (label, sample_view.chance(count, self.kept), count / max(counts))
            for (label, _), count in zip(rows, counts)
        ]
        return View(sample_view.facts(self), bars, self._note())

    def _share(self, outcomes: Collection[Outcome], confidence: float = 0.95) -> Estimate:
        """How often some outcomes were seen, with the interval."""
        hits = sum(self._counts.get(outcome, 0) for outcome in outcomes)
        return sample_view.share(hits, self.kept, confidence)

    def _note(self) -> str:
        """What a reader could otherwise get wrong."""
        if self._strata:
            return "There were too many different results to keep, so near neighbours are grouped."
        if len(self) == 1:
            other = self._share([]).high
            return f"No other result came up, but the chance of one could be {text.chance(other)}."
        return ""

    def _repr_pretty_(self, printer: Printer, cycle: bool) -> None:
        printer.text(str(self))

    @property
    def _pairs(self) -> Iterable[tuple[Outcome, int]]:
        return self._strata or self._counts.items()

    def _derived(self, pairs: Strata) -> "Sample":
        counts: Counter[Hashable] = Counter()
        for outcome, count in pairs:
            counts[outcome] += count
        strata = pairs if self._strata else None
        return sampled(dict(counts), self.runs, self.seed, self.method, strata)

    @cached_property
    def _shares(self) -> Distribution:
        return finite(self._counts, exact=False, method=self.method)

    @property
    def _weights(self) -> Weights:
        return self._shares._weights

    @cached_property
    def _in_order(self) -> dict[Outcome, int]:
        return {outcome: self._counts[outcome] for outcome in self._shares}

    @cached_property
    def _moments(self) -> Moments:
        kinds = set(map(type, self._counts))
        if not all(issubclass(kind, numbers.Real | Decimal) for kind in kinds):
            odd = next(x for x in self._counts if not isinstance(x, numbers.Real | Decimal))
            raise OddsmithError(
                f"Outcomes such as {text.literal(odd)} have no mean. "
                "Use map() to turn them into numbers first."
            )
        try:
            return self._measured(whole=kinds <= {int, bool})
        except OverflowError:
            raise OddsmithError(
                "Some outcomes are too large for a float. Use map() to scale them down first."
            ) from None

    def _measured(self, *, whole: bool) -> Moments:
        outcomes, counts = (list(map(operator.itemgetter(i), self._pairs)) for i in (0, 1))
        values, shares = np.array(outcomes, float), np.array(counts, float) / self.kept
        if not np.isfinite(values).all():
            mean = sum(values[~np.isfinite(values)].tolist())
            return Moments(mean, abs(mean), 0, self.kept)
        if whole:  # Integers may differ by less than a float can show.
            total = sum(outcome * count for outcome, count in self._pairs)
            mean = total / self.kept
            gaps = np.array([(x * self.kept - total) / self.kept for x in outcomes])
        else:
            mean = float(np.clip((values * shares).sum(), values.min(), values.max()))
            gaps = values - mean
        scale = float(np.abs(gaps).max())
        if not scale:
            return Moments(mean, 0.0, 0.0, self.kept)
        gaps /= scale
        second, third = float((shares * gaps**2).sum()), float((shares * gaps**2 * gaps).sum())
        spread, plays = scale * math.sqrt(second), float(self.kept)
        if self._sums:
            first, squares = (part / self.kept for part in self._sums)
            mean, spread = (
                float(first),
                scale * math.sqrt((squares - first**2) / Fraction(scale) ** 2),
            )
        elif self._strata:
            # One result speaks for each group, which adds an error that shows in how much
            # neighbouring groups differ. A group of one adds none.
            lesser = np.minimum(shares[1:], shares[:-1])
            added = float((lesser * (lesser - 1 / plays) * np.diff(gaps) ** 2).sum()) / 2
            plays /= 1 + plays * max(added, 0) / second
        return Moments(mean, spread, third / second**1.5, plays)


def sampled(
    counts: dict[Outcome, int],
    runs: int,
    seed: int,
    method: str,
    strata: Strata | None = None,
    sums: tuple[Fraction, Fraction] | None = None,
) -> Sample:
    """A Sample, which keeps `counts` for its own."""
    made = object.__new__(Sample)
    vars(made).update(
        _counts=counts, _runs=runs, _seed=seed, _method=method, _strata=strata, _sums=sums
    )
    return made
