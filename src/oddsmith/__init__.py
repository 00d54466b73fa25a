"""Write the simulation; get the exact answer."""

from importlib import import_module
from typing import TYPE_CHECKING

from oddsmith._errors import GameError, InexactError, LimitError, OddsmithError, UnsupportedError
from oddsmith._rules.chance import Chance, Deck
from oddsmith._rules.symbols import symbols

if TYPE_CHECKING:
    from oddsmith._exact import odds, solve
    from oddsmith._results.comparison import plot
    from oddsmith._results.distribution import Distribution
    from oddsmith._results.sample import Sample
    from oddsmith._results.solution import Solution
    from oddsmith._simulate.api import simulate

__all__ = [
    "Chance",
    "Deck",
    "Distribution",
    "GameError",
    "InexactError",
    "LimitError",
    "OddsmithError",
    "Sample",
    "Solution",
    "UnsupportedError",
    "odds",
    "plot",
    "simulate",
    "solve",
    "symbols",
]

# Loaded on first use, so that a simulation's worker does not pay for the solvers' imports.
_HOMES = {
    "odds": "_exact",
    "solve": "_exact",
    "simulate": "_simulate.api",
    "plot": "_results.comparison",
    "Distribution": "_results.distribution",
    "Sample": "_results.sample",
    "Solution": "_results.solution",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'oddsmith' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"oddsmith.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return list(__all__)
