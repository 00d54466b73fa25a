"""This version of Oddsmith beside another, by turns, in processor time but for whole processes.

Run `python -m benchmarks.versions OTHER_PYTHON [WORDS]` from the top of the checkout, where
`OTHER_PYTHON` is an interpreter that has the other version installed. `WORDS` picks some rows.
"""

import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from functools import partial

from benchmarks import games, rules, simulation
from benchmarks.harness import LOADED_LATE, Row, agree, show
from benchmarks.verbs import odds, solve
from oddsmith import simulate
from oddsmith.games import amnesia, memory_solo
from tests import known_games as known

MOST_TURNS, SECONDS = 22, 8
"""A row ends after so many turns, or once both sides together have taken so long."""


def mean(game, params=None, exact=True):
    return odds(game, params, exact=exact, shortcuts=False).mean()


def likeliest(game):
    return max(odds(game).values())


def value(game, params, exact=True):
    return solve(game, params, exact=exact, shortcuts=False).value


def simulated(game, runs):
    return simulate(game, runs=runs, seed=1, workers=1).mean()


def whole_process(*arguments):
    """Verification is on, in a version that has it."""
    command = [sys.executable, "-m", "oddsmith", "odds", *arguments, "--json"]
    return json.loads(subprocess.check_output(command))["mean"]


def processor_time() -> float:
    return time.process_time() + sum(os.times()[2:4])


AMNESIA = known.selective_amnesia
WORK = {
    "Selective Amnesia 10, 5, 50, exact": (mean, AMNESIA),
    "The same in floats": (mean, AMNESIA, None, False),
    "The same with 1,000 numbers": (mean, AMNESIA, {"numbers": 1_000}),
    "The same with 500 turns, exact": (mean, AMNESIA, {"turns": 500}),
    "The same with 500 turns, floats": (mean, AMNESIA, {"turns": 500}, False),
    "Selective Amnesia 14, 7, 50": (mean, AMNESIA, {"numbers": 14, "memory": 7}),
    "Built-in amnesia 14, 7, 50": (mean, amnesia, {"numbers": 14, "memory": 7}),
    "Labelled amnesia 15, 7, 50": (mean, rules.labelled_amnesia, {"numbers": 15, "memory": 7}),
    "The whole process: craps": (whole_process, "examples/craps.py"),
    "The whole process: Selective Amnesia": (whole_process, "amnesia", "--no-shortcuts"),
    "Perfect memory, 100 pairs": (mean, known.perfect_memory, {"pairs": 100}),
    "`memory_solo`, 100 pairs": (value, memory_solo, {"pairs": 100}),
    "Two decks of 52": (mean, known.two_decks),
    "d6 rolls to reach 100": (mean, rules.rolls_to_reach),
    "Highest 3 of 10d10, kept as they come": (mean, rules.running_highest),
    "Five-card poker hands": (likeliest, rules.poker_hand),
    "A walk of 100,000 states, floats": (mean, rules.random_walk, {"width": 100_000}, False),
    **{f"Pig to {n}, floats": (value, known.pig, {"target": n}, False) for n in (30, 50, 70, 100)},
    **{work: call for work, call, *_ in games.CASES},
    **{
        f"simulate {game.__name__}": (simulated, game, 10_000)
        for game in (AMNESIA, known.birthday, known.no_memory, simulation.opening_hand)
    },
    **{
        f"simulate {game.__name__}": (simulated, game, 100_000)
        for game in (simulation.loaded_die, simulation.two_dice, simulation.coin_tosses)
    },
}


def serve(work: str) -> None:
    """Do the work once for each line of input, and print its seconds and its answer."""
    function, *arguments = WORK[work]
    for module in LOADED_LATE.split():
        importlib.import_module(module)
    # A new process's BLAS threads spin for a while, and nobody waits for that.
    clock = time.perf_counter if function is whole_process else processor_time
    for _ in sys.stdin:
        start = clock()
        answer = function(*arguments)
        print(json.dumps([clock() - start, float(answer)]), flush=True)


def turn(process: subprocess.Popen) -> tuple[float, float]:
    print(file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def row(work: str, other: str) -> Row:
    """Short turns expose both sides to the same drift. The first warms up, unless it is long."""
    script = "import sys, benchmarks.versions as v; v.serve(sys.argv[1])"
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with start([sys.executable, "-c", script, work]) as a, start([other, "-c", script, work]) as b:
        times = []
        while len(times) < MOST_TURNS and sum(map(sum, times)) < SECONDS:
            (ours, answer), (theirs, expected) = turn(a), turn(b)
            # Native code makes other plays from the same seed.
            agree(answer, expected, 0.02 if WORK[work][0] is simulated else 1e-9)
            times.append((ours, theirs))
    times = times[1:] or times
    ours = statistics.median(ours for ours, _ in times)
    ratio = statistics.median(theirs / ours for ours, theirs in times)
    return Row(work, ours, "the other version", ours * ratio, note=f"{len(times)} turns")


if __name__ == "__main__":
    show(row(work, sys.argv[1]) for work in WORK if " ".join(sys.argv[2:]) in work)
