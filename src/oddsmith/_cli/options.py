"""The arguments and options that several commands share, so that each means one thing."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option


class Goal(StrEnum):
    max = "max"
    min = "min"

    @property
    def aim(self) -> Literal["max", "min"]:
        return "max" if self is Goal.max else "min"


GameArgument = Annotated[
    str,
    Argument(metavar="GAME", help="A built-in game, a script or notebook, or file.py:function."),
]
ParamsArgument = Annotated[
    list[str] | None,
    Argument(
        metavar="NAME=VALUE",
        help="The game's parameters. pairs=2..20 or pairs=6,8,10 sweeps one.",
        show_default=False,
    ),
]


def _line(text: str) -> str:
    if not re.fullmatch(r"(0*[1-9][0-9]{0,8}:)?0*[1-9][0-9]{0,8}", text.strip()):
        raise BadParameter(f"{text!r} is not a line number, nor CELL:LINE for a notebook.")
    return text


Once = Annotated[
    str | None,
    Option(
        "--once",
        metavar="LINE",
        parser=_line,
        help="Take one pass of the trials loop at this line (or CELL:LINE) as the play.",
    ),
]
Result = Annotated[
    str | None,
    Option(
        "--result",
        metavar="EXPR",
        help="With --once: the result, as an expression in the script's variables.",
    ),
]
Given = Annotated[
    str | None,
    Option("--given", metavar="EXPR", help="Count only the script's plays in which this holds."),
]
StrategyOption = Annotated[
    str | None,
    Option(
        "--strategy",
        metavar="FILE:FUNCTION",
        help="Make each decision by this function of (player, sees, options).",
    ),
]
GoalOption = Annotated[
    Goal | None,
    Option(
        "--goal",
        help="What player 0 does to the mean result (by default max, or a built-in game's own).",
    ),
]

Chances = Annotated[
    list[str] | None,
    Option(
        "--chance",
        metavar="CONDITION",
        help='Also give the chance of a condition such as "result <= 14". Repeatable.',
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON, with every digit.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV, with every digit.")]
Plot = Annotated[
    Path | None,
    Option("--plot", metavar="FILE", help="Draw a .png or .svg picture."),
]

Float = Annotated[bool, Option("--float", help="Compute in floats instead of fractions.")]
NoShortcuts = Annotated[
    bool,
    Option("--no-shortcuts", help="Run a built-in game's rules, as anyone's would be run."),
]
Runs = Annotated[
    int | None,
    Option("--runs", metavar="N", min=1, help="How many plays to simulate (by default 100,000)."),
]
Seed = Annotated[
    int | None,
    Option("--seed", metavar="N", help="Repeat the random plays of this seed."),
]
Scheduler = Annotated[
    str | None,
    Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Share the work out on the Dask cluster at this address.",
    ),
]
