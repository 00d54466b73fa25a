"""A multiset of cards, from which they are drawn without replacement."""

import operator
from collections.abc import Sequence
from typing import cast

from oddsmith._machine.assumptions import Assumption
from oddsmith._machine.constants import Form, value_of
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import Decoder, Encoder
from oddsmith._machine.values.population import Population
from oddsmith._machine.values.symbol import Marks, Symbol, Universe
from oddsmith._machine.values.undecided import Origin
from oddsmith._rules.primitives import size


class Pack(Origin):
    """Equal constants are counted, and the symbols of one pool are counted by orbit."""

    __slots__ = ("counts", "distinct", "inner", "marks", "others", "size", "spent", "universe")

    def __init__(self) -> None:
        self.size = 0
        self.counts: dict[Form, int] = {}
        self.universe: Universe | None = None
        self.marks: list[int] = []
        self.others: list[object] = []
        """Cards that can change, or that hold symbols: each is a branch of its own."""
        self.inner: tuple[Origin, int] | None = None
        """Cards that were shuffled in undecided: where they come from, and how many."""
        self.distinct = False
        """Whether it is known to have been made with one of each card."""
        self.spent: Assumption | None = None
        """Set if some cards have been dealt without being counted, so that no more can be."""

    @classmethod
    def of_universe(cls, universe: Universe, copies: int) -> "Pack":
        pack = cls()
        pack._hold(universe, [copies] * len(universe.sizes))
        pack.size = len(universe.labels) * copies
        return pack

    @classmethod
    def of_population(cls, run: Run, population: Population, total: int) -> "Pack":
        """`total` cards in the population's proportions."""
        if universe := population.universe:
            return cls.of_universe(universe.present(run), total // len(universe.labels))
        run.script.expect(size(population.items), "A draw from this deck", "Use symbols for it.")
        pack, offer = cls(), population.offer
        weights = [1] * offer if isinstance(offer, int) else offer
        copies = total // sum(weights)
        forms = run.constants.forms(population.items) or ()
        pack.counts = {form: weight * copies for form, weight in zip(forms, weights)}
        pack.size, pack.distinct = total, total == size(population.values)
        return pack

    def _hold(self, universe: Universe, counts: Sequence[int]) -> None:
        self.universe, self.marks = universe, cast("list[int]", universe.marks(counts))

    def add(self, run: Run, card: object, count: int = 1) -> None:
        if not count:
            return
        self.size += count
        if type(card) is Symbol and self.universe in (None, card.universe):
            if not self.universe:
                self._hold(card.universe, [0] * len(card.universe.sizes))
            self.marks[card.orbit] += count
        elif forms := run.constants.forms((card,)):
            self.counts[forms[0]] = self.counts.get(forms[0], 0) + count
        else:
            self.others += [card] * count

    def draw(self, run: Run) -> object:
        counts, marks, universe = self.counts, self.marks, self.universe
        if self.spent:
            run.withdraw(self.spent)
        if self.inner:
            origin, count = self.inner
            if not run.script.branch((count, self.size - count)):
                self.size, self.inner = self.size - 1, (origin, count - 1) if count > 1 else None
                return origin.draw(run)
        index = None if self.inner else run.script.replayed(self.size)
        if index is None:
            weights = tuple(map(operator.mul, marks, universe.sizes)) if universe else ()
            if counts or self.others:
                weights = *weights, *counts.values(), *[1] * len(self.others)
            index = run.script.branch(weights)
        self.size -= 1
        if universe:
            if index < len(marks):
                symbol = universe.take(index)
                marks[index] -= 1
                return symbol
            index -= len(marks)
        if index >= len(counts):
            return self.others.pop(index - len(counts))
        form = list(counts)[index]
        counts[form] -= 1
        if not counts[form]:
            del counts[form]
        return value_of(form)

    def kinds(self) -> list[tuple[object, int]]:
        """The cards other than symbols, with their counts."""
        counted = [(value_of(form), count) for form, count in self.counts.items()]
        return counted + [(card, 1) for card in self.others]

    def samples(self) -> Sequence[object]:
        symbols = self.universe.symbols[:1] if self.universe else []
        inner = self.inner[0].samples() if self.inner else ()
        return [*symbols, *map(value_of, self.counts), *self.others, *inner]

    def cards(self) -> list[object]:
        """All of them, in no particular order."""
        groups = self.universe.members(cast("Marks", self.marks)) if self.universe else ()
        symbols = [(symbol, self.marks[symbol.orbit]) for group in groups for symbol in group]
        return [card for card, count in [*symbols, *self.kinds()] for _ in range(count)]

    def copy(self) -> "Pack":
        twin = Pack.__new__(Pack)
        twin.size, twin.counts, twin.others = self.size, self.counts.copy(), self.others.copy()
        twin.inner, twin.spent, twin.distinct = self.inner, self.spent, self.distinct
        twin.universe = universe = self.universe
        twin.marks = cast("list[int]", universe.marks(self.marks)) if universe else []
        return twin

    def encode(self, encoder: Encoder) -> Form:
        if form := encoder.known(self):
            return form
        inner = self.inner and (self.inner[0].encode(encoder), self.inner[1])
        return _decode, self.spent, inner, *self.contents(encoder)

    def contents(self, encoder: Encoder) -> tuple[Form, ...]:
        universe = self.universe
        return (
            frozenset(self.counts.items()) if self.counts else None,
            universe,
            universe.save(encoder, cast("Marks", self.marks)) if universe else None,
            *(encoder.forms(self.others) if self.others else ()),
        )

    def fill(
        self,
        decoder: Decoder,
        counts: frozenset[tuple[Form, int]] | None,
        universe: Universe | None,
        place: int,
        *others: Form,
    ) -> "Pack":
        """Give an empty pack the cards that `contents` described."""
        if counts:
            self.counts = dict(counts)
            self.size += sum(self.counts.values())
        if universe:
            self._hold(universe, cast("Sequence[int]", universe.restored[place]))
            self.size += sum(map(operator.mul, self.marks, universe.sizes))
        if others:
            self.others = decoder.values(others)
            self.size += len(others)
        return self


def _decode(
    decoder: Decoder, spent: Assumption | None, inner: tuple[Form, int] | None, *contents: Form
) -> Pack:
    pack = decoder.keep(Pack())
    pack.spent = spent
    if inner:
        pack.inner, pack.size = (cast("Origin", decoder.value(inner[0])), inner[1]), inner[1]
    return pack.fill(decoder, *contents)  # type: ignore[arg-type]
