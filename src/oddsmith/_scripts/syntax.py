"""Small questions about syntax trees, mostly about Python's scopes."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import cycle
from typing import TypeVar

from oddsmith._errors import GameError
from oddsmith._host.user_code import CELL_LINES, line_name
from oddsmith._ir.syntax import names_bound_by
from oddsmith._rules.signature import near_match

Node = TypeVar("Node", bound=ast.AST)
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Scope = Function | Comprehension | ast.ClassDef
Loop = ast.For | ast.While | Comprehension

PLAIN_DECORATORS = ("property", "cached_property", "staticmethod", "classmethod", "dataclass")
_INNER: dict[type, str] = {ast.comprehension: "target"}
_INNER |= dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef), "body")
"""The field of a node that belongs to a scope within it."""
_MARGINS = cycle(range(10_000, 1_000_000, 1_000))


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """`nodes` and their descendants, short of the bodies of nested functions and classes."""
    waiting = list[object](nodes)[::-1]
    while waiting:
        if type(node := waiting.pop()) is list:
            waiting += reversed(node)
        elif isinstance(node, ast.AST):
            yield node
            inner = _INNER.get(type(node))
            for name in reversed(node._fields):
                if name != inner:
                    waiting.append(getattr(node, name, None))


def body_of(node: Function | ast.ClassDef) -> list[ast.AST]:
    return [node.body] if isinstance(node, ast.Lambda) else list(node.body)


def parameters(arguments: ast.arguments) -> list[str]:
    """Every parameter's name, in the order of the signature."""
    listed = [*arguments.posonlyargs, *arguments.args, arguments.vararg]
    return [arg.arg for arg in (*listed, *arguments.kwonlyargs, arguments.kwarg) if arg]


def takes_rng(function: ast.FunctionDef) -> bool:
    return parameters(function.args)[:1] == ["rng"]


def defaults(arguments: ast.arguments) -> dict[str, ast.expr]:
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs = [
        *zip(reversed(positional), reversed(arguments.defaults)),
        *zip(arguments.kwonlyargs, arguments.kw_defaults),
    ]
    return {arg.arg: default for arg, default in pairs if default}


def bound(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that `nodes` assign or delete in their own scope."""
    return names_bound_by(list(in_scope(nodes)))


def declared(nodes: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    return {name for node in in_scope(nodes) if isinstance(node, kind) for name in node.names}


@lru_cache(maxsize=4096)
def variables(scope: Scope) -> tuple[set[str], set[str]]:
    """A scope's own variables, and those that it declares global."""
    if isinstance(scope, Comprehension):
        return bound(each.target for each in scope.generators), set()
    body = body_of(scope)
    outer = declared(body, ast.Global)
    own = bound(body) - outer - declared(body, ast.Nonlocal)
    return own.union(() if isinstance(scope, ast.ClassDef) else parameters(scope.args)), outer


@lru_cache(maxsize=4096)
def yields(function: Function) -> bool:
    return any(isinstance(it, ast.Yield | ast.YieldFrom) for it in in_scope(body_of(function)))


def mentioned(node: ast.AST) -> set[str]:
    """The names of the surrounding scope that `node` uses, inside its functions too."""
    if isinstance(node, ast.Name):
        return {node.id}
    names: set[str] = set()
    for child in ast.iter_child_nodes(node):
        inner = mentioned(child)
        if isinstance(node, Function) and child in body_of(node):
            inner -= variables(node)[0]
        names |= inner
    if isinstance(node, Comprehension):
        names -= variables(node)[0]
        names |= mentioned(node.generators[0].iter)
    return names


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """The lists of statements directly inside a compound statement."""
    for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(part, name, None), list) and block:
                yield block


def operands(node: ast.AST) -> list[ast.expr]:
    return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]


def header(node: ast.If | Loop) -> ast.expr:
    """The test or the iterable."""
    if isinstance(node, Comprehension):
        return node.generators[0].iter
    return node.iter if isinstance(node, ast.For) else node.test


def pair_off(targets: list[ast.expr], values: list[ast.expr]) -> bool:
    """Whether `a, b = x, y` gives each target the value in its position."""
    starred = any(isinstance(node, ast.Starred) for node in (*targets, *values))
    return len(targets) == len(values) and not starred


