from fractions import Fraction

import pytest


def test_a_table(run):
    lines = run("odds g.py:dice count=1..3 --chance result<=2").lines
    assert lines[0] == "dice sides=6"
    assert lines[-4:] == [
        "count mean exactly result<=2",
        "1 3.5 7/2 33.33%",
        "2 7 7 2.78%",
        "3 10.5 21/2 0%",
    ]


def test_several_parameters_as_json_and_csv(run):
    truth = {(n, s): Fraction(n * (s + 1), 2) for n in (1, 2) for s in (4, 6)}
    cases = run("odds g.py:dice count=1..2 sides=4,6 --json").json
    assert {tuple(c["params"].values()): Fraction(c["mean_exact"]) for c in cases} == truth
    assert [len(case["distribution"]) for case in cases] == [4, 6, 7, 11]
    rows = run("odds g.py:dice count=1..2 sides=4,6 --csv").csv
    assert {(int(r["count"]), int(r["sides"])): Fraction(r["mean_exact"]) for r in rows} == truth


def test_a_parameter_named_like_a_column_does_not_share_its_heading(run, folder):
    (folder / "own.py").write_text("def own(rng, mean=0, runs=0):\n    return 10 * mean + runs\n")
    rows = run("odds own.py mean=1,2 --csv").csv
    assert [(row["mean (parameter)"], row["mean"]) for row in rows] == [
        ("1", "10.0"),
        ("2", "20.0"),
    ]
    rows = run("simulate own.py runs=1,2 --runs 5 --csv").csv
    assert [(row["runs (parameter)"], row["runs"]) for row in rows] == [("1", "5"), ("2", "5")]


def test_a_sweep_of_one_case_is_still_a_list(run):
    assert isinstance(run("odds g.py:dice count=2..2 --json").json, list)


def test_values_under_best_play(run):
    rows = run("solve memory_duel pairs=2,4 --csv").csv
    assert [row["value_exact"] for row in rows] == ["-2/3", "-4/35"]


def test_outcomes_that_are_not_numbers_get_a_column_each(run):
    assert run("odds g.py:pick among=[a,b],[b,c,c,c]").lines[-2:] == [
        "[a,b] 50.00% 50.00% 0%",
        "[b,c,c,c] 0% 25.00% 75.00%",
    ]


def test_a_refused_case_loses_no_other(run):
    ran = run("odds g.py:fussy n=1..3 --json", code=1)
    assert [case["mean"] for case in ran.json] == [0.5, None, 1.5]
    assert "two is unlucky" in ran.json[1]["refusal"] and "With n=2" in ran.err
    assert "2 refused" in run("odds g.py:fussy n=1..3", code=1).lines


def test_ctrl_c_keeps_the_cases_that_were_answered(run):
    ran = run("odds g.py:fussy n=7..10 --csv", code=130)
    assert [row["mean"] for row in ran.csv] == ["3.5", "4.0"]
    assert "2 of 4" in ran.err


def test_curves(run, folder):
    pytest.importorskip("matplotlib")
    run("odds g.py:dice count=1..3 sides=4,6 --chance result<5 --plot c.svg")
    picture = (folder / "c.svg").read_text()
    assert "sides=4" in picture and "chance of result&lt;5" in picture


def test_a_cluster_gives_the_same_table_without_seeing_the_files(run, folder, monkeypatch):
    distributed = pytest.importorskip("distributed")
    (folder / "table_rules.py").write_text(
        "def total(rng, count):\n"
        "    total = 0\n"
        "    for _ in range(count):\n"
        "        total += rng.randint(1, 6)\n"
        "    return total\n"
    )
    (folder / "far.py").write_text(
        "from table_rules import total\n"
        "def far(rng, count=1):\n"
        "    points = total(rng, count)\n"
        "    for _ in range(count):\n"
        "        points -= rng.randrange(2)\n"
        "    return points\n"
    )
    from oddsmith._cli import remote

    reach = remote.cluster

    def without_files(address):
        for path in folder.glob("*.py"):
            path.unlink()
        return reach(address)

    here = run("odds far.py count=30..31 --csv").csv
    settings = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as cluster:
        address = cluster.scheduler_address
        builtin = run(f"odds memory pairs=2..3 --csv --scheduler {address}").csv
        monkeypatch.setattr(remote, "cluster", without_files)
        assert run(f"odds far.py count=30..31 --csv --scheduler {address}").csv == here
    assert [row["mean_exact"] for row in here] == ["90", "93"]
    assert [row["mean_exact"] for row in builtin] == ["8/3", "13/3"]
