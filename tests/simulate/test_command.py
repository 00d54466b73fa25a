"""`oddsmith simulate` and `--check`, as typed."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from oddsmith._cli import main

GAMES = """
import os

def die(rng, sides=6):
    return rng.randint(1, sides)

def word(rng, n=2):
    return rng.choice(["=sum", "[bold]", None][:n])

def guess(rng):
    return rng.decide([0, 1], sees=()) == (rng.random() < 0.75)

def ones(player, sees, options):
    return 1

def drift(rng):
    at = 0
    while rng.random() < 0.5:
        at += rng.choice([-1, 1])
    return at

def slow(rng, parent=0):
    if os.getppid() != parent and rng.random() < 0.001:
        open("in_worker", "w").close()
    return rng.randrange(2)
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    (tmp_path / "g.py").write_text(GAMES)
    monkeypatch.chdir(tmp_path)

    def run(line, *more, code=0):
        with pytest.raises(SystemExit) as exit:
            main([*line.split(), *more])
        printed = capsys.readouterr()
        assert exit.value.code == code, printed.err
        return printed.out if not code else printed.out + printed.err

    return run


def test_text_gives_the_seed_the_interval_and_chances(run):
    printed = run("simulate g.py:die --runs 6000 --seed 3 --chance", "result > 6")
    assert "6,000 plays, seed 3" in printed and "simulation of the rules" in printed
    assert "0.000%, 95% interval 0.000% to 0.062%" in printed


def test_json_has_the_common_keys_and_a_seed_that_repeats_it(run):
    data = json.loads(run("simulate g.py:die sides=4 --runs 4000 --json --chance result==1"))
    assert (data["game"], data["params"], data["mean_exact"]) == ("die", {"sides": 4}, None)
    assert (data["runs"], data["kept"], data["tail"]) == (4000, 4000, 0)
    rows = data["distribution"]
    assert data["mean"] == pytest.approx(sum(row["outcome"] * row["probability"] for row in rows))
    assert data["interval"][0] < data["mean"] < data["interval"][1]
    assert data["chances"][0]["probability"] == rows[0]["count"] / 4000
    again = run(f"simulate g.py:die sides=4 --runs 4000 --json --seed {data['seed']}")
    assert json.loads(again)["distribution"] == rows


def test_outcomes_stay_text(run):
    rows = list(csv.DictReader(io.StringIO(run("simulate g.py:word n=3 --runs 90 --csv"))))
    assert {row["outcome"] for row in rows} == {"'=sum", "[bold]", "None"}
    assert "result == '[bold]'" in run("simulate g.py:word n=1,2 --runs 90")


def test_a_sweep_keeps_its_rows_when_one_is_refused(run):
    printed = run("simulate g.py:die sides=0..2 --runs 100", code=1)
    assert "refused" in printed and "With sides=0: The rules raised ValueError" in printed
    assert "randint(1, 0) has nothing to choose from" in printed
    rows = csv.DictReader(
        io.StringIO(run("simulate g.py:die sides=3,9 --runs 4000 --seed 1 --csv"))
    )
    assert [round(float(row["mean"])) for row in rows] == [2, 5]


def test_precision_and_strategy(run):
    line = "simulate g.py:guess --strategy g.py:ones --runs 100 --precision 0.02 --seed 1 --json"
    data = json.loads(run(line))
    low, high = data["interval"]
    assert high - low <= 0.02 and data["mean"] == pytest.approx(0.75, abs=0.02)


def test_a_script_with_one_pass_as_the_play(run, tmp_path):
    script = "import random\nrandom.seed(1)\nfor _ in range(10**9):\n    x = random.randint(1, 4)\n"
    (tmp_path / "s.py").write_text(script)
    line = "simulate s.py --once 3 --result x --runs 400 --seed 1 --json --workers"
    one, two = (json.loads(run(line, workers)) for workers in "12")
    assert one["distribution"] == two["distribution"] and len(one["distribution"]) == 4
    assert two["method"].endswith("on 2 processes")


@pytest.mark.parametrize("line", ["simulate g.py:die", "simulate g.py:die sides=2..4"])
def test_plots(run, tmp_path, line):
    pytest.importorskip("matplotlib")
    run(f"{line} --runs 100 --plot out.svg")
    assert "<svg" in (tmp_path / "out.svg").read_text()


def test_a_sweep_on_a_cluster_gives_the_same_counts(run):
    distributed = pytest.importorskip("distributed")
    line = "simulate g.py:die sides=2,3 --runs 3000 --seed 1 --json"
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    ) as local:
        there = json.loads(run(line, "--scheduler", local.scheduler_address))
    assert [row["distribution"] for row in there] == [
        row["distribution"] for row in json.loads(run(line))
    ]
    assert all(row["method"].endswith("on a Dask cluster") for row in there)


@pytest.mark.parametrize("line", ["odds g.py:die", "odds g.py:drift", "solve g.py:guess"])
def test_check_agrees_with_a_right_answer(run, line):
    assert "The simulation agrees" in run(f"{line} --check --runs 3000 --seed 1")
    assert json.loads(run(f"{line} --check --runs 300 --json"))["check"]["agrees"] is True


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_prints_what_was_gathered_and_leaves_no_worker(run, tmp_path):
    line = f"simulate g.py:slow parent={os.getpid()} --runs {10**12} --workers 2 --json"
    with subprocess.Popen(
        [sys.executable, "-m", "oddsmith", *line.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        while not (tmp_path / "in_worker").exists() and command.poll() is None:
            time.sleep(0.05)
        os.killpg(command.pid, signal.SIGINT)
        out, err = command.communicate(timeout=50)  # A worker left over would hold the pipes.
    data = json.loads(out)
    assert (command.returncode, data["interrupted"]) == (130, True) and 0 < data["runs"] < 10**12
    assert b"Stopped early" in err and b"Traceback" not in err and b"leaked" not in err
