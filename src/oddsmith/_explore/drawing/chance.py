"""The `rng` that the rules are handed while they are solved."""

import math
import operator
import random
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any, NoReturn

from oddsmith._errors import GameError, UnsupportedError
from oddsmith._explore.basics.signals import Discard
from oddsmith._explore.drawing.players import Players
from oddsmith._explore.playing.play import Offer
from oddsmith._explore.run import Run
from oddsmith._explore.stand_ins.deck import ExactDeck
from oddsmith._explore.stand_ins.lazy_list import LazyList
from oddsmith._explore.stand_ins.loops import FEW, Choosing
from oddsmith._explore.stand_ins.loose import LOOSE, LooseList, is_mapping, members_of
from oddsmith._explore.stand_ins.populations import SIMPLE, Population
from oddsmith._explore.stand_ins.uniform import Uniform, Uniforms
from oddsmith._explore.stand_ins.weights import Weights
from oddsmith._rules.chance import IGNORED_SEED
from oddsmith._rules.symbols import Pool

CONTINUOUS = frozenset(
    {"uniform", "triangular", "gauss", "randbytes"}
    | {f"{name}variate" for name in ("normal", "lognorm", "expo", "gamma", "beta", "pareto")}
    | {"vonmisesvariate", "weibullvariate"}
)
USE_A_DECK = (
    "Use rng.deck(cards), which chooses a card only when it is drawn. A list is shuffled in that "
    "way too if it has no second name and is only popped, indexed, sliced or looped over."
)


