"""What each box and arrow of a diagram says."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from typing import Literal, NamedTuple

from oddsmith._frozen import frozen
from oddsmith._model.outline import Edge, Move, Node, Role, Variables, Way
from oddsmith._report.diagram.simplify import is_tree
from oddsmith._results import text

_WIDEST, _WRAPPED = 34, 20
_MOST_VARIABLES = 5
_LONGEST_FRACTION = 9


class Line(NamedTuple):
    words: str
    look: Literal["name", "strong", "faint", "chance", "effect"] = "name"


@frozen
class Box:
    kind: Literal["start", "state", "draw", "choice", "result", "discarded", "more"]
    lines: Sequence[Line]
    open: bool = False
    """Whether play goes on from here, unshown."""


@frozen
class Arrow:
    source: int
    target: int
    kind: Literal["chance", "played", "unplayed", "exit", "discarded", "more"]
    lines: Sequence[Line]


@frozen
class Picture:
    boxes: Sequence[Box]
    """The start comes first."""
    arrows: Sequence[Arrow]
    notes: Sequence[str]
    """Sentences on how to read it."""
    whole: bool
    is_tree: bool


def captioned(start: Node, *, renamed: bool) -> Picture:
    nodes = [*start.reached()]
    number = {node: index for index, node in enumerate(nodes)}
    edges = [(node, edge) for node in nodes for edge in node.edges]
    write = _chance_writer([edge.chance for _, edge in edges])
    variables, tree = _telling_variables(nodes), is_tree(start)
    shares = _shares(nodes) if tree else {}
    several = any(node.position and node.position[0] for node in nodes)
    boxes = [
        _box(node, variables[node], node is start, several, node in shares and write(shares[node]))
        for node in nodes
    ]
    _tell_apart(nodes, boxes)
    arrows, always = [], _common_effects([edge for _, edge in edges])
    for node in nodes:
        for edge, drawn in zip(node.edges, [""] * _exits(node) + _labels(node)):
            edge = replace(edge, effects=tuple(it for it in edge.effects if it not in always))
            arrows.append(_arrow(number[node], number[edge.target], edge, drawn, write))
        if node.edges and not node.whole:
            rest = Fraction(1) - sum(edge.chance for edge in node.edges)
            lines = [Line("others", "faint"), *[Line(write(rest), "chance")] * (not node.position)]
            arrows.append(Arrow(number[node], len(boxes), "more", lines))
            boxes.append(Box("more", [Line("…", "faint")]))
    whole = all(node.whole for node in nodes)
    notes = [*_notes(boxes, arrows, whole, renamed)]
    notes += [f"Along every arrow that has a chance, {' and '.join(always)}."] * bool(always)
    return Picture(boxes, arrows, notes, whole, tree)


def _tell_apart(nodes: Sequence[Node], boxes: list[Box]) -> None:
    """States with the same variables at different lines of the rules say which line."""
    lines = defaultdict(set)
    for node, box in zip(nodes, boxes):
        lines[box.kind, *box.lines].add(node.text)
    for index, (node, box) in enumerate(zip(nodes, boxes)):
        if box.kind == "state" and box.lines and len(lines[box.kind, *box.lines]) > 1:
            boxes[index] = replace(box, lines=[*box.lines, Line(node.text, "faint")])


def _common_effects(edges: Sequence[Edge]) -> list[str]:
    """Additions that every edge with a chance makes, to counters that nothing else touches."""
    drawn = [edge for edge in edges if edge.move is not Move.EXIT and 0 < edge.chance < 1]
    words = Counter(w for edge in edges for it in edge.effects for w in re.findall(r"\w+", it))
    return [
        effect
        for effect in (drawn[0].effects if drawn[3:] else ())
        if all(effect in edge.effects for edge in drawn)
        and words[effect.partition(" += ")[0]] == len(drawn)
    ]


def _notes(boxes: list[Box], arrows: list[Arrow], whole: bool, renamed: bool) -> Iterable[str]:
    kinds = {each.kind for each in [*boxes, *arrows]}  # type: ignore[attr-defined]
    if not whole:
        yield "The game is too large to draw whole, so this is its likeliest part."
        yield "Play goes on from each dashed box."
    if "discarded" in kinds:
        yield "Plays that are struck out fail given(), and the answer is among the others."
    if "played" in kinds:
        yield "Thick arrows are best play."
    if "exit" in kinds:
        yield "A dashed arrow is taken once the loop has made all its passes."
    if renamed:
        yield "Interchangeable values are renamed, so each stands for any like it."


def _chance_writer(chances: Sequence[Fraction]) -> Callable[[Fraction], str]:
    """Percentages where the rules' chances are such, and otherwise fractions."""
    denominators = {chance.denominator for chance in chances}
    decimal = all(100_000 % each == 0 for each in denominators) and any(
        each % 5 == 0 and each > 5 for each in denominators
    )

    def write(chance: Fraction) -> str:
        if decimal and (chance * 10**7).denominator == 1:
            return f"{text.decimal(chance * 100)}%"
        if not decimal and len(exact := text.in_full(chance)) <= _LONGEST_FRACTION:
            return exact
        return f"≈ {text.chance(chance)}"

    return write


