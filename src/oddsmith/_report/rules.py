"""The source of a game: the top-level statements that it uses, and no others of its files."""

import ast
import inspect
import linecache
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath

from pygments.lexers.python import PythonLexer
from pygments.token import Token

from oddsmith._frozen import frozen
from oddsmith._host.heap import Heap, Reference
from oddsmith._host.user_code import UserCode
from oddsmith._rules.builtin import Builtin, builtin_of
from oddsmith._rules.source import remembered

MOST_LINES = 300
_LONGEST_LINE = 300
_LOOKS = {
    Token.Comment: "comment",
    Token.Literal.String.Doc: "comment",
    Token.Literal: "literal",
    Token.Keyword.Constant: "literal",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Function: "defined",
    Token.Name.Class: "defined",
}

Words = Sequence[tuple[str, str]]
"""Pieces of source, each with its look."""


@frozen
class Rules:
    summary: str
    """The first paragraph of the game's docstring, or else that of a file with no other."""
    files: Sequence[tuple[str, Words]]
    omitted: int
    """Lines past the limit."""


def rules_of(games: Sequence[object], strategy: object = None) -> Rules:
    wanted: dict[str, set[int]] = defaultdict(set)
    for game in games:
        user_code = UserCode(game)
        heap = Heap(user_code)
        # A built-in game also holds its shortcuts and its checks, which are not rules.
        heap.walk(Reference("", None if builtin_of(game) else game), Reference("", strategy))
        for code in (it.__code__ for it in [game, *heap.functions] if inspect.isfunction(it)):
            if user_code.wrote(code.co_filename):
                wanted[code.co_filename] |= {line for *_, line in code.co_lines() if line}
    summary = inspect.getdoc(games[0]) if len(games) == 1 and inspect.isroutine(games[0]) else ""
    files, room = list[tuple[str, Words]](), MOST_LINES
    for filename, numbers in wanted.items():
        if module := _parsed(filename):
            used = _used(module.body, numbers)
            others = any(isinstance(it, ast.FunctionDef) for it in {*module.body} - {*used})
            if not (summary or files or others or games[1:]):
                summary = ast.get_docstring(module)
            lines = [*_lines(filename, used)]
            if lines[: max(room, 0)]:
                files.append((PurePath(filename).name, _highlighted("".join(lines[:room]))))
            room -= len(lines)
    return Rules(" ".join((summary or "").partition("\n\n")[0].split()), files, max(-room, 0))


def _parsed(filename: str) -> ast.Module | None:
    with suppress(SyntaxError, ValueError):
        return ast.parse("".join(linecache.getlines(filename)))
    return next(iter(remembered(filename)[-1:]), None)


def _used(statements: Sequence[ast.stmt], numbers: set[int]) -> list[ast.stmt]:
    """Those that hold any of these lines, and those that make or change what such ones read."""
    used = [each for each in statements if not numbers.isdisjoint(_span(each))]
    for statement in used:
        read = _read(statement)
        used += [each for each in statements if each not in used and read & {*_made(each)}]
    return sorted(used, key=lambda each: each.lineno)


def _span(statement: ast.stmt) -> range:
    first = min([statement.lineno, *(each.lineno for each in _decorators(statement))])
    return range(first, (statement.end_lineno or first) + 1)


def _decorators(statement: ast.stmt) -> list[ast.expr]:
    found: list[ast.expr] = getattr(statement, "decorator_list", [])
    return [each for each in found if not ast.unparse(each).startswith(f"{Builtin.__name__}(")]


def _read(statement: ast.stmt) -> set[str]:
    skipped = set(getattr(statement, "decorator_list", ())) - set(_decorators(statement))
    parts = (part for part in ast.iter_child_nodes(statement) if part not in skipped)
    names = [node for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)]
    own = set()
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        own |= {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    return {name.id for name in names} - own


def _made(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name
        return
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store()):
                yield name
            case ast.Subscript(ast.Name(name), _, ast.Store()):
                yield name
            case ast.Attribute(ast.Name(name), _, ast.Store()):
                yield name
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
                yield name
            case ast.alias(name, alias):
                yield alias or name.partition(".")[0]


def _lines(filename: str, statements: Iterable[ast.stmt]) -> Iterator[str]:
    last = 0
    for statement in statements:
        span = _span(statement)
        first = span.start
        while first > last + 1 and linecache.getline(filename, first - 1).startswith("#"):
            first -= 1
        yield from ["\n"] * (0 < last < first - 1)
        for number in range(max(first, last + 1), span.stop):
            line = linecache.getline(filename, number).rstrip()
            yield f"{line[:_LONGEST_LINE]}{'…' * (len(line) > _LONGEST_LINE)}\n"
        last = span[-1]


def _highlighted(source: str) -> Words:
    return [
        (next((look for kind, look in _LOOKS.items() if token[: len(kind)] == kind), ""), words)
        for token, words in PythonLexer().get_tokens(source)
    ]
