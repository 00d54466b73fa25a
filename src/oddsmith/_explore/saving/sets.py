"""Freezes real sets, whose order of iteration is an accident of their history."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from oddsmith._explore.basics.constants import Form, Varies, overrides, thaw
from oddsmith._explore.basics.set_layout import order_of_entry, rebuild, table_of
from oddsmith._explore.basics.signals import Unfreezable
from oddsmith._explore.playing.policy import THAWED
from oddsmith._explore.stand_ins.loose import LooseSet
from oddsmith._explore.stand_ins.universe import Symbol

if TYPE_CHECKING:
    from oddsmith._explore.saving.freezer import Freezer, Thawing


def freeze_set(freezer: "Freezer", members: set[Any]) -> Form:
    if form := freezer.known(members):
        return form
    try:
        forms = [freezer.constants.form(member) for member in members]
    except Varies:
        forms = None
    symbolic = all(type(member) is Symbol for member in members)
    one_pool = symbolic and len({member._universe for member in members}) == 1
    if (forms is not None or one_pool) and freezer.run.may_loosen(THAWED):
        loose = LooseSet(freezer.run, THAWED)
        loose.update(members)
        return loose._freeze(freezer)
    # An emptied set may show where symbols once lay, which depends on their hashes.
    emptied = not members and freezer.run.populations.has_pools and table_of(members)[3]
    if forms is None or emptied:
        freezer.late.append(members)
        return _thaw_late, len(members)
    table = table_of(members)
    order = order_of_entry(list(members), table)
    if order is None:
        raise Unfreezable("a set whose order of iteration matters")
    return _thaw_exactly, table, *(forms[i] for i in order)


def freeze_frozenset(freezer: "Freezer", members: frozenset[Any]) -> Form:
    try:
        return freezer.constants.form(members)
    except Varies:
        return _thaw_frozenset, *_in_order(freezer, members, [members])


def freeze_late(freezer: "Freezer") -> list[Form]:
    """The members of the sets that were put off."""
    late, freezer.late = freezer.late, []
    return [_in_order(freezer, members, late) for members in late]


def fill_late(thawing: "Thawing", forms: Sequence[Form]) -> None:
    for members, frozen in zip(thawing.late, forms):
        members.update([thaw(member, thawing) for member in frozen])


def _in_order(freezer: "Freezer", members: Any, others: Sequence[Any]) -> tuple[Form, ...]:
    """Forms in an order that owes nothing to hashes, so that the hashes can be varied."""

    def rank(value: Any) -> Any:
        if type(value) is Symbol:
            universe = value._universe
            if value._stamp == freezer.stamp:
                return 0, universe.number, universe.roll.named.index(value._index)
            bags = universe.roll.bags if universe.roll.stamp == freezer.stamp else []
            marks = [repr(bag[value._index]) for bag in bags]
            return 1, universe.number, [value in other for other in others], marks, value._index
        if type(value) is frozenset:
            return 2, sorted(map(rank, value))
        if issubclass(type(value), tuple):
            return 3, list(map(rank, value))
        if fields := freezer.constants.record_fields(value):
            return 4, [rank(getattr(value, name)) for name in fields]
        if id(value) in freezer.seen and not overrides(value, "__hash__"):
            return 5, freezer.seen[id(value)]
        try:
            return 6, repr(freezer.constants.form(value))
        except Varies:
            raise Unfreezable(f"a set that alone holds a {type(value).__name__}") from None

    return tuple(freezer.each(sorted(members, key=rank)))


def _thaw_late(form: Form, thawing: "Thawing") -> Any:
    thawing.late.append(thawing.keep(set()))
    return thawing.late[-1]


def _thaw_exactly(form: Form, thawing: "Thawing") -> Any:
    return thawing.keep(rebuild([thaw(member) for member in form[2:]], form[1]))


def _thaw_frozenset(form: Form, thawing: "Thawing") -> Any:
    return frozenset([thaw(member, thawing) for member in form[1:]])
