import csv
import math
import re
import sys
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import product

import known_games
import pytest

from oddsmith import Distribution, LimitError
from oddsmith._results.distribution import deferred, truncated

TWO_DICE = {
    total: Fraction(ways, 36)
    for total, ways in Counter(map(sum, product(range(1, 7), repeat=2))).items()
}


def test_selective_amnesia_from_its_rules(run):
    out = run("odds amnesia --no-shortcuts --explain").out
    assert "1.76882294" in out
    assert str(known_games.ANSWERS[known_games.selective_amnesia][1]) in out
    assert 400 < int(re.search(r"^states +(\d+)", out, re.MULTILINE)[1]) < 500


def test_the_mean_the_spread_and_a_histogram(run):
    lines = run("odds g.py:dice --chance", "result >= 11").lines
    assert lines[0] == "dice count=2 sides=6"
    assert {"mean 7", f"std dev {math.sqrt(35 / 6):.9g}", "median 7"} <= set(lines)
    assert "result >= 11 8.33% (0.0833333333), exactly 1/12" in lines
    rows = [line.split() for line in lines[-11:]]
    assert [row[:2] for row in rows] == [[str(n), f"{float(p):.2%}"] for n, p in TWO_DICE.items()]
    assert len(rows[5][2]) > len(rows[2][2]) > len(rows[0][2])


def test_a_small_chance_is_one_in_so_many(run):
    assert "10 1 in 654,729,075" in run("odds memory").lines


def test_json(run):
    data = run("odds g.py:dice sides=6 --json --chance result<3").json
    assert (data["game"], data["params"], data["defaults"]) == ("dice", {"sides": 6}, {"count": 2})
    assert (data["mean"], data["mean_exact"], data["variance_exact"]) == (7, "7", "35/6")
    assert data["method"] and data["tail"] == 0
    assert data["distribution"] == [
        {"outcome": n, "probability": float(p), "probability_exact": str(p)}
        for n, p in TWO_DICE.items()
    ]
    assert data["chances"] == [
        {"condition": "result<3", "probability": 1 / 36, "probability_exact": "1/36"}
    ]


def test_floats_never_claim_to_be_exact(run):
    data = run("odds g.py:dice --float --json").json
    assert data["mean"] == pytest.approx(7) and data["mean_exact"] is None
    assert {row["probability_exact"] for row in data["distribution"]} == {None}
    assert {row["probability_exact"] for row in run("odds g.py:dice --float --csv").csv} == {""}
    assert "exactly" not in run("odds g.py:coin --float").out


def test_csv(run):
    rows = run("odds g.py:dice --csv").csv
    assert {int(row["outcome"]): Fraction(row["probability_exact"]) for row in rows} == TWO_DICE
    (row,) = run("odds g.py:dice --csv --chance result==7").csv
    assert (row["mean_exact"], row["result==7_exact"]) == ("7", "1/6")


def test_long_fractions_are_shortened_on_screen_only(run):
    derangements = 1
    for n in range(1, 2001):
        derangements = n * derangements + (-1) ** n
    truth = Fraction(derangements, math.factorial(2000))
    whole = f"{Decimal(truth.numerator)}/{Decimal(truth.denominator)}"
    assert len(whole) > 2 * 4300
    assert run("odds cards kinds=2000 --json").json["mean_exact"] == whole
    assert run("odds cards kinds=2000 --csv").csv[1]["probability_exact"] == whole
    out = run("odds cards kinds=2000").out
    assert "0.367879441" in out and "digits" in out and len(out) < 1000


def test_json_is_strict_whatever_the_outcomes(run, folder):
    (folder / "odd.py").write_text(
        "from fractions import Fraction\n"
        "def huge(rng):\n"
        "    return rng.choice([1, 10**5000])\n"
        "def mixed(rng):\n"
        "    return rng.choice([float('inf'), Fraction(1, 3), (1, None), frozenset({2})])\n"
    )
    huge = run("odds odd.py:huge --json").json
    assert huge["mean"] is None and huge["mean_exact"] == "1" + "0" * 4999 + "1/2"
    assert [row["outcome"] for row in huge["distribution"]] == [1, "1" + "0" * 5000]
    assert "5e+4999" in run("odds odd.py:huge").out
    mixed = run("odds odd.py:mixed --json").json
    assert mixed["mean"] is None
    assert sorted(repr(row["outcome"]) for row in mixed["distribution"]) == sorted(
        map(repr, ["inf", "1/3", [1, None], [2]])
    )


def test_text_stays_text(run):
    among = r"among=['=1+1', '[red]x[/red]', '\x1b[2J', -1]"
    out = run("odds g.py:pick", among).out
    assert "[red]x[/red]  25.00%" in out and "\x1b" not in out
    outcomes = {row["outcome"] for row in run("odds g.py:pick --csv", among).csv}
    assert {"'=1+1", "-1"} <= outcomes


