"""Compiles a whole game to one function, which for a search can stop and resume.

At a stop, the live slots are written to `context.saved` after the number of the site. The function
begins by reading those of `context.frame` back.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from oddsmith._frozen import frozen
from oddsmith._host.user_code import UserCode
from oddsmith._ir.instructions import NONE, Const, Instruction, Loop, Op
from oddsmith._model.report import interchangeable
from oddsmith._native import layout
from oddsmith._native.compiler.code import Block, Code, Slot, reachable
from oddsmith._native.compiler.control import Frame
from oddsmith._native.compiler.emitter import Line, Options
from oddsmith._native.compiler.operators import WHOLE
from oddsmith._native.compiler.specialiser import Specialiser
from oddsmith._native.compiler.tallies import Counters, Form, counters_of
from oddsmith._native.compiler.values import Static, Unsupported, Virtual, Word, known
from oddsmith._native.declined import Declined
from oddsmith._native.layout import ANY, ENTRY, HEAD, INT, PLAIN, READING
from oddsmith._native.library import draws, folds
from oddsmith._native.library.registry import RNG
from oddsmith._native.runtime import intrinsics
from oddsmith._results.strategy import BestStrategy
from oddsmith._rules.signature import Call

SYMBOL = "rules"
BEFORE, INSIDE, AFTER = range(3)
"""Where a stop lies, seen from the clock's loop."""


@frozen
class Stop:
    role: int
    where: int
    line: Line | None
    cursors: tuple[tuple[Slot, Slot], ...] = ()
    """The sequence and the place of each iterator."""


