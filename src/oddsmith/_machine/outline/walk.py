"""Follows a game one draw at a time, the likeliest first, and notes the variables at each."""

import heapq
import sys
import time
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count
from types import FrameType

from oddsmith._errors import LimitError, UnsupportedError
from oddsmith._frozen import frozen
from oddsmith._host.user_code import line_name
from oddsmith._machine.draws.players import Players
from oddsmith._machine.draws.primitives import Place
from oddsmith._machine.execution.summaries import Unsummarised
from oddsmith._machine.frames import STOP
from oddsmith._machine.messages.census import Census
from oddsmith._machine.messages.values import frame_values
from oddsmith._machine.outline import wording
from oddsmith._machine.run import Run
from oddsmith._machine.script import ANY_ORDER, Fork, Step
from oddsmith._machine.search.explorer import Explorer
from oddsmith._machine.search.runner import Start
from oddsmith._machine.signals import Discard, Signal, TallyRead, Undetermined
from oddsmith._machine.states.schemas import Schema
from oddsmith._machine.states.store import Key
from oddsmith._machine.values.symbol import Symbol
from oddsmith._machine.values.tally import Tally
from oddsmith._machine.values.uniform import Remark
from oddsmith._model.outline import Edge, Move, Node, Played, Role, Way
from oddsmith._rules.chance import Strategy

_WIDEST = 400
"""Of a draw with more outcomes, only so many are followed."""
_UNPLAYED = 1e-3
"""How likely an option counts as, if it is never taken."""
_CERTAIN = Fraction(1)


@dataclass
class _Stretch:
    """What a run did after the steps that it was given, until its next draw or its stop."""

    drawn: list[object] = field(default_factory=list)
    """Each value, and its words at the time."""
    words: list[str] = field(default_factory=list)
    after: dict[str, str] = field(default_factory=dict)
    """Every variable seen, including those of calls that have returned."""
    held: dict[str, str] = field(default_factory=dict)
    """The variables at the next draw."""
    line: str = ""
    step: Step | None = None
    result: object = None


class _Recorder(list[object]):
    """The log of a run's draws. It lets the run take one new step, and stops it at the next."""

    def __init__(self, run: Run, strategy: Strategy | None) -> None:
        self._not_rules = getattr(strategy, "__code__", None)
        self._run, self._given, self._serial = run, 0, 0
        self.stretch = _Stretch()

    def replay(self, steps: list[Step]) -> None:
        script, self._given, self.stretch = self._run.script, len(steps), _Stretch()
        script.steps, script.root, script.sealed = [*steps], Fork([]), False
        self._run.frames.clear()

    def _recording(self) -> bool:
        if self._serial != self._run.serial:  # A run may be rewound and made again.
            self._serial, self.stretch = self._run.serial, _Stretch()
        return self._run.script.depth == self._given and not self._run.script.sealed

    def append(self, value: object) -> None:
        if self._recording():
            self.stretch.drawn.append(value)
            self.stretch.words.append(wording.worded(value))

    def before_step(self) -> None:
        self._recording()
        for frame, line in reversed([*self._run.users(self._run.stack())]):
            self.stretch.held |= self._variables(frame)
            self.stretch.line = line_name(*line)
        self.stretch.after |= self.stretch.held
        self._run.script.sealed = True

    def trace(self, frame: FrameType, event: str, _: object) -> object:
        """For `sys.settrace`: notes the variables of each of the user's calls as it ends."""
        if event == "call":
            frame.f_trace_lines = False
            is_users = any(self._run.users([(frame, frame.f_lineno)]))
            return self.trace if is_users and frame.f_code is not self._not_rules else None
        if event == "return" and self._recording():
            self.stretch.after |= self._variables(frame)
        return self.trace

    def _variables(self, frame: FrameType) -> dict[str, str]:
        return wording.variables(self._run, frame_values(self._run, frame))


