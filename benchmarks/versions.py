"""This version of Oddsmith beside another, by turns and with verification off.

Run `python -m benchmarks.versions OTHER_PYTHON [WORDS]` from the top of the checkout, where
`OTHER_PYTHON` is an interpreter that has the other version installed. `WORDS` picks some rows.
"""

import inspect
import json
import statistics
import subprocess
import sys
import time

from benchmarks import rules
from benchmarks.harness import Row, agree, show
from oddsmith import odds, solve
from oddsmith.games import amnesia, memory_solo
from tests import known_games as known

TURNS = 3
WORK = {
    "Selective Amnesia 10, 5, 50, exact": (odds, known.selective_amnesia, {}, True),
    "The same in floats": (odds, known.selective_amnesia, {}, False),
    "The same, built in": (odds, amnesia, {}, True),
    "The same, 1,000 numbers": (odds, known.selective_amnesia, {"numbers": 1_000}, True),
    "The same, 500 turns, exact": (odds, known.selective_amnesia, {"turns": 500}, True),
    "The same, 500 turns, floats": (odds, known.selective_amnesia, {"turns": 500}, False),
    "Amnesia 14, 7, 50": (odds, known.selective_amnesia, {"numbers": 14, "memory": 7}, True),
    "Labelled Amnesia 12, 6, 50": (
        odds,
        rules.labelled_amnesia,
        {"numbers": 12, "memory": 6},
        True,
    ),
    "Perfect memory, 100 pairs": (odds, known.perfect_memory, {"pairs": 100}, True),
    "`memory_solo`, 100 pairs": (solve, memory_solo, {"pairs": 100}, True),
    "Two decks of 52": (odds, known.two_decks, {}, True),
    "d6 rolls to reach 100": (odds, rules.rolls_to_reach, {}, True),
    "Highest 3 of 10d10, kept as they come": (odds, rules.running_highest, {}, True),
    "Five-card poker hands": (odds, rules.poker_hand, {}, True),
    "A walk of 100,000 states, floats": (odds, rules.random_walk, {"width": 100_000}, False),
    "Pig to 30, floats": (solve, known.pig, {"target": 30}, False),
    "Pig to 50, floats": (solve, known.pig, {"target": 50}, False),
}


def measure(work: str) -> None:
    """Print the seconds of the first run, the median of the later ones, the states and a figure."""
    verb, game, params, exact = WORK[work]
    options = {"verify": False} if "verify" in inspect.signature(verb).parameters else {}
    times = []
    while len(times) < 2 or sum(times[1:]) < 1:
        start = time.process_time()
        answer = verb(game, params, exact=exact, shortcuts=False, **options)
        figure = (
            answer.value
            if verb is solve
            else answer.mean()
            if game is not rules.poker_hand
            else max(answer.values())
        )
        times.append(time.process_time() - start)
        if times[0] > 3:
            times.append(times[0])
    print(
        json.dumps([times[0], statistics.median(times[1:]), answer._report.states, float(figure)])
    )


def row(work: str, other: str) -> Row:
    script = "import sys, benchmarks.versions as v; v.measure(sys.argv[1])"
    runs = [
        json.loads(subprocess.check_output([python, "-c", script, work]))
        for _ in range(TURNS)
        for python in (sys.executable, other)
    ]
    ours, theirs = ([*map(statistics.median, zip(*runs[side::2]))] for side in (0, 1))
    agree(ours[3], theirs[3])
    note = f"first runs {theirs[0] / ours[0]:.2f}; {ours[2]:,} states against {theirs[2]:,}"
    return Row(work, ours[1], "the other", theirs[1], note=note)


if __name__ == "__main__":
    show(row(work, sys.argv[1]) for work in WORK if " ".join(sys.argv[2:]) in work)
