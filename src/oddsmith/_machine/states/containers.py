"""The forms of lists, tuples, sets and dicts. Their order is left out wherever it may be."""

import itertools
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from oddsmith._machine.assumptions import Assumption, Kind
from oddsmith._machine.constants import ATOMS, OWN_FORMS, Form, Token, record_fields, value_of
from oddsmith._machine.frames import MISSING
from oddsmith._machine.operations.members import hide, order_of, order_of_symbols
from oddsmith._machine.operations.scalars import key_for
from oddsmith._machine.run import History
from oddsmith._machine.signals import Unencodable
from oddsmith._machine.states.encoder import Walk
from oddsmith._machine.states.items import is_itemised, item_forms
from oddsmith._machine.values import stock
from oddsmith._machine.values.abstract import Decoder
from oddsmith._machine.values.bag import bagged, decode_empty
from oddsmith._machine.values.iterators import multiset
from oddsmith._machine.values.pack import Pack
from oddsmith._machine.values.population import Population
from oddsmith._machine.values.symbol import Symbol
from oddsmith._machine.values.undecided import (
    Origin,
    Undecided,
    Unordered,
    hidden,
    known,
    origins,
    unhidden,
)
from oddsmith._machine.values.unread import Unread

Table = dict[object, object]

LONG_LIST = 12
_SYMBOLS = {Symbol}
_SORTABLE = ({int}, {str})


def list_form(walk: Walk, items: list[object]) -> Form:
    if form := walk.known(items):
        return form
    if not items:
        return decode_empty, list, None
    if type(last := items[0]) is Symbol:
        if not walk.order and (names := last.universe.names(walk, items)):
            return _list, *names
    elif type(last) is int and walk.order and (walk.variable, len(items)) in walk.tidy_rows:
        for item in items:
            if type(item) is not int or item < last:
                break
            last = item
        else:
            return _list, *items
    kinds = set(map(type, items))
    if Undecided in kinds:
        return _partly_decided(walk, items)
    return _decided(walk, items, kinds, None)


def _decided(walk: Walk, items: list[object], kinds: set[type], earlier: Assumption | None) -> Form:
    """`earlier` is set if the items are already out of order."""
    order = walk.order or earlier
    if kinds == _SYMBOLS:
        if order and (bag := bagged(list, order, items)):
            return bag.contents(walk)
        symbols = cast("list[Symbol]", items)
        if not earlier and (names := symbols[0].universe.names(walk, symbols)):
            return _list, *names
    elif not earlier:
        if is_itemised(walk, items):
            return _list, *_itemised(walk, items)
        if order and kinds in _SORTABLE and not walk.forgets_order(lambda: _is_sorted(items)):
            if not walk.literal:
                walk.tidy_rows.add((walk.variable, len(items)))
            return _list, *items
    forms = walk.run.constants.forms(items) if order and len(items) > 1 else None
    if forms is None and not earlier:
        return _list, *(items if kinds <= OWN_FORMS else sequence(walk, items))
    if forms and len(forms) >= stock.LEAST_STOCK:
        return stock.decode_unordered, order, frozenset(Counter(forms).items())
    return _hidden_list, order, multiset(walk, items, forms)


def _partly_decided(walk: Walk, items: list[object]) -> Form:
    """Items that are still to be drawn keep their places, and the order of the others is hidden."""
    items = [i if type(i) is not Undecided or i.value is MISSING else known(i) for i in items]
    pattern = [
        i if type(i) is Undecided and type(i.origin) is not Unordered else MISSING for i in items
    ]
    rest, earlier = unhidden([item for item, place in zip(items, pattern) if place is MISSING])
    if len(rest) == len(items):
        return _decided(walk, rest, set(map(type, rest)), earlier)
    if not rest and len(items) >= stock.LEAST_STOCK and type(pack := _origin(items[0])) is Pack:
        if origins(items) == {pack: len(items)} and walk.are_new(items) and walk.may_drop(*items):
            return stock.decode_shuffled, pack.encode(walk), len(items)
    length = len(items) - next(
        (n for n, i in enumerate(reversed(pattern)) if i is MISSING), len(items)
    )
    if rest and not earlier and is_itemised(walk, items[:length]):
        return _list, *_itemised(walk, items[:length]), *sequence(walk, items[length:])
    order = walk.order or earlier
    if order and len(items) >= LONG_LIST and 4 * len(rest) >= LONG_LIST:
        for source in origins(items):
            if type(source) is Population and not source.universe:
                if walk.run.assumptions.hold(Kind.ONE_PASS, source.span):
                    walk.run.withdraw(Assumption(Kind.ONE_PASS, source.span))
    if order and len(symbols := [item for item in rest if type(item) is Symbol]) > 2:
        # Only a list that is all symbols is saved as a histogram.
        universe = symbols[0].universe
        if any(type(o) is Population and o.universe is universe for o in origins(items)):
            walk.run.withdraw(Assumption(Kind.LAZY, universe.symmetry))
    forms = walk.run.constants.forms(rest) if order and len(rest) > 1 else None
    if forms is None and not earlier:
        return _list, *sequence(walk, items)
    if length > len(rest) and MISSING in pattern[: len(items) - len(rest)]:
        waiting = [item for item in pattern if type(item) is Undecided]
        if all(type(item.origin) is not Pack for item in waiting):
            # No loop is working its way along these, and where they lie would multiply the states.
            return _hidden_list, order, multiset(walk, [*rest, *waiting])
    return _hidden_list, order, multiset(walk, rest, forms), *sequence(walk, pattern)


