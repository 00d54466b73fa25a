"""`oddsmith simulate`: its options, and the running of each case."""

from contextlib import nullcontext
from functools import partial
from typing import Annotated

from typer import Option

from oddsmith._cli import options, terminal
from oddsmith._cli.files import check_plot
from oddsmith._cli.output import choose_format
from oddsmith._cli.task import load_strategy, prepare
from oddsmith._errors import OddsmithError
from oddsmith._limits import Progress
from oddsmith._simulate.cluster import cluster
from oddsmith._simulate.defaults import MAX_SECONDS, RUNS, new_seed

Precision = Annotated[
    float | None,
    Option(
        "--precision",
        metavar="WIDTH",
        help="Play on past --runs until the mean's 95% interval is no wider than this.",
    ),
]
Workers = Annotated[
    int | None,
    Option("--workers", metavar="N", min=1, help="How many cores to use (by default, all)."),
]
MaxSeconds = Annotated[
    float,
    Option("--max-seconds", metavar="S", help="The longest that one play may take."),
]


def simulate(
    game: options.GameArgument,
    params: options.ParamsArgument = None,
    once: options.Once = None,
    result: options.Result = None,
    strategy_name: options.StrategyOption = None,
    chance: options.Chances = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    plot: options.Plot = None,
    runs: options.Runs = None,
    precision: Precision = None,
    seed: options.Seed = None,
    no_shortcuts: options.NoShortcuts = False,
    workers: Workers = None,
    scheduler: options.Scheduler = None,
    max_seconds: MaxSeconds = MAX_SECONDS,
) -> None:
    """Estimate a game's results by playing it many times."""
    # These bring in NumPy, which --help need not wait for.
    from oddsmith._cli.estimates import Case, report
    from oddsmith._simulate import api

    form = choose_format(as_json, as_csv)
    check_plot(plot)
    task = prepare(game, params, once=once, result=result)
    cases = [Case(call, chance or []) for call in task.cases]
    play = partial(
        api.simulate,
        task.game,
        runs=runs or RUNS,
        # One seed for a whole sweep, so that any row can be repeated by itself.
        seed=new_seed() if seed is None else seed,
        strategy=load_strategy(strategy_name),
        shortcuts=not no_shortcuts,
        workers=workers,
        precision=precision,
        max_seconds=max_seconds,
    )
    try:
        with (
            terminal.progress() as progress,
            nullcontext() if scheduler is None else cluster(scheduler) as executor,
        ):
            for case in cases:
                shown = partial(_within, progress, task.label(case.call))
                try:
                    case.answer(play(case.call.params, executor=executor, progress=shown))
                except api.Interrupted as interruption:
                    case.answer(interruption.sample, stopped=True)
                    raise
                except OddsmithError as error:
                    if not task.swept:
                        raise
                    case.refusal = str(error)
    except KeyboardInterrupt:
        report(task, cases, form, plot)
        if any(case.sample for case in cases):
            terminal.note("Stopped early. The figures are for the plays that were finished.")
        raise
    report(task, cases, form, plot)
    task.raise_refusals([case.refusal for case in cases])


def _within(progress: Progress, label: str, doing: str, done: int, total: int | None) -> None:
    progress(f"case {label}: {doing}" if label else doing, done, total)
