from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith import GameError, LimitError, OddsmithError
from oddsmith._cli.values import combinations, parse_settings


def values(text):
    (setting,) = parse_settings([f"x={text}"])
    return list(setting.values), setting.swept


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("10", 10),
        ("-3", -3),
        ("1_000", 1000),
        ("0.25", 0.25),
        ("-2/6", Fraction(-1, 3)),
        ("TRUE", True),
        ("false", False),
        ("nOnE", None),
        ("lru", "lru"),
        ("class", "class"),
        ("0101", "0101"),
        ("a=b", "a=b"),
        ("C#", "C#"),
        ("1#2", "1#2"),
        ("['C#']", ["C#"]),
        ("\xb5m", "\xb5m"),
        ("../notes.txt", "../notes.txt"),
        ("two words", "two words"),
        ("'true'", "true"),
        ("'1,2'", "1,2"),
        ("'2..3'", "2..3"),
        ("[3,2,1]", [3, 2, 1]),
        ("[1/2,true,cat]", [Fraction(1, 2), True, "cat"]),
        ("(1,)", (1,)),
        ("{a:1,b:[2]}", {"a": 1, "b": [2]}),
        ("__import__('os').getcwd()", "__import__('os').getcwd()"),
    ],
)
def test_a_single_value(text, value):
    assert repr(values(text)) == repr(([value], False))


literals = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda parts: st.lists(parts) | st.tuples(parts, parts) | st.dictionaries(st.text(), parts),
    max_leaves=6,
)


@given(literals)
def test_any_python_literal_means_itself(value):
    assert repr(values(repr(value))) == repr(([value], False))


@pytest.mark.parametrize(
    ("text", "swept"),
    [
        ("2..5", [2, 3, 4, 5]),
        ("-1..1", [-1, 0, 1]),
        ("3..3", [3]),
        ("6,8,10", [6, 8, 10]),
        ("100,200", [100, 200]),
        ("1..2,7,none", [1, 2, 7, None]),
        ("lru,fifo", ["lru", "fifo"]),
        ("it's,mine", ["it's", "mine"]),
        ("[1,2],[2,1]", [[1, 2], [2, 1]]),
    ],
)
def test_a_sweep(text, swept):
    assert values(text) == (swept, True)


def test_several_sweeps_give_every_combination():
    cases = combinations(parse_settings(["a=1..2", "b=7", "c=x,y"]))
    assert [tuple(case.values()) for case in cases] == [
        (1, 7, "x"),
        (1, 7, "y"),
        (2, 7, "x"),
        (2, 7, "y"),
    ]


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (["10"], "name=value"),
        (["n", "=", "10"], "without spaces"),
        (["n=1", "n=2"], "twice"),
        (["n="], "missing"),
        (["n=1,,2"], "missing"),
        (["n=1/0"], "zero"),
        (["n=10,000"], "10_000"),
        (["n=5..2"], r"2\.\.5"),
        (["n=0.1..0.5"], "whole number"),
        (["n=2..20..2"], "whole number"),
        (["n=2.."], "whole number"),
        (["n=[1,2"], "list"),
    ],
)
def test_a_slip_is_named(words, remedy):
    with pytest.raises(GameError, match=remedy):
        parse_settings(words)


@pytest.mark.parametrize("words", [["n=1.." + "9" * 30], ["a=1..1000", "b=1..1000"]])
def test_a_huge_sweep_is_refused_at_once(words):
    with pytest.raises(LimitError, match="10,000"):
        combinations(parse_settings(words))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0..0.3:0.1", [0.0, 0.1, 0.2, 0.3]),
        ("0..1:1/3", [Fraction(n, 3) for n in range(4)]),
        ("-10..15:10,99", [-10, 0, 10, 99]),
    ],
)
def test_a_range_with_a_step_has_no_rounding_error(text, values):
    (setting,) = parse_settings([f"p={text}"])
    assert repr(setting.values) == repr(values)


@pytest.mark.parametrize("text", ["0..1:0", "1..0:1", "0..1:", "0..1:1/0", "0..1:0.00000001"])
def test_a_step_that_makes_no_sweep_is_refused(text):
    with pytest.raises(OddsmithError):
        parse_settings([f"p={text}"])
