"""The value of a game with choices, and the strategy that attains it."""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, Protocol

from oddsmith._errors import UnsupportedError
from oddsmith._frozen import frozen
from oddsmith._results import text
from oddsmith._results.distribution import Distribution, finite
from oddsmith._results.numbers import Number
from oddsmith._results.rest import Outcome
from oddsmith._results.strategy import (
    BestStrategy,
    Move,
    Position,
    in_words,
    position_name,
    unknown_position,
)
from oddsmith._results.views import Printer, html_page, plain_page
from oddsmith._rules.builtin import Goal
from oddsmith._rules.chance import Strategy

if TYPE_CHECKING:
    from oddsmith._model.report import Report

_MOST_ROWS = 20
_MOST_OPTIONS = 6
_WIDEST_LABEL = 40


class Advice(Protocol):
    """What is known at each position. One that the game lacks raises `GameError`."""

    def positions(self) -> Iterable[Position]: ...

    def best(self, player: int, sees: Hashable) -> Move: ...

    def costs(self, player: int, sees: Hashable) -> Mapping[Outcome, Number]:
        """Raises `UnsupportedError` where they are undefined."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solution:
    """What `solve` returns: the value of a game, and how to play it."""

    value: Number
    """The mean result under best play; with a tuple of payoffs, player 0's."""
    error: float
    """The most by which `value` can differ from the truth: 0 when it is a `Fraction`."""
    goal: Goal
    """Whether player 0 wants the result high ("max") or low ("min")."""
    method: str
    """How the answer was found."""
    mixed: bool = False
    """Whether some position calls for a choice at random."""
    notes: tuple[str, ...] = ()
    """What to know before quoting the value, such as that a tie decided it."""
    _others: tuple[Number, ...] = ()
    _advice: Advice
    _distribution: Callable[[], Distribution]
    _report: "Report | None" = None
    _verified: str = "no"

    @property
    def values(self) -> tuple[Number, ...]:
        """Each player's mean payoff, if the game returns a tuple of them; otherwise `(value,)`."""
        return self.value, *self._others

    @cached_property
    def distribution(self) -> Distribution:
        """The distribution of the result under best play, computed on first use."""
        return self._distribution()._labelled(self.method, self._report, self._verified)

    @cached_property
    def strategy(self) -> Strategy:
        """Best play for `odds` and `simulate`, also at positions that only a mistake leads to."""
        return BestStrategy(self._advice.best, self._advice.positions)

    def positions(self) -> Iterator[Position]:
        """Each `(player, sees)` at which someone decides, in the order in which they were met."""
        return iter(self._advice.positions())

    def best(self, sees: Hashable, player: int = 0) -> Outcome:
        """The option to take; on a tie, the earliest that still ends the game.

        Where the player must choose at random, this raises `UnsupportedError`: see `mix`.
        """
        move = self._move(sees, player)
        if isinstance(move, Distribution):
            raise UnsupportedError(
                f"No single option is best at {position_name(player, sees)}: play "
                f"{in_words(move, _label)}. mix() gives these chances."
            )
        return move

    def mix(self, sees: Hashable, player: int = 0) -> Distribution:
        """The chance of taking each option, in floats if `value` is one."""
        move = self._move(sees, player)
        if isinstance(move, Distribution):
            return move
        return finite({move: 1}, exact=not isinstance(self.value, float), method=self.method)

    def costs(self, sees: Hashable, player: int = 0) -> dict[Outcome, Number]:
        """What each option loses against the best one, with best play afterwards.

        An option after which the game may never end costs `math.inf`. Where the loss is
        undefined, this raises `UnsupportedError` and says why.
        """
        return dict(self._advice.costs(player, sees))

    def __repr__(self) -> str:
        return f"Solution(value={text.shortened(self.value, 20)}, goal={self.goal!r})"

    def __str__(self) -> str:
        rows, note = self._table()
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ("  ".join(map(str.ljust, row, widths)) for row in rows)
        return plain_page(self._facts(), lines, note)

    def _repr_html_(self) -> str:
        rows, note = self._table()
        body = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows[1:])
        return html_page(self._facts(), rows[0] if rows else [], body, note)

    def _repr_pretty_(self, printer: Printer, cycle: bool) -> None:
        printer.text(str(self))

    def _labelled(
        self, method: str, report: "Report | None" = None, verified: str = "no"
    ) -> "Solution":
        return replace(self, method=method, _report=report, _verified=verified)

    def _move(self, sees: Hashable, player: int) -> Outcome:
        move = self._advice.best(player, sees)
        if isinstance(move, Distribution):
            return finite(dict(move), exact=not isinstance(self.value, float), method=self.method)
        return move

    def _choices(self) -> Iterator[tuple[int, Outcome, Outcome]]:
        """Each position's player, `sees` and best option or mix, without finding costs."""
        for player, sees in self._advice.positions():
            yield player, sees, self._move(sees, player)

    def _positions(self) -> Iterator[tuple[int, Outcome, Outcome, dict[Outcome, Number] | None]]:
        """Each position's player, `sees`, best option or mix, and costs where they are defined."""
        for player, sees, best in self._choices():
            try:
                costs = self.costs(sees, player)
            except UnsupportedError:
                costs = None
            yield player, sees, best, costs

    def _facts(self) -> list[tuple[str, str]]:
        bound = f" (error at most {self.error * 1.05:.1e})" if self.error else ""
        facts = [
            (
                f"player {player}" if self._others else "value",
                text.decimal(value, 12) + bound if self.error else text.figure(value),
            )
            for player, value in enumerate(self.values)
        ]
        notes = [("note", note) for note in self.notes]
        return [*facts, ("goal", self.goal), ("method", self.method), *notes]

    def _table(self, most: int = _MOST_ROWS) -> tuple[list[list[str]], str]:
        """A heading and the first positions as rows of text, and a note on those left out."""
        shown = list(islice(self._positions(), most))
        if not shown:
            return [], "Nobody decides in this game."
        rows = [["player", "sees", "best", "cost of each other option"]]
        for player, sees, best, costs in shown:
            mixes = isinstance(best, Distribution)
            move = in_words(best, _label) if mixes else _label(best)
            rows.append([str(player), _label(sees), move, _costs(best if mixes else [best], costs)])
        if not any(player for player, *_ in shown):
            rows = [row[1:] for row in rows]
        more = sum(1 for _ in self._advice.positions()) - len(shown)
        see = "mix()" if self.mixed else "best()"
        return rows, f"And {more:,} more: see {see} and costs()." if more else ""


