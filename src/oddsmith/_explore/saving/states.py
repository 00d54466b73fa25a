"""Saves the state at which the rules have stopped, and brings a saved state back."""

from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, NoReturn

from oddsmith._explore.basics.constants import thaw
from oddsmith._explore.basics.signals import Unfreezable
from oddsmith._explore.basics.territory import is_engines, place
from oddsmith._explore.run import Run
from oddsmith._explore.saving import sets
from oddsmith._explore.saving.freezer import Freezer, Thawing
from oddsmith._explore.saving.layouts import Layout, Layouts
from oddsmith._explore.stand_ins.tally import Change, Tally, Terms, split, unknown

Key = tuple[Any, ...]
Opener = tuple[Any, ...] | Callable[[], list[Any]]


@dataclass(frozen=True)
class Effect:
    """What an edge does to the counters: each becomes `terms` times the old ones, plus a step."""

    source: Layout
    target: Layout
    terms: tuple[Terms | None, ...]
    steps: tuple[int | Fraction, ...]


class States:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.layouts = Layouts(run)
        self.freezer = Freezer(run)
        self.effects: list[Effect | None] = [None]
        self._known, self._moduli = self.layouts.known, run.policy.moduli

    def save(self, source: Layout) -> tuple[Layout, Key, int]:
        """The layout and key of the state in `run.frames`, and the effect of arriving there."""
        frames = self._run.frames
        numbers: int | tuple[int, ...]
        numbers, values = frames.pop() if len(frames) == 1 else self.layouts.flatten(frames)
        layout = self._known.get((numbers, *map(type, values))) or self.layouts.new(numbers, values)
        if layout.plain:
            return layout, values, layout.effects.get(source) or self._effect(source, layout)  # type: ignore[return-value]
        route: tuple[Any, ...] = (source,)
        change: Change
        key, moduli = [*values], self._moduli
        for index in layout.counters:
            value = key[index]
            if type(value) is Tally and type(value.offset) is int and not moduli:
                key[index], change = 0, (value.terms, value.offset)
            else:
                key[index], change = split(value, moduli.get(layout.variables[index]))
            route += (change,)
        if layout.frozen:
            freezer = self.freezer
            if layout.cells:
                freezer.cell_names = {id(key[index]): name for index, name in layout.cells}
            try:
                key = freezer.state(key, layout.objects, layout.idle)
            except (Unfreezable, RecursionError) as error:
                self._cannot_stop(layout, error)
            if freezer.counters:
                names, changes = zip(*freezer.counters)
                layout, route = self.layouts.holding(layout, names), route + changes
        return (
            layout,
            tuple(key),
            layout.effects.get(route) or self._effect(source, layout, *route[1:]),
        )

    def _effect(self, source: Layout, target: Layout, *changes: Change) -> int:
        terms, steps = tuple(c[0] for c in changes), tuple(c[1] for c in changes)
        name: Hashable = source if target.plain else (source, *changes)
        target.effects[name] = len(self.effects)
        self.effects.append(Effect(source, target, terms, steps))
        return target.effects[name]

    def _cannot_stop(self, layout: Layout, error: Exception) -> NoReturn:
        what = "something nested too deeply" if isinstance(error, RecursionError) else error
        spot = layout.sites[0].spot
        problem = f"States are not merged at {place(*spot[:2])}, because they hold {what}."
        self._run.programs.obstacles[problem] = None
        self._run.decline(spot, problem)

    def _with_tallies(self, layout: Layout, key: Key) -> list[Any]:
        values = [*key[: len(layout.variables)]]
        for number, index in enumerate(layout.counters):
            values[index] = unknown(number, len(layout.names), key[index], self._run)
        return values

    def rebuild(self, layout: Layout, key: Key) -> tuple[list[Any], Thawing]:
        """New objects for the values of a state."""
        values = self._with_tallies(layout, key)
        entries, counts = key[-2:] if layout.frozen else ((), ())
        held = range(len(layout.counters), len(layout.names))
        thawing = Thawing(self._run, entries, iter(counts), held)
        try:
            for index in layout.objects:
                values[index] = thaw(key[index], thawing)
            if thawing.late:
                sets.fill_late(thawing, key[len(values) : -2])
        except (Unfreezable, AttributeError):
            # Hashing an object that is still being rebuilt fails in this way.
            self._cannot_stop(
                layout, Unfreezable("objects that cannot be rebuilt without one another")
            )
        for index in layout.idle:
            values[index] = thaw(key[index], thawing)
        return values, thawing

    def opener(self, layout: Layout, key: Key) -> Opener:
        """What gives each run from a state its own values, or values that they can all share."""
        if not layout.frozen:
            return key if layout.plain else tuple(self._with_tallies(layout, key))
        values, thawing = self.rebuild(layout, key)
        classes, copies = thawing.sizes, _copies(layout, values, thawing)
        if copies is None:
            return lambda: self.rebuild(layout, key)[0]

        def open_state() -> list[Any]:
            for universe, sizes in classes:
                universe.begin(sizes)
            own = values.copy()
            for index, copy in copies:
                own[index] = copy()
            return own

        return open_state


@lru_cache(maxsize=256)
def _copier(kind: type) -> str | None:
    if kind in (list, dict, deque):
        return "copy"
    return "_fork" if is_engines(kind) and hasattr(kind, "_fork") else None


def _copies(
    layout: Layout, values: list[Any], thawing: Thawing
) -> list[tuple[int, Callable[[], Any]]] | None:
    """How to copy each mutable value, if none holds another. That is quicker than rebuilding."""
    made = thawing.made
    copies: list[tuple[int, Callable[[], Any]]] = []
    for index in layout.objects:
        value = values[index]
        if len(copies) < len(made) and value is made[len(copies)]:
            if method := _copier(type(value)):  # type: ignore[arg-type]
                copies.append((index, getattr(value, method)))
    return copies if len(copies) == len(made) and not thawing.tangled else None
