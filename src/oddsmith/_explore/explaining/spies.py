"""Finds which parts of a card the rules read, by playing with cards that report their use.

This is only for advice. A few hundred plays suggest what is never read; they do not prove it.
"""

import contextlib
import inspect
import itertools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import FunctionType, MethodType
from typing import Any

from oddsmith._explore.stand_ins.universe import ARITHMETIC
from oddsmith._rules.symbols import Pool

Path = tuple[int | str, ...]
"""Indexes and attribute names, from a card to a part of it."""

_MOST_DRAWS = 2_000
_MOST_CARDS = 1_000


class Usage:
    def __init__(self) -> None:
        self.cards: list[Any] = []
        """The largest pack that was shuffled."""
        self.whole: set[Path] = set()
        self.compared: dict[Path, dict[Any, None]] = defaultdict(dict)
        """The constants that each part was compared with."""


def part(card: Any, path: Path) -> Any:
    for step in path:
        card = card[step] if isinstance(step, int) else getattr(card, step)
    return card


class Spy:
    def __init__(self, value: Any, path: Path, usage: Usage) -> None:
        self._value, self._path, self._usage = value, path, usage

    def _part(self, step: int | str) -> "Spy":
        return Spy(part(self._value, (step,)), (*self._path, step), self._usage)

    def __getitem__(self, index: Any) -> Any:
        return self._part(index) if type(index) is int else _read(self)[index]

    def __iter__(self) -> Iterator[Any]:
        return map(self._part, range(len(self._value)))

    def __getattr__(self, name: str) -> Any:
        member = inspect.getattr_static(type(self._value), name, None)
        if isinstance(member, FunctionType):
            return MethodType(member, self)
        if isinstance(member, property) and member.fget:
            return member.fget(self)
        return getattr(_read(self), name) if callable(member) else self._part(name)

    def __eq__(self, other: Any) -> Any:
        if type(other) is Spy or not isinstance(other, int | str | tuple):
            return _read(self) == _read(other)
        self._usage.compared[self._path][other] = None
        return self._value == other


def _read(value: Any) -> Any:
    if type(value) is not Spy:
        return value
    value._usage.whole.add(value._path)
    return value._value


def _reading(name: str) -> Callable[..., Any]:
    builtin: dict[str, Any] = {
        "hash": hash,
        "int": int,
        "str": str,
        "repr": repr,
        "bool": bool,
        "len": len,
    }
    if name in builtin or hasattr(operator, f"__{name}__"):
        function = builtin.get(name) or getattr(operator, f"__{name}__")
        return lambda *operands: function(*map(_read, operands))
    return lambda self, other: getattr(operator, f"__{name[1:]}__")(_read(other), _read(self))


for _name in (*ARITHMETIC, "lt", "le", "gt", "ge", "index", "contains"):
    setattr(Spy, f"__{_name}__", _reading(_name))
for _name in ("hash", "int", "str", "repr", "bool", "len"):
    setattr(Spy, f"__{_name}__", _reading(_name))


class _SpiedDeck(list[Any]):
    draw = list.pop

    def deal(self, k: int) -> list[Any]:
        return [self.pop() for _ in range(k)]


class SpyingChance:
    """Enough of a `Chance` for most card games. Anything else raises, and no advice is given."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self.usage = Usage()
        self._source = numbers
        self.new_play()

    def new_play(self) -> None:
        self._numbers = itertools.islice(self._source, _MOST_DRAWS)

    def seed(self, *_: object) -> None:
        pass

    given = seed

    def choice(self, items: Any) -> Any:
        return items[next(self._numbers) % len(items)]

    def decide(self, options: Any, **_: object) -> Any:
        return self.choice(list(options))

    def randrange(self, *bounds: int) -> Any:
        return self.choice(range(*bounds))

    def randint(self, a: int, b: int) -> Any:
        return self.randrange(a, b + 1)

    def random(self) -> Any:
        return self.randrange(2**20) / 2**20

    def deck(self, cards: Any, copies: int = 1) -> _SpiedDeck:
        if isinstance(cards, Pool | dict) or len(cards) * copies > _MOST_CARDS:
            raise TypeError
        pack = [card._value if type(card) is Spy else card for card in cards] * copies
        self.usage.cards = max(self.usage.cards, pack, key=len)
        order = sorted(range(len(pack)), key=lambda _: next(self._numbers))
        return _SpiedDeck(Spy(pack[place], (), self.usage) for place in order)

    def sample(self, cards: Any, k: int) -> list[Any]:
        return self.deck(cards)[:k]

    def shuffle(self, cards: list[Any]) -> None:
        cards[:] = self.deck(cards)


def spy_on(play: Callable[[SpyingChance], object], numbers: Iterator[int]) -> Usage | None:
    """What 200 plays read, or None if they cannot be played with spies."""
    chance = SpyingChance(numbers)
    with contextlib.suppress(Exception):
        for _ in range(200):
            chance.new_play()
            _read_all(play(chance))
        return chance.usage
    return None


def _read_all(result: Any) -> None:
    if isinstance(_read(result), tuple | list) and type(result) is not Spy:
        for item in result:
            _read_all(item)
