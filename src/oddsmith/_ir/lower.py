"""From a function's code object to its analysed IR."""

import ast
import inspect
from types import CodeType

from oddsmith._ir.builder import Namespace, resolve
from oddsmith._ir.flow import analyse
from oddsmith._ir.instructions import GENERATOR, NONE, Function, Hints, Op, Unsupported
from oddsmith._ir.packs import with_own_packs
from oddsmith._ir.source import Source
from oddsmith._ir.statements import Statements
from oddsmith._ir.syntax import mangled, scanned_names
from oddsmith._ir.tables import without_tables

_MOST_NESTING = 15
"""Python compiles only so many blocks within one another."""


def lower(source: Source, code: CodeType, namespace: Namespace, hints: Hints) -> Function:
    """Raises `Unsupported` if the function must run as it is."""
    node = mangled(source)
    if hints.packs and not hints.recursive:
        node = with_own_packs(node, hints.packs, lambda name: resolve((name,), namespace))
    cells, known = set(code.co_freevars), -1
    outline = Statements(node, code, namespace, hints, cells)
    given, node = node, without_tables(node, outline.builtin, code.co_freevars)
    # Which variables a closure captures comes out only as the closure is compiled.
    while len(cells) > known:
        unused = known < 0 and node is given
        builder = outline if unused else Statements(node, code, namespace, hints, cells)
        known = len(cells)
        for register in builder.scope.values():
            if register not in code.co_freevars:
                builder.declare(register)
        if isinstance(node, ast.Lambda):
            builder.end(Op.RETURN, builder.value(node.body))
        else:
            builder.suite(node.body)
            builder.end(Op.RETURN, NONE)
    is_generator = bool(code.co_flags & inspect.CO_GENERATOR) and not hints.endless
    if is_generator and any(isinstance(n, ast.Return) and n.value for n in builder.nodes):
        raise Unsupported("a generator that returns a value")
    if any(len(block.loops) > _MOST_NESTING for block in builder.blocks):
        raise Unsupported(f"more than {_MOST_NESTING} loops within one another")
    function = Function(
        code.co_name,
        builder.span(node),
        (*[GENERATOR] * is_generator, *builder.parameters, *code.co_freevars),
        frozenset(cells),
        builder.blocks,
        is_generator,
        hints.recursive,
        hints.fine,
        outline.resolved | builder.resolved,
        scanned_names(builder.nodes),
        hints.endless,
    )
    analyse(function)
    return function


def listing(function: Function) -> str:
    """The IR as text."""

    def text(operand: object) -> str:
        value = getattr(operand, "value", operand)
        if isinstance(operand, str):
            return operand
        return f"line {value.span.line}" if hasattr(value, "span") else _name(value)

    lines = []
    numbers = {block: number for number, block in enumerate(function.blocks)}
    for block, number in numbers.items():
        lines.append(f"block {number}, live: {', '.join(sorted(block.live))}")
        for each in block.instructions:
            result = f"{each.target} = " if each.target else ""
            lines.append(f"  {result}{each.op.name} {', '.join(map(text, each.operands))}".rstrip())
        if block.successors:
            lines[-1] += f" -> {', '.join(str(numbers[target]) for target in block.successors)}"
    return "\n".join(lines)


def _name(value: object) -> str:
    return getattr(value, "__name__", None) or repr(value)
