"""A call whose parameters hold SymPy's symbols: as the machine runs it, and at given values."""

import copy
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING

import numpy as np

from oddsmith._errors import GameError
from oddsmith._frozen import frozen
from oddsmith._host.heap import attributes
from oddsmith._model.model import Model
from oddsmith._results.distribution import Distribution
from oddsmith._rules.formulas import Field, Formula
from oddsmith._rules.signature import Call, bind
from oddsmith._rules.unknowns import held

if TYPE_CHECKING:
    from sympy import Expr


@frozen
class Unknowns:
    field: Field
    _call: Call
    _formulas: Mapping[str, Mapping[int, Formula]]
    """For each parameter that holds any expressions, their formulas by id."""

    @classmethod
    def of(cls, call: Call) -> "Unknowns | None":
        """None if there are none. Nobody can have made one without importing SymPy."""
        if "sympy" not in sys.modules:
            return None
        found = {name: [*_expressions(value)] for name, value in call.filled.items()}
        symbols = {symbol for each in found.values() for it in each for symbol in it.free_symbols}
        if not symbols:
            return None
        if len(set(map(str, symbols))) < len(symbols):
            raise GameError("Two different symbols have one name. Make each just once.")
        field = Field(sorted(symbols, key=str))
        formulas = {
            name: {id(it): _formula(field, name, it) for it in each}
            for name, each in found.items()
            if each
        }
        return cls(field, call, formulas)

    def call(self) -> Call:
        """With an `Unknown` in place of each expression."""
        return self._with(held)

    def at_a_point(self, found: Distribution) -> tuple[str, Call, Distribution]:
        """Values at which formulas can be tested: in words, as a call, and what is found there."""
        from oddsmith._results.formula_distribution import formulas_of
        from oddsmith._solvers.chance.symbolic import at_point

        formulas = formulas_of(found)
        point, report = formulas.region.point(), found._report
        report = report and replace(report, model=at_point(report.model, point))
        return (
            formulas.region.words(point),
            self._with(lambda formula: float(formula.value(point))),
            formulas.in_numbers(point, found.method)._labelled(found.method, report),
        )

    def checked(self, model: Model) -> Model:
        """The game's model, unless its formulas would hold nowhere. This warns of odd floats."""
        from oddsmith._results.region import Region

        Region.of(self.field).point()
        for number in dict.fromkeys(self.field.inexact):
            warnings.warn(
                f"The number {number!r} is neither a short decimal nor a simple fraction, so its "
                "binary value is used. Write it as a Fraction if another number is meant.",
                stacklevel=1,
            )
        return replace(model, field=self.field)

    def _with(self, stand_in: Callable[[Formula], object]) -> Call:
        params = dict(self._call.params)
        for name, formulas in self._formulas.items():
            memo = {key: stand_in(formula) for key, formula in formulas.items()}
            params[name] = copy.deepcopy(self._call.filled[name], memo)
        return bind(self._call.game, params)


def _formula(field: Field, name: str, expression: "Expr") -> Formula:
    from oddsmith._results.algebra import from_sympy

    if (formula := from_sympy(field, expression)) is None:
        raise GameError(
            f"{name} holds {expression}, but only + - * / and whole powers of symbols and plain "
            "numbers can be solved for. Pass a symbol of its own, and substitute afterwards."
        )
    return formula


def _expressions(parameter: object) -> Iterator["Expr"]:
    """Those within containers and plain objects."""
    waiting, seen, expression = [parameter], set(), sys.modules["sympy"].Expr
    while waiting:
        value = waiting.pop()
        if (
            isinstance(value, int | float | str | type | FunctionType | ModuleType)
            or id(value) in seen
        ):
            continue
        seen.add(id(value))
        if isinstance(value, expression):
            yield value
        elif isinstance(value, np.ndarray):
            waiting += value.flat if value.dtype.hasobject else ()
        elif isinstance(value, dict | list | tuple):
            waiting += value.values() if isinstance(value, dict) else value
        else:
            waiting += attributes(value).values()
