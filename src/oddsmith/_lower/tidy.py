"""Removes from a function's body what its rewritten form cannot hold or does not need."""

import ast
import random

from oddsmith._lower.plan import span
from oddsmith._lower.scope import Scope, among
from oddsmith._lower.syntax import Definition, code, expression

_INERT = (
    *(ast.Name, ast.Constant, ast.JoinedStr, ast.FormattedValue),
    *(ast.Tuple, ast.List, ast.keyword, ast.Load),
    *(ast.BinOp, ast.operator, ast.UnaryOp, ast.unaryop, ast.Compare, ast.cmpop, ast.IfExp),
)
_HARMLESS = (str, repr, len, round, abs, int, float, format, range)


class Tidy(ast.NodeTransformer):
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, Definition):
            return node
        result: ast.AST = super().visit(node)
        return result

    def visit_Global(self, node: ast.stmt) -> list[ast.stmt]:
        """Declarations are made again at the top of the rewritten function."""
        return code("pass", node)

    visit_Nonlocal = visit_Global

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | list[ast.stmt]:
        if node.value is None:
            return code("pass", node)
        return self.generic_visit(ast.copy_location(ast.Assign([node.target], node.value), node))

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        """Printing is silenced anyway, and printing a tally would count as reading it."""
        match node.value:
            case ast.Call(function, arguments, words) if self._scope.resolve(function) is print:
                harmless = all(word.arg in ("sep", "end", "flush") for word in words)
                if harmless and all(map(self._is_inert, [*arguments, *words])):
                    shown = {name.id for name in ast.walk(node) if self._scope.is_plain(name)}  # type: ignore[attr-defined]
                    template = "if not RUN.holds_tally(names):\n statement"
                    return code(template, node, names=tuple(sorted(shown)), statement=[node])
        return self.generic_visit(node)

    def _is_inert(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(ast.Attribute(ast.Constant(), "format"), arguments, words):
                return all(map(self._is_inert, [*arguments, *words]))
            case ast.Call(function, arguments, []) if among(
                self._scope.resolve(function), _HARMLESS
            ):
                return all(map(self._is_inert, arguments))
        return isinstance(node, _INERT) and all(map(self._is_inert, ast.iter_child_nodes(node)))

    def _one_choice_a_pass(self, node: ast.Call) -> None:
        """Write `sum(rng.choices(faces, k=n))` with a generator, so that only the sum is kept."""
        match node:
            case ast.Call(total, [ast.Call(ast.Attribute(source, "choices")) as call], []):
                ours = ast.unparse(source) == "rng" or self._scope.resolve(source) is random
                counts = [word for word in call.keywords if word.arg == "k"]
                fixed = all(map(self._is_inert, [*call.args, *call.keywords]))
                if (
                    ours
                    and counts
                    and fixed
                    and self._scope.resolve(total) is sum
                    and self._has_range()
                ):
                    call.keywords.remove(counts[0])
                    self._scope.rewritten.discard(span(call))
                    parts = {"call": call, "k": counts[0].value}
                    node.args = [expression("call[0] for _ in range(k)", call, **parts)]
                    self._scope.rewritten.add(span(node.args[0]))

    def _has_range(self) -> bool:
        return self._scope.resolve(ast.Name("range", ast.Load())) is range

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self._one_choice_a_pass(node)
        # `super()` finds its instance in the first parameter, which is no longer there.
        bare = not node.args and self._scope.resolve(node.func) is super
        if bare and "__class__" in self._scope.free and self._scope.parameters:
            instance = expression("x", node, x=self._scope.parameters[0])
            node.args = [expression("__class__", node), instance]
        return self.generic_visit(node)
