"""How the values saved at a stop are divided: kept as they are, frozen, or left out as tallies."""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from oddsmith._errors import LimitError
from oddsmith._explore.basics.territory import LOOPS
from oddsmith._explore.drawing.chance import ExactChance
from oddsmith._explore.playing.policy import Variable
from oddsmith._explore.run import Frame, Run
from oddsmith._explore.stand_ins.tally import EXACT, KINDS, Tally
from oddsmith._lower.program import Site
from oddsmith._model.clocks import Place

MAX_DEPTH = 150
"""Calls in progress at one stop."""
MAX_STACKS = 2_000
"""Different chains of calls, once they are deep."""

_PLAIN = frozenset({int, bool, str, bytes, Fraction, type(None), ExactChance})
_COUNTER, _OBJECT, _ITERATOR, _IDLE = "counter", "object", "iterator", "idle"


@dataclass(eq=False)
class Layout:
    """The states that stop at the same sites with values of the same sorts."""

    sites: tuple[Site, ...]
    """Innermost first."""
    variables: tuple[Variable, ...]
    counters: tuple[int, ...]
    objects: tuple[int, ...]
    """In the order of freezing: iterators last, when it is known who else holds their lists."""
    idle: tuple[int, ...]
    place: Place
    held: tuple[Variable, ...] = ()
    """Further counters, which attributes and cells among the objects hold."""
    nodes: dict[Hashable, int] = field(default_factory=dict, init=False)
    effects: dict[Hashable, int] = field(default_factory=dict, init=False)
    """The number of each effect that leads here."""
    forms: list[tuple[int, ...]] = field(default_factory=list, init=False)
    """The combinations of counters that results read from here."""

    def __post_init__(self) -> None:
        self.frozen = bool(self.objects or self.idle)
        self.plain = not self.counters and not self.frozen
        self.final = all(site.final for site in self.sites)
        self.names = tuple(self.variables[place] for place in self.counters) + self.held
        shared = {(site.program.spot, name) for site in self.sites for name in site.program.cells}
        self.cells = [(i, slot[1]) for i, slot in enumerate(self.variables) if slot in shared]
        spots = (site.spot for site in self.sites)
        self.line = next((spot[:2] for spot in spots if spot[1] and spot[0] != LOOPS), None)

    def frames(self, values: Sequence[Any]) -> list[Frame]:
        """The values, shared out among the sites."""
        frames: list[Frame] = []
        start = 0
        for site in self.sites:
            end = start + len(site.names) + len(site.program.cells)
            frames.append((site.number, values[start:end]))
            start = end
        return frames


class Layouts:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.known: dict[tuple[Any, ...], Layout] = {}
        """By the sites' numbers and the values' types."""
        self.all: dict[tuple[Any, ...], Layout] = {}

    def flatten(self, frames: list[Frame]) -> tuple[tuple[int, ...], tuple[Any, ...]]:
        """The numbers and the values of several frames, which are used up."""
        without_tails = self._run.programs.recursive and self._run.policy.tails
        numbers, values = zip(*(self._without_tails(frames) if without_tails else frames))
        frames.clear()
        return numbers, tuple(itertools.chain(*values))

    def _without_tails(self, frames: list[Frame]) -> list[Frame]:
        """Replace each run of frames that will only add to the result by what they will add."""
        run, kept = self._run, frames[:1]
        for number, values in frames[1:]:
            site = run.sites[number]
            if site.tail and not site.tail.summed:
                continue
            if site.tail and site.tail.periodic and [n for n, _ in kept[1:][-2:]] == [number] * 2:
                kept.pop()
                continue
            amount = values[0] if site is run.adding else _amount(site, values)
            if amount is None:
                kept.append((number, values))
            elif kept[-1][0] == run.adding.number:
                kept[-1] = run.adding.number, (amount + kept[-1][1][0],)
            else:
                kept.append((run.adding.number, (amount,)))
        return kept

    def new(self, numbers: int | tuple[int, ...], values: Sequence[Any]) -> Layout:
        run = self._run
        sites = tuple(run.sites[n] for n in ((numbers,) if isinstance(numbers, int) else numbers))
        if len(sites) > MAX_DEPTH or (len(sites) > 10 and len(self.all) > MAX_STACKS):
            run.refuse(
                LimitError,
                f"{sites[0].program.name} is {len(sites)} calls deep and still going. Recursion is "
                "merged only where the result is returned as it is or added to, as in "
                "`return 6 + explode(rng)`. Write it as a loop, or use simulate.",
            )
        slots = [(s, name) for s in sites for name in (*s.names, *s.program.cells)]
        sorts = tuple(self._sort(*slot, value) for slot, value in zip(slots, values))
        if (sites, sorts) not in self.all:
            where = {
                sort: tuple(i for i, s in enumerate(sorts) if s == sort) for sort in set(sorts)
            }
            self.all[sites, sorts] = Layout(
                sites,
                tuple((site.program.spot, name) for site, name in slots),
                where.get(_COUNTER, ()),
                where.get(_OBJECT, ()) + where.get(_ITERATOR, ()),
                where.get(_IDLE, ()),
                self._place(sites),
            )
        layout = self.known[numbers, *map(type, values)] = self.all[sites, sorts]
        return layout

    def holding(self, layout: Layout, held: tuple[Variable, ...]) -> Layout:
        if (layout, held) not in self.all:
            self.all[layout, held] = replace(layout, held=held)
        return self.all[layout, held]

    def _sort(self, site: Site, name: str, value: Any) -> object:
        run, kind = self._run, type(value)
        if name in site.program.cells:
            return _IDLE if name in site.idle_cells else _OBJECT
        counter = site.program.spot, name
        allowed = run.policy.tallies and counter not in run.policy.read
        if kind is Tally and not allowed:
            run.keep_in_state(value, "")
        if allowed and (kind is Tally or (kind in KINDS and name in site.program.growing)):
            return _COUNTER
        if kind in _PLAIN:
            return kind
        return _ITERATOR if issubclass(kind, Iterator) else _OBJECT

    def _place(self, sites: tuple[Site, ...]) -> Place:
        run, policy = self._run, self._run.policy
        programs = [site.program for site in sites if site.program.spot[1]]
        if not run.programs.recursive and len(set(programs)) < len(programs):
            run.programs.mark_recursive(next(p for p in programs if programs.count(p) > 1))
            run.retry()
        path: tuple[int | None, ...] = ()
        cyclic = False
        for site in reversed(sites):
            if cyclic and site.clocks:
                run.decline(site.clocks[0])
            if site.clocks and not policy.timed:
                policy.timed = True
                run.retry()
            if not cyclic and site.path:
                path, cyclic = (*path, site.program.sites[0].number, *site.path), site.cyclic
        return Place(path if policy.timed else ())


def _amount(site: Site, values: Sequence[Any]) -> Any:
    """What the frame will add to its call's result, if that is all it does; otherwise None."""
    if site.tail is None or site.tail.periodic:
        return None
    variables = dict(zip(site.names, values))
    terms = [(variables[name], times) for name, times in site.tail.multiples.items()]
    if not all(type(value) is Tally or type(value) in EXACT for value, _ in terms):
        return None
    return sum((value * times for value, times in terms), site.tail.offset)
