"""Matplotlib's plots as parts of a page: in its colours, at two widths, with values to point at."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from matplotlib.typing import ColorType

from oddsmith._frozen import frozen
from oddsmith._results import tables, text
from oddsmith._results.plot.distributions import Chart
from oddsmith._results.plot.style import COLOURS, new_figure, palette
from oddsmith._results.series import Series, ViewName

_WIDTHS = {"wide": 8.6, "narrow": 3.7}
"""In inches. Text keeps its size, so a phone gets a chart of its own."""
_MOST_SPOTS = 160
_THEMED = {to_hex(colour): f"var(--series-{nth})" for nth, colour in enumerate(COLOURS)} | {
    "#000000": "var(--soft)",
    "#595959": "var(--soft)",
    "#e6e6e6": "var(--line)",
    "#ffffff": "var(--panel)",
}


@frozen
class Reading:
    """A line of a tooltip or a legend."""

    colour: str
    name: str
    value: str = ""


@frozen
class Spot:
    """A strip of a chart, in per cent of the whole, and the values there."""

    left: float
    top: float
    width: float
    height: float
    label: str
    readings: Sequence[Reading]


@frozen
class Drawn:
    size: str
    svg: Markup
    spots: Sequence[Spot]
    by_rows: bool = False


@frozen
class PageChart:
    sizes: Sequence[Drawn]
    legend: Sequence[Reading] = ()
    notes: Sequence[str] = ()


Mark = tuple[float, str, Sequence[Reading]]
"""A place along an axis, its label and its values."""


def of_results(series: Sequence[Series], view: ViewName) -> PageChart:
    colours, sizes = [*map(_colour, palette(len(series)))], []
    for size, width in _WIDTHS.items():
        figure = new_figure("")
        chart = Chart(figure.subplots(), [*series], view)
        chart.draw(captions=False)
        bars = len(chart.values) * (0.16 + 0.12 * len(series))
        figure.set_size_inches(width, 0.9 + bars if chart.by_rows else 2.2 + width / 7)
        svg, marks = _svg(figure), []
        for place, label, chances in chart.values:
            values = map(tables.cell, series, chances)
            marks.append(
                (place, label, [*map(Reading, colours, (s.label for s in series), values)])
            )
        sizes.append(Drawn(size, svg, [*_spots(chart.axes, marks, chart.by_rows)], chart.by_rows))
    legend = [Reading(colour, each.legend) for colour, each in zip(colours, series) if each.label]
    return PageChart(sizes, legend, chart.notes)


def of_curves(draw: Callable[[], Figure]) -> PageChart:
    sizes, legend = [], {}
    for size, width in _WIDTHS.items():
        figure = draw()
        figure.set_size_inches(width, 0.7 + len(figure.axes) * (1.5 + width / 9))
        for old in [*figure.legends]:
            for line, words in zip(old.get_lines(), old.get_texts()):
                legend[_plain(words.get_text())] = _colour(line.get_color())
            old.remove()
        notes = [*dict.fromkeys(f"{axes.get_title()}." for axes in figure.axes if axes.get_title())]
        for axes in figure.axes:
            axes.set_title("")
        svg = _svg(figure)
        spots = [spot for axes in figure.axes for spot in _spots(axes, _marks(axes), False)]
        sizes.append(Drawn(size, svg, spots))
    return PageChart(sizes, [Reading(colour, name) for name, colour in legend.items()], notes)


def of_map(draw: Callable[[], Figure | None]) -> PageChart | None:
    if (figure := draw()) is None:
        return None
    legend, height = [], figure.get_figheight()
    for old in [*figure.legends]:
        for patch, words in zip(old.get_patches(), old.get_texts()):
            legend.append(Reading(_colour(patch.get_facecolor()), _plain(words.get_text())))
        old.remove()
    sizes = []
    for size, width in _WIDTHS.items():
        figure.set_size_inches(width, height * (0.5 + width / 24))
        sizes.append(Drawn(size, _svg(figure), ()))
    return PageChart(sizes, legend)


def _marks(axes: Axes) -> list[Mark]:
    """The points of the curves on some axes."""
    percent = isinstance(axes.yaxis.get_major_formatter(), PercentFormatter)
    write = text.chance if percent else partial(text.decimal, significant=6)
    readings = defaultdict[float, list[Reading]](list)
    for line in axes.lines:
        name = _plain(str(line.get_label())) if line.get_label()[:1] != "_" else ""  # type: ignore[index]
        for x, y in np.asarray(line.get_xydata()).tolist() if line.get_marker() != "_" else ():
            readings[x] += [Reading(_colour(line.get_color()), name, write(y))] if y == y else []
    bottom = axes.figure.axes[-1]
    ticks = {tick.get_position()[0]: _plain(tick.get_text()) for tick in bottom.get_xticklabels()}
    return [
        (x, f"{_plain(bottom.get_xlabel())} {ticks.get(x) or text.decimal(x, 6)}", readings[x][:10])
        for x in sorted(readings)
        if readings[x]
    ]


def _spots(axes: Axes, marks: Sequence[Mark], by_rows: bool) -> Iterator[Spot]:
    """Strips that reach half way to the next mark. The figure has been laid out."""
    marks = marks[:: -(-len(marks) // _MOST_SPOTS) or 1]
    to_figure = axes.transData + axes.figure.transFigure.inverted()
    box, along = axes.get_position(), int(by_rows)
    places = [float(to_figure.transform((mark[0], mark[0]))[along]) for mark in marks]
    halves = [(b - a) / 2 for a, b in pairwise(places)] or [0.1]
    for (_, label, readings), place, before, after in zip(
        marks, places, [halves[0], *halves], [*halves, halves[-1]]
    ):
        low, high = sorted((place - before, place + after))
        left, right = (box.x0, box.x1) if by_rows else (max(low, box.x0), min(high, box.x1))
        bottom, top = (low, high) if by_rows else (box.y0, box.y1)
        x, y, width, height = (100 * float(v) for v in (left, 1 - top, right - left, top - bottom))
        yield Spot(x, y, width, height, label, readings)


def _colour(colour: ColorType) -> str:
    return _THEMED.get(code := to_hex(colour), code)


def _plain(label: str) -> str:
    return label.replace(r"\$", "$")


def _svg(figure: Figure) -> Markup:
    """With text left as text, and without the ids and styles that would leak into the page."""
    file = io.StringIO()
    # The browser finds its own glyphs.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        figure.savefig(file, format="svg", transparent=True, dpi=150)
    root = ElementTree.fromstring(file.getvalue())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [each for each in element if not each.tag.endswith(("}style", "}metadata"))]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
        if element.tag == "g":
            element.attrib.pop("id", None)
        if style := element.get("style"):
            style = re.sub(r"font-family:[^;]*;?", "", style)
            element.set("style", re.sub("#[0-9a-f]{6}", lambda it: _colour(it[0]), style))
    root.attrib = {"viewBox": root.attrib["viewBox"], "aria-hidden": "true"}
    return Markup(ElementTree.tostring(root, encoding="unicode"))
