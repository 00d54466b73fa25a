"""The tie rule: the earliest of the best options that still ends the game."""

import numpy as np

from oddsmith._solvers.budget import Budget, Passes
from oddsmith._solvers.components import Ints, Mask, grouped, offsets_of
from oddsmith._solvers.decisions import termination
from oddsmith._solvers.decisions.arena import MAX, MIN, Arena

_SHORT_SEARCH = 100
_MOST_RETRY_WORK = 1_000_000
"""Options given up, times nodes: the work of trying each of them again."""


def earliest(arena: Arena, live: Mask, budget: Budget) -> Ints:
    """For each node of MAX, its earliest live edge that still ends the game.

    `live` must leave no trap. A loop is a bottom component of a trap: its nodes all lead to one
    another, and to no other node of the trap. In each loop that the earliest edges close, the node
    nearest the way out gives up its edge, until no loop is left. Opening one leaves the others as
    they are, so the order does not matter.

    Without MIN, the other nodes of that loop never change afterwards, since any later loop through
    them holds that node too: so no node could go back to an earlier edge without closing a loop.
    """
    choice = arena.first(live)
    in_trap = termination.trap(arena, live & arena.following(choice, arena.owner == MAX))
    if not in_trap.any():
        return choice
    distance = termination.exit_rank(arena, live, arena.owner == MIN).astype(np.int64)
    rank = distance * arena.size - np.arange(arena.size)  # The later node is nearer on a tie.
    if (arena.owner == MIN).any() and (forced := _forced(arena, live, in_trap, rank)) is not None:
        return np.where(in_trap & (arena.owner == MAX), forced, choice)
    nearness = rank.tolist()
    remedy = "List first the options that bring the end nearer"
    passes = Passes(budget, arena.size, "Breaking ties", remedy)
    play = _Play(arena, live, in_trap)
    search = _LoopSearch(play)
    for start in np.flatnonzero(in_trap).tolist():
        while play.in_trap[start]:
            loop = search.next_loop(start)
            freed = play.open(loop, min(loop, key=nearness.__getitem__))
            passes.charge(len(loop) + search.forget(freed))
    choice = np.where(in_trap & (arena.owner == MAX), play.edges(), choice)
    return _taken_back(arena, live, choice) if (arena.owner == MIN).any() else choice


def _taken_back(arena: Arena, live: Mask, choice: Ints) -> Ints:
    """With MIN, a loop may need opening at a second node, which makes the first one needless."""
    mine = arena.owner == MAX
    while True:
        given_up = np.flatnonzero(
            live & mine[arena.source] & (np.arange(len(live)) < choice[arena.source])
        )
        if len(given_up) * arena.size > _MOST_RETRY_WORK:
            return choice
        before = choice
        for edge in given_up.tolist():
            if edge < choice[arena.source[edge]]:
                trial = choice.copy()
                trial[arena.source[edge]] = edge
                if not termination.trap(arena, live & arena.following(trial, mine)).any():
                    choice = trial
        if choice is before:
            return choice


def _forced(arena: Arena, live: Mask, in_trap: Mask, rank: Ints) -> Ints | None:
    """Each node's first edge towards the way out, if MIN can plainly undo every earlier one.

    No node ever gives up such an edge. If the farther nodes all take theirs, and MIN can then bring
    play back from each earlier edge by way of them alone, this node must take its own too. That
    settles a race, in which MIN joins all the loops into one that is slow to open edge by edge.
    """
    forward = arena.first(live & (~arena.inner | (rank[arena.target] < rank[arena.source])))
    mine = arena.owner == MAX
    steered = in_trap & (mine | (arena.owner == MIN) | (arena.degree == 1))
    edges = live & steered[arena.source] & arena.following(forward, mine)
    at, to = offsets_of(arena.size, arena.source[edges]).tolist(), arena.target[edges].tolist()
    far = rank.tolist()

    def returns(home: int, start: int) -> bool:
        found = [start]
        for node in found:
            if node == home or len(found) > _SHORT_SEARCH:
                return home in found
            if far[node] > far[home]:
                found += [each for each in to[at[node] : at[node + 1]] if each not in found]
        return False

    earlier = np.arange(len(live)) < forward[arena.source]
    earlier &= live & (in_trap & mine)[arena.source]
    undone = map(returns, arena.source[earlier].tolist(), arena.target[earlier].tolist())
    return forward if all(undone) else None


