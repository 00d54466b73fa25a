"""The model as it grows: nodes in lists, and edges in flat arrays."""

import math
from array import array
from copy import copy

import numpy as np
from numpy.typing import NDArray

from oddsmith._machine.script import CHANCE, Edge, Fork
from oddsmith._machine.states.schemas import Schema
from oddsmith._machine.states.store import Key
from oddsmith._model.model import Indexes

_FEW_EDGES = 12


class Nodes:
    def __init__(self) -> None:
        self.state: dict[int, tuple[Schema, Key]] = {}
        """For the nodes that are states, or exits from them."""
        self.parent = array("i")
        """The state from which each node was first reached."""
        self.information_set = array("i")
        self.first = array("q")
        """Where each node's edges begin, or -1 until it has been expanded."""
        self.count = array("i")
        self.target, self.weight, self.effect = array("i"), array("i"), array("i")
        self.weights: dict[tuple[int, int], int] = {}
        """The number of each chance, by its numerator and denominator."""

    def __len__(self) -> int:
        return len(self.parent)

    def copy(self) -> "Nodes":
        twin = Nodes()
        vars(twin).update({name: copy(part) for name, part in vars(self).items()})
        return twin

    def add(self, parent: int, state: tuple[Schema, Key] | None = None) -> int:
        if state:
            self.state[len(self.parent)] = state
        self.parent.append(parent)
        self.information_set.append(-1)
        self.first.append(-1)
        self.count.append(0)
        return len(self.parent) - 1

    def attach(self, node: int, fork: Fork, state: int) -> None:
        """Give a node its edges, and make nodes for the forks among them."""
        edges = fork.edges
        if fork.information_set == CHANCE and len(edges) > _FEW_EDGES:
            edges = merged(edges)
        self.information_set[node], self.first[node] = fork.information_set, len(self.target)
        self.count[node] = len(edges)
        forks, weights = [], self.weights
        targets, chances, effects = [], [], []
        for target, numerator, denominator, effect in edges:
            if isinstance(target, Fork):
                forks.append((inner := self.add(state), target))
                target = inner
            targets.append(target)
            chances.append(weights.setdefault((numerator, denominator), len(weights)))
            effects.append(effect)
        self.target.fromlist(targets)
        self.weight.fromlist(chances)
        self.effect.fromlist(effects)
        for inner, below in forks:
            self.attach(inner, below, state)

    def targets(self, node: int) -> "array[int]":
        return self.target[self.first[node] : self.first[node] + self.count[node]]

    def in_order(self) -> tuple[NDArray[np.int64], Indexes, Indexes, Indexes]:
        """Offsets, and the target, weight and effect of each edge, sorted by the node it leaves."""
        count = np.array(self.count, np.int64)
        offsets = np.concatenate([[0], np.cumsum(count)])
        order = np.repeat((np.array(self.first) - offsets[:-1]).astype(np.int32), count)
        order += np.arange(len(order), dtype=np.int32)
        target, weight, effect = (
            np.frombuffer(column, np.int32)[order]
            for column in (self.target, self.weight, self.effect)
        )
        return offsets, target, weight, effect


def merged(edges: list[Edge]) -> list[Edge]:
    """One edge for each target and effect."""
    totals: dict[tuple[int, int], tuple[int, int]] = {}
    forks = []
    for edge in edges:
        target, numerator, denominator, effect = edge
        if not isinstance(target, int):
            forks.append(edge)
            continue
        top, bottom = totals.get((target, effect), (0, denominator))
        common = bottom if bottom == denominator else math.lcm(bottom, denominator)
        totals[target, effect] = (
            top * (common // bottom) + numerator * (common // denominator),
            common,
        )
    return [*forks, *((target, *chance, effect) for (target, effect), chance in totals.items())]
