"""Compiling a function once, and keeping the machine code on disk where that is possible."""

import functools
import hashlib
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., object])

# Python allocates every array, so compiled code has no references to count.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_COMPILING = threading.Lock()


def inlined(helper: Function) -> Function:
    """Let compiled code call `helper`, at no cost."""
    register_jitable(forceinline=True, **_OPTIONS)(helper)
    return helper


def compiled(function: Callable[..., None], *arguments: object) -> Callable[..., None]:
    """`function` as machine code for arguments like these. It runs without the GIL."""
    signature = tuple(map(numba.typeof, arguments))
    with _COMPILING:
        return _compile(function, signature)


@functools.cache
def _compile(
    function: Callable[..., None], signature: tuple[numba.types.Type, ...]
) -> Callable[..., None]:
    # Numba names cache files after the function, and watches only the file that defines it.
    # A name that covers the helpers' sources and the signature can never find stale code, and
    # processes that compile different signatures at once never write to the same file.
    digest = hashlib.sha256(_sources() + repr(signature).encode()).hexdigest()[:12]
    named = types.FunctionType(function.__code__, function.__globals__)
    named.__qualname__ = f"{function.__name__}_{digest}"
    try:
        return numba.njit(signature, cache=True, nogil=True, **_OPTIONS)(named)
    except Exception:
        # Nowhere to write, a full disk or a damaged cache file, each with errors of its own.
        # A fault in the function itself is raised again here.
        return numba.njit(signature, nogil=True, **_OPTIONS)(named)


@functools.cache
def _sources() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
