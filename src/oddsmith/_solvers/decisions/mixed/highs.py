"""A large sequence form: HiGHS finds a vertex in floats, and elimination finds it exactly.

Nothing here is trusted. The caller tests the plans against best replies.
"""

import heapq
from collections import defaultdict

import numpy as np
from flint import fmpq
from scipy.optimize import linprog
from scipy.sparse import csr_array, hstack

from oddsmith._frozen import frozen
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.components import Floats
from oddsmith._solvers.decisions.mixed.sequence_form import (
    ONE,
    ZERO,
    SequenceForm,
    Tree,
    Vector,
    rational,
)
from oddsmith._solvers.decisions.mixed.simplex import CONSTANT, Row, add, solved_for

_TOLERANCE = 1e-10
"""The least that HiGHS accepts."""
_NOISE = 1e-11


@frozen
class Vertex:
    """One player's half of a solution."""

    plan: Floats
    slack: Floats
    """For each of the other player's sequences, how much worse it is than the best."""


def vertices(form: SequenceForm, budget: Budget) -> tuple[Vertex, Vertex] | None:
    """Maximise q[0] subject to E x = e, Fᵀq ≤ Aᵀx and x ≥ 0. The dual is player 1's problem."""
    mine, theirs = form.trees
    budget.progress(f"Solving for {mine.size + theirs.size:,} options at once", 0, None)
    scale = max(map(abs, form.payoffs.values()), default=ONE) or ONE
    rows, columns = np.array(list(form.payoffs), dtype=np.int32).reshape(-1, 2).T
    entries = [float(payoff / scale) for payoff in form.payoffs.values()]
    payoffs = csr_array((entries, (columns, rows)), shape=(theirs.size, mine.size))
    e, f = _flows(mine), _flows(theirs)
    free = f.shape[0]
    found = linprog(  # type: ignore[call-overload]
        -np.eye(1, mine.size + free, mine.size)[0],
        A_ub=hstack([-payoffs, f.T]),
        b_ub=np.zeros(theirs.size),
        A_eq=hstack([e, csr_array((e.shape[0], free))]),
        b_eq=np.eye(1, e.shape[0])[0],
        bounds=[(0, None)] * mine.size + [(None, None)] * free,
        method="highs-ds",
        options={
            "primal_feasibility_tolerance": _TOLERANCE,
            "dual_feasibility_tolerance": _TOLERANCE,
        },
    )
    if found.x is None or not found.success:
        return None
    return (
        Vertex(found.x[: mine.size], found.ineqlin.residual),
        Vertex(-found.ineqlin.marginals, found.lower.marginals[: mine.size]),
    )


def _flows(tree: Tree) -> csr_array:
    """A row for the empty sequence, then for each choice its options less its parent."""
    entries = [(1, 0, 0)]
    for row, (_, parent, first, stop) in enumerate(tree.choices, 1):
        entries += [(-1, row, parent), *((1, row, s) for s in range(first, stop))]
    signs, rows, columns = np.array(entries, dtype=np.int32).T
    return csr_array((signs.astype(float), (rows, columns)))


def rough_plan(vertex: Vertex) -> Vector:
    return [rational(weight) if weight > _NOISE else ZERO for weight in vertex.plan.tolist()]


def exact_plan(form: SequenceForm, player: int, vertex: Vertex, budget: Budget) -> Vector:
    """The plan with the same zeros as the vertex, and the same slacks at zero.

    The unknowns are the sequences played, and then the value of each of the other's choices.
    """
    mine, theirs = form.trees[player], form.trees[1 - player]
    played = {s: weight for s, weight in enumerate(rough_plan(vertex)) if weight}
    equations: list[Row] = []
    for _, parent, first, stop in mine.choices:
        if parent in played:
            equations.append({parent: -ONE} | {s: ONE for s in range(first, stop) if s in played})
    tight: dict[int, Row] = {t: {} for t in np.flatnonzero(vertex.slack < _NOISE).tolist() if t}
    for s, t, payoff in form.entries[player]:
        if s in played and t in tight:
            tight[t][s] = payoff
    for value, (_, parent, first, stop) in enumerate(theirs.choices, mine.size):
        for t, sign in [(parent, ONE), *((t, -ONE) for t in range(first, stop))]:
            if t in tight:
                tight[t][value] = sign
    known = played | {CONSTANT: ONE}
    for variable, row in reversed(_eliminate([*equations, *tight.values()], budget)):
        known[variable] = _at(row, known)
    return [known.get(s, ZERO) for s in range(mine.size)]


def _at(row: Row, known: dict[int, fmpq]) -> fmpq:
    return sum((factor * known.get(variable, ZERO) for variable, factor in row.items()), ZERO)


def _eliminate(equations: list[Row], budget: Budget) -> list[tuple[int, Row]]:
    """Each pivot in terms of later ones, shortest equation first. Spare equations are dropped."""
    holding = defaultdict[int, set[int]](set)
    for index, row in enumerate(equations):
        for variable in row:
            holding[variable].add(index)
    queue = sorted((len(row), index) for index, row in enumerate(equations))
    steps = []
    while queue:
        length, index = heapq.heappop(queue)
        row = equations[index]
        if length != len(row) or not (unknowns := row.keys() - {CONSTANT}):
            continue
        variable = min(unknowns, key=lambda each: len(holding[each]))
        steps.append((variable, pivot := solved_for(variable, row)))
        equations[index] = {}
        for each in row:
            holding[each].discard(index)
        others = [other for other in holding.pop(variable) if variable in equations[other]]
        for other in others:
            add(equations[other], equations[other].pop(variable), pivot)
            heapq.heappush(queue, (len(equations[other]), other))
        for each in pivot:
            holding[each].update(others)
        budget.report("Finding exact mixes", len(steps), len(equations))
    return steps
