"""Following names, attributes and calls to the functions and classes that a script defines."""

import ast
import builtins
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable
from functools import cache

from oddsmith._scripts import syntax
from oddsmith._scripts.effects.heap import (
    CLASSES,
    DRAWS,
    ITEMS,
    Deed,
    Effects,
    Heap,
    Kind,
    Thing,
    Value,
    reach,
)
from oddsmith._scripts.effects.library import Arguments, call_library

_CONTEXT = 3
_UNSEEN = (ast.Pass(),)
"""The one context of all that special methods do. Keeping those calls apart costs too much."""
RETURNS = "[returns]"
STARS = "[stars]"
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")


class Calls(Heap, ABC):
    """The half of the walk that crosses from one function to another."""

    def __init__(self) -> None:
        super().__init__()
        self.disk = self.scope = Thing(Kind.SCOPE)
        self.game: Value = set()
        """Calls to these are the script's own trials, and what they change is not set-up."""
        self.drawing: dict[ast.AST, Value] = {}
        """Each call that may draw, with the script's functions that it calls directly."""
        self.walked: dict[Hashable, Effects] = {}
        self._locals = cache(syntax.local_names)
        self._globals = cache(lambda node: syntax.declared(syntax.body_of(node), ast.Global))

    @abstractmethod
    def run(self, function: syntax.Function) -> None:
        """Walk a function's body in the present scope."""

    def module(self) -> Thing:
        scope = self.scope
        while scope.parent is not None:
            scope = scope.parent
        return scope

    def does(self, what: str, node: ast.AST) -> None:
        self.effects.does(Deed(what, self.module().name, getattr(node, "lineno", 0)))
        if what == DRAWS:
            self.drawing.setdefault(node, set())

    def quoted(self) -> set[str]:
        """The words in the strings of the present file."""
        constants = (n for n in ast.walk(self.module().node) if isinstance(n, ast.Constant))
        return {word for node in constants for word in re.findall(r"\w+", str(node.value))}

    def home(self, name: str, *, storing: bool = False) -> Thing:
        """The scope that a name belongs to."""
        scope = self.scope
        while scope.parent is not None:
            if isinstance(scope.node, syntax.Function):
                if name in self._locals(scope.node):
                    return scope
                if name in self._globals(scope.node):
                    break
            elif scope.kind is Kind.CLASS:
                if scope is self.scope and (storing or name in scope.fields):
                    return scope
            elif name in syntax.bound(each.target for each in scope.node.generators):
                return scope
            scope = scope.parent
        return self.module()

    def variable(self, name: str, *, used: bool = True) -> Value:
        home = self.home(name)
        found = self.load(home, name, used=used)
        if home.parent is None:
            if not found and hasattr(builtins, name):
                return {self.library(name)}
            found |= self.load(home, ITEMS)  # What exec() or globals() may have put there.
            if name not in home.fields:
                found |= {self.library(f"{star.name}.{name}") for star in home.fields[STARS]}
        return self.touched(found)

    def touched(self, things: Value) -> Value:
        """Note the instances among `things`, since almost any use may call a special method."""
        self.effects.touched |= {
            thing for thing in things if thing.kind is not Kind.CLASS and thing.fields.get(CLASSES)
        }
        return things

    def with_special_methods(self, effects: Effects) -> Effects:
        """`effects`, and before them those of the special methods of all that they touch."""
        done: Value = set()
        with self.apart() as whole:
            whole.touched = set(effects.touched)
            while fresh := whole.touched - done:
                done |= fresh
                for method, selves in self._special_methods(fresh).items():
                    with self.maybe(again=True):
                        given = Arguments(method.node, [], {}, selves)
                        returned = self._enter(method, given, unseen=True)
                        if getattr(method.node, "name", "") == "__iter__":
                            returned |= self.items(returned)
                    for thing in selves:
                        self.put(thing, ITEMS, returned)
        whole.then(effects)
        whole.touched = set()
        return whole

    def _special_methods(self, things: Value) -> dict[Thing, Value]:
        """Each special method that these instances have, with those that have it."""
        found: dict[Thing, Value] = defaultdict(set)
        for thing in things:
            for cls in self._classes(thing):
                for name, methods in cls.fields.items():
                    if name.startswith("__") and name not in (*_CONSTRUCTORS, "__call__"):
                        for method in (it for it in methods if it.kind is Kind.FUNCTION):
                            found[method].add(thing)
        return found

    def attribute_names(self, thing: Thing) -> set[str]:
        owners = (thing, *self._classes(thing))
        return {name for owner in owners for name in owner.fields if name.isidentifier()}

    def attribute(self, things: Value, name: str, site: ast.AST, *, used: bool = True) -> Value:
        found: Value = set()
        for thing in things:
            if thing.kind is Kind.LIBRARY:
                found.add(self.library(f"{thing.name}.{name}"))
                continue
            own = self.load(thing, name, used=used)
            inherited = self._in_classes(thing, name)
            if name == "__dict__":
                own.add(thing)
            elif name == "__class__":
                own |= thing.fields[CLASSES]
            if thing.kind is Kind.CLASS:
                own, inherited = set(), inherited | own
            found |= own | self._bind(inherited, thing, site)
            if thing.kind is Kind.SCOPE or own or inherited:
                continue
            if thing.kind not in (Kind.CONTAINER, Kind.TUPLE, Kind.ITERATOR):
                held = self.load(thing, ITEMS, used=used)
                found |= {it for it in held if it.kind is not Kind.LIBRARY}
            bases = [base for base in self._classes(thing) if base.kind is not Kind.CLASS]
            if thing.kind is not Kind.INSTANCE or bases:
                found.add(self.part(thing, name))
        return self.touched(found)

    def inherited(self, site: ast.AST) -> Value:
        """What `super()` gives: here, the instance as one of its bases."""
        frame = self.scope
        if frame.parent is None or frame.parent.kind is not Kind.CLASS:
            return set()
        view = self.make(site, Kind.FOREIGN, "super()")
        self.put(view, CLASSES, frame.parent.fields[CLASSES])
        for name in syntax.parameters(frame.node.args)[:1]:
            self.put(view, "[self]", frame.fields[name])
            self.put(view, ITEMS, frame.fields[name])
        return {view}

    def _classes(self, thing: Thing) -> Value:
        found, waiting = set(), list(thing.fields.get(CLASSES, ()))
        while waiting:
            if (cls := waiting.pop()) not in found:
                found.add(cls)
                waiting += cls.fields.get(CLASSES, ())
        return found

    def _in_classes(self, thing: Thing, name: str) -> Value:
        found: Value = set()
        for cls in self._classes(thing):
            if cls.kind is Kind.CLASS:
                found |= self.load(cls, name)
        return {value for value in found if value.name != "dataclasses.field()"}

    def _bind(self, found: Value, owner: Thing, site: ast.AST) -> Value:
        bound = {thing for thing in found if thing.kind is not Kind.FUNCTION}
        selves = owner.fields.get("[self]") or {owner}
        for function in found - bound:
            marks = " ".join(map(ast.unparse, getattr(function.node, "decorator_list", ())))
            if "staticmethod" in marks or (owner.kind is Kind.CLASS and "classmethod" not in marks):
                bound.add(function)
            elif "property" in marks or ".setter" in marks:
                with self.maybe():
                    bound |= self._enter(function, Arguments(site, [selves], {}, set()))
            else:
                method = self.named((function, owner), Kind.METHOD, parent=function)
                classes = {owner} if owner.kind is Kind.CLASS else owner.fields[CLASSES]
                self.put(method, "[self]", classes if "classmethod" in marks else selves)
                bound.add(method)
        return bound

    def call(self, functions: Value, given: Arguments) -> Value:
        """Call whichever of `functions` is meant."""
        returned: Value = set()
        outcomes = []
        for function in list(functions):
            with self.apart() as effects:
                returned |= self._call(function, given)
            outcomes.append(effects)
            if effects.deed(DRAWS):
                self.drawing.setdefault(given.node, set()).add(function)
        for effects in outcomes:
            self.effects.then(effects, surely=len(outcomes) == 1)
        return self.touched(returned)

    def _call(self, function: Thing, given: Arguments) -> Value:
        match function.kind:
            case Kind.FUNCTION:
                returned = self._enter(function, given)
                for registered in list(function.fields.get(ITEMS, ())):  # By singledispatch.
                    if registered.kind is Kind.FUNCTION:
                        with self.maybe():
                            returned |= self._enter(registered, given)
                return returned
            case Kind.METHOD if function.parent:
                positional = [function.fields["[self]"], *given.positional]
                given = Arguments(given.node, positional, given.keywords, given.spread)
                return self._enter(function.parent, given)
            case Kind.CLASS:
                return {self._construct(function, given)}
            case Kind.FOREIGN if function.name == "functools.partial()":
                held = self.load(function, ITEMS) - {function}
                return self.call(held, Arguments(given.node, [], {}, held | given.all()))
            case Kind.INSTANCE:
                methods = self._bind(self._in_classes(function, "__call__"), function, given.node)
                return self.call(methods, given)
            case Kind.LIBRARY | Kind.FOREIGN | Kind.PART:
                return call_library(self, function, given)
        return set()

    def _construct(self, cls: Thing, given: Arguments) -> Thing:
        instance = self.make(cls if self.context == _UNSEEN else (given.node, cls), Kind.INSTANCE)
        self.put(instance, CLASSES, {cls})
        if not self._in_classes(instance, "__init__"):
            # A dataclass or a named tuple, whose fields are the annotated names.
            annotated = [line.target for line in cls.node.body if isinstance(line, ast.AnnAssign)]
            names = [] if cls.fields[CLASSES] else list(map(ast.unparse, annotated))
            for name, value in [*zip(names, given.positional), *given.keywords.items()]:
                self.put(instance, name, value)
            self.put(instance, ITEMS, given.spread.union(*given.positional[len(names) :]))
            for owner in self._classes(instance):
                for name, values in list(owner.fields.items()):
                    for default in [it for it in values if it.name == "dataclasses.field()"]:
                        made = self.hand_over(default.fields[ITEMS], default.node or given.node)
                        fresh = self.holding((given.node, default), Kind.CONTAINER, set())
                        self.put(instance, name, made | {fresh})
        for name in _CONSTRUCTORS:
            self.call(self._bind(self._in_classes(instance, name), instance, given.node), given)
        return instance

    def hand_over(self, things: Value, site: ast.AST) -> Value:
        """Give `things` to a library, which may read all of them and call any function given."""
        data: Value = set()
        for thing in reach(things, lambda place: place[0].kind is not Kind.FUNCTION):
            if thing.kind not in (Kind.FUNCTION, Kind.METHOD, Kind.FRAME, Kind.CLASS):
                data |= self.touched({thing})
                self.items([thing] if thing in things else [])
                for name in [*thing.fields, ITEMS]:
                    self.load(thing, name)
        self.items(thing for thing in things if thing.kind is Kind.SCOPE)
        callbacks = {
            thing
            for thing in things
            if thing.kind in (Kind.FUNCTION, Kind.METHOD) or thing.name == "functools.partial()"
        }
        for thing in things:
            # As in map(random.choice, hands). A generator, whose name ends in (), is only data.
            if thing.kind is Kind.LIBRARY and re.search(r"random\b.*\.[a-z]\w+$", thing.name):
                self.does(DRAWS, site)
        with self.maybe(again=True):
            return self.call(callbacks, Arguments(site, [], {}, data))

    def _enter(self, function: Thing, given: Arguments, *, unseen: bool = False) -> Value:
        """Call a script's function. An `unseen` call is one that no line of the script spells."""
        outer = self.scope, self.context
        unseen |= self.context == _UNSEEN
        deep = len(self.context) == _CONTEXT or unseen
        self.repeats += deep
        self.context = _UNSEEN if unseen else (*self.context, given.node)[-_CONTEXT:]
        frame = self.make(function, Kind.FRAME, node=function.node, parent=function.parent)
        self._pass(frame, function, given)
        if frame not in self.walked:
            self.scope = frame
            with self.apart() as self.walked[frame]:
                self.run(function.node)
        self.scope, self.context = outer
        self.repeats -= deep
        effects = self.walked[frame]
        if function in self.game:
            effects = self.with_special_methods(effects)
            effects = Effects(effects.reads, effects.uses, deeds=effects.deeds, plays=True)
        if ITEMS not in frame.fields:
            self.effects.then(effects)
            return set(frame.fields[RETURNS])
        generator = self.holding(given.node, Kind.ITERATOR, frame.fields[ITEMS])
        generator.pending = effects
        self.effects.then(effects, surely=False)
        return {generator}

    def _pass(self, frame: Thing, function: Thing, given: Arguments) -> None:
        signature: ast.arguments = function.node.args
        names = [arg.arg for arg in (*signature.posonlyargs, *signature.args)]
        passed = dict(zip(names, given.positional)) | given.keywords
        for name in syntax.parameters(signature):
            value = passed.pop(name, None)
            if value is None:
                value = given.spread | self.load(function, f"[default {name}]")
            self.put(frame, name, value)
        for rest in (signature.vararg, signature.kwarg):
            if rest:
                extra = given.spread.union(*given.positional[len(names) :], *passed.values())
                self.put(frame, rest.arg, {self.holding(rest, Kind.CONTAINER, extra)})
