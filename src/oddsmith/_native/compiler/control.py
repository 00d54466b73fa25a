"""Inlines a function: follows its blocks in order, and finds a fixed point for each loop."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType

from oddsmith._host.user_code import UserCode
from oddsmith._ir import instructions as ir
from oddsmith._ir.builder import Namespace
from oddsmith._ir.instructions import UNBOUND, Op
from oddsmith._ir.lower import lower
from oddsmith._ir.source import source_of
from oddsmith._native.compiler.emitter import HOLE, RESULT, Emitter, Options, Path, Variables
from oddsmith._native.compiler.packs import candidates
from oddsmith._native.compiler.values import (
    LOST,
    Static,
    Unreachable,
    Unsupported,
    Virtual,
    Word,
    known,
    same,
)
from oddsmith._native.layout import ANY, BOOL, CLOSURE, FLOAT, INT, ITERATOR, TUPLE

_DEEPEST = 60


def is_own(namespace: Namespace) -> bool:
    """Whether a module is written for this compiler."""
    return str(namespace.get("__name__")).startswith("oddsmith._native.")


class Body:
    """A function's IR, and what the compiler wants to know about its shape."""

    def __init__(self, function: ir.Function) -> None:
        self.function = function
        self.place = {block: place for place, block in enumerate(function.blocks)}
        self.ends: dict[int, int] = {}
        """For the place of each loop's head, the place after its last block."""
        for block, place in self.place.items():
            for head in map(self.place.__getitem__, block.successors):
                if head <= place:
                    self.ends[head] = place + 1
        for head in sorted(self.ends, reverse=True):
            inner = [end for other, end in self.ends.items() if head < other < self.ends[head]]
            self.ends[head] = max([self.ends[head], *inner])
        entries = Counter(each for block in function.blocks for each in block.successors)
        self.calls = {block for block in function.blocks if block.end.op is Op.CALL}
        self.followed = {block for block in self.calls if entries[block.successors[0]] == 1}
        """The blocks whose calls return to a block that has no other way in."""
        every = [each for block in function.blocks for each in block.instructions]
        self.reads = Counter(register for each in every for register in each.reads)
        self.callees = {each.operands[0] for each in every if each.op is Op.CALL}
        self.set_cells = {each.operands[0] for each in every if each.op is Op.SET_CELL}
        self.annotations = {each.operands[3] for each in every if each.op is Op.FUNCTION}

    @cached_property
    def assigned(self) -> dict[int, set[str | None]]:
        """The registers that each loop assigns."""
        blocks = self.function.blocks
        return {
            head: {each.target for block in blocks[head:end] for each in block.instructions}
            for head, end in self.ends.items()
        }

    @cached_property
    def loaded(self) -> dict[int, set[object]]:
        """Those among them that are given an item of a container, whose kind is seldom known."""
        found: dict[int, set[object]] = {head: set() for head in self.ends}
        for head, end in self.ends.items():
            for block in self.function.blocks[head:end]:
                for each in block.instructions:
                    if each.op is Op.ITEM or (
                        each.op is Op.MOVE and each.operands[0] in found[head]
                    ):
                        found[head].add(each.target)
        return found


_own_bodies: dict[CodeType, Body] = {}


@dataclass(eq=False)
class Frame:
    """One inlined call."""

    body: Body
    code: CodeType
    namespace: Namespace
    path: int
    """Numbers the calls that led here. It is the same when a loop is compiled again."""
    is_users: bool
    checked: bool
    """Whether arithmetic traps on overflow, and loops spend fuel."""
    consume: Callable[[Static], Static] | None
    """In a generator: takes each item, and gives something true to stop."""
    registers: Variables = field(default_factory=dict)
    block: ir.Block = field(default_factory=ir.Block)
    instruction: object = None
    calls: int = 0
    """Those inlined so far for this instruction."""
    arrivals: dict[int, list[Path]] = field(default_factory=dict)
    """By the place of the block that they lead to. Those that return are under -1."""


