"""Emits low-level code, boxes and unboxes values, and merges the paths that meet."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from oddsmith._frozen import frozen
from oddsmith._host.user_code import UserCode, place
from oddsmith._ir.instructions import Const
from oddsmith._native import layout
from oddsmith._native.compiler.classes import Classes
from oddsmith._native.compiler.code import CONTEXT, NO_SITE, Block, Code, Operand, Slot, Step
from oddsmith._native.compiler.constants import Constants, float_bits
from oddsmith._native.compiler.packs import Origin, Packs
from oddsmith._native.compiler.values import (
    LOST,
    Lost,
    Static,
    Unreachable,
    Unsupported,
    Virtual,
    Word,
    known,
    parts_of,
    same,
)
from oddsmith._native.declined import Declined
from oddsmith._native.layout import ANY, BOOL, FLOAT, INT, MIXED, POINTER, RANGE, TUPLE
from oddsmith._native.runtime import heap
from oddsmith._native.runtime.intrinsics import COMPILED
from oddsmith._rules.symbols import Pool

Line = tuple[str, int]
Variables = dict[Hashable, Static]

RESULT = "$result"
RAW = (INT, BOOL, FLOAT, POINTER)
_UNSTORED = {
    layout.UNIFORM: "random() other than to compare it with a number",
    layout.POOL: "a pool of symbols other than to choose from it",
}
_MOST_STEPS = 150_000
HOLE = Slot(-1, ANY)
"""The operand of a word in a pattern, for which a slot is yet to be made."""


class Site(NamedTuple):
    """A place where code may trap."""

    line: Line | None
    uses: str = ""
    """What native code lacks here, if the compiler knows that."""
    speculative: bool = False
    """Whether the trap only means that a value was wrongly taken for an int."""

    def reason(self, doing: str = "") -> str:
        """Completes "No native code, because ..."."""
        where = place(*self.line) if self.line else "the game"
        doing = f"uses {self.uses}" if self.uses else doing
        return f"{where} {doing or 'raises, overflows 60 bits or does what only Python can'}"


@frozen
class Options:
    exploring: bool = False
    solving: bool = False
    strategy: object = None
    hopeful: bool = False
    """Whether the order of samples and shuffles is assumed never to be read."""
    tallies: bool = False
    clock: Line | None = None
    """The loop to keep out of the state."""
    symmetric: Sequence[Hashable] = ()
    """Labels that are assumed to be interchangeable, so that an even draw of one is a symbol."""
    generic: frozenset[Line | None] | None = frozenset()
    """The lines on which no value is taken for an int, or None for all."""


@dataclass
class Path:
    """A way through the code, up to a block that has not been ended."""

    block: Block
    variables: Variables = field(default_factory=dict)


class Emitter(ABC):
    def __init__(self, user_code: UserCode, options: Options) -> None:
        self.user_code, self.options = user_code, options
        self.classes = Classes(user_code)
        self.constants = Constants(self.classes)
        self.sites: dict[Site, int] = {Site(None): NO_SITE}
        self.line: Line | None = None
        """The innermost line of the user's that is being compiled."""
        self.packs = Packs()
        self.pool: Sequence[Hashable] | None = None
        """The labels of the symbols."""
        self._steps = 0
        self.begin_function(Code(""))

    def begin_function(self, code: Code) -> None:
        self.code, self.block = code, code.entry
        self.cells: Variables = {}
        """The captured variables of every inlined call, on the path that is being compiled."""

    @abstractmethod
    def call(
        self, callee: Static, arguments: Sequence[Static], keywords: Mapping[str, Static]
    ) -> Static: ...

    @abstractmethod
    def python(self, function: Static, *arguments: Static) -> Static:
        """Have Python evaluate a pure function: now if possible, and otherwise at run time."""

    def use(self, function: Callable[..., object], *arguments: Static) -> Static:
        """Call a function of the runtime or the library."""
        return self.call(Const(function), arguments, {})

    def site(self, uses: str = "", speculative: bool = False) -> int:
        return self.sites.setdefault(Site(self.line, uses, speculative), len(self.sites))

    def emit(self, operation: str, *operands: Operand, kind: int = INT, symbol: str = "") -> Slot:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Declined("its code is too long once every call is inlined")
        result = self.code.new_slot(kind)
        self.block.steps.append(Step(operation, result, operands, self.site(), symbol))
        return result

    def effect(self, operation: str, *operands: Operand, site: int | None = None) -> None:
        site = self.site() if site is None else site
        self.block.steps.append(Step(operation, None, operands, site))

    def move(self, slot: Slot, word: Operand) -> None:
        self.block.steps.append(Step("copy", slot, (word,), NO_SITE))

    def end(self, operation: str, *operands: Operand, to: tuple[Block, ...] = ()) -> None:
        self.effect(operation, *operands)
        self.block.successors = to

    def trap(self, uses: str = "") -> None:
        self.effect("trap", site=self.site(uses))

    def read(self, name: str) -> Slot:
        """A field of the context."""
        return self.emit("load_field", CONTEXT, layout.place_of(name))

    def write(self, name: str, word: Operand) -> None:
        self.effect("store_field", CONTEXT, layout.place_of(name), word)

    def constant(self, value: object, origin: Origin | None = None) -> Static:
        self.packs.note_use(value, origin)
        if type(value) is Pool:
            return self._pool(value)
        if type(value) is range and max(map(abs, ends := _ends(value))) < 2**60:
            return Virtual(RANGE, tuple(map(Const, ends)))
        return Const(value)

    def _pool(self, pool: Pool) -> Static:
        if not self.options.exploring:
            return self.constant(pool.labels)
        self.pool = pool.labels if self.pool is None else self.pool
        if self.pool != pool.labels or self.options.symmetric:
            raise Unsupported("two different pools of symbols")
        return Virtual(layout.POOL, (Const(len(pool)),))

    def word_of(self, kind: int, operand: Operand, cls: type | None = None) -> Word:
        """A list that may be shuffled lazily can change its kind at any time."""
        return Word(MIXED if kind == layout.LIST and self.options.hopeful else kind, operand, cls)

    def kind_of(self, value: Static) -> int:
        if isinstance(value, Const):
            return self.constants.kind_of(value.value)
        if isinstance(value, Lost):
            raise Unsupported("a variable that holds different functions or iterators by turns")
        return value.kind

    def class_of(self, value: Static) -> type | None:
        if isinstance(value, Const):
            return type(value.value) if type(value.value) in self.classes.known else None
        return None if isinstance(value, Lost) else value.cls

    def raw(self, value: Static) -> Operand:
        """The bits of a number."""
        if isinstance(value, Word):
            return value.operand
        number = known(value)
        assert isinstance(number, int | float)
        return float_bits(number) if isinstance(number, float) else int(number)

    def box(self, value: Static) -> Operand:
        """A value's tagged word."""
        kind = self.kind_of(value)
        if isinstance(value, Const):
            return self.constants.word(value.value)
        if isinstance(value, Word):
            if kind == FLOAT:
                symbol = COMPILED[heap.new_float]  # type: ignore[index]
                return self.emit("pure call", value.operand, kind=ANY, symbol=symbol)
            if kind == BOOL:
                return self.emit("select", value.operand, 8 + BOOL, BOOL, kind=ANY)
            return self.emit("mul?", value.operand, 8, kind=ANY) if kind in RAW else value.operand
        assert isinstance(value, Virtual)
        if kind == RANGE:
            if all(isinstance(part, Const) for part in value.parts):
                return self.constants.word(known(value))
            return self.box(self.python(Const(range), *value.parts))
        if kind != TUPLE:
            raise Unsupported(_UNSTORED.get(kind, "a function, an iterator or a view as a value"))
        return self.built(self.classes[value.cls].form if value.cls else TUPLE, value.parts)

    def built(self, form: int, items: Sequence[Static], spare: int = 0) -> Slot:
        """A new sequence on the heap."""
        words = list(map(self.box, items))
        symbol = COMPILED[heap.new]  # type: ignore[index]
        made = self.emit("call", form, len(words) + spare, kind=ANY, symbol=symbol)
        head = self.emit("sub", made, layout.HEAP)
        self.effect("store_header", head, 1, len(words))
        for index, word in enumerate(words, layout.SEQUENCE_WORDS):
            self.effect("store_int64", head, index, word)
        return made

    def unbox(self, word: Operand, kind: int, cls: type | None = None) -> Word:
        """A tagged word whose kind is known."""
        if kind == FLOAT:
            word = self.emit("load_int64", self.emit("sub", word, FLOAT), 0, kind=FLOAT)
        elif kind in RAW:
            word = self.emit("ashr", word, 3)
        return self.word_of(kind, word, cls)

    # Merging

    def join(self, a: Static, b: Static) -> Static:
        """The pattern that covers both: what they share, with holes where they differ."""
        if same(a, b):
            return a
        x, y = parts_of(a), parts_of(b)
        if x and y and (x.kind, x.cls, len(x.parts)) == (y.kind, y.cls, len(y.parts)):
            return replace(x, parts=tuple(map(self.join, x.parts, y.parts)))
        try:
            kinds = {self._stored_kind(a), self._stored_kind(b)}
        except Unsupported:
            return LOST
        if len(kinds) == 1 and self.class_of(a) is self.class_of(b):
            return self.word_of(kinds.pop(), HOLE, self.class_of(a))
        if POINTER in kinds:
            return Word(INT, HOLE)
        return Word(MIXED if kinds & {FLOAT, MIXED, layout.FOREIGN} else ANY, HOLE)

    def _stored_kind(self, value: Static) -> int:
        kind = self.kind_of(value)
        if isinstance(value, Virtual):
            if kind not in (TUPLE, RANGE):
                raise Unsupported
            for part in value.parts:
                self._stored_kind(part)
        elif isinstance(value, Const) and kind not in RAW:
            self.constants.word(value.value)
        return layout.FOREIGN if kind == RANGE else kind

    def instantiate(self, pattern: Static) -> Static:
        if isinstance(pattern, Word) and pattern.operand is HOLE:
            return replace(pattern, operand=self.code.new_slot(pattern.kind))
        if isinstance(pattern, Virtual):
            return replace(pattern, parts=tuple(map(self.instantiate, pattern.parts)))
        return pattern

    def _moves(
        self, pattern: Static, target: Static, value: Static
    ) -> Iterator[tuple[Slot, Operand]]:
        if isinstance(pattern, Word) and pattern.operand is HOLE:
            assert isinstance(target, Word) and isinstance(target.operand, Slot)
            word = self.raw(value) if pattern.kind in RAW else self.box(value)
            yield target.operand, self.emit("copy", word)
        elif isinstance(pattern, Virtual) and pattern is not value:
            whole = parts_of(value)
            assert isinstance(target, Virtual) and whole
            for parts in zip(pattern.parts, target.parts, whole.parts):
                yield from self._moves(*parts)

    def lead(self, path: Path, patterns: Variables, merged: Path) -> None:
        """End a path by moving its values into the slots of `merged`, all at once."""
        self.block = path.block
        try:
            moves = [
                move
                for name, pattern in patterns.items()
                for move in self._moves(pattern, merged.variables[name], path.variables[name])
            ]
        except Unsupported as problem:
            return self.trap(str(problem))
        except Unreachable:
            return None
        for slot, word in moves:
            self.move(slot, word)
        return self.end("jump", to=(merged.block,))

    def merge(self, paths: Sequence[Path]) -> Path:
        if len(paths) == 1:
            return paths[0]
        shared, differing = dict(paths[0].variables), set()
        for path in paths[1:]:
            for name, value in list(shared.items()):
                other = path.variables.get(name)
                if other is None:
                    del shared[name]
                elif other is not value:
                    shared[name] = self.join(value, other)
                    differing.add(name)
        patterns = {name: shared[name] for name in shared if name in differing}
        shared |= {name: self.instantiate(pattern) for name, pattern in patterns.items()}
        merged = Path(self.code.new_block(), shared)
        for path in paths:
            self.lead(path, patterns, merged)
        return merged

    def fork(self, condition: Operand) -> tuple[Block, Block]:
        ways = self.code.new_block(), self.code.new_block()
        self.end("branch", condition, to=ways)
        return ways

    def either(
        self, condition: Operand, then: Callable[[], Static], otherwise: Callable[[], Static]
    ) -> Static:
        cells, paths = self.cells, []
        for block, compile_branch in zip(self.fork(condition), (then, otherwise)):
            self.block, self.cells = block, dict(cells)
            try:
                result = compile_branch()
                paths.append(Path(self.block, self.cells | {RESULT: result}))
            except Unsupported as problem:
                self.trap(str(problem))
            except Unreachable:
                pass
        return self.result_of(paths)

    def result_of(self, paths: Sequence[Path]) -> Static:
        """Go on from where these paths meet, each of which holds a RESULT and the cells."""
        if not paths:
            raise Unreachable
        merged = self.merge(paths)
        self.block, self.cells = merged.block, merged.variables
        return self.cells.pop(RESULT)


def _ends(numbers: range) -> tuple[int, int, int]:
    return numbers.start, numbers.stop, numbers.step
