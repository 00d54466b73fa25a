"""Attributes, special methods and calls, of the user's code and of libraries."""

import ast
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import field, is_dataclass, replace

from oddsmith._frozen import frozen
from oddsmith._scripts.effects import library
from oddsmith._scripts.effects.heap import CALLABLE, Heap
from oddsmith._scripts.effects.library import Role
from oddsmith._scripts.effects.objects import (
    CLASS,
    CODE,
    GENERATOR,
    ITEMS,
    ORDER,
    SELF,
    Kind,
    Node,
    Values,
    World,
)

INDEX = Node(Kind.LIBRARY, "index")
"""Stands for the trials loop's index, and whatever is computed from it."""

_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
_INSPECTING = """
    eq ne lt le gt ge hash repr str format bool len iter next getitem contains index int float
"""
INSPECTING = [f"__{name}__" for name in _INSPECTING.split()]
"""The special methods that comparing, printing or hashing an object may call."""
_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul", ast.LShift: "lshift",
    ast.RShift: "rshift", ast.BitOr: "or", ast.BitAnd: "and", ast.BitXor: "xor", ast.USub: "neg",
    ast.UAdd: "pos", ast.Invert: "invert",
}  # fmt: skip
_ARITHMETIC = [
    f"__{r}{name}__" for name in (*_OPERATORS.values(), "abs", "round") for r in ("", "r")
]


def methods_for(node: ast.AST) -> list[str]:
    """The special methods of a node's arithmetic operator, if it has one."""
    name = _OPERATORS.get(type(getattr(node, "op", None)))  # type: ignore[arg-type]
    return [f"__{way}{name}__" for way in ("", "r", "i") if name]


@frozen
class Arguments:
    """The values passed in one call. Those in `spread` may reach any parameter."""

    site: ast.AST
    positional: tuple[Values, ...] = ()
    keywords: dict[str, Values] = field(default_factory=dict)
    spread: Values = field(default_factory=set)

    @property
    def every(self) -> Values:
        return self.spread.union(*self.positional, *self.keywords.values())


