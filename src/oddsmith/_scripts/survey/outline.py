"""A script's functions by name: which of them draw, and how often a pass adds to a total."""

import ast
from collections.abc import Collection, Iterator

from oddsmith._scripts import syntax
from oddsmith._scripts.files import Script

_DRAW_NAMES = """
    shuffle randint randrange choice choices sample integers random uniform rand randn permutation
    getrandbits binomial normal gauss poisson geometric expovariate exponential dice rvs randbelow
    hypergeometric multinomial random_sample normalvariate triangular betavariate beta gamma
    standard_normal lognormal random_integers
"""
_DRAWS = frozenset(_DRAW_NAMES.split())

Tally = tuple[int, bool]
"""How often a path adds to some counters (2 is more than once), and whether to other totals."""


class Outline:
    def __init__(self, script: Script) -> None:
        self.statements = script.main.statements()
        self.functions = {it.name: it for it in self.statements if isinstance(it, ast.FunctionDef)}
        """Those at the top level of the script itself."""
        self.named: dict[str, list[ast.FunctionDef]] = {}
        """All that a call of each name could reach, methods and constructors too."""
        nodes = list(ast.walk(script.main.tree))
        self.assigned = {
            it.id for it in nodes if type(it) is ast.Name and type(it.ctx) is ast.Store
        }
        aliases: dict[str, ast.AST] = {}
        for node in (node for file in script.files.values() for node in ast.walk(file.tree)):
            match node:
                case ast.FunctionDef(name):
                    self.named.setdefault(name, []).append(node)
                case ast.ClassDef(name, body=body):
                    methods = (it for it in body if isinstance(it, ast.FunctionDef))
                    self.named[name] = [it for it in methods if it.name.endswith("init__")]
                case ast.alias(name, str(other)) if name in _DRAWS:
                    aliases[other] = ast.Name(name, ast.Load())
                case ast.Assign([ast.Name(name)], value) if self._is_lazy(value):
                    aliases[name] = value
        self._drawing = set(_DRAWS - self.named.keys())
        bodies = [*aliases.items(), *((name, it) for name in self.named for it in self.named[name])]
        while new := {n for n, node in bodies if n not in self._drawing and self._mentions(node)}:
            self._drawing |= new

    def _is_lazy(self, value: ast.expr) -> bool:
        """Whether a value may draw when it is used, as a function or a generator does."""
        makers = self.named.get(syntax.callee(value), ())
        lazy = isinstance(value, ast.Lambda | ast.Attribute | ast.GeneratorExp)
        return lazy or syntax.callee(value) == "partial" or any(map(syntax.yields, makers))

    def _mentions(self, node: ast.AST) -> bool:
        words = {getattr(node, "id", "") or getattr(node, "attr", "")}
        return bool(self.draws(node) or words & self._drawing)

    def draws(self, node: ast.AST) -> list[ast.Call]:
        """The calls in a node that seem to draw."""
        return [it for it in ast.walk(node) if isinstance(it, ast.Call) and self._call_draws(it)]

    def _call_draws(self, call: ast.Call) -> bool:
        name = syntax.callee(call)
        if isinstance(call.func, ast.Attribute):
            if ast.unparse(call.func.value) == "math":
                return False
            if name in _DRAWS:
                return True
        passed = {it.id for it in call.args if isinstance(it, ast.Name)} - _DRAWS
        return name in self._drawing or bool(passed & self._drawing)

    def reached(self, node: ast.AST) -> list[ast.FunctionDef]:
        """The functions that a node may call, directly or not."""
        found: list[ast.FunctionDef] = []
        waiting = [node]
        for each in waiting:
            for name in map(syntax.callee, ast.walk(each)):
                new = [it for it in self.named.get(name, ()) if it not in found]
                found += new
                waiting += new
        return found

    def tallies(self, body: list[ast.stmt], counters: set[str], totals: set[str]) -> set[Tally]:
        """What the paths through a pass do. An attribute is known by its last name."""
        return set().union(*_Paths(self, counters, totals).block(body, {(0, False)}).values())


