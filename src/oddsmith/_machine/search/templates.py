"""Branches worked out once for all the states that differ only in the sizes of their classes.

With 40 pairs unseen the rules do just what they do with 39; only the chances and the next sizes
differ. So such a state is run again with its sizes on a `Tape`. Any other sizes that pass its tests
would take the same course, and the tape gives their branches without running the rules. The rules
never hold a `Size`: asking for a length is a test that only this very length passes.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from oddsmith._machine.frames import STOP
from oddsmith._machine.script import CHANCE, Edge, Fork
from oddsmith._machine.search.runner import Runner, Start
from oddsmith._machine.search.tape import Tape, picker
from oddsmith._machine.states.schemas import Schema
from oddsmith._machine.states.store import Key

PATIENCE = 4
"""How many states of a shape are run before one is taped. Each tape doubles this."""

_MOST_BRANCHES = 300
_MOST_SHAPES = 50_000
_FREE_EDGES, _BRANCHES_AN_EDGE = 5_000, 50
"""A taped edge is costly and may never be used, so there are only so many."""

Find = Callable[[Schema, Key], int]
"""The node of a state."""


class Template:
    def __init__(
        self, tape: Tape, edges: Sequence[tuple[Schema | int, Key, int, int, int]]
    ) -> None:
        """Each edge leads to a schema and a key, or else to a terminal's node."""
        self._edges = []
        for target, key, numerator, denominator, effect in edges:
            encoded = isinstance(target, Schema) and target.encoded
            sizes = picker([*map(tape.place, sizes_in(key))]) if encoded else None
            chance = tape.place(numerator), tape.place(denominator)
            self._edges.append((target, key[:-1] if sizes else key, sizes, *chance, effect))
        self._play = tape.player()

    def edges(self, sizes: Sequence[int], find: Find) -> list[Edge] | None:
        """The edges of the state with these sizes, or None if it would take another course."""
        values = self._play(sizes)
        if values is None:
            return None
        edges: list[Edge] = []
        for target, key, next_sizes, numerator, denominator, effect in self._edges:
            if isinstance(target, Schema):
                target = find(target, (*key, next_sizes(values)) if next_sizes else key)
            edges.append((target, values[numerator], values[denominator], effect))
        return edges


@dataclass(slots=True)
class Shape:
    """The states that are the same but for their sizes."""

    patience: int
    misses: int = 0
    templates: list[Template] = field(default_factory=list)

    def fork(self, sizes: Sequence[int], find: Find) -> Fork | None:
        for template in self.templates:
            if edges := template.edges(sizes, find):
                if template is not self.templates[0]:  # The next state is likely to fit it too.
                    self.templates.sort(key=lambda other: other is not template)
                return Fork(edges)
        return None


class Templates:
    def __init__(self, runner: Runner, ending: Callable[[object, Start], int]) -> None:
        """`ending` gives the node for a result."""
        self._runner = runner
        self._ending = ending
        self._shapes: dict[Hashable, Shape] = {}
        self._taped_edges = 0

    def shape(self, schema: Schema, key: Key, leaving: bool) -> Shape | None:
        """None for a state with no sizes, or whose result may be worked out from tallies."""
        if not schema.encoded or not key[-1] or schema.final:
            return None
        name = schema, key[:-1], leaving
        shape = self._shapes.get(name)
        if shape is None:
            if len(self._shapes) > _MOST_SHAPES:
                self._shapes.clear()
            shape = self._shapes[name] = Shape(PATIENCE)
        return shape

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
        template = self._taped(start) if fork.information_set == CHANCE else None
        if template and template.edges(sizes_in(start.key), _known) == fork.edges:
            shape.templates.append(template)

    def _taped(self, start: Start) -> Template:
        runner, run, tape = self._runner, self._runner.run, Tape(sizes_in(start.key))
        key = (*start.key[:-1], tape.inputs)
        start = replace(start, key=key, opener=runner.store.opener(start.schema, key))
        edges = []
        for result in runner.branches(start):
            target: Schema | int
            if result is STOP:
                target, key, effect = runner.store.save(start.schema)
            else:
                target, key, effect = self._ending(result, start), (), 0
            edges.append((target, key, *run.script.reached()[1:], effect))
        return Template(tape, edges)


def sizes_in(key: Key) -> tuple[int, ...]:
    return cast("tuple[int, ...]", key[-1])


def _known(schema: Schema, key: Key) -> int:
    return schema.nodes.get(key, -1)
