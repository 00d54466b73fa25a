"""The assumptions that the rules have contradicted so far. It only grows, so retries end."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from oddsmith._explore.outside.caution import Caution
from oddsmith._lower.syntax import Spot

Variable = tuple[Spot, str]
"""A function and the name of one of its variables."""

THAWED: Spot = ("", 0, 0, "container")
"""Stands for every set that was not made by rewritten code."""

HELD: Spot = ("", 0, 0, "held")
"""Stands for the owner of a counter that is an attribute, or a variable shared with a closure."""


@dataclass
class Policy:
    clocks: bool = True
    timed: bool = False
    """Whether a clock has been met, so that states must be visited moment by moment."""
    tallies: bool = True
    tails: bool = True
    inner_classes: bool = True
    caution: Caution = field(default_factory=Caution)
    declined: set[Spot] = field(default_factory=set)
    read: set[Variable] = field(default_factory=set)
    """Counters that must stay in the state."""
    added_to: set[str] = field(default_factory=set)
    """The names of attributes and shared variables that may still be tallies."""
    moduli: dict[Variable, int] = field(default_factory=dict)
    """Counters whose remainder by this number must stay in the state."""
    labelled: set[Hashable] = field(default_factory=set)
    """Populations whose values are told apart."""
    notes: dict[str, None] = field(default_factory=dict)
    """For `--explain`, in order and without repeats."""


def shown(variable: str) -> str:
    """The user's name for a variable; empty for the engine's own."""
    return variable.partition("$")[0]
