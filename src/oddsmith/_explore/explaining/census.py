"""Describes states in the game's own words."""

import contextlib
import itertools
import reprlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from oddsmith._explore.basics.constants import overrides
from oddsmith._explore.basics.signals import Signal
from oddsmith._explore.basics.territory import place
from oddsmith._explore.drawing.chance import ExactChance
from oddsmith._explore.playing.policy import Variable, shown
from oddsmith._explore.saving.layouts import Layout
from oddsmith._explore.saving.states import Key
from oddsmith._explore.stand_ins.tally import Tally
from oddsmith._explore.stand_ins.universe import Universe
from oddsmith._explore.visiting.explorer import Explorer

_SAMPLE = 100_000
_UNINTERESTING = (ExactChance, FunctionType, MethodType, ModuleType, type, object)

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = _brief.maxset = _brief.maxdict = _brief.maxdeque = 12
_brief.maxother = _brief.maxstring = 80


def brief(value: Any) -> str:
    """A short text for any value, even one whose `repr` fails."""
    if type(value) is Tally:
        return "<a tally>"
    if type(value) is int and value.bit_length() > 4_000:
        return f"<a number of {value.bit_length():,} bits>"
    with contextlib.suppress(Exception, Signal):
        plain = not overrides(value, "__repr__") and hasattr(value, "__dict__")
        if plain:
            fields = ", ".join(
                f"{name}={brief(v) if type(v) is Tally else _brief.repr(v)}"
                for name, v in vars(value).items()
            )
            return f"{type(value).__name__}({fields})"
        return _brief.repr(value)
    return f"<a {type(value).__name__}>"


def variables_text(variables: Iterable[tuple[str, Any]]) -> str:
    return ", ".join(
        f"{shown(name)}={brief(value)}"
        for name, value in variables
        if shown(name).isidentifier() and type(value) not in _UNINTERESTING
    )


class Census:
    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self._layouts = list(explorer.runner.states.layouts.all.values())

    def describe(self, node: int) -> str:
        nodes = self._explorer.nodes
        heads = (head for (head, _), entry in self._explorer.entries.items() if entry == node)
        node = next(heads, node) if nodes.layout[node] is None else node
        while nodes.layout[node] is None:
            node = nodes.parent[node]
        layout = nodes.layout[node]
        if not layout.line:
            return "the start of the game"
        values, _ = self._explorer.runner.states.rebuild(layout, nodes.key[node])
        names = [name for _, name in layout.variables]
        held = variables_text(
            (n, _content(v)) for n, v in zip(names, values) if type(v) is not Tally
        )
        return place(*layout.line) + (f" with {held}" if held else "")

    def states(self) -> int:
        """Not counting those in which the play is over and its result is being worked out."""
        return sum(len(layout.nodes) for layout in self._layouts if not layout.final)

    def variables(self, most: int | None = None) -> dict[str, int]:
        """How many values each variable of the state takes, in up to `most` states of a layout."""
        values: dict[str, set[Any]] = defaultdict(set)
        for layout in self._layouts:
            keys: list[Any] = list(itertools.islice(reversed(layout.nodes), most))
            if layout.objects:
                keys = [_with_histograms(key) if key[-1] else key for key in keys]
            for index, variable in enumerate(layout.variables):
                column = {key[index] for key in keys}
                tally = (
                    index in layout.counters and variable not in self._explorer.run.policy.moduli
                )
                if (name := self._name(variable)) and not tally and index not in layout.idle:
                    if not all(type(value) is ExactChance for value in column):
                        values[name] |= column
        return {name: len(seen) for name, seen in sorted(values.items(), key=lambda v: -len(v[1]))}

    def growth(self) -> str:
        """A sentence on which variables make the game large."""
        counts = [(name, count) for name, count in self.variables(_SAMPLE).items() if count > 1]
        if not counts:
            return ""
        listed = ", ".join(f"{name} ({count:,}+ values)" for name, count in counts[:4])
        text = f"What grows: {listed}."
        if counts[0][0] in self._growing_floats():
            text += (
                f" {counts[0][0]} is a float, and float sums round, so it cannot be a tally: "
                "count in whole numbers or in Fractions."
            )
        return text

    def _growing_floats(self) -> Iterator[str]:
        for layout in self._layouts:
            growing = {name for site in layout.sites for name in site.program.growing}
            for key in itertools.islice(reversed(layout.nodes), 1):
                for form, (_, name) in zip(key, layout.variables):  # type: ignore[call-overload]
                    if name in growing and type(form) is tuple and form[-1] is float:
                        yield shown(name)

    def clocks(self) -> list[str]:
        spots = {spot for layout in self._layouts for site in layout.sites for spot in site.clocks}
        lines = dict.fromkeys(spot[:2] for spot in sorted(spots))
        return [f"the loop at {place(*line)}" for line in lines if self._is_users(line[0])]

    def dropped(self) -> list[str]:
        """Variables that no state at a loop's head holds."""
        heads = [layout for layout in self._layouts if not layout.final]
        kept = {self._name(variable) for layout in heads for variable in layout.variables}
        names = {self._name(variable) for layout in heads for variable in _dropped(layout)}
        return sorted(name for name in names - kept if name.strip("_") and " at line " not in name)

    def _is_users(self, filename: str) -> bool:
        return self._explorer.run.programs.territory.owns(filename)

    def _name(self, variable: Variable) -> str:
        (filename, *_), name = variable
        if self._is_users(filename):
            return shown(name)
        return "the items being drawn" if shown(name).startswith("the comprehension") else ""


def _with_histograms(key: Key) -> Key:
    """A key in which each mention of a bag is followed by how many symbols have each mark."""
    counts, pools = iter(key[-1]), {}
    for entry in key[-2]:
        pools[entry[0].universe] = entry[0].read(entry, counts)

    def filled(form: Any) -> Any:
        if type(form) is not tuple:
            return form
        parts = [*map(filled, form)]
        for universe, number in itertools.pairwise(form):
            if type(universe) is Universe and number is not None:
                sizes, bags = pools[universe]
                histogram: Counter[Any] = Counter()
                for mark, size in zip(bags[number], sizes):
                    histogram[mark] += size
                parts.append(frozenset(histogram.items()))
        return tuple(parts)

    return tuple(map(filled, key[:-2]))


def _dropped(layout: Layout) -> Iterator[Variable]:
    return ((site.program.spot, name) for site in layout.sites for name in site.dropped)


def _content(value: Any) -> Any:
    if type(value) is CellType:
        with contextlib.suppress(ValueError):
            return value.cell_contents
        return object()
    return value
