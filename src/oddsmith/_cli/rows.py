"""The figures of each case in one row, and those rows as a table, as CSV and as curves."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import field
from fractions import Fraction
from typing import TYPE_CHECKING

from oddsmith._cli import explain, figures, terminal
from oddsmith._cli.answer import Answer, skeleton
from oddsmith._cli.figures import Bounded, Figure
from oddsmith._cli.output import print_csv_cases
from oddsmith._cli.request import Request
from oddsmith._cli.task import Case, Task, shown
from oddsmith._errors import GameError, OddsmithError
from oddsmith._frozen import frozen
from oddsmith._limits import Progress
from oddsmith._results import inspection, text
from oddsmith._results.numbers import Number
from oddsmith._results.series import Series
from oddsmith._results.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Picture

_MOST_OUTCOMES = 8
_LONGEST_FRACTION = 30


@frozen
class Row:
    """Plain values, which a cluster can send back."""

    params: Mapping[str, object]
    method: str = ""
    mean: Figure = None
    error: Number = 0
    chances: Sequence[Figure] = ()
    outcomes: Mapping[object, Number] | None = field(default_factory=dict)
    """Where there is no mean, the chance of each outcome; None if there are too many for a row."""
    states: int | None = None
    agrees: bool | None = None
    seed: int | None = None
    data: Mapping[str, object] | None = None
    """For `--json`."""
    refusal: str | None = None
    spread: float | None = None
    """The standard deviation, for `--plot`."""
    series: Series | None = None
    """For a comparison."""
    verified: str = "no"
    values: Sequence[Number] = ()
    """Under best play, each player's payoff."""
    notes: Sequence[str] = ()


def answered(name: str, case: Case, request: Request, progress: Progress) -> Row:
    """The row for one case of a sweep, which holds any refusal instead of raising it."""
    answer = Answer(name, case, request)
    answer.progress = progress
    try:
        return summarise(answer)
    except OddsmithError as error:
        return refused(name, case, str(error))


def refused(name: str, case: Case, reason: str) -> Row:
    """The row for a case that has no answer."""
    return Row(case.params, data={**skeleton(name, case), "refusal": reason}, refusal=reason)


def summarise(answer: Answer) -> Row:
    """Compute what a row shows, and no more."""
    request = answer.request
    outcomes: dict[object, Number] | None = {}
    if answer.mean is None and not (answer.questions or request.view):
        distribution = answer.distribution
        few = len(distribution) <= _MOST_OUTCOMES and not distribution.tail
        outcomes = dict(distribution.items()) if few else None
    if outcomes is None and request.format != "json":
        raise GameError(
            f"{answer.name} has no mean, and too many outcomes for one row of a table. Ask for a "
            "figure with --chance, or for every outcome with --json."
        )
    return Row(
        answer.case.params,
        answer.method,
        answer.mean,
        answer.solution.error if request.solving else 0,
        answer.chances,
        outcomes,
        answer.report.states if request.explain and answer.report else None,
        answer.check.agrees if request.check else None,
        answer.check.sample.seed if request.check else None,
        answer.as_json() if request.format == "json" else None,
        spread=_spread(answer)
        if (request.plot or request.report) and not request.solving
        else None,
        series=_series(answer),
        verified=answer.verified,
        values=answer.solution.values if request.solving else (),
        notes=answer.solution.notes if request.solving else (),
    )


def _series(answer: Answer) -> Series | None:
    """One that was not asked for is left out if it is out of reach."""
    if answer.request.view:
        return inspection.series(answer.distribution)
    with suppress(OddsmithError):
        if answer.request.overlaid:
            return inspection.series(answer.distribution)
    return None


def _spread(answer: Answer) -> float | None:
    """None if it is out of reach, or adds nothing to the mean, as for a result of yes or no."""
    if isinstance(mean := answer.mean, Fraction | float):
        with suppress(OddsmithError):
            spread = answer.distribution.standard_deviation()
            if not (0 <= mean <= 1 and math.isclose(spread, math.sqrt(mean * (1 - mean)))):
                return spread
    return None


@frozen
class _Column:
    name: str
    figures: Sequence[Figure]
    is_chance: bool


def _columns(request: Request, rows: Sequence[Row]) -> list[_Column]:
    columns = []
    if any(row.mean is not None for row in rows):
        columns.append(
            _Column("value" if request.solving else "mean", [r.mean for r in rows], False)
        )
    for player in range(1, max(len(row.values) for row in rows)):
        values = [row.values[player] if row.values[player:] else None for row in rows]
        columns.append(_Column(f"player {player}", values, False))
    for i, condition in enumerate(request.conditions):
        chances = [row.chances[i] if row.chances else None for row in rows]
        columns.append(_Column(condition.strip(), chances, True))
    never = Fraction() if request.exact else 0.0
    for outcome in dict.fromkeys(outcome for row in rows for outcome in row.outcomes or ()):
        chances = [row.outcomes.get(outcome, never) if row.outcomes else None for row in rows]
        columns.append(_Column(f"result == {text.literal(outcome)}", chances, True))
    return columns


