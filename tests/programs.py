"""Writes random games, and compares the engine with the oracle on them.

    python tests/programs.py FIRST_SEED COUNT     # a long run; prints each program that fails

The programs are ordinary on purpose and awkward on purpose: they hold what the engine merges, and
the near misses that must stop it.
"""

import linecache
import random
import sys
import textwrap
import traceback
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import strategies as st
from oracle import TooManyPlays, partial_odds

from oddsmith import GameError, InexactError, LimitError, odds, symbols
from oddsmith._explore.visiting import templates

PRELUDE = """
import itertools
from collections import Counter, defaultdict, deque, namedtuple
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

Pair = namedtuple("Pair", "x y")
TABLE = {1: 2, 3: 0, "b": 1}

@dataclass
class Box:
    n: int = 0
    items: list = field(default_factory=list)

    def fill(self, rng, k):
        for _ in range(k):
            self.n += rng.randrange(2)
        return self.n

def coin(rng):
    return rng.randrange(2)

def run(rng, k, start=0):
    total = start
    for _ in range(k):
        total += rng.choice([-1, 2])
    return total

def streak(rng, most):
    length = 0
    while length < most:
        if rng.random() < 0.25:
            break
        length += 1
    return length

def bust(rng):
    pot = 0
    for _ in range(2):
        if not rng.randrange(3):
            return 0
        pot += 2
    return pot

def both(rng):
    hits = tries = 0
    for _ in range(2):
        tries += 1
        if rng.randrange(2):
            hits += 1
            break
    return hits, tries

def deep(rng, k):
    return 0 if k == 0 or rng.randrange(2) else 3 + deep(rng, k - 1)

def down(rng, k, so_far=0):
    if k == 0:
        return so_far
    return down(rng, k - 1, so_far + rng.randrange(2))

def twist(rng, k):
    return 1 if k == 0 else 2 * twist(rng, k - 1) - rng.randrange(2)

def push(rng, items):
    for _ in range(2):
        items.append(rng.randrange(2))
    return len(items)

def forever(rng):
    count = 1
    while not rng.randrange(3):
        count += 1
    return count

def explode(rng):
    return 1 if rng.randrange(3) else 2 + explode(rng)
"""

