"""Reading and writing places during one analysis, and the record of having done so."""

import ast
import io
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from oddsmith._scripts.effects.objects import CLASS, ITEMS, ORDER, Kind, Node, Place, Values, World

CALLABLE = (Kind.FUNCTION, Kind.METHOD, Kind.CLASS, Kind.LIBRARY)


@dataclass
class Effect:
    """What a piece of code may do."""

    loads: set[Place] = field(default_factory=set)
    reads: set[Place] = field(default_factory=set)
    """Those of `loads` whose earlier contents it may see."""
    uses: set[Place] = field(default_factory=set)
    """Those of `reads` that it does more with than add to or print."""
    changes: set[Place] = field(default_factory=set)
    resets: set[Place] = field(default_factory=set)
    """Those of `changes` that it may overwrite."""
    blurs: set[Place] = field(default_factory=set)
    """Those of `changes` that it may overwrite in part, or as one of several."""
    doubts: set[tuple[Place, ast.AST | None]] = field(default_factory=set)
    """What it hands to an unknown library, and in which function."""
    deeds: dict[str, tuple[str, int]] = field(default_factory=dict)
    """Its dealings with the outside, each with a file and a line."""
    functions: set[ast.AST] = field(default_factory=set)
    settled: set[Place | str] = field(default_factory=set)
    """The overwritings and deeds that are certain, if it runs to its end."""

    def include(self, other: "Effect", settled: Iterable[Place | str] = ()) -> None:
        """Add what other code does, after the places `settled` have been overwritten."""
        self.loads |= other.loads
        self.reads |= other.reads.difference(settled)
        self.uses |= other.uses.difference(settled)
        self.changes |= other.changes
        self.resets |= other.resets
        self.blurs |= other.blurs
        self.doubts |= other.doubts
        self.functions |= other.functions
        self.deeds = other.deeds | self.deeds

    def without(self, nodes: Values) -> "Effect":
        kept = replace(self, doubts={it for it in self.doubts if it[0][0] not in nodes})
        for name in ("loads", "reads", "uses", "changes", "resets", "blurs", "settled"):
            setattr(kept, name, {it for it in getattr(self, name) if it[0] not in nodes})
        return kept

    @property
    def possible_changes(self) -> set[Place]:
        return self.changes | {place for place, _ in self.doubts}


