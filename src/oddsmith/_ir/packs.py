"""Gives a function its own copy of a global list that it shuffles before it looks at it.

Scripts often keep one pack and shuffle it for each play. If nothing else can see that pack, and the
function only reads it afterwards, its order before the shuffle is beyond anyone's knowing.
"""

import ast
import copy
from collections.abc import Callable, Collection

from oddsmith._ir.source import Definition
from oddsmith._ir.syntax import at, own_nodes

Resolve = Callable[[str], object]

_READERS = (len, sorted, list, tuple, set, sum)
_WALKERS = (enumerate, zip, reversed)


def with_own_packs(node: Definition, private: Collection[str], builtin: Resolve) -> Definition:
    """`private` names the global lists that only this function can reach."""
    node = copy.deepcopy(node)
    for parent in [*own_nodes(*node.body), node] if isinstance(node.body, list) else ():
        block = getattr(parent, "body", None)
        for statement in list(block) if isinstance(block, list) else ():
            match statement:
                case ast.Expr(ast.Call(callee, [ast.Name(name)], [])) if name in private:
                    if ast.unparse(callee).rpartition(".")[2] == "shuffle":
                        assert isinstance(block, list)
                        _copy(name, block, block.index(statement), node, builtin)
    return node


def _copy(name: str, block: list[ast.stmt], place: int, whole: ast.AST, builtin: Resolve) -> None:
    mentions = [n for n in ast.walk(whole) if isinstance(n, ast.Name) and n.id == name]
    later = own_nodes(*block[place + 1 :])
    read = {id(part) for node in later for part in _only_read(node, builtin)}
    if sum(id(mention) not in read for mention in mentions) == 1:
        for mention in mentions:
            mention.id = f"{name}$"
        whole_pack = ast.List([ast.Starred(ast.Name(name, ast.Load()), ast.Load())], ast.Load())
        own = ast.Assign([ast.Name(f"{name}$", ast.Store())], whole_pack)
        block.insert(place, at(block[place], own))


def _only_read(node: ast.AST, builtin: Resolve) -> list[ast.expr]:
    """The operands that `node` reads without changing them or keeping hold of them."""

    def calls(call: ast.AST, known: tuple[object, ...]) -> list[ast.expr]:
        match call:
            case ast.Call(ast.Name(name), given) if any(builtin(name) is each for each in known):
                return given
        return []

    match node:
        case ast.Subscript(value, _, ast.Load()) | ast.Attribute(value, "count" | "index"):
            return [value]
        case ast.For(_, items) | ast.comprehension(_, items):
            return [items, *calls(items, _WALKERS)]
        case ast.Compare(_, _, others):
            return others
    return calls(node, _READERS)
