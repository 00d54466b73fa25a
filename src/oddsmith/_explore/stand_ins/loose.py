"""Lists, sets and dicts that have forgotten their order, so that more states are equal.

Each holds either constants or the symbols of one pool, and gives each a *mark*: a count in a list,
1 in a set, the frozen value in a dict. An absent member's mark is None.
"""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

from oddsmith._explore.basics.constants import Form, Varies, thaw
from oddsmith._explore.stand_ins.intercept import intercept
from oddsmith._explore.stand_ins.populations import SIMPLE
from oddsmith._explore.stand_ins.stand_in import StandIn
from oddsmith._explore.stand_ins.universe import Bag, Symbol, Universe, check_comparable
from oddsmith._lower.syntax import Spot

if TYPE_CHECKING:
    from oddsmith._explore.run import Run

_NO_DEFAULT: Any = object()


class Loose(StandIn):
    __slots__ = ("_bag", "_marks", "_size", "_universe")

    def __init__(self, run: "Run", spot: Spot) -> None:
        self._run = run
        self._spot = spot
        self._marks: dict[Any, Any] = {}
        self._universe: Any = None
        self._bag: Bag | None = None
        self._size = 0

    def _mark(self, member: Any) -> Any:
        bag = self._bag
        if type(member) is Symbol:
            if bag and self._universe is member._universe:
                return bag[member._index]
            if self._size:
                self._mixed(member._universe)
            return None
        if bag is not None and self._size:
            check_comparable(self._universe, member)
        if type(member) not in SIMPLE:
            self._form(member)
        return self._marks.get(member)

    def _set_mark(self, member: Any, mark: Any) -> None:
        """Call `_mark` first: it turns away members that do not fit."""
        if type(member) is Symbol:
            if not self._bag or self._universe is not member._universe:
                self._universe, self._bag = member._universe, member._universe.filled(None)
            self._bag[member._index] = mark
        elif mark is None:
            del self._marks[member]
        else:
            if self._bag is not None and self._size:
                self._give_up()
            self._bag = None
            # Equal members share a mark, so `1` and `True` must not both come here.
            form = member if type(member) in SIMPLE else self._form(member)
            if self._run.members.setdefault((self._spot, member), form) != form:
                self._give_up()
            self._marks[member] = mark

    def _mixed(self, universe: Universe) -> None:
        for suspect in (universe, self._universe if self._bag else universe):
            if suspect.population is not None:
                suspect.tell_apart("Looking a symbol up among other values")
        self._give_up()

    def _form(self, value: Any) -> Form:
        try:
            form = self._run.constants.form(value)
            hash(value)
        except (Varies, TypeError):
            self._give_up()
        return form if value == value else self._give_up()

    def _pairs(self) -> list[tuple[Any, Any]]:
        """Members and marks, in an order that must not come to matter."""
        return self._universe.members(self._bag) if self._bag else list(self._marks.items())

    def _members(self) -> list[Any]:
        return [member for member, _ in self._pairs()]

    def __len__(self) -> int:
        return operator.index(self._size)

    def __bool__(self) -> bool:
        return bool(self._size)

    def __contains__(self, member: Any) -> bool:
        return self._mark(member) is not None

    def clear(self) -> None:
        self._marks, self._bag, self._size = {}, None, 0

    def _fork(self, *_: object) -> Self:
        twin = object.__new__(type(self))
        twin._run, twin._spot, twin._size = self._run, self._spot, self._size
        twin._marks, twin._universe = self._marks.copy(), self._universe
        twin._bag = self._bag and self._universe.bag(self._bag)
        return twin

    copy = __copy__ = __deepcopy__ = _fork

    def _freeze(self, freezer: Any) -> Form:
        if self._bag and self._size:
            bag = freezer.bag(self._universe, self._bag)
            return _thaw, type(self), self._spot, self._universe, bag
        return _thaw, type(self), self._spot, None, frozenset(self._marks.items())


