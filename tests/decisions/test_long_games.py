"""Corridors, mazes and races, in which a player can stall and the prize is far away."""

import random
from fractions import Fraction

import numpy as np
import pytest
from decisions.boards import choose, draw, end, model_of, random_board, solved, strategy_of

from oddsmith import GameError, LimitError, odds, solve
from oddsmith._limits import Limits, silent
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.decisions import cycles, maximin, policy_iteration, termination, ties
from oddsmith._solvers.decisions.arena import MAX, MIN
from oddsmith._solvers.decisions.game import Game

both_ways = pytest.mark.parametrize("exact", [True, False])


def corridor(rng, length, slip=0, cost=0):
    at = score = 0
    while at < length:
        move = rng.decide(["quit", "back", "on"], sees=at)
        if move == "quit":
            return score
        slipped = slip and rng.choices([True, False], [slip, 10 - slip])[0]
        at = max(at + (1 if (move == "on") != slipped else -1), 0)
        score -= cost
    return score + 10 * length


def grid(rng, side, slippery=False, cost=0):
    x = y = score = 0
    while (x, y) != (side - 1, side - 1):
        move = rng.decide(["quit", "N", "W", "S", "E"], sees=(x, y))
        if move == "quit":
            return score
        if slippery:
            move = rng.choices([move, *"NWSE"], [16, 1, 1, 1, 1])[0]
        x = min(max(x + (move == "E") - (move == "W"), 0), side - 1)
        y = min(max(y + (move == "S") - (move == "N"), 0), side - 1)
        score -= cost
    return score + 10 * side


def race(rng, length):
    first = second = mover = 0
    while length not in (first, second):
        step = rng.decide([-1, 0, 1], sees=(first, second), player=mover)
        if mover:
            second = max(second + step, 0)
        else:
            first = max(first + step, 0)
        mover = 1 - mover
    return first == length


def is_near(solution, truth):
    return abs(Fraction(solution.value) - truth) <= solution.error < 1e-6


@both_ways
@pytest.mark.parametrize("cost", [0, 1])
def test_a_long_corridor_is_walked_to_its_end(exact, cost):
    solution = solve(corridor, {"length": 3000, "cost": cost}, exact=exact)
    assert is_near(solution, 3000 * (10 - cost))
    assert {solution.best(at) for at in range(3000)} == {"on"}


@both_ways
def test_a_slippery_corridor_costs_the_mean_time_to_cross_it(exact):
    crossing = total = 0
    for _ in range(1200):
        crossing = (1 + Fraction(1, 10) * crossing) / Fraction(9, 10)
        total += crossing
    solution = solve(corridor, {"length": 1200, "slip": 1, "cost": 1}, exact=exact)
    assert is_near(solution, 12_000 - total)
    assert {solution.best(at) for at in range(1200)} == {"on"}


@both_ways
def test_the_player_quits_where_the_prize_is_not_worth_the_walk(exact):
    solution = solve(corridor, {"length": 1000, "cost": 20}, exact=exact)
    assert [solution.best(at) for at in range(1000)] == ["quit"] * 501 + ["on"] * 499


def test_a_gain_too_slight_for_floats_is_still_followed():
    length = 1500
    board = [end(1), end(0)]
    for at in reversed(range(length)):
        on, back = 2 * at + 2, max(2 * at - 2, 0)
        board[:0] = choose(at, 2 * length + 1, back, 2 * at + 1), draw((1, on), (1, 2 * length + 1))
    assert solved(board).value == Fraction(1, 2**length)


@both_ways
@pytest.mark.parametrize("cost", [0, 1])
def test_a_grid_is_crossed(exact, cost):
    params = {"side": 40, "cost": cost}
    solution = solve(grid, params, exact=exact)
    assert is_near(solution, 400 - 78 * cost)
    assert dict(odds(grid, params, strategy=solution.strategy)) == {400 - 78 * cost: 1}


@both_ways
def test_free_slippery_moves_all_tie_and_all_end_the_game(exact):
    solution = solve(grid, {"side": 15, "slippery": True}, exact=exact)
    assert is_near(solution, 150)
    assert {best for _, _, best, _ in solution._positions()} == {"N"}


@both_ways
def test_a_racer_who_could_dawdle_runs(exact):
    solution = solve(race, {"length": 60}, exact=exact)
    assert is_near(solution, 1)
    assert {best for _, _, best, _ in solution._positions()} == {1}


def test_exact_values_with_too_many_digits_are_refused_and_floats_answer():
    params = {"side": 20, "slippery": True, "cost": 1}
    with pytest.raises(LimitError, match=r"digits in all.*limit is 5,000,000.*Use floats"):
        solve(grid, params, max_digits=1000)
    assert is_near(solve(grid, params, exact=False), solve(grid, params).value)


def test_a_fair_walk_has_short_values_however_long_it_is():
    length = 2000
    board = [draw((1, max(at - 1, 0), 1), (1, at + 1, 1)) for at in range(length)] + [end(0)]
    assert solved(board, max_digits=100).value == length * (length + 1)


