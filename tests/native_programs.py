"""Writes random programs in the Python that native code covers, and holds it to CPython.

    python tests/native_programs.py FIRST_SEED COUNT

Each is simulated natively and by CPython on the same stream of random numbers, and the plays must
agree one by one, in type as well as value. It is then explored natively, and must give the
machine's distribution, or its value under best play. Native code may decline, but never be wrong.
"""

import argparse
import contextlib
import functools
import linecache
import math
import random
import textwrap
import warnings
from collections import Counter
from unittest import mock

import numpy as np
import pytest

from oddsmith import GameError, OddsmithError, odds, solve
from oddsmith._native import collapsing, pipeline, program
from oddsmith._native.declined import Declined
from oddsmith._native.exploration import Exploration
from oddsmith._native.program import FAILED
from oddsmith._native.simulation import Simulator, seeds_of
from oddsmith._rules.signature import bind
from oddsmith._simulate.chance import RandomChance
from oddsmith._simulate.primitives import Discarded
from oddsmith._solvers import components

PRELUDE = """
import heapq, itertools, math
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from fractions import Fraction

Point = namedtuple("Point", "x y")
TABLE = {0: 5, 1: -2, 2: True, "a": 3}
ROW = [3, -1, 4, 1]
JUMPS = {1: 4, 3: -2, 4: 0}

@dataclass
class Box:
    size: int
    items: list = field(default_factory=list)
    def grow(self, by=1):
        self.size += by
        return self.size
    @property
    def double(self):
        return 2 * self.size

class Crate(Box):
    def grow(self, by=1):
        return super().grow(-by)

@dataclass(frozen=True)
class Card:
    rank: int
    suit: str = "s"

def clamp(x, low=-3, *, high=5):
    return low if x < low else min(x, high)

def bump(items, x):
    items.append(x)
    return len(items)

def fall(n):
    return 0 if n <= 0 else n + fall(n - 2)

def thumb(player, sees, options):
    return options[-player]

def evens(items):
    for item in items:
        if item % 2 == 0:
            yield item
"""
START = """a, b, f, t, w = 1, -2, 0.5, 0, "a"
xs = [2, 0, 1]; ys = {alias}; s = {{1}}; d = {mapping}; q = deque([1], 3); tp = (1, 2)
box = Box(1, {alias}); other = {other}; v = None"""

