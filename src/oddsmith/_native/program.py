"""A game as machine code, and the runtime that it is linked with."""

import functools
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from types import FunctionType

from oddsmith._host.user_code import UserCode
from oddsmith._native import linker
from oddsmith._native.compiler.emitter import Options, Site
from oddsmith._native.compiler.llvm import module_text
from oddsmith._native.compiler.rules import SYMBOL, Rules
from oddsmith._native.compiler.specialiser import Specialiser
from oddsmith._native.declined import Declined
from oddsmith._native.kernels import passes, values  # noqa: F401
from oddsmith._native.runtime import plays, search, sweep  # noqa: F401
from oddsmith._native.runtime.intrinsics import COMPILED
from oddsmith._native.runtime.pure import ATOMS
from oddsmith._rules.signature import Call

FAILED = "the compiler failed"
OPTIMISING_COST = 30
"""In quick compiles. Optimising takes about ten, and then saves about a third of the time."""
_MOST_GENERIC_LINES = 3
"""After so many wrong guesses, no line makes any."""


class Trapped(Declined):
    """Native code stopped while it ran. It may do better with fewer assumptions."""

    def __init__(self, site: Site, doing: str = "") -> None:
        super().__init__(site.reason(doing))
        self.site, self.doing = site, doing

    def __reduce__(self) -> tuple[object, ...]:
        return Declined, self.args


def specialised(call: Call, options: Options) -> Rules:
    rules = Rules(UserCode(call.game), options)
    try:
        rules.compile(call)
    except RecursionError:
        raise Declined("its code is nested too deeply") from None
    except Declined:
        if options.generic is None or not any(site.speculative for site in rules.sites):
            raise
        return specialised(call, replace(options, generic=None))  # A guess may be to blame.
    except Exception as error:  # No fault of the compiler's may cost the user an answer.
        raise Declined(f"{FAILED} ({error!r})") from error
    return rules


def less_speculative(options: Options, site: Site) -> Options | None:
    """The options under which a trap would not recur, if it came of a wrong guess at a kind."""
    if not site.speculative or options.generic is None:
        return None
    lines = options.generic | {site.line}
    return replace(options, generic=lines if len(lines) <= _MOST_GENERIC_LINES else None)


class Program:
    """It is compiled quickly at first, and optimised once that would have repaid its time."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self._text = rules, module_text(rules.functions)
        self._libraries: list[linker.Library] = []
        """The first stays loaded, since another thread may be running it."""
        with linker.LOCK:
            _library("runtime")
            began = time.perf_counter()
            self._compile(optimised=False)
            self._due = OPTIMISING_COST * (time.perf_counter() - began)
        if not rules.options.exploring:
            self._due /= 10  # Only long simulations are compiled, and they gain more.

    def _compile(self, optimised: bool) -> None:
        self._libraries.append(linker.Library(linker.object_code(self._text, optimised)))
        self.address = self._libraries[-1].address(SYMBOL)

    def has_run(self, seconds: float) -> None:
        self._due -= seconds
        if self._due < 0 and len(self._libraries) == 1:
            with linker.LOCK:
                if len(self._libraries) == 1:
                    self._compile(optimised=True)


@functools.cache
def entry(function: Callable[..., object]) -> Callable[..., int]:
    """A compiled function, which takes the context's address and raw words. 0 means a trap."""
    assert isinstance(function, FunctionType)
    with linker.LOCK:
        library = _library(_package_of(function))
        return library.function(COMPILED[function], function.__code__.co_argcount + 1)


def _package_of(function: FunctionType) -> str:
    return function.__module__.split(".")[2]


@functools.cache
def _library(package: str) -> linker.Library:
    if package != "runtime":
        _library("runtime")
    functions = [each for each in COMPILED if _package_of(each) == package]
    library = linker.cached(package, lambda: _text(functions))
    library.export(map(COMPILED.__getitem__, functions))
    return library


def _text(functions: Iterable[FunctionType]) -> str:
    compiler = Specialiser(UserCode(), Options())
    for function in functions:
        compiler.define_compiled(function)
    problems = [site.uses for site in compiler.sites if site.uses]
    assert not problems, problems
    assert len(compiler.constants.atoms) == len(ATOMS), compiler.constants.atoms[len(ATOMS) :]
    assert not compiler.constants.words, "cached code cannot hold addresses"
    return module_text(compiler.functions)
