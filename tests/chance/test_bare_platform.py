"""Exact answers where there are no threads, processes or compilers, as in a browser."""

import subprocess
import sys

SCRIPT = """
import _thread, sys, threading
from fractions import Fraction

def refuse(*args, **kwargs):
    raise RuntimeError("can't start new thread")

_thread.start_new_thread = threading.Thread.start = refuse
sys.modules.update(dict.fromkeys(["numba", "llvmlite", "loky", "psutil", "_multiprocessing"]))

from oddsmith import odds, solve
from oddsmith.games import amnesia, cards, memory

def tosses(rng):
    count, last = 0, ""
    while last != "HH":
        count, last = count + 1, last[-1:] + rng.choice("HT")
    return count

def one_reroll(rng):
    face = rng.randint(1, 6)
    return face if rng.decide([True, False], sees=face) else rng.randint(1, 6)

assert f"{float(odds(amnesia).mean()):.8f}" == "1.76882294"  # Project Euler, problem 298.
assert odds(tosses).mean() == 6
assert "scipy" not in sys.modules, "Small exact games should not wait for SciPy."
assert abs(odds(tosses, exact=False).variance() - 22) < 1e-9
assert odds(cards, {"kinds": 4})[True] == Fraction(9, 24)  # Derangements.
assert odds(memory, {"pairs": 3, "recall": 0}).mean() == 9
assert solve(one_reroll).value == Fraction(17, 4)
"""


def test_odds_and_solve_need_no_threads_or_compiled_simulators(tmp_path):
    (script := tmp_path / "bare.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
