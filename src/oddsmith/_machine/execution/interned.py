"""Makes constants of the cards that a play builds, on the assumption that they never change.

A call of their class, or a dict display, gives the same object in every run, and that object is
watched as a global is. Two calls in one play never give one object, so `is` keeps its meaning.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from types import MethodType

from oddsmith._host.heap import attributes, slots
from oddsmith._machine.assumptions import Assumption, Kind
from oddsmith._machine.constants import Token, card_kind, record_fields
from oddsmith._machine.frames import MISSING
from oddsmith._machine.run import Run
from oddsmith._machine.values.coarse import Coarse
from oddsmith._machine.values.population import Population

LEAST_CARDS = 4


def intern_class_of(run: Run, items: Iterable[object]) -> None:
    """Start again with interned instances, if many of these items would be constants then."""
    kinds = Counter(card_kind(item) for item in items if _is_plain(run, item))
    for kind, count in kinds.items():
        if count >= LEAST_CARDS and run.assumptions.hold(Kind.FRESH, kind):
            run.withdraw(Assumption(Kind.FRESH, kind))


def _is_plain(run: Run, item: object) -> bool:
    kind = type(item)
    if type(item) is dict:
        named = card_kind(item) is not dict and not run.constants.find(item)
        return named and run.constants.real_forms(item.values()) is not None
    if id(kind) not in run.shared.objects or not run.user_code.owns_class(kind):
        return False
    parts = [*attributes(item).values(), *(getattr(item, s.__name__, None) for s in slots(kind))]
    simple = kind.__new__ is object.__new__ and not hasattr(kind, "__del__")
    return simple and not run.constants.find(item) and run.constants.real_forms(parts) is not None


class Interned:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.kinds = run.assumptions.withdrawn[Kind.FRESH]
        self._objects: dict[Hashable, object] = {}
        self._generations: dict[int, frozenset[int]] = {}
        """By id, the generations of the interned objects that a constant is or holds."""
        self._serial, self._generation, self._made = -1, 0, Counter[Hashable]()

    def instance(
        self, kind: type, arguments: tuple[object, ...], keywords: dict[str, object]
    ) -> object:
        """`MISSING` unless this makes a card, and from constants."""
        run, cards = self._run, tuple(keywords) if kind is dict and not arguments else kind
        if cards not in self.kinds or not run.assumptions.hold(Kind.FROZEN, cards):
            return MISSING
        if (forms := run.constants.real_forms([*arguments, *keywords.values()])) is None:
            return MISSING
        if self._serial != run.serial:
            # What this run makes must differ from all that its state already holds.
            held = self._held(run.key)
            self._serial, self._generation = run.serial, min({*range(len(held) + 1)} - held)
            self._made.clear()
        call = kind, forms, *keywords
        self._made[call] += 1
        if (key := (call, self._made[call], self._generation)) not in self._objects:
            draws, made = run.draws, kind(*arguments, **keywords)
            if run.draws != draws or not _is_plain(run, made):
                run.withdraw(Assumption(Kind.FROZEN, cards))
            self._objects[key], self._generations[id(made)] = made, frozenset([self._generation])
            run.constants.token(made)
        if id(made := self._objects[key]) not in run.shared.objects:
            run.shared.adopt(f"a {kind.__name__}", made)
        return made

    def _held(self, part: object) -> frozenset[int]:
        """The generations within a key, a form or a constant."""
        if type(part) is Token:
            if id(part) not in self._generations:
                self._generations[id(part)] = self._held(part.value)
            return self._generations[id(part)]
        parts: Iterable[object]
        if isinstance(part, Coarse | Population):
            parts = () if isinstance(part.values, range) else part.values
        elif isinstance(part, tuple | frozenset):
            parts = part
        else:
            names = ("__self__",) if type(part) is MethodType else record_fields(part) or ()
            parts = [getattr(part, name) for name in names]
        return self._generations.get(id(part), frozenset()).union(*map(self._held, parts))