def _label(value: object) -> str:
    label = text.literal(value)
    return text.clipped(label if label.isprintable() else repr(label), _WIDEST_LABEL)


def _costs(played: Container[Outcome], costs: dict[Outcome, Number] | None) -> str:
    if costs is None:
        return "undefined"
    parts = [
        f"{_label(key)}: {text.decimal(cost, 4)}"
        for key, cost in costs.items()
        if key not in played
    ]
    return ", ".join(parts[:_MOST_OPTIONS] + ["…"] * (len(parts) > _MOST_OPTIONS))


@frozen
class _Tabulated:
    positions: Callable[[], Iterable[Position]]
    lookup: Callable[[int, Hashable], Mapping[Outcome, Number]]

    def best(self, player: int, sees: Hashable) -> Hashable:
        costs: Mapping[Hashable, Number] = self.costs(player, sees)
        return min(costs, key=costs.__getitem__)

    def costs(self, player: int, sees: Hashable) -> Mapping[Outcome, Number]:
        try:
            return self.lookup(player, sees)
        except (LookupError, TypeError, ValueError):
            raise unknown_position(player, sees, self.positions()) from None


def tabulated(
    value: Number,
    *,
    goal: Goal,
    exact: bool,
    method: str,
    distribution: Callable[[], Distribution],
    costs: Callable[[int, Hashable], Mapping[Outcome, Number]],
    positions: Callable[[], Iterable[Position]],
) -> Solution:
    """A solution from a shortcut. The best option is the earliest of cost 0.

    `costs` raises `KeyError` for a position that the game lacks. `value` must be the true value,
    rounded once or not at all.
    """
    return Solution(
        value=value if exact else float(value),
        error=0 if exact else abs(float(value)) * 2.0**-52,
        goal=goal,
        method=method,
        _advice=_Tabulated(positions, costs),
        _distribution=cache(distribution),
    )
