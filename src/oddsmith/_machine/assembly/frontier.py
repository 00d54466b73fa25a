"""Ends the plays that were not explored at terminals, with what can be proved of their results."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import NoReturn, cast

from oddsmith._machine.assembly.intervals import Analysis, Interval, Value, described, hull
from oddsmith._machine.assembly.tallies import Tallies
from oddsmith._machine.constants import value_of
from oddsmith._machine.machine import Machine
from oddsmith._machine.search.explorer import Explorer
from oddsmith._machine.states.schemas import Schema
from oddsmith._machine.states.store import Key
from oddsmith._machine.values.tally import Tally
from oddsmith._model.terminals import Constant, Exact, Frontier, Range, Terminal, Unexplored

_MOST_PARTS = 300
_ANY_TOTAL = (-float("inf"), float("inf"))


class Beyond:
    """Bounds the results of the plays that go on from some states of one schema."""

    def __init__(
        self, machine: Machine, analyses: Sequence[Analysis], explorer: Explorer, nodes: list[int]
    ) -> None:
        """Each of two `analyses` has its own limit on work: for all the states, and for parts."""
        self._machine, (self._rough, self._fine), self._runner = machine, analyses, explorer.runner
        self.schema: Schema = explorer.nodes.state[nodes[0]][0]
        self._keys: list[Key] = [explorer.nodes.state[node][1] for node in nodes]
        self.tallies: dict[int, tuple[int, Exact]] = {}
        """For a counter's number, the tally that is a multiple of it, and that multiple."""

    def outcome(self, tallies: Sequence[Exact]) -> NoReturn:
        raise AssertionError("a solver asks only for the shape of a frontier")

    def shape(self, ranges: Sequence[Range]) -> Constant:
        schema, machine = self.schema, self._machine
        if schema.points:
            found = self._results(self._rough, self._keys, ranges)
            if found and found.high > 1:
                # States that were found one after another tend to be alike.
                step = 1 + len(self._keys) // _MOST_PARTS
                parts = (self._keys[i : i + step] for i in range(0, len(self._keys), step))
                finer = hull(self._results(self._fine, part, ranges) for part in parts)
                found = finer if isinstance(finer, Interval) else found
        else:
            game, params = self._runner.store.rebuild(schema, self._keys[0])[0]
            given = cast("dict[str, object]", params)
            found = self._rough.of_call(game, self._runner.arguments, given)
        codes = machine.calls.linker.survey.codes
        conditioned = any("given" in (*code.co_names, *code.co_consts) for code in codes)
        optional = conditioned or machine.branching.discarding is not None
        # One possible result would pass for a certainty, although such plays may never end.
        if found is None or found.low >= found.high:
            return Constant(Unexplored(None, optional=optional))
        return Constant(Unexplored((found.low, found.high), found.whole, optional))

    def _results(
        self, analysis: Analysis, keys: list[Key], ranges: Sequence[Range]
    ) -> Interval | None:
        schema = self.schema
        values = [self._value(keys, place, ranges) for place in range(len(schema.variables))]
        return analysis.of_frames([*zip(schema.points, map(values.__getitem__, schema.parts))])

    def _value(self, keys: list[Key], place: int, ranges: Sequence[Range]) -> Value:
        schema = self.schema
        if place in schema.counters:
            phases = {key[place]: key for key in keys}.values()
            counters = (self._runner.store.with_tallies(schema, key)[place] for key in phases)
            return hull(self._counter(cast("Tally", each), ranges) for each in counters)
        forms: dict[int, Hashable] = {id(key[place]): key[place] for key in keys}
        return hull(None if type(f) is tuple else described(value_of(f)) for f in forms.values())

    def _counter(self, counter: Tally, ranges: Sequence[Range]) -> Interval:
        number, whole = counter.terms.index(1), type(counter.offset) is not Fraction
        tally, multiple = self.tallies.get(number, (None, 1))
        ends = [
            end * (1 if multiple > 0 else -1)
            if isinstance(end, float)
            else Fraction(end) / multiple + int(counter.offset)
            for end in (_ANY_TOTAL if tally is None else ranges[tally])
        ]
        return Interval(min(ends), max(ends), whole)


def frontiers(
    machine: Machine, explorer: Explorer, tallies: Tallies, first_key: int
) -> tuple[dict[int, Terminal], list[Beyond]]:
    """The terminals, which take their keys from `first_key` on, and what answers for each key."""
    terminals, answers = dict[int, Terminal](), list[Beyond]()
    analyses = Analysis(machine), Analysis(machine)
    for node, states in explorer.frontier.values():
        beyond = Beyond(machine, analyses, explorer, states)
        beyond.tallies = tallies.single_counters(beyond.schema)
        reads = tuple(sorted({tally for tally, _ in beyond.tallies.values()}))
        terminals[node] = Frontier(first_key + len(answers), reads)
        answers.append(beyond)
    return terminals, answers
