"""A function of a file: what is run, what is skipped and what is refused."""

import os
import random
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from scripted import load

from oddsmith import GameError, odds, simulate
from oddsmith._scripts import running
from oddsmith._scripts.loading import load_function

DIE = "import random\ndef play():\n    return random.randint(1, 6)\n"
MEAN = Fraction(7, 2)


def refusal(path, function="play"):
    with pytest.raises(GameError) as caught:
        load(path, function)
    return str(caught.value)


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + DIE.encode(),
        DIE.replace("\n", "\r\n").encode(),
        b"\xef\xbb\xbf" + DIE.replace("\n", "\r\n").encode(),
        b"# coding: latin-1\n# d\xe9\n" + DIE.encode(),
        DIE.replace("    ", "\t").rstrip().encode(),
    ],
)
def test_files_load_as_people_save_them(tmp_path, data):
    (path := tmp_path / "my game.py").write_bytes(data)
    assert odds(load(path, "play").game).mean() == MEAN


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"def play(:\n    pass\n", "line 1 does not parse"),
        (b"x = 1\nreturn x\n", "line 2 does not parse"),
        (DIE.encode("utf-16"), "Save it as UTF-8"),
        (b"name = 'd\xe9'\n", "Save the file as UTF-8"),
        (b"#" * 2_000_001, "limit of 2,000,000 bytes"),
    ],
    ids=["syntax", "return", "utf-16", "latin-1", "huge"],
)
def test_a_file_that_python_cannot_read_is_refused(tmp_path, data, said):
    (path := tmp_path / "game.py").write_bytes(data)
    assert said in refusal(path)


def test_slips_in_names_get_the_near_match(save):
    path = save(DIE + "SIDES = 6\n", "dice.py")
    assert "Did you mean dice.py?" in refusal(Path("dcie.py"))
    assert "Did you mean play?" in refusal(path, "paly")
    assert "SIDES in dice.py is not a function" in refusal(path, "SIDES")
    assert "Name a Python file" in refusal(Path())


