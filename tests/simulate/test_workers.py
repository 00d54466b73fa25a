"""A seed fixes the counts wherever a game is played, and whatever generators it uses."""

import contextlib
import copy
import enum
import functools
import multiprocessing
import os
import random
import socket
import subprocess
import sys
import textwrap
import threading
import time
import types
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from random import choice as pick
from random import random as uniform
from random import seed as reseed
from typing import NamedTuple

import numpy as np
import pytest
from numpy.random import default_rng
from numpy.random import seed as reseed_numpy

from oddsmith import GameError, LimitError, OddsmithError, simulate
from oddsmith._simulate.cluster import cluster

PRIVATE = random.Random(1)
MODERN = np.random.default_rng(1)
LEGACY = np.random.RandomState(1)
PACK = list(range(40))
ARRAY = np.arange(40)


class Dealer:
    shared = random.Random(2)

    def __init__(self):
        self.own = [np.random.default_rng(2)]

    def draw(self):
        return self.shared.random(), self.own[0].random()


DEALER = Dealer()


def imports_locally():
    import random as rd

    return rd.random()


def closes_over(generator):
    return lambda: generator.random()


def seeded_by(seed, draw):
    def game():
        seed(7)
        return draw()

    return game


def shuffles_globals():
    random.shuffle(PACK)
    np.random.shuffle(ARRAY)
    return tuple(PACK), tuple(ARRAY)


def checks_types():
    made = np.random.RandomState(0)
    assert isinstance(made, np.random.RandomState) and isinstance(LEGACY, np.random.RandomState)
    assert default_rng(MODERN) is MODERN
    return made.rand()


GAMES = {
    "rng": lambda rng: rng.seed(7) or rng.random(),
    "module": lambda: random.gauss(),
    "imported names": lambda: (pick(range(10**12)), uniform()),
    "local import": imports_locally,
    "numpy": lambda: np.random.normal(),
    "private": lambda: PRIVATE.random(),
    "generator": lambda: MODERN.random(),
    "spawned": lambda: MODERN.spawn(1)[0].random(),
    "random state": lambda: LEGACY.normal(),
    "attributes": lambda: DEALER.draw(),
    "copied Random": lambda: copy.copy(PRIVATE).random(),
    "copied Generator": lambda: copy.deepcopy(DEALER).own[0].random(),
    "copied RandomState": lambda: copy.deepcopy(LEGACY).rand(),
    "method": DEALER.draw,
    "closure": closes_over(random.Random(3)),
    "partial": functools.partial(lambda source: source.random(), source=default_rng(3)),
    "default": lambda draw=PRIVATE.random: draw(),
    "global pack": shuffles_globals,
    "random.seed": lambda: random.seed(7) or random.random(),
    "imported seed": lambda: reseed(7) or uniform(),
    "seed in a closure": seeded_by(random.seed, random.random),
    "private seed": lambda: PRIVATE.seed(7) or PRIVATE.random(),
    "numpy seed": lambda: np.random.seed(7) or np.random.rand(),
    "imported numpy seed": lambda: reseed_numpy(7) or np.random.rand(),
    "random state seed": lambda: LEGACY.seed(7) or LEGACY.rand(),
    "new Random": lambda: random.Random(42).random(),
    "new default_rng": lambda: np.random.default_rng(0).random(),
    "imported default_rng": lambda: default_rng(seed=0).random(),
    "unseeded default_rng": lambda: default_rng().random(),
    "new bit generator": lambda: np.random.Generator(np.random.PCG64(0)).random(),
    "new RandomState": checks_types,
}


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


