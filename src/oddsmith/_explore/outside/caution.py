"""Whether the rules could tell a stand-in from the real thing without the stand-in noticing."""

import builtins
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

from oddsmith._explore.basics.territory import place
from oddsmith._explore.outside.bytecode import BROAD_ERRORS, Uses

_BROAD_NAMES = frozenset(error.__name__ for error in BROAD_ERRORS)


class Caution:
    def __init__(self) -> None:
        self.values = False
        """No stand-ins for numbers and cards, except for tallies in rewritten code."""
        self.containers = False
        self.identity = False
        """Even immutable objects must keep their identities."""
        self.reasons: dict[str, None] = {}
        self.handler = ""
        """A function that catches exceptions, if there is one."""
        self._names_broad_error = False

    def consider(self, function: FunctionType, uses: Uses) -> None:
        code = function.__code__
        where = f"{code.co_name} ({place(code.co_filename, code.co_firstlineno)})"
        others = [_resolved(chain, function.__globals__) for chain in uses.identical_to]
        if (
            "id" in uses.loaded
            or uses.names & {"is_", "is_not"}
            or any(other is None for other in others)
        ):
            self.identity = True
            self._avoid(f"{where} uses `is` or id()", values=True)
        elif any(isinstance(other, int | str) and not isinstance(other, Enum) for other in others):
            self._avoid(f"{where} uses `is` on a number or a string", values=True)
        if "type" in uses.loaded:
            self._avoid(f"{where} calls type()", values=True, containers=True)
        if uses.quotes_special_name and uses.loaded & {"hasattr", "getattr"}:
            self._avoid(f"{where} looks for a special method", values=True, containers=True)
        if uses.matches_containers:
            self._avoid(f"{where} matches a sequence or a mapping", containers=True)
        if uses.handles_errors:
            self.handler = where
        self._names_broad_error |= not _BROAD_NAMES.isdisjoint(uses.loaded)
        if uses.handles_any_error or (self.handler and self._names_broad_error):
            self._catches(self.handler or where)

    def consider_class(self, kind: type) -> None:
        self._names_broad_error |= kind in BROAD_ERRORS
        if self.handler and self._names_broad_error:
            self._catches(self.handler)

    def _catches(self, where: str) -> None:
        self._avoid(f"{where} may catch a TypeError", values=True, containers=True)

    def _avoid(self, reason: str, values: bool = False, containers: bool = False) -> None:
        lost = ["drawn values stay labelled"] * (values and not self.values)
        lost += ["lists are shuffled in full"] * (containers and not self.containers)
        self.values |= values
        self.containers |= containers
        if lost:
            self.reasons[f"{' and '.join(lost).capitalize()}, because {reason}."] = None


def _resolved(chain: tuple[str, ...], namespace: dict[str, Any]) -> object:
    """What a global and its attributes come to, or None if that is not fixed."""
    value = namespace.get(chain[0], vars(builtins).get(chain[0])) if chain else None
    for name in chain[1:]:
        value = getattr(value, name, None) if isinstance(value, type | ModuleType) else None
    return value