# Each theme gives its set-up, its statements, its numbers and its conditions. In a template, {n} is
# a number, {c} a condition, {v} a variable, {t} a tally, {d} a draw and {p} a card.
THEMES = {
    "tallies": (
        "f = Fraction(0)",
        [
            *("{t} += {d}", "{t} -= {n}", "{t} = {t} + {d}", "{t} += 1", "t, u = t + {d}, u - 1"),
            *("f += Fraction({d}, 3)", "t += u", "u = 0", "t = 2 * t + {d}", "t, u = u, t"),
            *("{t} += {c}", "{t} += 0.5", "t = -t", "t %= 3", "{v} = {t} % 2", "u = t", "t += f"),
        ],
        ["t % 2", "(t + u) % 3"],
        ["t % 2 == 0", "t > u", "u"],
    ),
    "helpers": (
        "box = Box()",
        [
            *(
                "{t} += run(rng, 2)",
                "{t} += bust(rng)",
                "t = run(rng, 2, t)",
                "{v} = streak(rng, 2)",
            ),
            *("box.n -= {d}", "t += box.n", "box.items.append(box.n)", "box = Box(box.n)"),
            *("if {c}:\n    return box.n, t", "if {c}:\n    return abs(box.n - t)"),
            *("a, b = both(rng)", "v, w = both(rng)\nt += v\nu -= w", "box.n += run(rng, 1)"),
            *("{t} += deep(rng, 2)", "{t} -= down(rng, 2)", "t += box.fill(rng, 1) * 2"),
        ],
        [
            *("coin(rng)", "run(rng, 2)", "streak(rng, 2)", "twist(rng, 2)", "box.fill(rng, 1)"),
            *("box.n", "partial(run, rng, k=1)()", "max(a, run(rng, 1))", "(a or streak(rng, 1))"),
            *("(a + (a := run(rng, 1)))", "len(f'{{a}}{{run(rng, 1)}}')", "deep(rng, 2)"),
        ],
        ["0 < run(rng, 1) < 3", "a and streak(rng, 1)"],
    ),
    "comprehensions": (
        "rolls = []",
        ["rolls = [{d} for _ in range(2)]", "rolls += [{d} for i in range(2) if i or {c}]"],
        [
            *("sum({d} for _ in range(2))", "sum([{d} + a for a in range(2)])", "len(rolls)"),
            *("max({d} for _ in range(2))", "min(({d} for _ in range(a % 2)), default=7)"),
            *("len({{{d} for _ in range(2)}})", "sorted({d} for _ in range(2))[0]", "sum(rolls)"),
            *("next((i for i in range(2) if {c}), -1)", "max(rolls, default=0)", "rolls.count(1)"),
            *("sum(x * y for x in range(2) for y in range({d} % 2 + 1) if coin(rng))",),
            *("sum({{i: {d} for i in range(2)}}.values())", "tuple({d} for _ in range(2))[1]"),
            *("max(Counter({d} for _ in range(2)).values())", "sum(x == 1 for x in rolls)"),
            *("sum(x for x in ({d} for _ in range(2)))", "len([1 for _ in range(2) if {c}])"),
            *(
                "sum(rng.choices([0, 1], k=4))",
                "int(sum(rng.choice([0.1, 0.7]) for _ in 'ab') * 10)",
            ),
        ],
        ["any({c} for _ in range(2))", "all({c} for _ in range(2))", "any([{c} for _ in 'ab'])"],
    ),
    "lists": (
        "xs = []\nys = {alias}\nrows = [ys, [0]]",
        [
            *(
                "xs.append({d})",
                "ys.append({n})",
                "ys = xs",
                "ys = xs[:]",
                "xs = xs[-1:]",
                "xs.sort()",
            ),
            *("rows[{d} % 2].append(1)", "if xs:\n    {v} = xs.pop(0)", "{t} += push(rng, ys)"),
            *("if 1 in xs:\n    xs.remove(1)", "rows.reverse()", "xs.append({c})", "xs.clear()"),
            "for x in xs:\n    if len(xs) < 3 and coin(rng):\n        xs.append(x)",
            "for i, x in enumerate(ys[:2]):\n    t += i * x * coin(rng)",
            "for x, y in zip(xs[:2], reversed(ys)):\n    u += x - y + coin(rng)",
        ],
        ["len(xs)", "sum(ys)", "len(rows[0])", "(xs[0] if xs else 0)", "len(str(xs))"],
        ["1 in xs", "xs == ys", "xs"],
    ),
    "sets": (
        "s = {set}\nd = {dict}",
        [
            *(
                "s.add(8 * {d})",
                "s.add({n})",
                "s.discard(8 * {d})",
                "s |= {{{d}, 16}}",
                "s = s - {{0}}",
            ),
            *("d[{d}] = {n}", "k = {d}\nd[k] = d.get(k, 0) + 1", "d.pop({d}, None)", "s.add({c})"),
            *("if s:\n    {v} = s.pop()", "s = set(s)", "s = {{*s}}"),
            "for k in list(d)[:2]:\n    d[k] += coin(rng)",
            "for k, x in d.items():\n    d[k] = x + coin(rng)",
        ],
        [
            *("len(s)", "max(s, default=0)", "next(iter(s), 0)", "sum(d.values())", "len(d)"),
            *("next(iter(d), 0)", "len(str(sorted(s)))", "next(iter(frozenset(s)), 0)"),
        ],
        ["8 in s", "{d} in d", "s <= {{0, 8}}", "2 in d.values()"],
    ),
    "cards": (
        "pool = {pool}\ndeck = rng.deck(pool, {copies})\nhand, seen, counts = [], set(), {dict}\n"
        "p, pairs = None, deque(maxlen=2)",
        [
            *("p = {p}", "hand.append({p})", "seen.add({p})", "hand = [*hand, {p}][-2:]"),
            *(
                "q = {p}\ncounts[q] = counts.get(q, 0) + 1",
                "seen.discard({p})",
                "seen.update(hand)",
            ),
            *("pairs.append(Pair({p}, p))", "deck.add({p})", "if p in hand:\n    hand.remove(p)"),
            *("if len(deck) > 1:\n    hand += deck.deal(2)", "seen = seen & set(hand)"),
            *("hand = rng.sample(pool, 2)", "if seen:\n    p = rng.choice(list(seen))"),
            "for q in hand[:2]:\n    t += q == {p}",
        ],
        [
            *("len(seen)", "len(set(hand))", "hand.count({p})", "max(counts.values(), default=0)"),
            *("deck.count({p})", "len(deck)", "len(set(pairs))", "sum(q in seen for q in hand)"),
            "sum(q in hand for q in seen)",
        ],
        ["{p} in hand", "{p} in seen", "{p} == p", "{p} in counts", "Pair({p}, p) in pairs"],
    ),
    "shuffles": (
        "pile = {pile}\nother = {other}\nrng.shuffle(pile)\ntop = []",
        [
            *("if pile:\n    top.append(pile.pop())", "if pile:\n    top.append(pile.pop(0))"),
            "top = pile[:]",
            *("top = pile[:2]", "del pile[:1]", "pile = pile[1:]", "pile.reverse()", "pile.sort()"),
            *("if top:\n    pile.insert(1, top.pop())", "if len(pile) < 4:\n    rng.shuffle(pile)"),
            *("if pile:\n    pile[0], pile[-1] = pile[-1], pile[0]", "pile += top[:1]"),
            "for card in pile:\n    if card in top:\n        break\n    t += 1",
            "if len(pile) > 3:\n    top = rng.sample(pile, 4)",
        ],
        ["len(pile)", "len(set(top))", "(pile.index(top[0]) if top and top[0] in pile else 0)"],
        ["pile[:1] == other[:1]", "pile[:1] == pile[-1:]", "any(x in pile for x in top)"],
    ),
    "closures": (
        "k = 0\ndef bump(by):\n    nonlocal k\n    for _ in range(by):\n        k += coin(rng)\n"
        "    return k\nlater = [lambda: k]",
        [
            "k += {d}",
            "t -= k",
            "k = {n}",
            "later.append(lambda c={d}: c + k)",
            "{t} += bump(1)",
            "later = [lambda: b]",
        ],
        ["k", "bump(2)", "later[-1]()", "(k + bump(1))", "sum(f() for f in later)"],
        ["k > 0"],
    ),
}
# Uses of a drawn value that only labelled values allow.
NEAR_MISSES = [
    *("t += TABLE.get({p}, 5)", "t += {p} in {{1, 'a'}}", "t += {p} < {p}", "t += {p} == 2"),
    *(
        "t += len(str({p}))",
        "hand.sort()",
        "t += [0, 1, 2, 3, 4][ord(str({p})) % 5]",
        "t += 1 in seen",
    ),
    *("seen.add(2)", "t += {p} == 'a'", "t += deck.count(1)", "t += bool({p})", "return {p}"),
    *("t += {p} == rng.randint(1, 4)", "t += isinstance({p}, int)", "t += ({p}, 1) in {{(1, 1)}}"),
]
DRAWS = [
    *("rng.randrange(2)", "rng.randint(0, 2)", "rng.choice([1, 1, 3])", "rng.getrandbits(1)"),
    *("rng.choices([0, 1, 2], [0.5, 0, 2])[0]", "rng.dice(2, 2)[0]"),
]
OTHER_GENERATORS = [
    *("OWN.randint(0, 2)", "GEN.integers(2)", "GEN.choice([0, 2])", "GEN.binomial(2, 0.5)"),
    *("GEN.integers(0, 2, size=2).sum()", "GEN.permutation(2)[0]", "int(GEN.random() < 0.3)"),
]
RESULTS = ["t", "t - u", "abs(t)", "(t, u)", "{n}", "t + {n}", "t > u", "max(t, u)", "({n}, t, a)"]


