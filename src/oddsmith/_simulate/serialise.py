"""Carrying a game to another process.

The user's own modules travel by value. A worker that imported them instead would run a script's
trials again, miss a setting changed since the import, or not have the file at all.
"""

import functools
import io
import marshal
import pickle
import random
import sys
from collections.abc import Callable
from operator import attrgetter
from types import CodeType, ModuleType

import cloudpickle
import numpy as np

from oddsmith._host.generators import GLOBAL, GLOBAL_NUMPY
from oddsmith._host.heap import CACHED_FUNCTION
from oddsmith._host.user_code import is_local_module


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.classes: dict[int, type] = {}

    def reducer_override(self, obj: object) -> object:
        if obj is GLOBAL:
            return getattr, (random, "_inst")
        if obj is GLOBAL_NUMPY:
            return attrgetter("mtrand._rand"), (np.random,)
        if type(obj) is CodeType:  # cloudpickle would drop the file name, which errors need.
            return marshal.loads, (marshal.dumps(obj),)
        if issubclass(type(obj), ModuleType) and is_local_module(obj):
            # The contents follow the module, so that two modules may import each other.
            kept = {k: v for k, v in vars(obj).items() if not _belongs_to_process(k, v)}
            return _empty_module, (vars(obj)["__name__"],), kept
        if type(obj) is CACHED_FUNCTION and _is_users(obj):
            return _cached, (obj.__wrapped__, *obj.cache_parameters().values())
        if issubclass(type(obj), type) and isinstance(obj, type) and _is_users(obj):
            self.classes[id(obj)] = obj
        return super().reducer_override(obj)


def serialise(thing: object) -> tuple[bytes, list[type]]:
    """`thing` as bytes, and the user's classes that travel in them."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if is_local_module(module) and module.__name__ == name and name not in registered
    ]
    file = io.BytesIO()
    pickler = _Pickler(file)
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickler.dump(sys.implementation.cache_tag)
        pickler.dump(thing)
        classes = list(pickler.classes.values())
        pickler.dump(classes)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue(), classes


def deserialise(payload: bytes) -> tuple[object, list[type]]:
    """Copies of what was serialised and of its classes."""
    unpickler = pickle.Unpickler(io.BytesIO(payload))
    ours, theirs = sys.implementation.cache_tag, unpickler.load()
    if ours != theirs:
        raise pickle.UnpicklingError(f"it was compiled by {theirs}, and the worker runs {ours}")
    return unpickler.load(), unpickler.load()


def serialise_reply(reply: object, classes: list[type]) -> bytes:
    """A worker's reply, naming its classes by number so that they come home as the originals."""
    numbers = {id(kind): number for number, kind in enumerate(classes)}

    class Pickler(pickle.Pickler):
        def persistent_id(self, obj: object) -> int | None:
            return numbers.get(id(obj))

    file = io.BytesIO()
    (Pickler if classes else pickle.Pickler)(file).dump(reply)
    return file.getvalue()


def deserialise_reply(reply: bytes, classes: list[type]) -> object:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, pid: int) -> type:
            return classes[pid]

    return Unpickler(io.BytesIO(reply)).load()


def _is_users(thing: object) -> bool:
    module = sys.modules.get(thing.__module__)
    return module is None or is_local_module(module)


def _belongs_to_process(name: str, value: object) -> bool:
    return name in ("__builtins__", "__loader__", "__spec__") or isinstance(value, io.IOBase)


def _empty_module(name: str) -> ModuleType:
    return ModuleType(name)


def _cached(function: Callable[..., object], maxsize: int | None, typed: bool) -> object:
    return functools.lru_cache(maxsize, typed)(function)
