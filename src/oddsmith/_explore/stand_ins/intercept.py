"""Makes a stand-in notice the attributes of the type that it stands for.

`__getattr__` would do the same, but it slows every other attribute of the class.
"""

import sys
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

_NUMPY_PROBES = ("__array_struct__", "__array_interface__")


def intercept(
    stand_in: type, real: tuple[type, ...], notice: Callable[..., Any], arrays: bool = False
) -> None:
    """Call `notice(instance, name=...)` for each attribute of `real` that the stand-in lacks.

    Unless `arrays` may hold the stand-in, NumPy's attempt to convert it is noticed too.
    """
    names = {name for kind in real for name in dir(kind) if not name.startswith("_")}
    for name in (names - set(dir(stand_in))).union(() if arrays else _NUMPY_PROBES):
        setattr(stand_in, name, property(partial(notice, name=name)))


def class_asker() -> tuple[FrameType, type | None]:
    """For `__class__`: the code that is asking, and any abstract class that it is asking about."""
    frame, abstract = sys._getframe(2), None
    while frame.f_back and frame.f_globals.get("__name__") == "abc":
        frame, abstract = frame.f_back, frame.f_locals.get("cls")
    return frame, abstract
