"""The forms of lists, tuples, sets and dicts. Their order is left out wherever it may be."""

import itertools
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from oddsmith._machine.assumptions import Assumption
from oddsmith._machine.constants import ATOMS, OWN_FORMS, Form, record_fields, value_of
from oddsmith._machine.frames import MISSING
from oddsmith._machine.operations.members import hide, order_of, order_of_symbols
from oddsmith._machine.operations.scalars import key_for
from oddsmith._machine.run import History
from oddsmith._machine.signals import Unencodable
from oddsmith._machine.states.encoder import Walk
from oddsmith._machine.values.abstract import Decoder
from oddsmith._machine.values.bag import bagged, decode_empty
from oddsmith._machine.values.iterators import expanded
from oddsmith._machine.values.symbol import Symbol
from oddsmith._machine.values.undecided import Origin, Undecided, Unordered, hidden, known, unhidden

Table = dict[object, object]

_SYMBOLS = {Symbol}
_SORTABLE = ({int}, {str})


def list_form(walk: Walk, items: list[object]) -> Form:
    if form := walk.known(items):
        return form
    order, earlier, kinds = walk.order, None, set(map(type, items))
    rest = everything = items
    if order and kinds in _SORTABLE and not walk.forgets_order(lambda: _is_sorted(items)):
        return _list, *items
    if Undecided in kinds:
        everything = [*map(known, items)]
        found, earlier = unhidden(everything)
        rest = [item for item, place in zip(found, everything) if not _is_open(place)]
        order, kinds = order or earlier, set(map(type, found))
    if not items:
        return decode_empty, list, None
    if kinds == _SYMBOLS and len(rest) == len(items):
        if order and (bag := bagged(list, order, rest)):
            return bag.contents(walk)
        if not earlier and (names := cast("Symbol", rest[0]).universe.names(walk, rest)):  # type: ignore[arg-type]
            return _list, *names
    forms = walk.run.constants.forms(rest) if order and len(rest) > 1 else None
    if forms is None and not earlier:
        return _list, *(everything if kinds <= OWN_FORMS else sequence(walk, everything))
    unordered = tuple(walk.forms(rest)) if forms is None else frozenset(Counter(forms).items())
    if len(rest) == len(items):
        return _hidden_list, order, unordered
    return (
        _hidden_list,
        order,
        unordered,
        *sequence(walk, [i if _is_open(i) else MISSING for i in everything]),
    )


def _is_sorted(items: list[object]) -> bool:
    ascending = sorted(cast("list[int]", items))
    return items == ascending or items[::-1] == ascending


def _is_open(item: object) -> bool:
    return type(item) is Undecided and type(item.origin) is not Unordered


def sequence(walk: Walk, items: Iterable[object]) -> list[Form]:
    """The forms of items, with one for each run of new undecided values of one origin."""
    forms: list[Form] = []
    origin, form, count = None, None, 0
    for item in items:
        if type(item) is Undecided and item.value is MISSING and not walk.has_met(item):
            if item.origin is not origin:
                forms += [(_run, form, count)] if count else []
                origin, form, count = item.origin, item.origin.encode(walk), 0
            if not walk.known(item):
                count += 1
                continue
        if count:
            forms.append((_run, form, count))
        origin, count = None, 0
        forms.append(walk.form(item))
    return [*forms, (_run, form, count)] if count else forms


def _run(decoder: Decoder, form: Form, count: int) -> list[Undecided]:
    origin = cast("Origin", decoder.value(form))
    decoder.made += (places := [*map(Undecided, itertools.repeat(origin, count))])
    decoder.mutable += 1
    return places


def items_of(decoder: Decoder, forms: Iterable[Form]) -> list[object]:
    """The inverse of `sequence`."""
    items: list[object] = []
    for form in forms:
        if type(form) is not tuple:
            items.append(value_of(form))
        elif form[0] is _run:
            items += _run(decoder, *form[1:])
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
    items = expanded(unordered) if isinstance(unordered, frozenset) else decoder.values(unordered)  # type: ignore[arg-type]
    places = iter(hidden(items, order))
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
            return "constant", id(forms[0])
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
