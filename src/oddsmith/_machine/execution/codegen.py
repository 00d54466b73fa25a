"""Translates a function's IR to Python that can stop at a point, and be resumed there.

The blocks become a chain of `if b == number` tests, with a `while` around those of each loop.
Operations on plain values are done in line, and all others by the names in `runtime.NAMES`.
"""

import itertools
import operator as ops
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import CodeType
from typing import cast

from oddsmith._frozen import frozen
from oddsmith._ir.counters import growing, tail_after
from oddsmith._ir.flow import contents, edges, is_kept, is_listed, live_after, store_indexes
from oddsmith._ir.instructions import (
    GENERATOR,
    NONE,
    UNBOUND,
    Block,
    Const,
    Function,
    Instruction,
    Loop,
    Op,
    Operand,
    Register,
    Span,
    shown,
)
from oddsmith._machine.constants import ATOMS
from oddsmith._machine.execution.fast_paths import shortcut
from oddsmith._machine.frames import Point, Site

_LAZY_DRAWS = 200

_SYMBOLS: dict[object, str] = {
    getattr(ops, f"__{prefix}{name}__"): symbol
    for names, symbols, prefixes in (
        ("add sub mul truediv floordiv mod pow matmul", "+ - * / // % ** @", ("", "i")),
        ("lshift rshift and or xor", "<< >> & | ^", ("", "i")),
        ("eq ne lt le gt ge", "== != < <= > >=", ("",)),
    )
    for name, symbol in zip(names.split(), symbols.split())
    for prefix in prefixes
}

_TEMPLATES = {
    Op.MOVE: "{t} = {0}",
    Op.CHECK: "if {0} is UNBOUND: raise unbound({1}, False)",
    Op.GLOBAL: "try: {t} = G[{0}]\nexcept KeyError: {t} = built_in(G, {0})",
    Op.SET_GLOBAL: "run.changes_constant(dict); G[{0}] = realize(run, {1}, LIBRARY)",
    Op.SET_CELL: "set_cell(run, {0}, {1})",
    Op.FUNCTION: "{t} = make_function(run, G, {all})",
    Op.UNARY: "{t} = {0}({1}) if type({1}) in ATOMS else unary(run, {all})",
    Op.NOT: "{t} = not ({0} if type({0}) is bool else truth(run, {0}))",
    Op.IS: "{t} = identical(run, {all})",
    Op.ITEM: "{t} = {0}[{1}] if type({1}) is int and type({0}) in ROWS else item(run, {all})",
    Op.SET_ITEM: (
        "if type({0}) is list and type({1}) is int and type({2}) in ATOMS and not traversals "
        "and id({0}) not in shared:\n {0}[{1}] = {2}\nelse: set_item(run, {all})"
    ),
    Op.SLICE: "{t} = slice({all})",
    Op.TUPLE: "{t} = ({all})",
    Op.LIST: "{t} = [{all}]",
    Op.APPEND: "{0}.append({1}) if type({0}) is list else append(run, {all})",
    Op.ADD: "add(run, {all})",
    Op.UNPACK: (
        "{t} = {0} if type({0}) is tuple and len({0}) == {1} and {2} is None "
        "else unpack(run, {all})"
    ),
    Op.PART: "{t} = {0}[{1}] if type({0}) in ROWS else item(run, {all})",
    Op.FORMAT: "{t} = formatted(run, {all})",
    Op.JOIN: "{t} = joined(run, {all})",
    Op.CATCHES: "{t} = catches(run, {all})",
    Op.FOREIGN: "{t} = foreign(run, {all})",
    Op.TRAVERSE: "{t} = traverse(run, {all})",
    Op.COMMUTES: "if type({0}) is Traversal: commutes(run, {all})",
    Op.MAP: "{t} = None if type({1}) is range else mapped(run, {all})",
    Op.REROLL: "{t} = rerolled(run, {all}) if type({0}) is list else None",
    Op.PURE: "{t} = functions.get((id({0}), id(G))) or pure_function(run, G, {0})",
    Op.ORDERLESS: "{t} = type({0}) is Traversal",
    Op.FOLD: "{t} = fold(run, {all})",
    Op.FINISH: "{t} = finish(run, {all})",
    Op.RAISE: "throw(run, {all})",
}

