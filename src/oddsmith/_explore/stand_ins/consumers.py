"""Built-in functions that fold items into one value, where the order of the items cannot matter."""

import sys
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from oddsmith._explore.basics.constants import Varies
from oddsmith._explore.stand_ins.lazy_list import LazyList
from oddsmith._explore.stand_ins.loose import LOOSE, LooseCounter, LooseList, LooseSet, is_mapping
from oddsmith._explore.stand_ins.tally import EXACT, Tally
from oddsmith._explore.stand_ins.universe import Symbol
from oddsmith._lower.syntax import Spot

if TYPE_CHECKING:
    from oddsmith._explore.run import Run

_SUMMABLE = EXACT | {Tally}
_COMPENSATED = sys.version_info >= (3, 12)
"""Whether `sum` corrects the rounding of floats, and so differs from adding them one by one."""


def consume(
    run: "Run",
    spot: Spot,
    function: Callable[..., Any],
    given: Any,
    through: Callable[[Any], Any] | None,
    /,
    **options: Any,
) -> Any:
    """`function(through(given))`, where `given` may have forgotten its order."""
    loose = type(given) in LOOSE
    if function is Counter and not through and is_mapping(given):
        return Counter(given)
    items = given._members() if loose else given
    items = through(items) if through else items
    if function is set or function is Counter:
        if type(items) in (set, frozenset, dict, range, str) or not run.may_loosen(spot):
            return given._give_up() if loose else function(items)
        container = (LooseSet if function is set else LooseCounter)(run, spot)
        container.update(items)
        return container
    if not loose:
        return function(items, **options)
    items = list(items)
    if function is sum:
        certain = EXACT.issuperset(map(type, items))
    else:
        certain = function in (any, all, len) or _totally_ordered(items)
    if not certain:
        _object_to_symbols(items)
        given._give_up()
    return function(items, **options)


def _object_to_symbols(items: list[Any]) -> None:
    for item in items:
        if type(item) is Symbol and item._universe.population is not None:
            item._universe.tell_apart("Ordering or adding symbols")


def _totally_ordered(items: list[Any]) -> bool:
    """Whether any two items are either ordered or indistinguishable."""
    kinds = set(map(type, items))
    if kinds == {tuple}:
        same_length = len(set(map(len, items))) == 1
        return same_length and all(_totally_ordered(list(column)) for column in zip(*items))
    return len(kinds) <= 1 and kinds <= {str, *EXACT}


def summable(run: "Run", spot: Spot, total: Any, item: Any) -> None:
    """Check that adding the items one by one gives what `sum` would."""
    if type(total) in _SUMMABLE and type(item) in _SUMMABLE:
        return
    _object_to_symbols([item])
    total, item = run.read(total), run.read(item)
    if not {type(total), type(item)} <= {int, bool, float}:
        run.decline(spot)
    if _COMPENSATED and not (
        abs(total + item) < 2**53 and Fraction(total) + Fraction(item) == total + item
    ):
        run.decline(spot)


def steady(run: "Run", spot: Spot, item: Any) -> Any:
    """Check that an item cannot change between now and the end of its comprehension."""
    if type(item) is not Symbol and type(item) is not int:
        try:
            run.constants.form(item)
        except Varies:
            if type(item) is not tuple:
                run.decline(spot)
            for part in item:
                steady(run, spot, part)
    return item


def insert_sorted(run: "Run", spot: Spot, items: tuple[Any, ...], item: Any) -> tuple[Any, ...]:
    grown = [*items, item]
    if not _totally_ordered([*items[:1], item]):
        _object_to_symbols(grown)
        run.decline(spot)
    return tuple(sorted(grown))


def shuffled(run: "Run", spot: Spot, box: list[Any]) -> Any:
    """Call `shuffle(cards)` for `box = [shuffle, cards]`, lazily if the box alone holds them."""
    cards, shuffle = box.pop(), box.pop()
    unshared: list[Any] = []
    alone = sys.getrefcount(cards) == sys.getrefcount(unshared)
    listlike = type(cards) in (list, LooseList)
    if alone and listlike and run.may_loosen(spot):
        cards = LazyList(run, spot, cards if type(cards) is list else cards._members())
    shuffle(cards)
    return cards


def shuffle_attribute(
    run: "Run", spot: Spot, shuffle: Callable[[Any], None], owner: Any, name: str
) -> None:
    attributes = getattr(owner, "__dict__", None)
    ordinary = type(attributes) is dict and not hasattr(type(owner), name)
    if attributes and ordinary and name in attributes and not run.is_outer(attributes):
        box = [shuffle, attributes[name]]
        attributes[name] = None
        attributes[name] = shuffled(run, spot, box)
    else:
        shuffle(getattr(owner, name))
