"""A distribution as a short table with bars, in plain text and for notebooks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import Any

from oddsmith._errors import InexactError, OddsmithError
from oddsmith._results import text
from oddsmith._results.numbers import Number
from oddsmith._results.weights import Weights

_MOST_ROWS = 30
_BAR = 30
_WIDEST_LABEL = 60


@dataclass(frozen=True)
class View:
    facts: list[tuple[str, str]]
    rows: list[tuple[str, str, float]]
    """A label, a chance, and the length of the bar from 0 to 1."""
    note: str

    def plain(self) -> str:
        lines = [f"{name}: {value}" for name, value in self.facts]
        left = max((len(label) for label, _, _ in self.rows), default=0)
        middle = max((len(chance) for _, chance, _ in self.rows), default=0)
        for label, chance, bar in self.rows:
            lines.append(f"{label:>{left}}  {chance:>{middle}}  {'#' * round(bar * _BAR)}".rstrip())
        return "\n".join([*lines, self.note] if self.note else lines)

    def html(self) -> str:
        facts = "<br>".join(f"{name}: {escape(value)}" for name, value in self.facts)
        rows = "".join(
            f"<tr><td>{escape(label)}</td><td>{chance}</td><td style='width:16em'>"
            f"<div style='width:{bar:.1%};height:0.9em;background:#4878a8'></div></td></tr>"
            for label, chance, bar in self.rows
        )
        head = "<tr><th>outcome</th><th>chance</th><th></th></tr>"
        note = f"<p>{self.note}</p>" if self.note else ""
        # Notebooks would otherwise typeset whatever lies between two dollar signs.
        return (
            f"<div class='tex2jax_ignore mathjax_ignore'><p>{facts}</p>"
            f"<table><thead>{head}</thead><tbody>{rows}</tbody></table>{note}</div>"
        )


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
    shown, note = weights.listed, ""
    if weights.rests:
        note = f"Chance of an outcome that is not listed: {text.chance(weights.tail)}."
        if weights.tail > 0.5 and len(shown) < len(weights.known):
            unseen = weights.share(weights.add(rest.weight for rest in weights.rests))
            shown = weights.known
            note = f"These are lower bounds. Chance of an unexplored play: {text.chance(unseen)}."
    groups = _grouped(weights, shown)
    tallest = max((weight for _, weight in groups), default=1)
    rows = [(label, text.chance(weights.share(w)), float(w / tallest)) for label, w in groups]
    return View(facts, rows, note)


def _grouped(weights: Weights, shown: dict[Any, Any]) -> list[tuple[str, Any]]:
    """At most about `_MOST_ROWS` rows: ranges of numbers, or the likeliest of other outcomes."""
    outcomes = list(shown)
    if len(outcomes) <= _MOST_ROWS:
        return [(row_label(key), weight) for key, weight in shown.items()]
    if not weights.ordered or isinstance(outcomes[0], str | bytes | tuple):
        likeliest = set(sorted(outcomes, key=shown.__getitem__, reverse=True)[:_MOST_ROWS])
        others = weights.add(weight for key, weight in shown.items() if key not in likeliest)
        rows = [(row_label(key), weight) for key, weight in shown.items() if key in likeliest]
        return [*rows, (f"{len(outcomes) - _MOST_ROWS:,} more", others)]
    # Each thin end gets one row, which leaves the rest for where the probability is.
    top = max(shown.values())
    thick = [i for i, key in enumerate(outcomes) if shown[key] * 1000 >= top]
    start, stop = thick[0], thick[-1] + 1
    size = math.ceil((stop - start) / _MOST_ROWS)
    cuts = sorted({0, *range(start, stop, size), stop, len(outcomes)})
    return [
        (
            row_label(outcomes[a]) + (f" to {row_label(outcomes[b - 1])}" if b - a > 1 else ""),
            weights.add(shown[key] for key in outcomes[a:b]),
        )
        for a, b in pairwise(cuts)
    ]


def row_label(outcome: object) -> str:
    label = text.outcome(outcome)
    if not label.isprintable() or not label.strip():
        label = repr(label)
    return label if len(label) <= _WIDEST_LABEL else label[: _WIDEST_LABEL - 1] + "…"
