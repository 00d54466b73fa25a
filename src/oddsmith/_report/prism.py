"""The merged model in the PRISM language, for PRISM and Storm.

The variable `s` is the node. A terminal pays its result as the reward "result" and moves to the
state "done"; a play that `given` discards starts again, which conditions the expectation. Clocks
become variables. So do tallies, unless every result is the same sum of them plus a constant: then
each transition pays its own part, and they need no bound.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from fractions import Fraction
from math import isfinite, lcm

import numpy as np

from oddsmith._errors import LimitError, UnsupportedError
from oddsmith._exact import sub_roll
from oddsmith._frozen import frozen
from oddsmith._limits import Limits, Progress
from oddsmith._machine.session import Session
from oddsmith._model.model import Describe, Model
from oddsmith._model.terminals import DISCARDED, Affine, Computed, Constant, Exact, Results
from oddsmith._results import text
from oddsmith._results.density import Density
from oddsmith._results.numbers import as_typed
from oddsmith._rules.builtin import Goal
from oddsmith._rules.chance import Strategy
from oddsmith._rules.signature import Call
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.chance.network import Network
from oddsmith._solvers.chance.unbounded import shapes_from_start
from oddsmith._solvers.chance.unroll import unrolled

MOST_STATES = 5_000_000
"""Of a model whose tallies are variables."""
_LARGEST_INT = 2**31 - 1
_DESCRIBED = 2_000

Values = tuple[int, ...]
"""One for each tally that is a variable, in its units."""


@frozen
class _Payments:
    at_end: Mapping[int, Mapping[Values, Fraction | None]]
    """For each terminal and each set of values that it is reached with; None to discard."""
    slopes: Sequence[Exact] = ()
    """What a transition pays for each tally that it adds to."""
    scales: Mapping[int, int] = field(default_factory=dict)
    """For each tally that is a variable, the factor that makes it whole."""
    ranges: Sequence[tuple[int, int]] = ()


def prism_model(
    call: Call, strategy: Strategy | None, goal: Goal | None, limits: Limits, progress: Progress
) -> Iterator[str]:
    """The lines of the file. With a `goal`, the choices stay open, and it is an MDP."""

    def payments(model: Model, results: Results, describe: Describe) -> _Payments:
        if goal and model.decisions:
            _check_choices(model, describe, goal, limits, progress)
        return _payments(model, results, Budget(exact=True, limits=limits, progress=progress))

    if call.yields:
        raise _refusal('it yields for ever, so no play is ever "done". Return after some turns.')
    session = Session(call, limits, progress, strategy, goal is not None)
    try:
        paid, report = session.answer(payments, sub_roll)
    except LimitError as error:
        raise LimitError(f"A PRISM model must hold every state. {error}") from None
    return _Writer(report.model, paid, report.tallies).lines(report.describe, goal)


def _refusal(reason: str) -> UnsupportedError:
    return UnsupportedError(f"The PRISM language cannot hold this game: {reason}")


def _check_choices(
    model: Model, describe: Describe, goal: Goal, limits: Limits, progress: Progress
) -> None:
    """An MDP has one player, who sees the whole state; and endless play is worth infinity."""
    from oddsmith._solvers.decisions import best_play
    from oddsmith._solvers.decisions.game import Game
    from oddsmith._solvers.decisions.termination import has_end_component

    decisions = model.decisions
    assert decisions
    if any(decisions.player):
        raise _refusal("an MDP has one player. Fix the choices with odds --strategy.")
    if goal == "max" and has_end_component(Game(model, describe, goal).arena):
        raise _refusal(
            "the player could go on for ever, which PRISM counts as an infinite reward. Limit "
            "the turns, or fix the choices with odds --strategy."
        )
    nodes = np.flatnonzero(decisions.information_set >= 0)
    sets = decisions.information_set[nodes].tolist()
    if len(set(sets)) == len(sets):
        return
    own = np.full(model.size, -1, np.int32)
    own[nodes] = np.arange(len(nodes))
    peeking = replace(
        decisions,
        information_set=own,
        player=[0] * len(sets),
        sees=range(len(sets)),
        options=[decisions.options[each] for each in sets],
    )
    fair, cheating = (
        best_play(each, describe=describe, goal=goal, exact=True, limits=limits, progress=progress)
        for each in (model, replace(model, decisions=peeking))
    )
    if fair.value != cheating.value:
        raise _refusal(
            "the player of an MDP sees the whole state, and would gain from what sees hides. Fix "
            "the choices with odds --strategy."
        )


def _payments(model: Model, results: Results, budget: Budget) -> _Payments:
    if paid := _along_the_way(model.terminals):
        return paid
    flat, origin = unrolled(model, str, budget) if model.clocks else (model, str)
    origins = [int(origin(node)) for node in range(flat.size)]
    if not Network(model).unbounded:
        return _at_the_end(model, flat, origins, results, budget)
    shapes = shapes_from_start(Network(flat), results)
    if paid := _along_the_way({origins[node]: shape for node, shape in shapes.items()}):
        return paid
    raise _refusal(
        "a counter has no bound, and the result is not simply a sum of counters in every play "
        "(given() may discard none). Bound the counter, or return it as it is."
    )


def _along_the_way(shapes: Mapping[int, object]) -> _Payments | None:
    slopes, at_end = set[tuple[Exact, ...]](), {}
    for node, shape in shapes.items():
        if isinstance(shape, Constant):
            slopes.add(())
            at_end[node] = {(): _number(shape.value)}
        elif isinstance(shape, Affine):
            slopes.add(shape.slopes if any(shape.slopes) else ())
            at_end[node] = {(): Fraction(shape.offset)}
        else:
            return None
    return _Payments(at_end, slopes.pop()) if len(slopes) == 1 else None  # type: ignore[arg-type]


def _at_the_end(
    model: Model, flat: Model, origins: Sequence[int], results: Results, budget: Budget
) -> _Payments:
    """`flat` is the model without clocks, and `origins` says which node each of its was."""
    read = sorted({tally for terminal in model.terminals.values() for tally in terminal.reads})
    scales = {i: lcm(*(reward[i].denominator for reward in model.rewards)) for i in read}
    reached = defaultdict[int, set[Values]](set)
    for node, found in _tally_values(flat, scales, budget).items():
        reached[origins[node]] |= found
    at_end: dict[int, dict[Values, Fraction | None]] = defaultdict(dict)
    for node, terminal in model.terminals.items():
        for values in sorted(reached[node]):
            tallies: list[Exact] = [0] * len(model.rewards[0])
            for (tally, scale), value in zip(scales.items(), values):
                tallies[tally] = Fraction(value, scale) if value % scale else value // scale
            at_end[node][values] = _number(
                results.outcome(terminal.key, tallies)
                if isinstance(terminal, Computed)
                else terminal.outcome(tallies)
            )
    ranges = [(min(each), max(each)) for each in zip(*set[Values]().union(*reached.values()))]
    return _Payments(at_end, (), scales, ranges)


def _tally_values(
    model: Model, scales: Mapping[int, int], budget: Budget
) -> Mapping[int, set[Values]]:
    """The values with which each node is reached."""
    steps = [[int(reward[i] * scale) for i, scale in scales.items()] for reward in model.rewards]
    offsets, edges = model.offsets.tolist(), [*zip(model.target.tolist(), model.reward.tolist())]
    fresh = {0: {(0,) * len(scales)}}
    known, waiting, states = defaultdict(set, {0: {*fresh[0]}}), deque([0]), 0
    while waiting:
        values = fresh.pop(node := waiting.popleft())
        budget.report("Listing the tallies' values", states := states + len(values))
        if states > MOST_STATES:
            raise LimitError(
                f"With its tallies the model has over {MOST_STATES:,} states, the limit for a "
                "PRISM file. Use smaller parameters."
            )
        moved = {0: values}
        for target, reward in edges[offsets[node] : offsets[node + 1]]:
            if reward not in moved:
                moved[reward] = {tuple(map(int.__add__, each, steps[reward])) for each in values}
            if new := moved[reward] - known[target]:
                known[target] |= new
                waiting += [target] * (target not in fresh)
                fresh.setdefault(target, set()).update(new)
    return known


def _number(result: Hashable) -> Fraction | None:
    if result is DISCARDED:
        return None
    if isinstance(result, Density):
        raise _refusal("its result is continuous. Return whether it is below some number.")
    if not isinstance(result, int | Fraction) and not (type(result) is float and isfinite(result)):
        raise _refusal(
            f"a reward is a number, and it returns {text.literal(result)}. Return a number, or "
            "whether the result is the one in question."
        )
    return Fraction(as_typed(result))


def _literal(number: Exact) -> str:
    """PRISM's integers have 32 bits. Storm's exact mode reads a longer decimal exactly."""
    parts = (number.numerator, number.denominator)[: 1 + (number.denominator > 1)]
    return "/".join(text.digits(part) + ".0" * (abs(part) > _LARGEST_INT) for part in parts)


def _comment(words: str) -> str:
    return "// " + words.encode("ascii", "backslashreplace").decode().translate({10: " ", 13: " "})


class _Writer:
    def __init__(self, model: Model, paid: _Payments, tallies: Sequence[str]) -> None:
        self._model, self._paid, self._done = model, paid, model.size
        self._rewards: list[tuple[str, Fraction]] = []
        self._variables: dict[str, tuple[int, int, str]] = {}
        """The least and greatest value of each besides `s`, and its meaning."""
        for (tally, scale), ends in zip(paid.scales.items(), paid.ranges):
            self._variables[f"tally{tally}"] = (
                *ends,
                tallies[tally] + f", times {scale}" * (scale > 1),
            )
        self._tallies = [*self._variables]
        self._exits = set(model.clocks.exit.tolist() if model.clocks else ())
        for place in model.clocks.places if model.clocks else ():
            if place.passes is not None:
                name = f"clock{place.path.count(None)}"
                most = max(place.passes + 1, self._variables.get(name, (0, 0))[1])
                self._variables[name] = 0, most, "the passes left in a counted loop"
        for low, high, meaning in self._variables.values():
            if max(-low, high) > _LARGEST_INT:
                raise _refusal(f"its integers have 32 bits, too few for {meaning}.")

    def lines(self, describe: Describe, goal: Goal | None) -> Iterator[str]:
        model, aim = self._model, goal if self._model.decisions else None
        yield _comment(f'The mean result is R{{"result"}}{aim or ""}=? [F "done"]')
        yield "mdp" if aim else "dtmc"
        yield "\nmodule game"
        yield f"  s : [0..{self._done}] init 0;"
        for name, (low, high, meaning) in self._variables.items():
            yield f"  {name} : [{low}..{max(high, low + 1)}] init 0; {_comment(meaning)}"
        for node in range(model.size):
            if model.size <= _DESCRIBED and node not in model.terminals:
                yield f"\n  {_comment(describe(node))}"
            yield from self._ending(node) if node in model.terminals else self._commands(node)
        yield f"  [] s={self._done} -> true;"
        yield f'endmodule\n\nlabel "done" = s={self._done};\n'
        if any(amount < 0 for _, amount in self._rewards):
            yield _comment("Some rewards are negative, which Storm allows and PRISM does not.")
        yield 'rewards "result"'
        for guard, amount in self._rewards or [("[] false", Fraction())]:
            yield f"  {guard} : {_literal(amount)};"
        yield "endrewards"

    def _ending(self, node: int) -> Iterator[str]:
        reset, discards = "".join(f"&({name}'=0)" for name in self._variables), []
        for values, amount in self._paid.at_end.get(node, {}).items():
            tests = (f"{name}={value}" for name, value in zip(self._tallies, values))
            guard = " & ".join([f"s={node}", *tests])
            if amount is None:
                discards.append(guard)
                yield f"  [] {guard} -> (s'=0){reset}; {_comment('discarded by given()')}"
            elif amount:
                self._rewards.append((f"[] {guard}", amount))
        if len(discards) < len(self._paid.at_end.get(node, ())):
            others = "".join(f" & !({guard})" for guard in discards)
            yield f"  [] s={node}{others} -> (s'={self._done}){reset};"

    def _commands(self, node: int) -> Iterator[str]:
        model, guard = self._model, f"s={node}"
        edges = range(model.offsets[node], model.offsets[node + 1])
        if model.clocks and self._is_head(node):
            clock = f"clock{self._depth(node)}"
            if (exit := model.clocks.exit[node]) >= 0:
                yield f"  [] {guard} & {clock}=0 -> (s'={exit});"
            guard += f" & {clock}>0"
        if model.decisions and (position := model.decisions.information_set[node]) >= 0:
            for nth, (edge, option) in enumerate(zip(edges, model.decisions.options[position])):
                command = self._command(f"[option{nth}] {guard}", node, [edge])
                yield f"{command} {_comment(text.literal(option))}"
        elif edges:
            yield self._command(f"[] {guard}", node, edges)

    def _command(self, guard: str, node: int, edges: Sequence[int]) -> str:
        model, chances = self._model, defaultdict[str, Fraction](Fraction)
        pays = Fraction()
        for edge in edges:
            chance, reward = model.weights[model.weight[edge]], model.rewards[model.reward[edge]]
            chances["&".join(self._updates(node, int(model.target[edge]), reward))] += chance
            pays += chance * sum(slope * step for slope, step in zip(self._paid.slopes, reward))
        if pays:
            self._rewards.append((guard, pays))
        choices = (f"{_literal(p)}:" * (p < 1) + update for update, p in chances.items())
        return f"  {guard} -> {' + '.join(choices)};"

    def _updates(self, node: int, target: int, reward: Sequence[Exact]) -> Iterator[str]:
        yield f"(s'={target})"
        for name, (tally, scale) in zip(self._tallies, self._paid.scales.items()):
            if step := int(reward[tally] * scale):
                yield f"({name}'={name}{step:+})"
        clocks, depth = self._model.clocks, self._depth(target)
        if clocks and depth and (place := clocks.places[clocks.place[target]]).is_head:
            left = f"clock{depth}-1" if place.passes is None else place.passes + 1
            yield f"(clock{depth}'={left})"
        for inner in range(depth + 1, self._depth(node) + 1):
            yield f"(clock{inner}'=0)"

    def _depth(self, node: int) -> int:
        """How many clocks a node is inside."""
        clocks = self._model.clocks
        if not clocks or node in self._model.terminals:
            return 0
        return clocks.places[int(clocks.place[node])].path.count(None)

    def _is_head(self, node: int) -> bool:
        clocks = self._model.clocks
        assert clocks
        place = clocks.places[clocks.place[node]]
        return place.is_head and place.passes is None and node not in self._exits
