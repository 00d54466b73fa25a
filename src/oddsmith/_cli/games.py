"""The command `games`."""

import inspect
from typing import TypedDict

import click

from oddsmith._cli import options, terminal
from oddsmith._cli.output import print_json
from oddsmith._cli.task import written
from oddsmith._rules.builtin import builtin_of
from oddsmith._rules.chance import Game
from oddsmith._rules.signature import bind


class _Entry(TypedDict):
    game: str
    command: str
    goal: str | None
    defaults: dict[str, object]
    description: str


@click.command()
@options.as_json
def games(as_json: bool) -> None:
    """The built-in games and their parameters."""
    from oddsmith.games._catalog import GAMES

    entries = [_entry(name, game) for name, game in GAMES.items()]
    if as_json:
        print_json(entries)
        return
    for index, entry in enumerate(entries):
        settings = (written(name, value) for name, value in entry["defaults"].items())
        if index:
            terminal.say()
        terminal.say(" ".join(["oddsmith", entry["command"], entry["game"], *settings]), "bold")
        for line in entry["description"].splitlines():
            terminal.say(f"    {line}".rstrip())


def _entry(name: str, game: Game) -> _Entry:
    extras = builtin_of(game)
    goal = extras.goal if extras else None
    return {
        "game": name,
        "command": "solve" if goal else "odds",
        "goal": goal,
        "defaults": bind(game, None).filled,
        "description": (inspect.getdoc(game) or "").partition(">>>")[0].strip(),
    }
