"""What to tell someone whose game is too large."""

import contextlib
import copy
from collections.abc import Hashable
from typing import Any

from oddsmith._errors import LimitError
from oddsmith._explore.basics.territory import quote
from oddsmith._explore.explaining.census import Census, brief
from oddsmith._explore.explaining.spies import Path, SpyingChance, Usage, part, spy_on
from oddsmith._explore.outside import generators
from oddsmith._explore.visiting.explorer import Explorer
from oddsmith._explore.visiting.forecast import dice
from oddsmith._rules.signature import Call


def too_big(size: str, explorer: Explorer) -> LimitError:
    run, census = explorer.run, Census(explorer)
    reasons = [note for note in run.policy.notes if ", because" in note]
    sentences = [
        f"The game has {size}.",
        census.growth(),
        *dict.fromkeys([*reasons[-3:], *run.programs.obstacles]),
        "Keep less in the state (use symbols for interchangeable cards, and counts in place of "
        "histories), bound what can grow without end, raise max_states (--max-states; --float "
        "then makes solving cheaper), or use simulate.",
    ]
    line = run.programs.last_line
    return LimitError("\n".join(filter(None, sentences)) + (quote(*line) if line else ""))


def coarser_deck(call: Call) -> str:
    """A sentence on how a deck with fewer kinds of card would do, if it seems that one would."""

    def play(chance: SpyingChance) -> object:
        before, generators.active.chance = generators.active.chance, chance  # type: ignore[assignment]
        try:
            game, params = copy.deepcopy((call.game, call.params))
            return game(*[chance] * call.takes_rng, **params)
        finally:
            generators.active.chance = before

    usage = spy_on(play, dice())
    with contextlib.suppress(Exception):
        return _sentence(usage) if usage else ""
    return ""


def _sentence(usage: Usage) -> str:
    whole = sorted(
        (path for path in usage.whole if not _within(path[:-1], usage.whole) or not path),
        key=str,
    )
    tests = {p: list(c) for p, c in usage.compared.items() if not _within(p, usage.whole)}
    if () in whole or not (whole or tests):
        return ""
    kinds = {
        (
            *(part(card, path) for path in whole),
            *(part(card, path) == constant for path in tests for constant in tests[path]),
        )
        for card in usage.cards
    }
    before = len({_identity(card) for card in usage.cards})
    if len(kinds) >= before:
        return ""
    read = [_name(path) for path in whole]
    read += [f"whether {_name(p)} is {' or '.join(map(brief, tests[p]))}" for p in tests]
    if whole:
        remedy = "build the deck from those values alone"
    else:
        named = ", ".join(brief(constant) for constants in tests.values() for constant in constants)
        remedy = f"build the deck from {named} and one value for all other cards"
    return (
        f"The edit that would help: in trial plays only {' and '.join(read)} was ever read, so "
        f"{remedy} ({len(kinds)} kinds of card, not {before})."
    )


def _within(path: Path, others: set[Path]) -> bool:
    return any(path[:length] in others for length in range(len(path) + 1))


def _identity(card: Any) -> Any:
    return card if isinstance(card, Hashable) else id(card)


def _name(path: Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "card" + "".join(steps) if path else "a card"
