"""Finding the trials loop at a line, and the statements that lead up to it.

The calls that reach the loop are inlined, so that all these statements stand at the top level.
"""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass, field

from oddsmith._errors import UnsupportedError
from oddsmith._frozen import frozen
from oddsmith._host.user_code import line_name
from oddsmith._scripts import syntax
from oddsmith._scripts.files import Script, flattened
from oddsmith._scripts.once.renaming import inlined
from oddsmith._scripts.reading import NoLoop, Reading

CHANCE = "_chance"
"""The variable for the game's own `rng`, which the script may use for something else."""


@dataclass
class Site:
    """A trials loop in its surroundings."""

    loop: syntax.Loop
    statement: ast.stmt
    """The loop itself, or the statement that holds a comprehension."""
    host: ast.FunctionDef | None = None
    before: list[ast.stmt] = field(default_factory=list)
    """What runs before the loop."""
    sweeps: list[ast.stmt] = field(default_factory=list)
    """Those of `before` that stand for the earlier passes of a loop around the trials."""
    parameters: dict[ast.stmt, bool] = field(default_factory=dict)
    """Those that set the host's parameters, and whether the script has a value for each."""
    renames: dict[str, str] = field(default_factory=dict)
    """The variables in scope at the loop that would have clashed with others."""


@frozen
class _Frame:
    """A function on the way to the loop."""

    function: ast.FunctionDef
    owner: ast.ClassDef | None
    call: ast.Call | None
    passed: dict[str, ast.expr]


def locate(script: Script, reading: Reading) -> Site:
    """The loop that starts at the reading's line."""
    tree, line = script.main.tree, reading.line or 0
    loop = loop_at(tree, line, reading.column)
    if loop is None:
        raise NoLoop(f"No loop starts at {line_name(str(script.path), line)} of {script.path}.")
    frames = _frames(script, loop, reading.calls)
    targets = [*(frame.call for frame in frames), loop]
    site = Site(loop, ast.Pass())
    _lead_up(site, tree.body, targets[0])
    scopes: dict[ast.AST, dict[str, str]] = {}
    taken = syntax.bound(tree.body) | syntax.mentioned(tree) | _declared_global(tree)
    copies: dict[int, ast.AST] = {}
    for frame, target in zip(frames, targets[1:]):
        function, originals = frame.function, copies
        outer = next((scopes[it] for it in reversed(scopes) if syntax.holds(it, function)), {})
        site.renames = scopes[function] = outer | _renames(frame, taken)
        script.spelt |= {new: old for old, new in site.renames.items()}
        _bind(site, frame, originals, as_called=bool(reading.calls) or frame is not frames[-1])
        body = inlined(function, site.renames, frame.owner, copies := {})
        _lead_up(site, body, copies[id(target)])
        site.host = function
    found = copies.get(id(loop), loop)
    assert isinstance(found, syntax.Loop)
    site.loop = found
    return site


def header_of(site: Site) -> ast.stmt:
    """What the loop itself does between passes, such as setting its index."""
    loop = site.loop
    if isinstance(loop, ast.While):
        return syntax.placed(ast.Expr(loop.test), loop)
    each = loop if isinstance(loop, ast.For) else loop.generators[0]
    return syntax.placed(ast.For(each.target, each.iter, [ast.Pass()], []), loop)


def _frames(script: Script, inner: ast.AST, chosen: tuple[tuple[int, int], ...]) -> list[_Frame]:
    """The functions through which the script reaches a node, outermost first."""
    tree, frames = script.main.tree, list[_Frame]()
    while scopes := _scopes_around(tree, inner):
        function, outer = scopes[-1], scopes[-2] if scopes[1:] else None
        if not isinstance(function, ast.FunctionDef) or function in (it.function for it in frames):
            break
        owner = outer if isinstance(outer, ast.ClassDef) else None
        name = owner.name if owner and function.name == "__init__" else function.name
        calls = [
            node
            for node in ast.walk(tree)
            if isinstance(node, ast.Call) and syntax.callee(node) == name
            if not syntax.holds(function, node) and (owner or isinstance(node.func, ast.Name))
        ]
        calls = [call for call in calls if syntax.ending(call) in chosen] or calls
        # With several calls, the whole file sets the function up, as if it had been named.
        call = min(calls, key=syntax.ending) if len(calls) == 1 or (calls and outer) else None
        frames.insert(0, _frame(function, owner, call, alone=len(calls) == 1))
        if call is None and outer is owner and len(scopes) <= 2:
            return frames
        inner = call or inner
    if scopes:
        raise UnsupportedError(
            f"--once cannot tell how {script.path} reaches that loop. Add a function that returns "
            f"the result of one play, and give {script.path}:function."
        )
    return frames


