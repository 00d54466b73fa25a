"""The commands, and how any of them ends."""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from oddsmith._cli import exact, games, play, review, simulate, terminal, trace
from oddsmith._errors import OddsmithError


def _typer() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


app = _typer()
for _command, _summary in (
    (exact.odds, "The exact distribution of a game's result."),
    (exact.solve, "The best strategy, and what it is worth."),
    (simulate.simulate, "An estimate from many random plays."),
    (trace.trace, "One play, pass by pass."),
    (games.games, "The built-in games and their parameters."),
    (play.play, "Memory Match in the browser."),
    (review.review, "The luck and the mistakes in a recorded game of Memory Match."),
):
    app.command(short_help=_summary)(_command)

verbless = _typer()
verbless.command()(exact.best)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        terminal.say(f"oddsmith {version('oddsmith')}")
        raise typer.Exit


@app.callback()
def _oddsmith(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Write the simulation; get the exact answer.

    With no command, `oddsmith FILE` gives the best answer to be had for a script or a notebook.

    Try: oddsmith odds memory pairs=6 --chance "result <= 8"
    """


def run(args: Sequence[str] | None) -> None:
    """Run one command. Refusals and warnings become plain lines on standard error."""
    if sys.stdout is None:
        sys.exit(_refuse("Standard output is closed, so there is nowhere to put the answer."))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    errors, words = terminal.err(), list(sys.argv[1:] if args is None else args)
    said: set[str] = set()

    def warn(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            errors.print(terminal.printable(f"Warning: {message}"), style="yellow")

    with warnings.catch_warnings():
        warnings.showwarning = warn
        try:
            (verbless if _lacks_verb(words) else app)(words, prog_name="oddsmith")
        except OddsmithError as error:
            sys.exit(_refuse(str(error)))
        except OSError as error:  # A full disk, say.
            sys.exit(_refuse(str(error)))
        except MemoryError:
            sys.exit(_refuse("Out of memory. Try --float, smaller parameters or simulate."))
        finally:
            _settle_output()


def _lacks_verb(words: Sequence[str]) -> bool:
    """Whether a command line starts with a file, or with the options that go with one."""
    verbs = {getattr(command.callback, "__name__", "") for command in app.registered_commands}
    if not words or not verbs.isdisjoint(words[:1] if words[0][:1] != "-" else words):
        return False
    named = words[:1] if words[0][:1] != "-" else words[1:]
    return any(re.search(r"[./\\]", word) or os.path.isfile(word) for word in named)


def _refuse(message: str) -> int:
    terminal.note(f"Error: {message}", style="")
    return 1


def _settle_output() -> None:
    """If the reader has gone, as after `| head`, keep Python from complaining as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
