"""Replaces a table of counts by a variable for each count that is read (scalar replacement).

A `Counter` that starts empty would put into the state which keys have come up so far. If the
function only adds to it and reads a few fixed keys, nothing can tell.
"""

import ast
import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator

from oddsmith._ir.source import Definition
from oddsmith._ir.syntax import at, bound_names, own_nodes

Resolve = Callable[[ast.expr], object]

_MOST_KEYS = 3


def without_tables(node: Definition, builtin: Resolve, free: Collection[str]) -> Definition:
    """`builtin` gives the built-in that an expression is sure to be. `free` are its closure's."""
    body = node.body if isinstance(node.body, list) else []
    for target, made in _assignments(body):
        if isinstance(target, ast.Name) and _is_empty_table(made, builtin):
            if keys := _keys_read(target.id, node, body, free):
                zeros = ast.Tuple([ast.Constant(0) for _ in keys], ast.Load())
                copied = copy.deepcopy(node, {id(made): at(made, zeros)})
                return without_tables(_Scalars(target.id, keys).visit(copied), builtin, free)
    return node


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[ast.expr, ast.expr]]:
    for node in own_nodes(*body):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                if ast.Starred not in map(type, targets + values):
                    yield from zip(targets, values)
            case ast.Assign([target], value):
                yield target, value


def _is_empty_table(node: ast.expr, builtin: Resolve) -> bool:
    match node:
        case ast.Call(callee, [], []):
            return builtin(callee) is Counter
        case ast.Call(callee, [factory], []):
            return builtin(callee) is defaultdict and builtin(factory) is int
    return False


def _keys_read(
    name: str, function: Definition, body: list[ast.stmt], free: Collection[str]
) -> dict[str, ast.expr]:
    """By their dumps; none unless the table is made once, and otherwise only added to."""
    nodes, keys, uses = own_nodes(*body), {}, 1
    for node in nodes:
        match node:
            case ast.AugAssign(ast.Subscript(ast.Name(found), key), ast.Add() | ast.Sub()):
                uses += found == name and not any(type(it) is ast.Slice for it in ast.walk(key))
            case ast.Subscript(ast.Name(found), key, ast.Load()) if found == name:
                keys[ast.dump(key)] = key
                uses += 1
    everywhere = list(ast.walk(function))
    names = [it.id for it in everywhere if isinstance(it, ast.Name)]
    declared = (it.names for it in everywhere if isinstance(it, ast.Global | ast.Nonlocal))
    changing = bound_names(*body).union(free, *declared)
    changing |= {it.id for it in nodes if isinstance(it, ast.Name) and type(it.ctx) is ast.Store}

    def is_fixed(key: ast.expr) -> bool:
        if isinstance(key, ast.Tuple):
            return all(map(is_fixed, key.elts))
        return isinstance(key, ast.Constant) or (type(key) is ast.Name and key.id not in changing)

    # Any other way to bind a name, such as a parameter, `global` or `import`, holds it as text.
    spelt = (
        part for it in everywhere if type(it) is not ast.Name for _, part in ast.iter_fields(it)
    )
    shared = any(part == name or (type(part) is list and name in part) for part in spelt)
    simple = len(keys) <= _MOST_KEYS and all(map(is_fixed, keys.values()))
    return keys if simple and not shared and names.count(name) == uses else {}


class _Scalars(ast.NodeTransformer):
    def __init__(self, name: str, keys: dict[str, ast.expr]) -> None:
        self._name, self._keys = name, keys
        self._counts = {dump: f"{name}[{ast.unparse(key)}]$" for dump, key in keys.items()}

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id != self._name or type(node.ctx) is not ast.Store:
            return node
        counts: list[ast.expr] = [ast.Name(each, ast.Store()) for each in self._counts.values()]
        return at(node, ast.Tuple(counts, ast.Store()))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if getattr(node.value, "id", None) != self._name or type(node.ctx) is not ast.Load:
            return self.generic_visit(node)
        return at(node, ast.Name(self._counts[ast.dump(node.slice)], ast.Load()))

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        target = node.target
        if not isinstance(target, ast.Subscript) or getattr(target.value, "id", 0) != self._name:
            return node
        key, step = (ast.Name(f"${part} of {self._name}", ast.Load()) for part in ("key", "step"))
        statements: list[ast.stmt] = [
            ast.Assign([ast.Name(each.id, ast.Store())], value)
            for each, value in ((key, target.slice), (step, node.value))
        ]
        if not isinstance(node.value, ast.Constant) or type(node.value.value) is not int:
            statements.append(ast.Expr(ast.BinOp(ast.Constant(0), node.op, step)))  # For its error.
        for dump, count in self._counts.items():
            added = ast.AugAssign(ast.Name(count, ast.Store()), node.op, step)
            statements.append(ast.If(ast.Compare(key, [ast.In()], [self._only(dump)]), [added], []))
        return [at(node, each) for each in statements]

    def _only(self, dump: str) -> ast.expr:
        """A tuple, which finds a key by identity or equality as the table would."""
        return ast.Tuple([self._keys[dump]], ast.Load())
