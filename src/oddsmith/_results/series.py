"""A result as one of several in a chart: its chance of each outcome, or of at least or at most."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Literal

from oddsmith._frozen import frozen
from oddsmith._results import text
from oddsmith._results.continuous import Continuous
from oddsmith._results.rest import Outcome
from oddsmith._results.weights import Weights, below

ViewName = Literal["chance", "at-least", "at-most"]
VIEWS: dict[ViewName, str] = {
    "chance": "chance",
    "at-least": "chance of at least this",
    "at-most": "chance of at most this",
}


@frozen
class Series:
    weights: Weights
    label: str = ""
    plays: int = 0
    """For an estimate, the plays behind it."""
    dots: bool = False
    """Whether it is a check on the series before it."""
    unit: str = "play"

    @property
    def legend(self) -> str:
        return text.clipped(self.label, 40) + f", {self.plays:,} {self.unit}s" * bool(self.plays)

    @cached_property
    def chances(self) -> dict[Outcome, float]:
        return self.weights.least_chances()

    def heights(
        self, view: ViewName, at: Sequence[Outcome], key: Callable[[Outcome], Outcome] | None = None
    ) -> list[float]:
        """The view at each outcome. Unexplored plays count only where they are sure to.

        `key` turns an outcome into what `at` holds, such as a float.
        """
        if view == "chance":
            return [self.chances.get(x, 0.0) for x in at]
        if isinstance(self.weights, Continuous):
            return Series(self.weights.cut(at)).heights(view, at, key)
        outcomes, chances = list(self.chances), list(self.chances.values())
        at_most = view == "at-most"
        # Each tail is summed from its own end, so that a small one keeps its digits.
        sums = list(accumulate(chances if at_most else chances[::-1], initial=0.0))
        sums, place = (sums, bisect_right) if at_most else (sums[::-1], bisect_left)
        rests = [rest for rest in self.weights.rests if not rest.optional]

        def height(x: Outcome) -> float:
            sure = sum(r.weight for r in rests if below(x, strictly=not at_most)(r) is at_most)
            return min(sums[place(outcomes, x, key=key)] + float(sure / self.weights.total), 1.0)

        return list(map(height, at))