def beside_a_pit(rng, length):
    """Each place is found to risk endless play only once the one before it is."""
    if rng.decide(["enter", "leave"], sees="door") == "leave":
        return 0
    at = 1
    while at < length:
        if rng.decide(["wait", "walk"], sees=at) == "walk" and at:
            at += rng.choice([-1, 1])
    return 1


def test_a_game_that_needs_a_pass_for_each_state_is_refused_until_the_limit_is_raised():
    with pytest.raises(LimitError, match=r"where play can end.*visits.*max_states"):
        solve(beside_a_pit, {"length": 200}, max_states=1000)
    assert solve(beside_a_pit, {"length": 200}).best("door") == "leave"


@both_ways
def test_strategy_iteration_is_held_to_the_limit_on_passes(monkeypatch, exact):
    monkeypatch.setattr("oddsmith._solvers.budget._LEAST_PASSES", 2)
    with pytest.raises(LimitError, match="Finding best play goes over the same"):
        solve(corridor, {"length": 50}, exact=exact, max_states=60)


def random_corridor(rng, players):
    length = rng.randint(10, 30)
    costs = rng.choice([[0], [-1], [0, -1, -2]]) if players == 1 else [0]
    slips = rng.choice([0, 0.3, 1])
    board = [None] * length + [end(100), end(0)]
    for at in range(length):
        player = rng.randrange(players)
        edges = [] if player else [length + 1]
        for step in (1, rng.randint(1 if player else -2, 1), rng.randint(1 if player else -2, 2)):
            to, astray = (min(max(at + each, 0), length) for each in (step, rng.randint(-2, 2)))
            if rng.random() < slips:
                board.append(draw((4, to), (1, astray)))
                to = len(board) - 1
            edges.append((to, rng.choice(costs)))
        board[at] = choose(at, *rng.sample(edges, len(edges)), player=player)
    return board


@pytest.mark.parametrize("players", [1, 2])
def test_rerouting_changes_no_value_and_no_strategy(monkeypatch, players):
    compared = 0
    for seed in range(25):
        board = random_corridor(random.Random(seed), players)
        with monkeypatch.context() as patch:
            patch.setattr(maximin, "_GUESS_FROM", 10**9)
            try:
                plain = solved(board)
            except GameError:
                continue
            patch.setattr(maximin, "_GUESS_FROM", 1)
            patch.setattr(cycles, "_ROUNDS_TO_A_REROUTE", 1)
            patch.setattr(policy_iteration, "_LARGE_CYCLE", 1)
            for exact in (True, False):
                rerouted = solved(board, exact=exact)
                assert is_near(rerouted, plain.value)
                assert strategy_of(rerouted, board) == strategy_of(plain, board)
        compared += 1
    assert compared > 15


def opening_every_loop_afresh(arena, live):
    """Opens loops at their nearest nodes, with a search of the whole arena after each change."""
    distance = termination.exit_rank(arena, live, arena.owner == MIN)
    live = live.copy()
    while loops := termination.end_components(
        arena, live & arena.following(arena.first(live), arena.owner == MAX)
    ):
        for loop in loops:
            live[min(loop, key=lambda edge: (distance[arena.source[edge]], -edge))] = False
    return arena.first(live)


def ends(arena, live, choice):
    caught = termination.trap(arena, live & arena.following(choice, arena.owner == MAX))
    return not (caught & arena.having(live)).any()


def could_be_earlier(arena, live, choice):
    return any(
        ends(arena, live, np.where(np.arange(arena.size) == node, edge, choice))
        for edge, node in enumerate(arena.source)
        if live[edge] and arena.owner[node] == MAX and edge < choice[node]
    )


def check_ties(seed):
    """Whether any option had to be given up."""
    rng = random.Random(seed)
    players = rng.choice([1, 2])
    board = (
        random_corridor(rng, players) if seed % 2 else random_board(rng, players=players, size=30)
    )
    arena = Game(model_of(board), str, "max").arena
    live = np.array([rng.random() < 0.8 for _ in arena.target]) | (arena.owner != MAX)[arena.source]
    live &= ~termination.trap(arena, live)[arena.source]
    budget = Budget(exact=True, limits=Limits(), progress=silent)
    expected = opening_every_loop_afresh(arena, live)
    found = ties.earliest(arena, live, budget)
    assert ends(arena, live, found) and not could_be_earlier(arena, live, found)
    assert found.tolist() == expected.tolist() or could_be_earlier(arena, live, expected)
    return bool((expected != arena.first(live)).any())


def test_ties_are_broken_as_the_rule_is_defined():
    assert sum(map(check_ties, range(500))) > 100


def test_an_option_is_not_given_up_for_a_loop_that_is_opened_elsewhere():
    opponent = choose("m", 0, 1, player=1)
    solution = solved([choose("u", 2, 3, 4), choose("v", 0, 3), opponent, end(1), end(0)])
    assert (solution.best("u"), solution.best("v")) == (1, 0)
