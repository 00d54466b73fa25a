"""Checks of the built-in games' parameters, and of the sizes that their shortcuts take."""

from collections.abc import Collection
from numbers import Integral
from typing import SupportsInt, cast

from oddsmith._errors import GameError, LimitError
from oddsmith._rules.builtin import Params
from oddsmith._rules.signature import near_match


def whole(params: Params, name: str, least: int, *, or_none: str = "") -> None:
    """Require a whole number. `or_none` says what None means, where it is allowed."""
    value = params[name]
    if value is None and or_none:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        other = f", or None for {or_none}" if or_none else ""
        raise GameError(f"{name} must be a whole number of {least} or more{other}, not {value!r}.")


def integer(params: Params, name: str) -> int:
    """A parameter that `whole` has passed."""
    return int(cast(SupportsInt, params[name]))


def one_of(params: Params, name: str, known: Collection[str]) -> None:
    """Require one of a few words."""
    value = params[name]
    if not isinstance(value, str) or value not in known:
        *others, last = known
        raise GameError(
            f"{name} must be {', '.join(others)} or {last}, not {value!r}."
            + near_match(str(value).lower(), known)
        )


def flag(params: Params, name: str) -> None:
    """Require True or False."""
    if params[name] is not True and params[name] is not False:
        raise GameError(f"{name} must be True or False, not {params[name]!r}.")


def within(size: int, limit: int, unit: str, work: str, remedy: str) -> None:
    """Refuse work that is past its limit."""
    if size > limit:
        raise LimitError(
            f"{work} is limited to {limit:,} {unit}, and this needs {size:,}. {remedy}"
        )
