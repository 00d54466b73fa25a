"""Chooses between the machine and native code for an exact answer, by letting them race.

The machine starts alone, so a small game never waits for a compile. Once it has run for a while,
each of its reports of progress gives native code a turn. Native code gets most of the time while
its states merge and the machine is merging nothing that it cannot; otherwise it gets little. It
gets none where the states look to have no end, since only the machine can fold or bound those.
"""

import math
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Generic, TypeVar

from oddsmith._errors import LimitError, OddsmithError
from oddsmith._frozen import frozen
from oddsmith._limits import MAX_BRANCHES, MAX_STATES, Limits, Progress
from oddsmith._machine.searches import Chances, Solver
from oddsmith._machine.session import Bounding, Session
from oddsmith._model.report import Report
from oddsmith._native.declined import (
    Declined,
    check_choice,
    check_installed,
    is_available,
    permitted,
)
from oddsmith._rules.chance import Strategy
from oddsmith._rules.signature import Call

if TYPE_CHECKING:
    from oddsmith._native.assembly import Explored

Answer = TypeVar("Answer")
Weights = dict[Hashable, float]

PATIENCE = 0.5
"""Seconds of processor time that the machine has to itself."""
_FIRST_USE = 6
"""It has so many times as long while the runtime has yet to be compiled."""
_HIGH_SHARE, _MIDDLE_SHARE, _RIVAL_SHARE, _LOW_SHARE = 8.0, 2.0, 0.6, 0.15
"""Native code's time, for each further second of the machine's. It falls as the machine merges
more that native code cannot: nothing; orders; coarse values; symbols beyond mere renaming."""
_COMPILING = 0.3
"""About the seconds that loading the compiler and compiling take."""
_SPARE_BYTES = 200_000_000
"""The most that a search which is not promising may hold."""
_EDGES_A_STATE = 20
_REPORTS = 0.2


class _Won(BaseException):
    """Native code has finished, so the machine is to stop."""


@frozen
class Job:
    call: Call
    limits: Limits
    strategy: Strategy | None
    solving: bool
    exact: bool
    progress: Progress
    bounding: Bounding | None
    merging: bool
    """False for the second opinion on a refuted answer, which only the machine gives."""

    def answer(
        self,
        solver: Solver[Answer],
        sub_roll: Solver[Chances | None],
        native: bool | None,
        swept: Callable[[Weights], Answer] | None = None,
    ) -> tuple[Answer, Report]:
        """`swept` makes the answer where native code has found the outcomes' weights itself."""
        check_choice(native)
        solvers = _Solvers(solver, sub_roll, swept)
        with permitted(native is not False and self.merging):
            if native and self.merging:
                try:
                    return _Native(self).answer(solvers)
                except Declined as reason:
                    raise reason.refusal() from None
            if native is False or not self.merging or self.call.yields or self.limits.tolerance:
                return self.session(self.progress).answer(solver, sub_roll)
            return _Race(self).answer(solvers)

    def session(self, progress: Progress) -> Session:
        parts = self.call, self.limits, progress, self.strategy, self.solving, self.bounding
        return Session(*parts, merging=self.merging)


@frozen
class _Solvers(Generic[Answer]):
    model: Solver[Answer]
    sub_roll: Solver[Chances | None]
    swept: Callable[[Weights], Answer] | None


class _Native:
    def __init__(self, job: Job, symmetric: Sequence[Hashable] = ()) -> None:
        check_installed()
        began, self._job = time.perf_counter(), job
        from oddsmith._native.exploration import Exploration

        self.exploration: Exploration = Exploration(
            job.call,
            job.limits,
            job.strategy,
            solving=job.solving,
            exact=job.exact,
            symmetric=symmetric,
        )
        self._reported = time.perf_counter()
        self._seconds = {"compiling": self._reported - began, "exploring": 0.0}
        self._found: Explored | Weights | None = None

    def advance(self) -> bool:
        """Whether the exploring is over."""
        if self._found is None:
            began = time.perf_counter()
            self._found = self.exploration.advance()
            self._seconds["exploring"] += (now := time.perf_counter()) - began
            if now > self._reported + _REPORTS:
                self._reported = now
                self._job.progress("Exploring states in native code", self.exploration.states, None)
        return self._found is not None

    def answer(self, solvers: _Solvers[Answer]) -> tuple[Answer, Report]:
        while not self.advance():
            pass
        found, began = self._found, time.perf_counter()
        if isinstance(found, dict):
            assert solvers.swept and self.exploration.sweeper
            return solvers.swept(found), self.exploration.sweeper.report(self._seconds)
        assert found
        model = found.model if self._job.exact else found.in_floats(self._job.progress)
        if isinstance(model, dict):
            assert solvers.swept
            answer = solvers.swept(model)
        elif len(model.target) > _EDGES_A_STATE * max(self._job.limits.max_states, MAX_STATES):
            raise Declined(f"its {len(model.target):,} edges are too many to solve in 4 GB")
        else:
            answer = solvers.model(model, found, found.describe)
        return answer, found.report(self._seconds | {"solving": time.perf_counter() - began})