def accumulation(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """The target and the amount of `n += k`, `n = n + k` or `d[x] = d.get(x, 0) + k`."""
    match node:
        case ast.AugAssign(target, ast.Add() | ast.Sub(), amount):
            return target, amount
        case ast.Assign([target], ast.BinOp(old, ast.Add() | ast.Sub(), amount)):
            spellings = [ast.unparse(target)]
            if isinstance(target, ast.Subscript):
                spellings.append(f"{ast.unparse(target.value)}.get({ast.unparse(target.slice)}, 0)")
            return (target, amount) if ast.unparse(old) in spellings else None
    return None


def appending(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """The list and the item of `xs.append(x)` or `xs += [x]`."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(target, "append"), [item])):
            return target, item
        case ast.AugAssign(target, ast.Add(), ast.List([item])) if type(item) is not ast.Starred:
            return target, item
    return None


def adds_one(node: ast.AST) -> bool:
    added = accumulation(node)
    operator = getattr(node, "op", None) or getattr(getattr(node, "value", None), "op", None)
    return bool(added and ast.unparse(added[1]) == "1" and isinstance(operator, ast.Add))


def callee(node: ast.AST) -> str:
    """The last word of the name that a call is made by, or "" for anything else."""
    function = getattr(node, "func", None)
    return str(getattr(function, "id", "") or getattr(function, "attr", ""))


def only_seeds(node: ast.If) -> bool:
    return all(callee(getattr(it, "value", it)) == "seed" for it in (*node.body, *node.orelse))


def arguments_of(
    call: ast.Call, function: ast.FunctionDef, receiver: ast.expr | None = None
) -> dict[str, ast.expr] | None:
    """What a call passes for each parameter, or None if it unpacks or gathers arguments."""
    names = [arg.arg for arg in (*function.args.posonlyargs, *function.args.args)]
    values = [receiver, *call.args] if receiver else call.args
    given = dict(zip(names, values)) | {
        keyword.arg or "": keyword.value for keyword in call.keywords
    }
    fits = len(values) <= len(names) and given.keys() <= {*parameters(function.args)}
    return given if fits and pair_off(values, values) else None


def jumps(body: list[ast.stmt]) -> Iterator[tuple[list[ast.stmt], ast.stmt]]:
    """Each break and continue of the loop whose body this is, with the block that holds it."""
    for node in body:
        if isinstance(node, ast.Break | ast.Continue):
            yield body, node
        elif isinstance(node, ast.For | ast.While):
            yield from jumps(node.orelse)
        elif not isinstance(node, Function | ast.ClassDef):
            for block in blocks(node):
                yield from jumps(block)


def holds(outer: ast.AST, inner: ast.AST) -> bool:
    return any(node is inner for node in ast.walk(outer))


def placed(node: Node, where: ast.stmt | ast.expr) -> Node:
    """`node`, with whatever in it has no position put at `where`."""
    for part in ast.walk(node):
        if not hasattr(part, "lineno"):
            ast.copy_location(part, where)
    return node


def written(text: str, where: ast.stmt | ast.expr) -> ast.stmt:
    """The statement that `text` spells, put on the first line of `where`.

    Its columns lie past those of any other code, since the engine tells calls apart by position.
    """
    (node,) = ast.parse(text).body
    margin = next(_MARGINS)
    for part in ast.walk(node):
        if isinstance(part, ast.stmt | ast.expr | ast.arg | ast.keyword | ast.alias):
            part.lineno = part.end_lineno = where.lineno
            part.col_offset += margin
            part.end_col_offset = (part.end_col_offset or 0) + margin
    return node


def expression(text: str, option: str, where: ast.stmt | ast.expr) -> ast.expr:
    """The expression that `text` spells, as given for an `option` of the command line."""
    try:
        compile(text.strip(), option, "eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise GameError(
            f"{option} {text!r} is not a Python expression ({getattr(error, 'msg', error)}). Write "
            f'one in the script\'s variables, in quotes, as in {option} "total >= 10".'
        ) from None
    statement = written(ast.unparse(ast.parse(text.strip(), mode="eval")), where)
    assert isinstance(statement, ast.Expr)
    return statement.value


def check_names(node: ast.expr, option: str, known: set[str], place: str) -> None:
    for name in sorted(mentioned(node) - bound([node]) - known):
        if not hasattr(builtins, name) and "*" not in known:
            hint = near_match(name, filter(str.isidentifier, known))
            raise GameError(f"{option} uses {name}, which is not set in {place}.{hint}")


def ending(node: ast.expr) -> tuple[int, int]:
    """Where a call ends, which tells it from every other in its file."""
    return node.end_lineno or 0, node.end_col_offset or 0


def assignment(name: str, value: ast.expr) -> ast.stmt:
    return placed(ast.Assign([ast.Name(name, ast.Store())], value), value)


def where(filename: str, line: int) -> str:
    return f"{filename}, {line_name(filename, line)}"


def listed(words: Iterable[object]) -> str:
    """Words joined as in "a, b and c"."""
    *others, last = map(str, words)
    return f"{', '.join(others)} and {last}" if others else last


def lines(filename: str, nodes: Iterable[ast.stmt | ast.expr]) -> str:
    """Where statements are, as in "lines 3 and 7-12"."""
    spans: list[list[int]] = []
    for first, last in sorted((node.lineno, node.end_lineno or node.lineno) for node in nodes):
        if spans and first <= spans[-1][1] + 1:
            spans[-1][1] = max(spans[-1][1], last)
        else:
            spans.append([first, last])
    if filename.endswith(".ipynb"):
        return listed(
            line_name(filename, first) + f"-{last % CELL_LINES}" * (last > first)
            for first, last in spans
        )
    text = listed(f"{first}-{last}" if last > first else first for first, last in spans)
    return f"line {text}" if text.isdigit() else f"lines {text}"
