"""A played game of solo Memory, split exactly into par, luck and mistakes."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from oddsmith._errors import GameError
from oddsmith.games._checks import whole, within

MAX_PAIRS = 200

Kind = Literal["known_first", "known_second", "missed_for_unseen", "missed_for_seen"]

_DESCRIPTIONS: dict[Kind, str] = {
    "known_first": "turned a known single first",
    "known_second": "turned a known card second, with the partner unseen",
    "missed_for_unseen": "missed a seen partner for an unseen card",
    "missed_for_seen": "missed a seen partner for another seen card",
}


@dataclass(frozen=True)
class Flip:
    """One flip of a reviewed game. Luck and mistakes are measured in moves."""

    number: int
    """Counted from 1, as is `move`."""
    move: int
    position: Hashable
    face: Hashable
    luck: Fraction
    """Positive when unlucky."""
    mistake: Fraction
    """What the choice cost against the best one, on average."""
    kind: Kind | None
    """The kind of mistake, or None where the flip cost nothing."""
    partner: Hashable | None
    """Where the seen partner lay, if the flip missed it."""
    left: Fraction
    """The moves that perfect play expects to need after this flip."""

    @property
    def description(self) -> str:
        """The kind of mistake in words, or nothing."""
        return _DESCRIPTIONS[self.kind] if self.kind else ""


@dataclass(frozen=True)
class Review:
    """What `review_memory` finds: `moves + left == par + luck + mistakes`, exactly."""

    pairs: int
    moves: int
    """A move counts from its first flip."""
    par: Fraction
    """The moves that perfect play expects to need from the start."""
    luck: Fraction
    """Positive when unlucky."""
    mistakes: Fraction
    left: Fraction
    """The moves that perfect play expects to need from here; 0 in a finished game."""
    finished: bool
    flips: tuple[Flip, ...]

    @property
    def costly(self) -> tuple[Flip, ...]:
        """The flips that were mistakes."""
        return tuple(flip for flip in self.flips if flip.kind)


def review_memory(flips: Iterable[tuple[Hashable, Hashable]], pairs: int) -> Review:
    """Split the score of a solo game of Memory into par, luck and mistakes.

    `flips` holds (position, face) for each card turned, in order. The game need not be finished,
    and may have up to 200 pairs. An impossible one raises `GameError`, naming the flip.

    >>> review = review_memory(zip([0, 1, 2, 0, 3, 1], "ABAABB"), pairs=2)
    >>> print(review.moves, "=", review.par, "+", review.luck, "+", review.mistakes)
    3 = 8/3 + 1/3 + 0
    """
    whole({"pairs": pairs}, "pairs", 1)
    within(pairs, MAX_PAIRS, "pairs", "A review", "Check the number of pairs.")
    # A set has lost the order of play, yet may well read as some other game.
    if isinstance(flips, str | bytes | set | frozenset) or not isinstance(flips, Iterable):
        raise GameError(f"flips must be a sequence of (position, face), not {flips!r}.")
    board = _Board(int(pairs))
    par = board.left()
    records = tuple(board.turn(*_card(number, flip)) for number, flip in enumerate(flips, 1))
    return Review(
        pairs=board.pairs,
        moves=(len(records) + 1) // 2,
        par=par,
        luck=sum((flip.luck for flip in records), Fraction()),
        mistakes=sum((flip.mistake for flip in records), Fraction()),
        left=board.left(),
        finished=len(board.taken) == pairs,
        flips=records,
    )


def _card(number: int, flip: object) -> tuple[int, Hashable, Hashable]:
    if not isinstance(flip, tuple | list) or len(flip) != 2:
        raise GameError(f"Flip {number} must be a pair (position, face), not {flip!r}.")
    for name, value in zip(("position", "face"), flip):
        try:
            named = value is not None and value in {value} and value == value
        except TypeError:
            named = False
        if not named:
            raise GameError(
                f"Flip {number} has {value!r} for its {name}. Use a number or a string."
            )
    return number, flip[0], flip[1]


@lru_cache(maxsize=4)
def _perfect_play(pairs: int) -> dict[tuple[int, int], Fraction]:
    """The mean moves left between moves, by (pairs not yet located, known singles)."""
    from oddsmith._results.numbers import fraction
    from oddsmith.games._memory_chain import Chain

    return {at: fraction(mean) for at, mean in Chain(pairs, pairs + 1).means().items()}


class _Knowledge(NamedTuple):
    """All that matters of what has been shown."""

    fresh: int
    """Pairs with neither card seen."""
    singles: int
    ready: int
    """Pairs on the table with both cards seen. Each takes one move, whenever it is made."""
    up: Literal["nothing", "single", "paired"]


class _Board:
    """The cards of a game in progress."""

    def __init__(self, pairs: int) -> None:
        self.pairs = pairs
        self.means = _perfect_play(pairs)
        self.faces: dict[Hashable, Hashable] = {}
        self.places: dict[Hashable, list[Hashable]] = {}
        self.taken: set[Hashable] = set()
        self.up: Hashable | None = None

    def left(self) -> Fraction:
        """The moves that perfect play expects to need from here."""
        return self._value(self._knowledge())

    def turn(self, number: int, position: Hashable, face: Hashable) -> Flip:
        """Turn a card, and judge the choice and its luck."""
        if fault := self._fault(position, face):
            raise GameError(f"Flip {number} (move {(number + 1) // 2}) is impossible: {fault}")
        before, first, seen = self._knowledge(), self.up, position in self.faces
        partner = None if first is None else self._partner(first)
        self._show(position, face)
        left = self.left()
        # A seen card holds no surprise.
        expected = left if seen else self._after_unseen(before)
        mistake = (first is None) + expected - self._value(before)
        kind: Kind | None = None
        if mistake and partner is not None:
            kind = "missed_for_seen" if seen else "missed_for_unseen"
        elif mistake:
            kind = "known_first" if first is None else "known_second"
        return Flip(
            number=number,
            move=(number + 1) // 2,
            position=position,
            face=face,
            luck=left - expected,
            mistake=mistake,
            kind=kind,
            partner=partner if mistake else None,
            left=left,
        )

    def _fault(self, position: Hashable, face: Hashable) -> str | None:
        places = self.places.get(face, [])
        if len(self.taken) == self.pairs:
            return f"the board was already cleared, with pairs={self.pairs}."
        if position in self.faces:
            if self.faces[position] != face:
                return f"position {position!r} showed {self.faces[position]!r}, not {face!r}."
            if face in self.taken:
                return f"the card at position {position!r} was already matched and removed."
            if position == self.up:
                return f"position {position!r} is already face up."
        elif len(places) == 2:
            return (
                f"{face!r} lies at positions {places[0]!r} and {places[1]!r}, "
                f"so it cannot also be at {position!r}."
            )
        elif not places and len(self.places) == self.pairs:
            return f"{face!r} would be face number {self.pairs + 1}, with pairs={self.pairs}."
        return None

    def _show(self, position: Hashable, face: Hashable) -> None:
        if position not in self.faces:
            self.faces[position] = face
            self.places.setdefault(face, []).append(position)
        if self.up is not None and self.faces[self.up] == face:
            self.taken.add(face)
        self.up = position if self.up is None else None

    def _partner(self, position: Hashable) -> Hashable | None:
        return next((at for at in self.places[self.faces[position]] if at != position), None)

    def _knowledge(self) -> _Knowledge:
        located = len(self.faces) - len(self.places)
        fresh, singles = self.pairs - len(self.places), len(self.places) - located
        counts = fresh, singles, located - len(self.taken)
        if self.up is None:
            return _Knowledge(*counts, "nothing")
        return _Knowledge(*counts, "single" if self._partner(self.up) is None else "paired")

    def _value(self, known: _Knowledge) -> Fraction:
        """The moves left under perfect play, not counting one that has begun."""
        if known.up == "single":
            return self._after_unseen(known)
        between = self.means[known.fresh + known.singles, known.singles]
        return between + known.ready - (known.up == "paired")

    def _after_unseen(self, known: _Knowledge) -> Fraction:
        """The mean value after turning an unseen card."""
        fresh, singles, ready, up = known
        mates, begins = int(up == "single"), up == "nothing"
        old = _Knowledge(fresh, singles - 1, ready + 1, "paired" if begins else "nothing")
        new = _Knowledge(fresh - 1, singles + 1, ready, "single" if begins else "nothing")
        match = _Knowledge(fresh, singles - 1, ready, "nothing")
        cases = [(mates, match), (singles - mates, old), (2 * fresh, new)]
        total = sum((cards * self._value(after) for cards, after in cases if cards), Fraction())
        return total / (singles + 2 * fresh)
