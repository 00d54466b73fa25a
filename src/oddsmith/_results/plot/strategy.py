"""A map of the best option at each position."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.typing import ColorType
from numpy.typing import NDArray

from oddsmith._results.plot.style import (
    COLOURS,
    coordinate,
    is_number,
    label_of,
    new_figure,
    palette,
    round_ticks,
    tidy,
)
from oddsmith._results.rest import Outcome

_MOST_PANELS = 6
_MOST_CELLS = 4_000_000

Position = tuple[int, Hashable, Hashable]
"""A player, what the player sees, and the best option there."""


def plot_strategy(positions: Iterable[Position], *, title: str = "") -> Figure | None:
    """A map of the best option, or None unless what players see is one or two numbers.

    Further parts of `sees` that take few values each get a panel, as each player does.
    """
    panels: dict[tuple[Outcome, ...], dict[tuple[Outcome, ...], Hashable]] = defaultdict(dict)
    for player, sees, best in positions:
        parts = sees if isinstance(sees, tuple) else (sees,)
        if not parts or not all(is_number(x) or isinstance(x, bool) for x in parts[:2]):
            return None
        panels[player, len(parts), *parts[2:]][parts[:2]] = best
        if len(panels) > _MOST_PANELS:
            return None
    if not panels:
        return None
    options = list(dict.fromkeys(best for panel in panels.values() for best in panel.values()))
    scaled = len(options) > len(COLOURS) and all(map(is_number, options))
    if all(map(is_number, options)):
        options.sort(key=coordinate)
    elif len(options) > 16:
        return None
    scale = ScalarMappable(
        Normalize(coordinate(options[0]), coordinate(options[-1])) if scaled else None
    )
    shades = scale.to_rgba(np.array(options, float)) if scaled else palette(len(options))
    colours = dict(zip(options, map(to_rgba, shades)))

    columns = min(len(panels), 2)
    rows = math.ceil(len(panels) / columns)
    flat = all(key[1] == 1 for key in panels)
    figure = new_figure(title, height=1 + rows * (2.5 if flat else 3.5))
    for index, key in enumerate(sorted(panels, key=repr), 1):
        axes = figure.add_subplot(rows, columns, index)
        if key[1] == 1:
            _strategy_line(axes, panels[key], colours)
        elif not _strategy_map(axes, panels[key], colours):
            return None
        about = [f"sees[{i}]={label_of(part)}" for i, part in enumerate(key[2:], 2)]
        if len(panels) > 1:
            axes.set_title(", ".join([f"player {key[0]}", *about]), fontsize=10)
    if scaled and not flat:
        figure.colorbar(scale, ax=figure.axes, label="best option")
    elif not flat:
        patches = [Patch(color=colours[option]) for option in options]
        labels = list(map(label_of, options))
        figure.legend(patches, labels, title="best", loc="outside right center", frameon=False)
    return figure


def _strategy_line(
    axes: Axes, best: Mapping[tuple[Outcome, ...], Hashable], colours: Mapping[Outcome, ColorType]
) -> None:
    numeric = all(map(is_number, colours))
    level = {option: float(option) if numeric else i for i, option in enumerate(colours)}
    tidy(axes).scatter(
        [float(x) for (x,) in best],
        [level[option] for option in best.values()],
        c=[colours[option] for option in best.values()],
        s=30 if len(best) <= 60 else 10,
    )
    if len(colours) <= 16:
        axes.set_yticks(list(level.values()), map(label_of, level))
    axes.margins(y=0.25 if len(colours) <= 4 else 0.05)
    axes.xaxis.set_major_locator(round_ticks())
    axes.set(xlabel="sees", ylabel="best option")


def _strategy_map(
    axes: Axes, best: Mapping[tuple[Outcome, ...], Hashable], colours: Mapping[Outcome, ColorType]
) -> bool:
    """Draw a cell for each position, unless they are too scattered for a grid."""
    across, columns = _cells(np.array([float(x) for x, _ in best]))
    up, rows = _cells(np.array([float(y) for _, y in best]))
    if len(across) * len(up) > _MOST_CELLS:
        return False
    image = np.zeros((len(up) - 1, len(across) - 1, 4), np.float32)
    image[rows, columns] = [colours[option] for option in best.values()]
    few = max(image.shape) <= 40
    axes.pcolormesh(across, up, image, ec="white" if few else "none", lw=0.5, rasterized=not few)
    axes.set(xlabel="sees[0]", ylabel="sees[1]")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(round_ticks())
    axes.spines[["top", "right"]].set_visible(False)
    return True


def _cells(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """The edges of a cell around each distinct value, and the cell that each value is in."""
    distinct, cells = np.unique(values, return_inverse=True)
    half = np.diff(distinct).min() / 2 if len(distinct) > 1 else 0.5
    between = [(a + b) / 2 for a, b in pairwise(distinct)]
    return np.array([distinct[0] - half, *between, distinct[-1] + half]), cells
