"""What the engine did with a game, for `--explain` and `--model`."""

from collections.abc import Callable, Mapping, Sequence

from oddsmith._frozen import frozen
from oddsmith._model.model import Describe, Model

NATIVE = "native code"


@frozen
class Report:
    model: Model
    describe: Describe
    states: int
    """Merged states; the model also has nodes for terminals, exits and choices."""
    branches: int
    """Sequences of draws from one state to the next."""
    variables: Callable[[], Mapping[str, int]]
    """The variables that form the state, and how many values each takes. Counted on demand."""
    tallies: Sequence[str]
    """The name of each tally of the model."""
    clocks: Sequence[str]
    dropped: Sequence[str]
    """Variables left out of a state because nothing reads them afterwards."""
    notes: Sequence[str]
    """Sentences on what was merged without being asked, or which line prevented merging."""
    seconds: Mapping[str, float]
    """Time by phase."""
    tier: str = "the machine"
    """What ran the rules, and anything that kept them out of native code."""

    def described(self, method: str) -> str:
        return f"{method} in {NATIVE}" if self.tier == NATIVE else method


def some_values(labels: Sequence[object]) -> str:
    """The subject of a sentence."""
    if isinstance(labels, range) and labels.step == 1:
        return f"The values {labels[0]} to {labels[-1]}"
    return f"The values {', '.join(map(repr, labels[:4]))}" + ", ..." * (len(labels) > 4)


def interchangeable(labels: Sequence[object]) -> str:
    """A note."""
    return f"{some_values(labels)} were found to be interchangeable, and are merged as symbols are."