def _shares(nodes: Sequence[Node]) -> dict[Node, Fraction]:
    """In a tree of draws, the chance of each ending that takes more than one of them to reach."""
    if any(edge.move is not Move.CHANCE for node in nodes for edge in node.edges):
        return {}
    reach, direct = {nodes[0]: Fraction(1)}, True
    for node in nodes:
        for edge in node.edges:
            reach[edge.target] = reach[node] * edge.chance
            direct &= reach[node] == 1
    return {} if direct else {node: share for node, share in reach.items() if node.ends}


def _telling_variables(nodes: Sequence[Node]) -> dict[Node, Variables]:
    """Those that differ between nodes; between states, only those that have just changed."""
    values, sources = defaultdict(set), defaultdict(list)
    for node in nodes:
        for name, value in node.variables.items():
            values[name].add(value)
        for edge in node.edges:
            sources[edge.target].append(node)
    return {
        node: {
            name: value
            for name, value in node.variables.items()
            if len(values[name]) > 1
            and not (
                node.role is Role.BETWEEN
                and all(source.variables.get(name) == value for source in sources[node])
            )
        }
        for node in nodes
    }


def _box(node: Node, variables: Variables, first: bool, several: bool, share: str | bool) -> Box:
    lines = [Line(_clipped(f"{name}={value}")) for name, value in variables.items()]
    if len(lines) > _MOST_VARIABLES:
        lines[_MOST_VARIABLES - 1 :] = [
            Line(f"and {len(lines) - _MOST_VARIABLES + 1} more", "faint")
        ]
    if node.ends:
        kept = node.role is Role.RESULT
        lines.append(Line(_clipped(f"result {node.text}") if kept else "discarded", "strong"))
        lines += [Line(f"{share} of plays", "faint")] * bool(share)
        return Box("result" if kept else "discarded", lines)
    open = not node.whole and not node.edges
    if node.position:
        player, sees = node.position
        who = Line(f"player {player} chooses" if several else "choose", "strong")
        seen = [] if [*variables.values()] == [sees] else [Line(_clipped(f"sees {sees}"), "faint")]
        return Box("choice", [who, *lines, *seen], open)
    if first:
        return Box("start", [Line("start", "strong")])
    if node.role is Role.STATE and not open:
        return Box("state", lines)
    return Box("draw", lines or [Line("…", "faint")] * open, open)


