"""Best play in floats on nodes that lie on cycles, with a proof of how accurate it is."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import bicgstab

from oddsmith._frozen import frozen
from oddsmith._solvers.budget import Budget, Passes
from oddsmith._solvers.components import ROUNDOFF, Floats, Ints, Mask, adjacency
from oddsmith._solvers.decisions import termination
from oddsmith._solvers.decisions.arena import MAX, MIN, Arena
from oddsmith._solvers.decisions.bellman import Bellman
from oddsmith._solvers.decisions.policy_iteration import switched
from oddsmith._solvers.decisions.routes import shortest_paths
from oddsmith._solvers.sparse_lu import DISCOUNT, discounted_lu, too_dense

_SWEEPS = 16
_SIMULTANEOUS_ROUNDS = 6
_NOISY_ROUNDS = 4
_ROUNDS_TO_A_REROUTE = 8
_PROOF_ROUNDS = 50
_LARGE_COMPONENT = 2_000
_NARROW = 100
# Rounding grows with the length of play. A small block is held to less, being cheap to redo.
_SMALL_EDGES = 2_000
_LONGEST_PLAY = {True: 1e3, False: 1e6}


@frozen
class Proof:
    error: Floats
    tied: Mask
    """By row."""


class Block:
    """Nodes whose edges lead to one another or to nodes with known values.

    `arena` holds the same nodes and edges in the same order, and one terminal for all the rest.
    """

    def __init__(self, arena: Arena, bellman: Bellman, choice: Ints, *, stalls: bool) -> None:
        self.arena, self.bellman, self.stalls = arena, bellman, stalls
        self._size = size = arena.size - 1
        inside = arena.target < size
        ends = np.append(0, inside.cumsum())[np.append(bellman.start, len(inside))].astype(np.int32)
        self._matrix = csr_array(
            (bellman.chance[inside], arena.target[inside], ends), shape=(len(bellman.start), size)
        )
        self._iterating = _has_wide_component(arena)
        self._rows = self._rows_of(choice)
        self._factorised: tuple[Ints, Callable[[Floats], Floats]] | None = None
        self._converged = False
        self._switches = {MAX: 0, MIN: 0}
        self.value: Floats = np.zeros(size)

    @property
    def choice(self) -> Ints:
        """An edge for each node. Those of MAX always end the game, however floats have fared."""
        return np.append(self.bellman.start[self._rows], len(self.arena.target))

    def improve(self, budget: Budget) -> None:
        """Policy iteration, as far as floats can take it."""
        bellman = self.bellman
        if not self.stalls:
            self._value_iteration()
        passes = Passes(budget, self._size, "Finding best play")
        rounds = noisy = 0
        while noisy < _NOISY_ROUNDS and rounds < self._size + 100:
            rounds += 1
            self.value = self._solve(self._rows, bellman.known)
            gain = -bellman.regret(self._q_values(), self.value)
            gain -= gain[self._rows].repeat(bellman.rows)
            magnitude = np.maximum(
                magnitude := self._magnitude(), magnitude[self._rows].repeat(bellman.rows)
            )
            gain[~(gain > 32 * ROUNDOFF * magnitude)] = 0
            if not gain.any():
                self._converged = True
                return
            passes.charge(self._size)
            if rounds < _SIMULTANEOUS_ROUNDS and not self.stalls:
                # Both players switch at once. That may never settle, but it usually does quickly.
                self._value_iteration()
                continue
            better = bellman.start[bellman.leading(gain)[bellman.highest(gain) > 0]]
            choice, positive_cycles = switched(self.arena, self.choice, better, stalls=self.stalls)
            before, self._rows = self._rows, self._rows_of(choice)
            noisy += (
                bool(positive_cycles)
                or not (gain > 1e-11 * magnitude).any()
                or not self._ends_within(0.01 / DISCOUNT)
            )
            for player in (MAX, MIN):
                moved = (self._rows != before) & (self.arena.owner[:-1] == player)
                if moved.any() and self._reroute_is_due(player):
                    self._reroute(player, moved)
        self.value = self._solve(self._rows, bellman.known)
        self._converged = not (
            -bellman.regret(self._q_values(), self.value) > 1e-11 * magnitude
        ).any()

    def proof(self) -> Proof | None:
        """Error bounds, or None where play is too long or ties let it stall.

        If no row of a node exceeds `error` in slack + reach + P error, then value + error is not
        improved on by any option and value - error is attained by any tied ones.
        """
        bellman, rows, matrix = self.bellman, self._rows, self._matrix
        if not self._converged:
            return None
        regret, magnitude = bellman.regret(self._q_values(), self.value), self._magnitude()
        rounding = bellman.rounding(magnitude)
        slack = bellman.inherited + rounding
        error = self._solve(rows, slack + abs(regret))
        regret_to_chosen = regret - regret[rows].repeat(bellman.rows)
        tied = bellman.tied(regret_to_chosen, slack + matrix @ error, magnitude)
        needed = slack + bellman.reach(regret, tied)
        # Solving for a little more than is needed leaves room for the rounding of this step.
        spare = rounding / 2 + 1e-10 * abs(error).repeat(bellman.rows)
        for _ in range(_PROOF_ROUNDS):
            error = self._solve(rows, needed + spare)
            if not self._ends_within(_LONGEST_PLAY[len(bellman.edges) < _SMALL_EDGES]):
                return None
            demand = needed + (matrix @ error) * (1 + (bellman.length + 5) * ROUNDOFF)
            if (bellman.highest(demand) <= error).all():
                return Proof(error, tied)
            for _ in range(_SWEEPS):
                demand = needed + spare + matrix @ bellman.highest(demand)
            rows = bellman.leading(demand)
            spare = np.maximum(spare, 1e-10 * abs(error).repeat(bellman.rows))
        return None

    def _q_values(self) -> Floats:
        return np.asarray(self.bellman.known + self._matrix @ self.value)

    def _magnitude(self) -> Floats:
        return np.asarray(self.bellman.magnitude + self._matrix @ abs(self.value))

    def _rows_of(self, choice: Ints) -> Ints:
        return np.asarray(self.bellman.first + (choice - self.arena.offsets[:-1])[:-1])

    def _value_iteration(self) -> None:
        """Choose by a few sweeps of value iteration, each far cheaper than a factorisation.

        Only where play cannot stall: elsewhere the sweeps favour loops that never end the game.
        """
        bellman = self.bellman
        for _ in range(_SWEEPS):
            self.value = bellman.best(self._q_values())
        self._rows = bellman.leading(bellman.sign * self._q_values())

    def _reroute_is_due(self, player: int) -> bool:
        """Count a round in which this player switched. Most games never need rerouting."""
        self._switches[player] += 1
        periods, early = divmod(self._switches[player], _ROUNDS_TO_A_REROUTE)
        if early or not (self.arena.owner == MIN).any():
            return not early
        if self.stalls and (self.bellman.reward[self.arena.inner] > 0).any():
            return False  # With a loop that gains, the order of switches can decide a refusal.
        # Rerouting MAX ignores MIN's best response, so it need not improve the policy. Doing it
        # at doubling intervals leaves plain policy iteration the time to converge.
        return player == MIN or periods.bit_count() == 1

    def _reroute(self, player: int, moved: Mask) -> None:
        """Switch a player to shortest paths to the nodes just switched, where that gains."""
        arena, bellman, rows = self.arena, self.bellman, self._rows
        value = player * self._solve(rows, bellman.known)
        if not np.isfinite(value).all():
            return
        live = arena.inner & arena.following(self.choice, arena.owner == -player)
        goal_value = np.append(np.where(moved, value, -np.inf), -np.inf)
        edge, estimate = shortest_paths(
            arena, live, bellman.chance, player * bellman.reward, goal_value
        )
        mine = arena.owner[:-1] == player
        candidates = np.flatnonzero(mine & (edge[:-1] >= 0) & (estimate[:-1] > value))
        candidates = candidates[np.argsort(-estimate[candidates], kind="stable")]
        noise = 16 * ROUNDOFF * abs(value)
        while len(candidates):
            trial = rows.copy()
            trial[candidates] = self._rows_of(edge)[candidates]
            trial = self._proper(trial)
            gain = player * self._solve(trial, bellman.known) - value
            if (gain > noise)[candidates].any():
                # The better of two strategies at each node does as well as either. Where floats
                # see no difference, a gain too slight for them is likelier than a loss.
                self._rows = self._proper(np.where(gain >= -noise, trial, rows))
                return
            candidates = candidates[: len(candidates) // 4]  # The way may pay only from nearer by.

    def _proper(self, rows: Ints) -> Ints:
        """`rows`, but with the present ones wherever those might not end the game."""
        if not self.stalls:
            return rows
        arena, choice = self.arena, np.append(self.bellman.start[rows], 0)
        in_trap = termination.trap(arena, arena.following(choice, arena.owner == MAX))
        return np.where(in_trap[:-1], self._rows, rows)

    def _ends_within(self, limit: float) -> bool:
        """Whether the strategy last solved for leaves the block within `limit` steps on average."""
        assert self._factorised
        steps = self._factorised[1](np.ones(self._size))
        return bool(((steps > 0.5) & (steps <= limit)).all())

    def _solve(self, rows: Ints, by_row: Floats) -> Floats:
        """The x with x = by_row + P x when each node takes its row; NaN if floats find none."""
        if self._factorised is None or (self._factorised[0] != rows).any():
            self._factorised = rows, self._solver(self._matrix[rows])
        return self._factorised[1](by_row[rows])

    def _solver(self, matrix: csr_array) -> Callable[[Floats], Floats]:
        """Nodes that merely pass play on to a draw are eliminated: half the work."""
        passing = np.diff(matrix.indptr) == 1
        passing[passing] = ~passing[matrix.indices[matrix.indptr[:-1][passing]]]
        kept, passed = np.flatnonzero(~passing), np.flatnonzero(passing)
        onward, share = matrix.indices[matrix.indptr[passed]], matrix.data[matrix.indptr[passed]]
        place = ((~passing).cumsum() - 1).astype(np.int32)
        place[passed] = place[onward]
        factor = np.ones(self._size)
        factor[passed] = share
        rest = matrix[kept]
        short = csr_array(
            (rest.data * factor[rest.indices], place[rest.indices], rest.indptr.copy()),
            shape=(len(kept), len(kept)),
        )
        system = eye_array(len(kept), format="csr") - short
        self._iterating = self._iterating and _well_mixed(system)
        inner = _iterated(system) if self._iterating else _factorised(system)

        def solve(known: Floats) -> Floats:
            x: Floats = known * passing
            x[kept] = inner(known[kept] + rest @ x)
            x[passed] += share * x[onward]
            return x

        return solve


def _factorised(system: csr_array) -> Callable[[Floats], Floats]:
    try:
        factors = discounted_lu(system)
    except RuntimeError:
        return lambda known: np.full_like(known, np.nan)

    def solve(known: Floats) -> Floats:
        x = factors.solve(known)  # One correction takes the discount away.
        return np.asarray(x + factors.solve(known - system @ x))

    return solve


def _has_wide_component(arena: Arena) -> bool:
    """Whether a large component is unlike a corridor, whose factors are always cheap.

    While most of a corridor's nodes quit it passes for well mixed, yet iteration loses the small
    differences that lead along it.
    """
    _, members, counts = np.unique(arena.components[0], return_index=True, return_counts=True)
    if not len(starts := members[counts > _LARGE_COMPONENT]):
        return False
    links = adjacency(arena.size, arena.source[arena.inner], arena.target[arena.inner])
    steps = dijkstra(links, directed=False, indices=starts, unweighted=True, min_only=True)
    return bool(np.bincount(steps[np.isfinite(steps)].astype(int)).max() > _NARROW)


def _well_mixed(system: csr_array) -> bool:
    """Closely linked nodes have dense factors, and are where iteration converges soonest."""
    size = system.shape[0]
    if bicgstab(system, np.arange(size) % 7 + 1.0, rtol=1e-8, maxiter=60)[1] == 0:
        return True
    entries = system.tocoo()
    return too_dense(size, entries.row, entries.col)


def _iterated(system: csr_array) -> Callable[[Floats], Floats]:
    """The proof trusts this no more than it does the factors."""

    def solve(known: Floats) -> Floats:
        x = np.zeros_like(known)
        for _ in range(3):
            left = known - system @ x
            if scale := abs(left).max():
                x += scale * bicgstab(system, left / scale, rtol=1e-8, maxiter=2_000)[0]
        return x

    return solve
