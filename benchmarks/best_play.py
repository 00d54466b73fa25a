"""Pig from a target of 30 to 100: time and memory should grow in step with the edges."""

import random
from collections.abc import Iterator

from benchmarks.harness import Row, agree, apart, show, timed
from benchmarks.verbs import solve
from tests.known_games import pig, selective_amnesia

TARGETS = (30, 50, 70, 100)
PUBLISHED = 0.53059273  # The first player's chance at 100, to eight places.
BUDGET_GAMES = 2_000_000
TIMED_GAMES = 20_000


def solve_pig(target: int) -> tuple[float, int, int, str]:
    solution = solve(pig, {"target": target}, exact=False)
    report = solution._report
    phases = ", ".join(f"{phase} {seconds:.2g} s" for phase, seconds in report.seconds.items())
    return solution.value, report.states, len(report.model.target), phases


def simulate_plainly() -> None:
    rng = random.Random(1)
    for _ in range(TIMED_GAMES):
        selective_amnesia(rng)


def rows() -> Iterator[Row]:
    budget = timed(simulate_plainly, repeats=3).seconds * BUDGET_GAMES / TIMED_GAMES
    # What a process holds before any game is solved, which does not grow with the edges.
    idle = apart(solve_pig, 10, repeats=1, warm=False).peak
    for target in TARGETS:
        timing = apart(solve_pig, target, repeats=1, warm=False)
        value, states, edges, phases = timing.answer
        note = (
            f"{value:.8f}; {states:,} states, {edges:,} edges; "
            f"{timing.seconds / edges * 1e6:.1f} µs and {(timing.peak - idle) / edges:.0f} bytes "
            f"an edge; {phases}"
        )
        work = f"Pig to {target}, floats"
        if target < 100:
            yield Row(work, timing.seconds, peak=timing.peak, note=note)
            continue
        agree(value, PUBLISHED, tolerance=5e-9)
        against = f"{BUDGET_GAMES:,} plain games of Selective Amnesia, from {TIMED_GAMES:,}"
        note += f"; limit of 1,500 MB {'met' if timing.peak < 1.5e9 else 'missed'}"
        yield Row(work, timing.seconds, against, budget, least=1, peak=timing.peak, note=note)


if __name__ == "__main__":
    show(rows())
