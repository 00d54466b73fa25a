"""Makes a `Model` of a finished native search, and frees the search's memory as it does."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import partial
from math import isfinite

import numpy as np
from numpy.typing import NDArray

from oddsmith._host.user_code import place
from oddsmith._ir.instructions import shown
from oddsmith._limits import Progress
from oddsmith._model.clocks import Place
from oddsmith._model.model import Clocks, Indexes, Model
from oddsmith._model.report import NATIVE, Report
from oddsmith._model.terminals import DISCARDED, Affine, Computed, Constant, Exact, Range, Terminal
from oddsmith._native import layout
from oddsmith._native.collapsing import absorbed, collapsed
from oddsmith._native.compiler.emitter import Line, Site
from oddsmith._native.compiler.rules import AFTER, BEFORE, INSIDE
from oddsmith._native.compiler.tallies import Form
from oddsmith._native.declined import Declined
from oddsmith._native.layout import ENDED, ENTRY, HEAD, READING, Struct, Table
from oddsmith._native.positions import decisions_of
from oddsmith._native.program import Trapped
from oddsmith._native.reading import Marked, Reader, address_of, key_at, outcome_of
from oddsmith._native.runner import Scalar, view
from oddsmith._native.runtime import heap
from oddsmith._native.searching import Searcher

_MOST_TERMINALS = 2_000_000


class Explored:
    """The model, and its `Results`."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self.rules = searcher, searcher.program.rules
        search, self._readings = searcher.search, list[bytes]()
        states, edges = search.states, search.edges
        self.branches = search.frontier.branches
        self._release(states, "slots")
        nodes = self._take(search, "nodes", search.frontier.rows, np.int32)
        self._sites = searcher.sites()[nodes]
        self.describe = partial(_describe, [stop.line for stop in self.rules.stops], self._sites)
        terminals = self._terminals(nodes)
        target = self._take(search, "target", edges, np.int32)
        clocks = None
        if search.passes:
            row_of = np.empty_like(nodes)
            row_of[nodes] = np.arange(len(nodes), dtype=np.int32)
            target = row_of[target]
            clocks = self._clocks(view(states.payload, states.count, np.int64)[nodes], row_of)
        for name in ("keys", "starts", "payload"):
            self._release(states, name)
        rewards, reward = self._rewards(self._take(search, "reward", edges, np.int32))
        self.model = Model(
            self._take(search, "offsets", search.frontier.rows + 1, np.int64),
            target,
            self._take(search, "weight", edges, np.int32),
            reward,
            [Fraction(*pair) for pair in _rows(search.weights, 2)],
            rewards,
            terminals,
            clocks,
            decisions_of(searcher, self._take(search, "positions", search.frontier.rows, np.int32)),
        )
        self.states = len(nodes) - len(terminals) - (int((clocks.exit >= 0).sum()) if clocks else 0)

    def _release(self, record: Struct, name: str) -> None:
        self._searcher.succeeds(heap.release, getattr(record, name))
        setattr(record, name, 0)

    def _take(self, record: Struct, name: str, count: int, dtype: type[Scalar]) -> NDArray[Scalar]:
        taken = view(getattr(record, name), count, dtype).copy()
        self._release(record, name)
        return taken

    def _terminals(self, nodes: Indexes) -> dict[int, Terminal]:
        ended, reading = self._sites == ENDED, self._searcher.roles[self._sites] == READING
        rows = np.flatnonzero(ended | reading).tolist()
        if len(rows) > _MOST_TERMINALS:
            raise Declined(f"it has over {_MOST_TERMINALS:,} results")
        every, found = tuple(range(len(self.rules.forms))), dict[int, Terminal]()
        for row in rows:
            key = key_at(address_of(self._searcher.search.states, int(nodes[row])))
            if reading[row]:
                found[row] = Computed(len(self._readings), every)
                self._readings.append(key)
            elif type(value := result_of(self._searcher.reader, key)) is Marked:
                found[row] = Affine(0, tuple(int(value == layout.TALLY + 8 * i) for i in every))
            else:
                found[row] = Constant(value)
        if self.rules.options.solving:
            _check_payoffs(list(found.values()), bool(every))
        return found

    def _rewards(self, reward: Indexes) -> tuple[list[tuple[Exact, ...]], Indexes]:
        search, forms = self._searcher.search, self.rules.forms
        if not forms:
            return [()], np.zeros(len(reward), np.int32)
        distinct: dict[tuple[Exact, ...], int] = {}
        steps = (
            tuple(sum(a * b for a, b in zip(form, row)) for form in forms)
            for row in _rows(search.rewards, self._searcher.outbox.counters)
        )
        rows = np.array([distinct.setdefault(step, len(distinct)) for step in steps], np.int32)
        return list(distinct), reward if len(distinct) == len(rows) else rows[reward]

    def _clocks(self, payload: NDArray[np.int64], row_of: Indexes) -> Clocks:
        plain = {BEFORE: Place(), INSIDE: Place((1, None, 0)), AFTER: Place((2,))}
        special = {HEAD: Place((1, None)), ENTRY: Place((1, None), self._searcher.search.passes)}
        places = [special.get(stop.role) or plain[stop.where] for stop in self.rules.stops]
        exits = np.where(payload > 0, row_of[payload], -1).astype(np.int32)
        return Clocks(places, self._sites.astype(np.int32), exits)

    def in_floats(self, progress: Progress) -> Model | dict[Hashable, float]:
        """The model, a smaller one that equals it within rounding, or its outcomes' weights."""
        ends = [end.value for end in self.model.terminals.values() if isinstance(end, Constant)]
        if not self.rules.options.solving and len(ends) == len(self.model.terminals):
            if (mass := absorbed(self.model)) is not None and (found := weights_of(ends, mass)):
                return found
        return collapsed(self.model, progress) or self.model

    def outcome(self, key: int, tallies: Sequence[Exact]) -> Hashable:
        searcher = self._searcher
        if not all(-(2**60) < tally < 2**60 for tally in tallies):
            raise Declined("a tally overflows 60 bits")
        searcher.tallies[: len(tallies)] = tallies
        value = result_of(searcher.reader, key_at(searcher.finish(self._readings[key])))
        return tallies[(value - layout.TALLY) >> 3] if type(value) is Marked else value

    def shape(self, key: int, ranges: Sequence[Range]) -> None:
        raise Declined("its last lines read a tally that has no bound")

    def report(self, seconds: dict[str, float]) -> Report:
        tallies, clock = list(map(self._name, self.rules.forms)), self.rules.options.clock
        clocks = [f"the loop at {place(*clock)}"] if clock else []
        sizes = self.states, self.branches
        notes = self.rules.notes
        return Report(
            self.model, self.describe, *sizes, dict, tallies, clocks, [], notes, seconds, NATIVE
        )

    def _name(self, form: Form) -> str:
        terms = sorted(zip(form, self.rules.counters.names), reverse=True)
        text = "".join(f" {'+-'[sign < 0]} {shown(name)}" for sign, name in terms if sign)
        return text.removeprefix(" + ").strip()