def _itemised(walk: Walk, items: list[object]) -> list[Form]:
    return item_forms(walk, itertools.count(-len(items) if walk.plans[walk.variable] else 0), items)


def _is_sorted(items: list[object]) -> bool:
    ascending = sorted(cast("list[int]", items))
    return items == ascending or items[::-1] == ascending


def sequence(walk: Walk, items: Iterable[object]) -> list[Form]:
    """The forms of items, with one for each run of new undecided values of one origin, and for
    each run of one unread value."""
    forms: list[Form] = []
    for origin, group in itertools.groupby(items, _origin):
        places = [*group]
        if type(origin) is Unread:
            forms.append((_unread, origin.encode(walk), len(places)))
        elif origin and len(places) > 1 and walk.are_new(places):
            forms.append((_run, origin.encode(walk), len(places)))
            walk.number(places)
        else:
            forms += walk.forms(places)
    return forms


def _origin(item: object) -> Origin | Unread | None:
    if type(item) is Undecided:
        return item.origin if item.value is MISSING else None
    return item if type(item) is Unread else None


def _unread(decoder: Decoder, form: Form, count: int) -> list[object]:
    return [decoder.value(form)] * count


def _run(decoder: Decoder, form: Form, count: int) -> list[Undecided]:
    origin = cast("Origin", decoder.value(form))
    decoder.made += (places := [*map(Undecided, [origin] * count)])
    decoder.mutable += 1
    return places


def items_of(decoder: Decoder, forms: Iterable[Form]) -> list[object]:
    """The inverse of `sequence`."""
    items: list[object] = []
    for form in forms:
        if type(form) is not tuple:
            items.append(form.value if type(form) is Token else form)
        elif form[0] is _run or form[0] is _unread:
            items += form[0](decoder, *form[1:])
        else:
            items.append(decoder.value(form))
    return items


def _list(decoder: Decoder, *forms: Form) -> list[object]:
    made: list[object] = []
    decoder.keep(made, made.copy).extend(items_of(decoder, forms))
    return made


def _hidden_list(
    decoder: Decoder, order: Assumption, unordered: Form, *pattern: Form
) -> list[object]:
    made: list[object] = []
    decoder.keep(made, made.copy)
    places = iter(hidden(cast("list[object]", decoder.value(unordered)), order))
    made += [next(places) if i is MISSING else i for i in items_of(decoder, pattern)] or places
    return made


def deque_form(walk: Walk, items: deque[object]) -> Form:
    return walk.known(items) or (_deque, items.maxlen, *sequence(walk, items))


def _deque(decoder: Decoder, most: int | None, *forms: Form) -> deque[object]:
    made: deque[object] = deque(maxlen=most)
    decoder.keep(made, made.copy).extend(items_of(decoder, forms))
    return made


def tuple_form(walk: Walk, items: tuple[object, ...]) -> Form:
    constants, kind = walk.run.constants, type(items)
    if not constants.by_value and items:
        return walk.known(items) or (_numbered_tuple, kind, *walk.forms(items))
    if Undecided in map(type, items):
        items = tuple.__new__(kind, map(known, items))
    return constants.find(items) or (_tuple, kind, *sequence(walk, items))


def _tuple(decoder: Decoder, kind: type[tuple[object, ...]], *forms: Form) -> object:
    return tuple.__new__(kind, items_of(decoder, forms))


def _numbered_tuple(decoder: Decoder, kind: type[tuple[object, ...]], *forms: Form) -> object:
    return decoder.made_by(lambda: _tuple(decoder, kind, *forms))


def _ranked(walk: Walk, keys: Iterable[object]) -> list[object]:
    """The keys in an order that owes as little as it can to their history."""

    def rank(key: object) -> tuple[object, ...]:
        if type(key) is Symbol:
            return "symbol", *key.universe.rank(walk, key)
        if type(key) is int or type(key) is str:
            return type(key).__name__, key
        if forms := walk.run.constants.forms((key,)):
            return "constant", getattr(forms[0], "number", 0)
        fields = [getattr(key, name) for name in record_fields(key) or ()]
        return "whole", *map(rank, key if isinstance(key, tuple) else fields)

    keys = [*keys]
    kinds = set(map(type, keys))
    return sorted(keys) if kinds == {int} or kinds == {str} else sorted(keys, key=rank)  # type: ignore[type-var]


