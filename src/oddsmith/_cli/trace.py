"""`oddsmith trace`: one play, with its draws and its variables after each pass of a loop."""

import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from oddsmith._cli import options, output, terminal
from oddsmith._cli.task import Task, load_strategy, prepare
from oddsmith._cli.values import split_commas
from oddsmith._errors import GameError, LimitError
from oddsmith._rules.builtin import Goal

if TYPE_CHECKING:
    from oddsmith._trace.play import Play, Row

_WIDEST_VALUE = 48
_ROWS_OF_AN_ENDLESS_PLAY = 20


@click.command(short_help="One play, pass by pass.", epilog=options.GAME_HELP)
@options.together(options.game, options.seed)
@click.option(
    "--draws",
    metavar="1,2,4,...",
    help="Play these values instead of random ones, one for each thing drawn, as they print.",
)
@options.together(options.strategy, options.goal, options.floats, options.formats)
def trace(
    game: str,
    params: Sequence[str],
    once: str | None,
    result: str | None,
    given: str | None,
    seed: int | None,
    draws: str | None,
    strategy_name: str | None,
    goal: Goal | None,
    floats: bool,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Show one play as a table, with a row for each pass of a loop."""
    from oddsmith._trace.chance import Undecided
    from oddsmith._trace.play import play_once

    style = output.choose_format(as_json, as_csv)
    if seed is not None and draws is not None:
        raise GameError("--seed and --draws both settle what is drawn. Choose one.")
    script = None if draws is None else _script(draws)
    if script is None and seed is None:
        seed = secrets.randbelow(10**6)
    task = prepare(game, params, once=once, result=result, given=given, on_result=True)
    call = task.only("trace").call
    play = play_once(call, seed=seed or 0, script=script, strategy=load_strategy(strategy_name))
    if isinstance(play.error, Undecided):
        from oddsmith._exact import solve

        terminal.note("No --strategy was given, so the decisions are those of best play.")
        with terminal.progress() as progress:
            best = solve(call.game, call.params, goal=goal, exact=not floats, progress=progress)
        play = play_once(call, seed=seed or 0, script=script, strategy=best.strategy)

    if play.error is not None:
        if style == "text":
            endless = isinstance(play.error, LimitError)
            _print_rows(task, play.rows[:_ROWS_OF_AN_ENDLESS_PLAY] if endless else play.rows)
        again = "" if seed is None else f"\nRepeat this play with --seed {seed}."
        raise type(play.error)(f"{play.error}{again}")
    if style == "json":
        _print_json(task, play, seed)
    elif style == "csv":
        _print_csv(play, seed)
    else:
        _print_rows(task, play.rows)
        terminal.say()
        terminal.facts(
            [("result", _result(play)), *([] if seed is None else [("seed", str(seed))])]
        )


def _script(text: str) -> list[str]:
    words = [word.strip() for word in split_commas(text)] if text.strip() else []
    if not all(words):
        raise GameError(f"Value {words.index('') + 1} of --draws is empty. Write them as 1,2,4.")
    return words


def _result(play: "Play") -> str:
    from oddsmith._trace.values import printed

    if play.unfinished:
        return f"none, as the play is not over: {play.unfinished}"
    return "none, as given() discards this play" if play.discarded else printed(play.result)


def _joined(values: Sequence[object]) -> str:
    from oddsmith._trace.values import printed

    return ",".join(map(printed, values))


def _names(rows: Sequence["Row"]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.variables))


def _print_rows(task: Task, rows: Sequence["Row"]) -> None:
    def cell(row: "Row", name: str) -> str:
        text = _joined([row.variables[name]]) if name in row.variables else ""
        half = _WIDEST_VALUE // 2 - 2
        return text if len(text) <= _WIDEST_VALUE else f"{text[:half]} ... {text[-half:]}"

    columns = [
        ("line", ">", [str(row.line or "") for row in rows]),
        ("pass", ">", [str(row.number or "") for row in rows]),
        ("draws", "<", [_joined(row.draws) for row in rows]),
        ("decisions", "<", [_joined(row.decisions) for row in rows]),
    ]
    if len({row.line for row in rows if row.number}) < 2:
        del columns[0]
    for name in _names(rows):
        numbers = all(isinstance(row.variables.get(name, 0), int | float) for row in rows)
        columns.append((name, ">" if numbers else "<", [cell(row, name) for row in rows]))
    # The draws are never shortened, since they can be typed back. Long ones go last.
    columns.sort(key=lambda column: column[0] == "draws" and _is_wide(column[2]))
    columns = [column for column in columns if any(column[2])]
    terminal.say(task.title(), "bold")
    if columns:
        header, align, cells = zip(*columns)
        terminal.say()
        terminal.table(header, list(zip(*cells)), "".join(align))


def _is_wide(cells: Sequence[str]) -> bool:
    return any(len(cell) > _WIDEST_VALUE for cell in cells)


def _print_json(task: Task, play: "Play", seed: int | None) -> None:
    rows = [
        {
            "line": row.line,
            "pass": row.number,
            "draws": row.draws,
            "decisions": row.decisions,
            "variables": row.variables,
        }
        for row in play.rows
    ]
    output.print_json(
        {
            "game": task.name,
            "params": task.cases[0].params,
            "seed": seed,
            "draws": _joined(play.draws),
            "rows": rows,
            "result": play.result,
            "finished": not play.unfinished,
            "discarded": play.discarded,
        }
    )


def _print_csv(play: "Play", seed: int | None) -> None:
    names = _names(play.rows)
    rows = [
        [row.line, row.number, row.draws, row.decisions, *map(row.variables.get, names), None]
        for row in play.rows
    ]
    ending = [*[None] * (4 + len(names)), play.result]
    own = ("line", "pass", "draws", "decisions", "result")
    header = [*own[:4], *(f"{name} (variable)" if name in own else name for name in names), own[4]]
    output.print_csv(header, [*rows, ending])
    if play.unfinished or play.discarded:
        terminal.note(f"The result is {_result(play)}")
    if seed is not None:
        terminal.note(f"The seed is {seed}.")
