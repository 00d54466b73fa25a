"""One thread's memory for native code, and what Python does when that code stops."""

import ctypes
import time
import weakref
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from oddsmith._native import layout, linker
from oddsmith._native.compiler.values import Unsupported, is_immutable, strictly
from oddsmith._native.declined import Declined
from oddsmith._native.layout import ARENA_FULL, NO_FUEL, NO_MEMORY, QUESTION, Context
from oddsmith._native.program import Program, Trapped, entry
from oddsmith._native.reading import Marked, Reader, address_of, key_at
from oddsmith._native.runtime import equality, heap

Scalar = TypeVar("Scalar", bound=np.generic)

MOST_BYTES = 2**28
"""In the arena: all that one play, or one run of a search, ever builds."""
_FIRST_BYTES = 2**20
_GUARD = 8
"""Words before and after each array, which the runtime may use as a key's size or padding."""


class OutOfMemory(Declined):
    """The blocks outside the arena have reached their limit."""


class Memory:
    """A context, and the arrays that it points to."""

    def __init__(self, most_bytes: int) -> None:
        self.context = context = Context(spare_bytes=most_bytes)
        self.address = ctypes.addressof(context)
        self._arrays: dict[tuple[int, str], NDArray[np.int64]] = {}
        blocks = self.give(context, "blocks", layout.MOST_BLOCKS)
        self.close = weakref.finalize(self, _release, context, blocks)
        self.close.atexit = False  # A thread may still be running.

    def give(self, record: layout.Struct, name: str, words: int) -> NDArray[np.int64]:
        """Point a field at a new array of zeros."""
        array = np.zeros(words + 2 * _GUARD, np.int64)[_GUARD:-_GUARD]
        self._arrays[ctypes.addressof(record), name] = array
        setattr(record, name, array.ctypes.data)
        return array

    def succeeds(self, function: Callable[..., object], *arguments: layout.Struct | int) -> bool:
        """Call a compiled function. If it traps, `context.fault` says why."""
        words = (each if isinstance(each, int) else ctypes.addressof(each) for each in arguments)
        self.context.fault = self.context.trap = 0
        return bool(entry(function)(self.address, *words))


def _release(context: Context, blocks: object) -> None:
    entry(heap.release_all)(ctypes.addressof(context))


def view(address: int, count: int, dtype: type[Scalar]) -> NDArray[Scalar]:
    """An array that native code owns, until it next runs."""
    if not count:
        return np.empty(0, dtype)
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), dtype)


class Runner(Memory):
    """Runs a program, answering its questions and enlarging its arena as it needs."""

    def __init__(self, program: Program, most_bytes: int, most_questions: int) -> None:
        super().__init__(most_bytes)
        self.program, self.most_questions = program, most_questions
        rules, context = program.rules, self.context
        self.reader = Reader(rules.constants)
        context.symbols = len(rules.pool or ())
        for name in ("saved", "choices", "widths", "counters"):
            self.give(context, name, layout.MOST_SLOTS)
        self.tallies = self.give(context, "tallies", layout.MOST_TALLIES)
        self.give(context, "cached", 4 * layout.CACHED_ANSWERS)
        self._size_arena(_FIRST_BYTES)
        with linker.LOCK:
            classes = self.give(context, "classes", layout.MOST_CLASSES)
            compared = self.give(context, "compared", layout.MOST_CLASSES)
            for cls, each in rules.classes.known.items():
                classes[each.number] = rules.constants.word(cls)
                compared[each.number] = each.compared
            context.fields = len(rules.classes.slots)
            self._index_constants()

    def _size_arena(self, size: int) -> None:
        context = self.context
        self.give(context, "arena", size // 8)
        self.give(context, "key", size // 32)
        context.top, context.end = context.arena, context.arena + size
        context.key_end = context.key + size // 4

    def _index_constants(self) -> None:
        """A table whose keys cannot be hashed natively goes without."""
        waiting, self.context.fuel = self.program.rules.constants.unindexed, 2**62
        while waiting:
            self.succeeds(equality.build_index, waiting.pop())

    def run(
        self,
        function: Callable[..., object],
        *arguments: layout.Struct | int,
        rewind: Callable[[], object] = tuple,
    ) -> None:
        """Call a function again and again until it succeeds, with `rewind` after each fault."""
        context, began = self.context, time.perf_counter()
        context.rules = self.program.address
        while not self.succeeds(function, *arguments):
            fault, site = context.fault, list(self.program.rules.sites)[context.trap]
            if fault == NO_MEMORY:
                raise OutOfMemory("it has more states or results than its memory can hold")
            if fault == QUESTION and context.answers.count <= self.most_questions:
                if problem := self._answer(context.question):
                    raise Trapped(site._replace(speculative=False), problem)
            elif fault == ARENA_FULL and context.end - context.arena < MOST_BYTES:
                self._size_arena(4 * (context.end - context.arena))
            else:
                raise Trapped(site, _FAULTS.get(fault, ""))
            rewind()
        self.program.has_run(time.perf_counter() - began)

    def _answer(self, number: int) -> str:
        """Write the answer to a question, or say what prevents that."""
        answers, constants = self.context.answers, self.program.rules.constants
        values = self.reader.values(key_at(address_of(answers, number)))
        function, *arguments = (each for each in values if type(each) is not Marked)
        assert callable(function)
        try:
            answer = strictly(function, arguments)
            if not is_immutable(answer):
                raise Unsupported
            with linker.LOCK:
                word = constants.word(answer)
                self._index_constants()
        except Exception:
            return "raises, or does what only Python can"
        view(answers.payload, answers.count, np.int64)[number] = word + 1
        return ""


_FAULTS = {
    QUESTION: "makes too many different strings or fractions",
    ARENA_FULL: f"builds over {MOST_BYTES >> 20} MB of values in one play",
    NO_FUEL: "runs for too long in one play",
    layout.TOO_WIDE: "has too many branches from one state",
    layout.OTHER_OPTIONS: "offers different options where a player sees the same",
}