class ExactChance(Choosing):
    def __init__(self, run: Run, players: Players) -> None:
        self._run = run
        self._players = players
        self._populations = run.populations
        self._weights = Weights(run)
        self._uniforms = Uniforms(run, self._weights)
        self.decide = players.decide

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` says what it says when the game is simulated."""
        return random.Random

    def __copy__(self, *_: object) -> "ExactChance":
        return self

    __deepcopy__ = __copy__

    def __repr__(self) -> str:
        return "rng"

    def seed(self, *_: object, **__: object) -> None:
        note = f"The seed at {self._run.here()} is ignored: every sequence of draws is counted."
        self._run.policy.notes[note] = None

    def _seed_private(self, a: object = None, *_: object, **__: object) -> None:
        if a is not None:
            self._run.warn(IGNORED_SEED.format(self._run.here()))

    def _from(self, population: Population) -> Any:
        if population.universe:
            return population.universe.present().draw()
        return population.values[self._run.pick(population.offer)]

    def choice(self, seq: Any) -> Any:
        kind = type(seq)
        if kind is Pool and seq.labels:
            return self._populations.of_pool(seq).draw()
        if kind is LooseList:
            seq, kind = seq._members(), list
        if kind is range and seq:
            return self._from(self._populations.of_values(seq))
        self._check_sequence(seq, "choice")
        if not len(seq):
            message = "Cannot choose from an empty sequence. Check that something is left first."
            self._run.refuse(GameError, message)
        if kind in (list, tuple, str) and SIMPLE.issuperset(map(type, seq)):
            return self._from(self._populations.of_values(tuple(seq)))
        return seq[self._run.pick(len(seq))]

    def _check_sequence(self, items: Any, method: str) -> None:
        kind = type(items)
        if kind in LOOSE and kind is not LooseList:
            items._give_up()
        if not hasattr(kind, "__getitem__") or not hasattr(kind, "__len__"):
            remedy = "Call its draw()." if kind is ExactDeck else "Make a list of it first."
            name = "deck" if kind is ExactDeck else kind.__name__
            self._run.refuse(GameError, f"{method}() needs a sequence, not a {name}. {remedy}")

    def randint(self, a: int, b: int) -> Any:
        known = self._populations.known
        population = known.get((None, a, b)) if type(a) is type(b) is int else None
        if population is None:
            values = self._range(a, self._whole(b) + 1, 1, f"randint({a!r}, {b!r})")
            population = known[None, a, b] = self._populations.of_values(values)
        if population.universe:
            return population.universe.present().draw()
        return population.values[self._run.pick(population.offer)]

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> Any:
        values = self._range(*((0, start) if stop is None else (start, stop)), step, "randrange")
        return self._from(self._populations.of_values(values))

    def _range(self, start: int, stop: int, step: int, call: str) -> range:
        start, stop, step = map(self._whole, (start, stop, step))
        if not step or not range(start, stop, step):
            message = f"{call} has nothing to choose from in range({start}, {stop}, {step})."
            self._run.refuse(GameError, f"{message} Check its bounds.")
        return range(start, stop, step)

    def _whole(self, number: Any) -> int:
        try:
            return operator.index(number)
        except TypeError:
            self._run.refuse(GameError, f"A whole number is needed here, not {number!r}.")

    def _count(self, number: Any, name: str) -> int:
        count = self._whole(number)
        if count < 0:
            self._run.refuse(GameError, f"{name} cannot be negative, but it is {count}.")
        return count

    def getrandbits(self, k: int, /) -> Any:
        return self.randrange(1 << self._count(k, "The number of bits"))

    def random(self) -> Any:
        self._run.drew = True
        return Uniform(self._uniforms)

    def _offer(
        self, population: Any, weights: Any, cumulative: Any, k: Any
    ) -> tuple[Any, Any, int]:
        """The arguments of `choices`, checked."""
        count = max(0, k if type(k) is int else self._whole(k))
        if type(population) is not tuple:
            self._check_sequence(population, "choices")
        if weights is None and cumulative is None:
            return population, None, count
        if weights is not None and cumulative is not None:
            self._run.refuse(GameError, "choices() takes weights or cum_weights, but not both.")
        given = cumulative if weights is None else weights
        if isinstance(given, int):
            self._run.refuse(GameError, f"Give choices() its count by name, as k={given}.")
        offer = self._weights.whole(given, cumulative=weights is None)
        if len(offer) != len(population):
            message = f"choices() was given {len(offer)} weights for {len(population)} items."
            self._run.refuse(GameError, f"{message} Give one for each.")
        if offer.count(offer[0]) == len(offer):
            return population, None, count
        if type(population) is Pool:
            self._populations.of_pool(population).tell_apart("Giving symbols unequal weights")
        return population, offer, count

    def _choose(self, population: Any, offer: Offer | None) -> Any:
        return self.choice(population) if offer is None else population[self._run.pick(offer)]

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
        count, chance = self._count(n, "n"), self._weights.exact(p, "p")
        if not 0 <= chance <= 1:
            self._run.refuse(GameError, f"p is a chance, from 0 to 1, and cannot be {p!r}.")
        self._run.check_branches(
            count * count // 100, f"A binomial of {count:,}", "Use a smaller n."
        )
        return self._run.pick(_binomial(count, chance))

    def dice(self, count: int, sides: int = 6) -> tuple[int, ...]:
        count, sides = self._count(count, "The number of dice"), self._whole(sides)
        if sides < 1:
            self._run.refuse(GameError, f"A die needs at least one side, not {sides}.")
        self._run.check_branches(
            math.comb(count + sides - 1, count) if min(count, sides) < 10_000 else 10**100,
            f"A roll of {count:,} dice with {sides:,} sides",
            "Roll them one at a time, as in sum(rng.randint(1, 6) for _ in range(100)).",
        )
        rolls, weights = _rolls(count, sides)
        return rolls[self._run.pick(weights)]

    def deck(self, cards: Any, copies: int = 1) -> ExactDeck:
        run, copies = self._run, self._count(copies, "copies")
        if type(cards) is Pool:
            return ExactDeck.of_universe(run, self._populations.of_pool(cards), copies)
        if is_mapping(cards):
            pairs = cards._items() if type(cards) in LOOSE else cards.items()
            counts = [(card, self._count(n, "A card's count") * copies) for card, n in pairs]
            return ExactDeck.of_counts(run, counts)
        return ExactDeck.of_cards(run, members_of(cards), copies)

    def sample(self, population: Any, k: int, *, counts: Iterable[int] | None = None) -> Any:
        run, count = self._run, self._count(k, "The size of a sample")
        self._check_sequence(population, "sample")
        run.shuffled_cards = True
        if counts is None:
            deck = self.deck(population)
        else:
            deck = self._counted(population, [self._count(n, "A count") for n in counts])
        if count > len(deck):
            run.refuse(GameError, f"Cannot sample {count} of {len(deck)} items. Ask for fewer.")
        spot = (*(run.line() or ("", 0)), 0, "shuffle")
        if count > FEW and run.may_loosen(spot):
            return LazyList.dealt(run, spot, deck, count)
        return self._in_full(deck, count, f"A sample of {count} from {len(deck)}")

    def _counted(self, population: Any, counts: list[int]) -> ExactDeck:
        if len(counts) != len(population):
            message = f"sample() was given {len(counts)} counts for {len(population)} items."
            self._run.refuse(GameError, f"{message} Give one for each.")
        if type(population) is not Pool:
            return ExactDeck.of_counts(self._run, zip(population, counts))
        if len(set(counts)) > 1:
            self._populations.of_pool(population).tell_apart("Giving symbols unequal counts")
        return self.deck(population, max(counts, default=0))

    def shuffle(self, x: Any) -> None:
        run = self._run
        run.drew = run.shuffled_cards = True
        if type(x) is LazyList:
            x._shuffle()
            return
        if run.programs.learn(sys._getframe(), shuffling=True):
            run.retry()
        if run.is_outer(x):
            run.refuse(
                GameError,
                "The rules shuffle a list that outlives a play, so one play would affect the "
                "next. Shuffle a copy, as in `pile = PACK.copy()`, or use rng.deck(PACK).",
            )
        if type(x) is Pool:
            run.refuse(GameError, "A pool of symbols cannot be shuffled. Use rng.deck(pool).")
        cards = self._in_full(self.deck(list(x)), len(x), f"A shuffle of {len(x)} items")
        for place, card in enumerate(cards):
            x[place] = card

    def _in_full(self, deck: ExactDeck, count: int, what: str) -> list[Any]:
        reasons = [note for note in self._run.policy.notes if " in full" in note]
        remedy = " ".join([*reasons, USE_A_DECK])
        self._run.check_branches(deck._least_orders(count), what, remedy)
        return list(map(operator.call, [deck.draw] * count))

    def given(self, condition: object) -> None:
        self._players.conditioned()
        if not condition:
            self._run.discarding = self._run.discarding or self._run.line()
            self._run.throw(Discard())


def refuse_continuous(run: Run, name: str) -> NoReturn:
    run.refuse(
        UnsupportedError,
        f"{name}() is a continuous draw, which has no exact distribution to list. Use simulate, "
        "or draw whole numbers; for a yes-or-no event, compare random() with its chance.",
    )


def _continuous(name: str) -> Callable[..., NoReturn]:
    return lambda chance, *_, **__: refuse_continuous(chance._run, name)


for _name in CONTINUOUS:
    setattr(ExactChance, _name, _continuous(_name))


@lru_cache(maxsize=32)
def _rolls(count: int, sides: int) -> tuple[list[tuple[int, ...]], tuple[int, ...]]:
    """Every sorted roll, and the number of orders in which it can fall."""
    rolls = list(combinations_with_replacement(range(1, sides + 1), count))
    orders = math.factorial(count)
    repeats = (math.prod(math.factorial(roll.count(face)) for face in set(roll)) for roll in rolls)
    return rolls, tuple(orders // repeat for repeat in repeats)


@lru_cache(maxsize=32)
def _binomial(n: int, p: Fraction) -> tuple[int, ...]:
    hit, miss = p.numerator, p.denominator - p.numerator
    return tuple(math.comb(n, k) * hit**k * miss ** (n - k) for k in range(n + 1))
