"""Solo Memory for a player who remembers nothing.

With j pairs left a move matches with chance 1 / (2j - 1), so the misses are a sum of independent
geometric waits, and their generating function is the product of 1 / (1 + (2j - 2)(1 - z)).
"""

import math
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from oddsmith._results.numbers import fraction
from oddsmith._solvers.components import Floats

LISTED_DIGITS = 10_000
"""Exact chances are listed until their denominators grow about this long."""


def mean(pairs: int) -> int:
    """The mean number of moves: the sum of 2j - 1."""
    return pairs**2


def variance(pairs: int) -> int:
    """Their variance: the sum of (2j - 1)(2j - 2)."""
    return pairs * (pairs - 1) * (4 * pairs + 1) // 3


def exact_chances(pairs: int) -> dict[int, Fraction]:
    """The chances of the lowest scores, until less than 1e-13 remains or the digits run out."""
    odds = range(1, 2 * pairs, 2)
    common = math.lcm(*odds)
    stays = [fmpz(common - common // odd) for odd in odds]
    # ways[j] / scale is the chance of reaching the end of wait j with the misses so far.
    ways, scale = [fmpz(1)] * pairs, fmpz(math.prod(odds))
    chances, left = {}, 1.0
    for misses in range(1 + int(LISTED_DIGITS / math.log10(max(common, 2)))):
        chance = chances[pairs + misses] = fraction(fmpq(ways[-1], scale))
        if (left := left - float(chance)) < 1e-13:
            break
        total = fmpz()
        ways = [total := total + stay * before for stay, before in zip(stays, ways)]
        scale *= common
    return chances


def float_chances(pairs: int) -> dict[int, float]:
    """The chance of each score, but for far tails that hold less than 1e-15 together."""
    waits = np.arange(2, 2 * pairs, 2, dtype=np.float64)
    # The lower tail is lighter than a normal one, so nine deviations leave out under 1e-17.
    first = max(0, int(waits.sum() - max(9 * math.sqrt(variance(pairs)), 200_000)))
    parts: list[Floats] = []
    misses = first
    while misses <= waits.sum() or parts[-1][-1] * 2 * pairs > 1e-16:
        parts.append(_window(waits, misses))
        misses += len(parts[-1])
    chances = np.concatenate(parts)
    return dict(enumerate((chances / chances.sum()).tolist(), pairs + first))


def _window(waits: Floats, first: int) -> Floats:
    """The chances of `first` misses and of some more, given the mean misses of each wait.

    A Fourier transform is only accurate near a distribution's peak. So the chance of t misses is
    first multiplied by tilt ** t, which gives another sum of geometric waits that peaks nearby.
    """
    # Searching for 1 - 1 / tilt keeps the digits that a tilt so near 1 would lose.
    low, high = -float(len(waits)), 1 / (waits[-1] + 1)
    for _ in range(50):
        lean = (low + high) / 2
        means = waits / (1 - (waits + 1) * lean)
        spread = math.sqrt(float(means @ (means + 1)))
        peak = first + 1 + min(2 * spread, first / 2)
        low, high = (lean, high) if means.sum() < peak else (low, lean)
    period = 1 << math.ceil(math.log2(20 * spread + 40 * means[-1] + 40))
    tilted = np.roll(np.fft.irfft(_spectrum(means, period), period), -(first % period))
    count = int(np.argmax(tilted < tilted.max() / 100))
    untilt = np.log((1 + means) / (1 + waits)).sum() + (first + np.arange(count)) * np.log1p(-lean)
    chances: Floats = tilted[:count] * np.exp(untilt)
    return chances


def _spectrum(means: Floats, period: int) -> NDArray[np.complex128]:
    """The generating function at the roots of unity, until it has fallen to nothing."""
    parts: list[NDArray[np.complex128]] = []
    for start in range(0, period // 2 + 1, 128):
        angles = np.arange(start, start + 128)[:, None] * (2 * math.pi / period)
        parts.append(np.prod(1 / (1 - means * np.expm1(-1j * angles)), axis=1))
        if abs(parts[-1][-1]) < 1e-20:
            break
    return np.concatenate(parts)
