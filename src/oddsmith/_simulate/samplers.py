"""What plays a batch of a simulation: the untouched rules, or a built-in game's kernel.

Plays are numbered from 0 and cut into blocks, each with its own streams of random numbers. The
cuts depend on nothing but the numbers, so the counts do not depend on who plays which block, and
a longer run begins with the plays of a shorter one.
"""

import functools
import hashlib
import operator
import sys
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from inspect import CO_VARKEYWORDS
from itertools import repeat
from types import FunctionType
from typing import Protocol

from oddsmith._errors import OddsmithError
from oddsmith._frozen import frozen
from oddsmith._host.heap import Heap, Reference
from oddsmith._host.muting import muted
from oddsmith._host.reseeding import borrowed
from oddsmith._host.undo import LOCK
from oddsmith._host.user_code import UserCode
from oddsmith._host.watchdog import Stalled, Watchdog
from oddsmith._rules.chance import Game, Strategy
from oddsmith._rules.signature import Call
from oddsmith._simulate import faults
from oddsmith._simulate.arguments import SavedArguments, shuffled_globals
from oddsmith._simulate.chance import RandomChance
from oddsmith._simulate.primitives import Discarded
from oddsmith._simulate.seeds import Seeds
from oddsmith._simulate.yielding import Observer

Counts = dict[Hashable, int]


class Kernel(Protocol):
    """A compiled simulator, whose blocks all have one size."""

    @property
    def name(self) -> str: ...

    @property
    def block(self) -> int: ...

    def __call__(self, seed: int, stream: int, runs: int) -> Mapping[Hashable, int]: ...


class Sampler(Protocol):
    @property
    def most(self) -> int:
        """The most plays to ask for at once."""

    def block(self, play: int) -> int:
        """The size of the block that holds a play. Blocks start at multiples of their size."""

    def __call__(self, start: int, stop: int) -> Counts:
        """The outcomes of the plays kept in `range(start, stop)`, which starts a block."""


def boundary(sampler: Sampler, play: int) -> int:
    """The first play from `play` on that starts a block."""
    return play + -play % sampler.block(play)


