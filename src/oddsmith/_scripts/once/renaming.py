"""Moving code from one scope to another, with its variables renamed where they would clash."""

import ast
import copy
from collections.abc import Mapping

from oddsmith._scripts import syntax


def rename(node: ast.AST, renames: Mapping[str, str]) -> None:
    """Rename the variables of the scope around `node`, in place."""
    match node:
        case ast.Name():
            node.id = renames.get(node.id, node.id)
        case ast.Nonlocal():
            node.names = [renames.get(name, name) for name in node.names]
        case ast.alias() if (name := node.asname or node.name) in renames:
            node.asname = renames[name]
        case ast.FunctionDef() | ast.ClassDef() | ast.ExceptHandler() | ast.MatchAs() if node.name:
            node.name = renames.get(node.name, node.name)
    inner, outside = renames, list(ast.iter_child_nodes(node))
    if isinstance(node, syntax.Scope):
        hidden = set().union(*syntax.variables(node))
        inner = {old: new for old, new in renames.items() if old not in hidden}
    if isinstance(node, syntax.Comprehension):
        first, *later = node.generators
        inside, outside = [*syntax.operands(node), *first.ifs, *later], [first.iter]
    else:
        inside = syntax.body_of(node) if isinstance(node, syntax.Function | ast.ClassDef) else []
    for child in inside:
        rename(child, inner)
    for child in (child for child in outside if child not in inside):
        rename(child, renames)


def inlined(
    function: ast.FunctionDef,
    renames: Mapping[str, str],
    owner: ast.ClassDef | None,
    copies: dict[int, ast.AST],
) -> list[ast.stmt]:
    """A function's body as it would stand at the top level. `copies` gets each node's copy."""
    body = copy.deepcopy(function.body, copies)
    module = ast.Module(body, [])
    rename(module, renames)
    for node in ast.walk(module):
        if isinstance(node, ast.Attribute) and owner:
            if node.attr.startswith("__") and not node.attr.endswith("__"):
                node.attr = f"_{owner.name.lstrip('_')}{node.attr}"
    _lift(body, set(renames.values()), top=True)
    return body


def _lift(block: list[ast.stmt], lifted: set[str], *, top: bool) -> None:
    """Have the declarations in a block mean the top level for the `lifted` variables."""
    for at, node in reversed(list(enumerate(block))):
        if isinstance(node, ast.Global | ast.Nonlocal) and top:
            block[at] = ast.copy_location(ast.Pass(), node)
        elif isinstance(node, ast.Nonlocal):
            block[at : at + 1] = redeclared(node, lifted, ast.Global)
        nested = isinstance(node, ast.FunctionDef)
        hidden = syntax.variables(node)[0] if isinstance(node, ast.FunctionDef) else set()
        for inner in syntax.blocks(node):
            _lift(inner, lifted - hidden, top=top and not nested)


def redeclared(
    node: ast.Global | ast.Nonlocal, names: set[str], kind: type[ast.Global | ast.Nonlocal]
) -> list[ast.stmt]:
    """A declaration, with some of its `names` declared as the other `kind`."""
    made = [(kind if name in names else type(node))([name]) for name in node.names]
    return [ast.copy_location(each, node) for each in made]
