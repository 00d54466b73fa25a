"""Turns the variables of a state into a hashable key, and back again.

Types, order and aliasing are all kept. Symbols are renamed in order of appearance, and those that
only decks and unordered containers hold are described by a histogram. Equal keys therefore mean
states that nothing can tell apart; unequal keys for such states cost time but no accuracy.
"""

import itertools
from collections.abc import Callable, Container, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from oddsmith._explore.basics.constants import ATOMS, Form, Token, same, thaw, thaw_tuple
from oddsmith._explore.basics.signals import Refreeze, Unfreezable
from oddsmith._explore.basics.territory import is_engines
from oddsmith._explore.playing.policy import HELD, Variable
from oddsmith._explore.saving import objects, sets
from oddsmith._explore.stand_ins.roll import Entry, Marks, Roll
from oddsmith._explore.stand_ins.tally import KINDS, Change, Tally, split, unknown
from oddsmith._explore.stand_ins.universe import Bag, Symbol, Universe
from oddsmith._rules.symbols import Pool

if TYPE_CHECKING:
    from oddsmith._explore.run import Run

_LONG = 8
_CLIPPED, _UNFINISHED = object(), object()
# Symbols outlive a freezer, so no two freezings may ever share a stamp.
_STAMPS = itertools.count()


class Freezer:
    def __init__(self, run: "Run") -> None:
        self.run = run
        self.constants = run.constants
        self.outer = run.outer
        self.seen: dict[int, Any] = {}
        """The number of each mutable object met so far, by id."""
        self.late: list[set[Any]] = []
        """Sets whose members are frozen last, when the symbols among them have their names."""
        self.counters: list[tuple[Variable, Change]] = []
        """The counters found in attributes and cells."""
        self.cell_names: dict[int, str] = {}
        self._added_to: Container[str] = ()
        self.copied = 0
        """Mutable objects frozen in all, as a measure of work."""
        self.stamp = 0
        self._count = 0
        self._rolls: list[Roll] = []
        self._temporaries: list[object] = []
        self._clipping = True
        self._handlers: dict[type, Callable[[Any], Form]] = {
            **dict.fromkeys(ATOMS, _itself),
            Symbol: lambda symbol: self.each((symbol,))[0],
            Pool: self._pool,
            Tally: lambda tally: run.keep_in_state(tally, "it is stored in a container"),
            list: self._list,
            tuple: self.any_tuple,
            dict: self._dict,
            bool: self.constants.token,
        }

    def state(
        self, key: list[Any], places: Sequence[int], idle: Sequence[int], counting: bool = True
    ) -> list[Any]:
        """Freeze the values at `places`; cells at `idle` are kept only if a closure holds them.

        The key ends with an entry for each pool of symbols, and then the sizes of their classes.
        """
        self.stamp = next(_STAMPS)
        self._added_to = self.run.policy.added_to if counting else ()
        self._count = 0
        self.seen, self._rolls, self.late, self.counters = {}, [], [], []
        handlers = self._handlers
        frozen = key.copy()
        try:
            for place in places:
                value = key[place]
                frozen[place] = (handlers.get(type(value)) or self._handler(type(value)))(value)
            if self.late:
                frozen += sets.freeze_late(self)
            if idle:
                self._idle_cells(frozen, idle)
        except Refreeze:
            self._clipping = False
            try:
                return self.state(key, places, idle, counting)
            finally:
                self._clipping = True
        self._temporaries.clear()
        self.copied += self._count
        entries: tuple[Entry, ...] = ()
        counts: list[int] = []
        for roll in self._rolls:
            entries += (roll.entry(counts),)
        frozen += entries, tuple(counts)
        return frozen

    def _idle_cells(self, key: list[Any], idle: Sequence[int]) -> None:
        for place in idle:
            held = id(key[place]) in self.seen or id(key[place]) in self.outer
            key[place] = self.freeze(key[place]) if held else (objects.thaw_idle_cell,)

    def freeze(self, value: Any) -> Form:
        return (self._handlers.get(type(value)) or self._handler(type(value)))(value)

    def _handler(self, kind: type) -> Callable[[Any], Form]:
        own = is_engines(kind) and hasattr(kind, "_freeze")
        self._handlers[kind] = self._own if own else objects.handler(self, kind)
        return self._handlers[kind]

    def known(self, value: object) -> Form | None:
        """The form of an object that must not be copied again; otherwise None, and it is noted."""
        identity = id(value)
        if identity in self.seen:
            number = self.seen[identity]
            if number is _CLIPPED:
                # Something else holds a list whose start was dropped for its iterator.
                raise Refreeze
            return thaw_alias, number
        if identity in self.outer:
            return self.constants.token(value)
        self.seen[identity] = self._count
        self._count += 1
        return None

    def clip(self, items: object) -> bool:
        """Whether an iterator may forget the items that it has passed."""
        if not self._clipping or id(items) in self.seen or id(items) in self.outer:
            return False
        self.seen[id(items)] = _CLIPPED
        return True

    def temporary(self, value: Any) -> Any:
        """Keep a value alive, so that its id is not reused while this state is frozen."""
        self._temporaries.append(value)
        return value

    def each(self, items: Any) -> list[Form]:
        forms, stamp = [], self.stamp
        for item in items:
            kind = type(item)
            if kind is Symbol:
                if item._stamp != stamp:
                    universe = item._universe
                    roll = universe.roll
                    if roll.stamp != stamp:
                        self._meet(roll)
                    item._stamp, item._token = stamp, universe.tokens[len(roll.named)]
                    roll.named.append(item._index)
                forms.append(item._token)
            else:
                forms.append(item if kind is int else self.freeze(item))
        return forms

    def _own(self, value: Any) -> Form:
        return self.known(value) or value._freeze(self)

    def _list(self, items: list[Any]) -> Form:
        if form := self.known(items):
            return form
        if len(items) > _LONG and ATOMS.issuperset(map(type, items)):
            return _thaw_atoms, tuple(items)
        return _thaw_list, *self.each(items)

    def any_tuple(self, items: tuple[Any, ...]) -> Form:
        if id(items) in self.outer:
            return self.constants.token(items)
        if self.constants.by_identity and items:
            return self.known(items) or (_thaw_own_tuple, type(items), *self.each(items))
        if type(items) is tuple and ATOMS.issuperset(map(type, items)):
            return same, items
        return thaw_tuple, type(items), *self.each(items)

    def _dict(self, mapping: dict[Any, Any]) -> Form:
        return self.known(mapping) or (_thaw_dict, *self.pairs(mapping))

    def pairs(self, mapping: Any) -> tuple[tuple[Form, ...], tuple[Form, ...]]:
        """The keys and then the values, for `thaw_pairs`."""
        keys = tuple(mapping)
        simple = ATOMS.issuperset(map(type, keys))
        return keys if simple else tuple(self.each(keys)), tuple(self.each(mapping.values()))

    def named(self, name: str, value: Any) -> Form:
        """Freeze an attribute or the contents of a cell, leaving it out if it may be a tally."""
        if name not in self._added_to or not (type(value) in KINDS or type(value) is Tally):
            return self.freeze(value)
        phase, change = split(value, self.run.policy.moduli.get((HELD, name)))
        self.counters.append(((HELD, name), change))
        return _thaw_counter, len(self.counters) - 1, phase

    def attributes(self, mapping: dict[str, Any]) -> Form:
        if not self._added_to or not ATOMS.issuperset(map(type, mapping)):
            return self._dict(mapping)
        return self.known(mapping) or (
            _thaw_dict,
            tuple(mapping),
            tuple(map(self.named, mapping, mapping.values())),
        )

    def _pool(self, pool: Pool) -> Form:
        universe = self.run.populations.of_pool(pool)
        if universe.roll.stamp != self.stamp:
            self._meet(universe.roll)
        return universe.pool_token

    def bag(self, universe: Universe, bag: Bag) -> int:
        """Enter a bag on its universe's roll, and say where."""
        roll = universe.roll
        if roll.stamp != self.stamp:
            self._meet(roll)
        roll.bags.append(bag)
        return len(roll.bags) - 1

    def _meet(self, roll: Roll) -> None:
        roll.stamp, roll.named, roll.bags = self.stamp, [], []
        self._rolls.append(roll)


