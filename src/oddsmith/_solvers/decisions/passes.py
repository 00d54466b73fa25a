"""The limit on methods that go over the same states again and again."""

from oddsmith._errors import LimitError
from oddsmith._solvers.budget import Budget

_ALWAYS = 100
"""The passes that a game of any size may take."""
_VISITS_A_STATE = 2
"""A smaller game may take more: this many visits for each state that `max_states` allows."""


class Passes:
    """Counts one method's visits to `size` states. Most games need only a few to each."""

    def __init__(
        self, budget: Budget, size: int, doing: str, remedy: str = "Make the game smaller"
    ) -> None:
        self._budget, self._size, self._doing, self._remedy = budget, size, doing, remedy
        self._limit = max(_ALWAYS * size, _VISITS_A_STATE * budget.limits.max_states)
        self._visits = 0

    def charge(self, visits: int) -> None:
        self._visits += visits
        if self._visits > self._limit:
            raise LimitError(
                f"{self._doing} goes over the same {self._size:,} choices and draws too often, "
                f"and passed the limit of {self._limit:,} visits in all. {self._remedy}, or raise "
                "the limit (--max-states, or max_states=)."
            )
        self._budget.report(self._doing, self._visits)
