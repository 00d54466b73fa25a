"""The objects that outlive a play: found, watched for changes, and their generators intercepted."""

import array
import copy
import functools
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from enum import Enum
from itertools import islice
from types import CodeType, FunctionType, ModuleType

from oddsmith._errors import GameError
from oddsmith._frozen import frozen
from oddsmith._host import contents
from oddsmith._host.bytecode import uses_of
from oddsmith._host.contents import Saved
from oddsmith._host.generators import state_holder
from oddsmith._host.heap import (
    ATOMS,
    CACHED_FUNCTION,
    Heap,
    Reference,
    attributes,
    is_leaf,
    parts,
    roots,
)
from oddsmith._host.held import HeldGenerators
from oddsmith._host.interception import drawing_from
from oddsmith._host.user_code import UserCode

_QUICK_ITEMS = 20_000
_STRICT_ITEMS = 50
"""How many items may be compared for each run, on average, by `==` and strictly."""
_FIRST_ITEMS, _FIRST_STRICT_ITEMS = 2 * 10**7, 50_000
"""No comparison is skipped until so many items have had one: a short search has few to sample."""
_MOST_WAIT = 64 * _STRICT_ITEMS
"""In a long search, even a few items are compared strictly only after every 64 runs."""


@frozen
class Change:
    name: str
    inner: bool
    """Whether the object belongs to an adopted class, and so was made by a play."""


class SharedObjects(HeldGenerators):
    """All that the rules can reach and that every play shares.

    Use it in a `with` statement, or call `close`. From the first survey it holds the process-wide
    lock, and any source of randomness that the patches would miss is swapped for a stand-in.
    Closing swaps them back and rewinds the real generators. It does not undo what the rules
    changed: call `change` for that. With `swap=False` it only watches, for a play on real draws.
    """

    def __init__(self, user_code: UserCode, *, swap: bool = True) -> None:
        super().__init__(Heap(user_code), swap=swap)
        self._user_code = user_code
        self.objects = self._heap.objects
        """By id, everything but atoms. These are constants to a play, and are never copied."""
        self.functions = self._heap.functions
        """The user's functions among them."""
        self.cached: list[CodeType] = []
        """The functions whose results `functools.cache` or `cached_property` keeps."""
        self._watch = _Watch()
        self._adopted: list[int] = []

    def survey(self, arguments: dict[str, object], shared: dict[str, object]) -> None:
        """Take in what is `shared`, and the code and constants within `arguments`, of which each
        play gets its own copy. Values in both may be replaced until this is closed.

        Raises `GameError` if the rules can reach an iterator, which no play could leave as it was.
        """
        self.hold_lock()
        with drawing_from(None):
            self._take_in([*self._constants(arguments), *roots(shared)], inner=False)

    def share(self, name: str, value: object) -> None:
        """Take in something that has come to outlive a play, such as a cached function's result."""
        with drawing_from(None):
            self._take_in([Reference(name, value)], inner=False)

    def adopt(self, name: str, value: object) -> None:
        """Take in a class or a card that a play made. A change to it is reported as `inner`."""
        known = len(self.objects)
        with drawing_from(None):
            self._take_in([Reference(name, value)], inner=True)
        self._adopted += islice(self.objects, known, None)

    def forget_adopted(self) -> None:
        for identity in self._adopted:
            del self.objects[identity]
            self._heap.exposed.pop(identity, None)
        self.functions[:] = [each for each in self.functions if id(each) in self.objects]
        self._adopted.clear()
        self._watch = _Watch(entry for entry in self._watch.entries if not entry[1].inner)

    def is_private(self, value: object) -> bool:
        """Whether this is a list that the rules reach in one way only."""
        return type(value) is list and id(value) not in self._heap.aliased

    def after_run(self) -> Change | None:
        """Like `change`, but cheap: much data is compared only after every few runs."""
        return self._watch.change() if self._watch.is_due() else None

    def after_call(self) -> Change | None:
        """The same within a run, for a change that may be undone before its end."""
        return self._watch.change() if self._watch.is_early() or self._watch.is_due() else None

    def change(self) -> Change | None:
        """Put back everything that has changed since the survey, and name the first such thing."""
        return self._watch.change()

    def _constants(self, arguments: dict[str, object]) -> Iterator[Reference]:
        """What is left of the arguments when the data that plays copy is taken away."""
        seen: set[int] = set()
        waiting = deque(roots(arguments))
        while waiting:
            name, value, setter = reference = waiting.popleft()
            if type(value) in ATOMS or id(value) in seen:
                continue
            if self._heap.is_data(value):
                seen.add(id(value))
                self._heap.aliased.add(id(value))
                yield Reference(type(value).__name__, type(value))
                waiting += parts(name, value)
            elif setter and _is_container(value) and type(value).__hash__ is None:
                # A library's container cannot be put back as it was, so the rules get a copy.
                with suppress(Exception):
                    value = self._copies.setdefault(id(value), copy.deepcopy(value))
                    reference.replace(self, value)
                yield Reference(name, value)
            else:
                yield reference

    def _take_in(self, references: list[Reference], inner: bool) -> None:
        heap = self._heap
        known = len(heap.exposed)
        heap.walk(*references)
        if inner:  # A class that a play defines holds only stand-ins, and objects met before.
            heap.sources.clear()
        self.take_over()
        # Contents are saved last, when every swap has been made.
        for identity, name in list(islice(heap.exposed.items(), known, None)):
            for label, saved in self._saved(name, self.objects[identity]):
                if saved:
                    self._watch.add(saved, Change(label, inner))

    def _saved(self, name: str, value: object) -> Iterator[tuple[str, Saved | None]]:
        """What can change in an object, with a name for each part."""
        kind = type(value)
        yield name, contents.saved_items(value)
        if type(value) is FunctionType:
            if not self._user_code.owns(value.__code__.co_filename):
                return
            uses = uses_of(value.__code__)
            yield from (
                (each, contents.saved_global(value.__globals__, each)) for each in uses.stored
            )
            if uses.reflects:
                yield "a global", contents.saved_namespace(value.__globals__)
        elif issubclass(kind, ModuleType):
            stores = any(uses_of(each.__code__).stores_attributes for each in self.functions)
            if not (
                stores and isinstance(value, ModuleType) and self._user_code.owns_module(value)
            ):
                return
        elif issubclass(kind, type):
            if not (isinstance(value, type) and self._user_code.owns_class(value)):
                return
        elif self._heap.is_data(value) or self._user_code.owns_class(kind):
            if kind.__dictoffset__:
                self.objects[id(attributes(value))] = attributes(value)
        else:
            yield name, self._saved_from_library(name, value)
            if not is_leaf(value) and not state_holder(value):
                shown = contents.saved_public_attributes(value)
                yield from ((f"an attribute of {name}", each) for each in shown)
            return
        yield from ((f"an attribute of {name}", each) for each in contents.saved_attributes(value))

    def _saved_from_library(self, name: str, value: object) -> Saved | None:
        kind = type(value)
        if issubclass(kind, Iterator) and not issubclass(kind, io.IOBase):
            raise GameError(
                f"The rules use {name}, an iterator that outlives a play, so each play would "
                "differ from the last. Make it inside the game, or pass a list."
            )
        if kind in (CACHED_FUNCTION, functools.cached_property):
            function = attributes(value).get("__wrapped__", attributes(value).get("func"))
            self.cached += [function.__code__] if type(function) is FunctionType else []
        return contents.saved_pickle(value) if _is_container(value) else None


