"""Places a picture's boxes and arrows, with the Graphviz library that comes inside PyGraphviz.

Graphviz is given sizes and never words, so it needs no fonts and cannot misread a label.
"""

import math
import textwrap
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from pygraphviz import AGraph
from rich.cells import cell_len
from scipy.sparse.csgraph import connected_components

from oddsmith._frozen import frozen
from oddsmith._report.diagram.captions import Arrow, Line, Picture

Point = tuple[float, float]

_LETTER, _LINE = 7.25, 15
"""Of 12-pixel monospaced type, whose width is known without the font."""
_PROSE_LETTER, _PROSE_LINE = 7, 19
_MARGIN, _DOT, _HEAD = 20, 10, 8
_POINTS_PER_INCH = 72
_PAGE = 900


@frozen
class Text:
    x: float
    y: float
    line: Line
    width: float


@frozen
class Shape:
    kind: str
    x: float
    y: float
    width: float
    height: float
    texts: Sequence[Text]


@frozen
class Curve:
    kind: str
    path: str
    head: str
    label: Shape | None


@frozen
class Drawing:
    width: int
    height: int
    top: float
    """Where the graph begins, below the title."""
    left: float
    title: Sequence[tuple[float, str]]
    notes: Sequence[tuple[float, str]]
    shapes: Sequence[Shape]
    curves: Sequence[Curve]


def lay_out(picture: Picture, title: str) -> Drawing:
    """With a `title`, there is room for it above the graph, and for the notes below."""
    graph = _graph(picture, "LR")
    if _extent(graph)[0] > _PAGE:
        # A page scrolls down more readily than across.
        either = graph, _graph(picture, "TB")
        graph = min(either, key=lambda each: max(_extent(each)[0], 0.6 * _extent(each)[1]))
    width, height = _extent(graph)

    def point(position: str) -> Point:
        x, y = map(float, position.split(",")[-2:])
        return x, height - y

    shapes = [
        _shape(
            f"{box.kind}{' open' * box.open}",
            point(graph.get_node(index).attr["pos"]),
            _box_size(box.lines),
            box.lines,
        )
        for index, box in enumerate(picture.boxes)
    ]

    def route(source: object, target: object, key: int) -> list[Point]:
        spline = [*map(point, graph.get_edge(source, target, str(key)).attr["pos"].split())]
        across = graph.graph_attr["rankdir"] == "LR"
        run, rise = (abs(a - b) for a, b in zip(spline[0], spline[-1]))
        steep = rise > run / 2 if across else run > rise / 2
        return _branch(spline[0], spline[-1], across) if picture.is_tree and steep else spline

    curves, backward = [], _backward(picture)
    for index, arrow in enumerate(picture.arrows):
        legs = [route(*ends, index) for ends in pairwise(_stops(arrow, index, backward))]
        legs = [leg[::-1] for leg in reversed(legs)] if index in backward else legs
        head = _arrowhead(legs[-1])
        path = " ".join(f"M{_pairs(leg[:1])} C{_pairs(leg[1:])}" for leg in legs)
        label = None
        if arrow.lines:
            on_loop = (
                graph.get_edge(arrow.source, arrow.source, str(index)).attr["lp"]
                if arrow.source == arrow.target
                else ""
            )
            middle = point(on_loop or graph.get_node(f"label{index}").attr["pos"])
            label = _shape("label", middle, _label_size(arrow.lines), arrow.lines)
        curves.append(Curve(arrow.kind, path, _pairs(head), label))
    return _framed(picture, title, (width, height), shapes, curves)


def _framed(
    picture: Picture, title: str, size: Point, shapes: list[Shape], curves: list[Curve]
) -> Drawing:
    if not title:
        width, height = (math.ceil(each) + 8 for each in size)
        return Drawing(width, height, 4, 4, [], [], shapes, curves)
    room = max(size[0], 420)
    heading = textwrap.wrap(title, int(room / _PROSE_LETTER / 1.35), max_lines=2, placeholder="…")
    notes = textwrap.wrap(" ".join(picture.notes), int(min(room, 760) / _PROSE_LETTER))
    titles = [(_MARGIN + 14.0 + 22 * row, line) for row, line in enumerate(heading)]
    under = titles[-1][0] + 4 if titles else _MARGIN
    lines = [(under + _PROSE_LINE * row, line) for row, line in enumerate(notes, 1)]
    top = under + _PROSE_LINE * len(notes) + _MARGIN
    width, height = math.ceil(room + 2 * _MARGIN), math.ceil(top + size[1] + _MARGIN)
    return Drawing(width, height, top, (width - size[0]) / 2, titles, lines, shapes, curves)


