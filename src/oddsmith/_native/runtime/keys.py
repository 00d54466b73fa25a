"""Canonical keys: values written out as 16-bit units, read back, and numbered in tables.

A word that fits is one unit. Otherwise a unit with the tag FLOAT says what follows. A unit with the
tag HEAP holds a container's kind, and its detail, its length and its items follow.
"""

from oddsmith._native.layout import (
    ARENA_FULL,
    BOOL,
    DECK,
    DETAIL,
    DICT,
    FLOAT,
    FOREIGN,
    FROZENSET,
    HEAP,
    INT,
    KIND,
    LABEL,
    LIST,
    MARK,
    MARKER,
    MESSAGE_BYTES,
    MOST_ALIASES,
    SET,
    STATIC,
    SYMBOL,
    TUPLE,
    UNORDERED,
    Int16s,
    Message,
    Table,
    Value,
    Values,
    Words,
)
from oddsmith._native.runtime.equality import DEEPEST, GOLDEN, is_mapping, is_set, real
from oddsmith._native.runtime.heap import (
    allocate,
    copied,
    detail,
    grown,
    length,
    new,
    new_table,
    release,
    reserve,
    resized,
    spend,
    tag,
)
from oddsmith._native.runtime.intrinsics import (
    bits,
    compiled,
    context,
    fail,
    float_of,
    header,
    kind,
    machine,
    record_at,
    require,
    seldom,
    value_of,
)
from oddsmith._native.runtime.ordering import arrange

STATE, PLAIN, EQUAL = range(3)
"""What a key keeps: all that a play could tell; a value without identities; only what == sees."""
WORD, REAL, ALIAS, MEDIUM = (FLOAT + 8 * code for code in range(4))
"""A word follows in four units; a float's bits do; an alias does in two; a word does in two."""
_AS_THEY_ARE = 1 << INT | 1 << LABEL | 1 << MARKER | 1 << BOOL
"""The tags of the words that stand for themselves."""
_LONG = 10
_OFFSET_BITS = 36
_OFFSET = 2**_OFFSET_BITS - 1


def _write(out: int, unit: int) -> int:
    Int16s(out)[0] = unit
    return out + 2


def _write_word(out: int, code: int, word: int) -> int:
    if code == WORD and word == word << 32 >> 32:
        machine("store_int32", _write(out, MEDIUM), 0, word)
        return out + 6
    Words(_write(out, code))[0] = word
    return out + 10


def _write_plain(out: int, word: int) -> int:
    return _write(out, word) if word == word << 48 >> 48 else _write_word(out, WORD, word)


def _renamed(word: int) -> int:
    """Symbols are numbered by first appearance."""
    if not context.renaming[word >> 3]:
        context.renaming[word >> 3] = 8 * context.renamed + SYMBOL
        context.renamed += 1
    return context.renaming[word >> 3]


@seldom
def _narrowed(out: Int16s, items: Values, count: int) -> bool:
    """Write ints and labels that each fit in a unit, if all are such. LLVM vectorises this."""
    others = 0
    for i in range(count):
        out[i] = word = bits(items[i])
        others |= word & 6 | (word + 2**15) >> 16
    return not others


@seldom
def _widened(source: Int16s, items: Words, count: int) -> bool:
    """The reverse. A key has at least a unit for each item."""
    others = 0
    for i in range(count):
        items[i] = unit = source[i]
        others |= unit & 6
    return not others


@compiled
def _write_all(out: int, items: Values, count: int, mode: int, depth: int) -> int:
    if out + 10 * count + 32 > context.key_end:
        fail(ARENA_FULL)
    spend(count >> 2)
    if count >= _LONG and _narrowed(Int16s(out), items, count):
        return out + 2 * count
    kept, seen = ~BOOL if mode == EQUAL else -1, 0
    for i in range(count):
        word = bits(items[i])
        if _AS_THEY_ARE >> (word & 7) & 1:
            out, seen = _write_plain(out, word & kept), seen | word
        elif word & 7 == SYMBOL:
            require(mode == STATE)
            out = _write(out, _renamed(word))
        elif word & 7 == FOREIGN:
            require(mode != EQUAL)
            out = _write_plain(out, word)
        else:
            out = _write_other(out, items[i], mode, depth)
            if out + 10 * (count - i) + 32 > context.key_end:
                fail(ARENA_FULL)
    context.blurred |= seen & BOOL
    return out


