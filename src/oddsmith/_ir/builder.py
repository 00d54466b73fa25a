"""Emits blocks, and knows which register, cell or global each name means."""

import ast
import builtins
import itertools
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from types import BuiltinFunctionType, CodeType, ModuleType

from oddsmith._ir.instructions import (
    NONE,
    UNBOUND,
    Block,
    Const,
    Hints,
    Instruction,
    Loop,
    Op,
    Operand,
    Register,
    Span,
)
from oddsmith._ir.source import Definition
from oddsmith._ir.syntax import compile_nested, names_bound_by, own_nodes, parameters

Namespace = dict[str, object]

_KNOWN_CLASSES = (Counter, defaultdict, Fraction, itertools.count)
_LOOKS = (Op.BINARY, Op.UNARY, Op.NOT, Op.ATTRIBUTE, Op.ITEM, Op.SET_ITEM, Op.FORMAT, Op.FOLD)
"""The operations within a block that may decide a draw."""


def resolve(path: tuple[str, ...], namespace: Namespace) -> object:
    """The built-in that a global and its attributes name, or None. Plays cannot change globals."""
    value = namespace.get(path[0], vars(builtins).get(path[0]))
    for name in path[1:]:
        value = vars(value).get(name) if type(value) is ModuleType else None
    if type(value) is BuiltinFunctionType:
        return value if value.__module__ in ("builtins", "math") else None
    known = any(value is kind for kind in _KNOWN_CLASSES)
    return value if known or (type(value) is type and value.__module__ == "builtins") else None


class Builder:
    def __init__(
        self, node: Definition, code: CodeType, namespace: Namespace, hints: Hints, cells: set[str]
    ) -> None:
        """`cells` are the registers known to be captured. More may be added to it."""
        self.code, self.namespace, self.hints, self.cells = code, namespace, hints, cells
        self.body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
        self.nodes = own_nodes(*self.body)
        self.parameters = [parameter.arg for parameter in parameters(node.args)]
        outer = {name for n in self.nodes if isinstance(n, ast.Global) for name in n.names}
        names = {*self.parameters, *names_bound_by(self.nodes), *code.co_freevars} - outer
        self.scope = ChainMap({name: name for name in sorted(names)})
        self.resolved: dict[tuple[str, ...], object] = {}
        self.delegations: set[Span] = set()
        self.blocks: list[Block] = []
        self.line = node.lineno
        self.loops: tuple[Loop, ...] = ()
        self.handler: Block | None = None
        self.handling: Register | None = None
        self._reassigned = {n.target.id for n in self.nodes if isinstance(n, ast.NamedExpr)}
        self._numbers = itertools.count()
        self.begin(Block())

    def begin(self, block: Block) -> None:
        """Emit into `block` from now on."""
        block.number, block.loops = len(self.blocks), self.loops
        block.handler, block.handling = self.handler, self.handling
        self.blocks.append(block)

    def temporary(self, label: str = "") -> Register:
        return f"{label}${next(self._numbers)}"

    def emit(self, op: Op, target: Register | None, *operands: Operand) -> None:
        self.blocks[-1].instructions.append(Instruction(op, target, operands, self.line))
        if self.hints.fine and op in _LOOKS:
            self.enter(Block())

    def compute(self, op: Op, *operands: Operand) -> Register:
        self.emit(op, target := self.temporary(), *operands)
        return target

    def end(
        self, op: Op, *operands: Operand, to: tuple[Block, ...] = (), into: Register | None = None
    ) -> None:
        """End the block. What follows is unreachable until `begin` is called."""
        self.emit(op, into, *operands)
        self.blocks[-1].successors = to
        self.begin(Block())

    def jump(self, block: Block) -> None:
        self.end(Op.JUMP, to=(block,))

    def enter(self, block: Block) -> None:
        self.jump(block)
        self.begin(block)

    def call(
        self, function: Operand, *arguments: Operand, keywords: tuple[str, ...] = ()
    ) -> Register:
        after, result = Block(), self.temporary()
        self.end(Op.CALL, function, Const(keywords), *arguments, to=(after,), into=result)
        self.begin(after)
        return result

    @contextmanager
    def guarded(self, handler: Block | None) -> Iterator[None]:
        """Send the exceptions of what is emitted meanwhile to `handler`."""
        outer, self.handler = self.handler, handler
        self.enter(Block())
        yield
        self.handler = outer
        self.enter(Block())

    def span(self, node: ast.expr | ast.stmt) -> Span:
        end = node.end_lineno, node.end_col_offset
        return Span(self.code.co_filename, node.lineno, node.col_offset, end)

    def builtin(self, node: ast.expr) -> object:
        """The built-in that an expression is sure to be, or None."""
        path: tuple[str, ...] = ()
        while isinstance(node, ast.Attribute):
            path, node = (node.attr, *path), node.value
        if not isinstance(node, ast.Name) or node.id in self.scope:
            return None
        value = resolve(path := (node.id, *path), self.namespace)
        if value is not None:
            self.resolved[path] = value
        return value

    def load(self, name: str) -> Operand:
        register = self.scope.get(name)
        if register is None:
            return self.compute(Op.GLOBAL, Const(name))
        if register in self.cells:
            return self.compute(Op.CELL, register, Const(name))
        self.emit(Op.CHECK, None, register, Const(name))
        return self.compute(Op.MOVE, register) if name in self._reassigned else register

    def store(self, name: str, value: Operand) -> None:
        register = self.scope.get(name)
        if register is None:
            self.emit(Op.SET_GLOBAL, None, Const(name), value)
        elif register in self.cells:
            self.emit(Op.SET_CELL, None, register, value)
        else:
            self.emit(Op.MOVE, register, value)

    def declare(self, register: Register) -> None:
        """Give a variable that is coming into scope its cell, if it needs one."""
        if register in self.cells:
            contents = register if register in self.parameters else UNBOUND
            self.emit(Op.NEW_CELL, register, contents)

    def closure(self, node: Definition, *extras: Operand) -> Register:
        """A function object. `extras` are its defaults, keyword defaults and annotations."""
        code = compile_nested(node, list(self.scope), self.code)
        cells = [self.scope[name] for name in code.co_freevars]
        self.cells.update(cells)
        return self.compute(Op.FUNCTION, Const(code), *(extras or [NONE] * 3), *cells)