HOLES = {
    "alias": ["xs", "[1]", "xs[:]"],
    "other": ["box", "Box(1)", "Crate(2, xs)"],
    "mapping": ["{{1: 2}}", "Counter([1])", "defaultdict(int)", "OrderedDict({{1: 0, 0: 1}})"],
    "draw": [
        *(
            "rng.randint(-1, 1)",
            "rng.randrange(2)",
            "rng.choice([0, 3, True])",
            "rng.randrange(1, 6, 3)",
        ),
        *("rng.choices([1, 2], [1, 3])[0]", "(rng.random() < 0.25)", "rng.choice(ys or [0])"),
        *("sum(rng.dice(2, 2))", "rng.sample([1, 2, 2], 2)[1]", "rng.getrandbits(1)"),
        *("rng.choices((0, 4), cum_weights=[0.5, 2.0])[0]", "rng.deck([1, 1, 5]).draw()"),
        *("sum(rng.sample(range(4), 3))", "rng.sample([7, 8], 2, counts=[1, 2])[0]"),
    ],
    "n": [
        *("a", "b", "a", "b", "1", "0", "-3", "True", "{draw}", "{draw}", "{draw}", "{c}"),
        *("{n} + {n}", "{n} - {n}", "{n} * {n}", "{n} // ({n} or -2)", "{n} % ({n} or -3)", "-{n}"),
        *("{n} & {n}", "{n} | {n}", "{n} ^ {n}", "{n} >> 1", "{n} << 2", "~int({n})", "{n} ** 2"),
        *("abs({n})", "min({n}, {n})", "max({n}, {n}, 0)", "{n} if {c} else {n}", "{n} or {n}"),
        *("{n} and {n}", "len({l})", "sum({l})", "max({l}, default=0)", "({l} + [7])[-1]"),
        *("{l}.count({n})", "len({s})", "sum({s})", "d.get({n}, 0)", "sum(d.values())", "len(q)"),
        *("TABLE.get({x}, 1)", "ROW[{n} % 4]", "box.size", "other.double", "other.grow({n})"),
        *("clamp({n})", "clamp({n}, high=2)", "bump(ys, {n})", "fall({n} % 7)", "int({f})"),
        *("round({f})", "math.floor({f})", "Point({n}, 2).x", "divmod({n}, -2)[0]", "len({w})"),
        *("sum(x * i for i, x in enumerate({l}))", "min({l} + [2], key=lambda x: -x)", "tp[0]"),
        *("next((x for x in {l} if x > a), -1)", "sum(x > 0 for x in s)", "sum(evens({l}))"),
        *("JUMPS.get({n}, {n})", "JUMPS.get(int({n}), 2)"),
        *("(b := {n})", "[box, other][{n} % 2].grow()", "Card({n}).rank", "min(s, default=3)"),
    ],
    "risk": [
        *(
            "{n} * 2**58",
            "2**62 + {n} + 2**62",
            "{n} // {n}",
            "{l}[{n}]",
            "d[{n}]",
            "3 ** (a * 20)",
        ),
        *(
            "1 << {n}",
            "{n} + v",
            "max({l})",
            "{l}.index({n})",
            "int({w})",
            "(2**53 + a) == 2.0**53",
        ),
        *("list(s)[0]", "(-2**63 + abs(a)) // -1", "int(1e300 * {f})", "2 ** {n}", "ROW.pop()"),
    ],
    "f": [
        *(
            "f",
            "0.1",
            "{n} / 4",
            "{f} * {n}",
            "{f} + {f}",
            "{f} - {n}",
            "{f} // -0.75",
            "{f} % 1.5",
        ),
        *("{f} % -2", "abs({f})", "float({n})", "math.sqrt(abs({n}))", "max({f}, {n})", "-{f}"),
        *("round({f} / 3, 2)", "{f} ** 2", "sum([{f}, 0.1, 0.2])"),
    ],
    "c": [
        *("{n} < {n}", "{n} == {n}", "{n} >= {f}", "{x} == {x}", "{x} != {x}", "not {x}", "a > 0"),
        *("{n} in {l}", "{x} in s", "{x} in d", "{n} in (0, 1)", "{n} in range(-1, 4, 2)"),
        *("{l} < {l}", "{l} == {l}", "{s} <= {s}", "{s} == {s}", "xs is ys", "box is other"),
        *("box == other", "v is None", "{n} is True", "any(x > 1 for x in {l})", "all({l})"),
        *("isinstance({x}, int)", "type({x}) is bool", "{w} < {w}", "{w}.endswith('a')"),
        *("rng.random() < 0.5", "0 <= {n} < 2", "bool({l})", "{t} <= {t}", "'a' in {w}"),
        "rng.random() > 0.3",
    ],
    "l": [
        "[x - y for x, y in itertools.pairwise({l})]",
        *("[1] * 20 + [{n} * 3000]", "[rng.randrange(2) + x for x in {l}[:3]]"),
        "[sum(p) for p in itertools.combinations({l}[:4], 2)]",
        "[p[0] * p[1] for p in itertools.permutations({l}[:3], 2)]",
        "[x + 2 * y for x, y in itertools.product({l}[:2], {t})]",
        *("xs", "ys", "xs", "box.items", "[{n}, {n}]", "{l}[1:]", "{l}[::-1]", "{l}[{n}:{n}]"),
        *("{l} + {l}", "[{n}] * 2", "sorted({l})", "sorted({s})", "sorted({l}, reverse=True)"),
        *("[x + a for x in {l}]", "[x for x in {l} if x != {n}]", "list(q)", "list(d.values())"),
        *("list(range({n} % 4))", "[x - y for x, y in zip({l}, reversed({l}))]", "list({t})"),
        *("sorted({l}, key=abs)", "[*{l}, {n}]", "list(map(abs, {l}))", "ROW[:2]", "{l}[::2]"),
        *("sorted(x % 2 for x in s)", "[n for _, n in Counter({l}).most_common(2)]", "list(d)"),
    ],
    "t": ["tp", "({n}, {n})", "tuple({l})", "{t} + ({n},)", "{t}[:1]", "Point({n}, {n})"],
    "s": [
        "s",
        "set({l})",
        "{s} | {s}",
        "{s} & {s}",
        "{s} - {{{n}}}",
        "{s} ^ {{2}}",
        "{{x % 3 for x in {l}}}",
    ],
    "w": [
        "w",
        "'ab'",
        "rng.choice('ab')",
        "{w} + 'b'",
        "f'{{a}}:{{w}}'[:3]",
        "str({n})",
        "{w}[-1:]",
    ],
    "x": [
        *("{n}", "{n}", "{f}", "{w}", "{t}", "None", "v", "1.0", "True", "Card({n})"),
        *("frozenset({s})", "Fraction({n}, 2)"),
    ],
    "result": [
        *("{n}", "t", "t", "{x}", "(a, b, t)", "(tuple(xs), tuple(ys))", "abs(t) > 1", "{c}"),
        *(
            "(tuple(d.items()), frozenset(s), tuple(q))",
            "(box.size, other.size, f, w, tp)",
            "t - a",
        ),
    ],
    "options": ["[0, 1]", "(2, True)", "range(3)", "sorted({{a % 2, 1}})", "[-1, {n} % 2]"],
    "sees": ["(i, a, b)", "(i, a, b, t)", "i", "(i, {x})", "(a, tuple(xs))", "None"],
    "statement": [
        "xs.extend(len(xs) + x for x in (1, 2))",
        *(
            "t += b",
            "for x in ys: t += x * {draw}; xs[:1] = [x]",
            "for x in [ys, ys]: a += {draw}; x.pop(0) if x else 0",
        ),
        *(
            "for x, y in zip(xs[:2], ys): t += x * y * {draw}",
            "t += sum(x * {draw} for x in {l}[:3])",
        ),
        "it = iter(ys); next(it, 0); a = {draw}; xs.append(a); b = next(it, 5)",
        *("a = {n}", "b = {n}", "a += {n}", "t += {n}", "t -= {draw}", "t += {draw}", "f = {f}"),
        *("a, b = b, {n}", "v = {x}", "w = {w}", "tp = ({n}, {n})", "a, b = tp", "ys = {l}"),
        *("xs.append({n})", "ys += [{n}]", "xs.extend({l})", "xs.insert({n}, {n})", "xs.sort()"),
        *("ys.reverse()", "if xs: a = xs.pop()", "if ys: b = ys.pop(0)", "if ys: ys[-1] += {n}"),
        *("if a in xs: xs.remove(a)", "xs[:1] = {l}", "del ys[2:]", "rng.shuffle(xs); del xs[3:]"),
        *("ys = [1, 2, 2]; rng.shuffle(ys); a = ys.pop()", "s.add({n})", "s.discard({n})"),
        *("s |= {s}", "s = {s}", "d[{n}] = {n}", "d[a] = d.get(a, 0) + 1", "d.pop({n}, None)"),
        *("d.setdefault({n}, 4)", "q.append({n})", "q.appendleft({n})", "q.rotate({n})"),
        *("box.size = {n}", "other.items.append({n})", "box, other = other, box", "xs *= 1"),
        *("a, *ys = {l} + [1]", "xs.sort(); heapq.heappush(xs, {n}); b = heapq.heappop(xs)"),
        *("for k, n in d.items(): t += n", "for x in s: t += x", "rng.given({c} or {draw})"),
        *("ys = rng.sample(range(4), 3)", "a = {risk}", "for k in d: d[k + 1] = 0"),
    ],
}


