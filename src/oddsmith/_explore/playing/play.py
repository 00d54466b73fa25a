"""One run of the rules: the draws that it replays, and the ways in which it is cut short.

The branches from a state are enumerated depth first. The script holds one `Step` for each draw;
a run replays the script and extends it with first choices, and `advance` moves to the next branch.
"""

import itertools
import sys
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any, NoReturn

from oddsmith._errors import GameError, LimitError, OddsmithError
from oddsmith._explore.basics.signals import Refused, Retry, Signal, Undecided
from oddsmith._explore.basics.territory import outward, place, quote
from oddsmith._explore.playing.policy import Policy
from oddsmith._explore.playing.programs import Programs
from oddsmith._limits import Limits
from oddsmith._lower.syntax import Spot

MAX_DRAWS = 2_000
"""Draws in a row with no chance to merge."""

Offer = int | tuple[int, ...]
"""A number of equally likely branches, or their weights."""


@dataclass(slots=True)
class Fork:
    """A node between two states: a player's choice, or the draws that follow one."""

    edges: list["Edge"]
    position: int = -1


Edge = tuple[int | Fork, int, int, int]
"""Where it leads, the numerator and denominator of its chance, and its effect on the tallies."""


@dataclass(slots=True)
class Step:
    offer: Offer
    index: int
    before: int
    """The numerator of the chance of coming here, since the last choice."""
    numerator: int
    denominator: int
    fork: Fork
    options: tuple[Hashable, ...] | None = None
    total: int = 0


