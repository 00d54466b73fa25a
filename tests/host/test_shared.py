"""A change to anything that outlives a play is named, and put back."""

import textwrap
import time

import pytest

from oddsmith import GameError
from oddsmith._host.shared import SharedObjects
from oddsmith._host.user_code import UserCode
from oddsmith._host.watchdog import Stalled, Watchdog

IMPORTS = "import argparse, array, collections, functools, itertools, types, numpy as np\n"


def game_of(setup, play):
    names = {"__name__": "rules"}
    source = f"{IMPORTS}{setup}\ndef game():\n{textwrap.indent(play, ' ')}"
    exec(compile(source, "rules.py", "exec"), names)
    return names["game"]


CHANGES = [
    ("x = []", "x.append(1); return len(x)"),
    ("x = 0", "global x; x += 1; return x"),
    ("x = 0", "globals()['x'] += 1; return x"),
    ("x = [1]", "was = repr(x); x[0] = True; return was"),
    ("x = {'a': ([],)}", "x['a'][0].append(1); return repr(x)"),
    ("x = {1: 1, 2: 2}", "k = next(iter(x)); x[k] = x.pop(k); return k"),
    ("x = collections.OrderedDict(a=1, b=2)", "k = next(iter(x)); x.move_to_end(k); return k"),
    ("x = {1, 2}", "x.add(len(x) + 1); return len(x)"),
    ("x = collections.deque([1, 2])", "x.rotate(); return x[0]"),
    ("x = bytearray(1)", "x[0] += 1; return x[0]"),
    ("x = array.array('i', [0])", "x[0] += 1; return x[0]"),
    ("x = memoryview(bytearray(1))", "x[0] += 1; return x[0]"),
    ("x = np.zeros((2, 2)).T[0]", "x[0] += 1; return x[0]"),
    ("x = {1: []}.values()", "[v] = x; v.append(1); return len(v)"),
    ("x = types.MappingProxyType({1: []})", "x[1].append(1); return len(x[1])"),
    ("x = [1, 2].pop", "return x()"),
    ("x = functools.partial(list.pop, [1, 2])", "return x()"),
    ("x = argparse.Namespace(n=0)", "x.n += 1; return x.n"),
    ("x = argparse.Namespace(n=[1, 2])", "return x.n.pop()"),
    ("x = types.ModuleType('mine'); x.n = 0", "x.n += 1; return x.n"),
    ("class x: n = 0", "x.n += 1; return x.n"),
    ("class C: n = [1, 2]\nclass x(C): pass", "return x().n.pop()"),
    ("class C: __slots__ = 'n',\nx = C(); x.n = 0", "x.n += 1; return x.n"),
    ("def x(seen=[1, 2]): return seen.pop()", "return x()"),
    ("def x(*, seen=[1, 2]): return seen.pop()", "return x()"),
    ("def x(): pass\nx.n = 0", "x.n += 1; return x.n"),
    ("def f(n):\n def g():\n  nonlocal n; n += 1; return n\n return g\nx = f(0)", "return x()"),
    ("@functools.cache\ndef x(): return [1, 2]\nx()", "return x().pop()"),
    ("@functools.lru_cache(9)\ndef x(): return {1: 1, 2: 2}\nx()", "return x().popitem()"),
]


@pytest.mark.parametrize(("setup", "play"), CHANGES)
def test_a_change_is_noticed_and_put_back(setup, play):
    game = game_of(setup, play)
    with SharedObjects(UserCode(game)) as shared:
        shared.survey({"game": game}, {})
        assert shared.change() is None
        first = game()
        assert shared.change() is not None
        assert shared.change() is None
        assert game() == first


@pytest.mark.parametrize(
    ("setup", "play"),
    [
        ("@functools.cache\ndef x(n): return [n]", "return x(1)"),
        ("class C:\n @functools.cached_property\n def n(self): return 1\nx = C()", "return x.n"),
        ("import copy\nclass C: pass\nx = C()", "return copy.deepcopy(x)"),
        ("import pathlib; x = pathlib.Path('a')", "return str(x), hash(x)"),
        ("import logging; x = logging.getLogger('a')", "x.debug('played')"),
        ("import enum\nclass x(enum.Flag): A = 1; B = 2", "return x.A | x.B"),
        ("x = [1.5, float('nan')]", "x.append(x.pop()); x[0] += 0.0"),
        ("x = {'a': 1}; names = x.keys()", "return list(names)"),
    ],
)
def test_reading_is_no_change(setup, play):
    game = game_of(setup, play)
    with SharedObjects(UserCode(game)) as shared:
        shared.survey({"game": game}, {})
        game()
        assert shared.change() is None


def test_a_result_that_is_cached_later_can_be_watched_too():
    with SharedObjects(UserCode()) as shared:
        shared.share("the deck", deck := [1, 2])
        deck.pop()
        assert (shared.change().name, deck) == ("the deck", [1, 2])


def test_large_data_is_compared_now_and_then():
    game = game_of("x = list(range(100_000))", "x[5] += 1")
    with SharedObjects(UserCode(game)) as shared:
        shared.survey({"game": game}, {})
        game()
        assert [change.name for _ in range(20) if (change := shared.after_run())] == ["x"]


def test_an_iterator_that_outlives_a_play_is_refused():
    game = game_of("x = itertools.count()", "return next(x)")
    with SharedObjects(UserCode(game)) as shared, pytest.raises(GameError, match="x, an iterator"):
        shared.survey({"game": game}, {})


def test_the_watchdog_stops_a_loop_that_swallows_the_first_stop():
    with pytest.raises(Stalled), Watchdog(lambda: 0, 0.05):
        try:
            while True:
                pass
        except BaseException:
            while True:
                pass


def test_the_watchdog_stops_a_loop_that_eats_memory():
    eaten = []
    with pytest.raises(Stalled), Watchdog(lambda: 0, 600, max_bytes=10**7):
        while len(eaten) < 500:
            eaten.append(b"x" * 10**6)
            time.sleep(0.01)


def test_the_watchdog_spares_code_that_makes_progress():
    steps, end = 0, time.process_time() + 0.3
    with Watchdog(lambda: steps, 0.1):
        while time.process_time() < end:
            steps += 1
    assert steps