@seldom
def _write_other(out: int, value: Value, mode: int, depth: int) -> int:
    context.blurred |= tag(value) == FLOAT or detail(value) != 0
    if tag(value) == FLOAT:
        number = real(value)
        whole = machine("fptosi", number)
        if mode == EQUAL and float_of(machine("sitofp", whole)) == number:
            require(whole == whole << 3 >> 3)
            return _write_plain(out, whole << 3)
        return _write_word(out, REAL, machine("copy", number))
    head = header(value)
    form = head.form
    of = form & KIND
    if of not in (TUPLE, FROZENSET):
        if mode != STATE:
            require(mode == PLAIN and of in (LIST, DICT))
        elif form & STATIC:
            return _write_word(out, WORD, bits(value))
        elif form >> MARK:
            machine("store_int32", _write(out, ALIAS), 0, (form >> MARK) - 1)
            return out + 6
        else:
            context.alias_count += 1
            require(context.alias_count < MOST_ALIASES)
            head.form = form | context.alias_count << MARK
    return _write_container(out, value, form, mode, depth + 1)


def _write_container(out: int, value: Value, form: int, mode: int, depth: int) -> int:
    require(depth < DEEPEST)
    of, count = form & KIND, length(value)
    more = 0 if mode == EQUAL else detail(value)
    out = _write(out, (form & 255 & ~STATIC) << 4 | (8 if more else 0) | HEAP)
    if more:
        out = _write_plain(out, more << 3)
    out = _write_plain(out, count << 3)
    if is_set(of):
        value = copied(SET, value)
        arrange(value)
    out = _write_all(out, header(value).items, count, mode, depth)
    if is_mapping(of):
        out = _write_all(out, header(header(value).values).items, count, mode, depth)
    return out


def _is_private(items: Value) -> bool:
    form = header(items).form
    return form & KIND == TUPLE or (form & KIND == LIST and not form & STATIC and not form >> MARK)


def _write_cursors(out: int, pairs: Values) -> int:
    """A sequence that only iterators can reach is written without the items that they passed."""
    for i in range(0, 2 * context.cursors, 2):
        items = pairs[i]
        if _is_private(items):
            passed, rest = min(bits(pairs[i + 1]) >> 3, length(items)), new(kind(items), 0)
            header(rest).items = Values(header(items).items + 8 * passed)
            header(rest).length = length(items) - passed
            pairs[i + 1] = None
            out = _write_all(out, scratch(rest, 0, None), 2, STATE, 0)
        else:
            out = _write_all(out, Values(pairs + 8 * i), 2, STATE, 0)
    for i in range(0, 2 * context.cursors, 2):
        require(pairs[i + 1] is not None or _is_private(pairs[i]))  # A later one may have held it.
    return out


@compiled
def encode(items: Values, count: int, mode: int) -> int:
    """Write a key at `context.key`, and return its size in words, the first of which holds that.

    A STATE marks the values that it reaches, so they must not be used again.
    """
    context.alias_count = context.renamed = context.blurred = 0
    for symbol in range(context.named if mode == STATE else 0):
        context.renaming[symbol] = 0
    first = count - 2 * context.cursors if mode == STATE else count
    end = _write_all(_write(context.key + 8, count), items, first, mode, 0)
    if first < count:
        end = _write_cursors(end, Values(items + 8 * first))
    Words(end)[0] = 0
    words = (end - context.key + 7) >> 3
    Words(context.key)[0] = words
    return words


def _read_size(source: int) -> tuple[int, int]:
    if Int16s(source)[0] == MEDIUM:
        return machine("load_int32", source + 2, 0) >> 3, source + 6
    return Int16s(source)[0] >> 3, source + 2


@compiled
def _read_all(source: int, items: Values, count: int) -> int:
    if count >= _LONG and _widened(Int16s(source), Words(items), count):
        return source + 2 * count
    for i in range(count):
        unit = Int16s(source)[0]
        source += 2
        if unit & 7 < FLOAT:
            items[i] = value_of(unit)
            if unit & 7 == SYMBOL:
                context.named = max(context.named, (unit >> 3) + 1)
        elif unit & 7 == HEAP:
            source = _read_container(source, unit, Values(items + 8 * i))
        elif unit in (MEDIUM, ALIAS):
            word = machine("load_int32", source, 0)
            items[i] = context.aliases[word] if unit == ALIAS else value_of(word)
            source += 4
        else:
            word = Words(source)[0]
            items[i] = float_of(word) if unit == REAL else value_of(word)
            source += 8
    return source


@seldom
def _read_container(source: int, unit: int, into: Values) -> int:
    form, of = unit >> 4, unit >> 4 & KIND
    if unit & 8:
        more, source = _read_size(source)
        form |= more << DETAIL
    count, source = _read_size(source)
    if UNORDERED < of < DECK:
        made = new_table(form, is_mapping(of))
        reserve(made, count)
    else:
        made = new(form, count + 2 * (of == LIST))
    if of not in (TUPLE, FROZENSET):
        context.aliases[context.alias_count] = made
        context.alias_count += 1
    header(made).length = count
    source = _read_all(source, header(made).items, count)
    if is_mapping(of):
        values = header(made).values
        reserve(values, count)
        header(values).length = count
        source = _read_all(source, header(values).items, count)
    into[0] = made
    return source


