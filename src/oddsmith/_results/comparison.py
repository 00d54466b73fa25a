"""`plot`: several results in one picture."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, TypeVar

from oddsmith._errors import OddsmithError
from oddsmith._results import text
from oddsmith._results.distribution import Distribution
from oddsmith._results.sample import Sample
from oddsmith._results.series import Series, ViewName
from oddsmith._results.solution import Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Label = TypeVar("Label", bound=Hashable)


def plot(
    results: Mapping[Label, Distribution | Sample | Solution],
    *,
    view: ViewName = "chance",
    ax: "Axes | None" = None,
) -> "Figure":
    """A Matplotlib figure of the results over one another, each under its label.

    `view` is "chance", "at-least" or "at-most". With `ax`, the picture goes on those axes. A
    `Solution` stands for its distribution under best play. This needs the `plot` extra.
    """
    from oddsmith._results.plot import plot_series

    if (
        not isinstance(results, Mapping)
        or isinstance(results, Distribution | Sample)
        or not results
    ):
        raise OddsmithError(
            'plot() needs a dict from label to result, such as {"3d6": odds(three_dice)}, '
            "with at least one entry. One result has a plot() of its own."
        )
    return plot_series([_series(*entry) for entry in results.items()], view=view, ax=ax)


def _series(label: Hashable, result: object) -> Series:
    if isinstance(result, Solution):
        result = result.distribution
    if not isinstance(result, Distribution | Sample):
        raise OddsmithError(
            f"plot() cannot draw the {type(result).__name__} under {text.literal(label)}. Pass "
            "what odds, solve or simulate returns, or Distribution(weights)."
        )
    return result._series(label)
