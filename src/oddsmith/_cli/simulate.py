"""`oddsmith simulate`: its options, and the running of each case."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from oddsmith._cli import options, terminal
from oddsmith._cli.files import check_plot, check_report
from oddsmith._cli.output import choose_format
from oddsmith._cli.task import Task, load_strategy, prepare
from oddsmith._errors import OddsmithError
from oddsmith._frozen import frozen
from oddsmith._limits import Progress
from oddsmith._rules.chance import Strategy
from oddsmith._simulate.cluster import cluster
from oddsmith._simulate.defaults import MAX_SECONDS, RUNS, new_seed

if TYPE_CHECKING:
    from oddsmith._cli.played import Played
    from oddsmith._results.series import ViewName


@click.command(short_help="An estimate from many random plays.", epilog=options.GAME_HELP)
@options.together(options.game, options.strategy, options.output, options.playing)
@click.option(
    "--precision",
    type=float,
    metavar="WIDTH",
    help="Play on past --runs until the mean's 95% interval is no wider than this.",
)
@click.option(
    "--workers", type=options.COUNT, metavar="N", help="How many cores to use (by default, all)."
)
@click.option(
    "--max-seconds",
    type=float,
    default=MAX_SECONDS,
    show_default=True,
    metavar="S",
    help="The longest that one play may take.",
)
def simulate(
    game: str,
    params: Sequence[str],
    once: str | None,
    result: str | None,
    given: str | None,
    strategy_name: str | None,
    chance: Sequence[str],
    view: "ViewName | None",
    as_json: bool,
    as_csv: bool,
    plot: Path | None,
    report: Path | None,
    no_shortcuts: bool,
    native: bool | None,
    runs: int | None,
    seed: int | None,
    scheduler: str | None,
    precision: float | None,
    workers: int | None,
    max_seconds: float,
) -> None:
    """Estimate a game's results by playing it many times."""
    from oddsmith._cli import estimates

    form = choose_format(as_json, as_csv, view)
    check_plot(plot)
    check_report(report)
    task = prepare(game, params, once=once, result=result, given=given, on_result=bool(chance))
    task.check_view(view)
    how = Simulation(
        runs or RUNS,
        seed,
        load_strategy(strategy_name),
        not no_shortcuts,
        native,
        scheduler,
        workers,
        precision,
        max_seconds,
    )
    output = estimates.Output(form, view, plot, report)
    how.run(task, chance, partial(estimates.report, task, output=output, strategy=how.strategy))


@frozen
class Simulation:
    """How to play the cases of a task."""

    runs: int
    seed: int | None
    strategy: Strategy | None
    shortcuts: bool
    native: bool | None
    scheduler: str | None
    workers: int | None = None
    precision: float | None = None
    max_seconds: float = MAX_SECONDS

    def run(
        self, task: Task, conditions: Sequence[str], show: "Callable[[list[Played]], None]"
    ) -> None:
        """Play each case, and `show` those that have been played, even after Ctrl-C."""
        # These bring in NumPy, which --help need not wait for.
        from oddsmith._cli.played import Played
        from oddsmith._simulate import api

        cases = [Played(case, conditions) for case in task.cases]
        play = partial(
            api.simulate,
            runs=self.runs,
            # One seed for a whole sweep, so that any row can be repeated by itself.
            seed=new_seed() if self.seed is None else self.seed,
            strategy=self.strategy,
            shortcuts=self.shortcuts,
            native=self.native,
            workers=self.workers,
            precision=self.precision,
            max_seconds=self.max_seconds,
        )
        try:
            with (
                terminal.progress() as progress,
                nullcontext() if self.scheduler is None else cluster(self.scheduler) as executor,
            ):
                for each in cases:
                    call, shown = each.case.call, partial(_within, progress, task.label(each.case))
                    try:
                        each.answer(play(call.game, call.params, executor=executor, progress=shown))
                    except api.Interrupted as interruption:
                        each.answer(interruption.sample, stopped=True)
                        raise
                    except OddsmithError as error:
                        if not task.swept:
                            raise
                        each.refusal = str(error)
        except KeyboardInterrupt:
            show(cases)
            if any(each.sample for each in cases):
                terminal.note("Stopped early. The figures are for the plays that were finished.")
            raise
        show(cases)
        task.raise_refusals([each.refusal for each in cases])


def _within(progress: Progress, label: str, doing: str, done: int, total: int | None) -> None:
    progress(f"case {label}: {doing}" if label else doing, done, total)
