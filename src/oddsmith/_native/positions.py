"""The information sets of a native search, which stay in its tables until they are asked for."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from oddsmith._model.model import Decisions, Indexes
from oddsmith._native import linker
from oddsmith._native.compiler.values import Unsupported, is_immutable
from oddsmith._native.declined import Declined
from oddsmith._native.reading import Reader, address_of, key_at
from oddsmith._native.runner import view
from oddsmith._native.runtime import chance
from oddsmith._native.searching import FIRST_UNIT, Searcher

Item = TypeVar("Item")

_MOST_SEARCHES = 50_000
"""Each leaves its key among the constants. After so many, listing every position is cheaper."""


def decisions_of(searcher: Searcher, information_set: Indexes) -> Decisions | None:
    positions, offers = searcher.context.positions, searcher.context.offers
    if not positions.count:
        return None
    keys = (key_at(address_of(offers, number)) for number in range(offers.count))
    options = [_options(searcher.reader, key) for key in keys]
    offer = view(positions.payload, positions.count, np.int64).astype(np.int32)
    starts = view(positions.starts, positions.count, np.int64)
    player = view(positions.keys, 4 * positions.used, np.int16)[4 * starts + FIRST_UNIT] >> 3
    return Decisions(
        information_set, player.astype(np.int32), _Sights(searcher), _Picked(options, offer)
    )


def _options(reader: Reader, key: bytes) -> tuple[Hashable, ...]:
    (options,) = reader.values(key)
    assert isinstance(options, tuple)
    with suppress(TypeError):
        if len(set(options)) == len(options):
            return options
    raise Declined("it offers an option twice, or one that cannot be hashed")


class _Lazy(Sequence[Item]):
    """A sequence whose items are made when they are asked for, since most never are."""

    _numbers: NDArray[np.integer]

    def _item(self, number: int) -> Item:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | Sequence[Item]:
        if isinstance(index, slice):
            return list(map(self._item, self._numbers[index].tolist()))
        return self._item(int(self._numbers[index]))

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)


class _Picked(_Lazy[Item]):
    def __init__(self, items: Sequence[Item], numbers: Indexes) -> None:
        self._items, self._numbers = items, numbers

    def _item(self, number: int) -> Item:
        return self._items[number]


class _Sights(_Lazy[Hashable]):
    """What a player sees at each information set. It is `Searchable`."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self._searches = searcher, 0
        positions, sights = searcher.context.positions, searcher.context.sights
        self._numbers = np.arange(positions.count, dtype=np.int32)
        """A key of `positions`, or the complement of one of `sights`."""
        self._numbers[view(sights.payload, sights.count, np.int64)] = ~np.arange(sights.count)

    def _item(self, number: int) -> Hashable:
        context = self._searcher.context
        table, number = (context.positions, number) if number >= 0 else (context.sights, ~number)
        with linker.LOCK:
            key = key_at(address_of(table, number))
        return self._searcher.reader.values(key)[1]

    def find(self, player: int, sees: Hashable) -> int | None:
        searcher, position = self._searcher, (player, sees)
        self._searches += 1
        if self._searches > _MOST_SEARCHES or not is_immutable(position):
            return None
        with linker.LOCK, suppress(Unsupported):
            searcher.context.top, searcher.context.fuel = searcher.context.arena, 2**30
            if searcher.succeeds(
                chance.find_position, searcher.program.rules.constants.word(position)
            ):
                return found if (found := searcher.context.position) < len(self) else None
        return None