def _thaw(form: Form, thawing: Any) -> Any:
    _, kind, spot, universe, contents = form
    container = kind(thawing.run, spot)
    if universe:
        container._universe, container._bag = universe, thawing.bag(universe, contents)
        classes = zip(container._bag, universe.sizes)
        listed = kind is LooseList
        container._size = sum([mark * size if listed else size for mark, size in classes if mark])
    else:
        marks = container._marks = dict(contents)
        container._size = sum(marks.values()) if kind is LooseList else len(marks)
    return thawing.keep(container)


class LooseList(Loose):
    __slots__ = ()

    def append(self, member: Any) -> None:
        self._set_mark(member, (self._mark(member) or 0) + 1)
        self._size += 1

    def extend(self, members: Any) -> None:
        for member in members._members() if type(members) is LooseList else members:
            self.append(member)

    def __iadd__(self, members: Iterable[Any]) -> Self:
        self.extend(members)
        return self

    def remove(self, member: Any) -> None:
        count = self._mark(member)
        if not count:
            raise ValueError("list.remove(x): x not in list")
        self._set_mark(member, count - 1 or None)
        self._size -= 1

    def count(self, member: Any) -> int:
        return self._mark(member) or 0

    def _form(self, value: Any) -> Form:
        # A list finds its items by `==` alone, whatever they hash to.
        equality = getattr(type(value).__eq__, "__code__", None)
        if equality and self._run.programs.territory.wrote(equality.co_filename):
            self._give_up()
        return super()._form(value)

    def _members(self) -> list[Any]:
        return [member for member, count in self._pairs() for _ in range(count)]

    def _describe(self) -> str:
        return repr(self._members())


class LooseSet(Loose):
    __slots__ = ()

    def add(self, member: Any) -> None:
        if self._mark(member) is None:
            self._set_mark(member, 1)
            self._size += 1

    def discard(self, member: Any) -> None:
        if self._mark(member):
            self._set_mark(member, None)
            self._size -= 1

    def remove(self, member: Any) -> None:
        if not self._mark(member):
            raise KeyError(member)
        self._set_mark(member, None)
        self._size -= 1

    def update(self, *groups: Iterable[Any]) -> None:
        for group in groups:
            for member in members_of(group):
                self.add(member)

    def difference_update(self, *groups: Iterable[Any]) -> None:
        for group in groups:
            for member in members_of(group):
                self.discard(member)

    def symmetric_difference_update(self, group: Iterable[Any]) -> None:
        for member in self._alike(group)._members():
            (self.discard if member in self else self.add)(member)

    def intersection_update(self, *groups: Iterable[Any]) -> None:
        for other in map(self._alike, groups):
            self.difference_update([member for member in self._members() if member not in other])

    def issubset(self, group: Iterable[Any]) -> bool:
        return not self._changed(LooseSet.difference_update, group)

    def issuperset(self, group: Iterable[Any]) -> bool:
        return all(member in self for member in members_of(group))

    def isdisjoint(self, group: Iterable[Any]) -> bool:
        return not any(member in self for member in members_of(group))

    def _alike(self, group: Iterable[Any]) -> "LooseSet":
        other = LooseSet(self._run, self._spot)
        other.update(group)
        return other

    def _changed(self, change: Callable[..., None], *groups: Iterable[Any]) -> "LooseSet":
        twin = self._fork()
        change(twin, *groups)
        return twin

    def _operand(self, other: Any) -> Any:
        return other if type(other) in (set, frozenset, LooseSet) else self._give_up()

    def __le__(self, other: Any) -> bool:
        return self.issubset(self._operand(other))

    def __ge__(self, other: Any) -> bool:
        return self.issuperset(self._operand(other))

    def __eq__(self, other: Any) -> bool:
        return len(self) == len(self._operand(other)) and self.issuperset(other)

    def __ne__(self, other: Any) -> bool:
        return not self == other

    __hash__ = StandIn._give_up

    def _describe(self) -> str:
        return "{" + repr(self._members())[1:-1] + "}" if self._size else "set()"


def _set_operations(name: str, sign: str, change: Callable[..., None]) -> None:
    def in_place(self: LooseSet, other: Any) -> LooseSet:
        change(self, self._operand(other))
        return self

    setattr(LooseSet, name, lambda self, *groups: self._changed(change, *groups))
    setattr(
        LooseSet, f"__{sign}__", lambda self, other: self._changed(change, self._operand(other))
    )
    setattr(LooseSet, f"__i{sign}__", in_place)


