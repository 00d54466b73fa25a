"""What the engine did with a game, for `--explain` and `--graph`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from oddsmith._graph.graph import Graph


@dataclass(frozen=True)
class Report:
    graph: Graph
    states: int
    """Merged states; the graph also has nodes for endings, exits and choices."""
    branches: int
    """Sequences of draws from one state to the next."""
    variables: Callable[[], Mapping[str, int]]
    """The variables that form the state, and how many values each takes. Counted on demand."""
    tallies: Sequence[str]
    """The name of each tally of the graph."""
    clocks: Sequence[str]
    dropped: Sequence[str]
    """Variables left out of a state because nothing reads them afterwards."""
    notes: Sequence[str]
    """Sentences on what was merged without being asked, or which line prevented merging."""
    seconds: Mapping[str, float]
    """Time by phase."""
