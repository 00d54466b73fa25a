"""Attributes, items and instances."""

import collections
import ctypes
import dataclasses
import enum
import inspect
import operator
import types
from collections.abc import Callable, Mapping, Sequence, Sized
from functools import partial

from oddsmith._ir.instructions import Const
from oddsmith._native import layout
from oddsmith._native.compiler.classes import MISSING, generated_from, is_data, is_generated, member
from oddsmith._native.compiler.code import Operand
from oddsmith._native.compiler.constants import CONTAINERS
from oddsmith._native.compiler.operators import Operators
from oddsmith._native.compiler.values import (
    UNKNOWN,
    Static,
    Unsupported,
    Virtual,
    Word,
    is_atomic,
    known,
)
from oddsmith._native.layout import ANY, BOUND, FLOAT, INT, METHOD, POINTER, TUPLE, Array, Struct
from oddsmith._native.library import builtins, items
from oddsmith._native.library.registry import METHODS, Source, is_generator
from oddsmith._native.runtime import heap, operators

_TUPLE_FIELD = type(vars(collections.namedtuple("_", "field"))["field"])


class Objects(Operators):
    def declared(self, annotation: object, operand: Callable[[int], Operand]) -> Word:
        """A raw word as the runtime's annotation for it says. `operand` is given its kind."""
        if isinstance(annotation, type) and issubclass(annotation, Array | Struct):
            return Word(POINTER, operand(POINTER), annotation)
        kinds: dict[object, int] = {int: INT, bool: layout.BOOL, float: FLOAT}
        kind = kinds.get(annotation, ANY)
        return Word(kind, operand(kind))

    def as_declared(self, annotation: object, value: Static) -> Operand:
        if annotation is bool:
            return self.raw(self.truth(value))
        if annotation is float:
            return self.real(value)
        is_raw = annotation is not layout.Value
        return self.raw(self.whole(value)) if is_raw else self.box(value)

    def attribute(self, owner: Static, name: str, called: bool = False) -> Static:
        """`called` says that the result is called at once, and so is probably a method."""
        if isinstance(owner, Const):
            return self._constant_attribute(owner.value, name)
        kind, cls = self.kind_of(owner), self.class_of(owner)
        if kind == layout.SUPER:
            assert isinstance(owner, Virtual)
            after, instance = known(owner.parts[0]), owner.parts[1]
            assert cls and isinstance(after, type)
            return self._bound(member(cls, name, after), instance, cls, name)
        if kind == POINTER and cls and issubclass(cls, Struct):
            return self._record_field(owner, cls, name)
        if cls:
            return self.instance_attribute(owner, cls, name)
        if kind >= 0 and kind not in (layout.LABEL, layout.FOREIGN) and name in METHODS:
            return Virtual(METHOD, (owner, Const(name)))
        if called or (name in METHODS and name not in self.classes.slots):
            return Virtual(METHOD, (owner, Const(name)))
        return self.dispatch(
            owner,
            name,
            lambda instance, cls: self.instance_attribute(instance, cls, name),
            lambda: self.plain_attribute(owner, name),
        )

    def plain_attribute(self, owner: Static, name: str) -> Static:
        return self.use(items.attribute, owner, Const(self.classes.slot(name)), Const(name))

    def dispatch(
        self,
        owner: Static,
        name: str,
        special: Callable[[Static, type], Static],
        otherwise: Callable[[], Static],
    ) -> Static:
        """Test for each class in which `name` is not plain data. A later class finds no slot."""
        found = {cls: member(cls, name) for cls in self.classes.known}
        classes = [cls for cls, each in found.items() if each is not MISSING and not is_data(each)]
        if not classes or self.kind_of(owner) in range(layout.HEAP):
            return otherwise()
        word = self.box(owner)

        def first_of(classes: Sequence[type]) -> Static:
            if not classes:
                return otherwise()
            cls, form = classes[0], self.classes[classes[0]]
            matches = self.use(
                items.has_form, Word(ANY, word), Const(form.kind), Const(form.number)
            )
            instance = Word(form.kind, word, cls)
            return self.either(
                self.raw(matches), lambda: special(instance, cls), lambda: first_of(classes[1:])
            )

        return first_of(classes)

    def truth(self, value: Static) -> Static:
        plain = partial(super().truth, value)
        if self.kind_of(value) >= 0 or not self.classes.known:
            return plain()

        def own(instance: Static, cls: type) -> Static:
            return self.truth(instance)

        return self.dispatch(
            value, "__bool__", own, lambda: self.dispatch(value, "__len__", own, plain)
        )

    def length(self, value: Static) -> Static:
        if isinstance(value, Virtual) and value.kind == TUPLE:
            return Const(len(value.parts))
        if isinstance(constant := known(value), Sized) and type(constant) in (str, *CONTAINERS):
            return Const(len(constant))
        plain = partial(self.use, builtins.size, value)
        if self.kind_of(value) >= 0:
            return plain()
        return self.dispatch(value, "__len__", lambda instance, _: self.length(instance), plain)

    def instance_attribute(self, owner: Static, cls: type, name: str) -> Static:
        found = member(cls, name)
        if issubclass(cls, tuple) and type(found) is _TUPLE_FIELD:
            return self.item(owner, Const(cls._fields.index(name)))  # type: ignore[attr-defined]
        if found is not MISSING and not is_data(found):
            return self._bound(found, owner, cls, name)
        if issubclass(cls, tuple):
            raise Unsupported(f"{cls.__name__}.{name}")
        return self.use(operators.field, owner, Const(self.classes.slot(name)))

    def _bound(self, found: object, owner: Static | None, cls: type, name: str) -> Static:
        """What a descriptor gives for an instance, or for the class itself."""
        if type(found) is staticmethod:
            return Const(found.__func__)
        if type(found) is classmethod:
            return Virtual(BOUND, (Const(found.__func__), Const(cls)))
        if type(found) is types.FunctionType:
            return Const(found) if owner is None else Virtual(BOUND, (Const(found), owner))
        if owner is not None:
            if type(found) is property and found.fget:
                return self.call(Const(found.fget), [owner], {})
            if found is vars(object)["__init__"]:
                return Const(items.do_nothing)
            if issubclass(cls, tuple) and name in METHODS:
                return Virtual(METHOD, (Word(TUPLE, self.box(owner)), Const(name)))
        raise Unsupported(f"{cls.__name__}.{name}")

    def _constant_attribute(self, owner: object, name: str) -> Static:
        cls = type(owner)
        if cls is types.ModuleType or is_generator(owner):
            found = owner.draw(name) if isinstance(owner, Source) else getattr(owner, name, None)
            if found is None and getattr(owner, name, MISSING) is MISSING:
                raise Unsupported(f"the missing attribute {name}")
            return self.constant(found)
        if isinstance(owner, type):
            return self._class_attribute(owner, name)
        if cls in CONTAINERS or is_atomic(owner):
            if callable(getattr(cls, name, None)):
                return Virtual(METHOD, (Const(owner), Const(name)))
            return self.python(Const(items.public_attribute), Const(owner), Const(name))
        self.constants.word(owner)
        found = member(cls, name)
        if (found is MISSING or is_data(found)) and hasattr(owner, name):
            return self.constant(getattr(owner, name))
        return self.instance_attribute(Const(owner), cls, name)

    def _class_attribute(self, cls: type, name: str) -> Static:
        if issubclass(cls, enum.Enum) and name in cls.__members__:
            return Const(cls[name])
        if cls is dict and name == "fromkeys":
            return Virtual(BOUND, (Const(METHODS[name]), Const(cls)))
        if cls in CONTAINERS or cls is str:
            return Const(getattr(cls, name, None))
        self.classes[cls]
        found = member(cls, name)
        if found is not MISSING and not hasattr(type(found), "__get__"):
            return self.constant(found)
        return self._bound(found, None, cls, name)

    def _record_field(self, owner: Static, cls: type[Struct], name: str) -> Static:
        annotation, offset = cls.__annotations__[name], getattr(cls, name).offset
        if isinstance(annotation, type) and issubclass(annotation, ctypes.Structure):
            return Word(POINTER, self.emit("add", self.raw(owner), offset), annotation)
        return self.declared(
            annotation,
            lambda kind: self.emit(f"load_{cls.region}", self.raw(owner), offset // 8, kind=kind),
        )

    def set_attribute(self, owner: Static, name: str, value: Static) -> None:
        kind, cls = self.kind_of(owner), self.class_of(owner)
        if kind == POINTER and cls and issubclass(cls, Struct):
            word = self.as_declared(cls.__annotations__[name], value)
            return self.effect(
                f"store_{cls.region}", self.raw(owner), getattr(cls, name).offset // 8, word
            )
        if isinstance(owner, Const):
            raise Unsupported("an object that outlives a play, which it changes")
        found = member(cls, name) if cls else MISSING
        if type(found) is property and found.fset:
            self.call(Const(found.fset), [owner, value], {})
        else:
            self.classes.assigned.add((cls, name))
            self.use(operators.set_field, owner, Const(self.classes.slot(name)), value)

    def item(self, container: Static, key: Static) -> Static:
        kind, cls, place = self.kind_of(container), self.class_of(container), known(key)
        if kind == POINTER and cls and issubclass(cls, Array):
            load, index = f"load_{cls.item}", self.raw(self.whole(key))
            return self.declared(
                _item_of(cls), lambda kind: self.emit(load, self.raw(container), index, kind=kind)
            )
        if cls and not issubclass(cls, tuple):
            return self.call(self.instance_attribute(container, cls, "__getitem__"), [key], {})
        if isinstance(container, Virtual) and kind == TUPLE and type(place) in (int, slice):
            try:
                found = container.parts[place]  # type: ignore[call-overload]
            except (IndexError, TypeError, ValueError):
                raise Unsupported("a bad index") from None
            return Virtual(TUPLE, found) if type(place) is slice else found
        if (found := _constant_item(known(container), place)) is not UNKNOWN:
            return self.constant(found)
        self.effects += kind == layout.DEFAULT or (kind < 0 and self.has_defaults)
        plain = partial(self.use, items.get_item, container, key)
        if kind >= 0:
            return plain()
        return self.dispatch(container, "__getitem__", lambda x, _: self.item(x, key), plain)

    has_defaults = False
    """Whether a defaultdict has been made, so that reading an item may change something."""

    def set_item(self, container: Static, key: Static, value: Static) -> None:
        cls = self.class_of(container)
        if cls and issubclass(cls, Array):
            word, index = self.as_declared(_item_of(cls), value), self.raw(self.whole(key))
            self.effect(f"store_{cls.item}", self.raw(container), index, word)
        elif isinstance(container, Const):
            raise Unsupported("a container that outlives a play, which it changes")
        else:
            self.use(items.put_item, container, key, value)

    def construct(
        self, cls: type, arguments: Sequence[Static], keywords: Mapping[str, Static]
    ) -> Static:
        layout_of = self.classes[cls]
        if layout_of.kind == TUPLE:
            given = _bind(member(cls, "__new__").__func__, arguments, keywords)  # type: ignore[attr-defined]
            defaults = cls._field_defaults  # type: ignore[attr-defined]
            parts = (given.get(n) or self.constant(defaults[n]) for n in cls._fields)  # type: ignore[attr-defined]
            return Virtual(TUPLE, tuple(parts), cls)
        word = self.box(self.use(operators.new_object, Const(layout_of.form)))
        made, start = Word(layout_of.kind, word, cls), member(cls, "__init__")
        for name, value in self.classes.defaults(cls).items():
            self._initialise(made, name, self.constant(value))
        if is_generated(start):
            self._initialise_fields(made, cls, _bind(start, arguments, keywords))
        elif start is not vars(object)["__init__"] or arguments or keywords:
            returned = self.call(Const(start), [made, *arguments], keywords)
            if known(returned) is not None:
                raise Unsupported("an __init__ that returns a value")
        return made

    def _initialise(self, made: Word, name: str, value: Static) -> None:
        self.classes.assigned.add((made.cls, name))
        self.use(heap.store, made, Const(self.classes.slot(name)), value)

    def _initialise_fields(self, made: Word, cls: type, given: dict[str, Static]) -> None:
        """What the `__init__` that `dataclass` wrote would do."""
        for field in generated_from(cls, "__init__"):
            if field.name in given:
                self._initialise(made, field.name, given.pop(field.name))
            elif field.default_factory is not dataclasses.MISSING:
                self._initialise(made, field.name, self.call(Const(field.default_factory), [], {}))
            elif field.default is not dataclasses.MISSING and (
                field.init or not cls.__dictoffset__
            ):
                self._initialise(made, field.name, self.constant(field.default))
        start = member(cls, "__init__")
        assert isinstance(start, types.FunctionType)
        names = {field.name for field in generated_from(cls, "__init__")}
        if not names.issuperset(list(inspect.signature(start).parameters)[1:]):
            raise Unsupported("an InitVar")
        if "__post_init__" in start.__code__.co_names:
            self.call(self.instance_attribute(made, cls, "__post_init__"), [], {})


def _bind(
    method: object, arguments: Sequence[Static], keywords: Mapping[str, Static]
) -> dict[str, Static]:
    """The arguments of a generated method, by name."""
    assert callable(method)
    try:
        bound = inspect.signature(method).bind(None, *arguments, **keywords)
    except TypeError:
        raise Unsupported("a call with the wrong arguments") from None
    return dict(list(bound.arguments.items())[1:])


def _item_of(array: type) -> object:
    return {layout.Floats: float, layout.Values: layout.Value}.get(array, int)


def _constant_item(container: object, key: object) -> object:
    if isinstance(container, type) and container in CONTAINERS:
        return container  # As in an annotation, `list[int]`.
    sliced = type(key) is slice and type(container) is not list
    if type(container) in (tuple, list, str, dict, range) and (sliced or is_atomic(key)):
        try:
            return operator.getitem(container, key)  # type: ignore[call-overload]
        except (LookupError, TypeError, ValueError):
            raise Unsupported("a bad index or key") from None
    return UNKNOWN