_set_operations("union", "or", LooseSet.update)
_set_operations("difference", "sub", LooseSet.difference_update)
_set_operations("intersection", "and", LooseSet.intersection_update)
_set_operations("symmetric_difference", "xor", LooseSet.symmetric_difference_update)


class LooseDict(Loose):
    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        mark = self._mark(key)
        return self._missing(key) if mark is None else thaw(mark[0])

    def _missing(self, key: Any) -> Any:
        raise KeyError(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        new = self._mark(key) is None
        self._set_mark(key, (value if type(value) is int else self._form(value),))
        self._size += new

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def get(self, key: Any, default: Any = None) -> Any:
        mark = self._mark(key)
        return default if mark is None else thaw(mark[0])

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Any, default: Any = _NO_DEFAULT) -> Any:
        mark = self._mark(key)
        if mark is None:
            if default is _NO_DEFAULT:
                raise KeyError(key)
            return default
        self._set_mark(key, None)
        self._size -= 1
        return thaw(mark[0])

    def values(self) -> "LooseView":
        return LooseView(self, LooseDict._values)

    def keys(self) -> "LooseView":
        return LooseView(self, LooseDict._members)

    def items(self) -> "LooseView":
        return LooseView(self, LooseDict._items)

    def _values(self) -> list[Any]:
        marks = list(self._marks.values())
        if self._bag:
            classes = zip(self._bag, self._universe.sizes)
            marks = [mark for mark, size in classes if mark for _ in range(size)]
        return [thaw(mark[0]) for mark in marks]

    def _items(self) -> list[Any]:
        return [(key, thaw(mark[0])) for key, mark in self._pairs()]

    def _describe(self) -> str:
        return "{" + ", ".join(f"{key!r}: {value!r}" for key, value in self._items()) + "}"


class LooseDefaultDict(LooseDict):
    __slots__ = ()

    def _missing(self, key: Any) -> int:
        self[key] = 0
        return 0


class LooseCounter(LooseDict):
    __slots__ = ()

    def _missing(self, key: Any) -> int:
        return 0

    def __delitem__(self, key: Any) -> None:
        self.pop(key, None)

    def update(self, members: Iterable[Any]) -> None:
        if is_mapping(members):
            self._give_up()
        for member in members_of(members):
            self[member] += 1

    def total(self) -> Any:
        values = self._values()
        return sum(values) if {int}.issuperset(map(type, values)) else self._give_up()


class LooseView(StandIn):
    """The keys, values or items of a `LooseDict`."""

    __slots__ = ("_listing", "_owner")

    def __init__(self, owner: LooseDict, listing: Callable[[LooseDict], list[Any]]) -> None:
        self._run, self._spot = owner._run, owner._spot
        self._owner, self._listing = owner, listing

    def _members(self) -> list[Any]:
        return self._listing(self._owner)

    def __len__(self) -> int:
        return len(self._owner)

    def __contains__(self, value: Any) -> bool:
        return operator.contains(self._members(), value)

    def _describe(self) -> str:
        return repr(self._members())

    def _freeze(self, freezer: Any) -> Form:
        self._give_up()


KINDS: dict[str, tuple[type[Loose], Callable[[], Any]]] = {
    "list": (LooseList, list),
    "set": (LooseSet, set),
    "dict": (LooseDict, dict),
    "Counter": (LooseCounter, Counter),
    "defaultdict": (LooseDefaultDict, lambda: defaultdict(int)),
}
"""For each container that can be made: its stand-in, and the real thing."""

for _stand_in, _real in KINDS.values():
    intercept(_stand_in, (type(_real()),), StandIn._give_up)
intercept(LooseView, (type({}.keys()),), StandIn._give_up)

LOOSE = frozenset({*(stand_in for stand_in, _ in KINDS.values()), LooseView})


def members_of(group: Any) -> Any:
    """What iterating over `group` gives, for a use to which the order makes no difference."""
    return group._members() if type(group) in LOOSE else group


def is_mapping(group: Any) -> bool:
    return hasattr(type(group), "keys")