class Rules(Specialiser):
    """After `compile`, this also describes what was compiled."""

    def __init__(self, user_code: UserCode, options: Options) -> None:
        super().__init__(user_code, options)
        self.intrinsics |= {
            intrinsics.stop: lambda: self._stop(PLAIN),
            intrinsics.own_slot: self._own_slot,
            intrinsics.cursor: self._cursor,
            intrinsics.is_symmetric: self._is_symmetric,
            intrinsics.note: self._note,
            intrinsics.strategy: self._strategy,
            intrinsics.solving: lambda: Const(options.solving),
        }
        self.events = Counter[object]()
        self.stops = [Stop(PLAIN, AFTER, None), Stop(PLAIN, BEFORE, None)]
        """By site: ENDED, START, and the rules' own."""
        self.counters = Counters()
        self.forms: list[Form] = []
        self.passes: dict[Line, int] = {}
        """The counted loops that could be the clock, and how long each is."""
        self.drawing: set[Line] = set()
        self.draws_after_reading = False
        self._clock: Loop | None = None
        self._pending: dict[Block, Stop] = {}
        self._cursors: dict[tuple[object, ...], None] = {}
        """Pairs of cells."""
        self._top: Frame | None = None
        self._best_move = lambda *position: options.strategy(*position)  # type: ignore[operator]

    def compile(self, call: Call) -> None:
        code = Code(SYMBOL)
        dispatch, code.entry = code.entry, code.new_block()
        self.define(code, lambda: self._play(call))
        blocks = code.analyse()
        if not any(block.steps[-1].operation == "return" for block in blocks):
            raise Declined(self._obstacle(blocks))
        if self.options.exploring:
            self._cut(code, blocks, dispatch)
        self.define_waiting()
        self.classes.check_uses()
        defaults = map(self.classes.defaults, self.classes.known)
        self.packs.check([call.game, self.options.strategy, *defaults])

    @property
    def renames(self) -> bool:
        return bool(self.options.symmetric and self.pool)

    @property
    def notes(self) -> list[str]:
        return [interchangeable(self.options.symmetric)] if self.renames else []

    def _obstacle(self, blocks: list[Block]) -> str:
        sites = list(self.sites)
        traps = [sites[b.steps[-1].site] for b in blocks if b.steps[-1].operation == "trap"]
        named = [site for site in traps if site.uses] or traps
        return named[0].reason() if named else "no play ever ends"

    def _play(self, call: Call) -> Static:
        params = {name: self.constant(value) for name, value in call.params.items()}
        if code := getattr(call.game, "__code__", None):
            self.line = code.co_filename, code.co_firstlineno
        if self.options.exploring:
            self.write("ripe", layout.RIPE)
        word = self.box(self.call(Const(call.game), [Const(RNG)] * call.takes_rng, params))
        self._save([layout.ENDED << 3, word] if self.options.exploring else [word])
        return NONE

    def _save(self, words: list[Slot | int]) -> None:
        saved = self.read("saved")
        for place, word in enumerate(words):
            self.effect("store_int64", saved, place, word)
        self.write("saved_count", len(words))

    def _note(self, event: Const) -> Static:
        self.events[event.value] += 1
        self.effects += 1
        if self._top in self.frames and self._top and self._top.block.loops:
            self.drawing.add(self._top.block.loops[0].span[:2])
        return Const(self.events[event.value])

    def _is_symmetric(self, population: Static) -> Static:
        labels, items = self.options.symmetric, known(population)
        if not labels or not isinstance(items, range | str | tuple | list):
            return Const(False)
        if type(items) is type(labels) is range:
            alike = items == labels
        else:
            plain = len(items) == len(labels) and all(type(each) in (int, str) for each in items)
            alike = plain and set(items) == set(labels)
        self.pool = labels if alike else self.pool
        return Const(alike)

    def _strategy(self) -> Static:
        """The user's own is compiled. A table of best play is looked up by Python."""
        strategy = self.options.strategy
        if not isinstance(strategy, BestStrategy):
            return Const(strategy)
        return Virtual(layout.BOUND, (Const(intrinsics.python), Const(self._best_move)))

    # Stops

    def _own_slot(self, value: Static) -> Static:
        if isinstance(value, Word) and isinstance(value.operand, Slot):
            return replace(value, operand=self.emit("copy", value.operand, kind=ANY))
        return value

    def _cursor(self, closure: Virtual) -> Static:
        self._cursors[tuple(map(known, closure.parts[3:]))] = None
        return NONE

    def _open_cursors(self) -> Iterator[tuple[Slot, Slot]]:
        for cells in self._cursors:
            items, place = (getattr(self.cells.get(cell), "operand", None) for cell in cells)
            if isinstance(items, Slot) and isinstance(place, Slot):
                yield items, place

    def _stop(self, role: int) -> Static:
        if self.code.symbol != SYMBOL:  # A real call has no state that could be saved.
            return NONE
        where, top = BEFORE, self._top
        if top and self._clock and top.block.number >= self._clock.number:
            where = INSIDE if self._clock in top.block.loops else AFTER
        self._pending[self.block] = Stop(role, where, self.line, tuple(self._open_cursors()))
        after = self.code.new_block()
        self.end("stop", to=(after,))
        self.block = after
        return NONE

    def _cut(self, code: Code, blocks: list[Block], dispatch: Block) -> None:
        """Turn each stop into a return, and let the function start by going to where one was."""
        entries, stopping = [code.entry, code.entry], [b for b in blocks if b in self._pending]
        for block in stopping:
            if self._pending[block].role == READING:
                later = (self._pending.get(each) for each in reachable(block.successors[0]))
                self.draws_after_reading |= any(s and s.role != READING for s in later)
        for block in stopping:
            stop, (after,) = self._pending[block], block.successors
            slots = [slot for slot in code.slots if after.live >> slot.number & 1]
            last = [slot for pair in stop.cursors if set(slots) >= set(pair) for slot in pair]
            slots = [slot for slot in slots if slot not in last] + last
            if len(slots) >= layout.MOST_SLOTS:
                raise Declined("it has too many variables")
            self.block, self.line = block, stop.line
            del block.steps[-1]
            words = [self.box(Word(_saved_kind(slot), slot)) for slot in slots]
            self._save([len(self.stops) << 3, *words])
            self.write("cursors", len(last) // 2)
            self.end("return", 0)
            self.stops.append(stop)
            entries.append(self._resume(slots, after))
        self.block = code.entry = dispatch
        site = self.emit("ashr", self.emit("load_int64", self.read("frame"), 0), 3)
        self.end("switch", site, to=tuple(entries))

    def _resume(self, slots: list[Slot], after: Block) -> Block:
        self.block = start = self.code.new_block()
        frame = self.read("frame")
        for place, slot in enumerate(slots, 1):
            word = self.unbox(self.emit("load_int64", frame, place), _saved_kind(slot)).operand
            self.move(slot, word)
        self.end("jump", to=(after,))
        return start

    # Tallies and the clock, which only the game's own function has

    def execute(self, frame: Frame, instruction: Instruction) -> None:
        if self._top is None and self.options.exploring:
            self._top = frame
            if self.options.tallies and frame.is_users:
                self.counters = counters_of(frame.body.function)
        counters = self.counters
        if frame is not self._top or not counters.names:
            return super().execute(frame, instruction)
        if instruction in counters.additions:
            return self._count(frame, instruction, *counters.additions[instruction])
        if instruction in counters.skipped:
            return None
        if (form := counters.form_of(instruction)) is None:
            return super().execute(frame, instruction)
        if instruction in counters.returns:
            marker = layout.TALLY + 8 * self._tally(form)
            frame.registers[instruction.target] = Word(layout.MARKER, marker)
        else:
            frame.registers[instruction.target] = self._read(form)
        return None

    def operands(self, frame: Frame, instruction: Instruction) -> list[Static]:
        found = Specialiser.operands(self, frame, instruction)
        for place, operand in enumerate(instruction.operands if frame is self._top else ()):
            if operand in self.counters.names:
                found[place] = self._read(self.counters.unit(str(operand)))
        return found

    def _count(self, frame: Frame, instruction: Instruction, counter: int, sign: int) -> None:
        self.line = frame.code.co_filename, instruction.line
        amount = self.operands(frame, replace(instruction, operands=instruction.operands[-1:]))[0]
        starts = Const(instruction.op is Op.MOVE)
        self.use(folds.count, Const(counter), Const(sign), amount, starts)

    def _tally(self, form: Form) -> int:
        if form not in self.forms:
            if len(self.forms) == layout.MOST_TALLIES:
                raise Unsupported("too many tallies")
            self.forms.append(form)
        return self.forms.index(form)

    def _read(self, form: Form) -> Static:
        """The first reading ends the search's run. It is resumed for each value of the tallies."""
        self.either(self.read("reading"), lambda: NONE, lambda: self._stop(READING))
        return Word(INT, self.emit("load_int64", self.read("tallies"), self._tally(form)))

    def _enter_(self, frame: Frame, loop: Const, iterable: Static) -> Static | None:
        assert isinstance(loop.value, Loop)
        line, numbers = loop.value.span[:2], known(iterable)
        outermost = frame is self._top and not frame.block.loops
        if outermost and loop.value.counted and type(numbers) is range:
            self.passes[line] = len(numbers)
            if line == self.options.clock and self._clock is None:
                self._stop(ENTRY)
                self._clock = loop.value
                return self.use(draws.clock)
        return super()._enter_(frame, loop, iterable)

    def _head_(self, frame: Frame, loop: Const) -> None:
        if loop.value is self._clock and frame is self._top:
            self._stop(HEAD)
        super()._head_(frame, loop)


def _saved_kind(slot: Slot) -> int:
    return layout.FLOAT if slot.kind == layout.FLOAT else INT if slot.kind in WHOLE else ANY
