"""Branches worked out once for all the states that differ only in their whole numbers.

Those numbers are the int variables and the sizes of the orbits. With 40 pairs unseen the rules do
just what they do with 39; only the chances and the next numbers differ. So such a state is run
again with its numbers on a `Tape`. Any other numbers that pass its tests would take the same
course, and the tape gives their branches without running the rules. A number that has to be made
real adds a test that only this very number passes.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

from oddsmith._machine.frames import STOP
from oddsmith._machine.script import CHANCE, Edge, Fork
from oddsmith._machine.search.runner import Runner, Start
from oddsmith._machine.states.schemas import Schema
from oddsmith._machine.states.store import Key
from oddsmith._machine.values.tape import Size, Tape, Taped, picker

PATIENCE = 4
"""How many states of a shape are run before one is taped. Each tape doubles this."""

_MOST_BRANCHES = 300
_MOST_SHAPES = 50_000
_MOST_MISSES = 500
"""A schema's states are no longer matched once this many more have missed than have fitted."""
_FREE_EDGES, _BRANCHES_AN_EDGE = 5_000, 50
"""A taped edge is costly and may never be used, so there are only so many."""

Find = Callable[[Schema, Key], int]
"""The node of a state."""


class TapedEdge(NamedTuple):
    target: Schema | int
    """A terminal's node, if it is not a schema."""
    key: Sequence[object]
    numerator: int
    denominator: int
    effect: int


class Template:
    def __init__(self, tape: Tape, edges: Sequence[TapedEdge]) -> None:
        self._edges = []
        for target, key, numerator, denominator, effect in edges:
            encoded = isinstance(target, Schema) and target.encoded
            sizes = picker([*map(tape.place, cast("tuple[int]", key[-1]))]) if encoded else None
            parts = [
                tape.place(p) if type(p) is Size else tape.keep(p)
                for p in key[: len(key) - encoded]
            ]
            chance = tape.place(numerator), tape.place(denominator)
            self._edges.append((target, picker(parts), sizes, *chance, effect))
        self._play = tape.player()

    def edges(self, numbers: Sequence[int], find: Find) -> list[Edge] | None:
        """The edges of the state with these numbers, or None if it would take another course."""
        values = self._play(numbers)
        if values is None:
            return None
        edges: list[Edge] = []
        for target, parts, sizes, numerator, denominator, effect in self._edges:
            if isinstance(target, Schema):
                target = find(target, (*parts(values), sizes(values)) if sizes else parts(values))
            edges.append((target, values[numerator], values[denominator], effect))
        return edges


@dataclass(slots=True)
class Shape:
    """The states that are the same but for their numbers."""

    patience: int
    misses: int = 0
    templates: list[Template] = field(default_factory=list)


class Templates:
    def __init__(self, runner: Runner, ending: Callable[[object, Start], int]) -> None:
        """`ending` gives the node for a result."""
        self._runner = runner
        self._ending = ending
        self._shapes: dict[Hashable, Shape] = {}
        self._credit: dict[Schema, int] = {}
        self._taped_edges = 0

    def shape(self, schema: Schema, key: Key, leaving: bool) -> Shape | None:
        """None for a state with no numbers, or whose result may be worked out from tallies."""
        sized = schema.encoded and key[-1]
        if schema.final and schema.names:
            return None
        if not sized and (not schema.numbers or self._credit.setdefault(schema, _MOST_MISSES) < 0):
            return None
        parts = [*key[: len(key) - schema.encoded]]
        for place in schema.numbers:
            parts[place] = 0
        name = schema, leaving, *parts
        shape = self._shapes.get(name)
        if shape is None:
            if len(self._shapes) > _MOST_SHAPES:
                self._shapes.clear()
            shape = self._shapes[name] = Shape(PATIENCE)
        return shape

    def fork(self, shape: Shape, schema: Schema, key: Key, find: Find) -> Fork | None:
        numbers = _numbers(schema, key) if shape.templates else ()
        for template in shape.templates:
            if edges := template.edges(numbers, find):
                if template is not shape.templates[0]:  # The next state is likely to fit it too.
                    shape.templates.sort(key=lambda other: other is not template)
                self._credit[schema] = self._credit.get(schema, 0) + 1
                return Fork(edges)
        self._credit[schema] = self._credit.get(schema, 0) - 1
        return None

    def learn(self, shape: Shape, start: Start, fork: Fork, branches: int) -> None:
        """Note a state that no template fitted, and that led to `fork`, with `branches` in all."""
        shape.misses += 1
        if shape.misses < shape.patience or len(fork.edges) > _MOST_BRANCHES:
            return
        if self._taped_edges > _FREE_EDGES + branches // _BRANCHES_AN_EDGE:
            return
        self._taped_edges += len(fork.edges)
        shape.misses, shape.patience = 0, 2 * shape.patience
        # A player's choice is not taped, nor is the start of a clock: the edges then differ.
        template = self._taped(start, len(fork.edges)) if fork.information_set == CHANCE else None
        if template and template.edges(_numbers(start.schema, start.key), _known) == fork.edges:
            shape.templates.append(template)

    def _taped(self, start: Start, count: int) -> Template | None:
        """None if there prove to be more than `count` edges."""
        runner, schema = self._runner, start.schema
        tape, key = Tape(_numbers(schema, start.key)), [*start.key]
        for place, size in zip(schema.numbers, tape.inputs):
            key[place] = Taped(size)
        if schema.encoded:
            key[-1] = tape.inputs[len(schema.numbers) :]
        start = replace(start, key=tuple(key), opener=runner.store.opener(schema, tuple(key)))
        edges: list[TapedEdge] = []
        for result in runner.branches(start):
            if len(edges) == count:
                runner.run.frames.clear()
                return None
            target, saved, effect = (
                self._saved(schema) if result is STOP else (self._ending(result, start), [], 0)
            )
            edges.append(TapedEdge(target, saved, *runner.run.script.reached()[1:], effect))
        return Template(tape, edges)

    def _saved(self, source: Schema) -> tuple[Schema | int, Sequence[object], int]:
        """Save a state, and put the taped numbers that its variables hold back into its key."""
        frames, store = self._runner.run.frames, self._runner.store
        held = [value for _, values in frames for value in values]
        frames[:] = [(point, tuple(map(_untaped, values))) for point, values in frames]
        schema, key, effect = store.save(source)
        parts, aligned = (
            [*cast("Sequence[object]", key)],
            len(held) == len(schema.variables) and not store.tails,
        )
        for place, value in enumerate(held):
            if type(value) is Taped and aligned and place in schema.numbers:
                parts[place] = value.size
            elif type(value) is Taped:
                value.encode(store.walk)
        return schema, parts, effect


def _untaped(value: object) -> object:
    return value.size.tape.values[value.size.place] if type(value) is Taped else value


def _numbers(schema: Schema, key: Key) -> Sequence[int]:
    sizes = cast("tuple[int, ...]", key[-1]) if schema.encoded else ()
    return cast("Sequence[int]", [*map(key.__getitem__, schema.numbers), *sizes])


def _known(schema: Schema, key: Key) -> int:
    return schema.nodes.get(key, -1)
