"""What `oddsmith simulate` found, as text, JSON, CSV and plots."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from oddsmith._cli import terminal, views
from oddsmith._cli.files import save_plot, then_write
from oddsmith._cli.listing import bar
from oddsmith._cli.output import (
    Format,
    approximate,
    never_blank,
    print_csv,
    print_csv_cases,
    print_json,
)
from oddsmith._cli.played import Played, columns, curves, numbers, shape, table
from oddsmith._cli.task import Task
from oddsmith._frozen import frozen
from oddsmith._results import inspection, sample_view
from oddsmith._results.intervals import Estimate
from oddsmith._results.sample import Sample
from oddsmith._results.series import ViewName
from oddsmith._rules.chance import Strategy

if TYPE_CHECKING:
    pass


@frozen
class Output:
    form: Format
    view: ViewName | None
    plot: Path | None
    report: Path | None


def report(task: Task, cases: Sequence[Played], output: Output, strategy: Strategy | None) -> None:
    """Print the cases that have been played, and write their files."""
    cases = [each for each in cases if each.sample or each.refusal]
    if not (samples := [each.sample for each in cases if each.sample]):
        return
    form, plot, view = (
        output.form,
        output.plot,
        task.view(output.view, bool(cases[0].questions), output.form),
    )
    listed = [each for each in cases if view or task.is_short]
    series = [inspection.series(it.sample, task.label(it.case)) for it in listed if it.sample]

    def draw() -> None:
        title = f"{task.title()}: simulated"
        if plot and (view or (task.swept and not cases[0].questions and views.overlays(series))):
            views.plot_view(series, view or "chance", title, plot)
        elif plot and task.swept:
            save_plot(curves(task, cases, title), plot)
        elif plot:
            from oddsmith._results.plot import plot_distribution

            title = f"{task.title()}: {sample_view.plays(samples[0])}"
            save_plot(plot_distribution(samples[0], title=title), plot)
        if output.report:
            from oddsmith._cli.report_file import of_simulation

            of_simulation(task, cases, strategy, series, view, output.report)

    with then_write(draw):
        if form == "json":
            data = [{**task.verdict, **_as_json(task, each)} for each in cases]
            print_json(data if task.swept else data[0])
        elif form == "csv" and view:
            views.print_csv_view(series, view)
        elif form == "csv" and (task.swept or cases[0].questions):
            _print_csv_rows(task, cases)
        elif form == "csv":
            _print_csv_listing(samples[0])
        elif task.swept:
            _print_table(task, cases)
        else:
            _print_facts(task, cases[0], samples[0])
        if form == "text" and (view or not task.swept):
            terminal.say()
            views.print_view(series, view) if view else _print_bars(samples[0])


def _print_facts(task: Task, each: Played, sample: Sample) -> None:
    rows = [*sample_view.facts(sample), *shape(each)]
    for question, chance in zip(each.questions, each.chances):
        rows.append((question.text, sample_view.with_interval(chance.percent())))
    terminal.say(task.title(), "bold")
    terminal.facts(rows)


def _print_bars(sample: Sample) -> None:
    groups = sample_view.grouped(sample.counts)
    counts = [sum(map(sample.counts.__getitem__, outcomes)) for _, outcomes in groups]
    lines = [["result", f"{inspection.unit(sample)}s", "chance", ""]] + [
        [label, f"{count:,}", sample_view.chance(count, sample.kept)]
        for (label, _), count in zip(groups, counts)
    ]
    used = sum(max(len(line[column]) for line in lines) + 2 for column in range(3))
    room = min(max(terminal.width() - used - 1, 10), 50)
    bars = [[*line, bar(count / max(counts) * room)] for line, count in zip(lines[1:], counts)]
    terminal.table(lines[0], bars, ">>><")
    if note := inspection.caveat(sample):
        terminal.say(note)


def _print_table(task: Task, cases: Sequence[Played]) -> None:
    rows, facts = table(task, cases)
    terminal.say(task.title(), "bold")
    terminal.facts(facts)
    terminal.say()
    terminal.table(rows.header, rows.rows, rows.align)


def _print_csv_listing(sample: Sample) -> None:
    rows = (
        [never_blank(outcome), *numbers(inspection.share(sample, [outcome])), count]
        for outcome, count in sample.counts.items()
    )
    print_csv(["outcome", "probability", "probability_low", "probability_high", "count"], rows)
    terminal.note(
        f"{sample_view.plays(sample)}: {sample.method}. {inspection.caveat(sample)}".rstrip()
    )


def _print_csv_rows(task: Task, cases: Sequence[Played]) -> None:
    table: list[tuple[str, Sequence[object]]] = []
    for name, _, found in columns(cases):
        table += zip([name, f"{name}_low", f"{name}_high"], zip(*map(numbers, found)))
    for name in ("runs", "kept", "seed", "method"):
        table.append((name, [getattr(each.sample, name, None) for each in cases]))
    if any(each.refusal for each in cases):
        table.append(("refusal", [each.refusal for each in cases]))
    print_csv_cases(task.swept, [each.case.params for each in cases], table)


def _as_json(task: Task, each: Played) -> dict[str, object]:
    from oddsmith._cli.answer import skeleton

    data, sample = skeleton(task.name, each.case), each.sample
    if sample is None:
        return data | {"refusal": each.refusal}

    def figure(key: str, estimate: Estimate | None) -> dict[str, object]:
        value, *ends = numbers(estimate)
        return {key: value, f"{key}_exact": None, "interval": ends if estimate else None}

    data |= {name: getattr(sample, name) for name in ("method", "runs", "kept", "seed")}
    data |= figure("mean", each.mean)
    data |= {
        "variance": each.mean and approximate(sample.variance()),
        "standard_deviation": each.mean and approximate(sample.standard_deviation()),
        "tail": 0.0,
        "interrupted": each.stopped,
        "grouped": inspection.is_grouped(sample),
        "distribution": [
            {"outcome": x, "probability": sample[x], "probability_exact": None, "count": count}
            for x, count in sample.counts.items()
        ],
    }
    if each.questions:
        data["chances"] = [
            {"condition": question.text, **figure("probability", chance)}
            for question, chance in zip(each.questions, each.chances)
        ]
    return data