def set_form(walk: Walk, members: set[object]) -> Form:
    if form := walk.known(members):
        return form
    run, order = walk.run, walk.order
    if members and type(first := next(iter(members))) is Symbol:
        if bag := bagged(set, order_of_symbols(first.universe), [*members]):
            return bag.contents(walk)
    if order := order or order_of(run, members):
        walk.reordered[id(members)] = order
        if (forms := run.constants.forms(members)) is None:
            return _set, order, *walk.forms(_ranked(walk, members))
        return (_constant_set, order, frozenset(forms)) if forms else (decode_empty, set, order)
    if entry := run.orders.histories.get(id(members)):
        return _replayed_set, *_tidied(entry[1])
    listed = tuple(members)
    if walk.literal and tuple(set(listed)) == listed and (forms := run.constants.forms([listed])):
        return _replayed_set, (set.update, forms)
    raise Unencodable("a set that is looped over, and whose order cannot be reproduced")


def _tidied(history: History) -> History:
    """Removals leave the other members where they were, so their order makes no difference."""
    runs = itertools.groupby(history, lambda call: call[0] is set.remove)
    return [
        call
        for removing, calls in runs
        for call in (sorted(calls, key=hash) if removing else calls)
    ]


def _hiding(decoder: Decoder, made: set[object] | Table, order: Assumption | None) -> None:
    run = decoder.run
    decoder.keep(
        hide(run, made, order), (lambda: hide(run, made.copy(), order)) if order else made.copy
    )


def _constant_set(decoder: Decoder, order: Assumption, forms: frozenset[Form]) -> set[object]:
    _hiding(decoder, made := set(map(value_of, forms)), order)
    return made


def _set(decoder: Decoder, order: Assumption, *forms: Form) -> set[object]:
    _hiding(decoder, made := set[object](), order)
    for member in decoder.values(forms):
        made.add(key_for(decoder.run, (), member))
    return made


def _replayed_set(
    decoder: Decoder, *history: tuple[Callable[..., object], Sequence[Form]]
) -> object:
    made = decoder.keep(set[object]())
    for function, forms in history:
        function(made, *decoder.values(forms))
    decoder.run.orders.histories[id(made)] = made, [*history]  # type: ignore[list-item]
    return made


def frozenset_form(walk: Walk, members: frozenset[object]) -> Form:
    if token := walk.run.constants.find(members):
        return token
    if order := order_of(walk.run, members):
        return _frozenset, order, *walk.forms(_ranked(walk, members))
    raise Unencodable("a frozenset of objects that may change")


def _frozenset(decoder: Decoder, order: Assumption, *forms: Form) -> object:
    return frozenset([key_for(decoder.run, (), member) for member in decoder.values(forms)])


def dict_form(walk: Walk, table: Table) -> Form:
    if form := walk.known(table):
        return form
    run, kind, keys = walk.run, type(table), [*table]
    factory = table.default_factory if isinstance(table, defaultdict) else int
    order = None if kind is OrderedDict else walk.order or order_of(run, table)
    if order and keys and type(keys[0]) is Symbol and factory is int:
        values = run.constants.forms(map(known, table.values()))
        if values and (bag := bagged(kind, order, keys, values)):
            walk.reordered[id(table)] = order
            return bag.contents(walk)
    itemised = (
        kind is not OrderedDict
        and run.constants.real_forms(keys)
        and is_itemised(walk, table.values())
    )
    if order and not order_of(run, table) and (forms := run.constants.forms(keys)):
        first = walk.key_orders.setdefault((walk.variable, frozenset(forms)), forms)
        order = order if walk.forgets_order(lambda: forms == first) else None
    if order and len(keys) > 1:
        walk.reordered[id(table)] = order
        values_by_id = dict(zip(map(id, keys), table.values()))
        pairs = [(key, values_by_id[id(key)]) for key in _ranked(walk, keys)]
    elif not keys and factory is int and kind is not OrderedDict:
        return decode_empty, kind, None
    else:
        order, pairs = None, [*table.items()]
    if itemised and not walk.plans[walk.variable]:
        names, maker = walk.forms(key for key, _ in pairs), walk.form(factory)
        parts = zip(names, item_forms(walk, names, (value for _, value in pairs)))
        return _dict, kind, order, maker, *itertools.chain(*parts)
    return _dict, kind, order, walk.form(factory), *walk.forms(itertools.chain(*pairs))


def _dict(
    decoder: Decoder, kind: type[Table], order: Assumption | None, factory: Form, *forms: Form
) -> Table:
    _hiding(decoder, made := kind(), order)
    if isinstance(made, defaultdict):
        made.default_factory = decoder.value(factory)  # type: ignore[assignment]
    fill(decoder, made, kind.__setitem__, forms)
    return made


def fill(decoder: Decoder, table: object, put: Callable[..., None], forms: Sequence[Form]) -> None:
    """Decode keys and values, which alternate, into a dict."""
    parts = iter(decoder.values(forms))
    for key, value in zip(parts, parts):
        put(table, key if type(key) in ATOMS else key_for(decoder.run, (), key), value)
