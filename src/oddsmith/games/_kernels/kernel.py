"""What `simulate` is handed: a compiled play, run in batches and counted."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oddsmith._frozen import frozen
from oddsmith.games._kernels.compiler import compiled
from oddsmith.games._kernels.generator import seeded, seeded_single
from oddsmith.games._kernels.lanes import LANES, empty_rows, zeros_apart

_BATCH = 1 << 19
"""Plays between counts: their results stay in the processor's cache."""
_BLOCK_NANOSECONDS = 25e6
_DENSE = 1 << 16
"""The widest spread of results that is counted in an array instead of by sorting."""


@frozen
class Space:
    """Room for a play to keep `size` items. Each call gets its own, so calls may run at once."""

    size: int
    dtype: type[np.integer]


@dataclass(frozen=True, eq=False)
class Kernel:
    """A compiled simulator of one game with its parameters."""

    game: str
    play: Callable[..., None]
    """Takes the generators' state, 32-bit results to fill, and the `arguments`."""
    arguments: tuple[object, ...]
    outcome: Callable[[int], Hashable]
    """Turns a result into what the rules would have returned."""
    nanoseconds: float
    """Roughly what a play takes. Never measured, since the counts for a seed depend on it."""
    in_lanes: bool = True
    """Whether `play` fills rows of results, or a flat array one at a time."""

    @property
    def name(self) -> str:
        return f"the compiled {self.game} kernel" + (f" in {LANES} lanes" if self.in_lanes else "")

    @property
    def block(self) -> int:
        """How many plays make a task worth handing to a thread."""
        step = LANES if self.in_lanes else 1
        return step * max(1, round(_BLOCK_NANOSECONDS / self.nanoseconds / step))

    def __call__(self, seed: int, stream: int, runs: int) -> dict[Hashable, int]:
        """How often each outcome occurs in the first `runs` plays of a stream."""
        state = seeded(seed, stream) if self.in_lanes else seeded_single(seed, stream)
        allocate = empty_rows if self.in_lanes else zeros_apart
        arguments = [
            allocate(each.size, each.dtype) if isinstance(each, Space) else each
            for each in self.arguments
        ]
        results = zeros_apart(_rows_for(min(runs, _BATCH)) * LANES, np.uint32)
        play = compiled(self.play, state, self._shaped(results, 0), *arguments)
        counts: Counter[int] = Counter()
        for start in range(0, runs, _BATCH):
            plays = min(runs - start, _BATCH)
            play(state, self._shaped(results, plays), *arguments)
            counts.update(_count(results[:plays]))
        outcomes: Counter[Hashable] = Counter()
        for result, times in counts.items():
            outcomes[self.outcome(result)] += times
        return dict(outcomes)

    def _shaped(self, results: NDArray[np.uint32], plays: int) -> NDArray[np.uint32]:
        """Room for so many results. Lanes fill whole rows, and the surplus is not counted."""
        return results.reshape(-1, LANES)[: _rows_for(plays)] if self.in_lanes else results[:plays]


def _rows_for(plays: int) -> int:
    return -(-plays // LANES)


def _count(results: NDArray[np.uint32]) -> dict[int, int]:
    low, high = int(results.min()), int(results.max())
    if high - low < _DENSE:
        bins = np.zeros(high - low + 1, np.int64)
        compiled(_fill_bins, bins, results, low)(bins, results, low)
        seen = np.flatnonzero(bins)
        return dict(zip((seen + low).tolist(), bins[seen].tolist()))
    values, times = np.unique(results, return_counts=True)
    return dict(zip(values.tolist(), times.tolist()))


def _fill_bins(bins: NDArray[np.int64], results: NDArray[np.uint32], low: int) -> None:
    # np.bincount would first copy the results to 64 bits, and holds the GIL for part of its work.
    for play in range(len(results)):
        bins[np.uint32(results[play] - low)] += 1