def print_table(task: Task, request: Request, rows: Sequence[Row]) -> None:
    """Print the rows for people."""
    terminal.say(task.title(), "bold")
    terminal.facts(facts(request, rows))
    terminal.say()
    found = table(task, request, rows)
    terminal.table(found.header, found.rows, found.align)


def facts(request: Request, rows: Sequence[Row]) -> list[tuple[str, str]]:
    """What all the rows share."""
    methods = {row.method for row in rows if not row.refusal}
    shared = [("method", request.described(method)) for method in methods if len(methods) == 1]
    error = max(row.error for row in rows)
    shared += [("error", figures.at_most(error))] * bool(error)
    return shared + [("note", note) for note in dict.fromkeys(n for r in rows for n in r.notes)]


def table(task: Task, request: Request, rows: Sequence[Row]) -> Table:
    table: list[tuple[str, str, list[str]]] = []

    def add(name: str, side: str, cell: Callable[[Row], str]) -> None:
        if any(cells := [cell(row) for row in rows]):
            table.append((name, side, cells))

    for name in task.swept:
        table.append((name, ">", [shown(row.params[name]) for row in rows]))
    for column in _columns(request, rows):
        cells = [figures.cell(figure, is_chance=column.is_chance) for figure in column.figures]
        table.append((column.name, ">" if column.is_chance else "<", _by_the_point(cells)))
        if not column.is_chance and any(exact := [*map(_fraction, column.figures)]):
            table.append(("exactly", "<", exact))
    methods = {row.method for row in rows if not row.refusal}
    add("states", ">", lambda row: "" if row.states is None else explain.count(row.states))
    add("simulation", "<", _verdict)
    add("method", "<", lambda row: row.method if len(methods) > 1 else "")
    add("", "<", lambda row: "refused" if row.refusal else "")
    return Table.of_columns(table)


def _by_the_point(cells: list[str]) -> list[str]:
    """Line up the decimal points of a column of plain numbers."""
    wholes = [cell.partition(".")[0] for cell in cells]
    if any(" " in cell or "%" in cell for cell in cells):
        return cells
    width = max(map(len, wholes))
    return [" " * (width - len(whole)) + cell for cell, whole in zip(cells, wholes)]


def _fraction(figure: Figure) -> str:
    if not isinstance(figure, Fraction):
        return ""
    exact = text.in_full(figure)
    digits = sum(map(str.isdigit, exact))
    return exact if len(exact) <= _LONGEST_FRACTION else f"({digits:,} digits)"


def _verdict(row: Row) -> str:
    if row.agrees is None:
        return ""
    return "agrees" if row.agrees else f"DISAGREES (seed {row.seed})"


def print_csv_rows(task: Task, request: Request, rows: Sequence[Row]) -> None:
    """Print the rows with every digit."""
    table: list[tuple[str, Sequence[object]]] = []
    for column in _columns(request, rows):
        values = column.figures
        exact = [value if isinstance(value, Fraction) else None for value in values]
        table += [
            (column.name, list(map(figures.nearest, values))),
            (f"{column.name}_exact", exact),
        ]
        if any(isinstance(value, Bounded) for value in values):
            ends = list(zip(*map(figures.ends, values)))
            explored = [v.explored if isinstance(v, Bounded) else v for v in values]
            table += [(f"{column.name}_low", ends[0]), (f"{column.name}_high", ends[1])]
            table.append((f"{column.name}_explored", list(map(figures.nearest, explored))))
    table.append(("method", [row.method for row in rows]))
    if request.solving and (not request.exact or any(row.error for row in rows)):
        table.append(("error", [None if row.refusal else float(row.error) for row in rows]))
    if any(row.notes for row in rows):
        table.append(("notes", [" ".join(row.notes) for row in rows]))
    if request.explain:
        table.append(("states", [row.states for row in rows]))
    if request.check:
        table.append(("agrees", [row.agrees for row in rows]))
    if any(row.refusal for row in rows):
        table.append(("refusal", [row.refusal for row in rows]))
    print_csv_cases(task.swept, [row.params for row in rows], table)


def has_figures(request: Request, rows: Sequence[Row]) -> bool:
    return bool(_columns(request, rows))


def curves(task: Task, request: Request, rows: Sequence[Row], title: str) -> "Picture":
    """Draw a curve for each column of figures."""
    from oddsmith._results.plot import plot_sweep

    curves: dict[str, list[Number | None]] = {}
    chances = []
    for column in _columns(request, rows)[:_MOST_OUTCOMES]:
        name = f"chance of {column.name}" if column.is_chance else column.name
        if any(isinstance(figure, Bounded) for figure in column.figures):
            name += ", over the plays explored"
        curves[name] = [f.explored if isinstance(f, Bounded) else f for f in column.figures]
        chances += [name] * column.is_chance
    if not curves:
        raise GameError(f"{task.name} has no mean to plot. Ask for a figure with --chance.")
    spreads = {"mean": [row.spread for row in rows]} if any(row.spread for row in rows) else None
    params = [row.params for row in rows]
    return plot_sweep(task.swept, params, curves, spreads=spreads, chances=chances, title=title)
