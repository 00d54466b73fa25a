"""Enumerates the branches from each state, and finds the states that they lead to."""

import time
from collections.abc import Hashable
from copy import copy
from typing import Any

from oddsmith._explore.basics.signals import Discard, Signal, TallyRead
from oddsmith._explore.playing.play import Fork, Step
from oddsmith._explore.saving.layouts import Layout
from oddsmith._explore.saving.states import Key
from oddsmith._explore.stand_ins.tally import Tally
from oddsmith._explore.visiting.forecast import check_forecast, too_many_branches
from oddsmith._explore.visiting.nodes import Nodes, essence
from oddsmith._explore.visiting.orders import other_orders, refuse_order
from oddsmith._explore.visiting.runner import Runner, Start
from oddsmith._explore.visiting.templates import Templates
from oddsmith._limits import MAX_STATES, Progress
from oddsmith._model.terminals import DISCARDED

EDGES_PER_STATE = 30
"""The limit on edges and on objects copied, as a multiple of `max_states` or of its default."""

_FORECAST_AT = 3_000
_LONG_HAUL = 400
"""The number of states from which it pays to start again with leaner code."""
_UNSEEN = -1


class TooBig(BaseException):
    """The graph has outgrown a limit."""


class Explorer:
    def __init__(self, runner: Runner, key: Key, max_states: int, progress: Progress) -> None:
        self.runner = runner
        self.run = runner.run
        self.nodes = Nodes()
        self.nodes.add(runner.top, key, 0)
        self.states = self.branches = 0
        self.constants: dict[tuple[type, Hashable], int] = {}
        """The ending for each plain result."""
        self.constant_from: set[Layout] = set()
        self.returned: dict[tuple[Layout, Any, Any, type], int] = {}
        """The ending for each tally that is returned as it is, by its terms, offset and type."""
        self.readings: dict[Hashable, tuple[int, int, list[Step]]] = {}
        """For each result that is worked out from tallies: its ending, its state and its script."""
        self.entries: dict[tuple[int, int], int] = {}
        """The node that starts each clock, by its head and its passes."""
        self.exits: dict[int, int] = {}
        self.leaving: set[int] = set()
        self._max_states = max_states
        self._max_edges = EDGES_PER_STATE * max(max_states, MAX_STATES)
        self._watchful_at = min(_FORECAST_AT, self.run.limits.max_branches)
        self._progress = progress
        self._templates = Templates(runner, self._ending)
        self._parent = 0
        """The state that is being expanded."""
        self._expanded = 0
        self._checking = False
        self._reported = time.monotonic()

    def explore_all(self) -> None:
        """Expand every state, breadth first."""
        for node, layout in enumerate(self.nodes.layout):
            if layout is not None:
                self.expand(node)

    def exit_of(self, head: int) -> int:
        """The node for leaving a clock's loop from its head."""
        if head not in self.exits:
            self.exits[head] = self.nodes.add(self.nodes.layout[head], self.nodes.key[head], head)
            self.leaving.add(self.exits[head])
        return self.exits[head]

    def start(self, node: int) -> Start:
        nodes = self.nodes
        return self.runner.start(node, nodes.layout[node], nodes.key[node], node in self.leaving)

    def expand(self, node: int) -> None:
        run, hashes, before = self.run, self.run.hashes, self.branches
        layout, key = self.nodes.layout[node], self.nodes.key[node]
        self._parent = node
        shape = self._templates.shape(layout, key, node in self.leaving)
        if shape and (fork := shape.fork(key[-1], self._find)):
            self.branches += len(fork.edges)
        else:
            fork = self._branches(start := self.start(node))
            if shape and run.hashes == hashes:
                self._checking = True
                self._templates.learn(shape, start, fork, self.branches)
                self._checking = False
        self._expanded += 1
        count = self._expanded
        if run.hashes != hashes:
            self._check_orders(node, fork)
        elif (count < 5 or not count % 128) and self.branches - before < 300:
            self._check_again(node, fork)
        self.nodes.attach(node, fork, node)
        if count == _LONG_HAUL and run.programs.has_needless_guards():
            run.programs.forget()
            run.retry()
        if not count % 16:
            self._take_stock()

    def _take_stock(self) -> None:
        work = max(len(self.nodes.target), self.runner.states.freezer.copied)
        # Once there is much to judge by, expect the waiting states to cost what the others did.
        foreseen = work * self.states // self._expanded if work > self._max_edges // 20 else 0
        if max(work, foreseen) > self._max_edges:
            raise TooBig(
                f"over {self.states:,} states, which look set to need more than "
                f"{self._max_edges:,} transitions or copies of objects"
            )
        self._report()

    def _report(self) -> None:
        if time.monotonic() - self._reported > 0.2:
            self._reported = time.monotonic()
            self._progress("Exploring states", self.states, None)

    def _branches(self, start: Start) -> Fork:
        run, save, source = self.run, self.runner.states.save, start.layout
        for count, result in enumerate(self.runner.branches(start), 1):
            if count > self._watchful_at:
                self._mind_branches(count)
            if result is run:
                layout, key, effect = save(source)
                target = layout.nodes.get(key) or self._new_state(layout, key)
                if run.passes is not None:
                    target = self._entry(target)
            else:
                target, effect = self._ending(result, start), 0
            if run.script:
                step = run.script[-1]
                step.fork.edges.append((target, step.numerator, step.denominator, effect))
            else:
                run.root.edges.append((target, 1, 1, effect))
            if count == _FORECAST_AT:
                check_forecast(self.runner, start)
        self.branches += count
        return run.root

    def _find(self, layout: Layout, key: Key) -> int:
        return layout.nodes.get(key) or self._new_state(layout, key)

    def _new_state(self, layout: Layout, key: Key) -> int:
        if self._checking:
            return _UNSEEN
        if self.states >= self._max_states:
            raise TooBig(f"more than {self._max_states:,} states (max_states)")
        self.states += 1
        node = layout.nodes[key] = self.nodes.add(layout, key, self._parent)
        return node

    def _entry(self, head: int) -> int:
        key, self.run.passes = (head, self.run.passes or 0), None
        if key not in self.entries:
            if self._checking:
                return _UNSEEN
            node = self.entries[key] = self.nodes.add(None, None, self._parent)
            self.nodes.attach(node, Fork([(head, 1, 1, 0)]), self._parent)
        return self.entries[key]

    def _ending(self, result: Any, start: Start) -> int:
        kind, layout = type(result), start.layout
        if kind is Tally:
            return self._node_for(
                self.returned, (layout, result.terms, result.offset, type(result.offset)), start
            )
        if kind is TallyRead:
            if result.form not in layout.forms:
                layout.forms.append(result.form)
            name = start.node, *(step.index for step in self.run.script)
            if name not in self.readings:
                if self._checking:
                    return _UNSEEN
                node = self.nodes.add(None, None, start.node)
                self.readings[name] = node, start.node, list(map(copy, self.run.script))
            return self.readings[name][0]
        if kind is not Discard and issubclass(kind, Signal):
            raise result
        value = DISCARDED if kind is Discard else self.runner.outcome(result, start)
        self.constant_from.add(layout)
        return self._node_for(self.constants, (type(value), value), start)

    def _node_for(self, endings: dict[Any, int], name: tuple[Any, ...], start: Start) -> int:
        node = endings.get(name)
        if node is None:
            if self._checking:
                return _UNSEEN
            node = endings[name] = self.nodes.add(None, None, start.node)
        return node

    def _mind_branches(self, count: int) -> None:
        if count > self.run.limits.max_branches:
            too_many_branches(self.run, "Too many")
        if not count % _FORECAST_AT:
            self._report()

    def _repeated(self, node: int) -> Fork | None:
        """The branches again, adding no nodes. None if they make new objects, such as classes."""
        branches, objects = self.branches, len(self.run.constants)
        self._checking = True
        fork = self._branches(self.start(node))
        self.branches, self._checking = branches, False
        return fork if len(self.run.constants) == objects else None

    def _check_again(self, node: int, fork: Fork) -> None:
        if self._repeated(node) not in (None, fork):
            self.run.diverged("they led to one state or result", "to another")

    def _check_orders(self, node: int, fork: Fork) -> None:
        """Expand the state again with sets of symbols in other orders."""
        expected = essence(fork)
        for _ in other_orders(self.run, node):
            if (other := self._repeated(node)) and essence(other) != expected:
                refuse_order(self.run)