class Writer:
    def __init__(self, source, endless=False):
        self.source, self.endless, self.fuel = source, endless, 0
        self.pick = source.choice
        names = ["tallies", "helpers"] if endless else list(THEMES)
        chosen = source.sample(names, self.pick([1, 1, 2, 2, 3][: 2 + 3 * (not endless)]))
        self.symbolic = "cards" in chosen and source.random() < 0.5
        self.draws = DRAWS + OTHER_GENERATORS * (source.random() < 0.2)
        self.set_up = [THEMES[name][0] for name in chosen]
        self.statements = ["{t} += {d}", "{v} = {n}", "{t} += {n}"]
        self.numbers, self.conditions = ["a", "b", "1", "{d}", "{d}"], ["rng.random() < 0.3"]
        self.conditions += ["{n} > 0", "{n} == {n}", "(b := {d})"]
        for name in chosen:
            self.statements += THEMES[name][1]
            self.numbers += THEMES[name][2]
            self.conditions += THEMES[name][3]
        if "cards" in chosen and not self.symbolic and source.random() < 0.5:
            self.statements += [self.pick(NEAR_MISSES)] * 4
        if endless:
            self.statements += ["{t} += forever(rng)", "{t} -= explode(rng)"] * 3

    def __getitem__(self, hole):
        self.fuel -= 1
        pools = ["range(3)", "[1, 2, 3]", "'abc'", "(1, 2, 3, 4)"]
        options = {
            "n": self.numbers if self.fuel > 0 else ["a", "2"],
            "c": self.conditions if self.fuel > 0 else ["a > 0"],
            "d": self.draws,
            "v": "ab",
            "t": "ttu",
            "p": ["rng.choice(pool)", "(deck.draw() if deck else rng.choice(pool))"],
            "pool": ["symbols(3)", "symbols('wxyz')"] if self.symbolic else pools,
            "copies": "12",
            "alias": ["xs", "[]", "[1]"],
            "set": ["set()", "{8}", "{0, 8}"],
            "dict": ["{}", "Counter()", "defaultdict(int)"],
            "pile": ["[1, 2, 3]", "[1, 1, 2, 2]", "list('aabc')", "[(1, 2), (1, 3), (2, 2)]"],
            "other": ["pile", "pile[:]", "[]"],
        }[hole]
        chosen = self.pick(options)
        if hole in "nc":
            return f"({chosen.format_map(self)})"
        return chosen

    def fill(self, template):
        self.fuel = 4
        return template.format_map(self)

    def block(self, depth, looping):
        lines = [self.statement(depth, looping) for _ in range(self.pick([1, 1, 2, 2, 3]))]
        return textwrap.indent("\n".join(lines), "    ")

    def statement(self, depth, looping):
        roll = self.source.random()
        if roll < 0.1:
            jumps = ["break", "continue"] * 2 * looping + ["return " + self.pick(RESULTS)]
            return self.fill(f"if {{c}}:\n    {self.pick(jumps)}")
        if roll < 0.13 and not self.endless:
            return self.fill("rng.given({c} or coin(rng))")
        if depth == 0 or roll < 0.65:
            return self.fill(self.pick(self.statements))
        return self.loop(depth) if roll < 0.83 else self.branch(depth, looping)

    def loop(self, depth):
        guard = f"w{depth}"
        heads = [
            *("for _ in range(2):", "for _ in range(3):", "for _ in range({n} % 3 // 1 > 0, 2):"),
            *("for _ in range(1):", "for a in range(coin(rng)):"),
            *("for a in range(2):", "for b in (1, 0):", "for _ in range(coin(rng) + 1):"),
            f"{guard} = 0\nwhile {guard} < 2 and {{c}}:\n    {guard} += 1",
            f"for {guard} in itertools.count():\n    if {guard} > 1:\n        break",
        ]
        head = self.pick(heads + ["while not rng.randrange(3):"] * 6 * self.endless)
        text = self.fill(head) + "\n" + self.block(depth - 1, True)
        return text + ("\nelse:\n" + self.block(0, False) if self.source.random() < 0.15 else "")

    def branch(self, depth, looping):
        first, second = self.block(depth - 1, looping), self.block(depth - 1, looping)
        risky = self.fill("\n    t += 1 // {d}")
        cases = [textwrap.indent(block, "    ") for block in (first, second)]
        return self.pick(
            [
                *[
                    self.fill("if {c}:\n") + first,
                    self.fill("if {c}:\n") + f"{first}\nelse:\n{second}",
                ]
                * 3,
                f"try:\n{first}{risky}\nexcept ZeroDivisionError:\n{second}",
                f"try:\n{first}\nfinally:\n    u += 1",
                f"try:{risky}\nexcept Exception:\n    a = 1\nelse:\n{first}",
                f"with suppress(ZeroDivisionError):\n{first}{risky}\n    u += 1",
                self.fill("match {n}:\n    case 0:\n")
                + f"{cases[0]}\n    case b if b > 1:\n{cases[1]}",
            ]
        )

    def game(self):
        set_up = "\n".join(["a = b = t = u = 0", *map(self.fill, self.set_up)])
        body = [self.statement(2, False) for _ in range(self.pick([0, 1, 1, 2]))]
        body.insert(self.source.randint(0, len(body)), self.loop(2))
        text = "\n".join([set_up, *body, self.fill("return " + self.pick(RESULTS))])
        return "def game(rng):\n" + textwrap.indent(text, "    ") + "\n"


