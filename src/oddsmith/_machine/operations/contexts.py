"""`with` on a library's context manager, whose effect may lie outside any state.

A play cannot stop inside one, and a run that is cut short there must still leave it.
"""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import NoReturn, cast

from oddsmith._ir.instructions import context_methods
from oddsmith._machine.operations.table import models
from oddsmith._machine.run import Run
from oddsmith._machine.signals import Signal, Unencodable
from oddsmith._machine.values.abstract import Abstract, Encoder


class _Entered(Abstract):
    def encode(self, encoder: Encoder) -> NoReturn:
        raise Unencodable("a library's context manager")

    def describe(self) -> str:
        return "<a context manager>"


@models(context_methods)
def _context_methods(run: Run, kind: type) -> object:
    begin, end = cast("tuple[Callable[..., object], ...]", context_methods(kind))
    code = getattr(end, "__code__", None)
    if kind in (contextlib.suppress, contextlib.nullcontext) or (
        code and run.user_code.wrote(code.co_filename)
    ):
        return begin, end

    def enter(manager: object) -> object:
        entered = begin(manager)
        run.exits.append(partial(end, manager))
        return entered

    def leave(manager: object, *details: object) -> object:
        return run.exits.pop()(*details)

    return _Entered(), enter, leave


def leave_all(run: Run) -> None:
    while run.exits:
        with contextlib.suppress(Exception, GeneratorExit, Signal):
            run.exits.pop()(GeneratorExit, GeneratorExit(), None)
