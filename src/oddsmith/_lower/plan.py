"""Which parts of a function must be rewritten, learnt from where draws actually happen."""

import ast
from dataclasses import dataclass, field

from oddsmith._lower.source import Point, Source, holds
from oddsmith._lower.syntax import Comprehension, body_of, own_nodes

Span = tuple[type, int, int, int | None, int | None]


def span(node: ast.expr | ast.stmt) -> Span:
    """What identifies a node, in a tree and in its copies."""
    return type(node), node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


@dataclass
class Plan:
    source: Source
    rewritten: set[Span] = field(default_factory=set)
    """The loops and comprehensions that draw, and the calls that may stop."""
    shuffles: set[Span] = field(default_factory=set)
    recursive: bool = False

    def __post_init__(self) -> None:
        self._nodes = list(own_nodes(*body_of(self.source.node)))
        # A head start only: a draw that is missed here is noticed when it happens.
        for node in self._nodes:
            match node:
                case ast.Call(ast.Attribute(ast.Name("rng" | "random"), method)):
                    if method not in ("given", "seed", "deck"):
                        self.add_loops((node.end_lineno or 0, node.end_col_offset or 0), False)

    @property
    def size(self) -> int:
        return len(self.rewritten) + len(self.shuffles) + self.recursive

    def add_loops(self, point: Point, iterating: bool) -> bool:
        """Take the loops around a draw, and say whether there are any.

        `iterating` is true if the draw happened as a loop fetched its next item.
        """
        loops = [span(node) for node in self._nodes if _repeats(node, point, iterating)]  # type: ignore[arg-type]
        self.rewritten.update(loops)
        return bool(loops)

    def add_call(self, point: Point) -> None:
        self.rewritten.update(self._calls(point))

    def add_shuffle(self, point: Point) -> None:
        self.shuffles.update(self._calls(point))

    def _calls(self, point: Point) -> list[Span]:
        return [
            span(node)
            for node in self._nodes
            if isinstance(node, ast.Call) and (node.end_lineno, node.end_col_offset) == point
        ]


def _repeats(node: ast.AST, point: Point, iterating: bool) -> bool:
    """Whether `node` is a loop that evaluates `point` on each pass."""
    if not isinstance(node, ast.While | ast.For | Comprehension) or not holds(node, point):
        return False
    if iterating:
        return True
    once: list[ast.AST] = list(getattr(node, "orelse", ()))
    if not isinstance(node, ast.While):
        items = node.iter if isinstance(node, ast.For) else node.generators[0].iter
        if not isinstance(items, ast.GeneratorExp):
            once.append(items)
    return not any(holds(part, point) for part in once)