def test_an_unbounded_result_has_an_exact_mean_and_a_stated_tail(run):
    data = run("odds g.py:wait --json --chance result>3").json
    assert (data["mean_exact"], data["chances"][0]["probability_exact"]) == ("6", "125/216")
    listed = sum(Fraction(row["probability_exact"]) for row in data["distribution"])
    assert 0 < Fraction(data["tail_exact"]) == 1 - listed
    assert "not listed" in run("odds g.py:wait").out
    assert "not listed" in run("odds g.py:wait --csv").err


def test_an_irrational_figure_gets_bounds_and_is_never_called_exact(run):
    data = run("odds g.py:wander --json --chance result==0").json
    (chance,) = data["chances"]
    low, high = chance["probability_bounds"]
    assert chance["probability_exact"] is None
    assert low - 1e-15 <= 3**-0.5 <= high + 1e-15
    assert chance["probability_explored"] == pytest.approx(3**-0.5)
    assert 0 in [row["outcome"] for row in data["distribution_explored"]]
    assert (
        "0.577350269 over the plays explored only" in run("odds g.py:wander --chance result==0").out
    )
    assert run("odds g.py:reciprocal --json").json["mean_exact"] is None
    assert "0.693147181 over the plays explored only" in run("odds g.py:reciprocal").out


@pytest.fixture
def no_listing(monkeypatch):
    """Make `odds` give a mean of 8/3 whose distribution is too large."""

    def listing():
        raise LimitError("Too many outcomes.")

    lazy = deferred(listing, exact=True, method="a formula", mean=lambda: Fraction(8, 3))
    monkeypatch.setattr("oddsmith.odds", lambda *args, **options: lazy)


@pytest.mark.parametrize(
    "options", ["--mean", "--mean --json", "--mean --csv", "count=1..2", "count=1..2 --csv"]
)
def test_the_mean_does_not_wait_for_the_listing(run, no_listing, options):
    assert "8/3" in run(f"odds g.py:dice {options}").out


def test_json_has_the_tails_keys_even_without_a_listing(run):
    data = run("odds g.py:dice --mean --json").json
    assert data["tail"] is data["tail_exact"] is data["distribution"] is None


def test_the_mean_is_printed_even_if_the_listing_is_refused(run, no_listing):
    ran = run("odds g.py:dice", code=1)
    assert "8/3" in ran.out and "Too many outcomes." in ran.err and "--mean" in ran.err


def test_words_have_no_mean(run, refusal):
    assert run("odds g.py:pick --json").json["mean"] is None
    assert "no mean" in refusal("odds g.py:pick --mean")


def test_explain(run):
    explained = run("odds g.py:dice --explain --json").json["explain"]
    assert explained["tallies"] == ["total"] and len(explained["clocks"]) == 1
    assert "--no-shortcuts" in run("odds cards --explain").out
    with_csv = run("odds g.py:dice --explain --csv")
    assert "total" in with_csv.err and len(with_csv.csv) == 11


def test_explain_says_why_a_game_without_a_loop_has_no_states(run):
    out = run("odds g.py:coin --explain").out
    assert re.search("^states +none: each play was run whole", out, re.MULTILINE)
    assert "in the state" not in out
    assert run("odds g.py:coin p=0.1,0.2 --explain").lines[-1] == "0.2 0.2 1/5 none"
    assert run("odds g.py:coin --explain --json").json["explain"]["states"] == 0


def test_a_negative_decimal_is_a_number_in_csv(run, folder):
    (folder / "money.py").write_text(
        "from decimal import Decimal\n"
        "def bet(rng):\n"
        "    return rng.choice([Decimal('-1.50'), Decimal('2.00')])\n"
    )
    assert [row["outcome"] for row in run("odds money.py --csv").csv] == ["-1.50", "2.00"]


def test_the_graph_file_holds_the_whole_game(run, folder):
    run(f"odds {known_games.__file__}:pass_line --graph craps.csv")
    with (folder / "craps.csv").open() as file:
        edges = list(csv.DictReader(file))
    win = {e["target"]: 1.0 for e in edges if e["target_state"] == "result True"}
    for _ in range(200):
        after = Counter()
        for edge in edges:
            after[edge["source"]] += float(edge["probability"]) * win.get(edge["target"], 0)
        win.update(after)
    assert win["0"] == pytest.approx(244 / 495)


def test_dot_quotes_its_labels(run, folder):
    run("odds g.py:pick --graph g.dot", r"""among=['a"];b', 'c\\']""")
    lines = (folder / "g.dot").read_text().splitlines()[2:-1]
    statement = r'  \d+( -> \d+)? \[label="([^"\\]|\\.)*"(, \w+=\w+)*\];'
    assert all(re.fullmatch(statement, line) for line in lines)
    assert sum("-> " in line and '"1/2"' in line for line in lines) == 2


def test_a_graph_is_of_the_rules_even_where_there_is_a_shortcut(run, folder):
    run("odds cards kinds=3 --graph g.csv")
    assert "result True" in (folder / "g.csv").read_text()


@pytest.mark.parametrize(("name", "start"), [("p.png", b"\x89PNG"), ("p.SVG", b"<?xml")])
def test_plot(run, folder, name, start):
    pytest.importorskip("matplotlib")
    run(f"odds g.py:wait --plot {name}")
    assert (folder / name).read_bytes().startswith(start)
    assert not list(folder.glob(".*"))


