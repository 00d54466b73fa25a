"""`odds` and `solve` for one set of parameters."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oddsmith._cli import continuous, explain, figures, positions, terminal, views
from oddsmith._cli.answer import Answer
from oddsmith._cli.files import save_plot, then_write
from oddsmith._cli.listing import histogram
from oddsmith._cli.output import approximate, never_blank, print_csv, print_json
from oddsmith._cli.request import Request
from oddsmith._cli.task import Task
from oddsmith._errors import InexactError, LimitError
from oddsmith._results import inspection, text
from oddsmith._results.distribution import Distribution

_UNSEEN = 1e-9


def answer_one(task: Task, request: Request) -> bool:
    """Print the answer and write its files. Returns False if `--check` disagrees."""
    return show_answer(task, Answer(task.name, task.cases[0], request))


def show_answer(task: Task, answer: Answer) -> bool:
    request = answer.request
    with working(answer):
        _ = answer.mean
    with then_write(lambda: _write_files(task, answer)), _offering_the_mean(answer):
        if request.format == "text":
            _print_text(task, answer)
        elif request.format == "csv":
            _print_csv(task, answer)
        else:
            with working(answer):
                data = answer.as_json()
            print_json({**task.verdict, **data})
    return not request.check or answer.check.agrees


@contextmanager
def working(answer: Answer) -> Iterator[None]:
    with terminal.progress() as answer.progress:
        yield


@contextmanager
def _offering_the_mean(answer: Answer) -> Iterator[None]:
    """The mean is known by now, so a limit on the rest need not leave the user with nothing."""
    try:
        yield
    except LimitError as error:
        if answer.mean is None or answer.request.mean_only:
            raise
        raise LimitError(f"{error}\nThe mean alone is within reach: add --mean.") from None


def _print_text(task: Task, answer: Answer) -> None:
    """Print each part as soon as it is known, the quickest first."""
    request = answer.request
    terminal.say(task.title(), "bold")
    terminal.facts([("method", request.described(answer.method)), *_headline(answer)])
    if request.solving and not request.mean_only:
        terminal.say()
        positions.show(answer.solution)
        terminal.say()
        terminal.say("Under best play", "bold")
    with working(answer):
        answer.progress("finding the distribution", 0, None)
        rows = [] if request.mean_only else _shape(answer)
        for question, chance in zip(answer.questions, answer.chances):
            rows += figures.lines(question.text, chance, is_chance=True)
    terminal.facts(rows)
    if not request.mean_only:
        terminal.say()
        if request.view:
            views.print_view([inspection.series(answer.distribution)], request.view)
        else:
            histogram(answer.distribution)
    print_extras(answer)


def _headline(answer: Answer) -> list[tuple[str, str]]:
    if not answer.request.solving:
        return figures.lines("mean", answer.mean)
    solution = answer.solution
    aim = "maximises" if solution.goal == "max" else "minimises"
    rows = [("goal", f"player 0 {aim} the mean result"), *figures.lines("value", answer.mean)]
    if solution.values[1:]:
        rows = [("goal", f"each player {aim} their own mean payoff")]
        for player, value in enumerate(solution.values):
            rows += figures.lines(f"player {player}", value)
    if solution.error:
        rows.append(("  error", figures.at_most(solution.error)))
    return rows + [("note", note) for note in solution.notes]


def _shape(answer: Answer) -> list[tuple[str, str]]:
    rows = figures.lines("std dev", answer.standard_deviation)
    if inspection.continuous(answer.distribution):
        rows += continuous.facts(answer.distribution)
    elif len(answer.distribution) > 2 and answer.mean is not None:
        for label, query in (("median", Distribution.median), ("most likely", Distribution.mode)):
            try:
                rows.append((label, text.outcome(query(answer.distribution))))
            except InexactError:
                continue
    return rows


def print_extras(answer: Answer) -> None:
    """`--explain` and `--check`, which move to standard error when the output is CSV."""
    stream = sys.stdout if answer.request.format == "text" else sys.stderr
    if answer.request.explain:
        terminal.say(stream=stream)
        explain.show(answer.report, answer.verified, stream)
    if answer.request.check:
        with working(answer):
            check = answer.check
        terminal.say(stream=stream)
        check.show(stream)


def _print_csv(task: Task, answer: Answer) -> None:
    request = answer.request
    if request.view:
        views.print_csv_view([inspection.series(answer.distribution)], request.view)
    elif request.mean_only or request.conditions:
        from oddsmith._cli.rows import print_csv_rows, summarise

        with working(answer):
            row = summarise(answer)
        print_csv_rows(task, request, [row])
    elif request.solving:
        positions.print_csv_rows(answer.solution)
        for note in answer.solution.notes:
            terminal.note(note)
    elif weights := inspection.continuous(answer.distribution):
        continuous.print_csv_stretches(weights)
    else:
        with working(answer):
            distribution, tail = answer.distribution, answer.distribution.tail
        rest, exact = inspection.unexplored(distribution), request.exact
        if tail > 0.5 and rest < _UNSEEN:
            distribution, tail, exact = inspection.explored(distribution), 0.0, False
            terminal.note(f"These are over the plays explored (unexplored: {text.chance(rest)}).")
        print_csv(
            ["outcome", "probability", "probability_exact"],
            (
                [never_blank(x), approximate(p), p if exact else None]
                for x, p in distribution.items()
            ),
        )
        if tail:
            terminal.note(
                f"Chance of an outcome that is not listed: {text.chance(tail)}. --json says more."
            )
    print_extras(answer)


def _write_files(task: Task, answer: Answer) -> None:
    request = answer.request
    if request.report:
        from oddsmith._cli import report_file

        with working(answer):
            answer.progress("writing the report", 0, None)
            shape = [] if request.mean_only else _shape(answer)
            report_file.of_answer(task, answer, shape, request.report)
    if request.plot and request.view:
        views.plot_view(
            [inspection.series(answer.distribution)], request.view, task.title(), request.plot
        )
    elif request.plot:
        with working(answer):
            _plot(task, answer, request.plot)
    if request.graph:
        from oddsmith._cli.graph_file import write_graph

        with terminal.progress() as progress:
            write_graph(answer, task.title(), request.graph, progress)


def _plot(task: Task, answer: Answer, path: Path) -> None:
    answer.progress("drawing", 0, None)
    from oddsmith._results.plot import plot_distribution, plot_strategy

    request, title, figure = answer.request, task.title(), None
    if request.solving and not request.check:
        if not answer.solution.mixed:
            figure = plot_strategy(inspection.choices(answer.solution), title=title)
        if figure is None:
            terminal.note(
                "A picture of the strategy needs one best option in each position, and sees to be "
                "one or two numbers, so the plot shows the results under best play."
            )
    if figure is None:
        simulated = answer.check.sample.counts if request.check else None
        figure = plot_distribution(answer.distribution, simulated=simulated, title=title)
    save_plot(figure, path)
