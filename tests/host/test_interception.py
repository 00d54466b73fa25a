"""Every way to draw reaches the thread's source, and the process is left as it was found."""

import contextvars
import copy
import dis
import functools
import inspect
import os
import random
import secrets
import sys
import threading
import uuid
from random import randint
from random import random as uniform
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.random import default_rng, rand

from oddsmith._host.interception import draw_method, drawing_from, intercepting, is_generator
from oddsmith._host.muting import muted, unmuted
from oddsmith._host.shared import SharedObjects
from oddsmith._host.undo import LOCK
from oddsmith._host.user_code import UserCode


class Unanswerable(Exception):
    pass


class Rigged(random.Random):
    def random(self):
        return "drawn"

    def randint(self, a, b):
        return "drawn"


class Source:
    python = Rigged()
    numpy_legacy = SimpleNamespace(rand=python.random, random_sample=python.random)
    numpy_generator = SimpleNamespace(random=python.random)

    def __init__(self):
        self.seeds = []

    def seeded(self, private):
        self.seeds.append(private)

    def unanswerable(self, what):
        raise Unanswerable(what)


def played(game, source=None):
    with SharedObjects(UserCode(game)) as shared:
        shared.survey({"game": game}, {})
        with intercepting(), drawing_from(source or Source()):
            return game(), shared.generator_moved()


PRIVATE, NUMPY, LEGACY = random.Random(1), default_rng(1), np.random.RandomState(1)
HELD = {"dice": [PRIVATE.random], "partial": functools.partial(NUMPY.random)}
IN_A_TUPLE = (NUMPY,)


class Table:
    generator = default_rng(2)


def with_default(draw=LEGACY.rand):
    return draw()


def in_closure(generator):
    return lambda: generator.random()


DRAWS = [
    lambda: random.randint(1, 6),
    lambda: randint(1, 6),
    lambda: uniform(),
    lambda: PRIVATE.random(),
    lambda: random.Random().randint(1, 6),
    lambda: copy.deepcopy(NUMPY).random(),
    lambda: np.random.rand(),
    lambda: np.random.ranf(),
    lambda: rand(),
    lambda: default_rng().random(),
    lambda: np.random.Generator(np.random.PCG64()).random(),
    lambda: np.random.RandomState().rand(),
    lambda: HELD["dice"][0](),
    lambda: HELD["partial"](),
    lambda: Table().generator.random(),
    with_default,
    in_closure(default_rng(3)),
]


@pytest.mark.parametrize("game", DRAWS)
def test_a_draw_reaches_the_source_and_is_real_afterwards(game):
    assert played(game) == ("drawn", None)
    assert game() != "drawn"


def test_a_draw_that_gets_past_is_reported_and_rewound():
    before = NUMPY.bit_generator.state
    assert played(lambda: IN_A_TUPLE[0].random())[1] == "Generator"
    assert NUMPY.bit_generator.state == before


def test_a_generator_that_the_walk_cannot_see_is_watched_all_the_same():
    hidden, library = contextvars.ContextVar("hidden"), {}
    hidden.set(default_rng())
    exec(compile("def roll(): return rng.random()", "/site-packages/dice.py", "exec"), library)
    roll, library["rng"] = library["roll"], default_rng()
    roll.__module__ = "dice"
    assert played(lambda: hidden.get().random())[1] == "PCG64"
    assert played(lambda: roll())[1] == "PCG64"


@pytest.mark.parametrize(
    "game",
    [
        lambda: secrets.randbelow(6),
        lambda: random.SystemRandom().random(),
        lambda: uuid.uuid4(),
        lambda: os.urandom(1),
        lambda: random.getstate(),
        lambda: NUMPY.bit_generator,
        lambda: np.random.zipf(2),
    ],
)
def test_other_randomness_is_refused(game):
    with pytest.raises(Unanswerable):
        played(game)


def test_seeds_are_reported():
    source = Source()
    played(lambda: (random.seed(1), random.Random(2), np.random.seed(3), default_rng(4)), source)
    played(lambda: (random.seed(), random.Random(), np.random.seed(), default_rng()), source)
    assert source.seeds == [False, True, False, True]


def test_stand_ins_are_real_subclasses():
    real = np.random.Generator
    (made, held), _ = played(lambda: (default_rng(), NUMPY))
    assert all(real in type(each).__mro__ and is_generator(each) for each in (made, held))
    assert played(lambda: isinstance(IN_A_TUPLE[0], np.random.Generator))[0]
    assert not played(lambda: isinstance(NUMPY, np.random.RandomState))[0]


def test_draws_are_told_from_other_calls():
    source = Source()
    for callee in (random.random, PRIVATE.random, np.random.rand, NUMPY.random):
        assert draw_method(callee, source)() == "drawn"
    for callee in (random.seed, np.random.seed, len, [].append, Rigged().choice):
        assert draw_method(callee, source) is None


def test_other_threads_draw_and_print_as_usual(capsys):
    def draws():
        random.seed(5)
        print(random.random(), np.random.default_rng(5).random())

    draws()
    expected = capsys.readouterr().out
    with intercepting(), drawing_from(Source()), muted():
        print("dropped")
        thread = threading.Thread(target=draws)
        thread.start()
        thread.join()
    assert capsys.readouterr().out == expected


def test_an_inner_play_leaves_the_outer_one_intercepted(capsys):
    def outer():
        with muted():
            inner = played(DRAWS[2])[0]
            print("dropped")
            with unmuted():
                print("heard")
        return inner, uniform(), np.random.rand()

    assert played(outer) == (("drawn",) * 3, None)
    assert capsys.readouterr().out == "heard\n"


def process():
    spaces = (random, random.Random, np.random, os, sys.modules["_frozen_importlib"])
    held = uniform, NUMPY, HELD["dice"][0], sys.stdout, sys.stderr, LOCK._is_owned()
    return [dict(vars(space)) for space in spaces], held, random.getstate()


CHANGERS = {
    sys.modules[f"oddsmith._host.{name}"].__file__
    for name in ("undo", "interception", "muting", "source")
}


def test_ctrl_c_at_any_instant_leaves_the_process_as_it_was():
    def game():
        return uniform(), HELD["dice"][0](), NUMPY.random()

    def session():
        with SharedObjects(user_code) as shared:
            shared.survey({"game": game}, {})
            with intercepting(), muted("stderr"), drawing_from(source):
                game()

    def interrupt(frame, event, arg):
        code = frame.f_code
        frame.f_trace_opcodes, call = True, (code, frame.f_back.f_code)
        if event == "call" and (call in survived or code.co_filename not in CHANGERS):
            return None
        if event == "return" and code.co_name in ("set", "do", "later"):
            survived.add(call)
        # Python does not look for signals as a function returns.
        if dis.opname[code.co_code[frame.f_lasti]] == "RETURN_VALUE":
            return interrupt
        # What is raised in a generator as it is being closed goes no further.
        if event == "opcode" and not code.co_flags & inspect.CO_GENERATOR:
            if (instant := (call, frame.f_lasti)) not in tried:
                tried.add(instant)
                raise KeyboardInterrupt
        return interrupt

    user_code, source, tried, tracer = UserCode(game), Source(), set(), sys.gettrace()
    survived = set()
    session()
    before, finished = process(), False
    while not finished:
        try:
            sys.settrace(interrupt)
            session()
            finished = True
        except KeyboardInterrupt:
            # Checked while the traceback lives, so that no finaliser can have helped.
            assert process() == before
        finally:
            sys.settrace(tracer)
    assert len(tried) > 500
