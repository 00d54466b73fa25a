"""Saves the state at which the rules have stopped, and brings a saved state back."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NoReturn

from oddsmith._explore import sets
from oddsmith._explore.constants import thaw
from oddsmith._explore.freezer import Freezer, Thawing
from oddsmith._explore.layouts import Layout, Layouts
from oddsmith._explore.run import Run
from oddsmith._explore.signals import Unfreezable
from oddsmith._explore.tally import Change, Terms, split, unknown
from oddsmith._explore.territory import place

Key = tuple[Any, ...]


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

    def save(self, source: Layout) -> tuple[Layout, Key, int]:
        """The layout and key of the state in `run.frames`, and the effect of arriving there."""
        frames = self._run.frames
        numbers: int | tuple[int, ...]
        numbers, values = frames[0] if len(frames) == 1 else self.layouts.flatten(frames)
        frames.clear()
        signature = numbers, *map(type, values)
        layout = self.layouts.known.get(signature) or self.layouts.new(numbers, values)
        if layout.plain:
            return layout, values, layout.effects.get(source) or self._effect(source, layout, ())  # type: ignore[return-value]
        key, changes, moduli = list(values), [], self._run.policy.moduli
        for index in layout.counters:
            modulus = moduli.get(layout.variables[index]) if moduli else None
            key[index], change = split(key[index], modulus)
            changes.append(change)
        frozen = self._frozen(layout, key) if layout.objects or layout.idle else tuple(key)
        if layout.objects and (held := self.freezer.counters):
            layout = self.layouts.holding(layout, tuple(name for name, _ in held))
            changes += [change for _, change in held]
        effect = layout.effects.get((source, *changes)) or self._effect(source, layout, changes)
        return layout, frozen, effect

    def _frozen(self, layout: Layout, key: list[Any]) -> Key:
        if layout.cells:
            self.freezer.cell_names = {id(key[index]): name for index, name in layout.cells}
        try:
            return self.freezer.state(key, layout.objects, layout.idle)
        except (Unfreezable, RecursionError) as error:
            self._cannot_stop(layout, error)

    def _effect(self, source: Layout, target: Layout, changes: Sequence[Change]) -> int:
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

    def rebuild(self, layout: Layout, key: Key) -> tuple[list[Any], Thawing]:
        """New objects for the values of a state."""
        size, frozen = len(layout.variables), bool(layout.objects or layout.idle)
        values = list(key[:size])
        count = len(layout.names)
        for number, index in enumerate(layout.counters):
            values[index] = unknown(number, count, key[index], self._run)
        entries, counts = key[-2:] if frozen else ((), ())
        thawing = Thawing(self._run, entries, iter(counts), range(len(layout.counters), count))
        try:
            for index in layout.objects:
                values[index] = thaw(key[index], thawing)
            if thawing.late:
                sets.fill_late(thawing, key[size:-2])
        except (Unfreezable, AttributeError):
            # Hashing an object that is still being rebuilt fails in this way.
            self._cannot_stop(
                layout, Unfreezable("objects that cannot be rebuilt without one another")
            )
        for index in layout.idle:
            values[index] = thaw(key[index], thawing)
        return values, thawing

    def opener(self, layout: Layout, key: Key) -> Callable[[], Sequence[Any]] | None:
        """What gives each run from a state its own values. None if the key itself will do."""
        if layout.plain:
            return None
        values, thawing = self.rebuild(layout, key)
        classes, copies = thawing.sizes, _copies(layout, values, thawing)
        if copies is None:
            return lambda: self.rebuild(layout, key)[0]

        def open_state() -> Sequence[Any]:
            for universe, sizes in classes:
                universe.begin(sizes)
            own = values.copy()
            for index, copy in copies:
                own[index] = copy()
            return own

        return open_state


def _copies(
    layout: Layout, values: list[Any], thawing: Thawing
) -> list[tuple[int, Callable[[], Any]]] | None:
    """How to copy each mutable value, if none holds another. That is quicker than rebuilding."""
    made = thawing.made
    copies: list[tuple[int, Callable[[], Any]]] = []
    for index in layout.objects:
        value = values[index]
        if len(copies) < len(made) and value is made[len(copies)]:
            kind = type(value)
            if kind in (list, dict, deque):
                copies.append((index, value.copy))
            elif kind.__module__.startswith(__package__) and hasattr(kind, "_fork"):
                copies.append((index, value._fork))
    return copies if len(copies) == len(made) and not thawing.tangled else None
