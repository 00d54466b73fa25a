"""Curves of some figures, such as the mean, against the parameters that were swept."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from oddsmith._results.numbers import Number
from oddsmith._results.plot.style import (
    coordinate,
    escaped,
    is_number,
    label_of,
    new_figure,
    palette,
    round_ticks,
    tidy,
)
from oddsmith._results.rest import Outcome


def plot_sweep(
    swept: Sequence[str],
    cases: Sequence[Mapping[str, Outcome]],
    figures: Mapping[str, Sequence[Number | None]],
    *,
    intervals: Mapping[str, Sequence[tuple[Number, Number] | None]] | None = None,
    spreads: Mapping[str, Sequence[Number | None]] | None = None,
    chances: Collection[str] = (),
    title: str = "",
) -> Figure:
    """A panel for each named figure, which has a value (or None) for each of the `cases`.

    The swept parameter with the most numbers runs along the bottom; the others tell curves apart.
    By the figures' names, `intervals` are error bars, `spreads` are standard deviations to draw as
    a band, and `chances` are read in per cent. Every panel reaches zero, so that a small
    difference looks small.
    """
    along = max(swept, key=lambda name: len({c[name] for c in cases if is_number(c[name])}))
    numeric = all(is_number(case[along]) for case in cases)
    names = list(dict.fromkeys(label_of(case[along]) for case in cases))
    xs = [float(c[along]) if numeric else names.index(label_of(c[along])) for c in cases]
    curves: dict[str, list[int]] = defaultdict(list)
    for i in sorted(range(len(cases)), key=xs.__getitem__):
        curves[" ".join(f"{n}={label_of(cases[i][n])}" for n in swept if n != along)].append(i)
    joined = sum(is_number(case[along]) for case in cases) * 2 > len(cases)

    figure = new_figure(title, height=2 + 2.5 * len(figures))
    panels = figure.subplots(len(figures), sharex=True, squeeze=False)[:, 0]
    for axes, (name, values) in zip(panels, figures.items()):
        tidy(axes).set_ylabel(escaped(textwrap.fill(name, 36)))
        axes.update_datalim([(0, 0)], updatex=False)
        if name in chances:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        spread = (spreads or {}).get(name) if joined else None
        ranges = (intervals or {}).get(name, [None] * len(cases))
        for (label, members), colour in zip(curves.items(), palette(len(curves))):
            x, y = [xs[i] for i in members], [coordinate(values[i]) for i in members]
            marker = "o" if len(x) <= 60 else ""
            axes.plot(x, y, marker=marker, ms=4, ls="-" if joined else "", c=colour, label=label)
            if spread:
                half = np.array([coordinate(spread[i]) for i in members])
                axes.fill_between(x, y - half, y + half, color=colour, alpha=0.15, linewidth=0)
                axes.set_title(
                    "Shaded: one standard deviation either way", fontsize=9, color="0.35"
                )
            for i in members:
                if ends := ranges[i]:
                    axes.plot([xs[i]] * 2, list(map(coordinate, ends)), marker="_", c=colour)
    bottom = panels[-1]
    bottom.set_xlabel(escaped(along))
    if not numeric:
        every = math.ceil(len(names) / 20)
        bottom.set_xticks(range(0, len(names), every), names[::every])
        if sum(map(len, names[::every])) > 70:
            bottom.tick_params(axis="x", labelrotation=45)
    elif all(x % 1 == 0 for x in xs):
        bottom.xaxis.set_major_locator(round_ticks())
    if len(curves) > 1:
        lines, labels = panels[0].get_legend_handles_labels()
        every = math.ceil(len(lines) / 16)
        figure.legend(lines[::every], labels[::every], loc="outside right center", frameon=False)
    return figure
