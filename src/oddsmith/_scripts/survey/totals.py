"""What a script makes of its trials, as expressions in the variables of one pass."""

import ast
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count

from oddsmith._frozen import frozen
from oddsmith._scripts import syntax
from oddsmith._scripts.reading import KEPT
from oddsmith._scripts.survey.outline import Outline, additions, key_of, outer_totals

Settings = dict[str, Sequence[object]]

OWNER = "_owner"
"""Stands for the object whose attribute is a total, until the script reads it from one."""


@dataclass(frozen=True, eq=False)
class Unknown:
    """A value that is known only to equal itself."""


@frozen
class Known:
    value: object


@dataclass(eq=False)
class Trials:
    """A loop that draws, as reached by one chain of calls."""

    loop: syntax.Loop
    count: "Value"
    many: bool
    """Whether its count is large, or is named as a number of trials would be."""
    calls: tuple[tuple[int, int], ...]
    settings: Settings
    """The values of its parameters, with none where a command line could not give them."""
    names: Mapping[str, "Value"]
    around: "list[Trials]"
    play: tuple[str, Settings] | None = None
    """The function and its arguments, if one call of that makes all of a pass's draws."""
    counter: "Total | None" = None
    """What a `while` counts its trials in."""
    records: "list[Value]" = field(default_factory=list)
    estimates: "list[Mean]" = field(default_factory=list)


@frozen
class Share:
    """What each pass contributes: `item`, if it meets the `conditions`."""

    trials: Trials
    item: str
    conditions: tuple[str, ...] = ()
    sources: frozenset[str] = frozenset()
    """The script's own totals and lists that it is taken from."""
    starts: tuple[str, ...] = ()
    """Expressions that are false if those start from nothing."""


class Each(Share):
    """A list of the items."""


class Total(Share):
    """The sum of the items."""


class Table(Share):
    """How often each item came up."""


@frozen
class Counts:
    """Totals under keys, in a variable of the script's."""

    total: Total
    table: Table | None


@frozen
class Mean:
    """An estimate of the mean of `result`, over the passes that meet `given`."""

    trials: Trials
    result: str
    given: str | None
    starts: tuple[str, ...]
    site: ast.expr | None = field(default=None, compare=False)


Value = Unknown | Known | Each | Total | Table | Counts | Mean | tuple["Value", ...]


def recast(kind: type[Share], share: Share, item: str | None = None, *conditions: str) -> Value:
    made = kind(
        share.trials, item or share.item, share.conditions + conditions, share.sources, share.starts
    )
    assert isinstance(made, Each | Total | Table)
    return made


def spelt(template: str, *parts: str) -> str:
    """An expression with `parts` in place of each {}, and only the brackets that it needs."""
    tree = ast.parse(template.format(*(f"({part})" for part in parts)))
    return ast.unparse(_Entries().visit(tree))