_serials = itertools.count()


@frozen
class Translation:
    """It refers to no search, so it can serve many."""

    function: Function
    growing: frozenset[Register]
    code: CodeType
    constants: dict[str, object]
    points: list[Callable[..., Point]]
    """Each lacks only its code and unit, and goes by the name `p` and its number."""
    caches: list[str]
    """The names of the sets in which attribute operations remember types."""
    lines: list[int]
    names: dict[str, Register]


def translate(function: Function) -> Translation:
    writer = _Writer(function)
    # Python and the host layer take a file of such a name for a library's.
    filename = f"<frozen oddsmith {next(_serials)}>"
    module = compile("\n".join(text for text, _ in writer.text), filename, "exec")
    code = next(value for value in module.co_consts if isinstance(value, CodeType))
    return Translation(
        function,
        writer.growing,
        code.replace(co_name=function.name),
        writer.constants,
        writer.points,
        writer.caches,
        [line for _, line in writer.text],
        {name: register for register, name in writer.locals.items()},
    )


class _Writer:
    def __init__(self, function: Function) -> None:
        self.constants: dict[str, object] = {}
        self.points: list[Callable[..., Point]] = []
        self.growing = growing(function)
        self.caches: list[str] = []
        self.locals: dict[Register, str] = {}
        self.text: list[tuple[str, int]] = []
        self._function, self._line, self._depth = function, function.span.line, 0
        self._entries: list[tuple[int, str]] = []
        self._names: dict[Operand | None, object] = {
            each.target: each.constant(-1)
            for block in function.blocks
            for each in block.instructions
            if each.op in (Op.ATTRIBUTE, Op.GLOBAL)
        }
        self._indexes = store_indexes(function)
        self._slices = {
            each.target: each.operands
            for block in function.blocks
            for each in block.instructions
            if each.op is Op.SLICE and each.target
        }
        self._pauses = {t for b in function.blocks if not b.final for t in edges(b) if t.final}
        self._emit("def code(run, at, values, final, sent):")
        with self._inside("try:" if function.is_generator else "if True:", 1):
            start = len(self.text)
            self._body()
            body, self.text[start:] = self.text[start:], []
            self._line = 0
            self._dispatch()
            self.text += body
        if function.is_generator:
            generator = self._local(GENERATOR)
            self._emit(f" except BaseException as error: raise failed(run, {generator}, error)")

    def _emit(self, text: str) -> None:
        self.text += [(" " * self._depth + line, self._line) for line in text.split("\n")]

    @contextmanager
    def _inside(self, header: str, extra: int = 0) -> Iterator[None]:
        self._depth += extra
        self._emit(header)
        self._depth += 1
        yield
        self._depth -= 1 + extra

    def _local(self, register: Register) -> str:
        return self.locals.setdefault(register, f"v{len(self.locals)}")

    def _constant(self, value: object) -> str:
        self.constants[name := f"k{len(self.constants)}"] = value
        return name

    def _operand(self, operand: Operand) -> str:
        return self._local(operand) if isinstance(operand, str) else self._constant(operand.value)

    def _tuple(self, registers: Iterable[Operand]) -> str:
        return f"({''.join(self._operand(each) + ', ' for each in registers)})"

    def _dispatch(self) -> None:
        """Go to the start of the function, or to the point that is resumed."""
        function = self._function
        start = [f"{self._tuple(function.parameters)} = values", f"b = {function.blocks[0].number}"]
        start += [f"{self._local(register)} = UNBOUND" for register in sorted(function.unbound)]
        for place, (number, text) in enumerate([(0, "\n".join(start)), *self._entries]):
            with self._inside(f"{'el' * bool(place)}if at == {number}:"):
                self._emit(text)

    def _body(self) -> None:
        blocks = self._function.blocks
        guards: dict[tuple[Block | None, Register | None], set[int]] = {}
        for block in blocks:
            if block.handler or block.handling:
                guards.setdefault((block.handler, block.handling), set()).add(block.number)
        if not guards:
            return self._chain(blocks, 0)
        with self._inside("while True:"):
            with self._inside("try:"):
                self._chain(blocks, 0)
            with self._inside("except BaseException as error:"):
                for place, (guard, numbers) in enumerate(guards.items()):
                    self._emit(
                        f"{'el' * bool(place)}if b in {numbers}: {self._catch(*guard, 'error')}"
                    )
                self._emit("else: raise")
        return None

    def _catch(self, handler: Block | None, handling: Register | None, error: str) -> str:
        error = f"chained({error}, {self._local(handling)})" if handling else error
        if not (handler and handler.caught):
            return f"raise {error}"
        return f"{self._local(handler.caught)} = caught(run, {error}); b = {handler.number}"

    def _chain(self, blocks: Sequence[Block], depth: int) -> None:
        for loops, group in itertools.groupby(blocks, lambda block: block.loops[depth : depth + 1]):
            members = list(group)
            if loops:
                test = f"if {members[0].number} <= b <= {members[-1].number}:"
                with self._inside(test), self._inside("while True:"):
                    self._chain(members, depth + 1)
                    self._emit(f"if b != {loops[0].number}: break")
                continue
            for block in members:
                self._line = block.instructions[0].line
                with self._inside(f"if b == {block.number}:"):
                    self._block(block)

    def _block(self, block: Block) -> None:
        function, live = self._function, block.live | set(filter(None, [block.caught]))
        enter, is_head = f"b = {block.number}", block.end.op is Op.HEAD
        if block in self._pauses and not function.is_generator:
            self._stop("final and run.pausing", block, live, enter, pause=True)
        if function.recursive and block is function.blocks[0]:
            self._stop("(run.draws or script.depth)", block, live, enter)
        elif function.fine and not is_head:
            self._stop("script.depth", block, live, enter, " and script.stops()")
        for instruction in block.instructions[:-1]:
            self._line = instruction.line
            self._emit(self._instruction(instruction))
        self._line = block.end.line
        self._end(block)

    def _point(
        self, block: Block, live: Iterable[Register], resume: str, ahead: bool, **facts: object
    ) -> tuple[str, tuple[Register, ...]]:
        """A new point's name and registers. `ahead` is true if it is at the end of the block."""
        function, live = self._function, {*live} - {GENERATOR}
        named = sorted((r for r in live if r[0] != "*"), key=lambda r: (not shown(r), "$" in r, r))
        registers = (*[GENERATOR] * function.is_generator, *named)
        final = all(target.final for target in edges(block)) if ahead else block.final
        idle = frozenset(r for r in named if r in function.cells and contents(r) not in live)
        span, number = Span(function.span.filename, self._line), len(self.points) + 1
        facts |= {"final": final, "block": block, "span": span, "idle": idle}
        self.points.append(partial(Point, number=number, registers=registers, **facts))  # type: ignore[arg-type]
        fresh = ahead and block.end.op is Op.YIELD
        marks = [self._mark(loop, fresh) for loop in block.loops if not loop.draws]
        self._entries.append(
            (number, "\n".join([f"{self._tuple(registers)} = values", *marks, resume]))
        )
        return f"p{number}", registers

    def _mark(self, loop: Loop, now: bool) -> str:
        """Note how much has been drawn and decided, to tell whether a pass adds to that."""
        return f"d{loop.number}, s{loop.number} = " + ("run.draws, script.depth" if now else "0, 0")

    def _push(self, point: str, registers: Iterable[Register]) -> str:
        return f"run.frames.append(({point}, {self._tuple(registers)})); return STOP"

    def _stop(
        self,
        condition: str,
        block: Block,
        live: Iterable[Register],
        resume: str,
        last: str = "",
        **facts: object,
    ) -> None:
        point, registers = self._point(block, live, resume, False, **facts)
        self._emit(f"if {condition} and {point}.merges and not run.atomic{last}:")
        self._emit(" " + self._push(point, registers))

    def _instruction(self, instruction: Instruction) -> str:
        op, operands, name = instruction.op, instruction.operands, instruction.constant
        target = self._local(instruction.target) if instruction.target else "_"
        texts = list(map(self._operand, operands))
        template = _TEMPLATES.get(op, "")
        if op is Op.BINARY:
            template = "{t} = " + self._inline(f"{{1}} {_SYMBOLS[name(0)]} {{2}}", operands[1:])
            if _SYMBOLS[name(0)] in "+-" and operands[1] in self.growing:
                step = f"Tally({{1}}.terms, {{1}}.offset {_SYMBOLS[name(0)]} {{2}})"
                whole = "" if type(name(2)) is int else " and type({2}) is int"
                template += f"{step} if type({{1}}) is Tally{whole} else "
            template += "binary(run, {all})"
        elif op is Op.ITEM and isinstance(operands[1], str) and operands[1] in self._slices:
            tests = [
                f" and type({{1}}.{field}) is int"
                for field, part in zip(("start", "stop", "step"), self._slices[operands[1]])
                if not (isinstance(part, Const) and type(part.value) in (int, type(None)))
            ]
            template = f"{{t}} = {{0}}[{{1}}] if type({{0}}) is list{''.join(tests)} "
            template += "else item(run, {all})"
        elif op is Op.SLICE and all(isinstance(each, Const) for each in operands):
            template = "{t} = " + self._constant(slice(*map(name, range(3))))
        elif op is Op.UNARY and name(0) is ops.neg:
            template = "{t} = -{1} if type({1}) is int else " + template.removeprefix("{t} = ")
        elif op is Op.IS and isinstance(operands[1], Const) and name(1) is None:
            template = "{t} = identical(run, {all}) if type({0}) in ABSTRACT else {0} is None"
        elif op is Op.NEW_CELL:
            template = "{t} = Cell()" if operands[0] is UNBOUND else "{t} = Cell({0})"
        elif op is Op.CELL:
            free = operands[0] in self._function.parameters
            template = "try: {t} = {0}.cell_contents\n"
            template += f"except ValueError: raise unbound({{1}}, {free}) from None"
        elif op in (Op.ATTRIBUTE, Op.SET_ATTRIBUTE):
            self.caches.append(cache := f"c{len(self.caches)}")
            template = (
                f"{{t}} = {{0}}.{name(1)} if type({{0}}) in {cache} "
                f"else attribute(run, {{all}} {cache})"
                if op is Op.ATTRIBUTE
                else f"if type({{0}}) in {cache} and not traversals and id({{0}}) not in shared:\n"
                f" {{0}}.{name(1)} = {{2}}\nelse: set_attribute(run, {{all}} {cache})"
            )
        elif op is Op.ENTER:
            loop, can_clock = cast("Loop", name(0)), not self._function.is_generator
            can_clock &= not loop.lists
            template = "pass" if loop.draws else self._mark(loop, True)
            if loop.iterator:
                template = f"{{t}} = enter(run, {{all}} {can_clock})\n{template}"
        return template.format(*texts, t=target, all="".join(text + ", " for text in texts))

    def _inline(self, expression: str, operands: Sequence[Operand]) -> str:
        """The start of a conditional expression, which gives this if the operands are atoms."""
        if any(isinstance(each, Const) and type(each.value) not in ATOMS for each in operands):
            return ""
        tests = [f"type({self._local(r)}) in ATOMS" for r in operands if isinstance(r, str)]
        return f"{expression} if {' and '.join(tests) or True} else "

    def _end(self, block: Block) -> None:
        end, goto = block.end, [f"b = {target.number}" for target in block.successors]
        first = self._operand((*end.operands, NONE)[0])
        generator = self._local(GENERATOR)
        match end.op:
            case Op.JUMP:
                self._emit(goto[0])
            case Op.BRANCH:
                test = f"{first} is True or ({first} is not False and truth(run, {first}))"
                self._emit(f"if {test}: {goto[0]}\nelse: {goto[1]}")
            case Op.HEAD:
                self._head(block, cast("Loop", end.constant(0)), goto[0])
            case Op.NEXT:
                step = f"{first}.advance(run, False) if type({first}) in ABSTRACT "
                after = f"if {self._local(end.target or '')} is DONE: {goto[1]}\nelse: {goto[0]}"
                self._suspending(block, f"{step} else next({first}, DONE)", after)
            case Op.CALL:
                self._suspending(block, self._call(block), goto[0])
            case Op.YIELD if self._function.endless:
                # As if after a draw, so that states merge again at the head of the next loop.
                resume = f"run.draws = 1\n{goto[0]}"
                point, registers = self._point(block, live_after(block), resume, True, yielded=True)
                self._emit(f"if observed(run, {point}): return {first}")
                self._emit(self._push(point, registers))
            case Op.RETURN if self._function.endless:
                self._emit("ended(run)")
            case Op.YIELD:
                point, registers = self._point(block, live_after(block), goto[0], True)
                saved = f"{point}, {self._tuple(registers[1:])}, False"
                self._emit(f"{generator}.point, {generator}.values, {generator}.running = {saved}")
                self._emit(f"return {first}")
            case Op.RETURN if self._function.is_generator:
                self._emit(f"{generator}.running = False\nreturn DONE")
            case Op.RETURN:
                self._emit(f"return {first}")
            case _:
                self._emit(self._instruction(end))

    def _head(self, block: Block, loop: Loop, onward: str) -> None:
        if loop.draws:
            clock = f" or {self._local(loop.iterator)} is CLOCK" if loop.iterator else ""
            # Passes that decide nothing lead on from the state that was resumed, and from no other.
            lazily = f"run.draws > (at == {len(self.points) + 1}) * {_LAZY_DRAWS}"
            condition = f"(script.depth or {lazily}{clock})"
        else:
            self._emit(f"if run.draws != d{loop.number}: drew(run, {self._constant(loop.span)})")
            condition = f"script.depth != s{loop.number}"
        self._stop(condition, block, block.live, onward, head=loop)
        if not loop.iterator:
            self._emit("run.passes += 1\nif run.passes > MAX_PASSES: run.spun_out()")
        self._emit(onward)

    def _suspending(self, block: Block, expression: str, after: str) -> None:
        """End a block with a call or a step of an iterator, inside which the play may stop."""
        target = self._local(block.end.target or "")
        failure = self._catch(block.handler, block.handling, "sent.error")
        resume = f"if type(sent) is Thrown: {failure}\nelse:\n {target} = sent\n "
        recursive = self._function.recursive and block.end.op is Op.CALL
        tail = tail_after(block) if recursive and not self._function.is_generator else None
        resume += after.replace("\n", "\n ")
        point, registers = self._point(block, live_after(block), resume, True, tail=tail)
        self._emit(f"{target} = {expression}\nif {target} is STOP: {self._push(point, registers)}")
        self._emit(after)

    def _call(self, block: Block) -> str:
        callee, _, *given = block.end.operands
        names, known = cast("tuple[str, ...]", block.end.constant(1)), block.end.constant(0)
        placed = given[: len(given) - len(names)]
        pairs = [f"{n!r}: {self._operand(v)}" for n, v in zip(names, given[len(placed) :])]
        site = Site(
            Span(self._function.span.filename, self._line, block.number),
            is_kept(block),
            "remove" in self._names.values(),
            is_listed(block),
            block.end.target in self._indexes,
        )
        final = "final" if all(target.final for target in edges(block)) else "False"
        function, keywords = self._operand(callee), f"{{{', '.join(pairs)}}}" if pairs else None
        where = self._constant(site)
        rest = f"run, {function}, {self._tuple(placed)}, {keywords}, {where}, {final})"
        if block.handling:
            return f"handling({self._local(block.handling)}, call, {rest}"
        if names or not (found := shortcut(known, self._names.get(callee), placed)):
            return f"call({rest}"
        quick = f"{found[1]} if {found[0]}".format(
            *map(self._operand, placed), f=function, site=where
        )
        return f"{quick} else call({rest}"
