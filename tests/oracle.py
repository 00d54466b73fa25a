"""Exact answers the slow way: the untouched function, run once for every sequence of draws.

It shares no code with the engine. Symbols are their labels, decks are lists, and nothing merges.
Whole numbers, choices and shuffles are drawn by `random.Random`'s own code, errors included.
"""

import copy
import functools
import itertools
import random
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction


class TooManyPlays(BaseException):
    pass


class _Discarded(BaseException):
    pass


class _TooLong(BaseException):
    pass


@functools.cache
def _exact(number):
    return number if isinstance(number, int) else Fraction(str(number))


class _Number:
    def __init__(self, rng):
        self.rng, self.low, self.high = rng, Fraction(0), Fraction(1)

    def __lt__(self, threshold):
        point = min(max(_exact(threshold), self.low), self.high)
        below = self.rng.pick([point - self.low, self.high - point]) == 0
        self.low, self.high = (self.low, point) if below else (point, self.high)
        return below

    def __gt__(self, threshold):
        return not self < threshold

    __le__, __ge__ = __lt__, __gt__


class _Deck:
    def __init__(self, rng, cards):
        self.rng, self.cards = rng, cards

    def draw(self):
        if not self.cards:
            raise LookupError("the deck is empty")
        return self.cards.pop(self.rng.randrange(len(self.cards)))

    def deal(self, k):
        return [self.draw() for _ in range(k)]

    def add(self, card):
        self.cards.append(card)

    def count(self, card):
        return self.cards.count(card)

    def __len__(self):
        return len(self.cards)


_CHECKER = random.Random(0)


class _Replay(random.Random):
    def __init__(self, path, longest, cuts):
        self.path, self.longest, self.cuts = path, longest, cuts
        self.depth, self.others = 0, []
        self.ways = self.out_of = self.branching = 1

    @property
    def chance(self):
        return Fraction(self.ways, self.out_of)

    def pick(self, weights):
        if self.depth == len(self.path):
            if self.depth == self.longest:
                raise _TooLong
            first, *rest = (i for i, weight in enumerate(weights) if weight)
            self.others += [[*self.path, i] for i in rest]
            self.path = [*self.path, first]
        index = self.path[self.depth]
        self.depth += 1
        self.branching *= len(weights)
        self.ways *= weights[index]
        self.out_of *= sum(weights)
        return index

    def __deepcopy__(self, memo):
        return self

    def _randbelow(self, n):
        return self.pick([1] * n)

    def choices(self, items, weights=None, *, k=1):
        exact = [_exact(weight) for weight in weights or [1] * len(items)]
        return [items[self.pick(exact)] for _ in range(k)]

    def getrandbits(self, k):
        return self.randrange(2**k)

    def random(self):
        if self.cuts is None:
            return _Number(self)
        cells = list(itertools.pairwise(map(_exact, (0, *self.cuts, 1))))
        return float(sum(cells[self.pick([high - low for low, high in cells])]) / 2)

    def dice(self, count, sides=6):
        return tuple(sorted(self.randint(1, sides) for _ in range(count)))

    def deck(self, cards, copies=1):
        cards = Counter(cards).elements() if isinstance(cards, Mapping) else cards
        return _Deck(self, list(cards) * copies)

    def sample(self, items, k):
        # Python's own redraws an item that it has already taken, so its paths never end.
        _CHECKER.sample(items, k)
        return self.deck(items).deal(k)

    def given(self, condition):
        if not condition:
            raise _Discarded


def partial_odds(game, params=None, most=200_000, longest=None, cuts=None):
    """The chance of each result, and the chance of the plays that take over `longest` draws.

    Given the `cuts` with which it is compared, `random()` is a real float between two of them.
    """
    totals, unfinished, paths = Counter(), Fraction(0), [[]]
    for count in range(most):
        rng = _Replay(paths.pop(), longest, cuts)
        try:
            result = game(rng, **(copy.deepcopy(params) if params else {}))
            totals[result] += rng.chance
        except _Discarded:
            pass
        except _TooLong:
            unfinished += rng.chance
        paths += rng.others
        if count < 3 and rng.branching > 50 * most:
            break
        if not paths:
            return totals, unfinished
    raise TooManyPlays


def brute_force(game, params=None, most=200_000, cuts=None):
    """The whole distribution of a game that always ends."""
    totals, _ = partial_odds(game, params, most, cuts=cuts)
    return {result: chance / totals.total() for result, chance in totals.items()}
