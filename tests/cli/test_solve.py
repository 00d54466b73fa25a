from fractions import Fraction

import known_games
import pytest

# With one reroll, a face is kept if it beats the 7/2 that a fresh roll is worth.
BEST = {face: "keep" if face > 3 else "again" for face in range(1, 7)}
COST = {face: abs(face - Fraction(7, 2)) for face in range(1, 7)}


def test_the_value_the_positions_and_the_distribution(run):
    lines = run("solve g.py:reroll").lines
    assert "value 4.25, exactly 17/4" in lines
    assert {"1 'again' 'keep': 2.5", "4 'keep' 'again': 0.5"} <= set(lines)
    assert lines[-1].startswith("6 25.00%")


def test_goal(run):
    data = run("solve g.py:reroll --goal min --mean --json").json
    assert (data["goal"], data["value_exact"], data["mean_exact"]) == ("min", "11/4", "11/4")
    assert run("solve memory_solo pairs=2 --json").json["goal"] == "min"


def test_json_and_csv_hold_every_position(run):
    positions = run("solve g.py:reroll --json").json["positions"]
    assert {each["sees"]: each["best"] for each in positions} == BEST
    assert {
        p["sees"]: max(Fraction(c["cost_exact"]) for c in p["costs"]) for p in positions
    } == COST
    rows = run("solve g.py:reroll --csv").csv
    assert {int(r["sees"]): r["option"] for r in rows if r["best"] == "True"} == BEST
    assert {int(r["sees"]): Fraction(r["cost_exact"]) for r in rows if r["best"] == "False"} == COST


def test_a_long_table_is_shortened_on_screen_only(run):
    assert "--csv" in (out := run("solve g.py:reroll sides=200").out) and out.count("'keep'") < 30
    assert len(run("solve g.py:reroll sides=200 --csv").csv) == 400


def test_floats_state_their_error(run):
    data = run("solve g.py:reroll --float --json").json
    assert abs(data["value"] - 4.25) <= data["error"] < 1e-9 and data["value_exact"] is None
    assert "error at most" in " ".join(run("solve memory_duel --float").lines)


def test_a_rule_of_thumb(run):
    worth = Fraction(1, 6) * 6 + Fraction(5, 6) * Fraction(7, 2)
    line = "odds g.py:reroll --strategy g.py:keep_sixes --json"
    assert run(line).json["mean_exact"] == str(worth)


def test_check_plays_the_strategy(run):
    assert run("solve g.py:reroll --check --runs 2000 --seed 1 --json").json["check"]["agrees"]


def test_the_plot_is_of_the_strategy_where_it_can_be(run, folder):
    pytest.importorskip("matplotlib")
    assert run("solve g.py:reroll --plot s.svg").err == ""
    assert "best option" in (folder / "s.svg").read_text()
    ran = run(f"solve {known_games.__file__}:monty_hall --plot m.svg")
    assert "2/3" in ran.out and "results under best play" in ran.err
    assert "66.67%" in (folder / "m.svg").read_text()


def test_the_graph_names_the_options(run, folder):
    run("solve g.py:reroll --graph g.csv")
    assert (folder / "g.csv").read_text().count("choice,,,again") == 6


def test_the_graph_names_an_option_of_none(run, folder):
    (folder / "skip.py").write_text(
        "def skip(rng):\n    return rng.decide([None, 1], sees=0) or 0\n"
    )
    run("solve skip.py --graph g.csv")
    assert "choice,,,None" in (folder / "g.csv").read_text()