class Control(Emitter):
    def __init__(self, user_code: UserCode, options: Options) -> None:
        super().__init__(user_code, options)
        self.frames: list[Frame] = []
        self._bodies: dict[tuple[CodeType, int], Body] = {}
        self._paths: dict[Hashable, int] = {}
        self._widened: dict[Hashable, Variables] = {}
        """What each loop has been found to change, so that nested ones are not found out anew."""

    @abstractmethod
    def execute(self, frame: Frame, instruction: ir.Instruction) -> None:
        """Compile an instruction. A jump, a branch or a return calls `arrive` or `leave`."""

    def body_of(self, code: CodeType, namespace: Namespace) -> Body:
        key = code, id(namespace)
        own = is_own(namespace)
        if body := _own_bodies.get(code) if own else self._bodies.get(key):
            return body
        if (source := source_of(code, namespace)) is None:
            raise Unsupported(f"{code.co_name}, whose source cannot be found")
        packs = frozenset(() if own else candidates(code, namespace))
        try:
            body = self._bodies[key] = Body(lower(source, code, namespace, ir.Hints(packs=packs)))
        except ir.Unsupported as problem:
            raise Unsupported(str(problem)) from None
        self.packs.note_copies(body.function, code, namespace, packs)
        if own:
            _own_bodies[code] = body
        return body

    def inline(
        self,
        code: CodeType,
        namespace: Namespace,
        arguments: Sequence[Static],
        consume: Callable[[Static], Static] | None = None,
    ) -> Static:
        """`arguments` are the parameters' values, followed by the cells of the closure."""
        if len(self.frames) > _DEEPEST:
            raise Unsupported("calls that are nested very deeply")
        body, path, older = self.body_of(code, namespace), self.new_path(code), self.cells
        own = is_own(namespace)
        wraps = own and ".library." not in str(namespace["__name__"]) and "CHECKED" not in namespace
        is_users = not own and self.user_code.owns(code.co_filename)
        frame = Frame(body, code, namespace, path, is_users, not wraps, consume)
        function, line = body.function, self.line
        registers: Variables = dict.fromkeys(function.unbound, UNBOUND)
        registers.update(zip(function.parameters[function.is_generator :], arguments))
        frame.arrivals[0] = [Path(self.block, self.cells | registers)]
        self.frames.append(frame)
        try:
            self._blocks(frame, 0, len(function.blocks))
        finally:
            self.frames.pop()
            self.line = line
        result = self.result_of(frame.arrivals.get(-1, []))
        if not isinstance(result, Virtual) and len(self.cells) > len(older):
            self.cells = {cell: value for cell, value in self.cells.items() if cell in older}
        return result

    def new_path(self, code: CodeType) -> int:
        name: Hashable = self.code
        if self.frames:
            caller = self.frames[-1]
            caller.calls += 1
            name = caller.path, caller.instruction, caller.calls, id(code)
        return self._paths.setdefault(name, len(self._paths))

    def arrive(self, frame: Frame, target: ir.Block) -> None:
        """Let the path that is being compiled go on at a block."""
        registers = frame.registers
        live = {name: registers[name] for name in target.live if name in registers}
        path = Path(self.block, self.cells | live)
        frame.arrivals.setdefault(frame.body.place[target], []).append(path)

    def leave(self, frame: Frame, result: Static) -> None:
        frame.arrivals.setdefault(-1, []).append(Path(self.block, self.cells | {RESULT: result}))

    def _blocks(self, frame: Frame, place: int, stop: int) -> None:
        while place < stop:
            paths, end = frame.arrivals.pop(place, None), frame.body.ends.get(place)
            if paths and end:
                self._loop(frame, place, end, self.merge(paths))
            elif paths:
                self._block(frame, place, self.merge(paths))
            place = end or place + 1

    def _block(self, frame: Frame, place: int, path: Path) -> None:
        """Compile a block, and those that only its calls lead to."""
        self.block, frame.block = path.block, frame.body.function.blocks[place]
        self.cells, frame.registers = {}, {}
        for name, value in path.variables.items():
            (frame.registers if type(name) is str else self.cells)[name] = value
        try:
            while True:
                for instruction in frame.block.instructions:
                    frame.instruction, frame.calls = instruction, 0
                    if frame.is_users:
                        self.line = frame.code.co_filename, instruction.line
                    self.execute(frame, instruction)
                if frame.block not in frame.body.followed:
                    break
                frame.block = frame.block.successors[0]
            if frame.block in frame.body.calls:
                self.arrive(frame, frame.block.successors[0])
        except Unsupported as problem:
            self.trap(str(problem))
        except Unreachable:
            pass

    def _loop(self, frame: Frame, head: int, end: int, entry: Path) -> None:
        """Assume that little changes, and compile the loop again until its ways back agree."""
        widened = self._widened.setdefault((frame.path, head), {})
        changing: list[Hashable] = [*frame.body.assigned[head]]
        for block in frame.body.function.blocks[head:end]:
            if block.end.op is Op.NEXT:
                changing += self._advanced(entry.variables.get(block.end.operands[0]), entry)
        for name in changing:
            if name in entry.variables and (hole := _hole(entry.variables[name])):
                boxed = frame.is_users and hole.kind == INT and name in frame.body.loaded[head]
                widened.setdefault(name, Word(ANY, HOLE) if boxed else hole)
        before = {place: list(paths) for place, paths in frame.arrivals.items()}
        while True:
            patterns = {
                name: self.join(pattern, entry.variables[name])
                for name, pattern in widened.items()
                if name in entry.variables
            }
            slots = {name: self.instantiate(pattern) for name, pattern in patterns.items()}
            start = Path(self.code.new_block(), entry.variables | slots)
            self._block(frame, head, start)
            self._blocks(frame, head + 1, end)
            again = frame.arrivals.pop(head, [])
            if not self._widen(entry.variables | patterns, start.variables, again, widened):
                break
            frame.arrivals = {place: list(paths) for place, paths in before.items()}
        for path in (entry, *again):
            path.variables = start.variables | path.variables
            self.lead(path, patterns, start)

    def _advanced(self, iterator: Static | None, entry: Path) -> Iterator[Hashable]:
        """The cells that an iterator's closures assign. Naming them spares the loop a compile."""
        if not isinstance(iterator, Virtual):
            return
        if iterator.kind != CLOSURE:
            for part in iterator.parts:
                yield from self._advanced(part, entry)
            return
        code, namespace, _, *cells = map(known, iterator.parts)
        if isinstance(code, CodeType) and isinstance(namespace, dict) and is_own(namespace):
            body = self.body_of(code, namespace)
            for name, cell in zip(reversed(body.function.parameters), reversed(cells)):
                if name in body.set_cells:
                    yield cell
                elif isinstance(inner := entry.variables.get(cell), Virtual):
                    yield from self._advanced(inner if inner.kind == ITERATOR else None, entry)

    def _widen(
        self, patterns: Variables, held: Variables, paths: Sequence[Path], widened: Variables
    ) -> bool:
        changed = False
        for name, pattern in patterns.items():
            wider = pattern
            for path in paths:
                value = path.variables.get(name, LOST)
                wider = wider if value is held[name] else self.join(wider, value)
            if not same(wider, pattern):
                widened[name], changed = wider, True
        return changed


def _hole(value: Static) -> Word | None:
    """A first guess at what a variable holds in every pass of a loop that assigns it."""
    if isinstance(value, Word):
        return Word(value.kind, HOLE, value.cls)
    constant = known(value)
    if type(constant) is tuple and not constant:
        return Word(TUPLE, HOLE)
    kind = {int: INT, bool: BOOL, float: FLOAT}.get(type(constant))
    return None if kind is None else Word(kind, HOLE)