def _frame(
    function: ast.FunctionDef, owner: ast.ClassDef | None, call: ast.Call | None, *, alone: bool
) -> _Frame:
    receiver, decorators = None, set(map(ast.unparse, function.decorator_list))
    if owner and "staticmethod" not in decorators:
        text = owner.name + "()" * ("classmethod" not in decorators)
        if function.name == "__init__":
            text = f"object.__new__({owner.name})"
        receiver = syntax.expression(text, "", function)
        if call and isinstance(call.func, ast.Attribute) and text.endswith("()"):
            receiver = call.func.value
    passed = (call and alone and syntax.arguments_of(call, function, receiver)) or {}
    if receiver:
        passed[syntax.parameters(function.args)[0]] = receiver
    return _Frame(function, owner, call, passed)


def _scopes_around(tree: ast.Module, node: ast.AST) -> list[ast.AST]:
    scopes = (it for it in ast.walk(tree) if isinstance(it, syntax.Function | ast.ClassDef))
    return [it for it in scopes if any(syntax.holds(part, node) for part in syntax.body_of(it))]


def _declared_global(tree: ast.Module) -> set[str]:
    return {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}


def _renames(frame: _Frame, taken: set[str]) -> dict[str, str]:
    """A name at the top level for each of a function's variables. They are added to `taken`."""
    own, renames = syntax.variables(frame.function)[0], {}
    for name in sorted(own):
        new = name
        while new in taken or (new != name and new in own):
            new += "_"
        taken.add(new)
        renames[name] = new
    if syntax.takes_rng(frame.function) and "rng" not in frame.passed:
        renames["rng"] = CHANCE
    return renames


def _bind(site: Site, frame: _Frame, copies: dict[int, ast.AST], *, as_called: bool) -> None:
    """Add the statements that give a function's parameters their values."""
    function, site.parameters = frame.function, {}
    defaults = syntax.defaults(function.args)
    definition = copies.get(id(function), function)
    at = next((at for at, it in enumerate(site.before) if syntax.holds(it, definition)), None)
    for name in syntax.parameters(function.args):
        variable, value = site.renames[name], frame.passed.get(name)
        if variable == CHANCE:
            continue
        if name in defaults and not (as_called and value):
            value = defaults[name]
            if at is not None and not isinstance(value, ast.Constant):
                held = f"_default_{variable}"
                site.before.insert(at, syntax.assignment(held, _copied(value, copies)))
                value = syntax.expression(held, "", value)
        value = value and _copied(value, copies)
        site.before.append(
            syntax.assignment(variable, value or syntax.expression("0", "", function))
        )
        site.parameters[site.before[-1]] = value is not None


def _copied(node: ast.expr, copies: dict[int, ast.AST]) -> ast.expr:
    found = copies.get(id(node), node)
    assert isinstance(found, ast.expr)
    return found


def _lead_up(site: Site, block: list[ast.stmt], target: ast.AST | None) -> None:
    """Add to the site what runs in `block` before `target` does: all of it, with no target."""
    if target is None:
        site.before += flattened(block)
        return
    while True:
        at, node = next(pair for pair in enumerate(block) if syntax.holds(pair[1], target))
        site.before += flattened(block[:at])
        inner = (it for it in syntax.blocks(node) if any(syntax.holds(s, target) for s in it))
        if not (block := next(inner, [])):
            break
        if isinstance(node, ast.For | ast.While) and block is node.body:
            site.sweeps.append(_without(node, target))
            site.before.append(site.sweeps[-1])
        elif lead := _lead_in(node, block):
            site.before.append(syntax.placed(lead, node))
    site.statement = node
    for outer in syntax.in_scope([node]):
        inside = outer is not target and syntax.holds(outer, target)
        for each in outer.generators if inside and isinstance(outer, syntax.Comprehension) else ():
            site.sweeps.append(
                syntax.placed(ast.For(each.target, each.iter, [ast.Pass()], []), node)
            )
            site.before.append(site.sweeps[-1])


def loop_at(tree: ast.Module, line: int, column: int | None = None) -> syntax.Loop | None:
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    for node in statements:
        if node.lineno == line and isinstance(node, ast.For | ast.While):
            return node
    found = [
        loop
        for node in statements
        for loop in _comprehensions(node)
        if line in (node.lineno, loop.lineno, loop.generators[0].target.lineno)
        if column in (None, loop.col_offset)
    ]
    # Of several on one line, the trials are the outermost that ignores its variable.
    return min(found, key=_reads_index, default=None)


def _comprehensions(statement: ast.stmt) -> Iterator[syntax.Comprehension]:
    nodes = syntax.in_scope(syntax.operands(statement))
    return (node for node in nodes if isinstance(node, syntax.Comprehension))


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


def _without(outer: ast.stmt, target: ast.AST) -> ast.stmt:
    """A copy of `outer` with the statement that holds `target` taken out."""
    *_, inner = (
        it for it in ast.walk(outer) if isinstance(it, ast.stmt) and syntax.holds(it, target)
    )
    return copy.deepcopy(outer, {id(inner): syntax.placed(ast.Pass(), inner)})
