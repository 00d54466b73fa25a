"""`decide`: branches on every option for `solve`, or asks the strategy for `odds`."""

import contextlib
import copy
from collections import ChainMap
from collections.abc import Hashable
from typing import TypeVar

from oddsmith._errors import GameError, UnsupportedError
from oddsmith._machine.run import Run
from oddsmith._rules.chance import Strategy

Options = tuple[Hashable, ...]
Kept = TypeVar("Kept")

_PLAIN = frozenset({int, str, bool, type(None)})


class Players:
    def __init__(self, run: Run, solving: bool, strategy: Strategy | None) -> None:
        self._run = run
        self.solving = solving
        self._strategy = strategy
        self.restart()

    def restart(self) -> None:
        self.player: list[int] = []
        self.sees: list[Hashable] = []
        self.options: list[Options] = []
        self._numbers: tuple[dict[Hashable, int], ...] = ({}, {})
        self._distinct: dict[Options, Options] = {}
        self._answers: dict[tuple[int, Hashable, Options], int] = {}
        self._given: str | None = None

    def decide(self, options: Options, sees: Hashable, player: int) -> int:
        """The place of the option that this run takes."""
        run = self._run
        if self.solving and (index := run.script.replayed_choice(options)) is not None:
            return index
        if player > 1:
            run.refuse(
                UnsupportedError,
                f"Player {player!r} decides at sees={sees!r}, but only players 0 and 1 are "
                "supported. Give any further player a fixed rule in the game itself.",
            )
        if not self.solving:
            return self._ask(player, sees, options)
        if (known := self._distinct.get(options)) is None:
            known = self._kept(options)
            self._distinct[known] = known
        return run.script.new_choice(options, self.information_set(player, sees, known))

    def _kept(self, value: Kept) -> Kept:
        """A copy that later plays can be compared with. Without one, `solve` would peek."""
        if _PLAIN.issuperset(map(type, value if isinstance(value, tuple) else [value])):
            return value
        with contextlib.suppress(Exception):
            twin = copy.deepcopy(value, ChainMap({}, self._run.shared.objects))  # type: ignore[arg-type]
            if twin == value:
                return twin
        self._run.refuse(
            GameError,
            "sees and the options must be values that can be equal from one play to the next, "
            "but these hold an object that equals only itself. Use numbers, strings, tuples or "
            "frozen dataclasses: a card's rank or place, and not the card.",
        )

    def information_set(self, player: int, sees: Hashable, options: Options) -> int:
        number = self._numbers[player].get(sees)
        if number is None:
            sees = self._kept(sees)
            number = self._numbers[player][sees] = len(self.sees)
            self.player.append(int(player))
            self.sees.append(sees)
            self.options.append(options)
            if self._given:
                self._refuse_given()
        elif self.options[number] is not options:
            self._run.refuse(
                GameError,
                f"At sees={sees!r} player {player} is offered {self.options[number]!r} in one "
                f"play and {options!r} in another. A player knows the options, so offer them in a "
                "fixed order, and put whatever decides them into sees.",
            )
        return number

    def conditioned(self) -> None:
        """Note a call of `given`, which best play cannot be combined with."""
        if self.solving and not self._given:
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
        draws = run.draws
        answers = [self._strategy(*question) for _ in range(1 if question in self._answers else 2)]
        if run.draws != draws:
            run.refuse(
                GameError,
                f"The strategy draws at random at sees={sees!r}. It must be a fixed rule; "
                "put the draw in the game, or use simulate.",
            )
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