def _arrow(
    source: int, target: int, edge: Edge, drawn: str, write: Callable[[Fraction], str]
) -> Arrow:
    lines = [*map(Line, textwrap.wrap(drawn, _WRAPPED, break_on_hyphens=False))]
    effects = [Line(_clipped(effect), "effect") for effect in edge.effects]
    if edge.move is Move.EXIT:
        return Arrow(source, target, "exit", [Line("at the end", "faint"), *effects])
    lines += [Line(write(edge.chance), "chance")] * (0 < edge.chance < 1) + effects
    if edge.move is Move.CHOICE:
        return Arrow(source, target, "played" if edge.chance else "unplayed", lines)
    lost = edge.target.role is Role.DISCARDED
    return Arrow(source, target, "discarded" if lost else "chance", lines)


def _exits(node: Node) -> int:
    """An exit comes before the other edges."""
    return sum(edge.move is Move.EXIT for edge in node.edges)


def _labels(node: Node) -> list[str]:
    """What was drawn along each edge, by the name that the rules give it if they give it one."""
    groups = [edge.ways for edge in node.edges if edge.move is not Move.EXIT]
    ways = [way for group in groups for way in group]
    if len(groups) == 1 and node.whole and len(ways) > 1:
        return [""]
    kept = {name for edge in node.edges for name in edge.target.variables}
    if name := _deciding_variable(groups, ways, kept):
        labels = [_equation(name, [way.after[name] for way in group]) for group in groups]
        # What a strategy then chose, which is no draw.
        for index, (way, *others) in enumerate(groups):
            if not (others or way.compared):
                labels[index] = " then ".join([labels[index], *map(_bare, way.drawn[1:])])
    else:
        labels = [_alternatives([*map(_drawn, group)]) for group in groups]
    long = [index for index, label in enumerate(labels) if len(label) > _WRAPPED]
    if len(long) == 1 and groups[long[0]][1:] and groups[1:] and node.whole:
        labels[long[0]] = "otherwise"
    return [
        f"{len(group):,} ways" if len(label) > _WIDEST and group[1:] else _clipped(label)
        for label, group in zip(labels, groups)
    ]


def _deciding_variable(
    groups: Sequence[Sequence[Way]], ways: Sequence[Way], kept: set[str]
) -> str | None:
    """A variable that holds the draw; or, where the draws say little, one that tells the edge."""
    names = [name for way in ways[:1] for name in way.after if all(name in w.after for w in ways)]
    if not any(way.compared for way in ways):
        held = [name for name in names if all((way.after[name],) == way.drawn[:1] for way in ways)]
        numbers = all(way.drawn[0].isdigit() for way in ways)
        if held or numbers or len(ways) == len(groups):
            return min(held, key=kept.__contains__) if held and ways[1:] else None
    if len(groups) < 2:
        return None
    counts = {}
    for name in names:
        values = Counter(value for group in groups for value in {way.after[name] for way in group})
        words = all(value in ("True", "False") or value[:1] in "'\"" for value in values)
        if max(values.values()) == 1 and (words or len(ways) > len(groups) or not ways[0].drawn):
            counts[name] = len(values)
    return min(counts, key=counts.__getitem__, default=None)


def _equation(name: str, values: Sequence[str]) -> str:
    if {*values} in ({"True"}, {"False"}):
        return name if values[0] == "True" else f"not {name}"
    return f"{name}={_alternatives(values)}"


def _drawn(way: Way) -> str:
    return (" then " if len(way.drawn) < 3 else " ").join(map(_bare, way.drawn))


def _bare(words: str) -> str:
    """A single word without its quotes."""
    return re.sub(r"^'([^\s',\\]+)'$", r"\1", words)


def _alternatives(values: Sequence[str]) -> str:
    """Such as "1 to 4, 6"."""
    distinct = [*dict.fromkeys(values)]
    if not all(re.fullmatch(r"-?\d{1,18}", value) for value in distinct):
        return ", ".join(filter(None, distinct))
    parts = []
    for _, pairs in groupby(enumerate(sorted(map(int, distinct))), lambda it: it[1] - it[0]):
        run = [str(number) for _, number in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return ", ".join(parts)


def _clipped(words: str) -> str:
    return text.clipped(" ".join(words.splitlines()), _WIDEST)
