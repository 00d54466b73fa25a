"""From `name=value` words to Python values, and from sweeps to every combination of them."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import prod

from oddsmith._errors import GameError, LimitError
from oddsmith._frozen import frozen

MAX_CASES = 10_000

Bare = Callable[[str], str]
"""Makes the value of a word that has no quotes."""

_WORDS = {"true": True, "false": False, "none": None}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_RANGE = re.compile(r"([+-]?\d[\d_]*)\s*\.\.\s*([+-]?\d[\d_]*)")
_MEANT_AS_RANGE = re.compile(r"(?=.*\d)[\d\s_+/.-]*\.\.[\d\s_+/.:-]*")
_STEPPED = re.compile(r"(.*?\d)\s*\.\.\s*([^.:][^:]*):([^:]+)")
_THOUSANDS = re.compile(r"(?=.*,0)[+-]?[1-9]\d{0,2}(,\d{3})+")


@frozen
class Setting:
    """One `name=value` word."""

    name: str
    values: Sequence[object]
    swept: bool
    bare: Sequence[str]
    """The values that are strings only because they are nothing else."""


def parse_settings(words: Sequence[str], bare: Bare = str) -> list[Setting]:
    """Read the `name=value` words of a command line."""
    settings: dict[str, Setting] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals or not name.isidentifier():
            raise GameError(
                f"{word!r} is not a parameter. Write name=value without spaces, as in pairs=10, "
                "and quote a value that has spaces."
            )
        if name in settings:
            raise GameError(f"{name} is given twice. To try several values, write {name}=1,2,3.")
        try:
            settings[name] = _setting(name, text, bare)
        except GameError as error:
            raise GameError(f"Cannot read {_clipped(word)}: {error}") from None
    return list(settings.values())


def combinations(settings: Sequence[Setting]) -> list[dict[str, object]]:
    """The parameters of each case of a sweep. The last name varies fastest."""
    _check_size(prod(len(setting.values) for setting in settings))
    names = [setting.name for setting in settings]
    return [dict(zip(names, values)) for values in product(*(s.values for s in settings))]


def parse_value(text: str, bare: Bare = str) -> object:
    """A Python literal, `a/b`, or true, false or none in any case; otherwise the text itself.

    >>> parse_value("[1/2, TRUE, lru]"), parse_value("1e3"), parse_value("H T")
    ([Fraction(1, 2), True, 'lru'], 1000.0, 'H T')
    """
    source = text.strip()
    if source.isidentifier():  # Python's parser would respell some letters, such as µ.
        return _WORDS.get(source.lower(), bare(source))
    try:
        node = ast.parse(source, mode="eval").body
        if b"#" in source.encode().splitlines()[-1][node.end_col_offset :]:
            raise ValueError("the # of C# starts no comment")
        return _evaluate(node, bare)
    except ZeroDivisionError:
        raise GameError("it divides by zero.") from None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        # A mistyped list, handed over as text, would be drawn from letter by letter.
        if text.lstrip()[:1] in _CLOSERS:
            raise GameError(
                "it opens like a list but is not one. Write a list as [3,2,1], in quotes if it "
                "has spaces; text that starts with a bracket needs inner quotes, as in \"'[a'\"."
            ) from None
        return text


def split_commas(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    parts, start, depth, quote = [], 0, 0, ""
    for at, character in _unescaped(text):
        if quote:
            quote = "" if character == quote else quote
        elif character in "'\"" and not text[:at][-1:].isalnum():
            quote = character
        elif character in _CLOSERS:
            depth += 1
        elif character in _CLOSERS.values():
            depth -= 1
        elif character == "," and depth == 0:
            parts.append(text[start:at])
            start = at + 1
    return [*parts, text[start:]]


def _unescaped(text: str) -> Iterator[tuple[int, str]]:
    characters = enumerate(text)
    for at, character in characters:
        if character == "\\":
            next(characters, None)
        else:
            yield at, character


def _setting(name: str, text: str, bare: Bare) -> Setting:
    if _THOUSANDS.fullmatch(text):
        raise GameError(f"commas make a sweep. For one number write {text.replace(',', '_')}.")
    parts = [part.strip() for part in split_commas(text)]
    if not all(parts):
        raise GameError("a value is missing. For empty text write \"''\".")
    values: list[object] = []
    texts, swept = [], len(parts) > 1
    for part in parts:
        if _MEANT_AS_RANGE.fullmatch(part):
            values += _stepped(part) if ":" in part else _range(part)
            swept = True
        else:
            values.append(value := parse_value(part, bare))
            if isinstance(value, str) and value == part:
                texts.append(value)
    return Setting(name, values, swept, texts)


def _range(text: str) -> range:
    match = _RANGE.fullmatch(text)
    try:
        first, last = map(int, match.groups() if match else ())
    except ValueError:
        raise GameError(
            "a range runs from one whole number to another, as in 2..20. Give any other a step, "
            "as in 0..1:0.05, or list its values with commas."
        ) from None
    if last < first:
        raise GameError(f"a range runs upwards. Write {last}..{first}.")
    _check_size(last - first + 1)
    return range(first, last + 1)


def _stepped(text: str) -> list[int | float | Fraction]:
    """The values of `first..last:step`, found exactly and then given the type that was written."""
    match = _STEPPED.fullmatch(text)
    try:
        first, last, step = map(Fraction, match.groups() if match else ())
    except (ValueError, ZeroDivisionError):
        raise GameError("write a range with a step as first..last:step, as in 0..1:0.05.") from None
    if last < first or step <= 0:
        raise GameError("a range runs upwards, by a step above 0.")
    _check_size(count := (last - first) // step + 1)
    decimal = "." in text.replace("..", "", 1)
    kind = Fraction if "/" in text else float if decimal else int
    return [kind(first + step * at) for at in range(count)]


def _check_size(cases: int) -> None:
    if cases > MAX_CASES:
        raise LimitError(
            f"This sweep has {cases:,} cases, and the limit is {MAX_CASES:,}. Sweep fewer values, "
            "or call Oddsmith from a Python loop."
        )


def _evaluate(node: ast.expr | None, bare: Bare) -> object:
    """Like `ast.literal_eval`, with fractions and with bare words, whose quotes a shell removes."""
    match node:
        case ast.Name(word):
            return _WORDS.get(word.lower(), bare(word))
        case ast.BinOp(left, ast.Div(), right):
            return _fraction(left) / _fraction(right)
        case ast.List(items):
            return [_evaluate(item, bare) for item in items]
        case ast.Tuple(items):
            return tuple(_evaluate(item, bare) for item in items)
        case ast.Set(items):
            return {_evaluate(item, bare) for item in items}
        case ast.Dict(keys, items):
            return {_evaluate(key, bare): _evaluate(item, bare) for key, item in zip(keys, items)}
        case None:
            raise ValueError("** in a dict is not a literal")
    return ast.literal_eval(node)


def _fraction(node: ast.expr) -> Fraction:
    number = ast.literal_eval(node)
    if type(number) not in (int, float):
        raise ValueError("not a number")
    return Fraction(str(number))


def _clipped(word: str) -> str:
    return word if len(word) <= 60 else f"{word[:57]}..."
