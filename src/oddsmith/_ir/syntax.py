"""Python's rules for names, applied to syntax trees."""

import __future__

import ast
import copy
import warnings
from collections.abc import Collection, Iterable
from types import CodeType
from typing import TypeVar

from oddsmith._ir.source import Definition, Source, vouch

Node = TypeVar("Node", bound=ast.AST)
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef
_NAME_FIELDS = ("id", "attr", "arg", "name", "rest")


def own_nodes(*roots: ast.AST) -> list[ast.AST]:
    """The nodes under `roots`, less the bodies of the functions and classes that they define."""
    found, waiting = [], list[object](roots)
    while waiting:
        if type(node := waiting.pop()) is list:
            waiting += node
        elif isinstance(node, ast.AST):
            found.append(node)
            for name in node._fields:
                if name != "body" or not isinstance(node, _SCOPES):
                    waiting.append(getattr(node, name, None))
    return found


def bound_names(*roots: ast.AST) -> set[str]:
    """The variables that this code assigns, other than those of its comprehensions."""
    return names_bound_by(own_nodes(*roots))


def names_bound_by(nodes: Collection[ast.AST]) -> set[str]:
    names = set[str]()
    targets = [node.target for node in nodes if isinstance(node, ast.comprehension)]
    inner = {id(node) for node in own_nodes(*targets)}
    for node in nodes:
        if type(node) is ast.Name:
            if type(node.ctx) is not ast.Load and id(node) not in inner:
                names.add(node.id)
        elif type(node) is ast.alias:
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(name := getattr(node, "name", None) or getattr(node, "rest", None), str):
            names.add(name)
    return names


def scratch_variables(loop: ast.For) -> frozenset[str]:
    """What a pass assigns, if it only does that and adds to variables that it does not read."""
    nodes = own_nodes(loop.target, *loop.body)
    allowed = ast.If | ast.Pass | ast.Continue | ast.Assign | ast.AugAssign | ast.Expr
    if any(
        isinstance(n, ast.stmt | ast.Yield | ast.YieldFrom) and not isinstance(n, allowed)
        for n in nodes
    ):
        return frozenset()
    additions = [node for node in nodes if isinstance(node, ast.AugAssign)]
    targets = [each.target for each in additions if isinstance(each.op, ast.Add | ast.Sub)]
    sums = {target.id for target in targets if isinstance(target, ast.Name)}
    others = {node.id for node in nodes if isinstance(node, ast.Name) and node not in targets}
    if not sums or len(targets) < len(additions) or sums & others:
        return frozenset()
    return frozenset(bound_names(loop.target, *loop.body) - sums)


def scanned_names(nodes: Iterable[ast.AST]) -> frozenset[str]:
    """The variables that this code loops over or searches, and so reads whole."""
    found: list[ast.expr] = []
    for node in nodes:
        if type(node) is ast.For or type(node) is ast.comprehension:
            found.append(node.iter)
        elif type(node) is ast.Attribute and node.attr == "count":
            found.append(node.value)
    return frozenset(each.id for each in found if isinstance(each, ast.Name))


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    """In the order of a code object's variables."""
    stars = filter(None, (arguments.vararg, arguments.kwarg))
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *stars]


def mangled(source: Source) -> Definition:
    """The definition, with private names such as `__rng` as the compiler spells them."""
    prefix = (source.class_name or "").lstrip("_")
    if not prefix:
        return source.node

    def spell(name: str) -> str:
        return f"_{prefix}{name}" if name.startswith("__") and not name.endswith("__") else name

    def visit(node: ast.AST) -> None:
        if isinstance(node, ast.Global | ast.Nonlocal):
            node.names = list(map(spell, node.names))
        for field in () if isinstance(node, ast.keyword | ast.alias) else _NAME_FIELDS:
            if isinstance(name := getattr(node, field, None), str):
                setattr(node, field, spell(name))
        for child in () if isinstance(node, ast.ClassDef) else ast.iter_child_nodes(node):
            visit(child)

    visit(node := copy.deepcopy(source.node))
    return node


def at(place: ast.AST, node: Node) -> Node:
    """`node`, with the position of `place` wherever it has none."""
    return ast.fix_missing_locations(ast.copy_location(node, place))


def function(name: str, names: Iterable[str], body: list[ast.stmt]) -> ast.FunctionDef:
    arguments = ast.arguments([], [ast.arg(each) for each in names], None, [], [], None, [])
    node = ast.parse("def _(): pass").body[0]
    assert isinstance(node, ast.FunctionDef)
    node.name, node.args, node.body = name, arguments, body
    return at(body[-1], node)


def compile_nested(node: Definition, visible: Collection[str], outer: CodeType) -> CodeType:
    """The code of a function that is defined where the variables `visible` are in scope."""
    bare = copy.copy(node)
    bare.args = copy.copy(node.args)
    bare.args.defaults, bare.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    statement = at(node, ast.Expr(bare)) if isinstance(bare, ast.Lambda) else bare
    if isinstance(bare, ast.FunctionDef):
        bare.decorator_list = []
    module = ast.Module([function(outer.co_name, visible, [statement])], [])
    flags = outer.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(module, outer.co_filename, "exec", flags, dont_inherit=True)
    for _ in range(2):
        code = [value for value in code.co_consts if isinstance(value, CodeType)][-1]
    code = code.replace(co_qualname=f"{outer.co_qualname}.<locals>.{code.co_name}")
    vouch(code, bare)
    return code
