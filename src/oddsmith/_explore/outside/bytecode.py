"""What a function's bytecode says about the world outside it. This needs no source."""

import dis
import itertools
import sys
from dataclasses import dataclass, field
from types import CodeType

from oddsmith._lower.source import codes_within

BROAD_ERRORS = (TypeError, AttributeError, Exception, BaseException)
"""Handlers for these would hide that a stand-in was not accepted for the real thing."""

_REBINDING = frozenset({"globals", "exec", "setattr", "delattr", "vars"})
_IN_PLACE_SUMS = {
    step.arg
    for step in dis.get_instructions(compile("a += b; a -= b", "", "exec"))
    if step.opname == "BINARY_OP"
}
_SINGLETONS = (None, True, False)


@dataclass
class Uses:
    loaded: set[str] = field(default_factory=set)
    """Globals that are read."""
    stored: set[str] = field(default_factory=set)
    """Globals that are assigned."""
    names: set[str] = field(default_factory=set)
    """Globals, attributes and imports alike."""
    imports: set[str] = field(default_factory=set)
    added_to: set[str] = field(default_factory=set)
    """Attributes and variables in cells that are changed with `+=` or `-=`."""
    identical_to: set[tuple[str, ...]] = field(default_factory=set)
    """What stands to the right of each `is`: a global and its attributes, or () if not that."""
    stores_cells: bool = False
    stores_attributes: bool = False
    handles_errors: bool = False
    handles_any_error: bool = False
    matches_containers: bool = False
    quotes_special_name: bool = False
    """Whether it holds a string such as "__len__"."""

    @property
    def rebinds_anything(self) -> bool:
        return not self.loaded.isdisjoint(_REBINDING)


def uses_of(function: CodeType) -> Uses:
    uses = Uses()
    for code in codes_within(function):
        uses.names.update(code.co_names)
        texts = (constant for constant in code.co_consts if type(constant) is str)
        uses.quotes_special_name |= any(text.startswith("__") for text in texts)
        _scan(code, uses)
        if uses.handles_errors or code.co_name == "__exit__":
            uses.handles_any_error |= code.co_name == "__exit__" or _has_bare_except(code)
    return uses


def _scan(code: CodeType, uses: Uses) -> None:
    variables = [*dict.fromkeys([*code.co_varnames, *code.co_cellvars]), *code.co_freevars]
    extension, singleton, adding = 0, False, False
    chain: tuple[str, ...] = ()
    for operation, low in zip(code.co_code[::2], code.co_code[1::2]):
        name, argument = dis.opname[operation], extension | low
        extension = argument << 8 if name == "EXTENDED_ARG" else 0
        if name in ("CACHE", "EXTENDED_ARG", "SWAP"):
            continue
        before, chain = chain, ()
        if name in ("LOAD_GLOBAL", "LOAD_NAME"):
            chain = (code.co_names[argument >> (name == "LOAD_GLOBAL")],)
            uses.loaded.update(chain)
        elif name == "LOAD_ATTR" and before:
            chain = (*before, code.co_names[argument >> (sys.version_info >= (3, 12))])
        elif name in ("STORE_GLOBAL", "DELETE_GLOBAL"):
            uses.stored.add(code.co_names[argument])
        elif name == "IMPORT_NAME":
            uses.imports.add(code.co_names[argument])
        elif name in ("STORE_DEREF", "DELETE_DEREF"):
            uses.stores_cells = True
            uses.added_to.update(variables[argument : argument + adding])
        elif name in ("STORE_ATTR", "DELETE_ATTR"):
            uses.stores_attributes = True
            uses.added_to.update(code.co_names[argument : argument + adding])
        elif name == "IS_OP" and not singleton:
            uses.identical_to.add(before)
        elif name == "PUSH_EXC_INFO":
            uses.handles_errors = True
        elif name in ("MATCH_MAPPING", "MATCH_SEQUENCE"):
            uses.matches_containers = True
        adding = name == "BINARY_OP" and argument in _IN_PLACE_SUMS
        singleton = name == "LOAD_CONST" and any(code.co_consts[argument] is s for s in _SINGLETONS)


def _has_bare_except(code: CodeType) -> bool:
    """Such a handler drops the exception first thing, or after the named ones fail to match."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    names = {step.offset: step.opname for step in steps}
    for step, following in itertools.pairwise(steps):
        if step.opname == "PUSH_EXC_INFO" and following.opname == "POP_TOP":
            return True
        if step.opname == "CHECK_EXC_MATCH" and names.get(following.argval) == "POP_TOP":
            return True
    return False
