"""What the rules draw from: values with weights, in the classes that the rules tell apart."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NoReturn, cast

from oddsmith._host.user_code import is_oddsmiths, place
from oddsmith._ir.instructions import Span
from oddsmith._machine.assumptions import Assumption, Kind
from oddsmith._machine.constants import Form, value_of
from oddsmith._machine.run import Run
from oddsmith._machine.script import FEWER_VALUES, Offer
from oddsmith._machine.values.abstract import Encoder
from oddsmith._machine.values.coarse import WIDE, Coarse
from oddsmith._machine.values.symbol import Universe
from oddsmith._machine.values.undecided import Origin
from oddsmith._model.report import interchangeable
from oddsmith._rules.primitives import size
from oddsmith._rules.symbols import Pool

_LEAST_SYMBOLS = 3
_MOST_LABELLED = 8
"""After this many populations have been told apart, new ones are no longer tried as symbols."""
_MOST_SPLITS = 24
_MOST_SPLIT_POPULATIONS = 4
"""Each split costs a new search. Past these limits, a draw's values are all told apart."""
_FEW_VALUES = 20
"""That so few are all told apart is not worth a note."""
_MOST_KEPT = 50_000


class Population(Origin):
    """Distinct real constants, as one line of the rules draws them."""

    def __init__(
        self, owner: "Populations", span: Span, values: Sequence[object], weights: Offer
    ) -> None:
        self.span, self.values, self.weights = span, values, weights
        self._owner = owner
        self.partition: list[Sequence[int]] | None = [range(size(values))]
        """The places of each class's members, or None if every value is its own class."""
        self.universe: Universe | None = None
        self.items: Sequence[object] = ()
        """For each class, the value that stands for it."""
        self.offer: Offer = weights
        self.branches = True

    def prepare(self, run: Run) -> None:
        """Apply the assumptions of the search that is starting."""
        values, weights, hold = self.values, self.weights, run.assumptions.hold
        self.universe, self.items, self.offer = None, values, weights
        if (subject := self.symmetric(run)) and not hold(Kind.UNCOMPARED, subject):
            self.universe = self._owner.universe(values, subject)
        elif self.partition and self._is_coarse(run):
            self.items = [self._item(run, places) for places in self.partition]
            self.offer = tuple(
                size(places) if isinstance(weights, int) else sum(weights[i] for i in places)
                for places in self.partition
            )
        self.branches = size(self.items) > 1

    def _is_coarse(self, run: Run) -> bool:
        """Once too many of a line's populations have been split, only the first keep classes."""
        earlier = self in self._owner.splits.get(self.span, ())
        return run.assumptions.hold(Kind.COARSE, None if earlier else self.span)

    def _item(self, run: Run, places: Sequence[int]) -> object:
        members = _chosen(self.values, places)
        if size(members) == 1:
            return members[0]
        return Coarse(_Class(self, places), members, True).intern(run)

    def symmetric(self, run: Run) -> Hashable:
        """If the values may yet be interchangeable, a key that only their set determines."""
        values, assumptions = self.values, run.assumptions
        whole = self.partition and len(self.partition) == 1 and isinstance(self.weights, int)
        if not whole or not _LEAST_SYMBOLS <= size(values) < 2**62:
            return None
        subject: Hashable
        if isinstance(values, range):
            subject = values if values.step > 0 else values[::-1]
        elif not {int, str}.issuperset(map(type, values)):
            return None
        else:
            subject, numbers = frozenset(values), cast("Sequence[int]", values)
            if str not in map(type, values) and max(numbers) - min(numbers) < len(numbers):
                subject = range(min(numbers), max(numbers) + 1)
        few = len(assumptions.withdrawn[Kind.SYMMETRY]) < _MOST_LABELLED
        return subject if few and assumptions.hold(Kind.SYMMETRY, subject) else None

    def draw(self, run: Run) -> object:
        if self.universe:
            return self.universe.draw(run)
        return self.items[run.script.branch(self.offer) if self.branches else 0]

    def samples(self) -> Sequence[object]:
        if self.universe:
            return self.universe.symbols[:1]
        return self.items[:1] if isinstance(self.items, range) else self.items

    def encode(self, encoder: Encoder) -> Form:
        return encoder.run.constants.token(self)

    def split(self, run: Run, old: Sequence[int], new: Sequence[Sequence[int]] | None) -> NoReturn:
        assert self.partition
        splits = self._owner.splits
        splits[self.span][self] = splits.setdefault(self.span, Counter())[self] + 1
        if splits[self.span].total() > _MOST_SPLITS:
            if size(self.values) <= WIDE:
                new = None
            elif new and type(new[0]) is not range and size(self.values) <= run.script.max_branches:
                # Only a cut into ranges is cheaper than taking every value in turn.
                self.partition, new = [old], None
        if len(splits[self.span]) > _MOST_SPLIT_POPULATIONS:
            del splits[self.span][self]
            # Values that are mostly apart already would go on being split, a pair to a search.
            for each in splits[self.span]:
                if each.partition and 2 * len(each.partition) > size(each.values):
                    each.partition = None
            run.withdraw(Assumption(Kind.COARSE, self.span))
        if new is None:
            run.script.expect(size(old), "This draw", FEWER_VALUES)
            new = [range(i, i + 1) for i in old] if len(self.partition) > 1 else []
        classes = sorted([*(c for c in self.partition if c is not old), *new], key=lambda c: c[0])
        classes = self._as_elsewhere(classes)
        self.partition = classes if 0 < len(classes) < size(self.values) else None
        if self.partition or size(self.values) <= _FEW_VALUES or is_oddsmiths(self.span.filename):
            run.withdraw()
        run.withdraw(note=f"{self} are all told apart, because of {run.here()}.")

    def _as_elsewhere(self, classes: list[Sequence[int]]) -> list[Sequence[int]]:
        """The finer classes of the same few values on another line, which often prove needed."""
        if not (classes and isinstance(self.values, range) and size(self.values) <= _FEW_VALUES):
            return classes
        for other in (each for counts in self._owner.splits.values() for each in counts):
            if isinstance(other.values, range) and other.values == self.values and other.partition:
                if all(any({*a} <= {*b} for b in classes) for a in other.partition):
                    return [*other.partition]
        return classes

    def __str__(self) -> str:
        return f"The {size(self.values):,} values drawn at {place(*self.span[:2])}"


