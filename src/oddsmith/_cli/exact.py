"""The commands `odds` and `solve`, and the one with no verb."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from oddsmith._cli import options
from oddsmith._cli.request import Request
from oddsmith._limits import MAX_BRANCHES, MAX_DIGITS, MAX_STATES


def _limit(name: str, help: str) -> object:
    return Option(name, metavar="N", min=1, help=help)


Mean = Annotated[bool, Option("--mean", help="Give the mean without the distribution.")]
Explain = Annotated[bool, Option("--explain", help="Say how the states were merged.")]
Graph = Annotated[
    Path | None,
    Option(
        "--graph",
        metavar="FILE",
        help="Write the merged states and their transitions as .csv or .dot.",
    ),
]
NoVerify = Annotated[
    bool, Option("--no-verify", help="Skip the quick test against plays of the untouched function.")
]
Check = Annotated[bool, Option("--check", help="Simulate too, and fail if the two disagree.")]
MaxStates = Annotated[int, _limit("--max-states", "The most merged states.")]
MaxBranches = Annotated[int, _limit("--max-branches", "The most ways from one state to the next.")]
MaxDigits = Annotated[int, _limit("--max-digits", "The most digits in an exact probability.")]


def odds(
    game: options.GameArgument,
    params: options.ParamsArgument = None,
    once: options.Once = None,
    result: options.Result = None,
    given: options.Given = None,
    strategy_name: options.StrategyOption = None,
    chance: options.Chances = None,
    mean_only: Mean = False,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    plot: options.Plot = None,
    explain: Explain = False,
    graph: Graph = None,
    floats: options.Float = False,
    no_shortcuts: options.NoShortcuts = False,
    no_verify: NoVerify = False,
    check: Check = False,
    runs: options.Runs = None,
    seed: options.Seed = None,
    scheduler: options.Scheduler = None,
    max_states: MaxStates = MAX_STATES,
    max_branches: MaxBranches = MAX_BRANCHES,
    max_digits: MaxDigits = MAX_DIGITS,
) -> None:
    """The exact distribution of a game's result."""
    _answer(Request(**locals(), solving=False))


def solve(
    game: options.GameArgument,
    params: options.ParamsArgument = None,
    once: options.Once = None,
    result: options.Result = None,
    given: options.Given = None,
    goal: options.GoalOption = None,
    chance: options.Chances = None,
    mean_only: Mean = False,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    plot: options.Plot = None,
    explain: Explain = False,
    graph: Graph = None,
    floats: options.Float = False,
    no_shortcuts: options.NoShortcuts = False,
    no_verify: NoVerify = False,
    check: Check = False,
    runs: options.Runs = None,
    seed: options.Seed = None,
    scheduler: options.Scheduler = None,
    max_states: MaxStates = MAX_STATES,
    max_branches: MaxBranches = MAX_BRANCHES,
    max_digits: MaxDigits = MAX_DIGITS,
) -> None:
    """The best strategy for a game with decisions, and what it is worth."""
    _answer(Request(**locals(), solving=True))


def best(
    game: options.GameArgument,
    params: options.ParamsArgument = None,
    once: options.Once = None,
    result: options.Result = None,
    given: options.Given = None,
    strategy_name: options.StrategyOption = None,
    goal: options.GoalOption = None,
    chance: options.Chances = None,
    mean_only: Mean = False,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    plot: options.Plot = None,
    explain: Explain = False,
    graph: Graph = None,
    floats: options.Float = False,
    no_shortcuts: options.NoShortcuts = False,
    no_verify: NoVerify = False,
    check: Check = False,
    runs: options.Runs = None,
    seed: options.Seed = None,
    scheduler: options.Scheduler = None,
    max_states: MaxStates = MAX_STATES,
    max_branches: MaxBranches = MAX_BRANCHES,
    max_digits: MaxDigits = MAX_DIGITS,
) -> None:
    """The best answer to be had: exact, or else proved bounds, or else a simulation."""
    request = Request(**locals(), solving=goal is not None, may_simulate=True)
    task = request.prepare()
    from oddsmith._cli.best import answer_best

    if not answer_best(task, request):
        raise Exit(1)


def _answer(request: Request) -> None:
    task = request.prepare()
    # These bring in NumPy, which --help and a refusal need not wait for.
    if task.swept:
        from oddsmith._cli.sweep import answer_all as answer
    else:
        from oddsmith._cli.single import answer_one as answer
    if not answer(task, request):
        raise Exit(1)
