"""`--unknown`: an answer as formulas, their curves, and the values that reach `--target`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, cast

from sympy import Symbol

from oddsmith._cli import explain, terminal
from oddsmith._cli.answer import Answer, skeleton
from oddsmith._cli.files import save_plot, then_write, write_text
from oddsmith._cli.output import never_blank, print_csv, print_json
from oddsmith._cli.question import Question
from oddsmith._cli.request import Request
from oddsmith._cli.single import print_extras, working
from oddsmith._cli.task import Case, Task
from oddsmith._errors import InexactError, LimitError, OddsmithError
from oddsmith._results import algebra, text
from oddsmith._results.formula_distribution import formulas_of
from oddsmith._results.formulas import Formulas, brief, is_short
from oddsmith._results.roots import Root
from oddsmith._results.tables import Table
from oddsmith._rules.formulas import Formula, Point
from oddsmith._rules.signature import bind
from oddsmith._scripts.reading import argument_for
from oddsmith._unknowns import Unknowns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from oddsmith._cli.check import Check

_POINTS, _CURVES = 200, 5
_MOST_PANELS = 6
_FAR = 10
"""How much of a range with no end is drawn."""


def answer_in_formulas(task: Task, request: Request) -> bool:
    """Print the answer to each case, and write its files. Returns False if `--check` disagrees."""
    task = replace(task, cases=[_with_symbols(case, request.unknown) for case in task.cases])
    answers = [_Formulas(task, case, request) for case in task.cases]
    for answer in answers:
        with working(answer):
            answer.compute()
    with then_write(partial(_write_files, task, answers[0])):
        if request.format == "json":
            data = [answer.as_json() for answer in answers]
            print_json(data if task.swept else data[0])
        elif request.format == "csv":
            _print_csv(task, answers)
        for at, answer in enumerate(answers if request.format == "text" else ()):
            terminal.say(
                "\n" * bool(at) + f"{task.title()} {task.label(answer.case)}".strip(), "bold"
            )
            _print_text(answer)
    return not request.check or all(answer.check.agrees for answer in answers)


def _with_symbols(case: Case, unknowns: Sequence[str]) -> Case:
    """The case was loaded with a number for each."""
    call = case.call
    symbols = {it if it in call.params else argument_for(it): Symbol(it) for it in unknowns}
    params, filled = (
        {name: value for name, value in each.items() if name not in unknowns}
        for each in (case.params, case.filled)
    )
    return replace(case, call=bind(call.game, call.params | symbols), params=params, filled=filled)


class _Formulas(Answer):
    def __init__(self, task: Task, case: Case, request: Request) -> None:
        super().__init__(task.name, case, request)
        self.figures: dict[str, Formula] = {}
        """The mean, if there is one, and the chance of each condition, by their labels."""

    @property
    def found(self) -> Formulas:
        return formulas_of(self.distribution)

    def compute(self) -> None:
        found = self.found
        try:
            self.figures["mean"] = found.mean
        except OddsmithError as error:
            needed = not self.questions and (self.request.mean_only or self.request.target)
            if needed or isinstance(error, LimitError):
                raise
        for question in self.questions:
            self.figures[question.text] = self._chance(question)
        try:
            _ = self.request.mean_only or found.weights
        except LimitError as error:
            raise LimitError(f"{error}\nThe mean alone is within reach: add --mean.") from None

    def _chance(self, question: Question) -> Formula:
        weights = self.found.weights
        weight = weights.add(w for outcome, w in weights.known.items() if question.holds(outcome))
        return weights.formula(weights.settled(weight, question.verdict))

    @cached_property
    def spread(self) -> Formula | None:
        with suppress(InexactError, LimitError):
            if "mean" in self.figures and not self.request.mean_only:
                return self.found.variance
        return None

    @cached_property
    def solutions(self) -> list[Root] | None:
        """Where the first figure equals the target; None if it does so everywhere."""
        gap = next(iter(self.figures.values())) - cast("Fraction", self.request.target)
        return self.found.region.solutions(gap) if gap else None

    def remarks(self) -> Iterator[tuple[str, str]]:
        """Where the formulas hold, and where they meet the target."""
        yield "for", str(self.found.region)
        if self.request.target is not None:
            label, (name,) = next(iter(self.figures)), self.found.region.names
            aim = f"{label if label == 'mean' else 'chance'} {text.in_full(self.request.target)}"
            if not self.solutions:
                yield aim, f"at {'every' if self.solutions is None else 'no'} such {name}"
            for at, root in enumerate(self.solutions or ()):
                rounded = text.decimal(root.near, 12)
                beside = f" ({rounded})" * (root.exactly not in (None, rounded))
                yield aim * (not at), f"at {name} = {root}{beside}"

    @cached_property
    def check(self) -> "Check":
        where, call, there = cast("Unknowns", Unknowns.of(self.case.call)).at_a_point(
            self.distribution
        )
        terminal.note(f"The check is made at {where}.")
        answer = Answer(self.name, replace(self.case, call=call), self.request)
        answer.distribution = there
        return answer.check

    def as_json(self) -> dict[str, object]:
        found, request, mean = self.found, self.request, self.figures.get("mean")
        data = {**skeleton(self.name, self.case), "method": self.method}
        data |= {"unknowns": found.region.names, "range": str(found.region)}
        data["mean_formula"] = _written(mean)
        if not request.mean_only:
            data["variance_formula"] = _written(self.spread)
            data["tail_formula"] = _written(found.unlisted())
            data["distribution"] = [
                {"outcome": x, "probability_formula": _written(p)} for x, p in found.chances()
            ]
        if self.questions:
            data["chances"] = [
                {"condition": it.text, "probability_formula": _written(self.figures[it.text])}
                for it in self.questions
            ]
        if request.target is not None:
            data["solutions"] = self.solutions and [
                {"value": float(root.near), "value_exact": root.exactly} for root in self.solutions
            ]
        if request.explain:
            data |= {"explain": explain.as_json(self.report), "verified": self.verified}
        if request.check:
            data["check"] = self.check.as_json()
        return data

    def curves(self, title: str) -> "Figure":
        """Each figure against the first unknown, with a curve for a few values of a second."""
        from oddsmith._results.plot import plot_sweep

        region, figures = self.found.region, self.figures
        chances = [label for label in figures if label != "mean"]
        if not figures:
            figures = {f"chance of {x}": p for x, p in self.found.rows()[0][:_MOST_PANELS]}
            chances = [*figures]
        grids = [_grid(region.ends(i), n) for i, n in zip(region.free, (_POINTS, _CURVES))]
        points: list[Point] = [dict(zip(region.free, each)) for each in product(*grids)]
        return plot_sweep(
            region.names,
            [dict(zip(region.names, map(float, point.values()))) for point in points],
            {
                label: [formula.value(it) if region.holds(it) else None for it in points]
                for label, formula in figures.items()
            },
            chances=chances,
            title=title,
        )


def _written(formula: Formula | None) -> str | None:
    return None if formula is None else algebra.written(formula)


def _in_print(formula: Formula) -> list[str]:
    return algebra.in_print(formula) if is_short(formula) else [brief(formula)]


def _on_one_line(formula: Formula) -> str:
    parts = _in_print(formula)
    return " / ".join(f"({part})" if parts[1:] and not part.isalnum() else part for part in parts)


def _grid(ends: Sequence[tuple[Fraction | None, Fraction | None]], count: int) -> list[Fraction]:
    """The middles of so many equal parts of a range."""
    low, high = ends[0][0], ends[-1][1]
    if low is None:
        low = Fraction(-_FAR) if high is None else high - _FAR
    low, high = (x.limit_denominator(10**9) for x in (low, low + _FAR if high is None else high))
    return [low + (high - low) * (2 * i + 1) / (2 * count) for i in range(count)]


def _print_text(answer: _Formulas) -> None:
    figures = dict(answer.figures)
    if answer.spread is not None and not {0, 1}.issuperset(answer.distribution):
        figures["variance"] = answer.spread
    stated = [(label, brief(formula)) for label, formula in figures.items()]
    terminal.facts([("method", answer.method), *stated, *answer.remarks()])
    if not answer.request.mean_only:
        rows, note = answer.found.rows()
        terminal.say()
        terminal.table(["result", "chance"], [(x, brief(p)) for x, p in rows], "><")
        if note:
            terminal.say(note)
    if not all(map(is_short, figures.values())):
        terminal.note("--json gives the whole of a long formula.")
    print_extras(answer)


def _print_csv(task: Task, answers: Sequence[_Formulas]) -> None:
    request, rows = answers[0].request, list[list[object]]()
    listed = not (request.mean_only or request.conditions)
    for answer in answers:
        case = [never_blank(answer.case.params[name]) for name in task.swept]
        pairs = answer.found.chances() if listed else answer.figures.items()
        rows += [[*case, never_blank(key), _written(formula)] for key, formula in pairs]
        terminal.facts([*answer.remarks()], sys.stderr)
    print_csv([*task.swept, "outcome" if listed else "figure", "formula"], rows)
    for answer in answers:
        print_extras(answer)


def _write_files(task: Task, answer: _Formulas) -> None:
    request = answer.request
    if request.report:
        from oddsmith._cli import report_file
        from oddsmith._report.page import Stated, as_html

        method = [("method", answer.method), *report_file.checks(answer)]
        labels = {"mean": "Mean result"} | {
            it: f"Chance that {it}" for it in answer.figures.keys() - {"mean"}
        }
        rows, note = ([], "") if request.mean_only else answer.found.rows()
        cells = [[outcome, _on_one_line(chance)] for outcome, chance in rows]
        page = replace(
            report_file.page_of(task, request.strategy, "exact", method),
            headlines=[
                Stated(labels[key], "", _in_print(it)) for key, it in answer.figures.items()
            ],
            details=[Stated(label.capitalize(), words) for label, words in answer.remarks()],
            warnings=[*report_file.disagreement(answer)],
            cases=Table(["result", "chance"], cells, "><", note) if rows else None,
            curves=partial(answer.curves, "") if len(request.unknown) < 3 else None,
        )
        write_text(request.report, [as_html(page)])
    if request.plot:
        save_plot(answer.curves(task.title()), request.plot)