class Writer:
    def __init__(self, seed):
        self.source, self.fuel = random.Random(seed), 0

    def __getitem__(self, hole):
        self.fuel -= 1
        options = HOLES[hole]
        if self.fuel < 0 and hole not in ("statement", "result"):
            options = [each for each in options if "{" not in each] or options
        text = self.source.choice(options).format_map(self)
        return text if hole == "statement" else f"({text})"

    def fill(self, template):
        self.fuel = 4
        return template.format_map(self)

    def block(self, depth, looping):
        count = self.source.choice([1, 2, 2, 3])
        lines = [self.statement(depth, looping) for _ in range(count)]
        return textwrap.indent("\n".join(lines), "    ")

    def statement(self, depth, looping):
        roll, pick = self.source.random(), self.source.choice
        if roll < 0.08:
            jump = pick(["break", "continue"] * looping + ["return {result}"])
            return self.fill(f"if {{c}}: {jump}")
        if roll < 0.7 or not depth:
            return self.fill("{statement}")
        if roll < 0.85:
            first, second = self.block(depth - 1, looping), self.block(depth - 1, looping)
            return self.fill("if {c}:\n") + first + pick(["", f"\nelse:\n{second}"])
        heads = ["for _ in range(2):", "for a in {l}[:2]:", "for b in range({n} % 3):"]
        heads += [f"i{depth} = 0\nwhile (i{depth} := i{depth} + 1) < 3 and {{c}}:"]
        return self.fill(pick(heads)) + "\n" + self.block(depth - 1, True)

    def program(self):
        body = [textwrap.indent(self.fill(START), "    "), self.block(2, False)]
        if self.source.random() < 0.15:  # A clock, whose body keeps the states few.
            steps = ["t += {draw}", "a = ({n}) % 3", "b -= {draw}", "if a == {draw}: break"]
            lines = [self.fill(step) for step in self.source.sample(steps, 2)]
            body.append("    for _ in range(8):\n" + textwrap.indent("\n".join(lines), " " * 8))
        elif self.source.random() < 0.25:
            return "\n".join(["def game(rng):", *body, self.choices()])
        return "\n".join(["def game(rng):", *body, self.fill("    return {result}\n")])

    def choices(self):
        pick = self.source.choice
        head = pick(["for i in range(2):", "i = 0\nwhile {draw} == 1 or not i:\n    i = 1"])
        steps = ["t += {draw}", "a = ({n}) % 3", "t -= a * b", "if b == {draw}: break", "t += b"]
        lines = [f"b = rng.decide({{options}}, sees={{sees}}, player={pick(['0', '0', 'i'])})"]
        lines = "".join(f"\n    {self.fill(line)}" for line in lines + self.source.sample(steps, 2))
        result = self.fill(pick(["t", "t", "a - b", "{c}"]))
        return textwrap.indent(f"{self.fill(head)}{lines}\nreturn {result}\n", "    ")


