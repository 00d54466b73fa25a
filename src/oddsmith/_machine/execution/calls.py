"""Calls: of the user's functions, of draws, of modelled built-ins, and of all other code."""

import functools
import inspect
import operator
from collections.abc import Callable, Mapping
from types import (
    BuiltinMethodType,
    FunctionType,
    GeneratorType,
    MethodDescriptorType,
    MethodType,
)
from typing import Protocol, cast

from oddsmith._host.heap import CACHED_FUNCTION
from oddsmith._ir.instructions import apply, merged, spread
from oddsmith._machine.assumptions import Assumption, Kind
from oddsmith._machine.constants import ATOMS
from oddsmith._machine.execution.interned import Interned
from oddsmith._machine.execution.linker import Link, Linker, bind
from oddsmith._machine.execution.summaries import Summaries
from oddsmith._machine.frames import MISSING, STOP, Site
from oddsmith._machine.operations import prelude
from oddsmith._machine.operations.containers import extend
from oddsmith._machine.operations.foreign import for_each_member, for_real, users_method
from oddsmith._machine.operations.iteration import listed
from oddsmith._machine.operations.members import is_iterable, members, order_of
from oddsmith._machine.operations.objects import instance, is_parametric
from oddsmith._machine.operations.scalars import DICTS
from oddsmith._machine.operations.table import (
    FUNCTIONS,
    METHODS,
    Instead,
    Model,
    models,
)
from oddsmith._machine.operations.uniform_arrays import FOR_UNIFORMS, abstracted, on_uniforms
from oddsmith._machine.run import Opaque, Run
from oddsmith._machine.signals import Unreal
from oddsmith._machine.values.abstract import ABSTRACT, Use, settle
from oddsmith._machine.values.bag import Bag
from oddsmith._machine.values.coarse import Coarse
from oddsmith._machine.values.iterators import Generator
from oddsmith._machine.values.realize import are_real, realize
from oddsmith._machine.values.stock import Stock
from oddsmith._machine.values.symbol import Symbol
from oddsmith._machine.values.tally import Tally
from oddsmith._machine.values.undecided import Undecided

Arguments = tuple[object, ...]
Keywords = dict[str, object] | None

_LAZY = (GeneratorType, map, filter)
_OPAQUE = frozenset({Symbol, Tally, Bag, Stock})
"""Abstract values that are kept from other code if they can be."""
_MOST_OPENED = 12
_PURE_MODULES = ("builtins", "math", "_operator", "fractions")


class Drawing(Protocol):
    def __call__(self, callee: object, arguments: Arguments, keywords: Keywords) -> object:
        """The result of a bound method if it is a draw, and otherwise `MISSING`."""