class _Class:
    lasting = True

    def __init__(self, population: Population, places: Sequence[int]) -> None:
        self._population, self._places, self.span = population, places, population.span
        self.views: dict[Hashable, Coarse] = {}

    def split(self, run: Run, groups: Sequence[Sequence[int]] | None, compared: bool) -> NoReturn:
        population = self._population
        if compared and (subject := population.symmetric(run)):
            run.withdraw(Assumption(Kind.UNCOMPARED, subject))
        parts = groups and [cast("Sequence[int]", _chosen(self._places, each)) for each in groups]
        population.split(run, self._places, parts or None)


def _chosen(values: Sequence[object], places: Sequence[int]) -> Sequence[object]:
    if isinstance(places, range):
        return values[places.start : places.stop : places.step]
    return tuple(values[place] for place in places)


class Populations:
    """The populations and pools of one game. Their classes last from one search to the next."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.splits: dict[Span, Counter[Population]] = {}
        self.found: dict[Hashable, Universe] = {}
        """The populations that are assumed to be interchangeable."""
        self._prepared: dict[Hashable, Population] = {}
        self._known: dict[Hashable, Population] = {}
        self._pools: dict[int, tuple[Pool, Universe]] = {}
        self._made: dict[str, list[Pool]] = {}

    def restart(self) -> None:
        split = {population for counts in self.splits.values() for population in counts}
        self._known = {key: each for key, each in self._known.items() if each in split}
        self._prepared.clear()
        self.found.clear()

    def of(self, span: Span, values: range | tuple[Form, ...], weights: Offer | None) -> Population:
        """`values` are the forms of real constants, which may repeat."""
        population = self._prepared.get(key := (span, values, weights))
        if population is None:
            if len(self._prepared) > _MOST_KEPT:
                found = self.found.copy()
                self.restart()
                self.found = found
            population = self._known.get(key) or Population(self, span, *_grouped(values, weights))
            self._known[key] = self._prepared[key] = population
            population.prepare(self._run)
        return population

    def universe(self, labels: Sequence[object], subject: Hashable) -> Universe:
        if subject not in self.found:
            ordered = subject if isinstance(subject, range) else labels
            self.found[subject] = Universe(ordered, subject, declared=False)
        return self.found[subject]

    def of_pool(self, pool: Pool) -> Universe | None:
        """None if its symbols must be drawn as their labels."""
        run = self._run
        if id(pool) not in self._pools:
            self._pools[id(pool)] = pool, Universe(pool.labels, repr(pool), declared=True)
            run.constants.token(pool)
        universe = self._pools[id(pool)][1]
        return universe.present(run) if run.assumptions.hold(*universe.symmetry) else None

    def adopt(self, pool: Pool) -> Pool:
        """Take charge of a pool that the rules have just made."""
        alike = self._made.setdefault(repr(pool), [])
        # Reusing a pool that this state does not hold lets states with new pools merge.
        unused = (old for old in alike if self._pools[id(old)][1].serial != self._run.serial)
        chosen = next(unused, pool)
        alike += [pool] * (chosen is pool)
        self.of_pool(chosen)
        return chosen

    def symmetries(self) -> list[Universe]:
        """The populations that the last search found to be interchangeable, and drew from."""
        return [universe for universe in self.found.values() if len(universe.symbols) > 1]

    def notes(self) -> list[str]:
        """Sentences on the values that the last search did not tell apart."""
        found = [interchangeable(universe.labels) for universe in self.symmetries()]
        coarse = {
            each.span[:2]: f"{each} are read only as {size(each.items)} kinds."
            for each in reversed(self._prepared.values())
            if 1 < size(each.items) < size(each.values) and not is_oddsmiths(each.span.filename)
        }
        return [*found, *reversed(coarse.values())]

    def renamed(self) -> Sequence[Hashable]:
        """The labels of the one symmetry, if there is no other merging and no histogram of them."""
        found = self.symmetries()
        alone = len(found) == len(self.notes()) == 1 and not self._pools
        return found[0].labels if alone and not found[0].has_histograms else ()

    def has_symbols(self) -> bool:
        return bool(self._pools or self.found)


def _grouped(forms: Sequence[Form], weights: Offer | None) -> tuple[Sequence[object], Offer]:
    """The distinct values that have any weight, and their weights, or their number if equal."""
    if isinstance(forms, range) and weights is None:
        return forms, size(forms)
    totals = Counter(forms)
    if isinstance(weights, tuple):
        totals = Counter()
        for form, weight in zip(forms, weights):
            totals[form] += weight
        totals = +totals
    equal = len(set(totals.values())) == 1
    return tuple(map(value_of, totals)), len(totals) if equal else tuple(totals.values())
