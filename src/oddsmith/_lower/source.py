"""Finds the syntax tree of a function, and checks that it is what the function was made from."""

import __future__

import ast
import dis
import itertools
import linecache
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

from oddsmith._lower.syntax import Function
from oddsmith._rules.source import remembered

Point = tuple[int, int]
"""The line and column at which an instruction's source ends."""

COMPREHENSIONS = frozenset({"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"})
_MAKE_FUNCTION, _FOR_ITER, _CACHE = map(dis.opmap.get, ("MAKE_FUNCTION", "FOR_ITER", "CACHE"))
_TELLING = frozenset({"LOAD_CONST", "LOAD_GLOBAL", "LOAD_ATTR", "BINARY_OP", "COMPARE_OP"})


@dataclass(frozen=True, eq=False)
class Source:
    """One `def` or `lambda`."""

    filename: str
    node: Function
    class_name: str | None
    top: ast.stmt
    """The statement of the module that holds it."""
    module: ast.Module


def holds(node: Any, point: Point) -> bool:
    """Whether source that ends at `point` lies within `node`."""
    return bool((node.lineno, node.col_offset) < point <= (node.end_lineno, node.end_col_offset))


def position(frame: FrameType) -> tuple[Point, bool]:
    """Where the frame's current instruction ends, and whether it fetches a loop's next item."""
    code, at = frame.f_code, frame.f_lasti
    while at and code.co_code[at] == _CACHE:
        at -= 2
    _, line, _, column = next(itertools.islice(code.co_positions(), at // 2, None))
    return (line or 0, column or 0), code.co_code[at] == _FOR_ITER


def codes_within(code: CodeType) -> Iterator[CodeType]:
    """`code` and the code of everything that it defines."""
    yield code
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from codes_within(value)


class Sources:
    """The sources met while one game is solved."""

    def __init__(self) -> None:
        self._parsed: dict[str, list[ast.Module]] = {}
        self._found: dict[int, tuple[CodeType, Source | None]] = {}
        self._known: dict[int, Source] = {}

    def of(self, code: CodeType, namespace: dict[str, Any]) -> Source | None:
        """The function that `code` is, or that holds it if it is a comprehension."""
        if id(code) not in self._found:
            candidates = self._candidates(code, namespace)
            found = next((source for source in candidates if _made_from(code, source)), None)
            self._found[id(code)] = code, found
        return self._found[id(code)][1]

    def vouch(self, rewritten: CodeType, source: Source) -> None:
        """Accept the code that was compiled from a rewriting of `source`."""
        self._found[id(rewritten)] = rewritten, source
        for code in list(codes_within(rewritten))[1:]:
            self._found[id(code)] = code, self._locate(code, source.module)

    def _candidates(self, code: CodeType, namespace: dict[str, Any]) -> Iterator[Source]:
        filename = code.co_filename
        if filename not in self._parsed:
            self._parsed[filename] = list(_parse(filename, namespace))
        for module in [*remembered(filename), *self._parsed[filename]]:
            if source := self._locate(code, module):
                yield source

    def _locate(self, code: CodeType, module: ast.Module) -> Source | None:
        points = [
            (end_line, end)
            for line, end_line, start, end in code.co_positions()
            if end_line and end and (line, start) != (end_line, end)
        ]
        best = None
        for top in module.body:
            for node, class_name in _functions(top, code.co_firstlineno, None):
                if code.co_name in COMPREHENSIONS or isinstance(node, ast.Lambda):
                    named = code.co_name == "<lambda>" or code.co_name in COMPREHENSIONS
                    inside = node.body if isinstance(node, ast.Lambda) else node
                    fits = named and bool(points) and all(holds(inside, p) for p in points)
                    # The outer of two lambdas spans all the instructions of the inner one too.
                    fits = fits and not _is_lambda_body(code, node)
                else:
                    fits = node.name == code.co_name and _first_line(node) == code.co_firstlineno
                if fits:
                    best = Source(code.co_filename, node, class_name, top, module)
        return best and self._known.setdefault(id(best.node), best)


def _is_lambda_body(code: CodeType, node: Function) -> bool:
    """Whether `code` only makes the lambda `node`, as `lambda: lambda: 0` does."""
    span = node.lineno, node.end_lineno, node.col_offset, node.end_col_offset
    return isinstance(node, ast.Lambda) and any(
        span == place and instruction == _MAKE_FUNCTION
        for place, instruction in zip(code.co_positions(), code.co_code[::2])
    )


def _first_line(node: ast.AST) -> int:
    return int(min(part.lineno for part in [node, *getattr(node, "decorator_list", ())]))  # type: ignore[union-attr]


def _functions(node: Any, line: int, owner: str | None) -> Iterator[tuple[Function, str | None]]:
    """The functions that span `line`, outer ones first, each with its nearest class."""
    if hasattr(node, "lineno") and not _first_line(node) <= line <= (node.end_lineno or line):
        return
    if isinstance(node, Function):
        yield node, owner
    for child in ast.iter_child_nodes(node):
        yield from _functions(child, line, node.name if isinstance(node, ast.ClassDef) else owner)


def _parse(filename: str, namespace: dict[str, Any]) -> Iterator[ast.Module]:
    linecache.checkcache(filename)
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse("".join(linecache.getlines(filename, namespace)))
    except (SyntaxError, ValueError):
        return
    yield module


def _made_from(code: CodeType, source: Source) -> bool:
    """Whether compiling the source gives this code. The file may have changed since its import."""
    flags = code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    # The bytecode depends on the imports beside it, and a notebook compiles statement by statement.
    imports = [s for s in source.module.body if isinstance(s, ast.Import | ast.ImportFrom)]
    for body in ([*imports, source.top], [source.top], source.module.body):
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.Module(body, [])
                compiled = compile(module, source.filename, "exec", flags, dont_inherit=True)
        except SyntaxError:
            continue
        if any(_same(code, other, source) for other in codes_within(compiled)):
            return True
    return False


def _same(code: CodeType, other: CodeType, source: Source) -> bool:
    if (code.co_name, code.co_firstlineno) != (other.co_name, other.co_firstlineno):
        return False
    if any("@pytest_ar" in inner.co_names for inner in codes_within(code)):
        return _beside_asserts(code, source) == _beside_asserts(other, source)
    return _essence(code) == _essence(other)


def _essence(code: CodeType) -> object:
    constants = [_constant(value) for value in code.co_consts]
    return code.co_code, code.co_names, code.co_varnames, code.co_freevars, constants


def _constant(value: object) -> object:
    if isinstance(value, CodeType):
        return _essence(value)
    return set(map(repr, value)) if isinstance(value, frozenset) else repr(value)


def _beside_asserts(code: CodeType, source: Source) -> object:
    """The names and constants outside `assert` statements, which pytest compiles in its own way."""
    asserts = [node for node in ast.walk(source.node) if isinstance(node, ast.Assert)]
    used = set()
    for inner in codes_within(code):
        for step in dis.get_instructions(inner):
            line = step.positions and step.positions.lineno
            if not line or any(a.lineno <= line <= (a.end_lineno or line) for a in asserts):
                continue
            if step.opname in _TELLING and not isinstance(step.argval, CodeType | None):
                used.add((line, repr(step.argval)))
    return used
