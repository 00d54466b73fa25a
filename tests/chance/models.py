"""Graphs built by hand, and their distributions found slowly, with dicts and fractions."""

from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from oddsmith._limits import Limits, silent
from oddsmith._model.clocks import Place
from oddsmith._model.model import Clocks, Model
from oddsmith._model.terminals import DISCARDED, Affine, Computed
from oddsmith._solvers.chance import distribution

COUNT = Affine(0, (1,))


@dataclass(eq=False)
class Rule:
    """An ending that runs `function` on the tallies it reads, and notes each call."""

    function: object
    reads: tuple = (0,)
    formula: object = lambda *ranges: None
    calls: list = field(default_factory=list)

    def outcome(self, tallies):
        self.calls.append(values := tuple(tallies[i] for i in self.reads))
        return self.function(*values)

    def shape(self, ranges):
        return self.formula(*(ranges[i] for i in self.reads))


class Rules(list):
    """The result function of a model: a `Computed` terminal's key is its rule's index."""

    def terminal(self, found):
        if not isinstance(found, Rule):
            return found
        if found not in self:
            self.append(found)
        return Computed(self.index(found), found.reads)

    def outcome(self, key, tallies):
        return self[key].outcome(tallies)

    def shape(self, key, ranges):
        return self[key].shape(ranges)


@dataclass(eq=False)
class Built(Model):
    """A model, with what a solver needs beside it."""

    rules: Rules = None
    states: list = None

    def outcome(self, node, tallies):
        terminal = self.terminals[node]
        rule = self.rules[terminal.key] if isinstance(terminal, Computed) else terminal
        return rule.outcome(tallies)


def build(start, moves, *, tallies=0, place=None, exit=None):
    """The model of the states that `start` leads to.

    `moves(state)` is an ending, or a list of (relative weight, next state, *steps). With clocks,
    `place(state)` is its `Place`, and `exit(state)` the exit of a head or None.
    """
    states, number = [start], {start: 0}
    offsets, edges, endings, exits = [0], [], {}, []
    weights, steps, rules = {}, {(0,) * tallies: 0}, Rules()

    def node(state):
        if state not in number:
            number[state] = len(states)
            states.append(state)
        return number[state]

    for state in states:
        found = moves(state)
        if isinstance(found, list):
            total = sum(move[0] for move in found)
            for weight, following, *step in found:
                weight = weights.setdefault(Fraction(weight) / total, len(weights))
                step = steps.setdefault((*step, *[0] * (tallies - len(step))), len(steps))
                edges.append((node(following), weight, step))
        else:
            endings[number[state]] = rules.terminal(found)
        offsets.append(len(edges))
        way_out = exit and exit(state)
        exits.append(-1 if way_out is None else node(way_out))
    clocks = None
    if place:
        places = {}
        index = [places.setdefault(place(state), len(places)) for state in states]
        clocks = Clocks(list(places), np.array(index, np.int32), np.array(exits, np.int32))
    columns = np.array(edges, dtype=np.int32).reshape(-1, 3).T.copy()
    return Built(
        np.array(offsets),
        *columns,
        list(weights),
        list(steps),
        endings,
        clocks,
        rules=rules,
        states=states,
    )


def table(rows, **options):
    """The model of a dict from state to moves, which starts at its first key."""
    return build(next(iter(rows)), rows.__getitem__, **options)


def counted(passes, first, body, ending, *, tallies=0):
    """A loop from the state `first`. `body(state)` lists moves, to None for an early return."""

    def moves(state):
        match state:
            case "start":
                return [(1, ("head", first))]
            case ("head", at):
                return [
                    (weight, ("end", ending(None)) if to is None else ("head", to), *step)
                    for weight, to, *step in body(at)
                ]
            case ("exit", at):
                return [(1, ("end", ending(at)))]
        return state[1]

    def place(state):
        if state == "start":
            return Place((0, None), passes)
        return Place((0, None)) if state[0] == "head" else Place()

    def exit(state):
        return ("exit", state[1]) if state[0] == "head" else None

    return build("start", moves, tallies=tallies, place=place, exit=exit)


def solved(model, exact=True, progress=silent, **limits):
    return distribution(
        model,
        results=model.rules,
        describe=lambda node: f"state {model.states[node]}",
        exact=exact,
        limits=Limits(**limits),
        progress=progress,
    )


def slowly(model):
    """The distribution of a model with finitely many (node, moment, tallies), by elimination."""
    clocks = model.clocks

    def arrive(node, moment):
        if node in model.terminals or clocks is None:
            return ()
        return clocks.places[clocks.place[node]].after(moment)

    def moves(state):
        node, moment, tallies = state
        if node in model.terminals:
            return {("result", model.outcome(node, tallies)): Fraction(1)}
        if clocks and clocks.places[clocks.place[node]].is_head and moment[-1] == 0:
            node = clocks.exit[node]
        found = defaultdict(Fraction)
        for edge in range(model.offsets[node], model.offsets[node + 1]):
            to = int(model.target[edge])
            after = tuple(a + b for a, b in zip(tallies, model.rewards[model.reward[edge]]))
            found[to, arrive(to, moment), after] += model.weights[model.weight[edge]]
        return found

    first = (0, arrive(0, ()), model.rewards[0])
    out, into, states = {"start": {first: Fraction(1)}}, {first: {"start"}}, [first]
    for state in states:
        out[state] = moves(state)
        for following in out[state]:
            if following not in into and following[0] != "result":
                states.append(following)
            into.setdefault(following, set()).add(state)
    for state in states:
        row = out.pop(state)
        stay = row.pop(state, 0)
        for earlier in into[state] & out.keys():
            share = out[earlier].pop(state) / (1 - stay)
            for following, chance in row.items():
                out[earlier][following] = out[earlier].get(following, 0) + share * chance
                into[following].add(earlier)
    kept = {result: p for (_, result), p in out["start"].items() if result is not DISCARDED}
    return {result: p / sum(kept.values()) for result, p in kept.items()}


def amnesia(numbers, memory, turns):
    """Selective Amnesia, with the numbers renamed in order of appearance."""

    def body(state):
        larry, robin = state
        held = len({*larry, *robin})
        moves = []
        for called in range(min(held + 1, numbers)):
            his = (*(each for each in larry if each != called), called)[-memory:]
            hers = robin if called in robin else (*robin, called)[-memory:]
            name = {each: i for i, each in enumerate(dict.fromkeys(hers + his))}
            after = tuple(name[each] for each in his), tuple(name[each] for each in hers)
            weight = numbers - held if called == held else 1
            moves.append((weight, after, (called in larry) - (called in robin)))
        return moves

    ending = Rule(abs)
    return counted(turns, ((), ()), body, lambda state: ending, tallies=1)


def haddad_monmege(n, ending=lambda at: COUNT):
    def moves(at):
        if at in (0, 2 * n):
            return ending(at)
        if at == n:
            return [(7, n - 1, 1), (3, n + 1, 1)]
        return [(1, at + (1 if at > n else -1), 1), (1, n, 1)]

    return build(n, moves, tallies=1)


def tosses(ending, heads=1, tails=1):
    """Tosses up to the first head, with their number as the tally."""
    return table({"toss": [(heads, "end", 1), (tails, "toss", 1)], "end": ending}, tallies=1)
