"""The generators that the rules hold, which patching the modules alone would miss."""

from contextlib import suppress

from oddsmith._host.generators import (
    GLOBAL,
    Stateful,
    all_generators,
    owner_of,
    rewind_later,
    state_holder,
    state_of,
)
from oddsmith._host.heap import Heap, is_leaf
from oddsmith._host.interception import stand_in
from oddsmith._host.numpy_stand_ins import SPARE_BITS
from oddsmith._host.source import drawing_from
from oddsmith._host.undo import Undo


class HeldGenerators(Undo):
    """Swaps the sources of randomness in a heap for stand-ins, and watches the real generators.

    Closing swaps them back and rewinds the generators. With `swap=False` it only watches.
    """

    def __init__(self, heap: Heap, *, swap: bool = True) -> None:
        super().__init__()
        self._heap, self._swap = heap, swap
        self._states: dict[int, tuple[Stateful, object]] = {}
        self._scanned = False
        self._copies: dict[int, object] = {}
        """By the id of an object, what has replaced it."""

    def take_over(self) -> None:
        """Deal with all that the walk has met since this was last called."""
        heap = self._heap
        self.hold_lock()
        found = [x for x in (*heap.generators.values(), SPARE_BITS) if id(x) not in self._states]
        for generator in found:
            rewind_later(self, generator)
        if not (heap.is_complete or self._scanned):
            # These are only watched, since they may be another thread's.
            found += (each for each in all_generators() if not is_leaf(each))
            self._scanned = True
        for generator in found:
            with suppress(TypeError, NotImplementedError):  # It was never initialised.
                self._states.setdefault(id(generator), (generator, state_of(generator)))
        for reference in heap.sources if self._swap else ():
            new = self._copies.setdefault(id(reference.value), stand_in(reference.value))
            heap.objects[id(new)] = new
            reference.replace(self, new)
        heap.sources.clear()

    def generator_moved(self) -> str | None:
        """The kind of a real generator that has moved since this was last asked.

        Either a draw got past interception, or another thread or a callback made a real one.
        """
        moved = None
        with drawing_from(None):
            for identity, (generator, before) in self._states.items():
                if (state := state_of(generator)) != before:
                    moved = "the random module" if generator is GLOBAL else self._kind_of(generator)
                    self._states[identity] = generator, state
        return moved

    def _kind_of(self, generator: Stateful) -> str:
        """The class that the user knows it by: a `Generator` keeps its state in another object."""
        owners = (each for each in self._heap.objects.values() if state_holder(each) is generator)
        return type(owner_of(next(owners, generator))).__name__
