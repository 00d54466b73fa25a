"""The best option at each position, as a function that `odds` and `simulate` can play."""

from collections.abc import Callable, Hashable, Iterable
from itertools import islice

from oddsmith._errors import GameError
from oddsmith._results import text

Position = tuple[int, Hashable]
"""An information set, which the manual calls a position: a player and what that player sees."""


def position_name(player: int, sees: object) -> str:
    """A position for a message, in the words of `rng.decide`."""
    return f"sees={text.literal(sees)}" + (f", player={player}" if player else "")


def unknown_position(player: int, sees: object, known: Iterable[Position]) -> GameError:
    examples = "; ".join(position_name(*position) for position in islice(known, 3))
    hint = f"Its positions include {examples}." if examples else "Nobody decides in it."
    return GameError(
        f"The game that was solved has no position with {position_name(player, sees)}. {hint}"
    )


class BestStrategy:
    """A pure function `(player, sees, options) -> option`. It pickles as a plain table."""

    def __init__(
        self, best: Callable[[int, Hashable], Hashable], positions: Callable[[], Iterable[Position]]
    ) -> None:
        self._best = best
        self._positions = positions
        self._table: dict[Position, Hashable] = {}
        self.__name__ = "best play"

    def __call__(self, player: int, sees: Hashable, options: tuple[Hashable, ...]) -> Hashable:
        try:
            option = self._table[player, sees]
        except (KeyError, TypeError):
            option = self._table[player, sees] = self._best(player, sees)
        if option not in options:
            raise GameError(
                f"At {position_name(player, sees)} this strategy plays {text.literal(option)}, "
                f"which is not among {text.literal(tuple(options))}. It was found for another "
                "game or other parameters: solve this one."
            )
        return option

    def __repr__(self) -> str:
        return "<strategy of best play>"

    def __reduce__(self) -> tuple[object, ...]:
        return _from_table, ({position: self._best(*position) for position in self._positions()},)


def _from_table(table: dict[Position, Hashable]) -> BestStrategy:
    def best(player: int, sees: Hashable) -> Hashable:
        try:
            return table[player, sees]
        except (KeyError, TypeError):
            raise unknown_position(player, sees, table) from None

    strategy = BestStrategy(best, table.keys)
    strategy._table = table
    return strategy