@frozen
class KernelSampler:
    kernel: Kernel
    seed: int
    most = 2**40

    def block(self, play: int) -> int:
        return self.kernel.block

    def __call__(self, start: int, stop: int) -> Counts:
        seed, size = self.seed, self.block(start)
        if not 0 <= seed < 2**64:
            seed = int.from_bytes(hashlib.blake2b(b"%x" % seed, digest_size=8).digest())
        counts: Counter[Hashable] = Counter()
        for first in range(start, stop, size):
            counts.update(self.kernel(seed, first // size, min(size, stop - first)))
        return dict(counts)


@frozen
class RulesSampler:
    call: Call
    strategy: Strategy | None
    seed: int
    max_seconds: float
    length: int = 0
    """For a game that yields; see `Observer`."""
    most = 2**18
    """Bounds the memory of a batch in which every outcome differs."""

    def block(self, play: int) -> int:
        # Small at first, so that a few slow plays can be shared out; then large enough that
        # seeding costs nothing.
        return 1 << min(max(play.bit_length() - 5, 0), 12)

    def __call__(self, start: int, stop: int) -> Counts:
        # Threads share the global generators, so they take turns. Under Python's own lock they
        # would gain nothing by playing at once.
        with LOCK, muted("stderr", "stdin"):
            return faults.plain_counts(self._loop.play(start, stop))

    @functools.cached_property
    def _loop(self) -> "_PlayLoop":
        return _PlayLoop(self)

    def __reduce__(self) -> tuple[object, ...]:
        return RulesSampler, (self.call, self.strategy, self.seed, self.max_seconds, self.length)


class _PlayLoop:
    """A game set up for play in this process."""

    def __init__(self, sampler: RulesSampler) -> None:
        call = sampler.call
        self._user_code = UserCode(call.game)
        self._heap = Heap(self._user_code, as_pickled=True)
        self._heap.walk(
            *(Reference("", root) for root in (call.game, call.params, sampler.strategy))
        )
        self._sampler = sampler
        self._rng = RandomChance(0, sampler.strategy)
        self._seeds = Seeds(sampler.seed, self._user_code)
        self._arguments = SavedArguments(call.game, call.filled)
        self._game = game = _with_params(call, self._arguments)
        self._observer = Observer(sampler.length, self._rng, self._rng._primitives.discards)
        if call.yields:
            self._game = lambda *rng: self._observer(game(*rng))
        self._unshuffle = shuffled_globals(self._heap)
        self._left: Iterator[None] | None = None
        """One item for each play of the block that has yet to start."""

    def play(self, start: int, stop: int) -> Counts:
        """Play a batch, and play it again if it was disturbed by something that happens once.

        That is a play changing a large argument, which is from then on put back after every play,
        or a play importing a library, which may draw random numbers as it loads.
        """
        modules = len(sys.modules)
        try:
            counts = self._batch(start, stop)
            if not self._arguments.is_dirty() and len(sys.modules) == modules:
                return counts
        except BaseException as error:
            if not (isinstance(error, OddsmithError) and self._arguments.is_dirty()):
                self._arguments.restore()
                raise
        try:
            self._arguments.restore()
            return self._batch(start, stop)
        finally:
            self._arguments.restore()

    def _batch(self, start: int, stop: int) -> Counts:
        counts: Counter[Hashable] = Counter()
        watchdog = Watchdog(
            self._position, self._sampler.max_seconds, clock=time.monotonic, any_thread=True
        )
        try:
            with borrowed(self._heap, self._seeds), watchdog:
                while start < stop:
                    size = min(self._sampler.block(start), stop - start)
                    outcomes = self._block(start, size, watchdog.alarms)
                    try:
                        counts.update(outcomes)
                    except TypeError:
                        raise faults.uncountable(next(filter(_unhashable, outcomes))) from None
                    start += size
        except Stalled as error:  # The play ended just as it was being stopped.
            raise self._endless(error, start + 1) from None
        return dict(counts)

    def _block(self, start: int, size: int, late: list[None]) -> list[Hashable]:
        seed, plays = self._sampler.seed, repeat(None, size)
        self._seeds.start(start, self._rng)
        for signals in (self._rng._primitives.discards, self._rng._primitives.refusals):
            signals.clear()
        try:
            return self._outcomes(plays, late)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            number = start + size - operator.length_hint(plays)
            if late:
                raise self._endless(error, number) from None
            raise faults.failed(error, number, seed, self._user_code) from error
        finally:
            self._unshuffle()

    def _endless(self, error: BaseException, number: int) -> Exception:
        sampler = self._sampler
        return faults.endless(
            error, number, sampler.seed, sampler.max_seconds, self._user_code, sampler.call.yields
        )

    def _position(self) -> object:
        left = self._left
        return None if left is None else (left, operator.length_hint(left), self._observer.position)

    def _outcomes(self, plays: Iterator[None], late: list[None]) -> list[Hashable]:
        play, rng, takes_rng = self._game, self._rng, self._sampler.call.takes_rng
        discards, refusals = rng._primitives.discards, rng._primitives.refusals
        restores = self._arguments.each_play
        outcomes = []
        self._left = plays
        try:
            for _ in plays:
                try:
                    outcome = play(rng) if takes_rng else play()
                except Discarded:
                    outcome = None
                if restores:
                    for restore in restores:
                        restore()
                # A bare `except` in the rules may have caught any of these signals.
                if not (discards or refusals or late):
                    outcomes.append(outcome)
                elif refusals or late:
                    raise refusals[0] if refusals else Stalled
                else:
                    discards.clear()
        finally:
            self._left = None
        return outcomes


def _with_params(call: Call, arguments: SavedArguments) -> Game:
    """The game as a function of `rng` alone, or of nothing if it takes none."""
    game, params = call.game, call.params
    if arguments.opaque:
        return lambda *rng: game(*rng, **params | arguments.copies())
    if not params:
        return game
    if not isinstance(game, FunctionType) or vars(game):
        return functools.partial(game, **params)
    code = game.__code__
    if code.co_flags & CO_VARKEYWORDS or code.co_posonlyargcount > call.takes_rng:
        return functools.partial(game, **params)
    # The same code with other defaults. Passing keywords would add a tenth to a short play.
    defaults = tuple(call.filled[x] for x in code.co_varnames[call.takes_rng : code.co_argcount])
    bound = FunctionType(code, game.__globals__, None, defaults, game.__closure__)
    bound.__kwdefaults__ = dict(call.filled)
    return bound


def _unhashable(outcome: object) -> bool:
    try:
        hash(outcome)
    except TypeError:
        return True
    return False