def write(seed):
    writer = Writer(seed)
    while True:
        # Not every expression may stand in a comprehension.
        with contextlib.suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
            compile(source := writer.program(), "<game>", "exec")
            return source


@functools.cache
def _prelude():
    return _run(PRELUDE, "<native prelude>", {"__name__": "native_prelude"})


def _run(source, filename, namespace):
    linecache.cache[filename] = len(source), None, source.splitlines(True), filename
    with warnings.catch_warnings(action="ignore"):
        exec(compile(source, filename, "exec"), namespace)
    return namespace


def game_from(source):
    names = {**_prelude(), "ROW": [3, -1, 4, 1]}
    return _run(source, f"<native game {hash(source)}>", names)["game"]


class SameStream(RandomChance):
    """The simulator's `rng`, on the numbers that native code gives the first block of a seed."""

    def __init__(self, seed, strategy=None):
        super().__init__(0, strategy)
        self._bits = np.random.SFC64()
        words = np.array([*seeds_of(seed), 0, 1], np.int64).view(np.uint64)
        self._bits.state = self._bits.state | {"state": {"state": words}}
        self._bits.random_raw(12)

    def random(self):
        return (self._bits.random_raw() >> 11) * 2.0**-53

    def getrandbits(self, k):
        return self._bits.random_raw() >> 64 - k if k else 0