def _describe(lines: Sequence[Line | None], sites: NDArray[np.int16], node: int) -> str:
    line = lines[sites[node]]
    return f"a state at {place(*line)}" if line else "the end" if node else "the start"


def result_of(reader: Reader, key: bytes) -> Hashable:
    """An outcome, `DISCARDED`, or the marker of a tally."""
    value = reader.values(key)[-1]
    if type(value) is Marked:
        return DISCARDED if value == layout.DISCARDED else value
    return outcome_of(value)


def weights_of(
    outcomes: Sequence[Hashable], masses: NDArray[np.floating]
) -> dict[Hashable, float] | None:
    """None if the mass that floats drop could show: the plays kept are rare, or an outcome vast."""
    weights: dict[Hashable, float] = {}
    for outcome, mass in zip(outcomes, masses.tolist()):
        weights[outcome] = weights.get(outcome, 0.0) + mass
    weights.pop(DISCARDED, None)
    vast = any(
        isinstance(each, int | float | Fraction) and not -1e100 < each < 1e100 for each in weights
    )
    return None if vast or sum(weights.values()) < 1e-200 else weights


def _check_payoffs(terminals: Sequence[Terminal], tallied: bool) -> None:
    results = [end.value for end in terminals if isinstance(end, Constant)]
    if results and tallied:
        raise Trapped(Site(None))  # The search starts again, with the tally in the state.
    for result in results:
        if type(result) not in (int, bool, Fraction) and not (
            type(result) is float and isfinite(result)
        ):
            raise Declined("its result is not one number")


def _rows(table: Table, width: int) -> list[list[int]]:
    """The keys of a table of raw words."""
    words = view(table.keys, table.used, np.int64)[1:].reshape(-1, width + 1)
    return list(words[:, 1:].tolist())