def states():
    numpys = [np.random.get_state(), LEGACY.get_state(), MODERN.bit_generator.state]
    spawned = MODERN.bit_generator.seed_seq.n_children_spawned
    patched = [random.Random.seed, random.seed, random.random, np.random.default_rng, default_rng]
    return random.getstate(), PRIVATE.getstate(), repr(numpys), spawned, patched, PACK[:], reseed


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.filterwarnings("ignore:The seed at")
def test_every_generator_gives_fresh_plays_fixed_by_the_seed(name, processes):
    play = functools.partial(simulate, GAMES[name], runs=100, seed=1)
    before = states()
    here = play(workers=1)
    assert len(here) == 100
    assert not set(here) & set(play(workers=1, seed=2))
    with ThreadPoolExecutor(3) as threads:
        assert play(executor=threads).counts == here.counts
    assert play(executor=processes).counts == here.counts
    assert states() == before


def test_a_library_that_draws_as_a_play_imports_it_changes_no_count(monkeypatch):
    def game():
        if "late_library" not in sys.modules:
            monkeypatch.setitem(sys.modules, "late_library", types.ModuleType("late_library"))
            random.random()
        return random.random()

    assert simulate(game, runs=5, seed=1).counts == simulate(game, runs=5, seed=1).counts


def test_generators_are_independent_of_each_other():
    def game(rng, given):
        return len({rng.random(), random.random(), PRIVATE.random(), given.random()})

    assert list(simulate(game, {"given": random.Random(1)}, runs=100)) == [4]


def test_another_thread_that_draws_disturbs_neither_itself_nor_a_pool():
    done, drawn = threading.Event(), []

    def busy():
        while not done.wait(0.0001):
            drawn.append(random.random())

    def game():
        time.sleep(0.0002)
        return random.random()

    alone = simulate(game, runs=200, seed=1, workers=1)
    thread = threading.Thread(target=busy)
    thread.start()
    try:
        with ThreadPoolExecutor(2) as pool:
            together = simulate(game, runs=200, seed=1, executor=pool)
    finally:
        done.set()
        thread.join()
    assert together.counts == alone.counts and len(set(drawn)) > 10


class Side(enum.Enum):
    HEADS = 1
    TAILS = 2


class Toss(NamedTuple):
    side: Side
    worth: int


@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 1


def toss(rng):
    return Toss(rng.choice(list(Side)), factorial(rng.randrange(4)))


def test_own_workers_agree_with_one_core_and_return_the_callers_classes():
    one, three = (simulate(toss, runs=3000, seed=1, workers=n) for n in (1, 3))
    assert three.counts == one.counts and three.method.endswith("on 3 processes")
    assert all(type(outcome) is Toss and outcome.side in Side for outcome in three)


@pytest.mark.filterwarnings("ignore:The seed at")
def test_precision_stops_at_the_same_play_on_an_executor(processes):
    play = functools.partial(simulate, GAMES["rng"], runs=100, seed=1, precision=0.02)
    assert play(executor=processes).counts == play(workers=1).counts


def test_a_module_travels_as_it_stands(processes, tmp_path, monkeypatch):
    module = types.ModuleType("house_rules")
    module.__file__ = str(tmp_path / "house_rules.py")
    exec("SIDES = 6\ndef roll(rng): return rng.randint(1, SIDES)", vars(module))
    monkeypatch.setitem(sys.modules, "house_rules", module)
    module.SIDES, module.itself = 2, module
    for game in module.roll, lambda rng: module.roll(rng):
        assert list(simulate(game, runs=100, executor=processes)) == [1, 2]


def test_a_game_that_cannot_travel_is_played_here(processes):
    lock = threading.Lock()

    def game(rng):
        with lock:
            return rng.randrange(2)

    assert "on one core: the game cannot be sent" in simulate(game, runs=100, workers=2).method
    with pytest.raises(GameError, match="cannot be sent to another process"):
        simulate(game, executor=processes)


def test_a_copy_that_lacks_a_global_gives_way_to_the_original():
    def game(rng):
        return rng.choice(eval("PACK"))

    sample = simulate(game, runs=500, seed=1, workers=2)
    assert sample.counts == simulate(game, runs=500, seed=1, workers=1).counts