def _is_first_use() -> bool:
    if not is_available():
        return False
    from oddsmith._native.linker import is_cached

    return not is_cached("runtime")


class _Race:
    def __init__(self, job: Job) -> None:
        self._job, self._session = job, job.session(self._turn)
        self._native: _Native | None = None
        self._obstacle: OddsmithError | None = None
        self._began, self._spent = time.thread_time(), 0.0

    def answer(self, solvers: _Solvers[Answer]) -> tuple[Answer, Report]:
        job, refusal = self._job, None
        try:
            return self._noted(*self._session.answer(solvers.model, solvers.sub_roll))
        except _Won:
            pass
        except LimitError as error:
            refusal = error.with_traceback(None)
            given = (job.limits.max_states, job.limits.max_branches) != (MAX_STATES, MAX_BRANCHES)
            if given or math.isinf(PATIENCE) or self._session.looks_endless:
                raise
            if not self._runs(until=lambda: not self._is_promising()):
                raise
        finally:
            del self._session  # Its states are not needed now, and native code may need the room.
            native, self._native = self._native, None
        try:
            assert native
            return native.answer(solvers)
        except OddsmithError as error:  # The machine may do better, and it explains more.
            self._obstacle = error.with_traceback(None)
        del native
        try:
            if refusal:
                raise refusal
            return self._noted(*job.session(job.progress).answer(solvers.model, solvers.sub_roll))
        except LimitError:
            if isinstance(self._obstacle, LimitError):  # That got further.
                raise self._obstacle from None
            raise

    def _noted(self, answer: Answer, report: Report) -> tuple[Answer, Report]:
        if isinstance(self._obstacle, Declined):
            report = replace(report, tier=f"{report.tier}, because {self._obstacle}")
        return answer, report

    def _turn(self, doing: str, done: int, total: int | None) -> None:
        """The machine's report of progress."""
        self._job.progress(doing, done, total)
        theirs = time.thread_time() - self._began - self._spent
        if theirs < PATIENCE or not self._session.is_exploring or self._session.looks_endless:
            return
        if self._merges_more() and _LOW_SHARE * theirs < _COMPILING:
            return
        if theirs < _FIRST_USE * PATIENCE and not self._native and _is_first_use():
            return

        def is_over() -> bool:
            ours = time.thread_time() - self._began - theirs
            if self._is_promising() and not self._merges_more():
                share = _MIDDLE_SHARE if self._session.forgets_order else _HIGH_SHARE
                return ours > PATIENCE + share * (theirs - PATIENCE)
            assert self._native
            hoards = self._native.exploration.held > _SPARE_BYTES
            rival = self._is_promising() and not self._session.found_symmetry
            return hoards or ours > (_RIVAL_SHARE if rival else _LOW_SHARE) * theirs

        finished = self._runs(until=is_over)
        self._spent = time.thread_time() - self._began - theirs
        if finished:
            raise _Won

    def _merges_more(self) -> bool:
        """Whether the machine has abstract values that native code will have to tell apart."""
        renames = not self._native or self._native.exploration.renames
        return self._session.is_abstracting and not (renames and self._session.renamed)

    def _is_promising(self) -> bool:
        assert self._native
        return self._native.exploration.is_promising

    def _runs(self, until: Callable[[], bool]) -> bool:
        """Give native code a turn, and say whether it finished."""
        if self._obstacle:
            return False
        try:
            self._native = self._native or _Native(self._job, self._session.renamed)
            while not until():
                if self._native.advance():
                    return True
        except Declined as reason:
            self._native, self._obstacle = None, Declined(str(reason))
        return False
