"""Decides which functions the machine runs itself, and compiles them under today's assumptions."""

import functools
import inspect
import itertools
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from types import CodeType, FunctionType
from typing import cast

from oddsmith._host.user_code import is_oddsmiths, place
from oddsmith._ir.builder import Namespace, resolve
from oddsmith._ir.instructions import Hints, Span, Unsupported
from oddsmith._ir.lower import lower
from oddsmith._ir.source import Source, source_of
from oddsmith._machine.assumptions import Kind, Variable
from oddsmith._machine.execution import runtime
from oddsmith._machine.execution.codegen import Translation, translate
from oddsmith._machine.execution.finalizers import finalizers
from oddsmith._machine.execution.survey import Survey, facts_of
from oddsmith._machine.execution.yielding import cannot_merge
from oddsmith._machine.frames import Unit
from oddsmith._machine.operations import prelude
from oddsmith._machine.run import Run

_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_STARS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_MOST_KEPT = 512

_TRANSLATIONS: dict[tuple[Source, str, Hints], Translation] = {}


@dataclass(slots=True)
class Link:
    """What is known of one function's code."""

    code: CodeType
    is_ours: bool
    """Whether it is the user's or the prelude's, so that the machine may run it."""
    needed: bool
    """Whether the machine runs it even if all that it is given is real."""
    loops: bool
    arity: int
    """The number of arguments that need no binding, or -1."""
    stores: bool = False
    """Whether it assigns to an attribute."""
    summarised: bool = False
    """Whether a call with constant arguments is a single draw."""
    watched: bool = False
    """Whether it may yet be found worth summarising."""
    unit: Unit | None = None
    obstacle: str = ""
    """Why it cannot be compiled, once that is known."""
    endless: bool = False
    """Whether it is compiled as a game that yields, and not as a generator."""
    as_game: "Link | None" = None


