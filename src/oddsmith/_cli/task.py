"""What a command is asked to work on: a game, found by name, and its checked parameters."""

import inspect
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from oddsmith._cli import terminal
from oddsmith._cli.values import Setting, combinations, parse_settings
from oddsmith._errors import GameError, OddsmithError
from oddsmith._rules.builtin import builtin_of
from oddsmith._rules.chance import Game, Strategy
from oddsmith._rules.signature import Call, bind, near_match

_FUNCTION = re.compile(r"(.+):([^\W\d][\w.]*)")


@dataclass(frozen=True)
class Task:
    game: Game
    name: str
    cases: Sequence[Call]
    """One for each combination of the swept values; without a sweep, just one."""
    swept: Sequence[str]
    """The names of the swept parameters."""

    def only(self, what: str) -> Call:
        """The one case, for a command or option (`what`) that cannot sweep."""
        if self.swept:
            raise GameError(f"{what} cannot sweep. Give {self.swept[0]} a single value.")
        return self.cases[0]

    def title(self) -> str:
        """The game, with the parameters that all cases share."""
        filled = self.cases[0].filled
        shared = [name for name in filled if name not in self.swept]
        return " ".join([self.name, *(written(name, filled[name]) for name in shared)])

    def label(self, case: Call) -> str:
        """What sets one case of a sweep apart, such as "pairs=6"."""
        return " ".join(written(name, case.params[name]) for name in self.swept)

    def raise_refusals(self, refusals: Sequence[str | None]) -> None:
        """End a sweep with its first refusal, if any. There is an entry for each case."""
        if refused := [(case, why) for case, why in zip(self.cases, refusals, strict=True) if why]:
            case, why = refused[0]
            count = f"\n{len(refused):,} of {len(self.cases):,} cases were refused."
            raise OddsmithError(f"With {self.label(case)}: {why}{count * (len(refused) > 1)}")


def prepare(
    game: str, words: Sequence[str] | None, *, once: int | None = None, result: str | None = None
) -> Task:
    """Load GAME and check every case of its parameters, so that a slip costs no work."""
    settings = parse_settings(words or ())
    cases = combinations(settings)
    rules, name = _load(game, once, result)
    calls = [bind(rules, params) for params in cases]
    if not builtin_of(rules):
        declared = inspect.signature(rules).parameters
        for setting in settings:
            if setting.name in declared:
                _check_kind(setting, declared[setting.name].default)
    return Task(rules, name, calls, [setting.name for setting in settings if setting.swept])


def load_strategy(spec: str | None) -> Strategy | None:
    """The function named by `--strategy file.py:function`."""
    if spec is None:
        return None
    path, function = _split(spec)
    if function is None:
        raise GameError(f"--strategy takes file.py:function, not {spec}. Add the function's name.")
    from oddsmith._scripts import load_function

    strategy: Strategy = load_function(path, function)
    return strategy


def written(name: str, value: Any) -> str:
    """A parameter as it could be typed, shortened if it is long."""
    return f"{name}={shown(value)}"


def shown(value: Any) -> str:
    """A parameter's value as it could be typed, shortened if it is long."""
    text = _typed(value)
    return text if len(text) <= 40 else f"{text[:37]}..."


def _typed(value: Any) -> str:
    if isinstance(value, Fraction) or (isinstance(value, str) and value.isidentifier()):
        return str(value)
    if type(value) is list:
        return f"[{','.join(map(_typed, value[:40]))}]"
    return str(getattr(value, "__name__", None) or repr(value))


def _load(spec: str, once: int | None, result: str | None) -> tuple[Game, str]:
    path, function = _split(spec)
    if function is None and not path.suffix and path.name == spec:
        from oddsmith.games._catalog import GAMES

        if spec in GAMES:
            if once is not None or result is not None:
                hint = f" For its parameter of that name, write result={result}." if result else ""
                raise GameError(f"--once and --result are for scripts, not for {spec}.{hint}")
            return GAMES[spec], spec
        if not path.is_file():
            nearby = [file.name for file in Path().glob("*.py")]
            typed = f"{spec}.py" if f"{spec}.py" in nearby else spec
            raise GameError(
                f"There is no game called {spec}.{near_match(typed, [*GAMES, *nearby])}\n"
                f"The built-in games are {', '.join(GAMES)}. For your own, give file.py or "
                "file.py:function."
            )
    from oddsmith._scripts import load

    loaded = load(path, function, once=once, result=result)
    for sentence in loaded.skipped:
        terminal.note(sentence)
    return loaded.game, loaded.name


def _split(spec: str) -> tuple[Path, str | None]:
    named = _FUNCTION.fullmatch(spec)
    return (Path(named[1]), named[2]) if named else (Path(spec), None)


def _check_kind(setting: Setting, default: object) -> None:
    """Catch a slip such as pooled=no, which the rules would take for true without complaint."""
    if isinstance(default, str) and (numbers := [x for x in setting.values if type(x) is int]):
        warnings.warn(
            f"{setting.name} is text by default, but is given the number {numbers[0]}. "
            f"If text is meant, write {setting.name}=\"'{numbers[0]}'\".",
            stacklevel=1,
        )
    if setting.bare and isinstance(default, int | float | Fraction):
        name, word = setting.name, setting.bare[0]
        kind = "true or false" if isinstance(default, bool) else "a number"
        raise GameError(
            f"{name} is {default} by default, so it should be {kind}, not the text {word!r}. "
            f'If text is meant, write {name}="{word!r}".'
        )
