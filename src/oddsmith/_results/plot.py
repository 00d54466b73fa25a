"""Pictures of a distribution, a sweep and a strategy. Importing this needs the `plot` extra."""

import io
import math
import textwrap
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from oddsmith._errors import UnsupportedError
from oddsmith._results import text
from oddsmith._results.numbers import Number, as_float
from oddsmith._results.rest import Outcome
from oddsmith._results.weights import Weights

try:
    from matplotlib import colormaps
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize, to_rgba
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator, PercentFormatter
    from matplotlib.typing import ColorType
except ImportError:
    raise UnsupportedError(
        'Plots need Matplotlib. In a clone of Oddsmith, run: pip install ".[plot]"'
    ) from None

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#555555"]
_MOST_BARS = 150
_MOST_NAMES = 25
_MOST_PANELS = 6
_MOST_CELLS = 4_000_000
_THIN_END = 1e-4
"""The probability that may be left off each side of a long distribution."""

Position = tuple[int, Hashable, Hashable]
"""A player, what the player sees, and the best option there."""


class Weighed(Protocol):
    """A `Distribution` or a `Sample`."""

    @property
    def _weights(self) -> Weights: ...


class _Picture(Figure):
    """Made without pyplot, so that it needs no display; a notebook shows it all the same."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def plot_distribution(
    result: Weighed,
    *,
    simulated: Mapping[Outcome, int] | None = None,
    title: str = "",
) -> Figure:
    """Bars for the probabilities, and dots for the shares of any `simulated` counts."""
    weights = result._weights
    notes, name = [], "exact" if weights.exact else "computed"
    if weights.rests:
        weights.require_known()
        notes.append(f"Unexplored, and not drawn: {text.chance(weights.unexplored)}.")
    series = [weights.least_chances()]
    if simulated:
        runs = sum(simulated.values())
        series.append({outcome: count / runs for outcome, count in simulated.items()})
    figure = _figure(title)
    axes = _tidy(figure.subplots())
    window = _window(series)
    notes += _named_bars(axes, series) if window is None else _number_bars(axes, series, window)
    if simulated:
        labels = [name, f"simulated, {runs:,} plays"]
        axes.legend([axes.containers[0], axes.lines[0]], labels, frameon=False)
    _footnote(figure, notes)
    return figure


def _window(series: list[dict[Outcome, float]]) -> NDArray[np.float64] | None:
    """The outcomes that an axis should span, or None if they read better as a list of names."""
    outcomes = {outcome for each in series for outcome in each}
    if not outcomes or not all(map(_is_number, outcomes)):
        return None
    window = np.unique(np.concatenate([_without_thin_ends(each) for each in series]))
    scattered = len(window) <= _MOST_NAMES and _edges(window)[1]
    blurred = len(outcomes) > 1 and window[-1] - window[0] < abs(window[0]) * 1e-12
    return None if scattered or blurred else window


def _number_bars(
    axes: Axes, series: list[dict[Outcome, float]], window: NDArray[np.float64]
) -> list[str]:
    values = [np.array([float(outcome) for outcome in each]) for each in series]
    chances = [np.array(list(each.values())) for each in series]
    edges, binned = _edges(window)
    middles, width = (edges[:-1] + edges[1:]) / 2, edges[1] - edges[0]
    heights = [np.histogram(v, edges, weights=c)[0] for v, c in zip(values, chances)]
    # Gaps between many thin bars would show as stripes.
    share = 0.85 if len(middles) <= 60 else 1
    axes.bar(middles, heights[0], width * share, color=_COLOURS[0], linewidth=0)
    for dots in heights[1:]:
        seen = (dots > 0) | (heights[0] > 0)
        axes.plot(middles[seen], dots[seen], "o", color=_COLOURS[1], ms=5 if share < 1 else 2.5)
    if len(middles) < 4:
        axes.set_xlim(edges[0] - width, edges[-1] + width)
    axes.set_xlabel(f"result, in steps of {text.decimal(float(width), 6)}" if binned else "result")
    axes.set_ylabel("chance")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if len(window) <= 12 and not binned:
        names = {float(outcome): _label(outcome, 12) for each in series for outcome in each}
        axes.set_xticks(window, [names[value] for value in window])
    else:
        whole = bool((window % 1 == 0).all())
        axes.xaxis.set_major_locator(MaxNLocator(integer=whole, steps=[1, 2, 5, 10]))
    outside = chances[0][(values[0] < edges[0]) | (values[0] > edges[-1])].sum()
    return [f"Off the ends: {text.chance(float(outside))}."] if outside else []


def _without_thin_ends(shares: dict[Outcome, float]) -> NDArray[np.float64]:
    values, chances = np.array(sorted(shares.items()), np.float64).reshape(-1, 2).T
    if len(values) <= _MOST_NAMES:
        return np.asarray(values)
    thin = _THIN_END * chances.sum()
    thick = (np.cumsum(chances) >= thin) & (np.cumsum(chances[::-1])[::-1] >= thin)
    return np.asarray(values[thick])


def _edges(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], bool]:
    """The edges of equal bars that cover sorted `values`, and whether a bar may hold several."""
    first, span = values[0], values[-1] - values[0]
    step = _lattice(values)
    if step is None:
        return np.linspace(first, values[-1], 61), True
    # Each bar takes the same number of possible values; otherwise the bars would alternate.
    places = round(span / step) + 1
    each = 1 if places <= _MOST_BARS else math.ceil(places / 100)
    return first + step * (each * np.arange(-(-places // each) + 1.0) - 0.5), each > 1


def _lattice(values: NDArray[np.float64]) -> float | None:
    """The greatest step that lands on all of the sorted `values`, if there is a plain one."""
    if len(values) == 1:
        return max(1.0, abs(float(values[0])) / 1e6)
    gaps = np.diff(values)
    for parts in range(1, 13):
        step = float(gaps.min()) / parts
        if gaps.sum() < step * 1e9 and np.abs(gaps / step - np.rint(gaps / step)).max() < 1e-6:
            return step
    return None


def _named_bars(axes: Axes, series: list[dict[Outcome, float]]) -> list[str]:
    outcomes = list(dict.fromkeys(outcome for each in series for outcome in each))
    notes = []
    if len(outcomes) > _MOST_NAMES:
        count = len(outcomes)
        outcomes.sort(key=lambda outcome: -max(each.get(outcome, 0) for each in series))
        others = math.fsum(series[0].get(outcome, 0) for outcome in outcomes[_MOST_NAMES:])
        outcomes = outcomes[:_MOST_NAMES]
        notes = [f"The likeliest {_MOST_NAMES} of {count:,}. The others: {text.chance(others)}."]
    rows = range(len(outcomes))
    shares = [series[0].get(outcome, 0) for outcome in outcomes]
    bars = axes.barh(rows, shares, color=_COLOURS[0])
    if len(series) == 1:
        # A float of 0 or 1 may only be the nearest to the true chance.
        figures = [text.chance(share) if 0 < share < 1 else "" for share in shares]
        axes.bar_label(bars, figures, padding=4, fontsize=9)
    axes.margins(x=0.15, y=0.02 if len(rows) > 4 else 0.25)
    for dots in series[1:]:
        axes.plot([dots.get(outcome, 0) for outcome in outcomes], rows, "o", color=_COLOURS[1])
    axes.set_yticks(rows, map(_label, outcomes), fontsize=9 if len(rows) > 15 else 10)
    axes.invert_yaxis()
    axes.set(xlabel="chance", ylabel="result")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", visible=False)
    axes.grid(axis="x", color="0.9")
    return notes


def plot_sweep(
    swept: Sequence[str],
    cases: Sequence[Mapping[str, Outcome]],
    figures: Mapping[str, Sequence[Number | None]],
    *,
    intervals: Mapping[str, Sequence[tuple[Number, Number] | None]] | None = None,
    title: str = "",
) -> Figure:
    """A panel for each named figure, which has a value (or None) for each of the `cases`.

    The swept parameter with the most numbers runs along the bottom; the others tell curves apart.
    """
    along = max(swept, key=lambda name: len({c[name] for c in cases if _is_number(c[name])}))
    numeric = all(_is_number(case[along]) for case in cases)
    names = list(dict.fromkeys(_label(case[along]) for case in cases))
    xs = [float(c[along]) if numeric else names.index(_label(c[along])) for c in cases]
    curves: dict[str, list[int]] = defaultdict(list)
    for i in sorted(range(len(cases)), key=xs.__getitem__):
        curves[" ".join(f"{n}={_label(cases[i][n])}" for n in swept if n != along)].append(i)
    joined = sum(_is_number(case[along]) for case in cases) * 2 > len(cases)

    figure = _figure(title, height=2 + 2.5 * len(figures))
    panels = figure.subplots(len(figures), sharex=True, squeeze=False)[:, 0]
    for axes, (name, values) in zip(panels, figures.items()):
        _tidy(axes).set_ylabel(_escaped(textwrap.fill(name, 36)))
        ranges = (intervals or {}).get(name, [None] * len(cases))
        for (label, members), colour in zip(curves.items(), _colours(len(curves))):
            x, y = [xs[i] for i in members], [_height(values[i]) for i in members]
            marker = "o" if len(x) <= 60 else ""
            axes.plot(x, y, marker=marker, ms=4, ls="-" if joined else "", c=colour, label=label)
            for i in members:
                if ends := ranges[i]:
                    axes.plot([xs[i]] * 2, list(map(_height, ends)), marker="_", c=colour)
    bottom = panels[-1]
    bottom.set_xlabel(_escaped(along))
    if not numeric:
        every = math.ceil(len(names) / 20)
        bottom.set_xticks(range(0, len(names), every), names[::every])
        if sum(map(len, names[::every])) > 70:
            bottom.tick_params(axis="x", labelrotation=45)
    elif all(x % 1 == 0 for x in xs):
        bottom.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    if len(curves) > 1:
        lines, labels = panels[0].get_legend_handles_labels()
        every = math.ceil(len(lines) / 16)
        figure.legend(lines[::every], labels[::every], loc="outside right center", frameon=False)
    return figure


def plot_strategy(positions: Iterable[Position], *, title: str = "") -> Figure | None:
    """A map of the best option, or None unless what players see is one or two numbers.

    Further parts of `sees` that take few values each get a panel, as each player does.
    """
    panels: dict[tuple[Outcome, ...], dict[tuple[Outcome, ...], Hashable]] = defaultdict(dict)
    for player, sees, best in positions:
        parts = sees if isinstance(sees, tuple) else (sees,)
        if not parts or not all(_is_number(x) or isinstance(x, bool) for x in parts[:2]):
            return None
        panels[player, len(parts), *parts[2:]][parts[:2]] = best
        if len(panels) > _MOST_PANELS:
            return None
    if not panels:
        return None
    options = list(dict.fromkeys(best for panel in panels.values() for best in panel.values()))
    scaled = len(options) > len(_COLOURS) and all(map(_is_number, options))
    if all(map(_is_number, options)):
        options.sort(key=_height)
    elif len(options) > 16:
        return None
    scale = ScalarMappable(Normalize(_height(options[0]), _height(options[-1])) if scaled else None)
    shades = scale.to_rgba(np.array(options, float)) if scaled else _colours(len(options))
    colours = dict(zip(options, map(to_rgba, shades)))

    columns = min(len(panels), 2)
    rows = math.ceil(len(panels) / columns)
    flat = all(key[1] == 1 for key in panels)
    figure = _figure(title, height=1 + rows * (2.5 if flat else 3.5))
    for index, key in enumerate(sorted(panels, key=repr), 1):
        axes = figure.add_subplot(rows, columns, index)
        if key[1] == 1:
            _strategy_line(axes, panels[key], colours)
        elif not _strategy_map(axes, panels[key], colours):
            return None
        about = [f"sees[{i}]={_label(part)}" for i, part in enumerate(key[2:], 2)]
        if len(panels) > 1:
            axes.set_title(", ".join([f"player {key[0]}", *about]), fontsize=10)
    if scaled and not flat:
        figure.colorbar(scale, ax=figure.axes, label="best option")
    elif not flat:
        patches = [Patch(color=colours[option]) for option in options]
        labels = list(map(_label, options))
        figure.legend(patches, labels, title="best", loc="outside right center", frameon=False)
    return figure


def _strategy_line(
    axes: Axes, best: Mapping[tuple[Outcome, ...], Hashable], colours: Mapping[Outcome, ColorType]
) -> None:
    numeric = all(map(_is_number, colours))
    level = {option: float(option) if numeric else i for i, option in enumerate(colours)}
    _tidy(axes).scatter(
        [float(x) for (x,) in best],
        [level[option] for option in best.values()],
        c=[colours[option] for option in best.values()],
        s=30 if len(best) <= 60 else 10,
    )
    if len(colours) <= 16:
        axes.set_yticks(list(level.values()), map(_label, level))
    axes.margins(y=0.25 if len(colours) <= 4 else 0.05)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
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
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.spines[["top", "right"]].set_visible(False)
    return True


def _cells(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """The edges of a cell around each distinct value, and the cell that each value is in."""
    distinct, cells = np.unique(values, return_inverse=True)
    half = np.diff(distinct).min() / 2 if len(distinct) > 1 else 0.5
    between = [(a + b) / 2 for a, b in pairwise(distinct)]
    return np.array([distinct[0] - half, *between, distinct[-1] + half]), cells


def _figure(title: str, height: float = 4.5) -> Figure:
    figure = _Picture(figsize=(8, height), layout="constrained")
    if title:
        figure.suptitle(_escaped(textwrap.fill(title, 90, max_lines=3)), fontsize=11)
    return figure


def _tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color="0.9")
    return axes


def _footnote(figure: Figure, notes: Sequence[str]) -> None:
    if notes:
        figure.supxlabel(" ".join(notes), fontsize=9, color="0.35")


def _colours(count: int) -> Sequence[ColorType]:
    if count <= len(_COLOURS):
        return _COLOURS[:count]
    return list(colormaps["viridis"](np.linspace(0, 0.95, count)))


def _is_number(value: object) -> bool:
    """Whether `value` has a place on an axis. True and False read better as names."""
    real = isinstance(value, int | float | Fraction) and -1e300 < value < 1e300
    return real and not isinstance(value, bool)


def _height(value: Outcome) -> float:
    return math.nan if value is None else as_float(value)


def _label(value: object, longest: int = 30) -> str:
    label = text.outcome(value)
    if len(label) > longest:
        label = text.decimal(value, 4) if isinstance(value, int | float | Fraction) else label
    return _escaped(text.clipped(label, longest))


def _escaped(words: str) -> str:
    """Keep text between two dollar signs from being typeset, and control characters out of SVG."""
    kept = (c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in words)
    return "".join(kept).replace("$", r"\$")