def test_trials_plots_questions_and_files_are_skipped_and_said(save, capsys):
    save("precious", "results.txt")
    path = save("""
        import random, matplotlib_that_is_not_installed, matplotlib.pyplot as plt
        def play():
            return random.randint(1, 6)
        n = int(input("How many? "))
        out = open("results.txt", "w")
        results = [play() for _ in range(10**12)]
        plt.show()
        print("done")
    """)
    state = random.getstate()
    loaded = load(path, "play")
    assert loaded.notes == [
        "Skipped in script.py: line 1 (fails), line 4 (asks for input), line 5 (writes a file), "
        "line 6 (draws random numbers), line 7 (draws a picture)."
    ]
    assert random.getstate() == state
    assert Path("results.txt").read_text() == "precious"
    assert sorted(os.listdir()) == ["results.txt", "script.py"]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    "setup",
    [
        "for n in range(3):\n    DECK.append(n)\n    print(n)",
        "alias = DECK\nalias += [0, 1, 2]",
        "def fill(cards):\n    cards.extend(range(3))\nfill(DECK)",
        "def build():\n    global DECK\n    DECK = [0, 1, 2]\nbuild()",
        "def card(f):\n    DECK.extend(f())\n@card\ndef low():\n    return range(3)",
        "class Box:\n    cards = DECK\nBox().cards.extend([0, 1, 2])",
        "if __name__ == '__main__':\n    DECK = [0, 1, 2]\n    print(play())",
        "try:\n    from missing_module import DECK\nexcept ImportError:\n    DECK = [0, 1, 2]",
        "F = []\n@F.append\ndef low():\n    return range(3)\nDECK = [n for f in F for n in f()]",
        "import functools\n@functools.singledispatch\ndef cards(n): return []\n"
        "@cards.register(int)\ndef _(n): return range(n + MORE)\nMORE = 1\nDECK = cards(2)",
        "class Card: pass\nclass A(Card): n = 0\nclass B(Card): n = 1\nclass C(Card): n = 2\n"
        "DECK = [kind.n + A.n for kind in Card.__subclasses__()]",
        "import queue\nq = queue.Queue()\nfor n in (9, 0, 1, 2): q.put(n)\nburnt = q.get()\n"
        "DECK = q.queue",
        "class P:\n @property\n def c(s): return s.kept\n @c.setter\n def c(s, n): s.kept = n + M\n"
        "M = 1\np = P()\np.c = 2\nDECK = range(p.c)",
        "exec('DECK = [0, 1, 2]')",
        "globals()['DE' + 'CK'] = [0, 1, 2]",
        "import numpy as np\nt = np.zeros((1, 3))\nfor r in t:\n    r += [0, 1, 2]\nDECK = t[0]",
        "import csv\nrows = csv.reader('h012')\nnext(rows)\nDECK = [int(row[0]) for row in rows]",
        "table = {0: 0}\nDECK = table.keys()\ntable.update({1: 0, 2: 0})",
        "import oddsmith\nDECK = list(oddsmith.odds(lambda rng: rng.randrange(3)))",
        "DECK = [0, 1, 2]\nimport time\ntime.sleep(10**6)\nx = 1 / 0\nraise SystemExit",
        "DECK = [random.random()]\nDECK = [0, 1, 2]",
        "DECK = [2, 1, 0]\nDECK.sort(key=lambda card: card)",
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('-n', default=3)\n"
        "DECK = range(p.parse_args().n)",
        "import json\nwith open('deck.json') as f:\n    DECK = json.load(f)",
    ],
)
def test_deterministic_set_up_runs(save, setup):
    save("[0, 1, 2]", "deck.json")
    path = save(f"import random\nDECK = []\ndef play():\n    return list(DECK)\n{setup}\n")
    assert load(path, "play").game() == [0, 1, 2]


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("random.shuffle(DECK)", "draws random numbers"),
        ("DECK = random.sample(DECK, 2)", "draws random numbers"),
        ("alias = DECK\nalias.pop(random.randrange(3))", "draws random numbers"),
        ("import numpy as np\nDECK = np.random.default_rng(1).permutation(3)", "draws random"),
        ("import secrets\nDECK[0] = secrets.randbelow(3)", "draws random numbers"),
        ("DECK = [getattr(random, 'rand' + 'int')(1, 6)]", "draws random numbers"),
        ("def main():\n    DECK.append(4)\n    random.random()\nmain()", "draws random numbers"),
        ("for size in (1, 2):\n    DECK = [0] * size\n    random.random()", "draws random numbers"),
        ("view = iter(DECK)\nDECK = view\nif random.random(): next(view)", "draws random numbers"),
        ("import operator\noperator.iadd(DECK, [random.random()])", "draws random numbers"),
        ("DECK = input().split()", "asks for input"),
        ("DECK = open('keep.txt', 'w')", "writes a file"),
        ("write = getattr(__import__('io'), 'op' + 'en')\nDECK = write('keep.txt', 'w')", "writes"),
        ("open('keep.txt', 'w').write('1')\nDECK = open('keep.txt').read()", "reads a file that"),
    ],
)
def test_a_game_that_needs_something_skipped_is_refused(save, setup, reason):
    kept = save("precious", "keep.txt")
    path = save(f"import random\nDECK = [1, 2, 3]\ndef play():\n    return DECK[0]\n{setup}\n")
    message = refusal(path)
    assert "The game needs" in message
    assert f"because it {reason}" in message
    assert kept.read_text() == "precious"


