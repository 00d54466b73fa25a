"""`--check`: an exact answer beside a simulation of the same game."""

from collections.abc import Mapping
from typing import TextIO

from oddsmith._cli import figures, terminal
from oddsmith._cli.output import approximate
from oddsmith._errors import OddsmithError
from oddsmith._frozen import frozen
from oddsmith._limits import Progress
from oddsmith._results import inspection, sample_view, tables, text
from oddsmith._results.distribution import Distribution
from oddsmith._results.evidence import ROUNDING
from oddsmith._results.fit import FALSE_ALARMS, Fit, fit
from oddsmith._results.sample import Sample
from oddsmith._rules.chance import Game, Strategy
from oddsmith._rules.signature import bind
from oddsmith._simulate.api import simulate, simulate_single_values
from oddsmith._verify import single_values

_NOTABLE_TAIL = 1e-6
_UNSETTLED = (
    "But the simulated shares are not yet those of the long run. A game that is slow to settle "
    "needs more --runs."
)


@frozen
class Check:
    distribution: Distribution
    sample: Sample
    fit: Fit
    """For a game that yields, that of single values from separate plays, and not of `sample`."""
    yields: bool = False

    @property
    def settled(self) -> bool:
        """Whether each share of a game that yields is within its widest interval."""
        chances = inspection.series(self.distribution).chances
        slack = float(inspection.unexplored(self.distribution)) + ROUNDING
        return not self.yields or all(
            share.low - slack <= chances.get(outcome, 0) <= share.high + slack
            for outcome in self.sample
            for share in [inspection.share(self.sample, [outcome], 1 - FALSE_ALARMS)]
        )

    @property
    def agrees(self) -> bool:
        return self.fit.agrees

    def show(self, stream: TextIO) -> None:
        """Print the two answers side by side, and the verdict."""
        sample, found = self.sample, self.fit
        terminal.say("Check", "bold", stream)
        terminal.facts([("method", sample.method), ("sample", sample_view.plays(sample))], stream)
        terminal.say(stream=stream)
        name = "exact" if self.distribution.exact else "computed"
        header = ("result", name, "simulated", "95% interval")
        terminal.table(header, [*self._rows(), *self._mean()], ">>><", stream)
        terminal.say(stream=stream)
        rows = []
        if found.degrees:
            degrees = f"{found.degrees} degree{'s' * (found.degrees > 1)} of freedom"
            rows.append(
                ("fit", f"G = {found.statistic:,.1f} on {degrees}, p = {found.g_p_value:.2g}")
            )
        terminal.facts([*rows, *self.verdict()], stream)

    def verdict(self) -> list[tuple[str, str]]:
        found, rows = self.fit, []
        p_value = f"p = {found.p_value:.2g} over all its tests"
        if found.agrees and not self.settled:
            rows += [("verdict", "The rules play as the model says."), ("", _UNSETTLED)]
        elif found.agrees:
            rows.append(("verdict", "The simulation agrees."))
        else:
            rows += [("verdict", f"The simulation DISAGREES ({p_value})."), ("", found.worst)]
        if (unexplored := inspection.unexplored(self.distribution)) > _NOTABLE_TAIL:
            rows.append(("", f"{text.chance(unexplored)} of plays were not explored, nor tested."))
        return rows

    def as_json(self) -> dict[str, object]:
        sample, found, estimate = self.sample, self.fit, sample_view.estimate(self.sample)
        return {
            "agrees": found.agrees,
            **({"settled": self.settled} if self.yields else {}),
            "p_value": found.p_value,
            "statistic": found.statistic,
            "degrees_of_freedom": found.degrees,
            "disagreement": None if found.agrees else found.worst,
            "impossible": found.impossible,
            "method": sample.method,
            "runs": sample.runs,
            "kept": sample.kept,
            "seed": sample.seed,
            "mean": estimate and approximate(estimate.value),
            "interval": estimate and [approximate(estimate.low), approximate(estimate.high)],
            "counts": [{"outcome": x, "count": count} for x, count in sample.counts.items()],
        }

    def _rows(self) -> list[list[str]]:
        series, counts, plays = (
            inspection.series(self.distribution),
            self.sample.counts if self.yields else self.fit.counts,
            self.sample.kept,
        )
        (series,) = tables.discrete([series], "chance")
        chances, weights = series.chances, series.weights
        unexplored = float(inspection.unexplored(self.distribution))
        either = {x: max(chances.get(x, 0) * plays, counts.get(x, 0)) for x in [*chances, *counts]}
        rows = []
        for label, outcomes in sample_view.grouped(either):
            least = weights.share(weights.add(weights.known.get(x, 0) for x in outcomes))
            open_ended = unexplored > _NOTABLE_TAIL and not weights.listed.keys() >= {*outcomes}
            share = (
                inspection.share(self.sample, outcomes)
                if self.yields
                else sample_view.share(sum(counts.get(x, 0) for x in outcomes), plays)
            ).percent()
            rows.append(
                [label, "at least " * open_ended + text.chance(least), share.middle, share.ends]
            )
        return rows

    def _mean(self) -> list[list[str]]:
        try:
            mean = figures.if_any(Distribution.mean, self.distribution)
        except OddsmithError:
            return []
        estimate = sample_view.estimate(self.sample)
        return [["mean", figures.cell(mean), estimate.middle, estimate.ends]] if estimate else []


def check(
    game: Game,
    params: Mapping[str, object],
    distribution: Distribution,
    *,
    strategy: Strategy | None,
    runs: int,
    seed: int | None,
    shortcuts: bool,
    progress: Progress | None,
) -> Check:
    """Simulate a game, and test the plays against its exact distribution."""
    call = bind(game, params)
    try:
        sample = simulate(
            game,
            params,
            runs=runs,
            seed=seed,
            strategy=strategy,
            shortcuts=shortcuts,
            native=False,  # A check shares no code with the answer.
            progress=progress,
        )
        tested = distribution, sample
        if call.yields:
            tested = single_values(distribution), simulate_single_values(call, strategy, sample)
    except OddsmithError as error:
        raise type(error)(f"--check could not simulate the game. {error}") from error
    return Check(distribution, sample, fit(*tested), call.yields)
