"""One game from the deal to the last flip, as it is stored."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from oddsmith._web.letters import count_letters, has_control, tidy, visible
from oddsmith._web.opponent import Memory, play_move
from oddsmith._web.refusal import MAX_FLIPS, MAX_NAME_LENGTH, Refusal
from oddsmith._web.table import Flip, Table

Level = Literal["easy", "medium", "hard"]
PAIRS: dict[Level, int] = {"easy": 6, "medium": 8, "hard": 10}

_SECURE = secrets.SystemRandom()


@dataclass
class Game:
    id: str
    level: Level
    language: str | None
    """Of the words; None for a pool from a file."""
    player: str
    opponent: Memory | None
    board: list[str]
    touched: float
    """When it was dealt or last played, in seconds since 1970."""
    started: float | None = None
    """When the first card was turned."""
    flips: list[int] = field(default_factory=list)
    guest: str = ""
    """A token that tells one browser's player with no name from another's."""
    table: Table = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        duel, passing = self.opponent is not None, self.opponent == "perfect"
        self.table = Table(self.board, duel=duel, passing=passing)
        for position in self.flips:
            self.table.flip(position)

    @property
    def pairs(self) -> int:
        return len(self.board) // 2

    @property
    def moves(self) -> int:
        return len(self.flips) // 2

    @property
    def seconds(self) -> float:
        if self.started is None:
            return 0.0
        return max(0.0, (self.touched if self.table.over else time.time()) - self.started)

    def play(self, position: int, after: int) -> list[Flip]:
        """Turn the player's card, and return that flip and the computer's reply.

        `after` is how many flips the sender knows of. So a request that arrives twice is answered
        twice and counted once, and of two that race, one is refused.
        """
        if after != len(self.flips):
            if after == self._latest_own and self.flips[after] == position:
                return self.table.history[after:]
            raise Refusal(
                "out_of_step",
                f"This game has had {len(self.flips)} flips, not {after}. Fetch it again.",
            )
        if after >= MAX_FLIPS:
            raise Refusal(
                "too_many_flips", f"A game may have {MAX_FLIPS:,} flips. Start a new one."
            )
        self._turn(position)
        while self.opponent and self.table.turn == "computer" and not self.table.over:
            play_move(self.opponent, self.pairs, tuple(self.table.history), self._turn, _SECURE)
        self.touched = time.time()
        self.started = self.started or self.touched
        return self.table.history[after:]

    def flips_since(self, after: int) -> list[Flip]:
        """What a page has still to show, once it has shown `after` flips.

        It starts with a whole move, and no earlier than the player's latest: a page shows all
        that came before it sends another flip, and older faces are the player's to remember.
        """
        start = max(after, self._latest_own or 0)
        return self.table.history[start - start % 2 :] if after < len(self.flips) else []

    def _turn(self, position: int) -> str:
        face = self.table.flip(position)
        self.flips.append(position)
        return face

    @property
    def _latest_own(self) -> int | None:
        """The index of the player's latest flip."""
        own = (index for index, flip in enumerate(self.table.history) if flip.by == "player")
        return max(own, default=None)


def deal(
    level: Level,
    words: Sequence[str],
    language: str | None,
    player: str,
    opponent: Memory | None,
    guest: str = "",
) -> Game:
    """A new game, with its words and their places drawn by the system's secure generator."""
    board = _SECURE.sample(words, PAIRS[level]) * 2
    _SECURE.shuffle(board)
    name = player_name(player)
    # Not in `player_name`, because results that are stored under such a name are still looked up.
    if name and not visible(name):
        raise Refusal("bad_name", "This name has no visible character. Type it again.")
    game_id = secrets.token_urlsafe(16)
    return Game(game_id, level, language, name, opponent, board, time.time(), guest=guest)


def player_name(typed: str) -> str:
    """A name as it is kept and shown. The empty name is the guest's."""
    name = tidy(typed)
    if (letters := count_letters(name)) > MAX_NAME_LENGTH:
        raise Refusal(
            "bad_name", f"A name may have {MAX_NAME_LENGTH} letters; this one has {letters}."
        )
    if has_control(name):
        raise Refusal("bad_name", "A name may not hold control characters. Type it again.")
    return name
