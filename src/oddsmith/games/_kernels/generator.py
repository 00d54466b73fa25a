"""Random numbers for the kernels: SFC64 generators, and exactly uniform draws below a bound.

SFC64 is Chris Doty-Humphrey's generator, as in `numpy.random.SFC64`. It needs no multiplication,
so it suits every processor's vectors, and its counter keeps differently seeded generators from
running into each other for 2**64 steps. Sixteen run side by side and give each lane 16 bits a step.

Bounded draws use Lemire's method. A random word times the bound has the draw in its high half.
Rejecting low halves under `2**bits % bound` leaves every draw the same number of words.
"""

import numpy as np
from numpy.typing import NDArray

from oddsmith.games._kernels.compiler import inlined
from oddsmith.games._kernels.lanes import (
    LANES,
    Lanes,
    Rows,
    empty_rows,
    lanes_of,
    load,
    some,
    store,
    view,
    where,
    zeros_apart,
)

Single = NDArray[np.uint64]
"""The state of one generator: a, b, c and the counter."""

_GENERATORS = LANES // 4


def seeded(seed: int, stream: int) -> Rows:
    """The generators of one stream: rows a, b, c and the counter, each as 16-bit lanes."""
    entropy = np.random.SeedSequence(seed, spawn_key=(stream,))
    state = empty_rows(4, np.uint16)
    words = state.view(np.uint64)
    # Hashed words need none of the warm-up steps that SFC64 takes to mix a plain seed.
    words[:3] = entropy.generate_state(3 * _GENERATORS, np.uint64).reshape(3, _GENERATORS)
    words[3] = 1
    return state


def seeded_single(seed: int, stream: int) -> Single:
    """The first generator of a stream, for games played one at a time."""
    state = zeros_apart(4, np.uint64)
    state[:] = seeded(seed, stream).view(np.uint64)[:, 0]
    return state


@inlined
def _step(a: Lanes, b: Lanes, c: Lanes, counter: Lanes) -> tuple[Lanes, ...]:
    """The output and the next state, for 64-bit numbers or lanes of them."""
    output = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    a, b = b ^ (b >> np.uint64(11)), c + (c << np.uint64(3))
    return output, a, b, rotated + output, counter + np.uint64(1)


@inlined
def bits(state: Rows) -> Lanes:
    """Sixteen random bits in each lane."""
    output, a, b, c, counter = _step(
        view(load(state, 0), np.uint64),
        view(load(state, 1), np.uint64),
        view(load(state, 2), np.uint64),
        view(load(state, 3), np.uint64),
    )
    store(state, 0, view(a, np.uint16))
    store(state, 1, view(b, np.uint16))
    store(state, 2, view(c, np.uint16))
    store(state, 3, view(counter, np.uint16))
    return view(output, np.uint16)


@inlined
def wide_bits(state: Rows) -> Lanes:
    """Sixty-four random bits in each lane."""
    wide = lanes_of(0, np.uint64)
    for _ in range(4):
        wide = wide << 16 | bits(state)
    return wide


@inlined
def below(state: Rows, bound: int | Lanes) -> Lanes:
    """A 16-bit draw from `range(bound)` in each lane. `bound` is 1 to 65,535, or lanes of such."""
    words, bounds = bits(state), lanes_of(bound, np.uint16)
    # The threshold is under the bound, so the division is seldom needed.
    if some(words * bounds < bounds):
        threshold = (0x10000 - bound) % bound
        while some(words * bounds < threshold):
            words = where(words * bounds < threshold, bits(state), words)
    return lanes_of(lanes_of(words, np.uint32) * bounds >> 16, np.uint16)


@inlined
def one_below(state: Single, bound: int) -> int:
    """One draw from `range(bound)`. `bound` is 1 to 2**31."""
    while True:
        output, state[0], state[1], state[2], state[3] = _step(
            state[0], state[1], state[2], state[3]
        )
        product = np.int64(output >> np.uint64(32)) * bound
        low = product & 0xFFFFFFFF
        if low >= bound or low >= (1 << 32) % bound:
            return int(product >> 32)
