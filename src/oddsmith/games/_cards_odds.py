"""The two-deck game by inclusion and exclusion.

A deal pairs off the cards at random. If there are `sets[j]` ways to pick j separate pairs that
each match in kind, and a deal holds j given pairs with chance 1 / (f[0] f[1] ... f[j - 1]), then
with S[j] their product the matches have the generating function sum(S[j] * (z - 1) ** j).
"""

from collections import deque
from collections.abc import Iterator

from flint import fmpz, fmpz_poly

from oddsmith._results.distribution import Distribution, finite
from oddsmith.games._checks import within

METHOD = "inclusion and exclusion"

MAX_COPIES = 500
MAX_CARDS_WIN = 40_000
MAX_CARDS_MATCHES = 4_000
MAX_STEPS = 500_000
"""For an exact chance of winning, whose series takes kinds * copies ** 2 steps."""


def win(kinds: int, copies: int, pooled: bool, exact: bool) -> Distribution:
    """Whether no position matches: the generating function at z = 0."""
    within(copies, MAX_COPIES, "copies", "The formula for cards", "Simulate it instead.")
    if exact:
        work, remedy = "The exact chance of winning", "Use floats (--float, or exact=False)."
        within(kinds * copies, MAX_CARDS_WIN, "cards a deck", work, remedy)
        within(kinds * copies**2, MAX_STEPS, "steps (kinds × copies²)", work, remedy)
    wins, deals = fmpz(1), fmpz(1)
    terms = zip(_partners(kinds * copies, pooled), _sets(kinds, copies, pooled))
    for j, (partners, sets) in enumerate(terms, 1):
        deals *= partners
        wins = wins * partners + (-sets if j % 2 else sets)
        # By Bonferroni's inequalities the truth lies between this partial sum and the last.
        if not exact and sets << 64 < wins:
            break
    return finite({False: int(deals - wins), True: int(wins)}, exact=exact, method=METHOD)


def matches(kinds: int, copies: int, pooled: bool, exact: bool) -> Distribution:
    """How many positions match."""
    size, work = kinds * copies, "The distribution of matches"
    within(size, MAX_CARDS_MATCHES, "cards a deck", work, "Ask for result=win, or simulate it.")
    sets = fmpz_poly(_sets_of_one_kind(copies, pooled)) ** kinds
    # Horner's rule would cost a polynomial a term; one Taylor shift does them all.
    terms, completions = [sets[size]], fmpz(1)
    for j, partners in zip(range(size - 1, -1, -1), reversed(_partners(size, pooled))):
        completions *= partners
        terms.append(sets[j] * completions)
    deals = fmpz_poly(terms[::-1])(fmpz_poly([-1, 1]))
    return finite(dict(enumerate(map(int, deals.coeffs()))), exact=exact, method=METHOD)


def _partners(size: int, pooled: bool) -> range:
    """How many cards the next card could meet, after 0, 1, 2, ... pairs are fixed."""
    return range(2 * size - 1, 0, -2) if pooled else range(size, 0, -1)


def _sets_of_one_kind(copies: int, pooled: bool) -> list[fmpz]:
    """The ways to pick 0, 1, 2, ... separate pairs among the cards of one kind."""
    sets = [fmpz(1)]
    for j, left in enumerate(range(copies, 0, -1), 1):
        pairs = left * (2 * left - 1) if pooled else left * left
        sets.append(sets[-1] * pairs // j)
    return sets


def _sets(kinds: int, copies: int, pooled: bool) -> Iterator[fmpz]:
    """The ways to pick 1, 2, 3, ... separate matching pairs among all the cards.

    They are the coefficients of P = A ** kinds, with A those for one kind. Comparing coefficients
    in A P' = kinds A' P gives each from the last few, so P is never held whole.
    """
    one_kind = _sets_of_one_kind(copies, pooled)
    recent = deque([fmpz(1)], maxlen=copies)
    for j in range(1, kinds * copies + 1):
        parts = ((i * (kinds + 1) - j) * one_kind[i] * sets for i, sets in enumerate(recent, 1))
        recent.appendleft(sum(parts, fmpz()) // j)
        yield recent[0]
