"""A result as a short table, in plain text and for notebooks."""

import math
from collections.abc import Callable, Iterable, Mapping
from html import escape
from itertools import groupby, pairwise
from typing import Protocol

from oddsmith._errors import InexactError, OddsmithError
from oddsmith._frozen import frozen
from oddsmith._results import text
from oddsmith._results.continuous import bins_for
from oddsmith._results.numbers import Number, Weight
from oddsmith._results.rest import Outcome
from oddsmith._results.spikes import spikes
from oddsmith._results.weights import TOLERANCE, Weights

MOST_ROWS = 30
_MOST_SPIKES = 10
_BAR = 30
_WIDEST_LABEL = 60

Row = tuple[str, list[Outcome]]
"""A label and the outcomes under it."""
Facts = list[tuple[str, str]]


class Printer(Protocol):
    """IPython's pretty printer."""

    def text(self, words: str, /) -> None: ...


def plain_page(facts: Facts, lines: Iterable[str], note: str) -> str:
    named = [f"{name}: {value}" for name, value in facts]
    return "\n".join([*named, *map(str.rstrip, lines), *[note] * bool(note)])


def html_page(facts: Facts, heading: Iterable[str], rows: Iterable[str], note: str) -> str:
    """Each of `rows` is markup for a row's cells. The rest is text."""
    named = "<br>".join(f"{name}: {escape(value)}" for name, value in facts)
    head = "".join(f"<th>{escape(cell)}</th>" for cell in heading)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    # Notebooks would otherwise typeset whatever lies between two dollar signs.
    return (
        f"<div class='tex2jax_ignore mathjax_ignore'><p>{named}</p><table><thead><tr>{head}</tr>"
        f"</thead><tbody>{body}</tbody></table>{note and f'<p>{escape(note)}</p>'}</div>"
    )


@frozen
class View:
    facts: Facts
    rows: list[tuple[str, str, float]]
    """A label, a chance, and the length of the bar from 0 to 1."""
    note: str

    def plain(self) -> str:
        left = max((len(label) for label, _, _ in self.rows), default=0)
        middle = max((len(chance) for _, chance, _ in self.rows), default=0)
        lines = (
            f"{label:>{left}}  {chance:>{middle}}  {'#' * round(bar * _BAR)}"
            for label, chance, bar in self.rows
        )
        return plain_page(self.facts, lines, self.note)

    def html(self) -> str:
        rows = (
            f"<td>{escape(label)}</td><td>{chance}</td><td style='width:16em'>"
            f"<div style='width:{bar:.1%};height:0.9em;background:#4878a8'></div></td>"
            for label, chance, bar in self.rows
        )
        return html_page(self.facts, ["outcome", "chance", ""], rows, self.note)


def view(weights: Weights, method: str, figures: dict[str, Callable[[], Number]]) -> View:
    facts = []
    for name, figure in figures.items():
        try:
            facts.append((name, text.figure(figure())))
        except InexactError as error:
            facts.append((name, text.between(error.low, error.high)))
        except OddsmithError:  # The outcomes are not numbers, or the figure is past a limit.
            continue
    facts.append(("method", method))
    if bins := bins_for([weights]):
        return View(facts, *_stretches(bins.weights(weights)))
    shown, note = weights.listed, ""
    if weights.rests:
        note = f"Chance of an outcome that is not listed: {text.chance(weights.tail)}."
        if weights.tail > 0.5 and len(shown) < len(weights.known):
            shown, unseen = weights.known, weights.unexplored
            note = f"These are lower bounds. Chance of an unexplored play: {text.chance(unseen)}."
    groups = [
        (label, weights.add(map(shown.__getitem__, members)))
        for label, members in _grouped(shown, ordered=weights.ordered)
    ]
    tallest = max((weight for _, weight in groups), default=1)
    rows = [(label, text.chance(weights.share(w)), float(w / tallest)) for label, w in groups]
    return View(facts, rows, note)


def _stretches(weights: Weights) -> tuple[list[tuple[str, str, float]], str]:
    tallest, note = max(weights.known.values()), "The result is continuous."
    if weights.unexplored > TOLERANCE:
        unseen = text.chance(weights.unexplored)
        note += f" These are lower bounds. Chance of an unexplored play: {unseen}."
    rows = [
        (row_label(stretch), text.chance(weights.share(weight)), float(weight / tallest))
        for stretch, weight in weights.known.items()
    ]
    return rows, note


def likeliest(weights: Mapping[Outcome, Weight]) -> list[Row]:
    """A row for each of the likeliest outcomes, and one for any others."""
    top = set(sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_ROWS])
    others = [outcome for outcome in weights if outcome not in top]
    rows = [(row_label(outcome), [outcome]) for outcome in weights if outcome in top]
    return [*rows, (f"{len(others):,} more", others)] if others else rows


def _grouped(shown: Mapping[Outcome, Weight], *, ordered: bool) -> list[Row]:
    """About `MOST_ROWS` rows: ranges of numbers, or the likeliest of other outcomes."""
    outcomes = list(shown)
    if len(outcomes) <= MOST_ROWS or not ordered or isinstance(outcomes[0], str | bytes | tuple):
        return likeliest(shown)
    # Each thin end gets one row, which leaves the rest for where the probability is.
    found = spikes(shown, counted=False)
    plain = shown.keys() - found or shown.keys()
    top = max(map(shown.__getitem__, plain))
    thick = [i for i, key in enumerate(outcomes) if key in plain and shown[key] * 1000 >= top]
    start, stop = thick[0], thick[-1] + 1
    size = math.ceil((stop - start) / MOST_ROWS)
    cuts = sorted({0, *range(start, stop, size), stop, len(outcomes)})
    return showing_spikes([_run(outcomes[a:b]) for a, b in pairwise(cuts)], found)


def showing_spikes(ranges: list[Row], found: list[Outcome]) -> list[Row]:
    """`ranges`, cut so that the tallest spikes have rows of their own. A range names any other."""
    outcomes = [outcome for _, members in ranges for outcome in members]
    if found and len(outcomes) <= 2 * MOST_ROWS:
        return [_run([outcome]) for outcome in outcomes]
    tallest, others = set(found[:_MOST_SPIKES]), set(found[_MOST_SPIKES:])
    rows = []
    for label, members in ranges:
        if tallest.isdisjoint(members):
            rows.append((label, members))
        else:
            rows += [_run(list(run)) for _, run in groupby(members, lambda x: x in tallest and [x])]
    return [(label + _peaks(members, others), members) for label, members in rows]


def _peaks(members: list[Outcome], found: set[Outcome]) -> str:
    peaks = [row_label(x) for x in members if x in found] if len(members) > 1 else []
    more = ["…"] * (len(peaks) > 2)
    return f" (peak{'s' * (len(peaks) > 1)} at {', '.join(peaks[:2] + more)})" if peaks else ""


def _run(outcomes: list[Outcome]) -> Row:
    if len(outcomes) == 1:
        return row_label(outcomes[0]), outcomes
    ends = outcomes[0], outcomes[-1]
    labels = [text.decimal(x, 6) if isinstance(x, float) else row_label(x) for x in ends]
    return " to ".join(labels if labels[0] != labels[1] else map(row_label, ends)), outcomes


def row_label(outcome: object) -> str:
    label = text.outcome(outcome)
    if not label.isprintable() or not label.strip():
        label = repr(label)
    return text.clipped(label, _WIDEST_LABEL)
