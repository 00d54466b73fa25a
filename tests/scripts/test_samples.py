"""Whole scripts in other people's styles, unedited, through the command line."""

import os
import shlex
import shutil
from fractions import Fraction as F
from functools import cache
from math import comb, perm
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "samples"
STATED = ["caches.py", "opening_hand.py", "race.py", "socks.py"]


@pytest.fixture
def ask(command, tmp_path, monkeypatch):
    """Runs a command on a copy of a sample, and checks that no file appears beside it."""
    monkeypatch.chdir(tmp_path)

    def ask(line):
        words = shlex.split(line)
        name = words[1].partition(":")[0]
        shutil.copy(SAMPLES / name, tmp_path)
        answer = command(*words)
        assert os.listdir() == [name]
        return answer

    return ask


def stated(name):
    """The arguments and the answer in a sample's first line."""
    first = (SAMPLES / name).read_text().splitlines()[0]
    arguments, answer = first.removeprefix("# oddsmith odds ").split("->")
    return arguments, float(answer)


@pytest.mark.parametrize("name", STATED)
def test_the_stated_answer(ask, name):
    arguments, mean = stated(name)
    answer = ask(f"odds {arguments} --json")
    assert answer.code == 0, answer.err
    assert round(answer.json["mean"], 8) == mean


@pytest.mark.parametrize("name", STATED)
def test_simulate_and_trace_take_the_same_scripts(ask, name):
    arguments, mean = stated(name)
    sample = ask(f"simulate {arguments} --runs 4000 --seed 1 --workers 1 --json").json
    assert sample["mean"] == pytest.approx(mean, rel=0.05)
    played = ask(f"trace {arguments} --seed 1 --json").json
    assert ask(f"trace {arguments} --draws {played['draws']} --json").json["rows"] == played["rows"]


def test_check_takes_them_too(ask):
    assert ask(f"odds {stated('opening_hand.py')[0]} --check --runs 4000 --seed 1").code == 0


def sticker_packets(album=30, packet=3):
    """Inclusion and exclusion over the stickers that are still missing."""
    return sum(
        (-1) ** (k + 1) * comb(album, k) / (1 - F(comb(album - k, packet), comb(album, packet)))
        for k in range(1, album + 1)
    )


@cache
def knight_wins(knight=20, orc=25):
    """With the knight to strike. He hits on 9 or more and the orc on 11 or more."""
    if knight <= 0 or orc <= 0:
        return F(orc <= 0)
    his, its = F(12, 20), F(10, 20)

    def after_the_orc_hits(orc):
        return sum(knight_wins(knight - damage, orc) for damage in range(1, 11)) / 10

    def with_the_orc_to_strike(orc):
        return (
            1 if orc <= 0 else its * after_the_orc_hits(orc) + (1 - its) * knight_wins(knight, orc)
        )

    hit = sum(F(with_the_orc_to_strike(orc - damage)) for damage in range(1, 9)) / 8
    return (his * hit + (1 - his) * its * after_the_orc_hits(orc)) / (1 - (1 - his) * (1 - its))


EXACT = {
    "monty_hall.py --once 8 --result switch_wins": F(2, 3),
    "craps.py --once 36 --result wins": F(244, 495),
    # The gambler's ruin formula, with odds of 20 to 18 against each bet.
    "ruin.py --once 8 --result reached[run]": (1 - F(10, 9) ** 10) / (1 - F(10, 9) ** 20),
    "stickers.py --once 14 --result packets": sticker_packets(),
    "duel.py --once 38 --result \"result == 'knight'\"": knight_wins(),
    # All escape unless the boxes hold a cycle of length k > n / 2, which has chance 1 / k.
    "prisoners.py n=6": 1 - F(1, 4) - F(1, 5) - F(1, 6),
}


@pytest.mark.parametrize("arguments", EXACT)
def test_an_exact_answer(ask, arguments):
    answer = ask(f"odds {arguments} --json")
    assert answer.code == 0, answer.err
    assert F(answer.json["mean_exact"]) == EXACT[arguments]


def dealer_busts(left=(4,) * 9 + (16,), hard=0, ace=False):
    """`left` counts the cards worth 1 to 10. An ace is worth 10 more while that does not bust."""
    if hard > 16 or (ace and 7 <= hard <= 11):
        return float(hard > 21)
    return sum(
        count * dealer_busts((*left[:at], count - 1, *left[at + 1 :]), hard + at + 1, ace or not at)
        for at, count in enumerate(left)
        if count
    ) / sum(left)


SIMULATED = {
    "dealer.py": dealer_busts(),
    "birthday_plot.py --once 12 --result shared people=23": 1 - perm(365, 23) / 365**23,
    "flush.py --once 20 --result pairs": 1 - comb(13, 5) * 4**5 / comb(52, 5),
}


@pytest.mark.parametrize("arguments", SIMULATED)
def test_a_simulated_answer(ask, arguments):
    sample = ask(f"simulate {arguments} --runs 4000 --seed 1 --workers 1 --json").json
    assert sample["mean"] == pytest.approx(SIMULATED[arguments], abs=0.03)


def test_a_script_of_classes_is_traced(ask):
    rest = [rank + suit for suit in "SHDC" for rank in [*"A23456789", "10", *"JQK"]]
    top = ["QH", "6S", "KD"]
    order = ",".join([card for card in rest if card not in top] + top)
    played = ask(f"trace dealer.py --draws {order} --json").json
    assert played["rows"][-1]["variables"]["hand.cards"] == ["KD", "6S", "QH"]
    assert played["result"] is True


@pytest.mark.parametrize(
    ("arguments", "mean"),
    [
        ("opening_hand.py", F(sum(comb(24, k) * comb(36, 7 - k) for k in (2, 3, 4)), comb(60, 7))),
        ("craps.py", F(557, 165)),  # The mean number of rolls, as published.
        ("ruin.py", EXACT["ruin.py --once 8 --result reached[run]"]),
        ("duel.py", knight_wins()),
        ("stickers.py", sticker_packets()),
    ],
)
def test_a_bare_script_is_asked_its_own_question(ask, arguments, mean):
    assert F(ask(f"odds {arguments} --json").json["mean_exact"]) == mean


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("monty_hall.py", "oddsmith monty_hall.py --once 8 --result switch_wins"),
        ("flush.py", "oddsmith flush.py --once 20 --result flushes"),
        ("batched.py", "write one play as a function"),
    ],
)
def test_a_script_with_several_questions_is_told_what_to_try(ask, name, advice):
    answer = ask(f"odds {name}")
    assert answer.code == 1
    assert advice in answer.err
