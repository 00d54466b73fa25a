"""Drives a search or a sweep, on two cores while its frontier is wide.

A second thread expands a batch while the first records the batch before, and expands whatever the
second left of that. States are recorded in order, so their numbers never depend on timing.
"""

import math
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from oddsmith._limits import MAX_STATES, Limits
from oddsmith._native import layout
from oddsmith._native.declined import Declined
from oddsmith._native.program import Program
from oddsmith._native.runner import Runner
from oddsmith._native.runtime import expansion
from oddsmith._native.runtime.expansion import FEW_BYTES, STEPS_A_CALL, Batch, Outbox
from oddsmith._native.runtime.search import Search
from oddsmith._native.runtime.sweep import Sweep

Job = TypeVar("Job", Search, Sweep)

MAX_BYTES = 3 * 10**9
"""For the states and the edges. A `max_states` above its default raises this in proportion."""
WIDE = 256
"""With fewer nodes waiting, handing some over costs more than it saves."""
_BYTES = 2**19
"""About the size of the messages from a batch that is handed over, which suits the caches."""
_FIRST_SHARE = 0.45
"""What the first thread expands itself when it has nothing to record."""
_HELPER_BYTES = 2**28
_MOST_QUESTIONS = 50_000
_NEVER = 2**60


class Stages(Protocol):
    """`runtime.search` or `runtime.sweep`."""

    begin: Callable[..., None]
    take: Callable[..., None]
    record: Callable[..., None]
    explore: Callable[..., None]


class Expander(Runner):
    """One thread's memory for running the rules from a state."""

    def __init__(self, program: Program, most_bytes: int) -> None:
        super().__init__(program, most_bytes, _MOST_QUESTIONS)
        self.give(self.context, "frame", layout.MOST_SLOTS)
        self.give(self.context, "aliases", layout.MOST_ALIASES)
        self.give(self.context, "renaming", layout.MOST_SYMBOLS)


@dataclass(eq=False)
class _Parcel:
    outbox: Outbox
    """Its blocks are the second thread's, and the batch's are the first's."""
    batch: Batch = field(default_factory=Batch)


class Pipeline(Expander, Generic[Job]):
    def __init__(self, program: Program, limits: Limits, stages: Stages, job: Job) -> None:
        self.most_bytes = min(MAX_BYTES * max(limits.max_states, MAX_STATES) // MAX_STATES, _NEVER)
        super().__init__(program, self.most_bytes)
        self._stages, self._batch = stages, Batch()
        self._job: Job = job
        counters, branches = len(program.rules.counters.names), min(limits.max_branches, _NEVER)
        self.outbox = Outbox(most=FEW_BYTES, counters=counters, most_branches=branches)
        self._spare = [_Parcel(Outbox(counters=counters, most_branches=branches)) for _ in range(2)]
        self._unrecorded = deque[_Parcel]()
        self._wide, self._count = WIDE if _cores() > 1 else _NEVER, WIDE
        self._helper: Expander | None = None
        self._thread = ThreadPoolExecutor(1)
        """It starts on first use, and ends with the job or when this is dropped."""
        self.run(stages.begin, job, self.outbox)

    @property
    def held(self) -> int:
        """Bytes."""
        return self.most_bytes - self.context.spare_bytes

    def work(self) -> bool:
        """Go on for a few hundredths of a second, and say whether the job is finished."""
        frontier, self.outbox.steps = self._job.frontier, 0
        while self.outbox.steps < STEPS_A_CALL and not frontier.finished:
            is_wide = frontier.waiting >= self._wide >> len(self._unrecorded)
            if is_wide and self._spare and _is_done(self._batch):
                self._share()
            elif self._unrecorded:
                self._record_earliest()
            else:
                self.run(self._stages.explore, self._job, self._batch, self.outbox, self._wide)
        if frontier.finished:
            self._thread.shutdown()
            self._helper = None
        return bool(frontier.finished)

    def _share(self) -> None:
        """Let the helper expand a new batch for as long as it takes to finish the earlier one."""
        self._helper = self._helper or Expander(self.program, _HELPER_BYTES)
        parcel, waiting = self._spare.pop(), self._job.frontier.waiting
        count = min(self._count, waiting if self._unrecorded else math.ceil(_FIRST_SHARE * waiting))
        self.run(self._stages.take, self._job, parcel.batch, count)
        parcel.outbox.most, parcel.outbox.steps = 4 * _BYTES, 0
        self._unrecorded.append(parcel)
        if len(self._unrecorded) == 1:
            return
        try:
            helping = self._thread.submit(self._help, self._helper, parcel)
        except RuntimeError:  # No thread could be started.
            self._wide = _NEVER
            self._thread.shutdown(cancel_futures=True)
            return
        try:
            self._record_earliest()
        finally:
            parcel.outbox.most = 0
            if not helping.cancel():
                helping.result()
        self.outbox.steps += parcel.outbox.steps
        if used := parcel.outbox.used:
            self._count = 1 + _BYTES * count * parcel.batch.next // parcel.batch.used // used

    def _help(self, helper: Expander, parcel: _Parcel) -> None:
        """A state that traps is left to the first thread, which meets the trap in its turn."""
        with suppress(Declined):
            helper.run(expansion.expand, parcel.batch, parcel.outbox)

    def _record_earliest(self) -> None:
        parcel = self._unrecorded[0]
        self.run(self._stages.record, self._job, parcel.outbox)
        self.run(self._stages.explore, self._job, parcel.batch, self.outbox, 0)
        if _is_done(parcel.batch):
            self._spare.append(self._unrecorded.popleft())


def _is_done(batch: Batch) -> bool:
    return batch.next == batch.used


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
