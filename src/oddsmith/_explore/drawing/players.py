"""`decide`: branches on every option for `solve`, or asks the strategy for `odds`."""

import contextlib
import copy
from collections import ChainMap
from collections.abc import Hashable, Iterable
from typing import Any

from oddsmith._errors import GameError, UnsupportedError
from oddsmith._explore.run import Run
from oddsmith._rules.chance import Strategy

Options = tuple[Hashable, ...]

_PLAIN = frozenset({int, str, bool, type(None)})


class Players:
    def __init__(self, run: Run, solving: bool, strategy: Strategy | None) -> None:
        self._run = run
        self._solving = solving
        self._strategy = strategy
        self.restart()

    def restart(self) -> None:
        self.player: list[int] = []
        self.sees: list[Hashable] = []
        self.options: list[Options] = []
        self._positions: tuple[dict[Hashable, int], ...] = ({}, {})
        self._distinct: dict[Options, Options] = {}
        self._answers: dict[tuple[int, Hashable, Options], int] = {}
        self._given: str | None = None

    def decide(self, options: Iterable[Any], *, sees: Hashable, player: int = 0) -> Any:
        run = self._run
        offered = tuple(options)
        if self._solving and (step := run.replayed_choice(offered)):
            repeats = len(offered) != step.offer
            return (tuple(dict.fromkeys(offered)) if repeats else offered)[step.index]
        distinct = self._check(offered, sees, player)
        if not self._solving:
            return distinct[self._ask(player, sees, distinct)]
        position = self._position(player, sees, self._distinct[distinct])
        return distinct[run.new_choice(offered, len(distinct), position)]

    def _check(self, offered: Options, sees: Hashable, player: int) -> Options:
        """The options without repeats, if they and the position are fit for a strategy."""
        run = self._run
        if player not in (0, 1):
            run.refuse(
                UnsupportedError,
                f"Player {player!r} decides at sees={sees!r}, but only players 0 and 1 are "
                "supported. Give any further player a fixed rule in the game itself.",
            )
        hashes = run.hashes
        try:
            hash(sees)
            known = self._distinct.get(offered)
        except TypeError as error:
            run.refuse(GameError, f"sees and the options must be hashable ({error}). Use tuples.")
        if run.hashes != hashes:
            run.refuse(
                GameError,
                "A symbol is used in sees or in the options, which would tell symbols apart. "
                "Describe the position without them, by counts or by places in a list.",
            )
        if known is not None and len(known) == len(offered):
            return offered
        if not offered:
            run.refuse(GameError, f"There are no options at sees={sees!r}. Offer at least one.")
        distinct = tuple(dict.fromkeys(offered))
        if distinct not in self._distinct:
            kept = self._kept(distinct) if self._solving else distinct
            self._distinct[kept] = kept
        return distinct

    def _kept(self, value: Any) -> Any:
        """A copy that later plays can be compared with. Without one, `solve` would peek."""
        kind = type(value)
        if kind in _PLAIN or (kind is tuple and _PLAIN.issuperset(map(type, value))):
            return value
        with contextlib.suppress(Exception):
            twin = copy.deepcopy(value, ChainMap({}, self._run.outer))  # type: ignore[arg-type]
            if twin == value:
                return twin
        self._run.refuse(
            GameError,
            "sees and the options must be values that can be equal from one play to the next, "
            "but these hold an object that equals only itself. Use numbers, strings, tuples or "
            "frozen dataclasses: a card's rank or place, and not the card.",
        )

    def _position(self, player: int, sees: Hashable, options: Options) -> int:
        position = self._positions[player].get(sees)
        if position is None:
            sees = self._kept(sees)
            position = self._positions[player][sees] = len(self.sees)
            self.player.append(int(player))
            self.sees.append(sees)
            self.options.append(options)
            if self._given:
                self._refuse_given()
        elif self.options[position] is not options:
            self._run.refuse(
                GameError,
                f"At sees={sees!r} player {player} is offered {self.options[position]!r} in one "
                f"play and {options!r} in another. A player knows the options, so offer them in a "
                "fixed order, and put whatever decides them into sees.",
            )
        return position

    def conditioned(self) -> None:
        """Note a call of `given`, which best play cannot be combined with."""
        if self._solving and not self._given:
            self._given = self._run.here()
            if self.sees:
                self._refuse_given()

    def _refuse_given(self) -> None:
        self._run.refuse(
            UnsupportedError,
            f"The game uses given (at {self._given}) and also decides (at sees={self.sees[0]!r}). "
            "A player could then steer which plays are kept, so solve does not allow both. Draw "
            "again until the condition holds, or use odds with a strategy.",
        )

    def _ask(self, player: int, sees: Hashable, options: Options) -> int:
        run, question = self._run, (player, sees, options)
        if self._strategy is None:
            run.refuse(
                GameError,
                f"The game asks for a decision at sees={sees!r}. Use solve to find the best "
                "strategy, or give one to follow with strategy= (--strategy FILE:FUNCTION).",
            )
        run.drew = False
        answers = [self._strategy(*question) for _ in range(1 if question in self._answers else 2)]
        if run.drew:
            run.refuse(
                GameError,
                f"The strategy draws at random at sees={sees!r}. It must be a fixed rule; "
                "put the draw in the game, or use simulate.",
            )
        run.drew = True
        for answer in answers:
            if answer not in options:
                message = f"At sees={sees!r} the strategy chose {answer!r}"
                run.refuse(GameError, f"{message}, which is not among the options {options!r}.")
            index = self._answers.setdefault(question, options.index(answer))
            if options[index] != answer:
                run.refuse(
                    GameError,
                    f"At sees={sees!r} the strategy chose {options[index]!r} once and {answer!r} "
                    "another time. It must depend on its three arguments alone.",
                )
        return index