class Play:
    def __init__(self, programs: Programs, limits: Limits) -> None:
        self.programs = programs
        self.policy: Policy = programs.policy
        self.limits = limits
        self.script: list[Step] = []
        self.root = Fork([])
        self.depth = 0
        self.serial = 0
        """Counts the runs."""
        self.drew = False
        self.signal: Signal | None = None
        """Kept here as well as raised, in case a bare `except` swallows it."""
        self.sealed = False
        """Whether the script may not grow: a result is being worked out from tallies."""
        self.dice: Iterator[int] | None = None
        """If set, new draws take a branch from these numbers and not the first."""
        self.hashes = 0
        """Counts the times that a symbol was hashed."""
        self.order = 0
        """Which of several orders sets of symbols take."""
        self.discarding: tuple[str, int] | None = None
        """Where `given` first threw a play away."""
        self.warnings: dict[tuple[str, int], str] = {}
        """One for each line at most."""

    def pick(self, offer: Offer) -> int:
        """The branch that this run takes. One of weight zero is never taken."""
        self.drew = True
        depth = self.depth
        self.depth = depth + 1
        if depth < len(self.script):
            step = self.script[depth]
            if step.offer is not offer and step.offer != offer:
                self.diverged(_offered(step.offer), _offered(offer))
            return step.index
        self._about_to_branch()
        fork, numerator, denominator = self.reached()
        if depth and self.script[-1].options is not None:
            fork.edges.append((fork := Fork([]), 1, 1, 0))
        if isinstance(offer, int):
            index = next(self.dice) % offer if self.dice else 0
            step = Step(offer, index, numerator, numerator, denominator * offer, fork)
        else:
            index = 0
            if self.dice or not offer[0]:
                possible = [i for i, weight in enumerate(offer) if weight]
                index = possible[next(self.dice) % len(possible) if self.dice else 0]
            total = sum(offer)
            mine, denominator = numerator * offer[index], denominator * total
            step = Step(offer, index, numerator, mine, denominator, fork, None, total)
        self.script.append(step)
        return index

    def replayed(self, total: int) -> int | None:
        """The script's branch for a draw of this total weight, which saves listing the weights."""
        depth = self.depth
        if depth < len(self.script) and (step := self.script[depth]).total == total:
            self.drew, self.depth = True, depth + 1
            return step.index
        return None

    def replayed_choice(self, options: tuple[Hashable, ...]) -> Step | None:
        """The script's step for a player's choice, or None if the choice is new."""
        self.drew = True
        depth = self.depth
        self.depth = depth + 1
        if depth >= len(self.script):
            return None
        step = self.script[depth]
        if step.options != options:
            self.diverged(_offered(step.offer), f"the options {options!r}")
        return step

    def new_choice(self, options: tuple[Hashable, ...], count: int, position: int) -> int:
        self._about_to_branch()
        fork, numerator, denominator = self.reached()
        if self.script:
            fork.edges.append((fork := Fork([]), numerator, denominator, 0))
        fork.position = position
        index = next(self.dice) % count if self.dice else 0
        self.script.append(Step(count, index, 1, 1, 1, fork, options))
        return index

    def reached(self) -> tuple[Fork, int, int]:
        """The node that the script's last edge leaves, and the chance of that edge."""
        if not self.script:
            return self.root, 1, 1
        last = self.script[-1]
        return last.fork, last.numerator, last.denominator

    def advance(self) -> bool:
        """Move the script to the next branch, if there is one."""
        script = self.script
        while script:
            step = script[-1]
            offer, index = step.offer, step.index + 1
            if isinstance(offer, int):
                if index < offer:
                    step.index = index
                    return True
            else:
                while index < len(offer):
                    if offer[index]:
                        step.index, step.numerator = index, step.before * offer[index]
                        return True
                    index += 1
            script.pop()
        return False

    def _about_to_branch(self) -> None:
        if self.sealed:
            self.throw(Undecided())
        if self.programs.learn(sys._getframe(3)):
            self.retry()
        if len(self.script) >= MAX_DRAWS:
            problem = f"The rules drew {MAX_DRAWS:,} times in a row with no chance to merge"
            self.too_many(problem, raisable=False)

    def throw(self, signal: Signal) -> NoReturn:
        self.signal = self.signal or signal
        raise self.signal

    def retry(self, note: str = "") -> NoReturn:
        """Start again, now that the policy has changed."""
        if note:
            self.policy.notes[note] = None
        # Whatever else interrupted this run, its outcome no longer counts.
        self.signal = Retry()
        raise self.signal

    def decline(self, spot: Spot, note: str = "") -> NoReturn:
        self.policy.declined.add(spot)
        if spot[3] not in ("container", "shuffle"):
            self.programs.forget()
        self.retry(note)

    def warn(self, message: str) -> None:
        self.warnings.setdefault(self.line() or ("the rules", 0), message)

    def refuse(self, kind: type[OddsmithError], message: str) -> NoReturn:
        line = self.line()
        self.throw(Refused(kind(message + (quote(*line) if line else ""))))

    def too_many(self, problem: str, remedy: str = "", raisable: bool = True) -> NoReturn:
        causes = " ".join(self.programs.obstacles) or (
            "States merge at the head of a loop or comprehension, so draw one thing a pass there."
        )
        limit = f", and the limit is {self.limits.max_branches:,}" * raisable
        others = "raise max_branches (--max-branches), or " * raisable
        self.refuse(LimitError, f"{problem}{limit}.\n{remedy or causes} Or {others}use simulate.")

    def check_branches(self, count: int, what: str, remedy: str) -> None:
        """Refuse at once a single call that has too many outcomes."""
        if count > self.limits.max_branches:
            if self.programs.learn(sys._getframe(1)):
                self.retry()
            self.too_many(f"{what} has {roughly(count)} outcomes", remedy)

    def diverged(self, first: str, second: str) -> NoReturn:
        self.refuse(
            GameError,
            f"The rules behaved differently on a second run with the same draws: first {first}, "
            f"then {second}. They must depend on their arguments and draws alone, and not on "
            "the time, a cache, a changed global or another source of randomness.",
        )

    def user_frames(self) -> Iterator[FrameType]:
        """The user's functions that are running, innermost first."""
        inside = itertools.takewhile(self.programs.is_inside, outward(sys._getframe(1)))
        return (f for f in inside if self.programs.territory.wrote(f.f_code.co_filename))

    def line(self) -> tuple[str, int] | None:
        """The user's line that is running, or else the last known one."""
        for frame in self.user_frames():
            return frame.f_code.co_filename, frame.f_lineno
        return self.programs.last_line

    def here(self) -> str:
        line = self.line()
        return place(*line) if line else "the rules"


def roughly(count: int) -> str:
    if count < 10**15:
        return f"{count:,}"
    return f"over 10^{(count.bit_length() - 1) * 30_102 // 100_000}"


def _offered(offer: Any) -> str:
    if isinstance(offer, int):
        return f"a draw among {offer}"
    return f"a draw with the weights {list(offer[:12])}"