def test_plays_that_share_a_shoe_are_not_repeated_by_every_worker(processes):
    shoe = list(range(10_000))
    sample = simulate(lambda: shoe.pop(), runs=1000, workers=2)
    assert len(sample) == 1000 and sample.method.endswith("depends on the one before")
    with pytest.raises(GameError, match="Every worker would repeat"):
        simulate(lambda: shoe.pop(), runs=1000, executor=processes)


def test_scratch_globals_and_the_systems_randomness_may_travel(processes):
    hand = []

    def reuses(rng):
        hand[:] = rng.dice(2)
        return sum(hand)

    assert len(simulate(reuses, runs=1000, seed=1, executor=processes)) == 11
    assert len(simulate(lambda: os.urandom(8), runs=100, executor=processes)) == 100


def test_an_executor_that_has_shut_down_is_reported():
    with ThreadPoolExecutor(1) as pool:
        pass
    with pytest.raises(OddsmithError, match="workers failed"):
        simulate(toss, executor=pool)


def test_a_game_from_a_notebook():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    cells = [
        "import random\ndef game():\n    print('noise')\n    return random.randint(1, 6)",
        "from oddsmith import simulate\nsimulate(game, runs=600, seed=1, workers=2)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(notebook, kernel_name="python3").execute()
    (output,) = notebook.cells[1].outputs
    here = simulate(lambda: random.randint(1, 6), runs=600, seed=1)
    assert output.data["text/plain"] == str(here).replace("one core", "2 processes")
    assert "<table>" in output.data["text/html"]


def test_the_first_fault_is_reported_wherever_it_happens(processes):
    messages = set()
    for options in {"workers": 1}, {"workers": 2}, {"executor": processes}:
        with pytest.raises(GameError, match="ZeroDivisionError") as error:
            simulate(lambda rng: 1 / rng.randrange(500), seed=1, **options)
        messages.add(str(error.value))
    assert len(messages) == 1


def test_a_worker_that_dies_is_reported():
    parent = os.getpid()
    with pytest.raises(OddsmithError, match="A worker died"):
        simulate(lambda: os.getpid() == parent or os._exit(1), runs=100, workers=2)


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    (tmp_path / "helpers.py").write_text("import random\nprint('imported')\nR = random.Random(4)")
    script = """
        import multiprocessing
        import helpers
        from oddsmith import simulate

        multiprocessing.set_start_method("spawn")
        def game():
            return helpers.R.random()

        print(len(simulate(game, runs=200, workers=2)))
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(script))
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("imported\n200\n", "")


def test_a_dask_worker_killed_in_mid_run_changes_no_count(tmp_path):
    distributed = pytest.importorskip("distributed")
    caller, marker = os.getpid(), str(tmp_path / "killed")

    def game(rng):
        drawn = rng.randrange(1000)
        if drawn == 0 and os.getpid() != caller:
            # First the process that plays dies, and later the worker that started it.
            for victim, file in (os.getpid(), f"{marker} child"), (os.getppid(), marker):
                with contextlib.suppress(FileExistsError):
                    os.mkdir(file)
                    assert victim != caller
                    os.kill(victim, 9)
        return drawn + random.randrange(3)

    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path),
            silence_logs=50,
        ) as local,
        cluster(local.scheduler_address) as executor,
    ):
        sample = simulate(game, runs=30_000, seed=1, executor=executor)
        with pytest.raises(LimitError, match="had not ended"):
            simulate(lambda: [0 for _ in iter(int, 1) if 0], max_seconds=0.05, executor=executor)
    assert os.path.exists(marker) and sample.method.endswith("on a Dask cluster")
    assert sample.counts == simulate(game, runs=30_000, seed=1, workers=1).counts


def test_an_address_without_a_scheduler_is_refused():
    pytest.importorskip("distributed")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in f"tcp://127.0.0.1:{unused.getsockname()[1]}", "":
            with pytest.raises(OddsmithError, match="Cannot reach"), cluster(address, timeout=0.2):
                pass