class Calls:
    draw: Drawing

    def __init__(self, run: Run) -> None:
        self._run = run
        self.linker = Linker(run, self.call)
        self.summaries, self._interned = Summaries(run), Interned(run)
        self._links = self.linker.links
        run.invoke, run.summary = self.invoke, self.summaries.find

    def invoke(self, callee: object, *arguments: object) -> object:
        run, site = self._run, self._run.site
        run.atomic += 1
        try:
            return self.call(run, callee, arguments, None, site, False)
        finally:
            run.atomic, run.site = run.atomic - 1, site

    def call(
        self,
        run: Run,
        callee: object,
        arguments: Arguments,
        keywords: Keywords,
        site: Site,
        final: bool,
    ) -> object:
        """The result, or `STOP`. `final` says that every caller is in its last lines."""
        run.site = site
        model, given = FUNCTIONS.get(id(callee)), arguments
        if model:
            if callee is dict and keywords:
                if (made := self._interned.instance(dict, arguments, keywords)) is not MISSING:
                    return made
        elif type(callee) is BuiltinMethodType:
            owner = callee.__self__
            model, given = METHODS.get((type(owner), callee.__name__)), (owner, *arguments)
            if not model and (result := self.draw(callee, arguments, keywords)) is not MISSING:
                return self.call(run, *result, site, final) if type(result) is Instead else result
        elif type(callee) is FunctionType:
            link = self._links.get(id(callee)) or self.linker.link(callee)
            return self._function(link, callee, arguments, keywords, final)
        elif type(callee) is MethodType:
            result = self.draw(callee, arguments, keywords)
            if result is MISSING:
                arguments = callee.__self__, *arguments
                return self.call(run, callee.__func__, arguments, keywords, site, final)
            return self.call(run, *result, site, final) if type(result) is Instead else result
        elif type(callee) is MethodDescriptorType and arguments:
            given = (owner := settle(run, arguments[0])), *arguments[1:]
            if getattr(type(owner), name := callee.__name__, None) is callee:
                model = METHODS.get((type(owner), name))
        if model and len(given) in model.counts and (not keywords or _takes(model, keywords)):
            if model.changes:
                run.changes(given[0])
            result = model.apply(run, *given, **keywords) if keywords else model.apply(run, *given)
        else:
            result = self._indirect(callee, arguments, keywords)
        if type(result) is Instead:
            if run.assumptions.hold(Kind.STEPPED) or not (model and _is_stepper(result.function)):
                return self.call(run, *result, site, final)
        elif result is not MISSING:
            return result
        if type(callee) is FunctionType and not (link := self.linker.link(callee)).is_ours:
            return self._library(link, callee, arguments, keywords)
        return self._outside(callee, arguments, keywords)

    def _indirect(self, callee: object, arguments: Arguments, keywords: Keywords) -> object:
        """Call something that leads to a function, if the machine can see which."""
        run = self._run
        if type(callee) is Undecided:
            return Instead(settle(run, callee), arguments, keywords)
        if type(callee) is functools.partial:
            keywords = {**callee.keywords, **(keywords or {})}
            return Instead(callee.func, (*callee.args, *arguments), keywords)
        if type(callee) in (operator.itemgetter, operator.attrgetter) and len(arguments) == 1:
            keys, by_name = callee.__reduce__()[1], type(callee) is operator.attrgetter
            if len(keys) == 1 and not keywords and not (by_name and "." in keys[0]):
                return Instead(getattr if by_name else operator.getitem, (*arguments, *keys))
        if isinstance(callee, type):
            made = self._interned.instance(callee, arguments, keywords or {})
            return instance(run, callee, arguments, keywords) if made is MISSING else made
        if own := users_method(run, callee, "__call__"):
            return Instead(own, (callee, *arguments), keywords)
        return MISSING

    def _outside(self, callee: object, arguments: Arguments, keywords: Keywords) -> object:
        run = self._run
        if model := FOR_UNIFORMS.get(id(callee)):
            if (result := on_uniforms(run, model, arguments, keywords or {})) is not MISSING:
                return result
        pure = type(callee) in (type, BuiltinMethodType) and callee.__module__ in _PURE_MODULES
        if pure and run.orders.traversals and run.constants.forms(arguments) is None:
            run.changes()
        result = for_real(run, Use.BUILTIN if pure else Use.LIBRARY, callee, arguments, keywords)
        if run.assumptions.withdrawn[Kind.OPAQUE]:
            result = abstracted(run, callee, arguments, result)
        if type(callee) is CACHED_FUNCTION and id(callee) in run.shared.objects:
            for key in (*arguments, *(keywords or {}).values()):
                _keep_identity(run, settle(run, key), within=True)
            if not isinstance(result, Opaque) and run.constants.forms((result,)) is None:
                run.shared.share(f"the result of {getattr(callee, '__name__', '')}", result)
        return result

    def _function(
        self,
        link: Link,
        function: FunctionType,
        arguments: Arguments,
        keywords: Keywords,
        final: bool,
    ) -> object:
        run = self._run
        if not link.needed and (not link.is_ours or _OPAQUE.isdisjoint(map(type, arguments))):
            if link.is_ours:
                if (result := self._directly(link, function, arguments, keywords)) is not MISSING:
                    if type(result) in _LAZY:
                        run.withdraw(Assumption(Kind.QUIET, link.code))
                    return run.checked(result)
            elif is_parametric(function) and ABSTRACT.isdisjoint(map(type, arguments[:1])):
                return function(*arguments, **keywords or {})
        site = run.site
        if not site.span.line:  # The game's own call.
            if link.code.co_flags & inspect.CO_GENERATOR and not run.atomic:
                link = self.linker.as_game(link, function.__globals__)
        elif link.summarised:
            if (result := self.summaries.draw(function, arguments, keywords or {})) is not MISSING:
                return result
        if not link.is_ours:
            return self._library(link, function, arguments, keywords)
        unit = link.unit or self.linker.unit(link, function.__globals__)
        if unit is None:
            return self._outside(function, arguments, keywords)
        if keywords or len(arguments) != link.arity:
            arguments = bind(function, arguments, keywords)
        if function.__closure__:
            arguments += function.__closure__
        if unit.function.is_generator:
            return Generator(unit, None, arguments)
        if unit.running and unit.is_users and not unit.function.recursive:
            if run.draws or run.script.depth:
                run.withdraw(Assumption(Kind.SHALLOW, unit.function.span))
        unit.running += 1
        depth = run.script.depth
        try:
            result = unit.code(run, 0, arguments, final, None)
        finally:
            unit.running -= 1
        if (result is STOP or run.script.depth != depth) and link.watched and site.span.line:
            self.summaries.branched(link, function, arguments)
        return result

    def _library(
        self, link: Link, function: FunctionType, arguments: Arguments, keywords: Keywords
    ) -> object:
        """A library's function runs as it is, unless it has been handed a uniform number. The
        machine then runs it, with no stop inside, since it may do no more than the rules could."""
        run, opaque = self._run, Assumption(Kind.OPAQUE, link.code)
        untried = run.assumptions.hold(*opaque)
        if untried or not (unit := self.linker.of_library(link, function.__globals__)):
            try:
                return self._outside(function, arguments, keywords)
            except Unreal:
                if untried and len(run.assumptions.withdrawn[Kind.OPAQUE]) < _MOST_OPENED:
                    run.withdraw(opaque)
                raise
        values = *bind(function, arguments, keywords), *(function.__closure__ or ())
        run.atomic += 1
        try:
            return unit.code(run, 0, values, False, None)
        finally:
            run.atomic -= 1

    def _directly(
        self, link: Link, function: FunctionType, arguments: Arguments, keywords: Keywords
    ) -> object:
        """Run as it is a function that should not draw, if it would see only real values."""
        run, values = self._run, (*arguments, *keywords.values()) if keywords else arguments
        lasting = id(function) in run.shared.objects or id(function) in run.constants.tokens
        if lasting and not link.stores:
            if ATOMS.issuperset(map(type, values)) or run.constants.real_forms(values) is not None:
                return function(*arguments, **keywords or {})
            drawn = [each for each in values if type(each) in (Undecided, Coarse)]
            others = [each for each in values if type(each) not in (Undecided, Coarse)]
            if len(drawn) == 1 and not keywords and run.constants.real_forms(others) is not None:
                known = tuple(settle(run, each) for each in arguments)
                if run.constants.real_forms(known) is not None:
                    return function(*known)
                return for_each_member(run, function, known)
        if link.loops and not run.orders.traversals and are_real(run, (function, *values)):
            return function(*arguments, **keywords or {})
        return MISSING


