"""Saves the state at which a play has stopped, and opens a saved state for each run from it."""

import itertools
from collections.abc import Callable, Sequence
from typing import NoReturn, cast

from oddsmith._frozen import frozen
from oddsmith._host.user_code import place
from oddsmith._machine.assumptions import Assumption, Kind, Variable
from oddsmith._machine.constants import Form
from oddsmith._machine.execution.driver import without_tails
from oddsmith._machine.frames import Point
from oddsmith._machine.run import Exact, Run, Terms
from oddsmith._machine.signals import Undetermined, Unencodable
from oddsmith._machine.states.encoder import Walk
from oddsmith._machine.states.floors import Follower, Raised, raised
from oddsmith._machine.states.objects import handler
from oddsmith._machine.states.schemas import Schema, Schemas
from oddsmith._machine.values.abstract import Decoder
from oddsmith._machine.values.symbol import Universe
from oddsmith._machine.values.tally import Change, Tally, split, unknown
from oddsmith._machine.values.undecided import known

Key = tuple[Form, ...]
"""A form for each variable. If any is an object's, the histograms follow, and then their sizes."""
Opener = tuple[object, ...] | Callable[[], Sequence[object]]


@frozen
class Effect:
    """What an edge does to the counters: each becomes `terms` times the old ones, plus a step."""

    source: Schema
    target: Schema
    terms: tuple[Terms | None, ...]
    steps: tuple[Exact, ...]


