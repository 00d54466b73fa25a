"""The commands, and how any of them ends."""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence

import click

from oddsmith._cli import exact, games, play, review, simulate, terminal, trace
from oddsmith._errors import OddsmithError


@click.group(
    commands=[
        exact.odds,
        exact.solve,
        simulate.simulate,
        trace.trace,
        games.games,
        play.play,
        review.review,
    ],
)
@click.version_option(
    package_name="oddsmith", message="%(prog)s %(version)s", help="Show the version."
)
def app() -> None:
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
    errors, words = sys.stderr, list(sys.argv[1:] if args is None else args)
    said: set[str] = set()

    def warn(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            terminal.say(f"Warning: {message}", "yellow", errors)

    with warnings.catch_warnings():
        warnings.showwarning = warn
        try:
            # Click's own `main` would turn Ctrl-C into an error, and expand * on Windows.
            command = exact.best if _lacks_verb(words) else app
            with command.make_context(
                "oddsmith", words, help_option_names=["-h", "--help"]
            ) as context:
                command.invoke(context)
        except click.exceptions.Exit as end:
            sys.exit(end.exit_code)
        except click.ClickException as error:
            error.show()
            sys.exit(error.exit_code)
        except BrokenPipeError:
            sys.exit(1)
        except OddsmithError as error:
            sys.exit(_refuse(str(error)))
        except OSError as error:  # A full disk, say.
            sys.exit(_refuse(str(error)))
        except MemoryError:
            sys.exit(_refuse("Out of memory. Try --float, smaller parameters or simulate."))
        finally:
            _settle_output()
    sys.exit(0)


def _lacks_verb(words: Sequence[str]) -> bool:
    """Whether a command line starts with a file, or with the options that go with one."""
    verbs = app.commands.keys()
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