def test_trials_that_only_read_the_set_up_do_not_get_in_the_way(save):
    path = save("""
        import random
        from dataclasses import dataclass, field
        def new_deck():
            return [(rank, suit) for rank in range(3) for suit in "ab"]
        @dataclass
        class Player:
            hand: list = field(default_factory=list)
        DECK = new_deck()
        def play():
            return random.choice(DECK)[0] + len(Player().hand)
        def main():
            for _ in range(10**9):
                for pile in (new_deck(), DECK[:], list(DECK), DECK.copy(), sorted(DECK)):
                    random.shuffle(pile)
                    Player().hand.append(pile.pop())
        main()
    """)
    assert odds(load(path, "play").game).mean() == 1


def test_a_setting_changed_between_sets_of_trials_is_said(save):
    path = save("""
        import random
        SIDES = 6
        def play():
            return random.randint(1, SIDES)
        print(play())
        SIDES = 8
        print(play())
    """)
    loaded = load(path, "play")
    assert odds(loaded.game).mean() == Fraction(9, 2)
    assert "changes SIDES at line 6, after its first trials" in loaded.notes[-1]


def test_a_game_that_would_write_in_every_play_is_refused(save):
    path = save("""
        def play():
            open("log.txt", "w").write("x")
        def careful(log=False):
            if log:
                open("log.txt", "w").write("x")
    """)
    assert "writes a file at script.py, line 2" in refusal(path)
    assert "any play that reaches script.py, line 5" in load(path, "careful").notes[0]


def test_set_up_may_change_folder_but_the_command_does_not(save):
    save("6", "data/sides.txt")
    here = Path.cwd()
    path = save("import os\nos.chdir('data')\nN = open('sides.txt').read()\nplay = lambda: N")
    assert load(path, "play").game() == "6"
    assert Path.cwd() == here


def test_a_long_statement_is_run_only_if_the_game_needs_it(save, monkeypatch):
    monkeypatch.setattr(running, "PATIENCE", 0.02)
    path = save("""
        import time
        start = time.monotonic()
        while time.monotonic() < start + 0.1:
            SIDES = 6
        def play():
            return SIDES
        while True:
            pass
    """)
    loaded = load(path, "play")
    assert loaded.game() == 6
    assert loaded.notes == ["Skipped in script.py: lines 7-8 (takes long)."]


def test_set_up_deletes_nothing_and_leaves_no_patch_behind(save):
    kept = save("precious", "keep.txt")
    path = save("""
        from os import remove
        from random import randint, seed
        import pathlib, shutil
        seed(1)
        remove("keep.txt")
        pathlib.Path("keep.txt").write_text("")
        shutil.rmtree("nowhere", ignore_errors=True)
        play = lambda: (remove, randint)
    """)
    state, loaded = random.getstate(), load(path, "play")
    assert kept.read_text() == "precious"
    assert loaded.game() == (os.remove, random.randint)
    assert random.getstate() == state
    assert "The seed at script.py, line 4 is ignored" in loaded.notes[-1]


def test_a_function_under_numba_is_its_source_in_python_too():
    import numba
    import numpy as np

    roll = numba.njit(lambda: np.random.randint(1, 7))
    assert odds(roll).mean() == MEAN
    assert odds(lambda: roll() + roll()).mean() == 2 * MEAN
    assert not roll.signatures


def test_a_failure_in_set_up_names_the_line(save):
    assert "line 1: N = 1 // 0\nZeroDivisionError" in refusal(save("N = 1 // 0\nplay = lambda: N"))
    assert "Install it" in refusal(save("import nowhere\nplay = lambda: nowhere.x"))
    assert "exits" in refusal(save("import sys\nN = sys.exit(2)\nplay = lambda: N"))


HELPER = """
    import random
    SIDES = 6
    def roll():
        return random.randint(1, SIDES)
    with open("ran.txt", "w") as file:
        results = [roll() for _ in range(10**12)]
    if __name__ == "__main__":
        SIDES = 100
"""


