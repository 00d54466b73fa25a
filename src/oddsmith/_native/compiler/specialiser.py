"""Compiles each instruction of the IR, and the runtime's intrinsics."""

import builtins
import operator
import types
from collections.abc import Callable
from functools import partial

from oddsmith._host.user_code import UserCode
from oddsmith._ir.instructions import NONE, UNBOUND, Const, Instruction, Loop, Op
from oddsmith._native import layout
from oddsmith._native.compiler.calls import Calls
from oddsmith._native.compiler.code import CONTEXT
from oddsmith._native.compiler.control import Frame
from oddsmith._native.compiler.emitter import Options
from oddsmith._native.compiler.operators import COMPARISONS
from oddsmith._native.compiler.values import (
    LOST,
    UNKNOWN,
    Cell,
    Static,
    Unreachable,
    Unsupported,
    Virtual,
    Word,
    is_immutable,
    is_plain,
    known,
)
from oddsmith._native.layout import BOOL, CONSTANT_LIST, FLOAT, INT, ITERATOR, LIST, POINTER, TUPLE
from oddsmith._native.library import folds, items, iteration, registry
from oddsmith._native.runtime import heap, intrinsics, tables

_ONLY_READ = (Op.ITEM, Op.ENTER, Op.TRAVERSE)
_CHANGING = (Op.SET_ITEM, Op.SET_ATTRIBUTE, Op.SET_CELL)
_PLAIN = (int, types.FunctionType)
_MORE, _ITEM, _CLOSE, _UNORDERED, _EFFECTS, _LOST = range(6)
"""The parts of an iterator. Only a traversal has the last two: the count of effects at its start,
and what the rounding in its sum has lost."""