class Heap:
    """What the code under analysis may store, over what the world held before.

    Stores only add, so repeating an analysis until `growth` stands still reaches a fixed point.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        self.effect = Effect()
        """Every access is recorded here."""
        self.settled: set[Place | str] = set()
        """What the function being walked has surely overwritten or done by now."""
        self.using = True
        self.growth = 0
        self.lazy: dict[Node, Effect] = {}
        """What advancing an iterator does."""
        self.stored: dict[Node, dict[str, Values]] = defaultdict(dict)
        self._before: dict[Place, Values] = {}
        self._fields: dict[Node, set[str]] = {}
        self._made: dict[Hashable, Node] = {}

    def node(self, key: Hashable, kind: Kind, name: str = "") -> Node:
        if (key, kind, name) not in self._made:
            self._made[key, kind, name] = Node(kind, name)
        return self._made[key, kind, name]

    def put(self, node: Node, name: str, values: Values) -> None:
        fields = self.stored[node]
        if name not in fields or not values <= fields[name]:
            fields[name] = values.union(fields.get(name, ()))
            self.growth += 1

    def peek(self, node: Node, name: str) -> Values:
        if (node, name) not in self._before:
            self._before[node, name] = self.world.contents(node, name)
        earlier = () if (node, name) in self.settled else self._before[node, name]
        return self.stored[node].get(name, set()).union(earlier)

    def fields(self, node: Node) -> set[str]:
        if node not in self._fields:
            self._fields[node] = self.world.fields(node)
        return self._fields[node].union(self.stored[node])

    def load(self, node: Node, name: str) -> Values:
        if node.kind is Kind.LIBRARY:
            return set()
        self.effect.loads.add(place := (node, name))
        if place not in self.settled:
            self.effect.reads.add(place)
            if self.using:
                self.effect.uses.add(place)
        return self.peek(node, name)

    def change(self, nodes: Values, name: str, values: Values | None = None) -> None:
        views = {node for node in nodes if node.kind in (Kind.ARRAY, Kind.OPAQUE)}
        real = {node for node in views if node.value is not None}
        behind = {node for node in self.within(real) if node.kind not in CALLABLE}
        for node in nodes | behind:
            if node.kind is not Kind.LIBRARY:
                self.effect.changes.add((node, name))
                self.put(node, name, values or set())

    def overwrite(self, nodes: Values, name: str, values: Values | None = None) -> None:
        self.change(nodes, name, values)
        (self.effect.resets if len(nodes) == 1 else self.effect.blurs).update(
            (node, name) for node in nodes
        )
        for node in nodes if len(nodes) == 1 else ():
            if (node.value is not None and not node.peers) or node.kind is Kind.SCOPE:
                self.settled.add((node, name))

    def items(self, nodes: Values) -> Values:
        """What indexing or iterating may give. This advances an iterator."""
        found: Values = set()
        for node in nodes:
            self.load(node, ORDER)
            held = self.load(node, ITEMS)
            if node.kind is Kind.SCOPE:
                for name in self.world.words & self.fields(node):
                    held |= self.load(node, name)
            elif node.kind in (Kind.ARRAY, Kind.OPAQUE):
                held |= self._behind(node)
            found |= set() if node.gives_numbers(1) else held
        return found

    def _behind(self, view: Node) -> Values:
        found = {view} if view.value is None else self.within({view})
        for node in found:
            self.load(node, ORDER)
            if isinstance(node.value, Iterator | io.IOBase) or node in self.lazy:
                self.effect.changes.add((node, ITEMS))
        if view in self.lazy:
            self.effect.include(self.lazy[view], self.settled)
        return found

    def within(self, nodes: Values, *, code: bool = False) -> Values:
        """Read `nodes` and all that they hold: with `code`, inside functions and classes too."""
        seen: Values = set()
        waiting = list(nodes)
        while waiting:
            if (node := waiting.pop()) not in seen:
                seen.add(node)
                if node.kind is not Kind.SCOPE and (code or node.kind not in CALLABLE):
                    for name in self.fields(node) | ({CLASS} if code else set()):
                        waiting += self.load(node, name)
        return seen

    def ancestry(self, node: Node) -> list[Node]:
        """The user's classes in which an attribute of `node` is looked up, nearest first."""
        found = [node]
        for each in found:
            found += [it for it in self.load(each, CLASS) - {*found} if it.kind is Kind.CLASS]
        return found[node.kind is not Kind.CLASS :]

    def outside(self, effect: Effect) -> Effect:
        """An effect on what existed before: less new objects, and those it had cut loose."""
        held = set().union(*self._before.values()) - {*self.world.modules.values()}
        hidden = held | {*self._made.values()}
        while found := hidden.intersection(
            node for place in effect.reads if place[0] not in hidden
            for node in self._before.get(place, ())
        ):  # fmt: skip
            hidden -= found
        return effect.without(hidden)

    def assume(self) -> None:
        """Let later analyses start from what the code would have stored, had it been run."""
        for node, fields in self.stored.items():
            for name, values in fields.items():
                self.world.assumed[node].setdefault(name, set()).update(values)

    @contextmanager
    def recording(self) -> Iterator[Effect]:
        """Gather the effect of what is walked in the block, besides adding it to the rest."""
        outer, self.effect = self.effect, Effect()
        yield self.effect
        outer.include(self.effect)
        self.effect = outer

    @contextmanager
    def maybe(self) -> Iterator[set[Place | str]]:
        """Walk code that may not run. This yields what is settled at its end."""
        outer, self.settled = self.settled, set(self.settled)
        yield self.settled
        self.settled = outer

    @contextmanager
    def used(self, using: bool) -> Iterator[None]:
        outer, self.using = self.using, using
        yield
        self.using = outer
