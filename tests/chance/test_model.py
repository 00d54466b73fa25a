"""The model is plain data, and the solvers run the rules only while they are being called."""

import pickle
from fractions import Fraction

import pytest
from chance.models import Rule, solved, tosses

from oddsmith import odds, solve
from oddsmith._limits import Limits, silent
from oddsmith._model.terminals import Affine, Computed
from oddsmith._solvers.chance import distribution
from oddsmith._solvers.decisions import best_play


def copied(answer):
    return pickle.loads(pickle.dumps(answer._report.model))


def test_a_model_with_clocks_and_tallies_pickles():
    def sixes(rng):
        count = 0
        for _ in range(40):
            count += rng.randint(1, 6) == 6
        return count

    answer = odds(sixes)
    again = distribution(
        copied(answer), results=None, describe=str, exact=True, limits=Limits(), progress=silent
    )
    assert again == answer
    assert again.mean() == Fraction(40, 6)


def test_a_model_with_computed_results_pickles():
    def squared(rng):
        total = 0
        for _ in range(40):
            total += rng.randint(1, 6)
        return total * total

    assert any(isinstance(end, Computed) for end in copied(odds(squared)).terminals.values())


def test_a_model_with_decisions_pickles():
    def one_reroll(rng):
        face = rng.randint(1, 6)
        return face if rng.decide([True, False], sees=face) else rng.randint(1, 6)

    model = copied(solve(one_reroll))
    again = best_play(model, describe=str, goal="max", exact=True, limits=Limits(), progress=silent)
    assert again.value == Fraction(17, 4)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("formula", [None, Affine(0, (2,))])
def test_the_rules_are_not_run_after_the_solver_returns(exact, formula):
    rule = Rule(lambda count: 2 * count, formula=lambda _: formula)
    answer = solved(tosses(rule), exact)
    rule.function = rule.formula = None
    assert 2 in answer
    if formula:
        assert (answer[2], answer.variance()) == pytest.approx((0.5, 8))
