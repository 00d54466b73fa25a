"""Best play in floats, a component at a time, by Gauss-Seidel iteration with a proof of its error.

The rows and the proof are those of `_solvers.decisions`: if no row of a node exceeds `error` in
slack + reach + P error, then value + error is not improved on by any option, and value - error is
attained by any tied ones. So the iteration may take any shortcut, and extrapolates.
"""

import math

from oddsmith._native.kernels.graphs import Components, Graph
from oddsmith._native.layout import Floats, Int8s, Int32s, Struct, Words, struct
from oddsmith._native.runtime.intrinsics import compiled, require

ROUNDOFF, UNDERFLOW = 2.0**-53, 1e-300
MOST_SWEEPS = 4_000
_VISITS_A_CALL = 2**24
_STRIDE = 3
"""Sweeps between two looks at how the values are moving."""
_LAP, _SLOWEST = 64, 0.75
"""In so many sweeps the changes must shrink so far, or factorising is quicker."""
_LOADING, _ITERATING, _PROVING = range(3)


@struct
class Game(Struct):
    graph: Graph
    components: Components
    weight: Int32s
    reward: Int32s
    owner: Int8s
    weights: Floats
    rewards: Floats
    widest_tie: float
    stakes: float
    may_stall: int
    """If not, a component in which the players together could stay for ever is a trap."""
    value: Floats
    error: Floats
    tied: Int8s

    done: int
    """Components."""
    phase: int
    sweeps: int
    visits: int
    spare: float
    excess: float
    earlier_excess: float

    # The component in hand. By node:
    place: Int32s
    size: int
    first: Int32s
    sign: Floats
    x: Floats
    """Its values, and then its errors."""
    before: Floats
    step: Floats
    # By row, for the edges that leave it:
    known: Floats
    magnitude: Floats
    inherited: Floats
    length: Int32s
    start: Words
    # By edge within it:
    inner: Int32s
    chance: Floats


def _member(game: Game, place: int) -> int:
    return game.components.order[game.components.starts[game.done] + place]


def _load(game: Game) -> None:
    """A chance node has one row, the mean of its edges. A player's has a row for each edge."""
    graph, label, starts = game.graph, game.components.label, game.components.starts
    game.size = starts[game.done + 1] - starts[game.done]
    for place in range(game.size):
        game.place[_member(game, place)] = place
    rows = inside = 0
    for place in range(game.size):
        node = _member(game, place)
        owner, edge, end = game.owner[node], graph.offsets[node], graph.offsets[node + 1]
        game.first[place], game.sign[place] = rows, -1.0 if owner < 0 else 1.0
        game.x[place] = game.before[place] = game.step[place] = 0.0
        while edge < end:
            known = magnitude = inherited = 0.0
            game.start[rows], game.length[rows] = inside, 1 if owner else end - edge
            for _ in range(game.length[rows]):
                target, chance = graph.target[edge], game.weights[game.weight[edge]]
                reward, beyond = game.rewards[game.reward[edge]], 0.0
                if label[target] == game.done:
                    game.inner[inside], game.chance[inside] = game.place[target], chance
                    inside += 1
                else:
                    beyond = game.value[target]
                    inherited += chance * game.error[target]
                known += chance * (reward + beyond)
                magnitude += chance * (abs(reward) + abs(beyond))
                edge += 1
            game.known[rows], game.magnitude[rows], game.inherited[rows] = (
                known,
                magnitude,
                inherited,
            )
            rows += 1
    game.first[game.size], game.start[rows] = rows, inside


def _can_leave(game: Game, row: int) -> bool:
    leaves = game.start[row + 1] - game.start[row] < game.length[row]
    for edge in range(game.start[row], game.start[row + 1]):
        leaves |= game.before[game.inner[edge]] != 0
    return leaves


def _require_an_end(game: Game) -> None:
    """Mark the nodes whose every row may lead out, or to a marked node. That must be all."""
    left = game.size
    for _ in range(_LAP):
        for place in range(game.size if left else 0):
            row, end = game.first[place], game.first[place + 1]
            while not game.before[place] and row < end and _can_leave(game, row):
                row += 1
            if row == end:
                game.before[place], left = 1.0, left - 1
        if not left:
            break
    require(not left)
    for place in range(game.size):
        game.before[place] = 0.0


def _row(game: Game, row: int) -> float:
    total, x, inner, chance = game.known[row], game.x, game.inner, game.chance
    for edge in range(game.start[row], game.start[row + 1]):
        total += chance[edge] * x[inner[edge]]
    return total


def _best(game: Game, place: int, sign: float) -> float:
    row, end = game.first[place], game.first[place + 1]
    best = _row(game, row)
    if row + 1 == end:
        return best
    best *= sign
    while (row := row + 1) < end:
        best = max(best, sign * _row(game, row))
    return sign * best


