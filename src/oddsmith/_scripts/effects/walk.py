"""The walk over statements and expressions."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from oddsmith._scripts import syntax
from oddsmith._scripts.effects.calls import RETURNS, STARS, Calls
from oddsmith._scripts.effects.heap import (
    CLASSES,
    ITEMS,
    ORDER,
    Effects,
    Kind,
    Place,
    Thing,
    Value,
    reach,
)
from oddsmith._scripts.effects.library import Arguments


@dataclass(eq=False)
class Step:
    """A statement that is run or skipped as a whole."""

    node: ast.stmt
    scope: Thing
    effects: Effects = field(default_factory=Effects)

    @property
    def filename(self) -> str:
        return (self.scope.parent or self.scope).name


class Walk(Calls):
    """Finds the effects of steps."""

    def __init__(self) -> None:
        super().__init__()
        self.modules: dict[str, Thing] = {}
        """The script's neighbours, by the names that import them."""
        self.log: dict[ast.stmt, Effects] = {}
        """The effects of the statements inside steps."""

    def study(self, steps: Sequence[Step], game: Place | None = None) -> None:
        """Fill in each step's effects, walking them all until no more aliases come to light."""
        before = -1
        while before != self.growth:
            before = self.growth
            self.walked.clear()
            for step in steps:
                self.game = set(game[0].fields.get(game[1], ())) if game else set()
                self.step, self.scope = step, step.scope
                with self.apart() as step.effects:
                    self.block([step.node])

    def variables(self, places: Iterable[Place], scopes: Iterable[Thing]) -> set[Place]:
        """The variables of `scopes` that are among `places`, or hold something that is."""
        places = set(places)
        things = {thing for thing, _ in places}
        found = {place for place in places if place[0].kind is Kind.SCOPE}
        for scope in scopes:
            for name, value in scope.fields.items():
                if (scope, ITEMS) in places or not things.isdisjoint(reach(value)):
                    found.add((scope, name))
        return found

    def run(self, function: syntax.Function) -> None:
        if isinstance(function, ast.Lambda):
            self.put(self.scope, RETURNS, self.value(function.body))
        else:
            self.block(function.body)

    def block(self, statements: Sequence[ast.stmt]) -> None:
        """Walk statements. Past one that may jump out, nothing is sure to happen."""
        for index, node in enumerate(statements):
            with self.apart() as effects:
                self._statement(node)
            if not self.context:
                self.log[node] = effects = self.with_special_methods(effects)
            self.effects.then(effects)
            if _may_jump(node):
                with self.maybe():
                    self.block(statements[index + 1 :])
                return

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr(ast.Call() as call):
                self._call_node(call, discarded=True)
            case ast.Assign([target], ast.BinOp(left, ast.Add() | ast.Sub(), right)) if ast.unparse(
                target
            ) == ast.unparse(left):
                self._update(target, right, adding=True, in_place=False)
            case ast.Assign(targets, value):
                given = self.value(value)
                for target in targets:
                    self.assign(target, given)
            case ast.AugAssign(target, op, value):
                self._update(target, value, adding=isinstance(op, ast.Add | ast.Sub))
            case ast.AnnAssign(target, annotation, value):
                self.value(annotation)
                if value:
                    self.assign(target, self.value(value))
            case ast.Delete(targets):
                for target in targets:
                    self._update(target, ast.Constant(None), adding=False, in_place=False)
            case ast.Return(value):
                self.put(self.scope, RETURNS, self.value(value))
            case ast.If(test, body, orelse):
                self.value(test)
                self._either(body, orelse)
            case ast.For(target, source, body, orelse):
                items = self.items(self.value(source))
                with self.maybe(again=True):
                    self.assign(target, items)
                    self.block(body)
                self._either(orelse, [])
            case ast.While(test, body, orelse):
                self.repeats += 1
                self.value(test)
                self._either(body, *([] if _is_true(test) else [[]]))
                self.repeats -= 1
                self._either(orelse, [])
            case ast.With(items, body):
                for item in items:
                    manager = self.value(item.context_expr)
                    if item.optional_vars:
                        self.assign(item.optional_vars, manager | self.items(manager))
                self.block(body)
            case ast.Try() | ast.TryStar():
                for handler in node.handlers:
                    self.value(handler.type)
                self._either([*node.body, *node.orelse], *(it.body for it in node.handlers))
                self.block(node.finalbody)
            case ast.Match(subject, cases):
                self._match(self.value(subject), cases)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._define(node)
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case _:
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.expr):
                        self.value(child)
                for name in syntax.bound([node]):
                    self._store(name, set())

    def _either(self, *branches: Sequence[ast.stmt]) -> None:
        outcomes = []
        for branch in branches:
            with self.apart() as effects:
                self.block(branch)
            outcomes.append(effects)
        for effects in outcomes:
            self.effects.then(effects, surely=False)
        self.effects.settled |= set.intersection(*(effects.settled for effects in outcomes))

    def _match(self, subject: Value, cases: list[ast.match_case]) -> None:
        self.hand_over(subject, cases[0].pattern)
        for case in cases:
            with self.maybe():
                for part in ast.walk(case.pattern):
                    if isinstance(part, ast.Name | ast.Attribute):
                        self.value(part)
                for name in syntax.bound([case.pattern]):
                    self._store(name, reach(subject))
                self.value(case.guard)
                self.block(case.body)

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        if isinstance(node, ast.ClassDef):
            thing = self.make(node, Kind.CLASS, node.name, node=node, parent=self.scope)
            bases = self._values([*node.bases, *(keyword.value for keyword in node.keywords)])
            self.put(thing, CLASSES, {base for base in bases if base.name != "object"})
            outer, self.scope = self.scope, thing
            self.block(node.body)
            self.scope = outer
            for base in bases:
                hooks = base.fields.get("__init_subclass__", set())
                self.call(hooks, Arguments(node, [{thing}], {}, set()))
                if ".__subclasses__" in base.fields:  # The script asks for them somewhere.
                    self.change([base], ITEMS, {thing})
        else:
            thing = self._function(node)
        value = {thing}
        for decorator in reversed(node.decorator_list):
            value = self._decorated(value, decorator)
        self._store(node.name, value)

    def _decorated(self, value: Value, decorator: ast.expr) -> Value:
        own = {it for it in self.value(decorator) if it.kind in _DEFINED}
        made = self.call(own, Arguments(decorator, [value], {}, set()))
        method = decorator.func if isinstance(decorator, ast.Call) else decorator
        owners = self.value(method.value) if isinstance(method, ast.Attribute) else set()
        # As in @RULES.append or @score.register(int), the owner may keep the function.
        if keepers := {it for it in owners if it.kind in _REGISTERS}:
            self.change(keepers, ITEMS, value)
            return value | made
        # A library's decorator, such as cache or dataclass, keeps what the function does.
        return made if own else value

    def _function(self, node: syntax.Function) -> Thing:
        function = self.make(node, Kind.FUNCTION, node=node, parent=self.scope)
        for name, default in syntax.defaults(node.args).items():
            self.put(function, f"[default {name}]", self.value(default))
        self._values(arg.annotation for arg in ast.walk(node.args) if isinstance(arg, ast.arg))
        self.value(getattr(node, "returns", None))
        return function

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                self._store(alias.asname or name, {self.modules.get(name) or self.library(name)})
                continue
            source = self.modules.get(node.module or "") or self.library(node.module or "")
            if alias.name == "*":
                self.put(self.scope, STARS, {source})
                self.effects.configures = True
            else:
                self._store(alias.asname or alias.name, self.attribute({source}, alias.name, node))

    def _store(self, name: str, value: Value) -> None:
        self.overwrite({self.home(name, storing=True)}, name, value)

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self._store(name, value)
            case ast.Attribute(owner, name):
                owners = self.value(owner)
                self._setters(owners, name, value, target)
                self.overwrite(owners, name, value)
            case ast.Subscript(owner, ast.Slice(None, None, None)):
                self.overwrite(self._owners(owner), ITEMS, self.items(value))
            case ast.Subscript(owner, index):
                owners, keys = self._owners(owner), self.value(index)
                sliced = self.items(value) if isinstance(index, ast.Slice) else value
                self.change(owners, ITEMS, sliced | keys)
                self.effects.resets |= {(thing, ITEMS) for thing in owners}
            case ast.Starred(rest):
                self.assign(rest, {self.holding(target, Kind.CONTAINER, value)})
            case ast.Tuple(targets) | ast.List(targets):
                # A tuple written out with as many items, as in `a, b = b, a`, is taken apart.
                exact = {
                    it for it in value if it.kind is Kind.TUPLE and it.name == str(len(targets))
                }
                others = self.items(value - exact)
                for at, each in enumerate(targets):
                    self.assign(each, others.union(*(self.load(it, f"[{at}]") for it in exact)))

    def _setters(self, owners: Value, name: str, value: Value, site: ast.AST) -> None:
        for owner in owners:
            for cls in list(owner.fields.get(CLASSES, ())):
                found = {it for it in cls.fields.get(name, ()) if it.kind is Kind.FUNCTION}
                with self.maybe():
                    self.call(found, Arguments(site, [{owner}, value], {}, set()))

    def _update(
        self, target: ast.expr, amount: ast.expr, *, adding: bool, in_place: bool = True
    ) -> None:
        """Walk `target += amount` and its like."""
        if isinstance(target, ast.Name):
            owners, name = {self.home(target.id, storing=True)}, target.id
            old = self.variable(name, used=not adding)
        elif isinstance(target, ast.Attribute):
            owners, name = self.value(target.value), target.attr
            old = self.attribute(owners, name, target, used=not adding)
        elif isinstance(target, ast.Subscript):
            owners, name = self._owners(target.value), ITEMS
            self.value(target.slice)
            old = self.items(owners, used=not adding)
        else:
            return
        added = self.value(amount)
        if in_place:
            changed = {it for it in old if it.kind not in (Kind.TUPLE, Kind.LIBRARY)}
            if any(it.kind in (Kind.CONTAINER, Kind.TUPLE) for it in added):
                self.change(changed, ITEMS, self.items(added))
            self.effects.doubtful |= {(thing, ITEMS) for thing in changed}
        self.change(owners, name, self._combined(target, old | added, used=not adding))

    def _combined(self, site: ast.AST, operands: Value, *, used: bool = True) -> Value:
        """The result of arithmetic, which may be a new container of the operands' items."""
        operands = {it for it in operands if it.kind not in (Kind.LIBRARY, Kind.CLASS)}
        if not operands:
            return set()
        items = {it for it in self.items(operands, used=used) if not (it.is_array and it.parent)}
        plain = all(it.kind in (Kind.CONTAINER, Kind.TUPLE) for it in operands)
        name = "numpy.result" if any(it.is_array for it in operands) else ""
        made = self.holding(site, Kind.CONTAINER if plain else Kind.FOREIGN, items, name)
        # An instance's operators return what `touched` has put among its items.
        return {made} | {it for it in items if any(op.kind is Kind.INSTANCE for op in operands)}

    def _values(self, nodes: Iterable[ast.expr | None]) -> Value:
        return set().union(*map(self.value, nodes))

    def value(self, node: ast.expr | None) -> Value:
        """The things that an expression may give."""
        match node:
            case None | ast.Constant():
                return set()
            case ast.Name(name):
                return self.variable(name)
            case ast.Attribute(owner, name):
                return self.attribute(self.value(owner), name, node)
            case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(name))):
                return self.touched(self.load(self.module(), name))
            case ast.Subscript(owner, index):
                owners = self.value(owner)
                self.value(index)
                if not isinstance(index, ast.Slice):
                    return self.touched(self.items(owners))
                views = {self.part(it, ITEMS) for it in owners if it.kind is Kind.FOREIGN}
                return self._combined(node, owners) | views
            case ast.Call():
                return self._call_node(node)
            case ast.Lambda():
                return {self._function(node)}
            case ast.NamedExpr(target, value):
                self.assign(target, given := self.value(value))
                return given
            case ast.IfExp(test, body, orelse):
                self.value(test)
                return self._perhaps([body, orelse])
            case ast.BoolOp(_, [first, *others]):
                return self.value(first) | self._perhaps(others)
            case ast.BinOp(left, _, right):
                return self._combined(node, self._values([left, right]))
            case ast.UnaryOp(ast.USub() | ast.Invert(), operand):
                return self._combined(node, self.value(operand))
            case ast.Starred(value):
                return self.items(self.value(value))
            case ast.Tuple(items) if not any(isinstance(item, ast.Starred) for item in items):
                made = self.make(node, Kind.TUPLE, str(len(items)))
                for at, item in enumerate(items):
                    self.put(made, f"[{at}]", given := self.value(item))
                    self.put(made, ITEMS, given)
                return {made}
            case ast.List(items) | ast.Set(items) | ast.Tuple(items):
                return {self.holding(node, Kind.CONTAINER, self._values(items))}
            case ast.Dict(keys, items):
                held = self._values(keys)
                for key, item in zip(keys, items):
                    held |= self.value(item) if key else self.items(self.value(item))
                return {self.holding(node, Kind.CONTAINER, held)}
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self._comprehension(node)
            case ast.Yield(value) | ast.YieldFrom(value):
                given = self.value(value)
                self.growth += ITEMS not in self.scope.fields
                self.put(self.scope, ITEMS, given if type(node) is ast.Yield else self.items(given))
                return set()
        # Comparisons, formatting and the rest look at their operands and give plain values.
        children = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
        operands = self._values(children)
        for thing in reach(operands, lambda place: place[1] == ITEMS):
            if thing.kind is not Kind.ITERATOR:
                self.touched({thing})
                self.load(thing, ITEMS)
                self.load(thing, ORDER)
        if isinstance(node, ast.Compare):
            self.items(it for it in operands if it.kind is Kind.ITERATOR)
            if any(it.is_array for it in operands):
                return {self.make(node, Kind.FOREIGN, "numpy.result")}
        return set()

    def _perhaps(self, nodes: Iterable[ast.expr]) -> Value:
        found: Value = set()
        for node in nodes:
            with self.maybe():
                found |= self.value(node)
        return found

    def _comprehension(self, node: syntax.Comprehension) -> Value:
        source = self.value(node.generators[0].iter)
        outer = self.scope
        self.scope = self.make(node, Kind.FRAME, node=node, parent=outer)
        with self.maybe(again=True) as effects:
            for at, each in enumerate(node.generators):
                self.assign(each.target, self.items(self.value(each.iter) if at else source))
                self._values(each.ifs)
            parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            items = self._values(parts)
        self.scope = outer
        lazy = isinstance(node, ast.GeneratorExp)
        made = self.holding(node, Kind.ITERATOR if lazy else Kind.CONTAINER, items)
        made.pending = effects
        return {made}

    def _call_node(self, node: ast.Call, *, discarded: bool = False) -> Value:
        if isinstance(method := node.func, ast.Attribute):
            owners = self._owners(method.value) if discarded else self.value(method.value)
            functions = self.attribute(owners, method.attr, method)
        else:
            owners, functions = set(), self.value(node.func)
        given = Arguments(node, [], {}, set(), discarded)
        spreading = False
        for argument in node.args:
            if spreading := spreading or isinstance(argument, ast.Starred):
                given.spread |= self.value(argument)
            else:
                given.positional.append(self.value(argument))
        for keyword in node.keywords:
            if keyword.arg:
                given.keywords[keyword.arg] = self.value(keyword.value)
            else:
                given.spread |= self.items(self.value(keyword.value))
        if isinstance(method, ast.Attribute) and not owners:
            # A method of a string, most likely, and split() makes a list.
            self.hand_over(given.all(), node)
            return {self.make(node, Kind.CONTAINER)} if "split" in method.attr else set()
        return self.call(functions, given)

    def _owners(self, node: ast.expr) -> Value:
        """The value of something about to be changed, even if it was taken for a number."""
        if (found := self.value(node)) or not isinstance(node, ast.Name):
            return found
        home = self.home(node.id)
        found = {self.named((home, node.id, "unknown"), Kind.FOREIGN, born=home.born)}
        self.put(home, node.id, found)
        return found


_DEFINED = (Kind.FUNCTION, Kind.METHOD, Kind.CLASS, Kind.INSTANCE)
_REGISTERS = (Kind.FUNCTION, Kind.CONTAINER, Kind.FOREIGN)


def _is_true(test: ast.expr) -> bool:
    return isinstance(test, ast.Constant) and bool(test.value)


def _may_jump(node: ast.stmt, looping: bool = False) -> bool:
    """Whether a statement may leave the block that it is in, other than by an exception."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return False
    if isinstance(node, ast.Return | ast.Break | ast.Continue):
        return isinstance(node, ast.Return) or not looping
    loop = isinstance(node, ast.For | ast.While)
    return any(
        _may_jump(inner, looping or (loop and block is getattr(node, "body", None)))
        for block in syntax.blocks(node)
        for inner in block
    )
