"""What a function's bytecode says about the world outside it. This needs no source."""

import dis
import functools
from collections.abc import Iterator
from types import CodeType

from oddsmith._frozen import frozen

_REFLECTION = frozenset({"globals", "eval", "exec", "vars", "setattr", "delattr"})


@frozen
class Uses:
    loaded: frozenset[str]
    """Globals that may be read."""
    stored: frozenset[str]
    """Globals that are assigned."""
    names: frozenset[str]
    """Globals, attributes and imports alike."""
    imports: frozenset[tuple[str, int]]
    """Each module's name, and the number of dots before it."""
    stores_attributes: bool
    reflects: bool
    """Whether it may reach or assign a variable by a name that it computes."""
    load_order: tuple[str, ...]
    """`loaded`, in the order of first use."""


def codes_within(code: CodeType) -> Iterator[CodeType]:
    """`code` and the code of everything that it defines."""
    yield code
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from codes_within(value)


@functools.lru_cache(maxsize=1024)
def uses_of(function: CodeType) -> Uses:
    loaded, stored, names, texts = list[str](), set[str](), set[str](), set[str]()
    imports, stores_attributes = set[tuple[str, int]](), False
    for code in codes_within(function):
        names.update(code.co_names)
        texts.update(text for text in code.co_consts if type(text) is str)
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for at, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                loaded.append(step.argval)
            elif step.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                stored.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                imports.add((step.argval, steps[at - 2].argval))
            elif step.opname in ("STORE_ATTR", "DELETE_ATTR"):
                stores_attributes = True
    if reflects := not _REFLECTION.isdisjoint(loaded):
        loaded += sorted(texts)
    return Uses(
        frozenset(loaded),
        frozenset(stored),
        frozenset(names),
        frozenset(imports),
        stores_attributes or reflects,
        reflects,
        tuple(dict.fromkeys(loaded)),
    )
