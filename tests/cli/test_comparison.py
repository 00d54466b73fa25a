import math
import pickle
from fractions import Fraction

import pytest

from oddsmith import Distribution, OddsmithError, odds, plot, simulate, solve
from oddsmith._results.distribution import truncated

Figure = pytest.importorskip("matplotlib.figure").Figure

from oddsmith._results.plot import plot_sweep  # noqa: E402

D4 = Distribution(dict.fromkeys([1, 2, 3, 4], 1))
TWO_D2 = Distribution({2: 1, 3: 2, 4: 1})
WORDS = Distribution({"miss": 1, 2: 1})


def curves(axes):
    return {line.get_label(): dict(line.get_xydata().tolist()) for line in axes.lines}


def legend(axes):
    return [each.get_text() for each in axes.get_legend().texts]


@pytest.mark.parametrize(
    ("view", "d4", "two_d2"),
    [
        ("chance", {1: 0.25, 2: 0.25, 3: 0.25, 4: 0.25}, {2: 0.25, 3: 0.5, 4: 0.25}),
        ("at-least", {1: 1, 2: 0.75, 3: 0.5, 4: 0.25}, {1: 1, 2: 1, 3: 0.75, 4: 0.25}),
        ("at-most", {1: 0.25, 2: 0.5, 3: 0.75, 4: 1}, {1: 0, 2: 0.25, 3: 0.75, 4: 1}),
    ],
)
def test_each_view_at_once_or_one_result_after_another(view, d4, two_d2):
    (together,) = plot({"d4": D4, "2d2": TWO_D2}, view=view).axes
    figure = Figure()
    apart = figure.subplots()
    assert D4.plot(view=view, ax=apart, label="d4") is figure
    TWO_D2.plot(view=view, ax=apart, label="2d2")
    for axes in together, apart:
        assert curves(axes) == {"d4": d4, "2d2": two_d2} and not axes.patches
        assert legend(axes) == ["d4", "2d2"] and axes.get_ylim()[0] == 0


def test_the_callers_own_drawing_stays_and_cleared_axes_start_afresh():
    axes = Figure().subplots()
    axes.axvline(3, label="target")
    plot({"_a": D4, "b": TWO_D2}, ax=axes)
    assert legend(axes) == ["_a", "b", "target"]
    axes = pickle.loads(pickle.dumps(axes))
    axes.clear()
    assert len(TWO_D2.plot(ax=axes).axes[0].patches) == 3


def test_close_chances_look_close():
    wins = {name: Distribution({True: n, False: 1_000 - n}) for name, n in [("a", 625), ("b", 640)]}
    (axes,) = plot(wins).axes
    assert [bar.get_width() for bar in axes.patches] == pytest.approx([0.375, 0.625, 0.36, 0.64])
    assert axes.get_xlim()[0] == 0
    (axes,) = plot_sweep(["n"], [{"n": 1}, {"n": 2}], {"win": [0.625, 0.64]}).axes
    assert axes.get_ylim()[0] <= 0


def test_a_sweep_shades_the_spread():
    figure = plot_sweep(["n"], [{"n": 1}, {"n": 2}], {"mean": [5, 9]}, spreads={"mean": [1, 2]})
    corners = figure.axes[0].collections[0].get_paths()[0].vertices.tolist()
    assert set(map(tuple, corners)) == {(1, 4), (1, 6), (2, 7), (2, 11)}


def test_unexplored_plays_count_only_where_they_are_sure_to():
    partial = truncated(
        {1: Fraction(1, 4), 2: Fraction(1, 4)}, exact=True, method="", low=3, high=math.inf
    )
    least, most = (
        curves(plot({"d4": D4, "x": partial}, view=v).axes[0])["x"] for v in ("at-least", "at-most")
    )
    assert least == {1: 1, 2: 0.75, 3: 0.5, 4: 0}
    assert most == {1: 0.25, 2: 0.5, 3: 0.5, 4: 0.5}


def test_between_distant_outcomes_the_curve_is_level():
    (line,) = Distribution({0: 1, 1: 1, 10: 2}).plot(view="at-least").axes[0].lines
    assert line.get_drawstyle() == "steps-pre" and list(line.get_ydata()) == [1, 0.75, 0.5]


def test_solutions_and_samples():
    def reroll(rng):
        face = rng.randint(1, 2)
        return face if rng.decide([True, False], sees=face) else rng.randint(1, 2)

    def toss(rng):
        return rng.randint(1, 2)

    results = {"best": solve(reroll), 2: odds(toss), "tried": simulate(toss, runs=100, seed=1)}
    (axes,) = plot(results).axes
    assert legend(axes) == ["best", "2", "tried, 100 plays"]
    assert curves(axes)["best"] == {1: 0.25, 2: 0.75}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot({}), "at least one"),
        (lambda: plot([D4]), "dict from label"),
        (lambda: plot(D4), "dict from label"),
        (lambda: plot({"a": {1: 1}}), r"dict under 'a'.*Distribution\(weights\)"),
        (lambda: plot({"a": D4}, view="at least"), '"at-least"'),
        (lambda: plot({"a": D4}, ax=Figure()), "Axes.*not a Figure"),
        (lambda: plot(dict.fromkeys(range(21), D4)), "up to 20"),
        (lambda: WORDS.plot(view="at-most"), "no order"),
        (lambda: D4.plot(view="at-most", ax=D4.plot().axes[0]), "already show"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(OddsmithError, match=message):
        call()