class Linker:
    def __init__(self, run: Run, call: Callable[..., object]) -> None:
        self._run, self._call = run, call
        self.survey = Survey(run.shared)
        self._finalizer = next(finalizers(run.shared), None)
        self.links: dict[tuple[int, int] | int, Link] = {}
        """By the ids of the code and the globals, and also by that of a function that is shared."""
        self._draws, self._numbers = frozenset[str](), itertools.count(1)

    def restart(self) -> None:
        quiet = self._run.assumptions.withdrawn[Kind.QUIET]
        self._draws = self.survey.drawing(each for each in quiet if isinstance(each, CodeType))
        self._sensitive = self.survey.sensitive(self._run.assumptions.interned())
        if not self._run.assumptions.hold(Kind.COLLECTED):
            self._finalizer = "a generator yields from one that has another name"
        self.links.clear()

    def link(self, function: FunctionType) -> Link:
        key = id(function.__code__), id(function.__globals__)
        link = self.links.get(key) or self.links.setdefault(key, self._new_link(function))
        if id(function) in self._run.shared.objects:
            self.links[id(function)] = link
        return link

    def _new_link(self, function: FunctionType) -> Link:
        code, run = function.__code__, self._run
        is_prelude = code.co_filename == prelude.__file__
        is_ours = is_prelude or run.user_code.wrote(code.co_filename)
        link = Link(code, is_ours, is_prelude, False, -1)
        if is_ours:
            facts = facts_of(code)
            link.loops, link.stores = facts.loops, facts.stores
            link.arity = (
                -1 if code.co_flags & _STARS or code.co_kwonlyargcount else code.co_argcount
            )
            link.needed |= bool(code.co_flags & inspect.CO_GENERATOR) or facts.sensitive
            link.needed |= not facts.names.isdisjoint(self._draws | self._sensitive)
            link.needed |= facts.stores and code.co_name in self._sensitive
            link.needed |= not run.assumptions.hold(Kind.QUIET, code)
        if is_ours and not is_prelude and Kind.LAZY not in run.assumptions.never:
            link.watched = run.assumptions.hold(Kind.INLINE, code)
            link.summarised = not link.watched and Kind.TALLY not in run.assumptions.never
        return link

    def unit(self, link: Link, namespace: Namespace) -> Unit | None:
        """The compiled function, or None if it can only run as it is."""
        if link.obstacle or not link.is_ours:
            return None
        try:
            link.unit = self._load(self._translated(link, namespace), namespace)
        except Unsupported as reason:
            link.obstacle = str(reason)
        return link.unit

    def as_game(self, link: Link, namespace: Namespace) -> Link:
        """The link of a generator function when it is the game itself, with its unit."""
        if link.as_game is None:
            link.as_game = replace(link, endless=True, needed=True, unit=None, obstacle="")
        if not (link.as_game.unit or self.unit(link.as_game, namespace)):
            obstacle = link.as_game.obstacle or "belongs to a library."
            cannot_merge(self._run, f"{link.code.co_name} {obstacle}")
        return link.as_game

    def of_library(self, link: Link, namespace: Namespace) -> Unit | None:
        """The unit of a library's function, if it is a plain one."""
        code = link.code
        if not (
            link.unit or code.co_flags & inspect.CO_GENERATOR or is_oddsmiths(code.co_filename)
        ):
            link.unit = self.unit(replace(link, is_ours=True), namespace)
        return link.unit

    def note_obstacle(self, code: CodeType, namespace: Namespace) -> None:
        """Record why a function that has drawn runs outside the machine, if it must."""
        link = self.links.get((id(code), id(namespace)))
        if link and link.obstacle:
            where = place(code.co_filename, code.co_firstlineno)
            self._run.assumptions.obstacles[f"{code.co_name} ({where}) {link.obstacle}"] = None

    def _translated(self, link: Link, namespace: Namespace) -> Translation:
        code = link.code
        if (source := source_of(code, namespace)) is None or code.co_flags & _ASYNC:
            raise Unsupported(
                "has no source that Python can find (it was typed at the bare prompt, made by "
                "exec, or its file has changed since it was loaded), so its states cannot be "
                "merged. Define it in a file, a notebook or IPython."
            )
        if self._finalizer and code.co_filename != prelude.__file__:
            raise Unsupported(
                f"runs as it is, because {self._finalizer}, so its states cannot be merged."
            )
        key = source, code.co_filename, self._hints(source, link, namespace)
        found = _TRANSLATIONS.get(key)
        resolved = found.function.resolved.items() if found else ()
        if not found or any(resolve(path, namespace) is not value for path, value in resolved):
            if len(_TRANSLATIONS) > _MOST_KEPT:
                _TRANSLATIONS.clear()
            try:
                found = _TRANSLATIONS[key] = translate(lower(source, code, namespace, key[2]))
            except Unsupported as what:
                raise Unsupported(f"uses {what}, so its states cannot be merged.") from None
        return found

    def _hints(self, source: Source, link: Link, namespace: Namespace) -> Hints:
        """Only those that concern this function, so that others' changes leave it compiled."""
        run, node, assumptions, code = self._run, source.node, self._run.assumptions, link.code
        withdrawn, lines = assumptions.withdrawn, range(node.lineno, (node.end_lineno or 0) + 1)

        def within(subjects: Iterable[Hashable]) -> frozenset[Span]:
            spans = (each for each in subjects if isinstance(each, Span))
            return frozenset(s for s in spans if s.filename == code.co_filename and s.line in lines)

        packs = () if self.survey.has_own_shuffle else code.co_names
        return Hints(
            self._draws.intersection([*facts_of(code).names, *code.co_varnames, *code.co_cellvars]),
            within(withdrawn[Kind.QUIET]),
            within(withdrawn[Kind.REPEATS] - withdrawn[Kind.SINGLE]),
            None if Kind.FOLD in assumptions.never else within(withdrawn[Kind.FOLD]),
            frozenset(name for name in packs if run.shared.is_private(namespace.get(name))),
            any(
                span[1:3] == (node.lineno, node.col_offset)
                for span in within(withdrawn[Kind.SHALLOW])
            ),
            not assumptions.hold(Kind.NARROW),
            link.endless,
        )

    def _load(self, translation: Translation, namespace: Namespace) -> Unit:
        run, function = self._run, translation.function
        names = runtime.NAMES | translation.constants | {c: set() for c in translation.caches}
        names |= {"G": namespace, "call": self._call, "script": run.script, "repeats": run.repeats}
        names["functions"] = run.functions
        names |= {"traversals": run.orders.traversals, "shared": run.shared.objects}
        code, is_users = (
            FunctionType(translation.code, names),
            run.user_code.wrote(function.span.filename)
            and function.span.filename != prelude.__file__,
        )
        unit = Unit(function, code, is_users, translation.growing, next(self._numbers))
        unit.lines, unit.names = translation.lines, translation.names
        for make in translation.points:
            unit.points.append(point := make(code=code, unit=unit))
            point.merges = run.assumptions.hold(Kind.MERGE, point.subject)
            names[f"p{point.number}"] = point
        for name in function.scanned:
            owner = None if name in function.cells else function.span
            run.assumptions.lengths[Variable(owner, name)] = None
        run.units[translation.code.co_filename] = unit
        return unit


def bind(
    function: FunctionType, arguments: tuple[object, ...], keywords: dict[str, object] | None
) -> tuple[object, ...]:
    """The value of each parameter. Python does the binding, and so raises its own errors."""
    binder = FunctionType(_binder(function.__code__), {}, None, function.__defaults__)
    binder.__kwdefaults__, binder.__qualname__ = function.__kwdefaults__, function.__qualname__
    return cast("tuple[object, ...]", binder(*arguments, **keywords or {}))


@functools.lru_cache(maxsize=_MOST_KEPT)
def _binder(code: CodeType) -> CodeType:
    """Code with the same parameters, which returns them."""
    count = code.co_argcount + code.co_kwonlyargcount + (code.co_flags & _STARS).bit_count()
    names = "".join(f"a{number}," for number in range(count))
    module = compile(f"lambda {names}: ({names})", "<frozen oddsmith>", "eval")
    plain = next(value for value in module.co_consts if isinstance(value, CodeType))
    return plain.replace(
        co_varnames=code.co_varnames[:count],
        co_argcount=code.co_argcount,
        co_posonlyargcount=code.co_posonlyargcount,
        co_kwonlyargcount=code.co_kwonlyargcount,
        co_flags=plain.co_flags | code.co_flags & _STARS,
    )