class _Paths:
    def __init__(self, outline: Outline, counters: set[str], totals: set[str]) -> None:
        self._outline, self._counters, self._totals = outline, counters, totals
        self._calling: list[ast.FunctionDef] = []

    def block(self, body: list[ast.stmt], going: set[Tally]) -> dict[type, set[Tally]]:
        """The tallies after a block, by how it is left. `ast.Pass` is for reaching its end."""
        ends: dict[type, set[Tally]] = {}
        for node in body:
            found = self._statement(node, going)
            going = found.pop(ast.Pass, set())
            ends = _joined(ends, found)
        return _joined(ends, {ast.Pass: going})

    def _statement(self, node: ast.stmt, going: set[Tally]) -> dict[type, set[Tally]]:
        for call in (it for part in syntax.operands(node) for it in ast.walk(part)):
            repeated = any(isinstance(it, syntax.Comprehension) for it in ast.walk(node))
            for _ in range(3 if repeated else 1):
                going = self._call(syntax.callee(call), going) | (going if repeated else set())
        if isinstance(node, ast.Return | ast.Break | ast.Continue):
            return {type(node): going}
        if isinstance(node, ast.If):
            return _joined(self.block(node.body, going), self.block(node.orelse, going))
        if isinstance(node, ast.For | ast.While):
            return self._loop(node, going)
        ends: dict[type, set[Tally]] = {}
        for block in () if isinstance(node, syntax.Scope) else syntax.blocks(node):
            ends = _joined(ends, self.block(block, going | ends.get(ast.Pass, set())))
        return _joined(ends, {ast.Pass: {self._added(node, tally) for tally in going}})

    def _loop(self, node: ast.For | ast.While, going: set[Tally]) -> dict[type, set[Tally]]:
        for _ in range(4):
            ends = self.block(node.body, going)
            going = going | ends.pop(ast.Pass) | ends.pop(ast.Continue, set())
        ends[ast.Pass] = ends.pop(ast.Break, set())
        endless = isinstance(node, ast.While) and isinstance(node.test, ast.Constant)
        return ends if endless else _joined(ends, self.block(node.orelse, going))

    def _call(self, name: str, going: set[Tally]) -> set[Tally]:
        found: set[Tally] = set()
        for function in self._outline.named.get(name, ()):
            code = [function, *self._outline.reached(function)]
            if not any(outer_totals(it).keys() & (self._counters | self._totals) for it in code):
                return going
            if function in self._calling:
                return {(2, True)}
            self._calling.append(function)
            found = found.union(*self.block(function.body, going).values())
            self._calling.pop()
        return found or going

    def _added(self, node: ast.stmt, tally: Tally) -> Tally:
        (count, touched), added = tally, syntax.appending(node) or syntax.accumulation(node)
        name = key_of(added[0]) if added else ""
        if not added or (self._calling and name not in outer_totals(self._calling[-1])):
            return tally
        if name in self._counters:
            by_one = syntax.appending(node) or syntax.adds_one(node)
            count = min(count + 1, 2) if by_one else 2
        return count, touched or name in self._totals


def key_of(target: ast.expr) -> str:
    """The name of a total: a variable's, or an attribute's with a dot before it."""
    while isinstance(target, ast.Subscript):
        target = target.value
    return f".{target.attr}" if isinstance(target, ast.Attribute) else getattr(target, "id", "")


def additions(body: Collection[ast.stmt]) -> Iterator[tuple[ast.stmt, ast.expr, ast.expr]]:
    """Each statement that adds to a total or a list, with its target and what it adds."""
    for node in syntax.in_scope(body):
        if added := syntax.appending(node) or syntax.accumulation(node):
            assert isinstance(node, ast.stmt)
            yield node, *added


def outer_totals(function: ast.FunctionDef) -> dict[str, ast.stmt]:
    """What a function adds to, other than its own variables."""
    own = syntax.variables(function)[0]
    found = {key_of(target): node for node, target, _ in additions(function.body)}
    return {name: node for name, node in found.items() if name not in own}


def _joined(*ends: dict[type, set[Tally]]) -> dict[type, set[Tally]]:
    kinds = {kind for each in ends for kind in each}
    return {kind: set().union(*(each.get(kind, ()) for each in ends)) for kind in kinds}
