"""What a command is asked to work on: a game, found by name, and its checked parameters."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from fractions import Fraction
from itertools import starmap, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from oddsmith._cli import terminal
from oddsmith._cli.values import Setting, combinations, parse_settings
from oddsmith._errors import GameError, LimitError, OddsmithError
from oddsmith._frozen import frozen
from oddsmith._rules.chance import Game, Strategy
from oddsmith._rules.signature import Call, bind, near_match
from oddsmith._scripts.reading import NoLoop, Reading, Word, line_number

if TYPE_CHECKING:
    from oddsmith._results.series import ViewName

_MOST_COMPARED, _FEW = 20, 6
_GAME = "game"
_FUNCTION = re.compile(r"(.+):([^\W\d][\w.]*)")


@frozen
class Case:
    """A game with one value for each parameter."""

    call: Call
    params: Mapping[str, object]
    """As given. One pass of a loop has them built in, and not in its call."""
    filled: Mapping[str, object]
    """With the defaults too."""
    reference: Game | None = None
    """What to test answers against, if the call leaves out some of the script's pass."""
    game: str = ""
    """Its name, if it is one of several that are compared."""


@frozen
class Task:
    name: str
    cases: Sequence[Case]
    """One for each combination of the swept values; without a sweep, just one."""
    swept: Sequence[str]
    """The names of the swept parameters."""
    verdict: Mapping[str, str] = field(default_factory=dict)
    """Keys for each JSON object, on which kind of answer a command with no verb has found."""
    notes: Sequence[str] = ()
    """Sentences on how a script was read."""

    @property
    def is_short(self) -> bool:
        """Whether there are few enough cases to draw over one another unasked."""
        return len(self.cases) <= _FEW

    def view(self, named: "ViewName | None", for_figures: bool, form: str) -> "ViewName | None":
        """A few games stand side by side, unless only some figures are asked for."""
        compared = self.cases[0].game and self.is_short and form == "text" and not for_figures
        return named or ("chance" if compared else None)

    def only(self, what: str) -> Case:
        """The one case, for a command or option (`what`) that cannot sweep."""
        if self.cases[0].game:
            raise GameError(f"{what} takes one game. Leave out the others.")
        if self.swept:
            raise GameError(f"{what} cannot sweep. Give {self.swept[0]} a single value.")
        return self.cases[0]

    def check_view(self, view: str | None) -> None:
        if view and len(self.cases) > _MOST_COMPARED:
            raise LimitError(
                f"--view compares at most {_MOST_COMPARED} cases, not {len(self.cases):,}. Sweep "
                "fewer values, or leave it out."
            )

    def title(self) -> str:
        """The game, with the parameters that all cases share."""
        return " ".join([self.name, *starmap(written, self.shared().items())])

    def shared(self) -> dict[str, object]:
        others = [case.filled for case in self.cases if case.game]
        return {
            name: value
            for name, value in self.cases[0].filled.items()
            if name not in self.swept
            and all(name in other and shown(other[name]) == shown(value) for other in others)
        }

    def label(self, case: Case) -> str:
        """What sets one case of a sweep apart, such as "pairs=6"."""
        names = self.swept[bool(case.game) :]
        return " ".join([case.game, *(written(name, case.params[name]) for name in names)]).strip()

    def raise_refusals(self, refusals: Sequence[str | None]) -> None:
        """End a sweep with its first refusal, if any. There is an entry for each case."""
        if refused := [(case, why) for case, why in zip(self.cases, refusals, strict=True) if why]:
            case, why = refused[0]
            count = f"\n{len(refused):,} of {len(self.cases):,} cases were refused."
            raise OddsmithError(f"With {self.label(case)}: {why}{count * (len(refused) > 1)}")


def prepare(
    game: str,
    words: Sequence[str] | None,
    *,
    once: str | None = None,
    result: str | None = None,
    given: str | None = None,
    on_result: bool = False,
    unknowns: Sequence[str] = (),
) -> Task:
    """Load GAME and check every case of its parameters, so that a slip costs no work.

    `on_result` says that the command has a question of its own about the result. Each of
    `unknowns` is loaded as a number, for the caller to replace.
    """
    if others := [*takewhile(_names_game, words or ())]:
        names, words = [game, *others], (words or ())[len(others) :]
        reading = {"once": once, "result": result, "given": given}
        return _together(
            names,
            [prepare(it, words, **reading, on_result=on_result, unknowns=unknowns) for it in names],
        )
    for name in unknowns:
        if not name.isidentifier():
            raise GameError(f"--unknown takes one name, not {name!r}. Repeat it for several.")
        if any(word.startswith(f"{name}=") for word in words or ()):
            raise GameError(f"{name} is both unknown and given a value. Leave out one of the two.")
    words = [*(words or ()), *(f"{name}=0.5" for name in dict.fromkeys(unknowns))]
    path, function = _split(game)
    if function is None and not path.suffix and path.name == game and (rules := _built_in(game)):
        if once is not None or result is not None or given is not None:
            hint = f" For its parameter of that name, write result={result}." if result else ""
            raise GameError(f"--once, --result and --given are for scripts, not for {game}.{hint}")
        settings = parse_settings(words)
        calls = [bind(rules, params) for params in combinations(settings)]
        cases = [Case(call, call.params, call.filled) for call in calls]
        return Task(game, cases, [setting.name for setting in settings if setting.swept])
    line = None if once is None else line_number(path, once)
    asked = Reading(function, line, result, given, unknowns=tuple(unknowns))
    return _of_script(path, asked, parse_settings(words, Word), on_result)


