"""A game's draws, choices and states in its own words, for a diagram. Every value is text."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction

from oddsmith._frozen import frozen

Variables = Mapping[str, str]
Played = Callable[[int, Hashable, Hashable], Fraction]
"""How often a player, on seeing something, takes an option."""


class Role(Enum):
    STATE = auto()
    """The start, or a place where plays merge."""
    BETWEEN = auto()
    """A draw or a choice on the way from one state to the next."""
    RESULT = auto()
    DISCARDED = auto()


class Move(Enum):
    CHANCE = auto()
    CHOICE = auto()
    EXIT = auto()
    """Taken in place of the other edges when a counted loop has no passes left."""


@frozen
class Way:
    """One sequence of draws along an edge."""

    drawn: tuple[str, ...]
    after: Variables
    """The variables once those draws have been used."""
    compared: bool = False
    """Whether what was drawn is only known by a comparison, as `random() < 0.3` is."""


@frozen
class Edge:
    target: "Node"
    move: Move
    chance: Fraction
    """For a choice, how often it is taken. For an exit, 1."""
    ways: tuple[Way, ...]
    effects: tuple[str, ...] = ()
    """What it does to tallies and clocks, such as "tosses += 1"."""


@dataclass(eq=False)
class Node:
    role: Role
    variables: Variables = field(default_factory=dict)
    text: str = ""
    """At an ending, what follows the word "result", such as "= 7"; otherwise the line."""
    position: tuple[int, str] | None = None
    """Who chooses here, and what they see."""
    edges: list[Edge] = field(default_factory=list)
    whole: bool = True
    """False if some of its edges are left out."""

    @property
    def ends(self) -> bool:
        return self.role in (Role.RESULT, Role.DISCARDED)

    def reached(self) -> Iterator["Node"]:
        """This node and all that it leads to, breadth first."""
        found, seen = [self], {self}
        for node in found:
            yield node
            for edge in node.edges:
                if edge.target not in seen:
                    seen.add(edge.target)
                    found.append(edge.target)


@frozen
class Outline:
    start: Node
    renamed: bool = False
    """Whether interchangeable values were merged, so that a name stands for any of them."""

    @property
    def whole(self) -> bool:
        return all(node.whole for node in self.start.reached())
