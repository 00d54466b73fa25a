"""Which part of a script is one play, and the game that comes of it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import field
from fractions import Fraction
from pathlib import Path

from oddsmith._errors import GameError
from oddsmith._frozen import frozen
from oddsmith._host.user_code import CELL_LINES
from oddsmith._rules.chance import Game

Params = Mapping[str, object]

_BRACKETS = {list: ("[", "]"), tuple: ("(", ")"), set: ("{", "}")}

KEPT = "is_kept"
"""In a result or a condition, whether the item of a comprehension passes its `if`."""


class NoLoop(GameError):
    """The line that was given starts no loop."""


class Word(str):
    """Text that was typed without quotes, and so may name one of the script's variables."""


@frozen
class Reading:
    """What a command line says of a script. With no `function` and no `line`, it is yet to find."""

    function: str | None = None
    line: int | None = None
    result: str | None = None
    given: str | None = None
    settings: Mapping[str, Sequence[object]] = field(default_factory=dict)
    """The values that the script gives to parameters. Several make a sweep."""
    calls: tuple[tuple[int, int], ...] = ()
    """Where the calls that lead to the loop end, if their arguments are to be used."""
    column: int | None = None
    """Where the loop starts, if `line` alone would mean another."""
    totals: tuple[str, ...] = ()
    """What the script adds its trials up in, each of which must start from nothing."""
    estimate: str = ""
    """What the script computes, and where."""
    unknowns: tuple[str, ...] = ()
    """Variables that a pass takes as arguments, by the names that `argument_for` gives."""

    def command(self, path: Path) -> str:
        """The arguments that ask for this reading."""
        words = [shlex.quote(f"{path}:{self.function}" if self.function else str(path))]
        words += [_quoted(f"{name}={_swept(values)}") for name, values in self.settings.items()]
        if self.line is not None:
            words += ["--once", line_argument(path, self.line)]
        for option, text in (("--result", self.result), ("--given", self.given)):
            words += [option, _quoted(text)] if text else []
        return " ".join(words)


@frozen
class Loaded:
    """A game from a file, for one set of parameters."""

    game: Game
    name: str
    notes: Sequence[str]
    """Sentences that say how the file was read, and what was left out."""
    arguments: Params
    """What to call `game` with. One pass of a loop has its parameters built in."""
    params: Params
    """Those that were given, with each word that names a variable as its value."""
    defaults: Params
    reference: Game | None = None
    """The same game with none of its bookkeeping left out, if that differs."""
    shares_state: bool = False
    """Whether a play leaves changes for the next, or the script plays with other settings too."""


def argument_for(unknown: str) -> str:
    return f"_unknown_{unknown}"


def line_number(path: Path, text: str) -> int:
    """The line that `--once` names, as a number or for a notebook as CELL:LINE."""
    cell, colon, line = text.rpartition(":")
    if path.suffix == ".ipynb" and not colon:
        raise GameError("In a notebook, --once takes CELL:LINE, as in 3:2. Every cell is counted.")
    if colon and path.suffix != ".ipynb":
        raise GameError(f"{path} has no cells. Give --once the line alone.")
    return int(cell or 0) * CELL_LINES + int(line)


def line_argument(path: Path, line: int) -> str:
    return "{}:{}".format(*divmod(line, CELL_LINES)) if path.suffix == ".ipynb" else str(line)


def source_of(value: object, variables: set[str], used: set[str]) -> str:
    """An expression for a parameter. The words taken for `variables` are added to `used`."""

    def each(item: object) -> str:
        return source_of(item, variables, used)

    match value:
        case Word() if value in variables:
            used.add(value)
            return str(value)
        case Fraction():
            return f"__import__('fractions').{value!r}"
        case float() if not abs(value) < float("inf"):
            return f"float('{value}')"
        case dict():
            return f"{{{', '.join(f'{each(key)}: {each(item)}' for key, item in value.items())}}}"
        case list() | tuple() | set() if value:
            opening, closing = _BRACKETS[type(value)]
            return f"{opening}{''.join(f'{each(item)}, ' for item in value)}{closing}"
    return repr(value)


def _swept(values: Sequence[object]) -> str:
    if isinstance(values, range) and values.step == 1 and len(values) > 1:
        return f"{values[0]}..{values[-1]}"
    return ",".join(str(it) if isinstance(it, Word) else repr(it) for it in values)


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w.,=/-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\]|![^=]', text) else f'"{text}"'