class Specialiser(Calls):
    def __init__(self, user_code: UserCode, options: Options) -> None:
        super().__init__(user_code, options)
        self.intrinsics = self.special_functions() | self._intrinsics()
        self._handlers: dict[str, Callable[..., Static | None]] = {
            op.name: handler
            for op in Op
            if (handler := getattr(self, f"_{op.name.lower()}_", None))
        }

    def execute(self, frame: Frame, instruction: Instruction) -> None:
        op, target = instruction.op, instruction.target
        if (handler := self._handlers.get(op._name_)) is None:
            raise Unsupported({Op.RAISE: "an exception"}.get(op, "a statement that needs Python"))
        operands = self.operands(frame, instruction)
        for each in operands:
            if type(each) is Virtual and each.kind == CONSTANT_LIST:
                operands = self._with_lists(instruction, operands)
                break
        if frame.is_users and op in _CHANGING:
            self.effects += 1
        result = handler(frame, *operands)
        if target is not None and result is not None:
            frame.registers[target] = result

    def operands(self, frame: Frame, instruction: Instruction) -> list[Static]:
        held = frame.registers
        return [held.get(x, LOST) if isinstance(x, str) else x for x in instruction.operands]

    def _with_lists(self, instruction: Instruction, operands: list[Static]) -> list[Static]:
        """Build any lists of constants, unless the instruction only reads them."""
        op, callee = instruction.op, known(operands[0])
        reads = op is Op.CALL and (registry.stand_in_for(callee) or callee) in registry.READING
        if op is Op.BINARY:
            reads = callee in (*COMPARISONS, operator.add, operator.mul)
        found = []
        for each in operands:
            if isinstance(each, Virtual) and each.kind == CONSTANT_LIST:
                each = each.parts[0] if reads or op in _ONLY_READ else self._copy(each.parts[0])
            found.append(each)
        return found

    def _copy(self, constant: Static) -> Static:
        return self.retyped(self.use(heap.copied, Const(LIST), constant), LIST)

    def _constant_list(self, frame: Frame, constants: list[object]) -> Static:
        assert isinstance(frame.instruction, Instruction)
        target = frame.instruction.target or ""
        if target.startswith("$") and frame.body.reads[target] == 1:
            return Virtual(CONSTANT_LIST, (Const(constants),))
        return self._copy(Const(constants))

    # Variables

    def _move_(self, frame: Frame, value: Static) -> Static:
        return value

    def _check_(self, frame: Frame, value: Static, name: Static) -> None:
        unbound = self.identity(value, UNBOUND)
        self._require(self.negation(unbound))

    def _global_(self, frame: Frame, name: Const) -> Static:
        value = frame.namespace.get(str(name.value), UNKNOWN)
        if value is UNKNOWN and (value := vars(builtins).get(str(name.value), value)) is UNKNOWN:
            raise Unsupported(f"the undefined name {name.value}")
        if value is intrinsics.context:
            return Word(POINTER, CONTEXT, layout.Context)
        if type(value) in _PLAIN:
            return Const(value)
        return self.constant(value, (frame.code, str(name.value)))

    def _new_cell_(self, frame: Frame, contents: Static) -> Static:
        assert isinstance(frame.instruction, Instruction)
        cell = Cell(frame.path, frame.instruction.target or "")
        self.cells[cell] = contents
        return Const(cell)

    def _cell_(self, frame: Frame, cell: Static, name: Static) -> Static:
        held = known(cell)
        if isinstance(held, types.CellType):
            try:
                return self.constant(held.cell_contents)
            except ValueError:
                raise Unsupported("a variable that has no value") from None
        value = self.cells.get(held, LOST)
        if frame.is_users:
            self._check_(frame, value, name)
        return value

    def _set_cell_(self, frame: Frame, cell: Static, value: Static) -> None:
        if known(cell) not in list(self.cells):
            raise Unsupported("a variable that outlives a play, which it changes")
        self.cells[known(cell)] = value

    def _set_global_(self, frame: Frame, name: Const, value: Static) -> None:
        raise Unsupported(f"the global {name.value}, which it changes")

    def _function_(
        self, frame: Frame, code: Static, defaults: Static, named: Static, _: Static, *cells: Static
    ) -> Static:
        if known(named) is not None:
            raise Unsupported("keyword-only defaults in a nested function")
        return Virtual(layout.CLOSURE, (code, Const(frame.namespace), defaults, *cells))

    # Expressions

    def _binary_(self, frame: Frame, operation: Const, a: Static, b: Static) -> Static:
        assert callable(operation.value)
        if operation.value in (operator.add, operator.mul) and list in map(
            type, map(known, (a, b))
        ):
            result = self.folded(operation.value, a, b)
            if type(result) is list and all(map(is_immutable, result)):
                return self._constant_list(frame, result)
        if all(isinstance(known(each), type | None) for each in (a, b)):
            if operation.value is operator.or_:  # As in an annotation, `int | None`.
                return Const(self.evaluated(operator.or_, (a, b)))
        return self.binary(operation.value, a, b)

    def _unary_(self, frame: Frame, operation: Const, value: Static) -> Static:
        assert callable(operation.value)
        return self.unary(operation.value, value)

    def _not_(self, frame: Frame, value: Static) -> Static:
        return self.negation(self.truth(value))

    def _is_(self, frame: Frame, a: Static, b: Static) -> Static:
        return self.identity(a, b)

    def _attribute_(self, frame: Frame, owner: Static, name: Const) -> Static:
        assert isinstance(frame.instruction, Instruction)
        return self.attribute(
            owner, str(name.value), frame.instruction.target in frame.body.callees
        )

    def _set_attribute_(self, frame: Frame, owner: Static, name: Const, value: Static) -> None:
        self.set_attribute(owner, str(name.value), value)

    def _item_(self, frame: Frame, container: Static, key: Static) -> Static:
        return self.item(container, key)

    def _set_item_(self, frame: Frame, container: Static, key: Static, value: Static) -> None:
        self.set_item(container, key, value)

    def _slice_(self, frame: Frame, *parts: Static) -> Static:
        return Virtual(layout.SLICE, parts)

    def _tuple_(self, frame: Frame, *parts: Static) -> Static:
        if all(isinstance(part, Const) for part in parts):
            return Const(tuple(map(known, parts)))
        return Virtual(TUPLE, parts)

    def _list_(self, frame: Frame, *parts: Static) -> Static:
        if parts and all(isinstance(part, Const) and is_immutable(part.value) for part in parts):
            return self._constant_list(frame, list(map(known, parts)))
        return self.word_of(LIST, self.built(LIST, parts, 2 if parts else 12))

    def _append_(self, frame: Frame, made: Static, item: Static) -> None:
        self.use(heap.push, made, item)

    def _add_(self, frame: Frame, made: Static, item: Static, iterator: Static) -> None:
        self.use(tables.include, made, item)

    def _unpack_(self, frame: Frame, value: Static, count: Const, star: Const) -> Static:
        if star.value is not None:
            return self.use(iteration.unpacked_around, value, count, star)
        if self.kind_of(value) == TUPLE and not isinstance(value, Word):
            value = Virtual(TUPLE, tuple(self.items_of(self._plain_tuple(value))))
            if len(value.parts) != count.value:
                raise Unsupported("an unpacking of the wrong length")
            return value
        return self.use(iteration.unpacked, value, count)

    def _plain_tuple(self, value: Static) -> Static:
        constant = known(value)
        return Const(tuple(constant)) if isinstance(constant, tuple) else value

    def _part_(self, frame: Frame, sequence: Static, place: Static) -> Static:
        if isinstance(sequence, Virtual):
            return self.item(sequence, place)
        return self.use(heap.load, sequence, place)

    def _format_(self, frame: Frame, value: Static, convert: Static, *rest: Static) -> Static:
        if known(convert) is not None:
            value = self.python(convert, value)
        return self.python(Const(format), value, rest[0])

    def _join_(self, frame: Frame, *parts: Static) -> Static:
        text: Static = Const("")
        for part in parts:
            text = self.python(Const(operator.add), text, part)
        return text

    def _call_(self, frame: Frame, callee: Static, names: Const, *given: Static) -> Static:
        assert isinstance(frame.instruction, Instruction) and isinstance(names.value, tuple)
        if frame.instruction.target in frame.body.annotations:
            return NONE
        count = len(given) - len(names.value)
        return self.call(callee, given[:count], dict(zip(names.value, given[count:])))

    # Loops

    def _pure_(self, frame: Frame, *_: Static) -> Static:
        return NONE

    _map_ = _reroll_ = _pure_

    def _traverse_(self, frame: Frame, iterable: Static, loop: Const, draws: Static) -> Static:
        if isinstance(loop.value, Loop) and not loop.value.commutes:
            return iterable
        iterator = self.use(iteration.traverse, iterable)
        assert isinstance(iterator, Virtual)
        lost = self.use(folds.compensation) if folds.COMPENSATED else NONE
        return Virtual(ITERATOR, (*iterator.parts[:_EFFECTS], Const(self.effects), lost))

    def _orderless_(self, frame: Frame, iterator: Static) -> Static:
        assert isinstance(iterator, Virtual)
        return iterator.parts[_UNORDERED]

    def _commutes_(self, frame: Frame, iterator: Static, *numbers: Static) -> None:
        for number in numbers:
            self.use(folds.require_whole, self._orderless_(frame, iterator), number)

    def _fold_(
        self,
        frame: Frame,
        fold: Const,
        total: Static,
        item: Static,
        iterator: Static,
        *rest: Static,
    ) -> Static:
        unordered, listed = self._orderless_(frame, iterator), rest[1]
        if fold.value is sum:
            if known(unordered) is not False:
                self.use(folds.require_whole, unordered, item)
            return self.use(folds.add, total, item, _lost_by(iterator))
        if known(unordered) is not False or known(listed):
            self.use(folds.check_item, fold, item, unordered, listed)
        return self.use(folds.STEPS[fold.value], total, item)

    def _finish_(self, frame: Frame, iterator: Static, result: Static, is_new: Const) -> Static:
        assert isinstance(iterator, Virtual)
        unordered = iterator.parts[_UNORDERED]
        if len(iterator.parts) > _EFFECTS and known(iterator.parts[_EFFECTS]) != self.effects:
            self._require(self.negation(unordered))
        elif is_new.value and self.kind_of(result) != layout.SET and known(unordered) is not False:
            return self.use(folds.in_no_order, result, unordered)
        lost = _lost_by(iterator)
        return (
            result
            if is_new.value or known(lost) is None
            else self.use(folds.finished, result, lost)
        )

    def _foreign_(self, frame: Frame, *_: Static) -> None:
        raise Unsupported("an import, a class, a pattern or an exception")

    def _enter_(self, frame: Frame, loop: Const, iterable: Static) -> Static | None:
        assert isinstance(loop.value, Loop)
        return self.use(iteration.iterate, iterable) if loop.value.iterator else None

    def _head_(self, frame: Frame, loop: Const) -> None:
        if frame.checked:
            self.use(items.tick, Const(isinstance(loop.value, Loop) and loop.value.lists))
        self._jump_(frame)

    def _next_(self, frame: Frame, iterator: Static) -> None:
        if not isinstance(iterator, Virtual):
            raise Unsupported("a loop over one of several iterators")
        assert isinstance(frame.instruction, Instruction)
        target, (body, done) = frame.instruction.target, frame.block.successors

        def take() -> None:
            frame.registers[target] = self.call(iterator.parts[_ITEM], [], {})
            self.arrive(frame, body)

        def close() -> None:
            self.call(iterator.parts[_CLOSE], [], {})
            self.arrive(frame, done)

        self.both_ways(self.call(iterator.parts[_MORE], [], {}), take, close)

    # Control

    def both_ways(self, test: Static, yes: Callable[[], None], no: Callable[[], None]) -> None:
        test = self.truth(test)
        if isinstance(test, Const):
            return yes() if test.value else no()
        cells = self.cells
        for block, follow in zip(self.fork(self.raw(test)), (yes, no)):
            self.block, self.cells = block, dict(cells)
            try:
                follow()
            except Unsupported as problem:
                self.trap(str(problem))
            except Unreachable:
                pass

    def _jump_(self, frame: Frame) -> None:
        self.arrive(frame, frame.block.successors[0])

    def _branch_(self, frame: Frame, test: Static) -> None:
        yes, no = frame.block.successors
        self.both_ways(test, lambda: self.arrive(frame, yes), lambda: self.arrive(frame, no))

    def _return_(self, frame: Frame, result: Static) -> None:
        self.leave(frame, result)

    def _yield_(self, frame: Frame, item: Static) -> None:
        assert frame.consume
        enough = frame.consume(item)
        self.both_ways(enough, lambda: self.leave(frame, NONE), lambda: self._jump_(frame))

    # Intrinsics

    def _intrinsics(self) -> dict[object, Callable[..., Static]]:
        return {
            intrinsics.kind: self._kind,
            intrinsics.sure_kind: lambda value: Const(self.kind_of(value)),
            intrinsics.typed: self._typed,
            intrinsics.is_constant: lambda value: Const(known(value) is not UNKNOWN),
            intrinsics.is_plain: lambda value: Const(is_plain(known(value))),
            intrinsics.bits: self._bits,
            intrinsics.value_of: partial(self._cast, layout.ANY),
            intrinsics.header: self._header,
            intrinsics.record_at: lambda cls, address: Word(POINTER, self.raw(address), cls.value),
            intrinsics.virtual: lambda kind, *parts: Virtual(kind.value, parts),
            intrinsics.part: lambda whole, place: whole.parts[place.value],
            intrinsics.require: self._require,
            intrinsics.speculate: self.speculate,
            intrinsics.fail: self._fail,
            intrinsics.unsupported: self._unsupported,
            intrinsics.python: self.python,
            intrinsics.machine: self._machine,
            intrinsics.float_of: partial(self._cast, FLOAT),
            intrinsics.as_index: self.whole,
            intrinsics.exploring: lambda: Const(self.options.exploring),
            intrinsics.hopeful: lambda: Const(self.options.hopeful),
            intrinsics.drain: self.drain,
            intrinsics.printing: self._printing,
        }

    def _kind(self, value: Static) -> Static:
        if (kind := self.kind_of(value)) >= 0:
            return Const(kind)
        word = self.box(value)
        tag = self.emit("and", word, 7)
        on_heap = self.emit("eq", tag, layout.HEAP)
        # Any other value reads the context instead, which spares a branch.
        address = self.emit("select", on_heap, self.emit("sub", word, layout.HEAP), CONTEXT)
        form = self.emit("and", self.emit("load_header", address, 0), layout.KIND)
        return Word(INT, self.emit("select", on_heap, form, tag))

    def _typed(self, value: Static, kind: Const) -> Static:
        assert isinstance(kind.value, int)
        if self.kind_of(value) == kind.value and not isinstance(value, Virtual):
            return value
        return self.retyped(value, kind.value)

    def _bits(self, value: Static) -> Static:
        word = self.box(value)
        return Const(word) if isinstance(word, int) else Word(INT, word)

    def _cast(self, kind: int, word: Static) -> Static:
        return Word(kind, self.emit("copy", self.raw(word), kind=kind))

    def _header(self, value: Static) -> Static:
        return Word(POINTER, self.emit("sub", self.box(value), layout.HEAP), layout.Header)

    def _require(self, condition: Static) -> Static:
        condition = self.truth(condition)
        if not isinstance(condition, Const):
            self.effect("guard", self.raw(condition))
        elif not condition.value:
            raise Unsupported
        return NONE

    def _fail(self, fault: Static) -> Static:
        self.write("fault", self.raw(fault))
        self.trap()
        raise Unreachable

    def _unsupported(self, what: Const) -> Static:
        raise Unsupported(what.value)

    def _machine(self, operation: Const, *operands: Static) -> Static:
        name, words = str(operation.value), list(map(self.raw, operands))
        if name.startswith(("store", "mem", "free", "prefetch")):
            self.effect(name, *words)
            return NONE
        return Word(BOOL if name in ("ule", "ult") else INT, self.emit(name, *words))

    def _printing(self) -> Static:
        self.classes.printed = True
        return NONE


def _lost_by(iterator: Static) -> Static:
    assert isinstance(iterator, Virtual)
    return iterator.parts[_LOST] if len(iterator.parts) > _LOST else NONE
