"""Finds the syntax tree of a function, and checks that it is what the function was made from."""

import __future__

import ast
import dis
import linecache
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType
from weakref import WeakKeyDictionary, finalize

from oddsmith._host.bytecode import codes_within
from oddsmith._rules.source import remembered

Definition = ast.FunctionDef | ast.Lambda

_MAKE_FUNCTION = dis.opmap["MAKE_FUNCTION"]
_TELLING = frozenset({"LOAD_CONST", "LOAD_GLOBAL", "LOAD_ATTR", "BINARY_OP", "COMPARE_OP"})


@dataclass(frozen=True, eq=False)
class Source:
    node: Definition
    class_name: str | None
    """The nearest class around it, which private names are mangled with."""


# Code objects are equal when their instructions, names and positions are.
_FOUND: "WeakKeyDictionary[CodeType, Source]" = WeakKeyDictionary()
_VOUCHED: dict[int, Source] = {}
"""By the id of the code."""


def source_of(code: CodeType, namespace: dict[str, object]) -> Source | None:
    """The `def` or `lambda` that compiles to `code`. Its file may have changed since the import."""
    if id(code) in _VOUCHED:
        return _VOUCHED[id(code)]
    if code not in _FOUND:
        for module in _trees(code.co_filename, namespace):
            for top in module.body:
                if (source := _locate(code, top)) and _made_from(code, source.node, top, module):
                    _FOUND[code] = source
                    return source
    return _FOUND.get(code)


def vouch(code: CodeType, node: Definition) -> None:
    """Record that `node`, whose names are already mangled, was compiled to `code`."""
    for inner in codes_within(code):
        if source := Source(node, None) if inner is code else _locate(inner, node):
            _VOUCHED[id(inner)] = source
            finalize(inner, _VOUCHED.pop, id(inner), None)


def _trees(filename: str, namespace: dict[str, object]) -> Iterator[ast.Module]:
    yield from remembered(filename)
    linecache.checkcache(filename)
    if module := _parse("".join(linecache.getlines(filename, namespace))):
        yield module


@lru_cache(maxsize=16)
def _parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return None


def _locate(code: CodeType, top: ast.AST) -> Source | None:
    best = None
    for node, class_name in _definitions(top, code.co_firstlineno, None):
        if isinstance(node, ast.Lambda):
            fits = code.co_name == "<lambda>" and _is_body(code, node)
        else:
            fits = node.name == code.co_name and _first_line(node) == code.co_firstlineno
        best = Source(node, class_name) if fits else best
    return best


def _is_body(code: CodeType, node: ast.Lambda) -> bool:
    body, whole = node.body, (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset)
    start, stop = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    ends = []
    for span, opcode in zip(code.co_positions(), code.co_code[::2]):
        if span == whole and opcode == _MAKE_FUNCTION:
            return False  # This is the outer one in `lambda: lambda: 0`.
        if span[1] and span[3] and (span[0], span[2]) != (span[1], span[3]):
            ends.append((span[1], span[3]))
    return bool(ends) and all(start < end <= stop for end in ends)


def _first_line(node: ast.AST) -> int:
    return min(getattr(part, "lineno", 0) for part in [node, *getattr(node, "decorator_list", ())])


def _definitions(
    node: ast.AST, line: int, owner: str | None
) -> Iterator[tuple[Definition, str | None]]:
    """The functions that span `line`, outer ones first, each with its nearest class."""
    if not _first_line(node) <= line <= (getattr(node, "end_lineno", None) or line):
        return
    if isinstance(node, Definition):
        yield node, owner
    for child in ast.iter_child_nodes(node):
        yield from _definitions(child, line, node.name if isinstance(node, ast.ClassDef) else owner)


def _made_from(code: CodeType, node: Definition, top: ast.stmt, module: ast.Module) -> bool:
    flags = code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    # The bytecode depends on the imports beside it, and a notebook compiles statement by statement.
    imports = [s for s in module.body if isinstance(s, ast.Import | ast.ImportFrom)]
    for body in ([*imports, top], [top], module.body):
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.Module(body, [])
                compiled = compile(tree, code.co_filename, "exec", flags, dont_inherit=True)
        except SyntaxError:
            continue
        if any(_same(code, other, node) for other in codes_within(compiled)):
            return True
    return False


def _same(code: CodeType, other: CodeType, node: Definition) -> bool:
    if (code.co_name, code.co_firstlineno) != (other.co_name, other.co_firstlineno):
        return False
    if any("@pytest_ar" in inner.co_names for inner in codes_within(code)):
        return _beside_asserts(code, node) == _beside_asserts(other, node)
    return _essence(code) == _essence(other)


def _essence(value: object) -> object:
    if isinstance(value, CodeType):
        constants = list(map(_essence, value.co_consts))
        return value.co_code, value.co_names, value.co_varnames, value.co_freevars, constants
    return set(map(repr, value)) if isinstance(value, frozenset) else repr(value)


def _beside_asserts(code: CodeType, node: Definition) -> object:
    """The names and constants outside `assert` statements, which pytest compiles in its own way."""
    asserts = [part for part in ast.walk(node) if isinstance(part, ast.Assert)]
    used = set()
    for inner in codes_within(code):
        for step in dis.get_instructions(inner):
            line = step.positions and step.positions.lineno
            if not line or any(a.lineno <= line <= (a.end_lineno or line) for a in asserts):
                continue
            if step.opname in _TELLING and not isinstance(step.argval, CodeType | None):
                used.add((line, repr(step.argval)))
    return used
