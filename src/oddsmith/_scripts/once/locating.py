"""Finding the trials loop at a line, and the statements that lead up to it."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass, field

from oddsmith._errors import GameError, UnsupportedError
from oddsmith._scripts import syntax
from oddsmith._scripts.files import Script, flattened
from oddsmith._scripts.suggesting import Loop, Survey


@dataclass
class Site:
    """A trials loop in its surroundings."""

    loop: Loop
    statement: ast.stmt
    """The loop itself, or the statement that holds a comprehension."""
    host: ast.FunctionDef | None = None
    before: list[ast.stmt] = field(default_factory=list)
    """What runs before the loop in its own scope."""
    sweeps: list[ast.stmt] = field(default_factory=list)
    """Those of `before` that stand for the earlier passes of a loop around the trials."""


def locate(script: Script, line: int) -> Site:
    """The loop that starts at `line`."""
    tree = script.main.tree
    found = _loop_at(tree, line)
    if found is None:
        advice = Survey(script).advice()
        raise GameError(f"No loop starts at line {line} of {script.path}.{advice}")
    site = Site(*found)
    block = tree.body
    while True:
        at, node = next(pair for pair in enumerate(block) if syntax.holds(pair[1], site.loop))
        site.before += flattened(block[:at])
        if node is site.statement:
            break
        block = next(
            it for it in syntax.blocks(node) if any(syntax.holds(s, site.loop) for s in it)
        )
        if isinstance(node, ast.FunctionDef) and node in script.main.statements():
            site.host, site.before, site.sweeps = node, [], []
        elif isinstance(node, syntax.Function | ast.ClassDef):
            raise UnsupportedError(
                f"The loop at line {line} of {script.path} is in a method or a nested function, "
                "and --once takes one at the top level or in a top-level function. Add a function "
                f"that returns the result of one play, and give {script.path}:function."
            )
        elif isinstance(node, ast.For | ast.While) and block is node.body:
            site.sweeps.append(_without(node, site.statement))
            site.before.append(site.sweeps[-1])
        elif lead := _lead_in(node, block):
            site.before.append(syntax.placed(lead, node))
    for outer in syntax.in_scope([site.statement]):
        inside = outer is not site.loop and syntax.holds(outer, site.loop)
        for each in outer.generators if inside and isinstance(outer, syntax.Comprehension) else ():
            sweep = ast.For(each.target, each.iter, [ast.Pass()], [])
            site.sweeps.append(syntax.placed(sweep, site.statement))
            site.before.append(sweep)
    return site


def header_of(site: Site) -> ast.stmt:
    """What the loop itself does between passes, such as setting its index."""
    loop = site.loop
    if isinstance(loop, ast.While):
        return syntax.placed(ast.Expr(loop.test), loop)
    each = loop if isinstance(loop, ast.For) else loop.generators[0]
    return syntax.placed(ast.For(each.target, each.iter, [ast.Pass()], []), loop)


def _loop_at(tree: ast.Module, line: int) -> tuple[Loop, ast.stmt] | None:
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    for node in statements:
        if node.lineno == line and isinstance(node, ast.For | ast.While):
            return node, node
    found = [
        (loop, node)
        for node in statements
        for loop in _comprehensions(node)
        if line in (node.lineno, loop.lineno, loop.generators[0].target.lineno)
    ]
    # Of several on one line, the trials are the outermost that ignores its variable.
    return min(found, key=lambda pair: _reads_index(pair[0]), default=None)


def _comprehensions(statement: ast.stmt) -> Iterator[syntax.Comprehension]:
    parts = (child for child in ast.iter_child_nodes(statement) if isinstance(child, ast.expr))
    return (node for node in syntax.in_scope(parts) if isinstance(node, syntax.Comprehension))


def _reads_index(loop: syntax.Comprehension) -> bool:
    first = loop.generators[0]
    parts = [loop.value if isinstance(loop, ast.DictComp) else loop.elt, *first.ifs]
    return any(syntax.bound([first.target]) & syntax.mentioned(part) for part in parts)


def _lead_in(node: ast.stmt, block: list[ast.stmt]) -> ast.stmt | None:
    """What a compound statement does before it runs one of its blocks."""
    match node:
        case ast.With(items):
            return ast.With(items, [ast.Pass()])
        case ast.If(test):
            return ast.copy_location(ast.Expr(test), test)
        case ast.Match(subject, cases):
            taken = next(case for case in cases if case.body is block)
            lead = ast.Match(subject, [ast.match_case(taken.pattern, taken.guard, [ast.Pass()])])
            return ast.copy_location(lead, subject)
        case ast.Try(body) | ast.TryStar(body) if block is body:
            return None
    # An else, an except or a finally follows the statement's body.
    emptied = (block, getattr(node, "finalbody", block))
    return copy.deepcopy(node, {id(each): [ast.Pass()] for each in emptied})


def _without(outer: ast.stmt, inner: ast.stmt) -> ast.stmt:
    """A copy of `outer` with `inner` taken out."""
    return copy.deepcopy(outer, {id(inner): syntax.placed(ast.Pass(), inner)})