def _has_settled(game: Game) -> bool:
    """Sweep once. A value that is tiny beside the others need not settle to its last digit."""
    excess = largest = 0.0
    for place in range(game.size):
        value = _best(game, place, game.sign[place])
        excess = max(excess, abs(value - game.x[place]) - 4 * ROUNDOFF * abs(value))
        largest, game.x[place] = max(largest, abs(value)), value
    require(largest < 1e250)
    if not game.sweeps % _LAP:
        require(game.sweeps <= 4 * _LAP or game.excess < _SLOWEST * game.earlier_excess)
        game.earlier_excess, game.excess = game.excess, math.inf
    game.excess = min(game.excess, excess) if game.sweeps > 1 else excess
    return excess <= ROUNDOFF * largest / 256


def _extrapolate(game: Game) -> None:
    """If the last two strides are in proportion, add the rest of that series (Aitken)."""
    old = mixed = new = size = 0.0
    for place in range(game.size):
        last, step = game.step[place], game.x[place] - game.before[place]
        old, mixed, new = old + last * last, mixed + last * step, new + step * step
        size += game.x[place] * game.x[place]
        game.step[place], game.before[place] = step, game.x[place]
    if 0 < mixed < old and new > 1e-29 * size:
        ratio = mixed / old
        # The leap magnifies whatever is out of proportion, so a long one must be well aimed.
        if new - ratio * mixed < 0.2 * (1 - ratio) * new:
            for place in range(game.size):
                leap = game.x[place] + game.step[place] * ratio / (1 - ratio)
                game.x[place], game.before[place], game.step[place] = leap, leap, 0.0


def _rounding(game: Game, row: int) -> float:
    return (game.length[row] + 5) * (ROUNDOFF * game.magnitude[row] + UNDERFLOW)


def _judge(game: Game, place: int, doubt: float) -> None:
    """Find a node's ties. Leave in `inherited` what each row needs of the error, by itself."""
    node, first, end = _member(game, place), game.first[place], game.first[place + 1]
    value, sign = game.x[place], game.sign[place]
    best, of_best = _best(game, place, sign), 0.0
    for row in range(first, end):
        for edge in range(game.start[row], game.start[row + 1]):
            game.magnitude[row] += game.chance[edge] * abs(game.x[game.inner[edge]])
        if _row(game, row) == best:
            of_best = max(of_best, game.inherited[row] + doubt * _rounding(game, row))
    for row in range(first, end):
        q_value, rounding = _row(game, row), _rounding(game, row)
        widest = game.widest_tie * max(game.magnitude[row], game.stakes)
        own = game.inherited[row] + doubt * rounding
        tied = sign * (best - q_value) <= min(own + of_best, widest)
        regret = sign * (value - q_value)
        slack = game.inherited[row] * (1 + (game.length[row] + 5) * ROUNDOFF) + rounding
        game.inherited[row] = slack + (abs(regret) if tied else -regret)
        if tied:
            game.spare = max(game.spare, rounding + abs(regret) + 1e-10 * slack)
        else:
            game.tied[game.graph.offsets[node] + row - first] = 0
    game.value[node] = value


def _begin_proof(game: Game, doubt: float) -> None:
    game.spare = 0.0
    for place in range(game.size):
        _judge(game, place, doubt)
    for row in range(game.first[game.size]):
        game.known[row] = game.inherited[row]
    for place in range(game.size):
        game.x[place] = game.before[place] = game.step[place] = 0.0


def _is_proved(game: Game) -> bool:
    """Sweep the errors once. Each is given a spare, which covers the rise of those after it."""
    rise = 0.0
    for place in range(game.size):
        error = _best(game, place, 1.0) + game.spare
        rise, game.x[place] = max(rise, error - game.x[place]), error
        require(abs(error) < 1e11 * game.spare)  # Or rounding would swallow the spare.
    return rise <= 0.75 * game.spare


def _finish(game: Game) -> None:
    for place in range(game.size):
        game.error[_member(game, place)] = game.x[place]
    game.done, game.phase = game.done + 1, _LOADING


@compiled
def find_values(game: Game) -> None:
    """Solve some more components. Traps at one that does not settle, or has no proof."""
    game.visits = 0
    while game.done < game.components.count and game.visits < _VISITS_A_CALL:
        game.sweeps += 1
        if game.phase == _LOADING:
            _load(game)
            game.phase, game.sweeps = _ITERATING, 0
            if not game.first[game.size]:  # A terminal.
                game.done, game.phase = game.done + 1, _LOADING
            elif game.start[game.first[game.size]] and not game.may_stall:
                _require_an_end(game)
        elif game.phase == _PROVING:
            if _is_proved(game):
                _finish(game)
            elif not game.sweeps % _STRIDE:
                _extrapolate(game)
        elif _has_settled(game) | (acyclic := not game.start[game.first[game.size]]):
            _begin_proof(game, 1.0 if acyclic else 256.0)
            game.phase, game.sweeps = _PROVING, 0
            if acyclic:
                game.x[0] = _best(game, 0, 1.0) * (1 + 4 * ROUNDOFF)
                _finish(game)
        elif not game.sweeps % _STRIDE:
            _extrapolate(game)
        require(game.sweeps < MOST_SWEEPS)
        game.visits += game.size + game.start[game.first[game.size]]
