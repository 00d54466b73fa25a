"""What all the pictures share: the figure, its colours, and users' values as plain labels."""

import io
import math
import textwrap
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType

from oddsmith._results import text
from oddsmith._results.numbers import as_float
from oddsmith._results.rest import Outcome

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#555555"]


class _Picture(Figure):
    """Made without pyplot, so that it needs no display; a notebook shows it all the same."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(title: str, height: float = 4.5) -> Figure:
    figure = _Picture(figsize=(8, height), layout="constrained")
    if title:
        figure.suptitle(escaped(textwrap.fill(title, 90, max_lines=3)), fontsize=11)
    return figure


def tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color="0.9")
    return axes


def round_ticks(*, whole: bool = True) -> MaxNLocator:
    return MaxNLocator("auto", integer=whole, steps=[1, 2, 5, 10])


def palette(count: int) -> Sequence[ColorType]:
    if count <= len(COLOURS):
        return COLOURS[:count]
    return list(colormaps["viridis"](np.linspace(0, 0.95, count)))


def is_number(value: object) -> bool:
    """Whether `value` has a place on an axis. True and False read better as names."""
    real = isinstance(value, int | float | Fraction) and -1e300 < value < 1e300
    return real and not isinstance(value, bool)


def coordinate(value: Outcome) -> float:
    return math.nan if value is None else as_float(value)


def label_of(value: object, longest: int = 30) -> str:
    label = text.outcome(value)
    if len(label) > longest:
        label = text.decimal(value, 4) if isinstance(value, int | float | Fraction) else label
    return escaped(text.clipped(label, longest))


def escaped(words: str) -> str:
    """Keep text between two dollar signs from being typeset, and control characters out of SVG."""
    kept = (c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in words)
    return "".join(kept).replace("$", r"\$")
