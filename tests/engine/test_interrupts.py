"""Ctrl-C in the middle of `odds` leaves the process as it was."""

import gc
import itertools
import random
import sys
from fractions import Fraction

import numpy as np

from oddsmith import odds, symbols

POOL = symbols(3)


def game():
    print("playing")
    return sum(random.choice(POOL) == random.choice(POOL) for _ in range(2))


def process():
    patched = random.randint, random.Random.choice, np.random.randint, sys.stdout
    return *patched, gc.get_threshold(), random.getstate()


def calls_until_interrupted(instant):
    calls = itertools.count(1)

    def interrupt(frame, event, argument):
        if event == "call" and next(calls) == instant:
            raise KeyboardInterrupt

    sys.setprofile(interrupt)
    try:
        odds(game)
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
    return next(calls)


def test_ctrl_c_at_any_call_leaves_random_real(capsys):
    odds(game)
    before, total = process(), calls_until_interrupted(0)
    for instant in range(1, total, total // 80):
        calls_until_interrupted(instant)
        assert process() == before
        assert list(POOL) == [1, 2, 3]
    print("heard")
    assert capsys.readouterr().out == "heard\n"
    assert odds(game).mean() == Fraction(2, 3)
