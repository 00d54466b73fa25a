"""Calls: of the user's functions, of what the library stands in for, and of the runtime."""

import functools
import inspect
import operator
import types
from collections.abc import Callable, Hashable, Mapping, Sequence

from oddsmith._host.user_code import UserCode
from oddsmith._ir.builder import Namespace
from oddsmith._ir.instructions import NONE, Const, apply
from oddsmith._native import layout
from oddsmith._native.compiler.code import Code
from oddsmith._native.compiler.control import is_own
from oddsmith._native.compiler.emitter import Options
from oddsmith._native.compiler.objects import Objects
from oddsmith._native.compiler.values import (
    LOST,
    UNKNOWN,
    Cell,
    Static,
    Unreachable,
    Unsupported,
    Virtual,
    Word,
    is_plain_enum,
    known,
)
from oddsmith._native.layout import ANY, BOUND, CLOSURE, LABEL, METHOD, POINTER, TUPLE, Array
from oddsmith._native.library import builtins, items, iterators, methods, numpy_draws, registry  # noqa: F401
from oddsmith._native.runtime.intrinsics import COMPILED
from oddsmith._native.runtime.pure import BINARY
from oddsmith._rules.symbols import symbols

Keywords = Mapping[str, Static]

_DEEPEST_RECURSION = 150
"""Far enough below Python's limit that it could not have raised."""
_MOST_VERSIONS = 40
_STARS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_NAMED = (types.FunctionType, types.BuiltinFunctionType, types.MethodDescriptorType, type)