@frozen
class _Waiting:
    """A node whose edges are still to be found."""

    node: Node
    state: tuple[Schema, Key]
    leaving: bool = False
    steps: list[Step] = field(default_factory=list)
    """Those that lead from the state to the node, and then the one that is taken there."""


def _yielding(stopping: Edge, going_on: Edge) -> Edge:
    """The machine models a yield as a coin, which either ends the play with the value or not."""
    if not stopping.target.ends:
        raise UnsupportedError("A diagram cannot show a value that is drawn as it is yielded.")
    effects = f"yield {stopping.target.text.removeprefix('= ')}", *going_on.effects
    return replace(going_on, chance=_CERTAIN, effects=effects)


class Walk:
    def __init__(
        self, explorer: Explorer, players: Players, strategy: Strategy | None, played: Played | None
    ) -> None:
        self._explorer, self._runner, self._run = explorer, explorer.runner, explorer.run
        self._players, self._played, self._census = players, played, Census(explorer)
        self._resuming: set[Node] = set()
        """The states just after a yield."""
        self._recorder = _Recorder(self._run, strategy)
        self._states: dict[Hashable, Node] = {}
        self._queue: list[tuple[float, int, _Waiting]] = []
        self._arrivals = count()
        self._edges = 0
        self.drew_symbols = False

    def from_start(self, most_edges: int, deadline: float) -> Node:
        """The first node. Those left at `most_edges` or at the `deadline` are not `whole`."""
        run, script, tracer = self._run, self._run.script, sys.gettrace()
        if any(counter.function is None for counter in run.assumptions.moduli):
            raise LimitError("A diagram cannot show the remainder of an attribute.")
        start = self._state(self._explorer.nodes.state[0], 1.0)
        run.log, script.watcher = self._recorder, self._recorder.before_step
        sys.settrace(self._recorder.trace)  # type: ignore[arg-type]
        try:
            while self._queue and self._edges < most_edges and time.process_time() < deadline:
                unlikely, _, waiting = heapq.heappop(self._queue)
                self._expand(waiting, -unlikely)
        finally:
            sys.settrace(tracer)
            run.log = script.watcher = None
        return start

    def _wait(self, waiting: _Waiting, reach: float) -> Node:
        waiting.node.whole = False
        heapq.heappush(self._queue, (-reach, next(self._arrivals), waiting))
        return waiting.node

    def _state(self, state: tuple[Schema, Key], reach: float) -> Node:
        if state not in self._states:
            node, (schema, key) = Node(Role.STATE), state
            if schema.line:
                node.text = line_name(*schema.line)
                node.variables = wording.variables(self._run, self._census.held(schema, key))
                node.variables |= wording.remainders(self._run, schema, key)
            self._resuming |= {node} if schema.yielded else set()
            self._states[state] = self._wait(_Waiting(node, state), reach)
        return self._states[state]

    def _expand(self, waiting: _Waiting, reach: float) -> None:
        node, (schema, key) = waiting.node, waiting.state
        start = self._runner.start(0, schema, key, waiting.leaving)
        node.whole = True
        if node.role is Role.STATE and not self._mind_clock(waiting, reach):
            return
        if not waiting.steps:
            stretch = self._play(start, [])
            if not stretch.step or stretch.drawn:
                node.edges.append(self._edge(start, [], stretch, Move.CHANCE, _CERTAIN, reach))
                return
            waiting = replace(waiting, steps=[stretch.step])
        *before, step = waiting.steps
        for index, move, chance in self._branches(node, step):
            steps = [*before, replace(step, index=index)]
            stretch = self._play(start, steps)
            onward = reach * (float(chance) or _UNPLAYED)
            node.edges.append(self._edge(start, steps, stretch, move, chance, onward))
        if any(edge.target in self._resuming for edge in node.edges):
            node.edges = [_yielding(*sorted(node.edges, key=lambda e: e.target in self._resuming))]

    def _mind_clock(self, waiting: _Waiting, reach: float) -> bool:
        """Add the exit if a play takes it, and say whether any play makes a pass from here."""
        (schema, key), explorer = waiting.state, self._explorer
        if not schema.place.is_head:
            return True
        if key not in schema.nodes:  # The search split it into several.
            raise UnsupportedError("A diagram cannot count the passes from a mixture of states.")
        if schema.nodes[key] in explorer.exits:
            exit = self._wait(_Waiting(Node(Role.BETWEEN), waiting.state, leaving=True), reach)
            waiting.node.edges.append(Edge(exit, Move.EXIT, _CERTAIN, ()))
        return explorer.nodes.first[schema.nodes[key]] >= 0

    def _branches(self, node: Node, step: Step) -> Iterator[tuple[int, Move, Fraction]]:
        offer, number = step.offer, step.fork.information_set
        if step.options is None:
            if isinstance(offer, int):
                chances = dict.fromkeys(range(min(offer, _WIDEST + 1)), Fraction(1, offer))
            else:
                total = sum(offer)
                chances = {i: Fraction(weight, total) for i, weight in enumerate(offer) if weight}
            node.whole = len(chances) <= _WIDEST
            for index in sorted(heapq.nlargest(_WIDEST, chances, chances.__getitem__)):
                yield index, Move.CHANCE, chances[index]
        elif number == ANY_ORDER:
            yield 0, Move.CHANCE, _CERTAIN
        else:
            assert self._played
            player, sees = self._players.player[number], self._players.sees[number]
            node.position = player, wording.worded(sees)
            for index, option in enumerate(step.options):
                yield index, Move.CHOICE, self._played(player, sees, option)

    def _play(self, start: Start, steps: list[Step]) -> _Stretch:
        recorder, script = self._recorder, self._run.script
        while True:
            recorder.replay(steps)
            # A call that is found to need a summary is run in place the next time.
            if not isinstance(result := self._runner.play(start), Unsummarised):
                break
        if isinstance(result, Signal) and not isinstance(
            result, Discard | TallyRead | Undetermined
        ):
            raise result
        self._edges += 1
        stretch = recorder.stretch
        stretch.result, stretch.step = result, next(iter(script.steps[len(steps) :]), None)
        return stretch

    def _edge(
        self,
        start: Start,
        steps: list[Step],
        stretch: _Stretch,
        move: Move,
        chance: Fraction,
        reach: float,
    ) -> Edge:
        run, effects = self._run, list[str]()
        if stretch.step:
            node = Node(Role.BETWEEN, stretch.held, stretch.line)
            onward = _Waiting(
                node, (start.schema, start.key), start.leaving, [*steps, stretch.step]
            )
            target = self._wait(onward, reach)
        elif stretch.result is STOP:
            schema, key, number = self._runner.store.save(start.schema)
            target = self._state((schema, key), reach)
            if effect := self._runner.store.effects[number]:
                effects += wording.changes(effect, start.key, key)
            effects += [f"{run.clock:,} passes"] if run.clock is not None else []
        else:
            target = self._ending(start, stretch.result)
        return Edge(target, move, chance, (self._way(steps, stretch),), tuple(effects))

    def _way(self, steps: list[Step], stretch: _Stretch) -> Way:
        first = next(iter(stretch.drawn), None)
        words = [w for value, w in zip(stretch.drawn, stretch.words) if type(value) is not Place]
        if isinstance(first, Symbol) and steps and not isinstance(offer := steps[-1].offer, int):
            self.drew_symbols = True
            if (alike := offer[steps[-1].index]) > 1:
                words = [f"any of {alike:,}", *words[1:]]
        return Way(tuple(words), stretch.after, isinstance(first, Remark | Place) or not words)

    def _ending(self, start: Start, result: object) -> Node:
        if isinstance(result, Discard):
            return Node(Role.DISCARDED)
        if isinstance(result, TallyRead):
            text = f"from {wording.counted(start.schema, result.form)}"
        elif isinstance(result, Tally):
            text = "= " + wording.formula(start.schema, start.key, result.terms, result.offset)
        else:
            text = f"= {wording.worded(result)}"
        return Node(Role.RESULT, text=text)