def _graph(picture: Picture, direction: str) -> AGraph:
    """Each label is a node on its arrow's way, which leaves no doubt whose it is."""
    graph = AGraph(directed=True, strict=False, rankdir=direction, nodesep=0.3, ranksep=0.3)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(dir="none")
    entry, exit = ("w", "e") if direction == "LR" else ("n", "s")
    if picture.is_tree:
        graph.graph_attr.update(nodesep=0.12, ranksep=0.36)
        graph.edge_attr.update(tailport=exit, headport=entry)

    def add(name: object, size: Point, shape: str = "box") -> None:
        width, height = (each / _POINTS_PER_INCH for each in size)
        graph.add_node(name, width=width, height=height, shape=shape)

    for index, box in enumerate(picture.boxes):
        add(index, _box_size(box.lines), "box" if box.lines else "circle")
    backward = _backward(picture)
    for index, arrow in enumerate(picture.arrows):
        stops, key = _stops(arrow, index, backward), str(index)
        width, height = map(math.ceil, _label_size(arrow.lines))
        if arrow.source == arrow.target:
            size = f'border="0" cellspacing="0" fixedsize="true" width="{width}" height="{height}"'
            graph.add_edge(*stops, key, label=f"<<table {size}><tr><td></td></tr></table>>")
        elif arrow.lines:
            add(stops[1], (width, height))
            graph.add_edge(*stops[:2], key, headport=entry)
            graph.add_edge(*stops[1:], key, tailport=exit)
        else:
            graph.add_edge(*stops, key, minlen=1 if arrow.source == 0 else 2)
    graph.layout("dot")
    return graph


def _stops(arrow: Arrow, index: int, backward: set[int]) -> list[object]:
    """The nodes along an arrow, in the direction of the layout."""
    labelled = bool(arrow.lines) and arrow.source != arrow.target
    stops: list[object] = [arrow.source, *[f"label{index}"] * labelled, arrow.target]
    return stops[::-1] if index in backward else stops


def _backward(picture: Picture) -> set[int]:
    """Arrows that lead to an earlier box and close a cycle. Without them there is none."""
    size, arrows = len(picture.boxes), picture.arrows
    linked = np.zeros((size, size))
    linked[[arrow.source for arrow in arrows], [arrow.target for arrow in arrows]] = 1
    _, component = connected_components(linked, connection="strong")
    return {
        index
        for index, arrow in enumerate(arrows)
        if arrow.target < arrow.source and component[arrow.source] == component[arrow.target]
    }


def _extent(graph: AGraph) -> Point:
    *_, width, height = map(float, graph.graph_attr["bb"].split(","))
    return width, height


def _width(line: Line) -> float:
    return _LETTER * cell_len(line.words)


def _label_size(lines: Sequence[Line]) -> Point:
    return max(map(_width, lines), default=0) + 10, _LINE * len(lines) + 4


def _box_size(lines: Sequence[Line]) -> Point:
    width, height = _label_size(lines)
    return (max(width + 14, 40), height + 10) if lines else (_DOT, _DOT)


def _shape(kind: str, middle: Point, size: Point, lines: Sequence[Line]) -> Shape:
    (x, y), (width, height) = middle, size
    first = y - _LINE * (len(lines) - 1) / 2 + 4
    texts = [Text(x, first + _LINE * row, line, _width(line)) for row, line in enumerate(lines)]
    return Shape(kind, x - width / 2, y - height / 2, width, height, texts)


def _branch(start: Point, end: Point, across: bool) -> list[Point]:
    """One even curve, for a steep branch of a tree, where Graphviz's would swing."""
    (x, y), (u, v) = start, end
    if across:
        return [start, (0.4 * x + 0.6 * u, y), (0.7 * x + 0.3 * u, v), end]
    return [start, (x, 0.4 * y + 0.6 * v), (u, 0.7 * y + 0.3 * v), end]


def _arrowhead(spline: list[Point]) -> list[Point]:
    """A triangle at the end of a spline, which is cut short so that it ends inside."""
    tip, (a, b, c, d) = complex(*spline[-1]), (complex(*each) for each in spline[-4:])
    earlier = (
        (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d
        for t in np.linspace(1, 0, 40).tolist()
    )
    back = next((each for each in earlier if abs(each - tip) >= _HEAD), a) - tip
    back *= _HEAD / (abs(back) or 1)
    points = [tip + back * each for each in (0.6, 0.1, 1 + 0.4j, 1 - 0.4j)]
    spline[-1], *corners = [(each.real, each.imag) for each in points]
    return corners


def _pairs(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