def write(seed):
    """The source of one game. One in eight may go on for any length of time."""
    return Writer(random.Random(seed), endless=seed % 8 == 0).game()


programs = st.integers(0, 2**32).map(write)


def load(source):
    text, filename = PRELUDE + source, f"generated-{hash(source):x}.py"
    linecache.cache[filename] = len(text), None, text.splitlines(keepends=True), filename
    generators = {"OWN": random.Random(1), "GEN": np.random.default_rng(1)}
    namespace = {"__name__": __name__, "symbols": symbols, **generators}
    exec(compile(text, filename, "exec"), namespace)
    return namespace["game"]


class NumpyFrom:
    """NumPy's draws in terms of the oracle's own."""

    def __init__(self, rng):
        self.rng, self.random = rng, rng.random

    def integers(self, *bounds, size=None):
        values = np.array([self.rng.randrange(*bounds) for _ in range(size or 1)])
        return values if size else values[0]

    def choice(self, items):
        return self.rng.choice(np.array(items))

    def binomial(self, n, p):
        return sum(self.rng.random() < p for _ in range(n))

    def permutation(self, n):
        return np.array(self.rng.sample(range(n), n))


def on_one_source(game):
    """The game with its other generators drawing from its `rng`, which the oracle controls."""

    def play(rng):
        game.__globals__.update(OWN=rng, GEN=NumpyFrom(rng))
        return game(rng)

    return play


