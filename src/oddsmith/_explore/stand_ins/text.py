"""Decides whether text that is being made from a stand-in is only for show."""

import ast
import logging
from types import FrameType
from typing import Any

from oddsmith._explore.playing.play import Play
from oddsmith._lower.source import COMPREHENSIONS, holds, position
from oddsmith._lower.syntax import body_of, own_nodes, walrused

_FORMATTING = COMPREHENSIONS | {"__repr__", "__str__", "__format__"}


def only_for_show(play: Play) -> bool:
    """Whether the text can reach nothing but a printout, a log or an exception's message."""
    frames = (f for f in play.user_frames() if f.f_code.co_name not in _FORMATTING)
    frame = next(frames, None)
    return frame is None or _shows(frame, play)


def _shows(frame: FrameType, play: Play) -> bool:
    source = play.programs.sources.of(frame.f_code, frame.f_globals)
    if source is None:
        return False
    point, _ = position(frame)
    nodes = list(own_nodes(*body_of(source.node)))
    uncaught = not play.policy.caution.handler
    shown = [part for node in nodes for part in _shown_parts(node, frame.f_globals, uncaught)]
    if any(holds(part, point) for part in shown):
        return True
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) if holds(value, point):
                elsewhere = any(isinstance(n, ast.Global | ast.Nonlocal) for n in nodes)
                return not elsewhere and all(
                    any(holds(part, (use.lineno, use.end_col_offset or 0)) for part in shown)
                    for use in ast.walk(source.node)
                    if isinstance(use, ast.Name) and use.id == name and use not in node.targets
                )
    return False


def _shown_parts(node: ast.AST, namespace: dict[str, Any], uncaught: bool) -> list[ast.AST]:
    match node:
        case ast.Expr(ast.Call(ast.Name("print" | "pprint" as name), _, words)):
            own = getattr(namespace.get(name), "__module__", "pprint") != "pprint"
            shown = not own and not any(word.arg in ("file", "stream") for word in words)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
            owner = namespace.get(name)
            shown = owner is logging or type(owner) in (logging.Logger, logging.RootLogger)
        case ast.Raise():
            shown = uncaught
        case ast.Assert(_, ast.expr() as message):
            return [message] * uncaught
        case _:
            shown = False
    return [node] if shown and not walrused(node) else []
