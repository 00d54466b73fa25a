"""Whether simulated plays could have come from an exact distribution.

Four tests share one small chance of a false alarm. A G-test over pooled outcomes sees errors that
are spread about; exact binomial tests see one wrong outcome, however rare, or a shift in the
running total; and the mean is tested by itself, since it is often computed by itself.

Where some plays were not explored, the chance of any event is only known to lie between its
explored part and that plus all the unexplored. Each test takes the value kindest to the sample.
"""

import math
from collections.abc import Hashable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincc, chdtrc, kl_div, ndtr

from oddsmith._errors import OddsmithError
from oddsmith._frozen import frozen
from oddsmith._results import evidence, text
from oddsmith._results.distribution import Distribution
from oddsmith._results.sample import Sample

FALSE_ALARMS = 1e-6
"""About the most often that a right distribution is said to disagree."""

_TESTS = 4
_LEAST_EXPECTED = 25
"""Plays in each pool, for the G statistic to follow its chi-squared law far into the tail."""
_MOST_POOLS = 100

Floats = NDArray[np.float64]


@frozen
class Fit:
    p_value: float
    """At most how often a right distribution fits as badly as this, all tests considered."""
    worst: str
    """A sentence on what fits worst."""
    statistic: float
    degrees: int
    """The G statistic and its degrees of freedom."""
    impossible: list[Hashable]
    """Outcomes that were played although the distribution rules them out."""
    counts: Mapping[Hashable, int]
    """The sample's counts, with floats that differ only by rounding under the exact outcome."""

    @property
    def g_p_value(self) -> float:
        """The p-value of the G-test by itself."""
        return _beyond(self.statistic, self.degrees)

    @property
    def agrees(self) -> bool:
        return self.p_value >= FALSE_ALARMS


def fit(distribution: Distribution, sample: Sample) -> Fit:
    """Test a sample against a distribution."""
    whole = distribution
    distribution, played = evidence.comparable(whole, sample.counts)
    chances = distribution._weights.least_chances()
    counts = evidence.matched(played, chances)
    outcomes, plays = list(chances), sample.kept
    seen = np.array([counts.get(outcome, 0) for outcome in outcomes], float)
    least = np.array(list(chances.values()), float)
    unexplored = float(distribution._unexplored())
    # A group of results is counted under one of them, so up to a group may be on the wrong side.
    grain = counts.values() if distribution is whole else (n for _, n in sample._pairs)
    blur = 2 * max(grain) / plays if sample._strata else 0.0
    doubt = _Doubt(plays, evidence.ROUNDING + blur, evidence.ROUNDING + blur + unexplored)

    statistic, degrees = _g_statistic(seen, least, doubt)
    spread = f"The counts are unlike the exact chances: G = {statistic:,.1f}, where about "
    findings = [
        (_beyond(statistic, degrees), f"{spread}{degrees} is expected."),
        *_binomial_tests(outcomes, seen, least, doubt),
        *_mean_test(whole, sample),
    ]
    p_value, worst = min(findings)
    impossible = evidence.impossible(distribution, counts)
    if impossible:
        p_value = 0.0
        worst = (
            f"The result {text.literal(impossible[0])} came up in {counts[impossible[0]]:,} of "
            "the plays, but the exact answer says that it cannot happen."
        )
    return Fit(min(1.0, _TESTS * p_value), worst, statistic, degrees, impossible, counts)


@frozen
class _Doubt:
    """How far a true chance may lie below and above its explored part."""

    plays: int
    below: float
    above: float

    def expected(self, seen: Floats, least: Floats) -> Floats:
        """The possible chances that are nearest to what was seen."""
        return np.clip(seen / self.plays, least - self.below, least + self.above)


def _g_statistic(seen: Floats, least: Floats, doubt: _Doubt) -> tuple[float, int]:
    """Pools are runs of neighbouring outcomes, chosen without a look at the sample."""
    smallest = max(_LEAST_EXPECTED / doubt.plays, 1 / _MOST_POOLS)
    running = np.cumsum(least)
    cuts, reached = [], 0.0
    while (cut := int(np.searchsorted(running, reached + smallest))) < len(running):
        reached = running[cut]
        if running[-1] - reached < _LEAST_EXPECTED / doubt.plays:
            break
        cuts.append(cut)
    if not cuts:
        return 0.0, 0
    # The last pool also takes whatever was played but not explored.
    pooled = np.diff([0, *np.cumsum(seen)[cuts], doubt.plays])
    expected = doubt.expected(pooled, np.diff([0, *running[cuts], running[-1]]))
    return max(0.0, 2 * float(kl_div(pooled, expected * doubt.plays).sum())), len(cuts)


def _beyond(statistic: float, degrees: int) -> float:
    return float(chdtrc(degrees, statistic)) if degrees else 1.0


def _binomial_tests(
    outcomes: list[Hashable], seen: Floats, least: Floats, doubt: _Doubt
) -> Iterator[tuple[float, str]]:
    if not outcomes:
        return
    plays = doubt.plays
    for what, hits, chances in (
        ("The result {}", seen, least),
        ("The listed results up to {}", np.cumsum(seen), np.cumsum(least)),
    ):
        chances = doubt.expected(hits, chances)
        as_many = np.where(hits > 0, betainc(hits, plays - hits + 1, chances), 1)
        as_few = np.where(hits < plays, betaincc(hits + 1, plays - hits, chances), 1)
        tails = np.minimum(as_many, as_few)
        i = int(tails.argmin())
        yield (
            2 * len(outcomes) * float(tails[i]),
            f"{what.format(text.literal(outcomes[i]))} came up in {int(hits[i]):,} of the plays, "
            f"where about {chances[i] * plays:,.{1 if chances[i] * plays < 100 else 0}f} "
            "were expected.",
        )


def _mean_test(distribution: Distribution, sample: Sample) -> Iterator[tuple[float, str]]:
    """A rare large result can fool the exact spread by coming up, and the sample's by not.

    So the mean counts as wrong only if it is wrong by both.
    """
    try:
        mean, spread = float(distribution.mean()), distribution.standard_deviation()
        low, high = sample.interval(1 - FALSE_ALARMS / 100)
    except (OddsmithError, OverflowError):  # There is no mean, or only bounds on it.
        return
    gap = abs(sample.mean() - mean) - abs(mean) * evidence.ROUNDING
    if 0 < spread < math.inf and not low <= mean <= high:
        errors = gap / spread * math.sqrt(sample.kept)
        yield (
            2 * float(ndtr(-errors)),
            f"The simulated mean is {errors:,.1f} standard errors from the exact one.",
        )