def test_check_agrees_with_a_true_answer_and_fails_a_false_one(run, monkeypatch):
    line = "odds g.py:dice --check --runs 4000 --seed 1"
    assert run(line, "--json").json["check"]["agrees"] is True
    even = Distribution(dict.fromkeys(range(2, 13), 1))
    monkeypatch.setattr("oddsmith.odds", lambda *args, **options: even)
    assert "mean 7" in run(line, code=1).lines
    assert "DISAGREES" in run(line, "sides=6..6", code=1).out


def test_a_plays_prints_stay_out_of_the_result(run):
    assert run("odds g.py:chatty --json").json["mean_exact"] == "3/2"


def test_a_warning_is_one_plain_line(run):
    (line,) = run(f"odds g.py:coin p={1 / math.pi}").err.splitlines()
    assert line.startswith("Warning: ") and "g.py" in line


def test_one_pass_of_a_scripts_loop_and_what_was_skipped(run, folder):
    (folder / "script.py").write_text(
        "import random\n"
        "log = open('log.txt', 'w')\n"
        "for trial in range(10**9):\n"
        "    roll = random.randint(1, 6)\n"
    )
    ran = run("odds script.py --json --once 3 --result", "roll > 4")
    assert ran.json["mean_exact"] == "1/3"
    assert "2" in ran.err and not (folder / "log.txt").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("odds amnseia", "Did you mean amnesia?"),
        ("odds g", "Did you mean g.py?"),
        ("odds g.py:dise", "Did you mean dice?"),
        ("odds missing.py", "missing.py"),
        ("odds memory pair=3", "Did you mean pairs?"),
        ("odds memory pairs=many", "pairs"),
        ("odds memory --result moves", "result=moves"),
        ("odds g.py:dice count=two", "should be a number"),
        ("odds g.py:coin flipped=no", "should be true or false"),
        ("odds g.py:fussy n=2", "two is unlucky"),
        ("odds g.py:reroll", "strategy"),
        ("odds g.py:reroll --strategy g.py", "file.py:function"),
        ("odds memory pairs=6 --no-shortcuts --max-states 5", "--max-states"),
        ("odds g.py:coin --max-branches 1", "branches"),
        ("odds g.py:dice count=100 --max-digits 20", "--max-digits"),
    ],
)
def test_a_refusal_names_the_cause(refusal, line, message):
    assert message in refusal(line)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--json --csv", "Choose one"),
        ("--plot p.jpg", ".png or .svg"),
        ("--plot nowhere/p.png", "no folder nowhere"),
        ("--plot taken.png", "a folder"),
        ("--graph g.py", ".csv or .dot"),
        ("--graph " + "x" * 300 + ".csv", "cannot write"),
        ("--graph g.csv count=1..2", "cannot sweep"),
        ("--chance reslt>1", "Did you mean result?"),
        ("--seed 1", "--check"),
        ("--scheduler tcp://127.0.0.1:8786", "sweep"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_options_are_refused_before_any_work(refusal, folder, monkeypatch, options, message):
    (folder / "taken.png").mkdir()
    monkeypatch.setattr("oddsmith.odds", lambda *args, **options: pytest.fail("work began"))
    assert message in refusal(f"odds g.py:dice {options}")


def test_plot_without_matplotlib(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install ".[plot]"' in refusal("odds cards --plot p.png")


def test_a_failed_write_spoils_no_older_file(run, folder, monkeypatch):
    def full_disk(report, edges, file):
        file.write("half")
        raise OSError(28, "No space left on device")

    (folder / "g.csv").write_text("older")
    monkeypatch.setattr("oddsmith._cli.graph_file._write_csv", full_disk)
    ran = run("odds g.py:dice --graph g.csv", code=1)
    assert "mean 7" in ran.lines and "No space left" in ran.err
    assert (folder / "g.csv").read_text() == "older" and not list(folder.glob(".*"))


def test_a_number_given_for_text_is_pointed_out(run, folder):
    (folder / "bits.py").write_text(
        "def bits(rng, pattern='00'):\n    return f'{rng.getrandbits(2):02b}' == pattern\n"
    )
    assert "pattern=\"'11'\"" in run("odds bits.py pattern=11").err
    quoted = run("odds bits.py pattern='11' --json")
    assert (quoted.json["mean_exact"], quoted.err) == ("1/4", "")


def test_no_shape_is_drawn_from_a_sliver_of_the_plays(run):
    out = run(f"odds {known_games.__file__}:haddad_monmege n=30").out
    assert "Too few plays were explored" in out and "█" not in out


def test_the_mean_and_bounds_are_given_even_if_no_explored_play_has_ended(run, monkeypatch):
    slow = truncated({}, exact=True, method="", low=0, high=math.inf, mean=Fraction(200_000))
    monkeypatch.setattr("oddsmith.odds", lambda *args, **options: slow)
    data = run("odds g.py:dice --json --chance result>3").json
    assert (data["mean_exact"], data["tail"], data["distribution"]) == ("200000", 1, [])
    assert data["chances"][0]["probability_bounds"] == [0, 1]