def compare(source):
    """Check the engine against the oracle, and say what kind of check was possible."""
    game = load(source)
    endless = any(sign in source for sign in ("forever(", "explode(", "while not"))
    try:
        totals, unfinished = partial_odds(
            on_one_source(load(source)), most=2_500, longest=6 if endless else None
        )
    except TooManyPlays:
        return "too large for the oracle"
    except Exception:
        with pytest.raises((GameError, LimitError) if endless else GameError):
            odds(game, max_states=20_000) if endless else odds(game)
        return "raises"
    if unfinished:
        return _compare_bounds(game, totals, unfinished)
    if not totals:
        with pytest.raises(GameError):
            odds(game)
        return "raises"
    expected = {result: chance / totals.total() for result, chance in totals.items()}
    assert dict(odds(game)) == expected
    # These games are too small to be taped otherwise.
    with mock.patch.object(templates, "PATIENCE", 1):
        assert dict(odds(game, exact=False)) == pytest.approx(expected, abs=0, rel=1e-12)
    return "equal"


def _compare_bounds(game, totals, unfinished):
    try:
        found = odds(game, max_states=300)
    except LimitError:
        return "endless states"
    for result, least in totals.items():
        try:
            low = high = found[result]
        except InexactError as error:
            low, high = error.low, error.high
        assert high >= least and low <= least + unfinished
    return "within bounds"


def main(first, count):
    verdicts = Counter()
    np.seterr(divide="ignore")
    for seed in range(first, first + count):
        source = write(seed)
        try:
            verdicts[compare(source)] += 1
        except (Exception, pytest.fail.Exception):
            verdicts["FAILED"] += 1
            print(f"# seed {seed}\n{source}{traceback.format_exc(-3)[-1500:]}", flush=True)
        linecache.clearcache()
    print(dict(verdicts))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