def _names_game(word: str) -> bool:
    from oddsmith.games._catalog import GAMES

    return "=" not in word and (word in GAMES or _split(word)[0].suffix in (".py", ".ipynb"))


def _together(typed: Sequence[str], tasks: Sequence[Task]) -> Task:
    """Several games as one sweep, whose first parameter is the game."""
    names, swept = [task.name for task in tasks], tasks[0].swept
    names = names if len(set(names)) == len(names) else [*typed]
    if len(set(names)) < len(names):
        raise GameError("A game is named twice. To vary a parameter, write name=1,2,3.")
    if any(task.swept != swept or _GAME in task.cases[0].params for task in tasks):
        raise GameError(
            "Games that are compared must sweep the same parameters, and none of those given may "
            f"be called {_GAME}. Name each as file.py:function, or run them one by one."
        )
    cases = [
        replace(case, params={_GAME: name, **case.params}, game=name)
        for name, task in zip(names, tasks)
        for case in task.cases
    ]
    notes = [*dict.fromkeys(note for task in tasks for note in task.notes)]
    return Task(" vs ".join(names), cases, [_GAME, *swept], notes=notes)


def _of_script(path: Path, asked: Reading, settings: list[Setting], on_result: bool) -> Task:
    from oddsmith._scripts.choosing import Chooser
    from oddsmith._scripts.loading import Loader

    loader, first = Loader(path), combinations(settings)[0]
    chooser = Chooser(loader, first, asked.unknowns)
    reading = replace(chooser.complete(asked, on_result=on_result), unknowns=asked.unknowns)
    own = [Setting(name, it, len(it) > 1, ()) for name, it in reading.settings.items()]
    settings = [*(setting for setting in own if setting.name not in first), *settings]
    try:
        loaded = loader.load(reading, combinations(settings))
    except NoLoop as error:
        raise GameError(f"{error}{chooser.advice()}") from None
    notes = [*chooser.account(reading)] if asked.function is None and asked.line is None else []
    notes += dict.fromkeys(note for each in loaded for note in each.notes)
    for sentence in notes:
        terminal.note(sentence)
    cases = []
    for each in loaded:
        call = bind(each.game, each.arguments)
        filled = call.filled if reading.line is None else {**each.defaults, **each.params}
        cases.append(Case(call, each.params, filled, each.reference))
    for setting in settings:
        values = [case.params[setting.name] for case in cases]
        _check_kind(setting, values, loaded[0].defaults.get(setting.name))
    swept = [setting.name for setting in settings if setting.swept]
    return Task(loaded[0].name, cases, swept, notes=notes)


def load_strategy(spec: str | None) -> Strategy | None:
    """The function named by `--strategy file.py:function`."""
    if spec is None:
        return None
    path, function = _split(spec)
    if function is None:
        raise GameError(f"--strategy takes file.py:function, not {spec}. Add the function's name.")
    from oddsmith._scripts.loading import load_function

    return load_function(path, function)


def written(name: str, value: object) -> str:
    """A parameter as it could be typed, shortened if it is long."""
    return f"{name}={shown(value)}"


def shown(value: object) -> str:
    """A parameter's value as it could be typed, shortened if it is long."""
    text = _typed(value)
    return text if len(text) <= 40 else f"{text[:37]}..."


def _typed(value: object) -> str:
    if isinstance(value, Fraction) or (isinstance(value, str) and value.isidentifier()):
        return str(value)
    if type(value) is list:
        return f"[{','.join(map(_typed, value[:40]))}]"
    return str(getattr(value, "__name__", None) or repr(value))


def _built_in(name: str) -> Game | None:
    """The built-in game of this name, or None for a file."""
    from oddsmith.games._catalog import GAMES

    if name not in GAMES and not Path(name).is_file():
        nearby = [file.name for file in Path().glob("*.py")]
        typed = f"{name}.py" if f"{name}.py" in nearby else name
        raise GameError(
            f"There is no game called {name}.{near_match(typed, [*GAMES, *nearby])}\n"
            f"The built-in games are {', '.join(GAMES)}. For your own, give file.py or "
            "file.py:function."
        )
    return GAMES.get(name)


def _split(spec: str) -> tuple[Path, str | None]:
    named = _FUNCTION.fullmatch(spec)
    return (Path(named[1]), named[2]) if named else (Path(spec), None)


def _check_kind(setting: Setting, values: Sequence[object], default: object) -> None:
    """Catch a slip such as pooled=no, which the rules would take for true without complaint."""
    if isinstance(default, str) and (numbers := [x for x in values if type(x) is int]):
        warnings.warn(
            f"{setting.name} is text by default, but is given the number {numbers[0]}. "
            f"If text is meant, write {setting.name}=\"'{numbers[0]}'\".",
            stacklevel=1,
        )
    texts = [word for word in setting.bare if word in (x for x in values if type(x) is str)]
    if texts and isinstance(default, int | float | Fraction):
        name, word = setting.name, texts[0]
        kind = "true or false" if isinstance(default, bool) else "a number"
        raise GameError(
            f"{name} is {default} by default, so it should be {kind}, not the text {word!r}. "
            f'If text is meant, write {name}="{word!r}".'
        )
