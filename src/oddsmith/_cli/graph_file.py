"""`--graph`: a diagram, a PRISM model, or the merged states as CSV or as Graphviz's DOT."""

from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO

from oddsmith._cli import terminal
from oddsmith._cli.answer import Answer
from oddsmith._cli.files import write_file, write_text
from oddsmith._cli.output import approximate, never_blank, print_csv
from oddsmith._errors import UnsupportedError
from oddsmith._frozen import frozen
from oddsmith._limits import Limits, Progress
from oddsmith._model.outline import Played
from oddsmith._model.report import Report
from oddsmith._model.terminals import DISCARDED, Affine, Constant, Exact, Frontier
from oddsmith._results import text

if TYPE_CHECKING:
    from oddsmith._results.solution import Solution


@frozen
class _Edge:
    source: int
    target: int
    kind: Literal["chance", "choice", "exit"]
    """An exit is taken when a counted loop has no passes left."""
    probability: Fraction | None = None
    option: Hashable = None
    step: tuple[Exact, ...] = ()


def write_graph(answer: Answer, title: str, path: Path, progress: Progress) -> None:
    """Write the graph in the format that the file's name asks for."""
    request, call, suffix = answer.request, answer.case.call, path.suffix.lower()
    solution = answer.solution if request.solving else None
    if suffix == ".svg":
        from oddsmith._report.diagram import any_game, as_svg

        picture = any_game(call, request.strategy, played_by(solution))
        write_text(path, [as_svg(picture, title)])
        if not picture.whole:
            terminal.note(picture.notes[0])
    elif suffix == ".prism":
        from oddsmith._report.prism import prism_model

        limits = Limits(request.max_states, request.max_branches, request.max_digits)
        goal = solution.goal if solution else None
        write_text(path, prism_model(call, request.strategy, goal, limits, progress))
    elif call.yields:
        raise UnsupportedError("--graph can only draw a game that yields. Name an .svg file.")
    elif answer.report:
        _write_edges(answer.report, path, progress)


def played_by(solution: "Solution | None") -> Played | None:
    if solution is None:
        return None
    return lambda player, sees, option: Fraction(solution.mix(sees, player).get(option, 0))


def _write_edges(report: Report, path: Path, progress: Progress) -> None:
    write = _write_csv if path.suffix.lower() == ".csv" else _write_dot

    def fill(draft: Path) -> None:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            write(report, _edges(report, progress), file)

    write_file(path, fill)


def _edges(report: Report, progress: Progress) -> Iterator[_Edge]:
    model, decisions = report.model, report.model.decisions
    for node in range(model.size):
        progress("writing the graph", node, model.size)
        position = decisions.information_set[node] if decisions else -1
        for nth, edge in enumerate(range(model.offsets[node], model.offsets[node + 1])):
            target, step = int(model.target[edge]), model.rewards[model.reward[edge]]
            if decisions and position >= 0:
                yield _Edge(node, target, "choice", None, decisions.options[position][nth], step)
            else:
                yield _Edge(node, target, "chance", model.weights[model.weight[edge]], None, step)
        if model.clocks and model.clocks.exit[node] >= 0:
            yield _Edge(node, int(model.clocks.exit[node]), "exit", step=model.rewards[0])


def _describe(report: Report, node: int) -> str:
    ending = report.model.terminals.get(node)
    if isinstance(ending, Constant):
        discarded = ending.value is DISCARDED
        return "discarded by given" if discarded else f"result {text.literal(ending.value)}"
    if isinstance(ending, Frontier):
        return "not explored"
    if isinstance(ending, Affine):
        terms = [
            name if slope == 1 else f"{text.literal(slope)} * {name}"
            for slope, name in zip(ending.slopes, report.tallies)
            if slope
        ]
        terms += [text.literal(ending.offset)] if ending.offset or not terms else []
        return f"result {' + '.join(terms)}"
    return report.describe(node)


def _write_csv(report: Report, edges: Iterator[_Edge], file: TextIO) -> None:
    header = ["source", "target", "kind", "probability", "probability_exact", "option"]
    header += [f"adds_{name}" for name in report.tallies]

    @lru_cache(maxsize=100_000)
    def state(node: int) -> str:
        return _describe(report, node)

    rows = (
        [
            *(edge.source, edge.target, edge.kind),
            *(approximate(edge.probability), edge.probability),
            never_blank(edge.option) if edge.kind == "choice" else None,
            *edge.step,
            *(state(edge.source), state(edge.target)),
        ]
        for edge in edges
    )
    print_csv([*header, "source_state", "target_state"], rows, file)


def _write_dot(report: Report, edges: Iterator[_Edge], file: TextIO) -> None:
    model = report.model
    file.write("digraph game {\n  node [shape=box, style=rounded];\n")
    for node in range(model.size):
        look = ", peripheries=2" if node in model.terminals else ""
        if model.decisions and model.decisions.information_set[node] >= 0:
            look = ", style=bold"
        file.write(f"  {node} [label={_quoted(_describe(report, node))}{look}];\n")
    for edge in edges:
        if edge.probability is not None:
            label = text.shortened(edge.probability, 20)
        else:
            label = text.outcome(edge.option) if edge.kind == "choice" else "no passes left"
        for name, amount in zip(report.tallies, edge.step):
            if amount:
                label += f"\n{name} {'+' if amount > 0 else '-'}= {text.literal(abs(amount))}"
        look = ", style=dashed" if edge.kind == "exit" else ""
        file.write(f"  {edge.source} -> {edge.target} [label={_quoted(label)}{look}];\n")
    file.write("}\n")


def _quoted(label: str) -> str:
    """A DOT string in which quotes, backslashes and entities stand for themselves."""
    escapes = {"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}
    return f'"{terminal.printable(label).translate(str.maketrans(escapes))}"'
