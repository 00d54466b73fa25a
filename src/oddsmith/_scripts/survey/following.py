"""Following a script's values from its trials to its estimates, without running it."""

import ast
import copy
import re
from collections import ChainMap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter

from oddsmith._scripts import syntax
from oddsmith._scripts.reading import KEPT, Word
from oddsmith._scripts.survey import totals
from oddsmith._scripts.survey.outline import Outline, additions, key_of
from oddsmith._scripts.survey.totals import (
    Counts,
    Each,
    Known,
    Mean,
    Settings,
    Table,
    Total,
    Trials,
    Unknown,
    Value,
    recast,
    spelt,
)

_FEW, _MANY = 50, 500
_TRIALS = re.compile(r"trial|sim|runs|games|iter|experiment|sample|reps|repe|epoch", re.IGNORECASE)
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_UNCHANGED = re.compile("float|int|round|(as)?array|list|tuple|sorted|Series|DataFrame|tqdm")
_COMMON = ("mean", "sum", "choice", "shuffle")
_MOST_CALLS = 2_000


class Follower:
    """An abstract interpreter, whose values are constants and what `totals` defines."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self.trials: list[Trials] = []
        self.called: set[ast.FunctionDef] = set()
        self._globals: dict[str, Value] = {}
        """Attributes are here too, whoever they belong to."""
        self._names: ChainMap[str, Value] = ChainMap(self._globals)
        self._stack: list[tuple[ast.FunctionDef, ast.Call | None]] = []
        self._around: list[Trials] = []
        self._settings: Settings = {}
        self._sweeps: list[syntax.Loop] = []
        self._returned: list[Value] = []
        self._defined: dict[str, ast.FunctionDef] = {}
        self._calls = 0
        self.block(outline.statements)

    def block(self, body: list[ast.stmt]) -> None:
        for node in body:
            match node:
                case ast.For() | ast.While():
                    self._loop(node)
                case ast.Assign(targets, value):
                    found = self._value(value)
                    for target in targets:
                        self._assign(target, found)
                case ast.AnnAssign(target, _, value) if value:
                    self._assign(target, self._value(value))
                case ast.AugAssign(target, operator, value):
                    whole = ast.copy_location(ast.BinOp(target, operator, value), node)
                    self._assign(target, self._value(whole))
                case ast.Return(value) if value:
                    self._returned.append(self._value(value))
                case ast.FunctionDef(name):
                    self._defined[name] = node
                case ast.ClassDef():
                    pass
                case _:
                    for operand in syntax.operands(node):
                        self._value(operand)
                    before = dict(self._names)
                    for inner in syntax.blocks(node):
                        self.block(inner)
                    for name in syntax.bound([node]) if isinstance(node, ast.If | ast.Try) else ():
                        if (
                            self._names.get(name) != before.get(name)
                            and type(self._names.get(name)) is Known
                        ):
                            self._names[name] = Unknown()

    def _assign(self, target: ast.expr, value: Value) -> None:
        match target, value:
            case ast.Tuple(parts), tuple() if len(parts) == len(value):
                for part, each in zip(parts, value):
                    self._assign(part, each)
            case ast.Attribute() | ast.Name(), _:
                self._set(key_of(target), value)
            case _:
                for name in syntax.bound([target]):
                    self._set(name, Unknown())

    def _set(self, name: str, value: Value) -> None:
        own = self._stack and name in syntax.variables(self._stack[-1][0])[0]
        (self._names if own else self._globals)[name] = value

    def _loop(self, loop: syntax.Loop) -> Trials | None:
        """Follow a loop, which is then among `trials` if it draws."""
        over, index = self._value(syntax.header(loop)), _target(loop)
        if isinstance(over, Each) and isinstance(loop, ast.For):
            before = dict(self._names)
            for name in syntax.bound([loop]):
                self._set(name, Unknown())
            self._gather(loop.body, loop.target, over, before)
            return None
        swept = self._swept(syntax.header(loop), over)
        trials = self._trials(loop) if self._outline.draws(loop) else None
        for name in syntax.bound([loop]):
            self._set(name, Unknown())
        outer = self._settings, self._around, self._sweeps
        self._around, self._sweeps = self._around + [trials] * bool(trials), [*self._sweeps, loop]  # type: ignore[list-item]
        if isinstance(index, ast.Name):
            self._names[index.id] = Unknown()
            self._settings = self._settings | {index.id: swept}
        if isinstance(loop, ast.For | ast.While):
            self.block(loop.body)
        else:
            for part in syntax.operands(loop):
                self._value(part)
        self._settings, self._around, self._sweeps = outer
        if trials and isinstance(loop, ast.For | ast.While):
            self._record(trials, index)
        return trials

    def _swept(self, header: ast.expr, over: Value) -> Sequence[object]:
        """The values that a loop's variable takes, if a command line could give them."""
        if isinstance(over, Known):
            return over.value if isinstance(over.value, range | list | tuple) else ()
        words = [self._words(it) for it in getattr(header, "elts", ())]
        return [word for (word,) in words] if all(len(it) == 1 for it in words) else ()

    def _trials(self, loop: syntax.Loop) -> Trials | None:
        count, named = self._count(loop), is_named_as_trials(loop)
        many = named
        if isinstance(count, Known) and isinstance(count.value, int | float):
            if count.value < _FEW and not (named and count.value):
                return None
            many = named or count.value >= _MANY
        calls = tuple(syntax.ending(call) for _, call in self._stack if call)
        trials = Trials(
            loop, count, many, calls, self._given(loop), dict(self._names), self._around
        )
        trials.play = self._play(loop)
        self.trials.append(trials)
        return trials

    def _gather(
        self, body: list[ast.stmt], target: ast.expr, each: Each, before: dict[str, Value]
    ) -> None:
        """Follow a loop that counts, adds up or picks from a list of trials."""
        for node in body:
            added = syntax.appending(node) or syntax.accumulation(node)
            part = node.test if isinstance(node, ast.If) else added[1] if added else None
            text = self._rewritten(part, target, each) if part else None
            if isinstance(node, ast.If) and text and not any(syntax.jumps(body)):
                for block, test in ((node.body, text), (node.orelse, spelt("not {}", text))):
                    self._gather(
                        block, target, replace(each, conditions=(*each.conditions, test)), before
                    )
            elif added and isinstance(added[0], ast.Name):
                start = before.pop(added[0].id, None)
                fits = text and start in (Known(0), Known([])) and "-" not in ast.unparse(node)
                kind = Each if syntax.appending(node) else Total
                self._set(added[0].id, recast(kind, each, text) if fits else Unknown())
            else:
                for _, total, _ in additions([node]):
                    before.pop(key_of(total), None)
                    self._set(key_of(total), Unknown())

    def _record(self, trials: Trials, index: ast.expr | None) -> None:
        found = totals.recorded(trials, self._outline)
        match trials.loop:
            case ast.While(ast.Compare(ast.Call(ast.Name("len"), [counter]) | counter)):
                kept = found.get(key_of(counter))
                kept = recast(Total, kept, "1") if isinstance(kept, Each) else kept
                trials.counter = kept if isinstance(kept, Total) else None
        for name, value in found.items():
            self._set(name, value)
        trials.records = list(found.values())
        if isinstance(index, ast.Name):
            self._names[index.id] = trials.count

    def _count(self, loop: syntax.Loop) -> Value:
        """How many passes a loop counts."""
        header = syntax.header(loop)
        while syntax.callee(header) == "tqdm" and isinstance(header, ast.Call) and header.args:
            header = header.args[0]
        match header:
            case ast.Call(args=[*start, stop]) if syntax.callee(header).endswith("range"):
                if [ast.unparse(it) for it in start] not in ([], ["0"], ["1"]):
                    return Known(0)
                plus_one = isinstance(stop, ast.BinOp) and ast.unparse(stop).endswith(" + 1")
                return self._value(stop.left if isinstance(stop, ast.BinOp) and plus_one else stop)
            case ast.Compare(_, [ast.Lt() | ast.LtE() | ast.NotEq()], [stop]):
                return self._value(stop)
        return Unknown() if isinstance(loop, ast.While) else Known(0)

    def _given(self, loop: syntax.Loop) -> Settings:
        """The parameters and the outer loops' variables that a pass may need."""
        outer = [self._stack[-1][0]] if self._stack else self._sweeps
        nodes = [
            it
            for part in outer
            for it in ast.walk(part)
            if getattr(it, "lineno", 0) <= (loop.end_lineno or 0)
        ]
        names = {it.id for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Load)}
        names = names.union(*map(syntax.mentioned, self._outline.reached(loop)))
        names -= syntax.mentioned(syntax.header(loop))
        return {name: values for name, values in self._settings.items() if name in names}

    def _words(self, node: ast.expr) -> Sequence[object]:
        """How a command line would give an argument, if it can. Several values make a sweep."""
        value = self._value(node)
        if isinstance(node, ast.Name) and node.id in self._settings:
            if not isinstance(value, Known):
                return self._settings[node.id]
        elif isinstance(node, ast.Name) and not any(node.id in it for it in self._names.maps[:-1]):
            if not (isinstance(value, Known) and isinstance(value.value, int | float | str)):
                return [Word(node.id)]
        return [value.value] if isinstance(value, Known) and type(value.value) is not range else ()

    def _play(self, loop: syntax.Loop) -> tuple[str, Settings] | None:
        inner = [it for it in ast.walk(loop) if isinstance(it, syntax.Loop) and it is not loop]
        calls = self._outline.draws(loop)
        if len(calls) != 1 or any(self._outline.draws(it) for it in inner):
            return None
        function = self._outline.functions.get(ast.unparse(calls[0].func))
        passed = syntax.arguments_of(calls[0], function) if function else None
        if function is None or passed is None:
            return None
        if syntax.takes_rng(function):
            passed.pop("rng", None)
        own = syntax.bound([loop, *filter(None, [_target(loop)])])
        if any(syntax.mentioned(it) & own for it in passed.values()):
            return None
        settings = {name: self._words(it) for name, it in passed.items()}
        return (function.name, settings) if all(settings.values()) else None

    def enter(self, function: ast.FunctionDef, call: ast.Call | None = None) -> Value:
        """Follow a function, as a call reaches it or else with its defaults."""
        is_method = syntax.parameters(function.args)[:1] in (["self"], ["cls"])
        receiver = ast.Name("self", ast.Load()) if is_method else None
        passed = (call and syntax.arguments_of(call, function, receiver)) or {}
        values = {n: self._value(it) for n, it in (syntax.defaults(function.args) | passed).items()}
        self._calls += 1
        if self._calls > _MOST_CALLS or any(function is it for it, _ in self._stack):
            return Unknown()
        self.called.add(function)
        settings = {name: self._words(passed[name]) for name in list(passed)[is_method:]}
        outer = self._names, self._returned, self._settings
        self._names, self._returned, self._settings = self._names.new_child(values), [], settings
        self._stack.append((function, call))
        self.block(function.body)
        self._stack.pop()
        found = self._returned[-1] if self._returned else Unknown()
        self._names, self._returned, self._settings = outer
        return Unknown() if isinstance(found, Known) else found

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(name):
                return self._names.get(name) or self._globals.setdefault(name, Unknown())
            case ast.Attribute(owner):
                if isinstance(rows := self._value(owner), Each) and rows.item.startswith("{"):
                    return totals.entry(rows, Known(node.attr))
                found = self._globals.setdefault(key_of(node), Unknown())
                return totals.through(found, node)
            case ast.BinOp(left, operator, right):
                return self._arithmetic(node, _OPERATORS.get(type(operator), "?"), left, right)
            case ast.Call():
                return self._call(node)
            case ast.ListComp() | ast.GeneratorExp():
                return self._comprehension(node)
            case ast.DictComp() | ast.SetComp():
                self._loop(node)
                return Unknown()
            case ast.IfExp(_, body, orelse):  # As in `wins / n if n else 0`.
                ways = (self._value(body), self._value(orelse))
                return next((it for it in ways if isinstance(it, Mean)), Unknown())
        with suppress(ValueError, TypeError):
            return Known(ast.literal_eval(node))
        parts = tuple(map(self._value, [] if type(node) is ast.Lambda else syntax.operands(node)))
        match node, parts:
            case ast.Tuple(), _:
                return parts
            case ast.Subscript(), (whole, key):
                return totals.entry(whole, key)
            case ast.Compare(_, [test]), (Each() as each, Known(value)):
                shape = ast.Compare(ast.Name("{}"), [test], [ast.Name("{}")])
                return recast(Each, each, spelt(ast.unparse(shape), each.item, repr(value)))
        return Unknown()

    def _arithmetic(self, node: ast.expr, sign: str, left: ast.expr, right: ast.expr) -> Value:
        a, b = self._value(left), self._value(right)
        if isinstance(a, Total) and sign == "/":
            return self._estimate(a, self._as_total(b, a.trials), node)
        if sign in "+-" and isinstance(b, Total):
            a = self._as_total(a, b.trials)
        found = totals.combined(sign, a, b)
        if isinstance(found, Mean):
            found = replace(found, site=node)
            estimates = found.trials.estimates
            inner = (it for it in estimates if it.site and syntax.holds(node, it.site))
            if part := next(inner, None):
                estimates[estimates.index(part)] = found
        return found or Unknown()

    def _as_total(self, value: Value, trials: Trials) -> Value:
        """A value, or if it is the number of trials, that as a total."""
        return (trials.counter or Total(trials, "1")) if value == trials.count else value

    def _estimate(self, top: Total, bottom: Value, site: ast.expr) -> Value:
        mean = isinstance(bottom, Total) and totals.ratio(top, bottom, self._outline)
        if not mean:
            return Unknown()
        top.trials.estimates.append(mean := replace(mean, site=site))
        return mean

    def _call(self, node: ast.Call) -> Value:
        name = syntax.callee(node)
        own = isinstance(node.func, ast.Name)
        receiver = self._value(node.func.value) if isinstance(node.func, ast.Attribute) else None
        definitions = (
            [self._defined[name]]
            if own and name in self._defined
            else self._outline.named.get(name, [])
        )
        # Unless it is called on one of the script's objects, `mean` is a library's.
        mine = own or syntax.mentioned(node.func) & {"self", *self._outline.assigned}
        if (len(definitions) == 1 or (own and definitions)) and (mine or name not in _COMMON):
            if not isinstance(receiver, Each | Table | Counts):
                return self.enter(definitions[0], node)
        values = [self._value(it) for it in (*node.args, *(each.value for each in node.keywords))]
        if isinstance(receiver, Each | Table | Counts):
            values.insert(0, receiver)
        match name, values:
            case (("mean" | "fmean" | "average"), [Each() as each]):
                total = recast(Total, each)
                assert isinstance(total, Total)
                return self._estimate(total, recast(Total, each, "1"), node)
            case "sum", [Each() as each]:
                return recast(Total, each)
            case "len", [Each() as each]:
                return recast(Total, each, "1")
            case "count_nonzero", [Each() as each]:
                return recast(Total, each, "1", each.item)
            case "count", [Each() as each, Known(value)]:
                return recast(Total, each, "1", spelt("{} == {}", each.item, repr(value)))
            case (("Counter" | "bincount"), [Each() as each]):
                return recast(Table, each)
            case "get", [owner, key, *_]:
                return totals.entry(owner, key)
            case "range", _:
                with suppress(AttributeError, TypeError, ValueError):
                    return Known(range(*map(attrgetter("value"), values)))
            case (("int" | "float"), [Known(int() | float() as number)]):
                return Known(int(number) if name == "int" else number)
            case _, [first, *_] if _UNCHANGED.fullmatch(name) and not isinstance(first, Known):
                return first
        return Unknown()

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Value:
        first = node.generators[0]
        source = self._value(first.iter)
        if isinstance(source, Each) and not node.generators[1:]:
            parts = [self._rewritten(it, first.target, source) for it in (node.elt, *first.ifs)]
            texts = [text for text in parts if text]
            return recast(Each, source, *texts) if texts == parts else Unknown()
        outer, self._names = self._names, self._names.new_child()
        trials, self._names = self._loop(node), outer
        if trials is None or node.generators[1:]:
            return Unknown()
        trials.records.append(Each(trials, "result"))
        return Each(
            trials, "1" if ast.unparse(node.elt) == "1" else "result", (KEPT,) * bool(first.ifs)
        )

    def _rewritten(self, node: ast.expr, target: ast.expr, each: Each) -> str | None:
        """An expression in an item of a list of trials, as one in the variables of a pass."""
        items = {ast.unparse(target): each.item}
        for at, part in enumerate(getattr(target, "elts", ())):
            items[ast.unparse(part)] = spelt(f"{{}}[{at}]", each.item)
        for name in syntax.mentioned(node) - items.keys():
            value = self._names.get(name)
            if isinstance(value, Known):
                items[name] = repr(value.value)
            elif name in self._outline.assigned and value is not each.trials.names.get(name):
                return None
        names = (it for it in ast.walk(node) if isinstance(it, ast.Name) and it.id in items)
        made = {id(it): ast.parse(items[it.id], mode="eval").body for it in names}
        return (
            None
            if self._outline.draws(node)
            else spelt("{}", ast.unparse(copy.deepcopy(node, made)))
        )


def is_named_as_trials(loop: syntax.Loop) -> bool:
    return bool(_TRIALS.search(ast.unparse(syntax.header(loop))))


def _target(loop: syntax.Loop) -> ast.expr | None:
    if isinstance(loop, ast.While):
        return None
    return loop.target if isinstance(loop, ast.For) else loop.generators[0].target
