"""`--view`: the chance of each result, or of at least or at most it, for cases side by side."""

import math
from collections.abc import Sequence
from pathlib import Path

from oddsmith._cli import terminal
from oddsmith._cli.files import save_plot
from oddsmith._cli.output import never_blank, print_csv
from oddsmith._errors import GameError
from oddsmith._results import sample_view, text
from oddsmith._results.rest import Outcome
from oddsmith._results.series import VIEWS, Series, ViewName
from oddsmith._results.views import row_label
from oddsmith._results.weights import in_order

_NOTABLE = 1e-6


def print_view(series: Sequence[Series], view: ViewName) -> None:
    """Print a table for people, with ranges of results if there are many."""
    outcomes = _outcomes(series, view)
    tallest = {x: max(each.chances.get(x, 0.0) for each in series) for x in outcomes}
    groups = sample_view.grouped(tallest)
    if view == "chance":
        labels = [label for label, _ in groups]
        columns = [
            [math.fsum(each.chances.get(x, 0.0) for x in members) for _, members in groups]
            for each in series
        ]
    else:
        ends = sorted({(min if view == "at-least" else max)(members) for _, members in groups})
        labels = list(map(row_label, ends))
        columns = [_heights(each, view, ends) for each in series]
    cells = [[_cell(each, chance) for chance in column] for each, column in zip(series, columns)]
    header = ["result" if view == "chance" else view.replace("-", " ")]
    terminal.table(
        [*header, *(each.label or "chance" for each in series)], list(zip(labels, *cells))
    )
    if (unexplored := max(each.weights.unexplored for each in series)) > _NOTABLE:
        terminal.say(
            f"These may be lower bounds. Chance of an unexplored play: {text.chance(unexplored)}."
        )


def print_csv_view(series: Sequence[Series], view: ViewName) -> None:
    outcomes = _outcomes(series, view)
    columns = [_heights(each, view, outcomes) for each in series]
    header = ["outcome", *(each.label or VIEWS[view] for each in series)]
    print_csv(header, zip(map(never_blank, outcomes), *columns))


def plot_view(series: Sequence[Series], view: ViewName, title: str, path: Path) -> None:
    from oddsmith._results.plot import plot_series

    save_plot(plot_series(series, view=view, title=title), path)


def _outcomes(series: Sequence[Series], view: ViewName) -> list[Outcome]:
    outcomes, ordered = in_order(list({x: None for each in series for x in each.chances}))
    if view != "chance" and not ordered:
        raise GameError(f"--view {view} needs results that have an order. Use --view chance.")
    return outcomes


def _heights(series: Series, view: ViewName, at: Sequence[Outcome]) -> list[float]:
    """The view at each outcome, which rounding neither makes certain nor leaves short of that."""
    heights = series.heights(view, at)
    if view == "chance" or not series.chances:
        return heights
    least = view == "at-least"
    edge = (min if least else max)(series.chances)
    return [
        1.0
        if (x <= edge if least else x >= edge) and height > 1 - 1e-12
        else min(height, 1 - 2**-53)
        for x, height in zip(at, heights)
    ]


def _cell(series: Series, chance: float) -> str:
    if series.plays:
        return sample_view.chance(round(chance * series.plays), series.plays)
    # A sum of floats near 1 has few digits left for what it falls short by.
    return "over 99.99%" if 0.9999 < chance < 1 else text.chance(chance)