def _itself(value: Any) -> Any:
    return value


class Thawing:
    """Rebuilds the values of one key."""

    def __init__(
        self, run: "Run", entries: Sequence[Entry], counts: Iterator[int], counters: range
    ) -> None:
        """`counters` numbers the state's counters that attributes and cells hold: the last ones."""
        self.run = run
        self.counters = counters
        self.made: list[Any] = []
        """The mutable objects, in the order in which they were frozen."""
        self.late: list[set[Any]] = []
        self.tangled = False
        """Whether an object is reached in two ways."""
        self.sizes: list[tuple[Universe, list[int]]] = []
        """The classes with which each universe of the state begins a run."""
        self._bags: dict[Universe, list[Marks]] = {}
        for entry in entries:
            universe = entry[0].universe
            sizes, self._bags[universe] = entry[0].read(entry, counts)
            universe.begin(sizes)
            self.sizes.append((universe, sizes))

    def keep(self, value: Any) -> Any:
        self.made.append(value)
        return value

    def made_by(self, make: Callable[[], Any]) -> Any:
        """Keep an object that can be made only after its parts."""
        number = len(self.made)
        self.made.append(_UNFINISHED)
        value = self.made[number] = make()
        return value

    def bag(self, universe: Universe, number: int) -> Bag:
        return universe.bag(self._bags[universe][number])

    def pairs(self, keys: tuple[Form, ...], values: tuple[Form, ...]) -> Any:
        return zip([thaw(key, self) for key in keys], [thaw(value, self) for value in values])


def thaw_alias(form: Form, thawing: Thawing) -> Any:
    thawing.tangled = True
    if thawing.made[form[1]] is _UNFINISHED:
        raise Unfreezable
    return thawing.made[form[1]]


def _thaw_counter(form: Form, thawing: Thawing) -> Tally:
    return unknown(thawing.counters[form[1]], thawing.counters.stop, form[2], thawing.run)


def _thaw_own_tuple(form: Form, thawing: Thawing) -> Any:
    return thawing.made_by(lambda: thaw_tuple(form, thawing))


def _thaw_atoms(form: Form, thawing: Thawing) -> Any:
    return thawing.keep(list(form[1]))


def _thaw_list(form: Form, thawing: Thawing) -> Any:
    items = thawing.keep([])
    items += [item.value if type(item) is Token else thaw(item, thawing) for item in form[1:]]
    return items


def _thaw_dict(form: Form, thawing: Thawing) -> Any:
    mapping = thawing.keep({})
    mapping.update(thawing.pairs(form[1], form[2]))
    return mapping