class Store:
    def __init__(self, run: Run, added_to: frozenset[str]) -> None:
        self._run = run
        self.walk = Walk(run, added_to, handler)
        self.schemas = Schemas(run, self.walk)
        self.effects: list[Effect | None] = [None]
        self.copied = 0
        """How many objects have been rebuilt."""
        self._known, self._moduli = self.schemas.known, run.assumptions.moduli
        assumptions = run.assumptions
        if Kind.TALLY in assumptions.never:
            assumptions.floors.clear()
        self._floors = assumptions.floors
        self.tails = bool(assumptions.withdrawn[Kind.SHALLOW]) and assumptions.hold(Kind.TAIL)

    def save(self, source: Schema) -> tuple[Schema, Key, int]:
        """The schema and key of the state in `run.frames`, and the effect of arriving there."""
        frames = self._run.frames
        where: Point | tuple[Point, ...]
        where, values = frames.pop() if len(frames) == 1 else self._flattened()
        above = None
        if self._floors:
            values, above = self._raised(where, values)
        schema = self._known.get((where, *map(type, values))) or self.schemas.new(where, values)
        if schema.undecided:
            values = tuple(map(known, values))
            schema = self._known.get((where, *map(type, values))) or self.schemas.new(where, values)
        if schema.plain:
            effect = schema.effects.get(source) or self._effect(source, source, schema)
            return schema, cast("Key", values), effect
        route: tuple[Schema | Change, ...] = (source,)
        change: Change
        parts = [*values]
        for index in schema.counters:
            value = parts[index]
            if above and index in above:
                parts[index], change = above[index]
            elif type(value) is Tally and type(value.offset) is int and not self._moduli:
                parts[index], change = 0, (value.terms, value.offset)
            else:
                parts[index], change = split(self._run, schema.variables[index], value)
            route += (change,)
        if schema.encoded:
            try:
                key = self.walk.state(parts, schema.objects, schema.idle)
            except (Unencodable, RecursionError) as error:
                self._cannot_stop(schema, error)
            if self.walk.counters:
                names, changes = zip(*self.walk.counters)
                schema, route = self.schemas.holding(schema, names), route + changes
        else:
            key = tuple(parts)
        return (
            schema,
            key,
            schema.effects.get(route) or self._effect(route, source, schema, *route[1:]),
        )

    def _raised(
        self, where: Point | tuple[Point, ...], values: Sequence[object]
    ) -> tuple[tuple[object, ...], Raised]:
        """The values, with tallies for the counters that have reached their floor; and those."""
        points = where if isinstance(where, tuple) else (where,)
        variables = [Variable(p.function, name) for p in points for name in p.registers]
        above = raised(self._run, variables, values := [*map(known, values)])
        return tuple(Tally((), 0) if i in above else each for i, each in enumerate(values)), above

    def _flattened(self) -> tuple[tuple[Point, ...], tuple[object, ...]]:
        frames = self._run.frames
        points, values = zip(*(without_tails(self._run, frames) if self.tails else frames))
        frames.clear()
        return points, tuple(itertools.chain(*values))

    def _effect(self, name: Form, source: Schema, target: Schema, *changes: object) -> int:
        terms, steps = zip(*cast("tuple[Change, ...]", changes)) if changes else ((), ())
        target.effects[name] = len(self.effects)
        self.effects.append(Effect(source, target, terms, steps))
        return target.effects[name]

    def _cannot_stop(self, schema: Schema, error: Exception) -> NoReturn:
        if not schema.points:
            raise error
        what = "something nested too deeply" if isinstance(error, RecursionError) else error
        if schema.line and not schema.points[0].pause:
            problem = f"States are not merged at {place(*schema.line)}, because they hold {what}."
            self._run.assumptions.obstacles[problem] = None
        self._run.withdraw(Assumption(Kind.MERGE, schema.points[0].subject))

    def with_tallies(self, schema: Schema, key: Key) -> list[object]:
        values: list[object] = [*key[: len(schema.variables)]]
        for number, index in enumerate(schema.counters):
            if type(phase := key[index]) is Follower:
                number, phase = schema.counters.index(phase.leader), phase.phase
            values[index] = unknown(number, len(schema.names), phase)
        return values

    def rebuild(self, schema: Schema, key: Key) -> tuple[list[object], Decoder]:
        """New objects for the values of a state."""
        run, values = self._run, self.with_tallies(schema, key)
        decoder = Decoder(run, range(len(schema.counters), len(schema.names)))
        if schema.encoded:
            sizes = iter(cast("tuple[int, ...]", key[-1]))
            for universe, *entry in cast("list[tuple[Universe, int]]", key[-2]):
                universe.restore(run, sizes, *entry)
            for index, _, _ in schema.objects:
                values[index] = decoder.value(key[index])
            for index in schema.idle:
                values[index] = decoder.value(key[index])
            self.copied += len(decoder.made)
        return values, decoder

    def opener(self, schema: Schema, key: Key) -> Opener:
        """What gives each run from a state its own values, or values that they can all share."""
        if not schema.encoded:
            return key if schema.plain else tuple(self.with_tallies(schema, key))
        run = self._run
        run.begin()
        sealed, run.script.sealed, steps, run.script.steps = (
            run.script.sealed,
            True,
            run.script.steps,
            [],
        )
        try:
            values, decoder = self.rebuild(schema, key)
        except (Unencodable, AttributeError, Undetermined):
            # Hashing an object that is still being rebuilt fails in these ways.
            self._cannot_stop(
                schema, Unencodable("objects that cannot be rebuilt without one another")
            )
        finally:
            run.script.sealed, run.script.steps = sealed, steps
        copiers = decoder.copiers
        copies = [
            (i, copiers.pop(id(values[i])))
            for i, _, _ in schema.objects
            if id(values[i]) in copiers
        ]
        if len(copies) < decoder.mutable:
            return lambda: self.rebuild(schema, key)[0]
        # No object holds another, so copying each is enough, and is quicker than decoding.
        classes = [(entry[0], entry[0].sizes) for entry in cast("list[tuple[Universe]]", key[-2])]

        def open_state() -> list[object]:
            for universe, sizes in classes:
                universe.begin(run, sizes)
            own = values.copy()
            for index, copy in copies:
                own[index] = copy()
            return own

        return open_state