class Calls(Objects):
    def __init__(self, user_code: UserCode, options: Options) -> None:
        super().__init__(user_code, options)
        self.intrinsics: dict[object, Callable[..., Static]] = {}
        self.functions: list[Code] = []
        self._recursive: dict[Hashable, str] = {}
        self._waiting: list[Callable[[], None]] = []

    def call(self, callee: Static, arguments: Sequence[Static], keywords: Keywords) -> Static:
        if isinstance(callee, Const):
            return self._call_constant(callee.value, arguments, keywords)
        kind, cls = self.kind_of(callee), self.class_of(callee)
        if isinstance(callee, Virtual):
            if kind == BOUND:
                return self.call(callee.parts[0], [*callee.parts[1:], *arguments], keywords)
            if kind == METHOD:
                name = str(known(callee.parts[1]))
                return self._call_method(callee.parts[0], name, arguments, keywords)
            if kind == CLOSURE:
                return self._call_closure(callee, arguments, keywords)
        if cls:
            return self.call(self.instance_attribute(callee, cls, "__call__"), arguments, keywords)
        candidates = [
            atom
            for atom in self.constants.atoms
            if isinstance(atom, types.FunctionType)
            and self.user_code.owns(atom.__code__.co_filename)
        ]
        return self._among(
            callee, candidates, lambda one: self.call(one, arguments, keywords), None
        )

    def _among(
        self,
        value: Static,
        atoms: Sequence[object],
        found: Callable[[Static], Static],
        otherwise: Callable[[], Static] | None,
    ) -> Static:
        """Test which of some atoms a value is."""
        if atoms and self.kind_of(value) in (ANY, layout.MIXED, LABEL):
            matches = self.emit("eq", self.box(value), self.constants.word(atoms[0]))
            return self.either(
                matches,
                lambda: found(Const(atoms[0])),
                lambda: self._among(value, atoms[1:], found, otherwise),
            )
        if otherwise is None:
            raise Unsupported("a call of a function that is not known until then")
        return otherwise()

    def _call_method(
        self, owner: Static, name: str, arguments: Sequence[Static], keywords: Keywords
    ) -> Static:
        def of(instance: Static, cls: type | None = None) -> Static:
            return self.call(self.attribute(instance, name), arguments, keywords)

        def built_in() -> Static:
            kind = self.kind_of(owner)
            if name in registry.METHODS and (
                kind not in (LABEL, layout.FOREIGN) or name in ("join", "split")
            ):
                return self.call(Const(registry.METHODS[name]), [owner, *arguments], keywords)
            if kind < 0 and name in self.classes.slots:
                return self.call(self.plain_attribute(owner, name), arguments, keywords)
            if keywords or not hasattr(str, name) or name.startswith("_"):
                raise Unsupported(f"the method {name}")
            return self.python(Const(getattr(str, name)), owner, *arguments)

        if self.kind_of(owner) >= 0 and (self.kind_of(owner) != LABEL or isinstance(owner, Const)):
            return built_in()
        sources = [each for each in self.constants.atoms if registry.offers(each, name)]
        return self.dispatch(owner, name, of, lambda: self._among(owner, sources, of, built_in))

    def _call_constant(
        self, callee: object, arguments: Sequence[Static], keywords: Keywords
    ) -> Static:
        if isinstance(callee, _NAMED):
            if (special := self.intrinsics.get(callee)) and not keywords:
                if callee in (*BINARY, operator.contains) and len(arguments) != 2:
                    raise Unsupported("a call with the wrong arguments")
                return special(*arguments)
            if callee is len and len(arguments) == 1 and not keywords:
                return self.length(arguments[0])
            if callee is dict and keywords:
                made = self.call(Const(dict), arguments, {})
                for name, value in keywords.items():
                    self.set_item(made, Const(name), value)
                return made
            if callee in registry.PURE and not keywords:
                return self.python(Const(callee), *arguments)
        if stand_in := registry.stand_in_for(callee):
            self.has_defaults |= stand_in in registry.MAKES_DEFAULTS
            callee = stand_in
        if type(callee) is types.FunctionType:
            return self._call_function(callee, arguments, keywords)
        if type(callee) is types.MethodType and not registry.is_generator(callee.__self__):
            return self.call(Const(callee.__func__), [Const(callee.__self__), *arguments], keywords)
        if type(callee) is functools.partial:
            given = {name: self.constant(value) for name, value in callee.keywords.items()}
            first = map(self.constant, callee.args)
            return self.call(Const(callee.func), [*first, *arguments], {**given, **keywords})
        if isinstance(callee, type):
            return self._call_class(callee, arguments, keywords)
        if type(callee) is types.BuiltinMethodType and type(callee.__self__) in (dict, list, str):
            return self._call_method(Const(callee.__self__), callee.__name__, arguments, keywords)
        if self.user_code.owns_class(type(callee)):
            return self.call(self.attribute(Const(callee), "__call__"), arguments, keywords)
        raise Unsupported(getattr(callee, "__name__", type(callee).__name__) + "()")

    def _call_class(self, cls: type, arguments: Sequence[Static], keywords: Keywords) -> Static:
        if issubclass(cls, Array):
            return Word(POINTER, self.raw(arguments[0]), cls)
        if is_plain_enum(cls) and len(arguments) == 1 and not keywords:
            return self.python(Const(cls), *arguments)
        if issubclass(cls, BaseException):
            raise Unsupported("an exception")
        return self.construct(cls, arguments, keywords)

    def _call_function(
        self, function: types.FunctionType, arguments: Sequence[Static], keywords: Keywords
    ) -> Static:
        code = function.__code__
        trusted = function in registry.BORROWED or is_own(function.__globals__)
        if not trusted and not self.user_code.owns(code.co_filename):
            raise Unsupported(f"{function.__name__}()")
        defaults = list(map(self.constant, function.__defaults__ or ()))
        named = {name: self.constant(v) for name, v in (function.__kwdefaults__ or {}).items()}
        values = _bound(code, defaults, named, arguments, keywords)
        self.effects += function in registry.CHANGING
        if function in COMPILED:
            return self.call_compiled(function, values)
        cells = list(map(Const, function.__closure__ or ()))
        if not trusted and any(frame.code is code for frame in self.frames):
            return self._call_recursively(function, values, cells)
        return self._enter(code, function.__globals__, [*values, *cells])

    def call_compiled(self, function: types.FunctionType, values: Sequence[Static]) -> Static:
        *parameters, returns = function.__annotations__.values()
        words = list(map(self.as_declared, parameters, values))
        symbol = COMPILED[function]
        result = self.declared(returns, lambda k: self.emit("call", *words, kind=k, symbol=symbol))
        return NONE if returns is None else result

    def _call_closure(
        self, closure: Virtual, arguments: Sequence[Static], named: Keywords
    ) -> Static:
        code, namespace, defaults, *cells = closure.parts
        compiled, names = known(code), known(namespace)
        if not isinstance(compiled, types.CodeType) or not isinstance(names, dict):
            raise Unsupported("a variable that holds different functions by turns")
        if any(frame.code is compiled and frame.is_users for frame in self.frames):
            raise Unsupported("a nested function that calls itself")
        given = () if known(defaults) is None else self.items_of(defaults)
        return self._enter(
            compiled, names, [*_bound(compiled, given, {}, arguments, named), *cells]
        )

    def _enter(
        self, code: types.CodeType, namespace: Namespace, values: Sequence[Static]
    ) -> Static:
        if not code.co_flags & inspect.CO_GENERATOR:
            if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
                raise Unsupported("async")
            return self.inline(code, namespace, values)
        if not self.frames:
            raise Unsupported("yield")
        unused = Cell(self.new_path(code), "")
        self.cells[unused] = Const(True)
        return Virtual(layout.GENERATOR, (Const(code), Const(namespace), Const(unused), *values))

    def drain(self, generator: Static, consume: Static) -> Static:
        """Inline a generator's body, with `consume` at each `yield`. It can be used only once."""
        assert isinstance(generator, Virtual)
        code, namespace, unused = map(known, generator.parts[:3])
        if not isinstance(unused, Cell) or known(self.cells.get(unused, LOST)) is not True:
            raise Unsupported("a generator that is resumed")
        assert isinstance(code, types.CodeType) and isinstance(namespace, dict)
        self.cells[unused] = Const(False)
        self.inline(code, namespace, generator.parts[3:], lambda x: self.call(consume, [x], {}))
        return NONE

    def items_of(self, value: Static) -> Sequence[Static]:
        """The items of a tuple whose length is known."""
        if isinstance(value, Virtual) and value.kind == TUPLE:
            return value.parts
        if isinstance(value, Const) and type(value.value) in (tuple, list):
            return list(map(self.constant, value.value))  # type: ignore[call-overload]
        raise Unsupported("`*` on a sequence of unknown length")

    def _call_recursively(
        self, function: types.FunctionType, values: Sequence[Static], cells: Sequence[Static]
    ) -> Static:
        """Call a real function, which is compiled later for the code among its arguments."""
        fixed = [x if _is_code(known(x)) else None for x in values]
        key = function, *(id(known(each)) if each else None for each in fixed)
        if key not in self._recursive:
            if len(self._recursive) > _MOST_VERSIONS:
                raise Unsupported("recursion in very many ways")
            self._recursive[key] = symbol = f"recursive{len(self._recursive)}"
            self._waiting.append(lambda: self._define_recursive(symbol, function, fixed, cells))
        words = [self.box(value) for value, constant in zip(values, fixed) if constant is None]
        depth = self.read("depth")
        self.effect(
            "guard", self.emit("slt", depth, _DEEPEST_RECURSION // max(len(self.frames), 1))
        )
        self.write("depth", self.emit("add", depth, 1))
        self.use(items.tick)
        self.effects += 1
        result = self.emit("call", *words, kind=ANY, symbol=self._recursive[key])
        self.write("depth", depth)
        return Word(ANY, result)

    def _define_recursive(
        self,
        symbol: str,
        function: types.FunctionType,
        fixed: Sequence[Static | None],
        cells: Sequence[Static],
    ) -> None:
        code = Code(symbol)
        values = [each or self._parameter(code, layout.Value) for each in fixed]
        namespace = function.__globals__
        self.define(code, lambda: self._enter(function.__code__, namespace, [*values, *cells]))

    def define_compiled(self, function: types.FunctionType) -> None:
        """Compile a function of the runtime, whose annotations are its signature."""
        *parameters, returns = function.__annotations__.values()
        code = Code(COMPILED[function])
        values = [self._parameter(code, each) for each in parameters]
        body = function.__code__, function.__globals__, values
        self.define(code, lambda: self.inline(*body), returns or layout.Value)

    def _parameter(self, code: Code, annotation: object) -> Static:
        word = self.declared(annotation, code.new_slot)
        code.parameters.append(code.slots[-1])
        return word

    def define(
        self, code: Code, body: Callable[[], Static], returns: object = layout.Value
    ) -> None:
        self.begin_function(code)
        self.functions.append(code)
        try:
            self.end("return", self.as_declared(returns, body()))
        except Unsupported as problem:
            self.trap(str(problem))
        except Unreachable:
            pass

    def define_waiting(self) -> None:
        while self._waiting:
            self._waiting.pop()()

    def spread_call(self, callee: Static, arguments: Static, *groups: Static) -> Static:
        if groups:
            raise Unsupported("a call with `*` and keywords")
        whole = iterators.SPREAD.get(id(known(callee)))
        if whole and not isinstance(arguments, Const) and self.kind_of(arguments) != TUPLE:
            return self.use(whole, arguments)
        return self.call(callee, self.items_of(arguments), {})

    def special_functions(self) -> dict[object, Callable[..., Static]]:
        """The functions that the IR itself calls, or that need the compiler's own knowledge."""
        return {
            **{each: functools.partial(self.binary, each) for each in BINARY},
            apply: self.spread_call,
            operator.contains: self.contains,
            super: self._super,
            symbols: self._symbols,
        }

    def _super(self, *arguments: Static) -> Static:
        cls = self.class_of(arguments[1]) if len(arguments) == 2 else None
        if cls is None or known(arguments[0]) not in cls.__mro__:
            raise Unsupported("super()")
        return Virtual(layout.SUPER, arguments, cls)

    def _symbols(self, *arguments: Static) -> Static:
        pool = self.evaluated(symbols, arguments)
        if pool is UNKNOWN:
            raise Unsupported("a pool of symbols whose size is not constant")
        return self.constant(pool)


def _is_code(value: object) -> bool:
    return value is not UNKNOWN and (callable(value) or registry.is_generator(value))


def _bound(
    code: types.CodeType,
    defaults: Sequence[Static],
    named_defaults: Keywords,
    arguments: Sequence[Static],
    keywords: Keywords,
) -> list[Static]:
    """The values of a function's parameters, in the order of its variables."""
    count = code.co_argcount
    if len(arguments) == count and not (
        keywords or code.co_kwonlyargcount or code.co_flags & _STARS
    ):
        return list(arguments)
    problem = Unsupported(f"these arguments of {code.co_name}()")
    names = code.co_varnames[: count + code.co_kwonlyargcount]
    starred = bool(code.co_flags & inspect.CO_VARARGS)
    if code.co_flags & inspect.CO_VARKEYWORDS or (len(arguments) > count and not starred):
        raise problem
    given = dict(zip(names[:count], arguments))
    if not keywords.keys() <= set(names[code.co_posonlyargcount :]) - given.keys():
        raise problem
    fallback = dict(zip(names[count - len(defaults) : count], defaults))
    found = {**fallback, **named_defaults, **given, **keywords}
    if len(found) < len(names):
        raise problem
    return [found[name] for name in names] + [Virtual(TUPLE, tuple(arguments[count:]))] * starred