class _Play:
    """The edges that MAX takes for now, and the nodes from which MIN can then stall."""

    def __init__(self, arena: Arena, live: Mask, in_trap: Mask) -> None:
        self._edges = edges = np.flatnonzero(live & in_trap[arena.source])
        source = arena.source[edges]
        # An extra node, which is in no trap, stands for wherever a way out leads.
        target = np.where(arena.inner[edges], arena.target[edges], arena.size)
        in_trap = np.append(in_trap, False)
        self.in_trap: list[bool] = in_trap.tolist()
        self._owner, self._source = arena.owner.tolist(), source.tolist()
        self._target: list[int] = target.tolist()
        self._at = offsets_of(arena.size, source).tolist()
        """Where each node's edges begin. For MAX, the edge that is taken."""
        self._stop = self._at[1:]
        self._into, self._into_at = (each.tolist() for each in grouped(arena.size + 1, target))
        self._holds = np.bincount(source[in_trap[target]], minlength=arena.size).tolist()
        """For MIN, how many edges lead to nodes of the trap."""
        self._funnel: dict[int, int] = {}
        """For some nodes, a nearer one that play is sure to come to."""

    def edges(self) -> Ints:
        return np.asarray(np.append(self._edges, 0)[self._at[:-1]])

    def onward(self, node: int) -> list[int]:
        if node in self._funnel:
            return [self._funnel[node]]
        at = self._at[node]
        return self._target[at : at + 1 if self._owner[node] == MAX else self._stop[node]]

    def open(self, loop: list[int], nearest: int) -> list[int]:
        """Move the loop's nearest node on to its next edge, and return the nodes thus freed."""
        if all(self._owner[node] != MIN for node in loop):
            # Later searches can skip the loop, which keeps a growing one from being walked again.
            self._funnel.update(dict.fromkeys(loop, nearest))
            del self._funnel[nearest]
        self._at[nearest] += 1
        if self.in_trap[self._target[self._at[nearest]]]:
            return []
        self.in_trap[nearest] = False
        freed = [nearest]
        for node in freed:
            for edge in self._into[self._into_at[node] : self._into_at[node + 1]]:
                before = self._source[edge]
                if self.in_trap[before] and self._lets_go(before, edge):
                    self.in_trap[before] = False
                    freed.append(before)
        return freed

    def _lets_go(self, node: int, edge: int) -> bool:
        """Whether a node is free, now that this edge of it leads to a free one."""
        if self._owner[node] == MIN:
            self._holds[node] -= 1
            return not self._holds[node]
        return bool(self._owner[node] != MAX or edge == self._at[node])


class _LoopSearch:
    """Path-based search for strong components (Gabow, 2000), which goes on as the edges change."""

    def __init__(self, play: _Play) -> None:
        self._play = play
        self._path: list[int] = []
        self._place: dict[int, int] = {}
        self._waiting: list[int] = []
        """Where the edges that are yet to be followed lead."""
        self._groups: list[tuple[int, int]] = []
        """Where each strongly connected stretch of the path begins, in it and in `_waiting`."""

    def next_loop(self, start: int) -> list[int]:
        """A loop that play can come to, from the path so far or else from `start`."""
        in_trap, place, waiting, groups = (
            self._play.in_trap,
            self._place,
            self._waiting,
            self._groups,
        )
        if not groups:
            waiting[:] = [start]
        while not groups or len(waiting) > groups[-1][1]:
            node = waiting[-1]
            if not in_trap[node]:
                waiting.pop()
            elif node in place:
                waiting.pop()
                while groups[-1][0] > place[node]:
                    groups.pop()
            else:  # The node stays waiting, to be entered again if its group is dropped.
                groups.append((len(place), len(waiting)))
                place[node] = len(place)
                self._path.append(node)
                waiting += self._play.onward(node)
        return self._drop_group()

    def forget(self, freed: list[int]) -> int:
        """Cut the path short of these nodes, and return how many nodes it lost."""
        before = len(self._path)
        for node in freed:
            while node in self._place:
                self._drop_group()
        return before - len(self._path)

    def _drop_group(self) -> list[int]:
        begins, waited = self._groups.pop()
        nodes = self._path[begins:]
        del self._path[begins:], self._waiting[waited:]
        for node in nodes:
            del self._place[node]
        return nodes