def _is_container(value: object) -> bool:
    """Whether this is a library's collection that may be mutable, and can only be pickled."""
    kind = type(value)
    if not issubclass(kind, Sized) or issubclass(kind, type | Enum | array.array) or is_leaf(value):
        return False
    return kind.__hash__ is None or kind.__eq__ is object.__eq__


class _Watch:
    """Saved contents, and when to compare them next."""

    def __init__(self, entries: Iterable[tuple[Saved, Change]] = ()) -> None:
        self.entries: list[tuple[Saved, Change]] = []
        self._live: list[object] = []
        self._copies: list[object] = []
        self._unpaired: list[Callable[[], bool]] = []
        self._quick_size = self._size = self._runs = self._all_runs = self._wait = 0
        self._early = _FIRST_STRICT_ITEMS
        for entry in entries:
            self.add(*entry)

    def add(self, saved: Saved, change: Change) -> None:
        self.entries.append((saved, change))
        self._size += 20 + saved.size
        self._quick_size += saved.size + (2 if saved.pair else 50)
        if saved.pair:
            self._live.append(saved.pair[0])
            self._copies.append(saved.pair[1])
        else:
            self._unpaired.append(saved.unchanged)

    def is_early(self) -> bool:
        """Count a call, and say whether strict comparisons after each have cost little so far."""
        self._early -= self._size
        return self._early > 0

    def is_due(self) -> bool:
        """Count a run, and say whether a strict comparison is due or a quick one has failed."""
        self._runs = runs = self._runs + 1
        if runs >= self._wait and runs * _STRICT_ITEMS >= self._size:
            return True
        if (size := self._quick_size) >= _QUICK_ITEMS and runs % (1 + size // _QUICK_ITEMS):
            if (self._all_runs + runs) * size > _FIRST_ITEMS:
                return False
        try:
            # Lists compare their items by identity first, so `==` runs only on a replaced item.
            if self._live != self._copies:
                return True
            return bool(self._unpaired) and not all(each() for each in self._unpaired)
        except Exception:
            return True

    def change(self) -> Change | None:
        self._all_runs, self._runs = self._all_runs + self._runs, 0
        self._wait = min(self._all_runs, _MOST_WAIT) // _STRICT_ITEMS
        changed = [(saved, change) for saved, change in self.entries if not saved.unchanged()]
        for saved, _ in changed:
            saved.restore()
        return changed[0][1] if changed else None
