"""The pieces from which `programs` writes games."""

PRELUDE = """
import bisect, copy, heapq, io, itertools, json, math, numbers, operator, pickle, re, statistics
import zlib
from collections import Counter, defaultdict, deque, namedtuple
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from functools import cache, cached_property, lru_cache, partial, reduce, singledispatch

import numpy as np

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

def digest(value):
    return zlib.crc32(repr(value).encode()) % 5

@singledispatch
def kind(value):
    return 0

for number, each in enumerate((int, bool, float, str, list, tuple, set, dict), 1):
    kind.register(each, lambda value, number=number: number)

@lru_cache(maxsize=2, typed=True)
def width(value):
    return len(str(value))

class Meter:
    def __init__(self):
        self.n = 0

    @cache
    def first(self):
        return self.n

    @cached_property
    def start(self):
        return self.n

    def __str__(self):
        self.n += 1
        return "meter"

class Bust(Exception):
    pass

def risk(rng, stake):
    if rng.randrange(2):
        raise Bust(stake)
    return 1

def tosses(rng, k):
    for _ in range(k):
        yield rng.randrange(2)

def running(rng):
    total = 0
    while True:
        total += (yield total) or rng.randrange(2)

def relay(rng, log):
    try:
        yield from tosses(rng, 2)
    finally:
        log.append(len(log))

@contextmanager
def doubled(rng, log):
    log.append(rng.randrange(2))
    try:
        yield log[-1]
    except Bust:
        log.clear()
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


# From here on, {x} is any value of the game, {o} is what other code makes of one, and {r} is the
# same but may raise.
SUBJECTS = {
    "": ["{d}", "{d}", "t", "a", "{n}", "{c}", "rng.choice('abc')", "rng.dice(2, 2)", "[t, {d}]"],
    "tallies": ["t", "u", "f", "t + 1", "t - u", "(t, u)"],
    "helpers": ["box", "box.n", "box.items", "asdict(box)", "vars(box)", "both(rng)"],
    "comprehensions": ["rolls", "rolls", "[{d} for _ in 'ab']", "{{{d} for _ in 'ab'}}"],
    "lists": ["xs", "ys", "rows", "xs + ys", "{{'k': xs}}"],
    "sets": ["s", "s", "d", "d.keys()", "d.items()", "frozenset(s)", "s | {{16}}"],
    "cards": ["p", "{p}", "{p}", "hand", "seen", "counts", "pairs", "Pair({p}, t)"],
    "shuffles": ["pile", "pile", "top", "other", "pile[:1]", "rng.sample(range(3), 2)"],
    "closures": ["k", "later[-1]()"],
}
VIEWS = [
    *("f'{{{x}}}'", "f'{{{x}!r:>4}}|{{{x}}}'", "'%s' % ({x},)", "'{{}}'.format({x})", "str({x})"),
    *("json.dumps({x}, default=repr)", "json.dumps([{x}], default=lambda o: None)", "{x}"),
    *("type({x}).__name__", "type({x}) in (int, str, list)", "{x}.__class__", "kind({x})"),
    *("isinstance({x}, numbers.Integral)", "hasattr({x}, '__len__')", "np.isscalar({x})"),
    *("copy.copy({x})", "copy.deepcopy({x})", "callable({x})", "re.findall('[1a]', str({x}))"),
]
RISKY_VIEWS = [
    *("json.dumps({x})", "width({x})", "hash({x})", "f'{{{x}:02d}}'", "''.join({x})", "int({x})"),
    *("np.array({x})", "np.sum({x})", "np.int64({x})", "np.float64(1) + {x}", "np.arange(3)[{x}]"),
    *("{x} == np.int8(1)", "np.argmax({x})", "math.sqrt({x})", "math.prod({x})", "Fraction({x})"),
    *("statistics.mode({x})", "heapq.nsmallest(1, {x})", "bisect.bisect({x}, 1)", "bytes({x})"),
    *("Counter({x}).most_common(1)", "list(itertools.accumulate({x}))", "dict.fromkeys({x})"),
    *("[key for key, _ in itertools.groupby({x})]", "reduce(operator.sub, {x})", "TABLE[{x}]"),
    *("all(2 / x > 1 for x in {x})", "max({x}, key=bool)", "sorted({x}, key=bool)", "{x}[0]"),
    *("sum({x}, 0.1)", "{x} + 'a'", "1 // {x}", "{x}.real", "{x}.upper()", "{x} < {x}", "[*{x}]"),
    *("pickle.loads(pickle.dumps([t, {d}]))", "divmod({x}, 2)", "'ab' * {x}", "round({x} / 2)"),
]
EXPOSING_THEMES = {
    "views": (
        "",
        [
            *("{t} += digest({o})", "{v} = digest({o})", "print({o})", "note = {o}"),
            *["try:\n    {t} += digest({r})\nexcept Exception as e:\n    u += digest(str(e))"] * 4,
            "try:\n    {r}\nexcept (TypeError, AttributeError):\n    t += 1\nexcept Exception:\n"
            "    u += 1",
            "with suppress(Exception):\n    print({r})\n    t += 1",
        ],
        ["digest({o})"],
        ["digest({o}) > 1"],
    ),
    "text": (
        "log, out, meter = [], io.StringIO(), Meter()",
        [
            *("log.append(f'{{{x}}}!')", "print({x}, file=out)", "print(log.append({o}))"),
            *("print({x}, meter)", "note = f'{{meter}} {{{x}}}'", "print(f'{{(a := {n})}}')"),
            *("out.write(str({x}))", "print(f'rolled {{{d}}}, total {{t}}', end='')"),
            "return digest(log), digest(out.getvalue()), meter.n",
        ],
        ["digest(log)", "digest(out.getvalue())", "meter.n"],
        ["'1' in out.getvalue()"],
    ),
    "caches": (
        "gauge, memo = Meter(), {{}}\n@cache\ndef once(key):\n    return t + coin(rng)",
        [
            *("gauge.n += {d}", "gauge.n += {d}\ngauge.first()", "gauge.start", "gauge = Meter()"),
            *("once.cache_clear()", "memo.setdefault({d}, t)", "vars(gauge).pop('start', 0)"),
        ],
        ["gauge.first()", "gauge.start", "once({d})", "sum(memo.values())", "width({n})"],
        ["once(0) == once(1)", "once.cache_info().hits"],
    ),
    "scalars": (
        "grid = np.zeros((2, 2), int)\nedge = grid.T[0]",
        [
            *("{t} += np.int64({d})", "{t} += np.float64(0.5)", "grid[coin(rng), 0] += 1"),
            *("edge += np.int64({d})", "a = np.int64({d}) > 0\nt += int(~a)", "grid = grid.copy()"),
            "t += (rng.random() < np.float64(0.5)) + (np.float64(0.5) > rng.random())",
            "t += digest(rng.random() < np.float64(0.5))",
        ],
        ["int(grid.sum())", "edge[1]", "np.maximum({d}, a)", "digest(t)", "np.array([{d}, t])[0]"],
        ["edge.any()", "np.bool_({d})"],
    ),
    "uniforms": (
        "luck = rng.random()",
        [
            *("luck = rng.random()", "t += type(luck) is float", "t += kind(luck)", "print(luck)"),
            *("t += isinstance(luck, float)", "kept = [luck]\nt += kept[0] < 0.5"),
        ],
        ["(1 if luck < 0.25 else 2 if luck < 0.5 else 0)"],
        ["luck < 0.5", "luck >= 0.25", "0.25 < luck < 0.5"],
    ),
    "generators": (
        "trail, stream, sums = [], tosses(rng, 2), running(rng)\nnext(sums)\nit = iter([1, 2])",
        [
            *("stream = tosses(rng, 2)", "stream = (t + x for x in tosses(rng, 2))"),
            *("it = map(lambda x: x + {d}, [1, 2])", "it = enumerate('ab')\nit = map(len, it)"),
            *("stream.close()", "for x in stream:\n    t += x\n    if {c}:\n        break"),
            *("for x in relay(rng, trail):\n    if x:\n        break", "a, b = tosses(rng, 2)"),
            "try:\n    t += sum(next(it) * {d} for _ in 'ab')\nexcept RuntimeError:\n    u += 1",
        ],
        [
            *("next(stream, 3)", "next(it, 0)", "sum(stream)", "sums.send({d})", "len(trail)"),
            *("sum(relay(rng, trail))", "sum(itertools.takewhile(bool, tosses(rng, 3)))"),
            *("sorted([0, 1], key=lambda x: {d})[0]", "max([1, 2], key=lambda x: {d})"),
            *("len(list(filter(lambda x: {c}, 'ab')))", "reduce(lambda x, y: x + {d}, [0, 1, 2])"),
        ],
        ["1 in stream", "any(tosses(rng, 2))"],
    ),
    "handlers": (
        "stakes, caught = [], None",
        [
            "try:\n    t += risk(rng, {x})\nexcept Bust as e:\n    u += digest(e.args)",
            "try:\n    t += risk(rng, t)\nexcept Bust as e:\n    caught = e",
            "try:\n    t, u = t + 1, u + risk(rng, 0)\nexcept Bust:\n    print(t)",
            "try:\n    assert {c}, {x}\nexcept AssertionError as e:\n    t += digest(str(e))",
            "try:\n    risk(rng, a)\nexcept:\n    t += {d}\nelse:\n    u += 1\n"
            "finally:\n    a = {d}",
            "try:\n    rng.choice(stakes)\nexcept IndexError:\n    stakes.append({d})",
            "try:\n    t += rng.randrange({d})\nexcept ValueError:\n    u += 1",
            "with doubled(rng, stakes) as b:\n    t += risk(rng, b)",
            "try:\n    try:\n        risk(rng, t)\n    except Bust:\n        1 // {d}\n"
            "except ZeroDivisionError as e:\n    u += digest(e.__context__)",
        ],
        ["digest(caught)", "sum(stakes)"],
        ["caught is None"],
    ),
}