class Calls(Heap, ABC):
    def __init__(self, world: World, scope: Node) -> None:
        super().__init__(world)
        self.scope = scope
        self.function: ast.AST | None = None
        """The definition whose body is being walked."""
        self.active: dict[ast.AST, Values] = {}
        """What each call that is being followed has reached so far."""

    @abstractmethod
    def invoke(self, function: Node, given: Arguments) -> Values:
        """Call a function of the user's."""

    @property
    def module(self) -> Node:
        scope = self.scope
        while scope.owner:
            scope = scope.owner
        return scope

    def make(self, site: Hashable, kind: Kind, items: Values, name: str = "") -> Node:
        """The node for all that `site` makes in this scope."""
        made = self.node((self.scope, site), kind, name)
        self.put(made, ITEMS, items)
        return made

    def depend(self, values: Values) -> None:
        """Note that the course of the code may depend on these values."""
        if INDEX in values and self.using:
            self.effect.uses.add((INDEX, ITEMS))

    def attribute(self, nodes: Values, name: str, site: ast.AST, *, called: bool = False) -> Values:
        found: Values = set()
        receivers: dict[Node | None, Values] = {}
        self.depend(nodes)
        for node in nodes:
            if node.kind is Kind.LIBRARY:
                found.add(self.world.library(f"{node.name}.{name}"))
                continue
            if name in ("__dict__", "__class__"):
                found |= self.within({node}) if name == "__dict__" else self.load(node, CLASS)
                continue
            kinds = self.ancestry(node) if node.kind in (Kind.INSTANCE, Kind.CLASS) else []
            owners = [kind for kind in kinds if name in self.fields(kind)]
            found |= self.load(node, name)
            for member in set().union(*(self.load(owner, name) for owner in owners)):
                unbound = node.kind is Kind.CLASS and member.kind is Kind.FUNCTION
                if member.kind in (Kind.FUNCTION, Kind.OPAQUE) and not unbound:
                    receivers.setdefault(member, set()).add(node)
                else:
                    found.add(member)
            if node.kind in (Kind.INSTANCE, Kind.CLASS, Kind.SCOPE, Kind.FUNCTION):
                unnamed = self.load(node, ITEMS)
                found |= set() if called and owners else unnamed
                if owners or name in self.fields(node) or node.kind is Kind.SCOPE:
                    continue
                found |= self.special({node}, site, "__getattr__")
            elif not called and name not in ("shape", "size", "ndim", "dtype"):
                found |= self.items({node}) | {node}
            vague = node.kind is Kind.OPAQUE or isinstance(node.value, defaultdict | None)
            if vague or hasattr(type(node.value), name):
                receivers.setdefault(None, set()).add(node)
        for function, group in receivers.items():
            found |= self._bound(function, group, name, site)
        return found

    def _bound(self, member: Node | None, receivers: Values, name: str, site: ast.AST) -> Values:
        """A class's member as its instances see it. None is a method that a library defines."""
        if member and member.kind is Kind.OPAQUE:
            inner = self.functions_in({member})
            if member.name.endswith("property"):
                getter = self.world.nodes([getattr(member.value, "fget", None)])
                return self.call(getter or inner, Arguments(site, (receivers,)))
            if member.name.endswith("staticmethod"):
                return inner
            if member.name.endswith("classmethod"):
                receivers = {kind for node in receivers for kind in self.ancestry(node)[:1]}
            elif member.name.endswith("_tuplegetter") or not inner:
                return {member}
        method = self.make((site, member), Kind.METHOD, set(), name)
        self.put(method, SELF, receivers)
        self.put(method, CODE, {member} if member else set())
        return {method}

    def functions_in(self, nodes: Values) -> Values:
        return {node for node in self.within(nodes) if node.kind is Kind.FUNCTION}

    def special(
        self, nodes: Values, site: ast.AST, *names: str, others: Values | None = None
    ) -> Values:
        """Call the special methods that are named."""
        receivers: dict[Node, Values] = {}
        for node in [node for node in nodes if node.kind is Kind.INSTANCE]:
            for kind in self.ancestry(node):
                receivers.setdefault(kind, set()).add(node)
        found: Values = set()
        for kind, instances in receivers.items():
            for name in self.fields(kind).intersection(names):
                methods = {it for it in self.peek(kind, name) if it.kind is Kind.FUNCTION}
                if methods:
                    self.load(kind, name)
                    with self.maybe():
                        found |= self.call(
                            methods, Arguments(site, (instances,), {}, others or set())
                        )
        return found

    def each(self, nodes: Values, site: ast.AST) -> Values:
        """The items of containers, of iterators and of the user's own iterables."""
        self.depend(nodes)
        own = self.special(nodes, site, "__iter__", "__getitem__", "__next__", "__missing__")
        own |= self.special(own, site, "__next__")
        found = self.items(nodes | own) | own
        for node in nodes:
            if isinstance(node.value, defaultdict):
                makers = self.world.nodes([node.value.default_factory])
                if makers := {it for it in makers if it.kind is not Kind.LIBRARY}:
                    found |= self.call(makers, Arguments(site))
                    self.effect.doubts.add(((node, ITEMS), self.function))
            if node.kind is Kind.OPAQUE and hasattr(node.value, "__next__"):
                held = self.within({node})  # A generator or a `map` goes on calling its function.
                found |= self.items(self._call_back(held, held, site))
        return found

    def examine(self, nodes: Values, site: ast.AST, names: Sequence[str] = INSPECTING) -> Values:
        """Read all that `==` or `repr` could, and give what the special methods return."""
        seen: Values = set()
        results: Values = set()
        while nodes := nodes - seen:
            self.depend(nodes)
            seen |= nodes
            data = {node for node in nodes if node.kind not in (*CALLABLE, Kind.SCOPE)}
            results |= self.special(data, site, *names, others=seen)
            nodes = self.items(data) | self.within(set(filter(self._is_record, data)))
        return results

    def _is_record(self, node: Node) -> bool:
        """Whether generated methods, as of a dataclass, may read all of an instance."""
        kinds = self.ancestry(node) if node.kind is Kind.INSTANCE else []
        return any(kind.value is None or is_dataclass(kind.value) for kind in kinds)

    def call(self, callees: Values, given: Arguments) -> Values:
        found: Values = set()
        outermost = given.site not in self.active
        called = self.active.setdefault(given.site, set())
        for callee in callees:
            # The user's functions deal with their own recursion.
            if callee.kind is Kind.FUNCTION or callee not in called:
                called.add(callee)
                with self.maybe() as settled:
                    found |= self._call(callee, given)
                self.settled |= settled if len(callees) == 1 else set()
        if outermost:
            del self.active[given.site]
        return found

    def _call(self, callee: Node, given: Arguments) -> Values:
        match callee.kind:
            case Kind.FUNCTION:
                return self.invoke(callee, given)
            case Kind.METHOD:
                receivers = self.load(callee, SELF)
                if code := {it for it in self.load(callee, CODE) if it.kind is not Kind.LIBRARY}:
                    return self.call(
                        code, replace(given, positional=(receivers, *given.positional))
                    )
                return self.library_method(receivers, callee.name, given)
            case Kind.CLASS:
                return self._construct(callee, given)
            case Kind.INSTANCE:
                return self.special({callee}, given.site, "__call__", others=given.every)
            case Kind.LIBRARY:
                return self._library(callee.name, None, given)
            case Kind.OPAQUE:
                held = self.within({callee}) - {callee}
                if "lru_cache" in callee.name or callee.name.endswith("cache"):
                    return self.call(self.functions_in(held), given) | held
                inner, name = {it for it in held if it.kind in CALLABLE}, f"{callee.name}.call"
                found = self.call(inner, Arguments(given.site, spread=given.every | held))
                if inner and library.role_of(name, method=True) is not Role.UNKNOWN:
                    return found
                return found | self._library(name, {callee}, given)
        return set()

    def _construct(self, kind: Node, given: Arguments) -> Values:
        made = self.make((given.site, kind), Kind.INSTANCE, set())
        self.put(made, CLASS, {kind})
        written = {
            name: {it for it in self.load(owner, name) if it.kind is Kind.FUNCTION}
            for owner in reversed(self.ancestry(kind))
            for name in _CONSTRUCTORS
            if name in self.fields(owner)
        }
        if not written.get("__init__"):
            names = getattr(kind.value, "__match_args__", ())
            for name, values in (*zip(names, given.positional), *given.keywords.items()):
                self.put(made, name, values)
            unnamed = given.spread.union(*given.positional[len(names) :])
            self.put(made, ITEMS, unnamed | self.items(unnamed))
            if hasattr(kind.value, "_fields"):
                self.put(made, ITEMS, given.every)
            for name, spec in getattr(kind.value, "__dataclass_fields__", {}).items():
                makers = self.world.nodes(filter(callable, [spec.default_factory]))
                self.put(made, name, self.call(makers, Arguments(given.site)))
            if kind.value is None:  # Its defaults may be made by functions that it holds.
                held = self.within(set().union(*(self.load(kind, it) for it in self.fields(kind))))
                self.put(made, ITEMS, {it for it in held if it.kind is Kind.OPAQUE})
        for methods in written.values():
            self.call(methods, replace(given, positional=({made}, *given.positional)))
        return {made} | self.load(kind, ITEMS)

    def library_method(self, receivers: Values, word: str, given: Arguments) -> Values:
        """Call a method that the user did not write. A constant has no node."""
        if word == "__subclasses__":
            kinds = (node.value for node in receivers if isinstance(node.value, type))
            found = set().union(*map(self.world.nodes, map(type.__subclasses__, kinds)))
            return {self.make(given.site, Kind.CONTAINER, found)}
        groups: dict[str, Values] = {} if receivers else {"constant": set()}
        for node in receivers:
            groups.setdefault(node.name or "container", set()).add(node)
        found = set()
        for home, group in groups.items():
            data = {node for node in group if node.kind is not Kind.LIBRARY}
            with self.maybe() as settled:
                found |= self._library(f"{home}.{word}", data or None, given)
            self.settled |= settled if len(groups) == 1 else set()
        return found

    def _library(self, name: str, receivers: Values | None, given: Arguments) -> Values:
        site, word = given.site, name.rpartition(".")[2]
        if (found := self._reflective(name.removeprefix("builtins."), given)) is not None:
            return found
        deed = library.WRITES if word == "open" and _writes(site) else library.deed_of(name)
        if deed and (deed != library.SEEDS or word == "seed" or getattr(site, "args", None)):
            self.effect.deeds.setdefault(deed, (self.module.name, getattr(site, "lineno", 0)))
            self.settled.add(deed)
        if deed == library.SEEDS:
            return {self.world.library(GENERATOR)}
        self.depend(given.every)
        if "inplace" in given.keywords or "out" in given.keywords:
            self.change(given.keywords.get("out") or receivers or set(), ITEMS)
        # A function such as shuffle() works on its first argument as a method does on its object.
        subject = receivers or given.spread.union(*given.positional[:1]) or given.every
        others = given.every if receivers else given.every - subject
        match role := library.role_of(name, method=bool(receivers)):
            case Role.ADDS:
                self.change(subject, ITEMS, others)
            case Role.SHUFFLES:
                self.special(subject, site, "__setitem__")
                self.overwrite(subject, ORDER)
            case Role.CLEARS:
                self.overwrite(subject, ITEMS)
                self.overwrite(subject, ORDER)
            case Role.CHANGES:
                return self._change(word, subject, others, site)
            case Role.MEASURES:
                self.special(subject, site, "__len__")
                for node in subject if word == "len" else ():
                    self.load(node, ITEMS)
            case _:
                with self.recording() as effect:
                    home = name.rpartition(".")[0] if receivers else name
                    found = self._result(role, home, word, subject | others, others, site)
                if role in (Role.STREAMS, Role.COMPUTES, Role.UNKNOWN) and receivers is None:
                    self.lazy |= {it: effect for it in found if it.name == name and not it.value}
                return found
        return set()

    def _change(self, word: str, subject: Values, others: Values, site: ast.AST) -> Values:
        added = self.each(others, site)
        added |= self.items(added) if library.FLATTENS.fullmatch(word) else set()
        if word.startswith("extend"):
            self.change(subject, ITEMS, added)
            return set()
        items = self.each(subject, site)
        if not word.startswith("pop"):
            self.examine(items | others, site)
        self._call_back(others, items, site)
        self.change(subject, ITEMS, added | others)
        taken = {self.make(site, Kind.CONTAINER, items)} if word in ("popitem", "deal") else set()
        return items | others | taken | (subject if word.startswith("__i") else set())

    def _result(
        self, role: Role, name: str, word: str, handed: Values, others: Values, site: ast.AST
    ) -> Values:
        numeric = name.startswith(("numpy", "random."))
        items = self.each({node for node in handed if node.kind is not Kind.METHOD}, site)
        results = self._call_back(handed, items, site)
        if role not in (Role.COPIES, Role.PICKS, Role.STREAMS) or library.LOOKS_INSIDE.match(word):
            adds = role in (Role.COMPUTES, Role.UNKNOWN) or word in ("sum", "abs", "round", "mean")
            results |= self.examine(handed, site, INSPECTING + _ARITHMETIC * adds)
        if library.FLATTENS.fullmatch(word):
            items |= self.each(items, site) | others
        numbers = {node for node in items if node.kind is not Kind.ARRAY}
        match role:
            case Role.READS:
                return set()
            case Role.COPIES if numeric and word not in ("sample", "choices", "deck"):
                return {self.make(site, Kind.ARRAY, numbers, "numpy")}
            case Role.COPIES:
                kept = {it for it in handed if it.kind is Kind.INSTANCE and word == "copy"}
                if word == "copy" and any(node.kind is Kind.ARRAY for node in handed):
                    return {self.make(site, Kind.ARRAY, numbers, "numpy")}
                made = self.make(
                    site, Kind.CONTAINER, items | (others if word == "dict" else set())
                )
                return {made} | kept | (results if word in ("sum", "abs", "round") else set())
            case Role.PICKS if numeric:
                return items | {self.make(site, Kind.ARRAY, numbers, "numpy")}
            case Role.PICKS:
                several = isinstance(site, ast.Call) and len(site.args) > 1 and word[0] == "m"
                return items | (handed if several else others)
            case Role.STREAMS:
                return {self.make(site, Kind.OPAQUE, items | results, name)}
        held = self.within(handed)
        if role is Role.UNKNOWN:
            results |= self._call_back(held, held, site)
            for node in (node for node in held if node.kind not in CALLABLE):
                self.effect.doubts.add(((node, ITEMS), self.function))
                self.put(node, ITEMS, handed if node.kind is Kind.OPAQUE else set())
        data = {node for node in held | results if node.kind is not Kind.LIBRARY}
        code = {node for node in handed if node.kind is Kind.LIBRARY}
        return {self.make(site, Kind.OPAQUE, data | code, name)} | data

    def _call_back(self, handed: Values, items: Values, site: ast.AST) -> Values:
        """A function that is handed to a library may be called, on the data handed with it."""
        functions = {
            node
            for node in handed
            if node.kind in (*CALLABLE, Kind.INSTANCE)
            or callable(node.value)
            or "partial" in node.name
        } - {self.world.library(GENERATOR), INDEX}
        if not functions:
            return set()
        with self.maybe():
            return self.call(functions, Arguments(site, spread=items - functions))

    def _reflective(self, name: str, given: Arguments) -> Values | None:
        """The few functions that look at scopes, classes or whole objects."""
        site, first = given.site, set().union(*given.positional[:1])
        rest = set().union(*given.positional[2:])
        match name, site:
            case (("globals" | "vars" | "locals"), _):
                return self.within(first) or {self.module, self.scope}
            case (("eval" | "exec"), _):
                found = self.items({self.module, self.scope}) | given.every
                if name == "exec":
                    self.change({self.module}, ITEMS, found)
                return self._library("unknown.text", None, Arguments(site, spread=found))
            case "type", ast.Call(args=[_]):
                return set().union(*(self.load(node, CLASS) for node in first))
            case "getattr", ast.Call(args=[_, ast.Constant(str(word)), *_]):
                return rest | self.attribute(first, word, site)
            case "getattr", _:
                owners = first.union(*map(self.ancestry, first))
                names = {word for owner in owners for word in self.fields(owner)} | {"unknown"}
                public = (word for word in names if word.isidentifier() and word[:2] != "__")
                return rest.union(*(self.attribute(first, word, site) for word in public))
            case (("setattr" | "delattr"), _):
                self.change(first, ITEMS, rest)
                self.effect.blurs |= {(node, ITEMS) for node in first}
                return set()
            case "copy.deepcopy", _:
                held = self.within(first)
                made = self.make(site, Kind.INSTANCE, {it for it in held if it.kind in CALLABLE})
                self.put(made, ITEMS, {made})
                self.put(made, CLASS, set().union(*(self.load(node, CLASS) for node in held)))
                return {made}
        return None


def _writes(call: ast.AST) -> bool:
    """Whether a call of `open` gives a mode for writing."""
    if not isinstance(call, ast.Call):
        return False
    modes = [*call.args[:2], *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
    texts = [str(mode.value) for mode in modes if isinstance(mode, ast.Constant)]
    return any(set(text) <= set("rwaxbt+") and set(text) & set("wax+") for text in texts)
