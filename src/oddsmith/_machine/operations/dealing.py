"""Taking a card at random out of a plain list, which then hides the order of the rest."""

import operator
from collections.abc import Sequence
from typing import cast

from oddsmith._machine.assumptions import Assumption, Kind
from oddsmith._machine.constants import ATOMS, Token
from oddsmith._machine.frames import MISSING
from oddsmith._machine.operations.members import Members, members
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import settle
from oddsmith._machine.values.coarse import Coarse, purely
from oddsmith._machine.values.pack import Pack
from oddsmith._machine.values.population import Population
from oddsmith._machine.values.stock import Stock
from oddsmith._machine.values.symbol import Symbol
from oddsmith._machine.values.undecided import Undecided, Unordered, hidden
from oddsmith._machine.values.unread import Unread
from oddsmith._machine.values.wide import interval

LEAST_CARDS = 5


def _assumption(run: Run, items: list[object]) -> Assumption | None:
    """What hiding the order of this list would rest on, if it may be done."""
    assumption = Assumption(Kind.UNREAD, run.line())
    worth = len(items) >= LEAST_CARDS or Undecided in map(type, items)
    return (
        assumption
        if worth and id(items) not in run.shared.objects and run.assumptions.hold(*assumption)
        else None
    )


def pop_at_random(run: Run, items: object, index: object, *more: object) -> object:
    """`items.pop(index)`, if the index is equally likely to be any and is not read again."""
    if type(items) is not list or more or interval(index) != range(len(items)):
        return MISSING
    if (
        not (assumption := _assumption(run, items))
        or cast("Members", members(run, items, True)).undecided()
    ):
        return MISSING
    pack = cast("Pack", run.pack(items))
    cast("Undecided", index).value, card = Unread(assumption.subject, int), pack.draw(run)
    items[:] = hidden(pack.cards(), assumption)
    return card


def pop_from_stock(run: Run, stock: Stock, *arguments: object) -> object:
    index = arguments[0] if arguments else -1
    if len(arguments) > 1 or not stock.size:
        return MISSING
    at_random = interval(index) == range(stock.size)
    if not stock.order and (
        at_random or (type(index) is int and -stock.size <= index < stock.size)
    ):
        stock.size -= 1
        return stock.pack.place()
    if not at_random or not run.assumptions.hold(Kind.UNREAD, line := run.line()):
        return MISSING
    if run.assumptions.hold(Kind.COARSE, run.site.span):
        if all(form.real for form in stock.pack.counts if type(form) is Token):
            return MISSING  # The real list is then sorted into classes first.
    cast("Undecided", index).value = Unread(line, int)
    stock.size -= 1
    return stock.pack.draw(run)


def remember_pick(run: Run, items: list[object], source: object, card: object) -> object:
    """The result of `choice(items)`, as an object by which `remove` can know it."""
    if type(card) is not Undecided:
        place = Undecided(Unordered((), Assumption(Kind.ORDER)))
        place.value, card = card, place
    run.picked = card, items, items.copy(), source, run.serial
    return card


def remove_picked(run: Run, items: object, wanted: object) -> bool:
    """Remove the card that was just chosen from this list, without comparing it with the rest."""
    card, picked_from, before, source, serial = run.picked
    if wanted is not card or items is not picked_from or serial != run.serial:
        return False
    row, run.picked = cast("list[object]", items), ()
    unchanged = len(row) == len(cast("list[object]", before)) and all(
        map(operator.is_, row, cast("list[object]", before))
    )
    if not unchanged or not (assumption := _assumption(run, row)):
        return False
    chosen, cards = settle(run, card), cast("Sequence[object]", source)
    if type(source) is Population:
        cards = Pack.of_population(run, source, len(row)).cards()
    if not isinstance(cards, list) or not _equals_are_alike(run, cards):
        return False
    forms = run.constants.forms
    place = next(
        i
        for i, each in enumerate(cards)
        if each is chosen or (forms([each]) or 0) == forms([chosen])
    )
    row[:] = hidden([*cards[:place], *cards[place + 1 :]], assumption)
    return True


def _equals_are_alike(run: Run, cards: Sequence[object]) -> bool:
    """`remove` takes the first equal card, which must be as good as the one chosen."""
    distinct = {id(card): card for card in cards if type(card) is not Symbol}.values()
    values = [
        value for card in distinct for value in (card.values if type(card) is Coarse else [card])
    ]
    if (forms := run.constants.real_forms(values)) is None:
        return False
    if ATOMS.issuperset(map(type, values)):
        return len(set(values)) == len(set(forms))
    return purely(run, lambda _: len(set(values)), [None]) == (len(set(forms)),)