def _is_stepper(function: object) -> bool:
    return inspect.isgeneratorfunction(function) and function.__module__ == prelude.__name__


def _takes(model: Model, keywords: Mapping[str, object]) -> bool:
    return model.keywords is None or model.keywords.issuperset(keywords)


@models(apply)
def _apply(run: Run, function: Callable[..., object], arguments: object, *groups: object) -> object:
    if not is_iterable(run, arguments):
        return MISSING
    if members(run, arguments) is None:
        return Instead(prelude.applied, (function, arguments, groups))
    tables = [settle(run, group) for group in groups]
    for place, table in enumerate(tables):
        if type(table) not in DICTS or not all(type(key) is str for key in cast("set[str]", table)):
            return MISSING
        if order := order_of(run, tables[place]):
            run.withdraw(order)
    keywords = merged(function, cast("list[Mapping[str, object]]", tables))
    return Instead(function, tuple(listed(run, arguments)), keywords)


@models(spread)
def _spread(run: Run, items: object, more: object) -> object:
    return (
        extend(run, cast("list[object]", settle(run, items)), more)
        if is_iterable(run, more)
        else MISSING
    )


@models(id)
def _id(run: Run, value: object) -> object:
    _keep_identity(run, value := realize(run, value, Use.BUILTIN), within=False)
    return id(value)


def _keep_identity(run: Run, value: object, within: bool) -> None:
    """Something outside the state knows this object, or with `within` those that it is made of."""
    if within and run.constants.forms((value,)) is not None:
        return
    if within and isinstance(value, tuple | frozenset):
        for part in value:
            _keep_identity(run, settle(run, part), True)
    elif type(value) not in ATOMS and id(value) not in run.shared.objects:
        kind: type = type(value)
        if run.assumptions.hold(Kind.COPY, kind):
            run.withdraw(Assumption(Kind.COPY, kind), *[Assumption(Kind.VALUE)] * (not within))