class _Entries(ast.NodeTransformer):
    """Simplifies `{"a": x}["a"]` and `(x, y)[0]`, so that the other entries are not needed."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        keys = getattr(node.value, "keys", None)
        names = [it and ast.unparse(it) for it in keys] if keys else map(str, count())
        values = getattr(node.value, "values" if keys else "elts", ())
        entries: dict[str | None, ast.AST] = dict(zip(names, values))
        return entries.get(ast.unparse(node.slice), node)


def all_of(conditions: Sequence[str]) -> str:
    return spelt(" and ".join(["{}"] * len(conditions)), *conditions)


def amount(total: Share, known: Sequence[str] = ()) -> str:
    """What one pass adds to a total, where the conditions `known` hold."""
    if not (conditions := [it for it in total.conditions if it not in known]):
        return total.item
    test = all_of(conditions)
    if total.item != "1":
        return spelt("{} if {} else 0", total.item, test)
    last = ast.parse(conditions[-1], mode="eval").body
    plain = len(conditions) == 1 and (isinstance(last, ast.Compare) or test == KEPT)
    return test if plain else f"bool({test})"


def ratio(top: Share, bottom: Total, outline: Outline) -> Mean | None:
    """The question that one total over another answers, if it is a mean over some of the passes."""
    trials, known = top.trials, bottom.conditions
    starts = tuple(dict.fromkeys(top.starts + bottom.starts))
    if bottom.trials is not trials:
        return None
    if bottom.item == "1" and {*known} <= {*top.conditions}:
        return Mean(trials, amount(top, known), all_of(known) if known else None, starts)
    counted = re.fullmatch(r"[\w.]+( \+ [\w.]+)*", text := " ".join(known) or bottom.item)
    if not counted or not isinstance(trials.loop, ast.For | ast.While) or not top.sources:
        return None
    paths = outline.tallies(trials.loop.body, set(bottom.sources), set(top.sources))
    if not paths <= {(0, False), (1, False), (1, True)} or (known and bottom.item != "1"):
        return None
    return Mean(trials, amount(top), text if (0, False) in paths or "." in text else None, starts)


def recorded(trials: Trials, outline: Outline) -> dict[str, Value]:
    """The totals and lists that the passes of a loop add to, by `key_of`."""
    loop = trials.loop
    assert isinstance(loop, ast.For | ast.While)
    helpers = outline.reached(loop)
    assigned = [
        node
        for body in (loop.body, *(it.body for it in helpers if it.name != "__init__"))
        for node in syntax.in_scope(body)
        if isinstance(node, ast.Assign) and not syntax.accumulation(node)
    ]
    targets = [
        it for node in assigned for part in node.targets for it in getattr(part, "elts", [part])
    ]
    own = set(syntax.in_scope(loop.body))
    reset = {
        key_of(it)
        for it in targets
        if isinstance(it, ast.Attribute) or (it in own and isinstance(it, ast.Name))
    }
    found: dict[str, Value] = {}
    for function in helpers:
        for name, node in outer_totals(function).items():
            found[name] = _record(trials, node, outline, direct=False)
    for node, target, _ in additions(loop.body):
        found[key_of(target)] = _record(trials, node, outline, direct=True)
    for target in targets:
        match target, loop:
            case ast.Subscript(ast.Name(name), ast.Name(key)), ast.For(ast.Name(index)) if (
                key == index and target in own
            ):
                found[name] = Each(trials, f"{name}[{key}]")
    return {name: value for name, value in found.items() if name not in reset}


def _record(trials: Trials, node: ast.stmt, outline: Outline, *, direct: bool) -> Value:
    loop, appends = trials.loop, syntax.appending(node)
    assert isinstance(loop, ast.For | ast.While)
    target, added = appends or syntax.accumulation(node) or (ast.Constant(0), ast.Constant(0))
    text, sources = ast.unparse(target), frozenset([key_of(target)])
    counts = {count for count, _ in outline.tallies(loop.body, set(sources), set())}
    if isinstance(target, ast.Attribute) and not (direct and ast.unparse(target.value) == "self"):
        text, counts = f"{OWNER}.{target.attr}", counts | {0}
    alone = sum(key_of(it) in sources for _, it, _ in additions(loop.body)) == 1
    # A variable that is added once, in the body itself, still holds that amount at the end.
    later = (
        loop.body[loop.body.index(node) + 1 :]
        if node in loop.body and alone and 0 not in counts
        else None
    )
    settled = later is not None and not any(syntax.jumps(loop.body))
    stays = settled and isinstance(added, ast.Name) and added.id not in syntax.bound(later or ())
    if appends:
        if 2 in counts or isinstance(target, ast.Subscript):
            return Unknown()
        item = (
            ast.unparse(added)
            if stays or (settled and _is_row(added, later or []))
            else f"{text}[-1]"
        )
        return Each(trials, item, (text,) * (0 in counts), sources, (text,))
    if isinstance(target, ast.Subscript):
        key, table = target.slice, None
        fixed = settled and not syntax.mentioned(key) & syntax.bound(later or ())
        if fixed and counts == {1} and (not outline.draws(key) or loop.body == [node]):
            table = Table(trials, ast.unparse(key))
        return Counts(Total(trials, ast.unparse(target.value), (), sources), table)
    if counts == {1}:
        return Total(trials, "1", (), frozenset(), ())
    adds = stays and not ast.unparse(node).startswith((f"{text} -", f"{text} = {text} -"))
    return Total(trials, ast.unparse(added) if adds else text, (), sources, (text,))


def _is_row(node: ast.expr, later: list[ast.stmt]) -> bool:
    """Whether this is a record that could as well be made at the end of the pass."""
    plain = not any(isinstance(it, ast.Call | ast.NamedExpr | ast.Starred) for it in ast.walk(node))
    changing = [it for it in later if syntax.callee(getattr(it, "value", it)) != "print"]
    return isinstance(node, ast.Dict | ast.Tuple) and plain and not changing


def through(value: Value, node: ast.Attribute) -> Value:
    """A total that is an attribute, as read from one object."""
    if not isinstance(value, Each | Total):
        return value

    def owned(text: str) -> str:
        return text.replace(f"{OWNER}.{node.attr}", ast.unparse(node))

    conditions, starts = (tuple(map(owned, it)) for it in (value.conditions, value.starts))
    return replace(value, item=owned(value.item), conditions=conditions, starts=starts)


def entry(owner: Value, key: Value) -> Value:
    """The result of indexing."""
    match owner, key:
        case (Counts(_, Table() as table), Known(value)) | (Table() as table, Known(value)):
            return recast(Total, table, "1", spelt("{} == {}", table.item, repr(value)))
        case Counts(total), Known(value):
            text = f"{total.item}[{value!r}]"
            return replace(total, item=text, starts=(text,))
        case Each(), Each() if owner.trials is key.trials and owner.conditions == key.conditions:
            return recast(Each, owner, None, key.item)
        case Each(), Known(str(column)):
            return recast(Each, owner, spelt("{}[{}]", owner.item, repr(column)))
        case tuple(), Known(int(at)) if 0 <= at < len(owner):
            return owner[at]
    return Unknown()


def combined(operator: str, left: Value, right: Value) -> Value | None:
    """The sum, difference or multiple of totals; or of estimates and constants."""
    match left, right:
        case Known(int() | float() as a), Known(int() | float() as b) if operator != "?":
            with suppress(ArithmeticError):
                return (
                    Known(eval(f"({a}) {operator} ({b})"))
                    if abs(b) < 30 or operator != "**"
                    else None
                )
        case Total(), Total() if operator in "+-" and left.trials is right.trials:
            item = spelt(f"{{}} {operator} {{}}", amount(left), amount(right))
            return Total(
                left.trials, item, (), left.sources | right.sources, left.starts + right.starts
            )
        case (Total() | Mean() as figure, Known(100)) | (
            Known(100),
            Total() | Mean() as figure,
        ) if operator == "*":
            return figure  # A percentage.
        case Known(int() | float() as number), Total() if operator == "*":
            return replace(right, item=spelt("{} * {}", repr(number), right.item))
        case Total(), Known(int() | float()) if operator == "*":
            return combined(operator, right, left)
        case Known(int() | float() as number), Mean() if operator in "+-*":
            return replace(right, result=spelt(f"{{}} {operator} {{}}", repr(number), right.result))
        case Mean(), Known(int() | float() as number) if operator in "+-*":
            return replace(left, result=spelt(f"{{}} {operator} {{}}", left.result, repr(number)))
    return None
