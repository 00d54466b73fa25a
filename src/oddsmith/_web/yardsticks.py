"""What a score is measured against: perfect play, and players with smaller memories."""

from fractions import Fraction
from functools import cache

from oddsmith import Distribution, odds
from oddsmith._frozen import frozen
from oddsmith.games import memory


@frozen
class Yardsticks:
    perfect: Distribution
    """The moves that perfect play takes."""
    averages: dict[int | None, float]
    """The mean moves by the number of cards remembered, ending with None for all of them."""

    def chance(self, moves: int) -> Fraction:
        """The chance that perfect play takes `moves` or fewer."""
        return Fraction(self.perfect.cdf(moves))

    def nearest_recall(self, moves: Fraction) -> int | None:
        """The size of the memory whose average is nearest to `moves`."""
        return min(self.averages, key=lambda recall: abs(self.averages[recall] - moves))


@cache
def yardsticks(pairs: int) -> Yardsticks:
    # A memory of `pairs` cards or more is all but perfect.
    averages = {
        recall: float(odds(memory, {"pairs": pairs, "recall": recall}, exact=False).mean())
        for recall in (*range(pairs), None)
    }
    return Yardsticks(odds(memory, {"pairs": pairs}), averages)