def typed(value):
    """Tells apart what `==` would not."""
    if isinstance(value, tuple | frozenset):
        parts = list(map(typed, value))
        return type(value).__name__, *(parts if isinstance(value, tuple) else sorted(parts))
    return type(value).__name__, repr(value)


def plays_in_python(game, seed, count, strategy=None):
    """Each play's result, or None if it was discarded."""
    rng = SameStream(seed, strategy)
    for _ in range(count):
        try:
            yield typed(game(rng))
        except Discarded:
            yield None


def plays_natively(game, seed, count, strategy=None):
    simulator, before = Simulator(bind(game, {}), strategy, 10), Counter()
    for stop in range(1, count + 1):
        after = Counter()
        for outcome, times in simulator.tallied(seed, 0, stop):
            after[typed(outcome)] += times
        yield next(iter(after - before), None)
        before = after


def simulation_verdict(game, seed, count=12):
    plays = game, seed, count, _prelude()["thumb"]
    try:
        ours = list(plays_natively(*plays))
    except Declined as reason:
        return "WRONG" if FAILED in str(reason) else "declined"
    try:
        return "agreed" if ours == list(plays_in_python(*plays)) else "WRONG"
    except Exception:
        return "WRONG"


@contextlib.contextmanager
def as_if_large(seed):
    """Start the kernels for large models. Optimising is slow, so only some programs get that."""
    start, labels = Exploration.__init__, {0: range(-1, 2), 1: "ab", 2: range(2)}.get(seed % 7, ())

    def assuming(self, *arguments, **options):
        """Most programs tell these labels apart, and native code has to notice."""
        start(self, *arguments, **options | {"symmetric": labels})

    with (
        mock.patch.object(program, "OPTIMISING_COST", math.inf if seed % 4 else 0),
        mock.patch.object(components, "COMPILED_FROM", 0),
        mock.patch.object(collapsing, "FEWEST_EDGES", 0),
        mock.patch.object(Exploration, "__init__", assuming),
        mock.patch.object(pipeline, "WIDE", 2 if seed % 2 else pipeline.WIDE),
    ):
        yield


def exploration_verdict(game, solving, exact):
    def answer(**options):
        found = (solve if solving else odds)(game, verify=False, **options)
        if solving:
            return {"value": found.value}
        # Where a tally has no bound, the outcomes that are listed may differ.
        return {"mean": found.mean()} if found.tail else dict(found)

    try:
        ours = answer(native=True, exact=exact, max_states=3_000, max_branches=100)
    except OddsmithError as error:
        return "WRONG" if FAILED in str(error) else "declined"
    try:
        theirs = answer(native=False, max_states=20_000)
    except OddsmithError as error:
        return "WRONG" if isinstance(error, GameError) else "unchecked"
    expected = theirs if exact else pytest.approx(theirs, rel=1e-10, abs=1e-12)
    return "agreed" if ours == expected else "WRONG"


def verdicts(seed, exploring=True):
    source, explored = write(seed), "skipped"
    with warnings.catch_warnings(action="ignore"), as_if_large(seed):
        simulated = simulation_verdict(game_from(source), seed)
        if exploring:
            explored = exploration_verdict(game_from(source), ".decide(" in source, seed % 3 > 0)
    return source, simulated, explored


def main():
    parser = argparse.ArgumentParser(
        description="Compare native code with CPython and the machine."
    )
    parser.add_argument("first", type=int, help="the seed of the first program")
    parser.add_argument("count", type=int, help="how many programs")
    parser.add_argument("--no-exploring", action="store_true", help="only simulate")
    options, totals = parser.parse_args(), Counter()
    for seed in range(options.first, options.first + options.count):
        source, simulated, explored = verdicts(seed, not options.no_exploring)
        totals.update([f"simulation {simulated}", f"exploration {explored}"])
        if "WRONG" in (simulated, explored):
            print(
                f"{source}# seed {seed}: simulation {simulated}, exploration {explored}\n",
                flush=True,
            )
    print(*(f"{count:8,} {verdict}" for verdict, count in sorted(totals.items())), sep="\n")
    return any("WRONG" in verdict for verdict in totals)


if __name__ == "__main__":
    raise SystemExit(main())
