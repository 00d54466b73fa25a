"""Cuts runs short, and says at which of the user's lines."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import NoReturn

from oddsmith._errors import OddsmithError
from oddsmith._host.user_code import UserCode, is_oddsmiths, place, quote
from oddsmith._machine.assumptions import Assumption, Assumptions, Kind, Variable
from oddsmith._machine.frames import Unit
from oddsmith._machine.signals import Refused, Signal, Withdrawn

Line = tuple[str, int]


class Control:
    def __init__(self, assumptions: Assumptions, user_code: UserCode) -> None:
        self.assumptions = assumptions
        self.user_code = user_code
        self.signal: Signal | None = None
        """Kept here as well as raised, in case real code with a bare `except` swallows it."""
        self.units: dict[str, Unit] = {}
        """By the file name under which each was compiled."""
        self.boundary: FrameType | None = None
        """The frame outside which no line belongs to the rules."""
        self.last_line: Line | None = None
        self.warnings: dict[Line, str] = {}

    def throw(self, signal: Signal) -> NoReturn:
        self.signal = self.signal or signal
        raise self.signal

    def withdraw(self, *assumptions: Assumption, note: str = "") -> NoReturn:
        """Start again without these. `note` is for the user, and gives the line and the reason."""
        for kind, subject in assumptions:
            self.assumptions.withdrawn[kind].add(subject)
            note = note or self._cost(kind, subject)
        if note:
            self.assumptions.notes[note] = None
        # Whatever else interrupted this run, its outcome no longer counts.
        self.signal = Withdrawn()
        raise self.signal

    def _cost(self, kind: Kind, subject: object) -> str:
        """What can no longer be merged, in the user's words, if that is worth a sentence."""
        if kind is Kind.FROZEN:
            name = subject.__name__ if isinstance(subject, type) else f"dict of {subject}"
            return f"Every {name} is told apart, because the rules change one."
        if kind is Kind.FIXED:
            return f"Instead, the list that {self.here()} indexes at random was tried in no order."
        if kind is Kind.ORDER and isinstance(subject, Variable) and subject.name.isidentifier():
            if subject.function and is_oddsmiths(subject.function.filename):
                return ""
            lost = f"The order of {subject.name} stays in the state"
        elif kind in (Kind.UNSORTED, Kind.LAZY) and type(subject) is tuple:
            how = "in the order that they fell" if kind is Kind.UNSORTED else "all at once"
            lost = f"The draws used at {place(*subject)} are decided {how}"
        else:
            return ""
        if any(self.users(self.stack())):
            return f"{lost}, because of {self.here()}."
        return f"{lost}, because items are taken by their place."

    def refuse(
        self, kind: type[OddsmithError], message: str, signal: type[Refused] = Refused
    ) -> NoReturn:
        line = self.line()
        self.throw(signal(kind(message + (quote(*line) if line else ""))))

    def warn(self, message: str) -> None:
        self.warnings.setdefault(self.line() or ("the rules", 0), message)

    def line(self) -> Line | None:
        """The user's line that is running, or else the last known one."""
        for _, line in self.users(self.stack()):
            return line
        return self.last_line

    def here(self) -> str:
        line = self.line()
        return place(*line) if line else "the rules"

    def stack(self) -> Iterator[tuple[FrameType, int]]:
        """The frames of the run, innermost first."""
        for frame, number in traceback.walk_stack(sys._getframe()):
            if frame is self.boundary:
                return
            yield frame, number

    def users(self, frames: Iterable[tuple[FrameType, int]]) -> Iterator[tuple[FrameType, Line]]:
        """Those that run the user's code, compiled or as it is, with their lines in the source."""
        for frame, number in frames:
            filename = frame.f_code.co_filename
            if unit := self.units.get(filename):
                if unit.is_users:
                    yield frame, (unit.function.span.filename, _source_line(unit, frame, number))
            elif self.user_code.wrote(filename):
                yield frame, (filename, number or frame.f_code.co_firstlineno)


def _source_line(unit: Unit, frame: FrameType, number: int | None) -> int:
    if line := unit.lines[(number or 1) - 1]:
        return line
    resumed = frame.f_locals.get(frame.f_code.co_varnames[1])
    return ((resumed and unit.points[resumed - 1].span) or unit.function.span).line