@pytest.mark.parametrize(
    ("home", "text"),
    [
        ("helper.py", "import helper\ndef play(): return helper.roll()"),
        ("helper.py", "from helper import roll as r, results\ndef play(): return r()"),
        ("helper.py", "from helper import *\ndef play(): return roll()"),
        ("helper.py", "from helper import roll as play"),
        ("helper.py", "def play():\n    from helper import roll\n    return roll()"),
        ("helper.py", "def play():\n    import helper\n    return helper.roll()"),
        ("kit/dice.py", "import kit.dice\ndef play(): return kit.dice.roll()"),
        ("kit/dice.py", "def play():\n    from kit import dice\n    return dice.roll()"),
        ("lib/far.py", "import sys\nsys.path.insert(0, 'lib')\nfrom far import roll as play"),
    ],
)
def test_neighbours_load_without_their_trials(save, home, text):
    save(HELPER, home)
    before = set(sys.modules), list(sys.path), sys.modules["__main__"]
    loaded = load(save(text), "play")
    assert (set(sys.modules), list(sys.path), sys.modules["__main__"]) == before
    assert odds(loaded.game).mean() == MEAN
    assert f"{Path(home).name}: lines 5-6 (writes a file)" in loaded.notes[0]
    assert not Path("ran.txt").exists()


def test_packages_and_settings_of_neighbours_work_as_in_python(save):
    save(HELPER, "kit/dice.py")
    save("from .dice import roll\nfrom . import dice", "kit/__init__.py")
    path = save("import kit\nkit.dice.SIDES = 4\ndef play(): return kit.roll()")
    assert odds(load_function(path, "play")).mean() == Fraction(5, 2)
    assert "kit/dice.py" in refusal(save("from kit.dice import results\nplay = lambda: results"))


def test_workers_need_neither_file(save):
    helper = save(HELPER, "helper.py")
    path = save("""
        from dataclasses import dataclass
        @dataclass
        class Score:
            total: int = 0
        score = Score()
        for _ in range(10**12):
            score = Score()
            while score.total < 30:
                from helper import roll
                score.total += roll()
    """)
    game = load(path, None, once=6, result="score.total").game
    helper.unlink()
    path.unlink()
    shared, alone = (simulate(game, runs=500, seed=1, workers=workers) for workers in (2, 1))
    assert "2 processes" in shared.method
    assert shared.counts == alone.counts
    assert set(shared.counts) == set(range(30, 36))


def test_a_file_alone_means_its_one_play(save):
    assert load(save(DIE + "print([play() for _ in range(10**6)])"), None).name == "play"
    both = "def die(rng): return rng.randint(1, 6)\ndef two(rng): return die(rng) + die(rng)"
    assert load(save(both), None).name == "two"


def test_one_row_among_very_many_is_followed(save):
    rows = (
        "import random\nROWS = [[n] for n in range(999)]\nrow = ROWS[-1]\nplay = lambda: row[0]\n"
    )
    assert load(save(rows + "print(random.choice(ROWS))"), "play").game() == 998
    assert "The game needs row" in refusal(save(rows + "random.choice(ROWS).clear()"))


def test_a_long_chain_of_calls_is_followed(save):
    chain = "".join(f"def f{n}(): return f{n + 1}()\n" for n in range(100))
    path = save(f"import random\n{chain}def f100(): return N\nN = random.random()\n")
    assert "The game needs N" in refusal(path, "f0")


def test_special_methods_are_followed_however_many_there_are(save):
    operators = ["add", "sub", "mul", "mod", "pow", "radd", "rsub", "rmul", "and", "or", "xor"]
    methods = "".join(f" def __{it}__(a, b): return V(a.x + b.x + SHIFT)\n" for it in operators)
    path = save(
        f"import random\nSHIFT = 0\nclass V:\n def __init__(a, x): a.x = x\n{methods}"
        "def play(): return (V(1) + V(random.randint(1, 3))).x\n"
        "for _ in range(10): SHIFT += 1\nprint([play() for _ in range(10**9)])"
    )
    assert odds(load(path, "play").game).mean() == 13
