"""How a game is called: whether it takes `rng`, and whether the parameters fit it."""

import difflib
import inspect
from collections.abc import Iterable, Mapping
from numbers import Integral

from oddsmith._errors import GameError
from oddsmith._frozen import frozen
from oddsmith._rules import yielding
from oddsmith._rules.builtin import builtin_of
from oddsmith._rules.chance import Game


@frozen
class Call:
    """A game with parameters that have been checked against it."""

    game: Game
    takes_rng: bool
    params: dict[str, object]
    """As given."""
    filled: dict[str, object]
    """With the defaults too."""

    @property
    def yields(self) -> bool:
        return yielding.yields(self.game)


def game_name(game: object) -> str:
    """What to call a game in output."""
    named = getattr(game, "func", game)
    return str(getattr(named, "__name__", type(named).__name__))


def near_match(word: str, known: Iterable[str]) -> str:
    """A sentence, with a space before it, that suggests the closest known word, if any is close."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def bind(game: Game, params: Mapping[str, object] | None) -> Call:
    """Check `params` against the game's signature, and a built-in game's own conditions."""
    if not callable(game):
        raise GameError(f"A game is a function, not {game!r}. Pass the function, uncalled.")
    if not isinstance(params, Mapping | None):
        raise GameError(f"params is a dict of the game's keyword arguments, not {params!r}.")
    game = getattr(game, "py_func", game)  # Numba's own generator is out of reach.
    name, given = game_name(game), dict(params or {})
    parameters = _parameters(game)
    takes_rng = bool(parameters) and parameters[0].name == "rng"
    if takes_rng and parameters[0].kind is inspect.Parameter.KEYWORD_ONLY:
        raise GameError(f"{name} is handed rng by position. Put it before the * in its parameters.")
    parameters = parameters[takes_rng:]
    named = {p.name: p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters)
    for key in given:
        if key not in named and not (open_ended and isinstance(key, str)):
            offer = f"It takes {', '.join(named)}." if named else "It takes none."
            raise GameError(f"{name} has no parameter {key}.{near_match(str(key), named)} {offer}")
    for p in parameters:
        variadic = p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        if p.default is p.empty and not variadic and p.name not in given:
            first = p is parameters[0] and not takes_rng
            hint = " If it is the random source, name it rng." if first else ""
            raise GameError(f"{name} needs a value for {p.name}.{hint}")
    filled = {key: p.default for key, p in named.items()} | given
    if extras := builtin_of(game):
        extras.check(filled)
        # NumPy's narrow integers would overflow in the rules.
        for key, value in given.items():
            if not isinstance(value, int) and isinstance(value, Integral):
                given[key] = filled[key] = int(value)
    return Call(game, takes_rng, given, filled)


def _parameters(game: Game) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(game).parameters.values())
    except (TypeError, ValueError):
        raise GameError(
            f"The parameters of {game_name(game)} cannot be read. Wrap it in a Python function."
        ) from None
