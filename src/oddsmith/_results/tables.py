"""The chance of each result, or of at least or at most it, as a table for people."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

from oddsmith._errors import GameError
from oddsmith._frozen import frozen
from oddsmith._results import sample_view, text
from oddsmith._results.continuous import Stretch, at_ends, bins_for
from oddsmith._results.rest import Outcome
from oddsmith._results.series import VIEWS, Series, ViewName
from oddsmith._results.spikes import spikes
from oddsmith._results.views import Row, row_label
from oddsmith._results.weights import in_order

_NOTABLE = 1e-6
_LONGEST_FRACTION = 21


@frozen
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str = ""
    """For each column "<" or ">". Any further ones go to the right."""
    note: str = ""

    @classmethod
    def of_columns(cls, columns: Sequence[tuple[str, str, Sequence[str]]]) -> "Table":
        """From the heading, the alignment and the cells of each."""
        header, sides, cells = zip(*columns)
        return cls(header, [*zip(*cells)], "".join(sides))


def is_numeric(series: Sequence[Series]) -> bool:
    """Whether there are results, and all are numbers other than True and False."""
    kinds = {type(outcome) for each in discrete(series, "at-most") for outcome in each.chances}
    return bool(kinds) and bool not in kinds and all(issubclass(it, Real) for it in kinds)


def views_of(series: Sequence[Series], asked: ViewName = "chance") -> list[ViewName]:
    """Those that say something of these results."""
    outcomes, ordered = _together(discrete(series, "at-most"))
    telling = asked != "chance" or (is_numeric(series) and len(outcomes) > 2)
    return [*VIEWS] if outcomes and ordered and telling else ["chance"] * bool(outcomes)


def discrete(series: Sequence[Series], view: ViewName) -> Sequence[Series]:
    """If some are continuous, twins that have the same view at each of their own outcomes."""
    if not (bins := bins_for(each.weights for each in series)):
        return series
    binned = [bins.weights(each.weights) for each in series]
    if view != "chance":
        binned = [at_ends(each, upper=view == "at-most") for each in binned]
    return [replace(each, weights=weights) for each, weights in zip(series, binned)]


def outcomes_of(series: Sequence[Series], view: ViewName) -> list[Outcome]:
    outcomes, ordered = _together(series)
    if view != "chance" and not ordered:
        raise GameError(f"--view {view} needs results that have an order. Use --view chance.")
    return outcomes


def _together(series: Sequence[Series]) -> tuple[list[Outcome], bool]:
    return in_order(list({x: None for each in series for x in each.chances}))


def side_by_side(series: Sequence[Series], view: ViewName) -> Table:
    """A column for each series, with ranges of results if there are many."""
    series = discrete(series, view)
    groups = _groups(series, view)
    if view != "chance":
        ends = sorted({_end(view, members) for _, members in groups})
        groups = [(row_label(end), [end]) for end in ends]
    columns = [_column(each, view, groups) for each in series]
    header = ["result" if view == "chance" else view.replace("-", " ")]
    header += [each.label or "chance" for each in series]
    return Table(header, [*zip((label for label, _ in groups), *columns)], note=_note(series))


def every_view(series: Series) -> Table:
    """A column for each view of one series, and one for its fractions if they are short."""
    (series,) = discrete([series], "chance")
    groups, weights = _groups([series], "chance"), series.weights
    columns = {"result": [label for label, _ in groups]}
    columns["chance"] = _column(series, "chance", groups)
    if weights.exact and all(x in weights.listed for _, members in groups for x in members):
        sums = (weights.add(weights.known[x] for x in members) for _, members in groups)
        exact = [text.in_full(weights.share(each)) for each in sums]
        columns |= {"exactly": exact} if max(map(len, exact)) <= _LONGEST_FRACTION else {}
    if [x for _, members in groups for x in members] == [*series.chances]:
        for view in views_of([series])[1:]:
            columns[view.replace("-", " ")] = _column(series, view, groups)
    ranged = "at least" in columns and any(members[1:] for _, members in groups)
    note = "For a range, at least counts from its start and at most to its end. " * ranged
    return Table([*columns], [*zip(*columns.values())], note=(note + _note([series])).strip())


def _groups(series: Sequence[Series], view: ViewName) -> list[Row]:
    """A spike of any one series gets a row, though another series be taller there."""
    outcomes = outcomes_of(series, view)
    if Stretch in map(type, outcomes):
        return [(row_label(x), [x]) for x in outcomes]
    tallest = {x: max(each.chances.get(x, 0.0) for each in series) for x in outcomes}
    found = (
        spike
        for each in series
        if each.chances
        for spike in spikes(
            {x: p * (each.plays or 1) for x, p in each.chances.items()}, counted=bool(each.plays)
        )
    )
    return [row for row in sample_view.grouped(tallest, found) if row[1] or view == "chance"]


def _end(view: ViewName, members: Sequence[Outcome]) -> Outcome:
    return (min if view == "at-least" else max)(members)


def _column(series: Series, view: ViewName, groups: Sequence[Row]) -> list[str]:
    if view == "chance":
        sums = (math.fsum(series.chances.get(x, 0.0) for x in members) for _, members in groups)
        return [cell(series, each) for each in sums]
    found = iter(heights(series, view, [_end(view, members) for _, members in groups if members]))
    return [cell(series, next(found)) if members else "" for _, members in groups]


def _note(series: Sequence[Series]) -> str:
    if (unexplored := max(each.weights.unexplored for each in series)) <= _NOTABLE:
        return ""
    return f"These may be lower bounds. Chance of an unexplored play: {text.chance(unexplored)}."


def heights(series: Series, view: ViewName, at: Sequence[Outcome]) -> list[float]:
    """The view at each outcome, which rounding neither makes certain nor leaves short of that."""
    found = series.heights(view, at)
    if view == "chance" or not series.chances:
        return found
    least = view == "at-least"
    edge = (min if least else max)(series.chances)
    return [
        1.0
        if (x <= edge if least else x >= edge) and height > 1 - 1e-12
        else min(height, 1 - 2**-53)
        for x, height in zip(at, found)
    ]


def cell(series: Series, chance: float) -> str:
    if series.plays:
        return sample_view.chance(round(chance * series.plays), series.plays)
    # A sum of floats near 1 has few digits left for what it falls short by.
    return "over 99.99%" if 0.9999 < chance < 1 else text.chance(chance)
