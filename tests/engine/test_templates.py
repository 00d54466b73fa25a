"""Taped branches must be the ones that running the rules gives."""

import random
import textwrap
from fractions import Fraction
from math import comb, factorial
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known_games import pig, two_decks
from programs import load

from oddsmith import GameError, LimitError, odds, solve, symbols
from oddsmith._machine.search import templates
from oddsmith._machine.search.runner import Runner
from oddsmith.games import memory_solo

# Half of these look at a size, which a template must notice.
STATEMENTS = [
    *("seen.add(card)", "seen.discard(card)", "t += card in seen", "t += card == last"),
    *("last = card", "t += deck.count(card)", "if card in seen and coin(rng):\n    seen.clear()"),
    *("counts[card] = (counts.get(card, 0) + 1) % 3", "t += counts.pop(card, 0)"),
    *("if other:\n    t += other.draw() == card", "t += rng.choice(pool) in seen"),
    *("if card in held:\n    held.remove(card)\nelse:\n    held.append(card)", "t += not seen"),
    *("if card in seen:\n    break", "rng.given(card not in seen or coin(rng))", "t += bool(held)"),
    *("if card in seen and not rng.randrange(3):\n    deck.add(card)", "t += run(rng, 2)"),
    *("t += len(deck) % 3", "t += len(seen) > 2", "if len(deck) == 5:\n    return -1"),
    *("t += sum(counts.values()) > 3", "t += len(held) == 2", "t += seen == set(held)"),
    *("if len(deck) > 1:\n    t += card in deck.deal(2)", "t += other.__len__() % 2"),
    *("if seen:\n    t += rng.choice(list(seen)) == card", "t += max(counts.values(), default=0)"),
]


def write(seed):
    pick = random.Random(seed)
    lines = "\n".join(pick.choices(STATEMENTS, k=pick.randint(2, 4)))
    head = "for _ in range(6):" if "deck.add" in lines or pick.random() < 0.3 else "while deck:"
    size = pick.randint(6, 8)
    return f"""def game(rng):
    pool = {pick.choice(["symbols", "symbols", "range"])}({size})
    deck, other = rng.deck(pool, {pick.randint(1, 2)}), rng.deck(pool)
    seen, held, counts, last, t = set(), [], {{}}, None, 0
    {head}
        card = deck.draw() if deck else rng.choice(pool)
{textwrap.indent(lines, " " * 8)}
    return {pick.choice(["t", "t", "(t, len(seen))"])}
"""


def answer(source, patience):
    with mock.patch.object(templates, "PATIENCE", patience):
        try:
            return dict(odds(load(source)))
        except GameError as error:
            return str(error)


@settings(max_examples=40)
@given(st.integers(0, 2**32).map(write))
def test_generated_games_are_the_same_with_templates_and_without(source):
    assert answer(source, 1) == answer(source, 10**9)


def test_most_states_of_a_large_deck_do_not_run_the_rules():
    with mock.patch.object(Runner, "play", autospec=True, side_effect=Runner.play) as play:
        found = odds(two_decks, {"kinds": 80})
    assert found[True] == sum(Fraction((-1) ** k, factorial(k)) for k in range(81))
    assert play.call_count < found._report.branches / 10


@pytest.mark.parametrize("left", [3, 17, 30])
def test_a_length_that_matters_at_one_size_only_is_noticed(left):
    def game(rng):
        deck, seen, repeats = rng.deck(symbols(20), 2), set(), 0
        while len(deck) != left:
            card = deck.draw()
            repeats += card in seen
            seen.add(card)
        return repeats

    assert odds(game).mean() == 20 * Fraction(comb(40 - left, 2), comb(40, 2))


def test_choices_between_draws_are_kept():
    def game(rng):
        deck, seen, score = rng.deck(symbols(12), 2), set(), 0
        while deck:
            card = deck.draw()
            score += rng.decide([-1, 1], sees=card in seen) * (3 if card in seen else -1)
            seen.add(card)
        return score

    assert solve(game).value == 12 * 3 + 12


@pytest.mark.parametrize(("game", "params"), [(pig, {"target": 12}), (memory_solo, {"pairs": 12})])
def test_whole_numbers_that_a_player_sees_or_that_weigh_a_draw_are_taped(game, params):
    with mock.patch.object(templates, "PATIENCE", 10**9):
        plain = solve(game, params, shortcuts=False)
    with mock.patch.object(Runner, "play", autospec=True, side_effect=Runner.play) as play:
        taped = solve(game, params, shortcuts=False)
    assert taped.value == plain.value
    assert taped._report.model.decisions.sees == plain._report.model.decisions.sees
    assert play.call_count < taped._report.branches


def test_a_deck_of_symbols_is_named_as_what_grows():
    def pairs(rng):
        deck, found = rng.deck(symbols(12), copies=2), 0
        while deck:
            found += deck.draw() == deck.draw()
        return found

    # Any numbers of pairs and of singles that come to an even number of cards, from 12 kinds.
    assert odds(pairs)._report.variables()["deck"] == sum(12 - 2 * n + 1 for n in range(7))
    with pytest.raises(LimitError, match="What grows: deck"):
        odds(pairs, max_states=40)