@compiled
def decode(key: int) -> None:
    """Rebuild a state in `context.frame`, on an empty arena."""
    context.top, context.alias_count, context.named = context.arena, 0, 0
    _read_all(key + 10, context.frame, Int16s(key + 8)[0])


def scratch(first: Value, second: Value, third: Value) -> Values:
    """Three values in a row, for `encode`."""
    row = Values(allocate(3))
    row[0], row[1], row[2] = first, second, third
    return row


def key_of(table: Table, number: int) -> Words:
    return Words(table.keys + 8 * table.starts[number])


def size_of(key: Words) -> int:
    """In a table, the rest of a key's first word is its number."""
    return key[0] & 0xFFFFFFFF


def digest(key: Words) -> int:
    """Two words at a time, as wyhash takes them. The first word, its size, may be left over."""
    total, salt = 0, 0x2545F4914F6CDD1D
    for i in range(size_of(key) - 1, 0, -2):
        other, salt = machine("select", i > 1, key[i - 1], 0) ^ GOLDEN, salt + GOLDEN
        total += machine("fold_product", machine("load_once", key, i) ^ salt, other)
    return machine("lshr", total * GOLDEN, 1)


def post(role: int, more: int) -> int:
    """Make a message of the key that was just written and `more` words, and give its address."""
    key = Words(context.key)
    message = record_at(Message, key - MESSAGE_BYTES)
    message.size = MESSAGE_BYTES + 8 * (key[0] + more)
    message.role, message.hashed = role, digest(key)
    context.key = Int16s(key + message.size)
    return key - MESSAGE_BYTES


def same_key(a: Words, b: Words) -> bool:
    if size_of(a) != size_of(b):
        return False
    difference = 0
    for i in range(1, size_of(a)):
        difference |= machine("load_once", a, i) ^ b[i]
    return not difference


def home_of(table: Table, hashed: int) -> int:
    """A slot holds the top of a hash, which also says where it belongs, and a key's offset."""
    return machine("lshr", (hashed >> _OFFSET_BITS - 1) * (table.mask + 1), 64 - _OFFSET_BITS)


def key_in(table: Table, slot: int) -> Words:
    return Words(table.keys + 8 * (table.slots[slot] & _OFFSET))


@compiled
def reset(table: Table, size: int) -> None:
    """Give a table `size` empty slots. The first word of `keys` is never used."""
    if table.mask != size - 1:
        release(table.slots)
        table.slots = Words(0)
        table.slots, table.mask = Words(resized(0, 8 * size)), size - 1
    machine("memset", table.slots, 0, 8 * size)
    table.used = max(table.used, 1)


@seldom
def _double(table: Table) -> None:
    old, size = table.slots, table.mask + 1
    table.slots, table.mask = Words(0), 0
    reset(table, 2 * size if old else 64)
    for i in range(size if old else 0):
        if old[i]:
            slot = home_of(table, machine("lshr", old[i], 1))
            while table.slots[slot]:
                slot = (slot + 1) & table.mask
            table.slots[slot] = old[i]
    release(old)


@compiled
def number_of(table: Table, key: Words, hashed: int) -> int:
    """A key's number, which is the table's old count if the key is new."""
    if 8 * table.count >= 5 * table.mask:
        _double(table)
    slot, top = home_of(table, hashed), hashed << 1 & ~_OFFSET
    while entry := table.slots[slot]:
        if entry & ~_OFFSET == top and same_key(key, key_in(table, slot)):
            return key_in(table, slot)[0] >> 32
        slot = (slot + 1) & table.mask
    number = enter(table, key)
    table.slots[slot] = top | table.starts[number]
    return number


@compiled
def enter(table: Table, key: Words) -> int:
    """Number a key without hashing it. Its payload starts at 0."""
    number, words, start = table.count, size_of(key), table.used
    table.keys = Words(grown(table.keys, 8 * (start + words)))
    table.starts = Words(grown(table.starts, 8 * number + 8))
    table.payload = Words(grown(table.payload, 8 * number + 8))
    for i in range(1, words):
        table.keys[start + i] = machine("load_once", key, i)
    table.keys[start] = number << 32 | words
    table.starts[number], table.payload[number] = start, 0
    table.count, table.used = number + 1, start + words
    return number


@compiled
def numbered(table: Table, items: Values, count: int, mode: int) -> int:
    encode(items, count, mode)
    return number_of(table, Words(context.key), digest(Words(context.key)))
