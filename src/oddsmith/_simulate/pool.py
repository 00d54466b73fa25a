"""Batches of plays handed to an executor, and what happens to them on arrival."""

import multiprocessing.resource_tracker
import os
import secrets
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import cast

from oddsmith._errors import GameError, OddsmithError
from oddsmith._frozen import frozen
from oddsmith._host.undo import LOCK
from oddsmith._simulate.child import call_in_child
from oddsmith._simulate.samplers import Counts, Sampler
from oddsmith._simulate.serialise import deserialise, deserialise_reply, serialise, serialise_reply

_BYTES_A_SECOND = 5e6
"""A batch lasts long enough that sending the game with it is a small part of its time."""
_IDLE_SECONDS = 60
"""After this, a worker whose parent was killed leaves by itself."""
_PROBED_PLAYS = 32
_PROBE_SECONDS = 0.1

_originals: dict[tuple[int, str], Sampler] = {}
"""By process and token: a worker that is a thread of the caller's plays the game itself."""
_replicas: dict[str, "_Replica"] = {}


@frozen
class Batch:
    start: int
    stop: int
    counts: Counts | bytes
    """As bytes on their way back from another process."""
    seconds: float

    @property
    def pace(self) -> float:
        """Seconds a play."""
        return max(self.seconds, 1e-9) / max(self.stop - self.start, 1)


def play(sampler: Sampler, start: int, stop: int) -> Batch:
    began = time.perf_counter()
    counts = sampler(start, stop)
    return Batch(start, stop, counts, time.perf_counter() - began)


class WorkerPool:
    """An executor that has been given a game."""

    def __init__(self, executor: Executor, size: int, sampler: Sampler, *, shares_memory: bool):
        self.size = size
        self._executor = executor
        self._token = secrets.token_hex(16)
        self._payload, self._classes = (b"", []) if shares_memory else _serialised(sampler)
        self.least_seconds = len(self._payload) / _BYTES_A_SECOND
        _originals[os.getpid(), self._token] = sampler

    def submit(self, start: int, stop: int) -> "Future[Batch]":
        return self._executor.submit(play_batch, self._token, self._payload, start, stop)

    def counts(self, batch: Batch) -> Counts:
        if isinstance(batch.counts, bytes):
            return cast(Counts, deserialise_reply(batch.counts, self._classes))
        return batch.counts

    def close(self) -> None:
        _originals.pop((os.getpid(), self._token), None)


def _serialised(sampler: Sampler) -> tuple[bytes, list[type]]:
    try:
        with LOCK:
            return serialise(sampler)
    except Exception as error:
        raise GameError(
            f"The game cannot be sent to another process ({error}).\nMake that object inside the "
            "rules, or simulate without an executor."
        ) from error


def play_batch(token: str, payload: bytes, start: int, stop: int) -> Batch:
    """The task that a worker runs. It may be run twice, and gives the same counts."""
    if sampler := _originals.get((os.getpid(), token)):
        return play(sampler, start, stop)
    if not payload:  # The simulation is over, and nobody is waiting.
        return Batch(start, stop, {}, 0)
    if threading.current_thread() is not threading.main_thread():
        return call_in_child(partial(play_batch, token, payload, start, stop))
    if token not in _replicas:
        _replicas.clear()
        _replicas[token] = _Replica(payload)
    return _replicas[token].play(start, stop)


class _Replica:
    """A worker's copy of a game."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._sampler, self._classes = self._copy()
        self._trusted = False

    def play(self, start: int, stop: int) -> Batch:
        batch = play(self._sampler, start, stop)
        if stop > start and not self._trusted:
            self._probe(min(_PROBED_PLAYS, int(_PROBE_SECONDS / batch.pace)))
            self._trusted = True
        return replace(batch, counts=serialise_reply(batch.counts, self._classes))

    def _probe(self, plays: int) -> None:
        """Refuse rules that draw on something left by earlier plays, such as a global shoe.

        Every worker would start from the same shoe, and the repeats would pass for new plays.
        Such rules play differently a second time, and yet alike in two new copies, which tells
        them from rules that use the system's randomness.
        """

        def opening(sampler: Sampler) -> list[Counts] | None:
            with suppress(OddsmithError):  # Left for the batch that holds the play to report.
                return [sampler(i, i + 1) for i in range(plays)]
            return None

        repeats = opening(self._sampler) == opening(self._sampler)
        if not repeats and opening(self._copy()[0]) == opening(self._copy()[0]):
            raise GameError(
                "Each play depends on the one before.\nEvery worker would repeat the same plays. "
                "Make any deck or iterator inside the rules, or simulate without an executor."
            )

    def _copy(self) -> tuple[Sampler, list[type]]:
        try:
            return cast(tuple[Sampler, list[type]], deserialise(self._payload))
        except Exception as error:
            raise GameError(
                f"A worker cannot load the game ({type(error).__name__}: {error}).\n"
                "Give the workers the same Python and packages as this process."
            ) from None


def cores() -> int:
    """How many cores this process may use, within any container's quota."""
    import loky

    return int(loky.cpu_count())


def size_of(executor: Executor) -> int:
    """How many tasks an executor runs at once. The interface does not say, so this is a guess."""
    if client := getattr(executor, "_client", None):
        return max(1, sum(client.nthreads().values()))
    return int(getattr(executor, "_max_workers", 0)) or cores()


@contextmanager
def processes(size: int) -> Iterator[Executor]:
    """New interpreters, which unlike multiprocessing's neither fork nor import the main script."""
    import loky

    executor = loky.ProcessPoolExecutor(
        size,
        context=loky.backend.get_context("loky"),
        timeout=_IDLE_SECONDS,
        # Ctrl-C reaches the whole process group, and is the parent's to handle.
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
        # Every core has a worker already.
        env={
            name: os.environ.get(name, "1") for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
        },
    )
    try:
        # The first task starts the workers, which inherit the mask that covers their start-up.
        with _ctrl_c_masked():
            executor.submit(int)
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def _ctrl_c_masked() -> Iterator[None]:
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # This helper process is started with the first worker, and would lift the mask as it starts.
    multiprocessing.resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
