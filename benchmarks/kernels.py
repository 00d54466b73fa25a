"""The compiled simulators of the built-in games, beside what one would write instead.

Every time is for a million plays, scaled from a run that lasts a few tenths of a second.
"""

import math
import multiprocessing
import os
import random
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, show, timed
from oddsmith import simulate
from oddsmith.games import amnesia, cards, memory

MILLION = 1_000_000


def rows() -> Iterator[Row]:
    yield from cards_rows()
    yield from amnesia_rows()
    yield from memory_rows()
    yield from core_rows()


def cards_rows() -> Iterator[Row]:
    for pooled in (False, True):
        ours, sample = kernel_time(cards, {"pooled": pooled}, 10 * MILLION)
        theirs = timed(lambda pooled=pooled: numpy_cards(100_000, pooled))
        confirm(sample, theirs.answer, 100_000)
        work = f"A million plays of cards{', pooled' if pooled else ''}"
        least, note = (None, "") if pooled else (6, "aim: 20")
        yield Row(work, ours, "NumPy argsort", theirs.seconds * 10, least, note=note)


def amnesia_rows() -> Iterator[Row]:
    work = "A million plays of amnesia"
    ours, sample = kernel_time(amnesia, {}, 20 * MILLION)
    compiler = shutil.which("c++")
    if compiler is None:
        yield Row(work, ours, note="no C++ compiler to compare with")
        return
    mean, seconds = cpp_amnesia(compiler, 400_000)
    confirm(sample, mean, 400_000)
    theirs = seconds * MILLION / 400_000
    yield Row(work, ours, "C++ loop, std::mt19937, -O3", theirs, 15, note="aim: 40")


def memory_rows() -> Iterator[Row]:
    for pairs, recall, runs in [(10, None, 20_000), (10, 4, 10_000), (200, None, 1_000)]:
        ours, sample = kernel_time(memory, {"pairs": pairs, "recall": recall}, 200 * runs)
        theirs = timed(lambda size=(pairs, recall, runs): python_memory(*size), repeats=3)
        confirm(sample, theirs.answer, runs)
        work = f"A million plays of memory, {pairs} pairs, recall {recall or 'unlimited'}"
        least, note = (50, "") if pairs == 10 else (None, "too large for lanes")
        seconds = theirs.seconds * MILLION / runs
        yield Row(work, ours, "plain Python loop", seconds, least, note=note)


def core_rows() -> Iterator[Row]:
    if (os.cpu_count() or 1) < 2:
        return
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for game in (cards, amnesia, memory):
            turns = [cores_in_turn(game, pool) for _ in range(5)]
            one, two, apart = map(statistics.median, zip(*turns))
            work = f"A million plays of {game.__name__} on two cores"
            note = f"two separate processes gain {one / apart:.3g}"
            yield Row(work, two, "one core", one, 1.7, note=note)


def cores_in_turn(game, pool) -> tuple[float, float, float]:
    """The time on one core, on two, and in two processes that share only the hardware."""
    one, alone = kernel_time(game, {}, 30 * MILLION)
    two, shared = kernel_time(game, {}, 30 * MILLION, workers=2)
    if alone.counts != shared.counts:
        raise SystemExit(f"The counts for {game.__name__} depend on the number of workers.")
    each = pool.map(seconds_alone, [game, game])
    return one, two, statistics.mean(each) / 2


def seconds_alone(game) -> float:
    return kernel_time(game, {}, 30 * MILLION)[0]


def kernel_time(game, params, runs, workers=1):
    """Seconds for a million plays once the kernel is loaded, and the sample."""
    simulate(game, params, runs=1000, seed=1, workers=workers)
    timing = timed(lambda: simulate(game, params, runs=runs, seed=1, workers=workers))
    return timing.seconds * MILLION / runs, timing.answer


def confirm(sample, mean: float, runs: int) -> None:
    """Stop unless a mean of `runs` other plays is within five standard errors of the sample's."""
    error = sample.standard_deviation() * math.sqrt(1 / runs + 1 / sample.runs)
    if abs(sample.mean() - mean) > 5 * error:
        raise SystemExit(f"The answers disagree: {sample.mean()!r} and {mean!r}.")


def numpy_cards(runs: int, pooled: bool) -> float:
    generator = np.random.default_rng(1)
    if pooled:
        pile = np.argsort(generator.random((runs, 104)), axis=1) >> 1
        mine, yours = pile[:, :52], pile[:, 52:]
    else:
        mine, yours = np.argsort(generator.random((runs, 52)), axis=1), np.arange(52)
    return float((mine != yours).all(axis=1).mean())


def cpp_amnesia(compiler: str, runs: int) -> tuple[float, float]:
    """The mean gap, and the median seconds by the program's own clock."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "amnesia")
        source = Path(__file__).with_name("amnesia.cpp")
        subprocess.run([compiler, "-std=c++17", "-O3", source, "-o", program], check=True)
        outputs = [subprocess.check_output([program, str(runs)]).split() for _ in range(5)]
    return float(outputs[0][0]), statistics.median(float(seconds) for _, seconds in outputs)


def python_memory(pairs: int, recall: int | None, runs: int) -> float:
    rng = random.Random(1)
    if recall is None:
        return sum(perfect_memory(rng, pairs) for _ in range(runs)) / runs
    return sum(short_memory(rng, pairs, recall) for _ in range(runs)) / runs


def perfect_memory(rng: random.Random, pairs: int) -> int:
    unseen = list(range(pairs)) * 2
    rng.shuffle(unseen)
    known, moves = set(), 0
    while unseen:
        moves += 1
        first = unseen.pop()
        if first in known:
            continue
        second = unseen.pop()
        if second != first:
            moves += second in known
            known.update((first, second))
    return moves


def short_memory(rng: random.Random, pairs: int, recall: int) -> int:
    table, held, moves = list(range(pairs)) * 2, [], 0
    while table:
        moves += 1
        first = table.pop(rng.randrange(len(table)))
        if first in held:
            held.remove(first)
            continue
        second = table.pop(rng.randrange(len(table)))
        if second == first:
            continue
        held.append(first)
        if second in held:
            held.remove(second)
            held.append(second)
        held.append(second)
        while len(held) > recall:
            table.append(held.pop(0))
        if held.count(second) == 2:
            del held[-2:]
            moves += 1
    return moves


if __name__ == "__main__":
    show(rows())
