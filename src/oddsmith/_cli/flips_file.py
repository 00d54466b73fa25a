"""A recorded game of Memory, read from CSV or JSON as people save it.

Commas, semicolons, tabs, bars or spaces may separate the columns. Title lines, blank rows, other
columns and letter case are ignored, but a `flip` or `move` column must be in order. UTF-8 is read,
and so are UTF-16 and UTF-32 with a byte-order mark. Anything else is read as Western text: a face
in another code page then prints garbled, but the figures hold, since faces are only compared.
"""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from oddsmith._errors import GameError
from oddsmith._frozen import frozen
from oddsmith._text_file import read_text

_DELIMITERS = ",;\t| "
_WHOLE = re.compile(r"([+-]?\d{1,15})(?:[.,]0{1,2})?")
_JSON = re.compile(r'\A\s*(\{|\[\s*[\[{"\d\]])|"(flips|face)" *:')
_LAYOUT = "Put the headings position and face above the flips, with one flip to a line."

Label = int | str
Line = tuple[int, list[str]]


@frozen
class Recording:
    flips: list[tuple[Label, Label]]
    pairs: object = None
    """What the file says about the number of pairs, unchecked."""


def read_flips(path: Path) -> Recording:
    """The (position, face) of each flip. Labels that differ only in case are spelt alike."""
    # Labels are only compared, so an old code page that is misread cannot change a review.
    text = read_text(path).text
    recording = _json(text) if _JSON.search(text) else _table(text)
    if not recording.flips:
        raise GameError(f"{path} holds no flips. {_LAYOUT}")
    positions, faces = map(_spelt_alike, zip(*recording.flips))
    _check_positions(positions)
    return Recording(list(zip(positions, faces)), recording.pairs)


def _check_positions(positions: list[Label]) -> None:
    """Among numbered positions, a word is a slip or a placeholder, not another card."""
    words = [(number, at) for number, at in enumerate(positions, 1) if isinstance(at, str)]
    if 0 < 2 * len(words) < len(positions):
        number, word = words[0]
        raise GameError(
            f"Flip {number} has the position {word!r}, where most have a whole number. Correct it."
        )


def _json(text: str) -> Recording:
    try:
        data = json.loads(text, object_pairs_hook=_members)
    except json.JSONDecodeError as error:
        raise GameError(
            f"The file is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except (RecursionError, ValueError):
        raise GameError("The JSON is nested too deeply or holds too long a number.") from None
    flips, pairs = (
        (data.get("flips"), data.get("pairs")) if isinstance(data, dict) else (data, None)
    )
    if not isinstance(flips, list):
        raise GameError('The JSON must be a list of flips, or hold one under "flips".')
    if isinstance(pairs, str | float):
        pairs = _label(str(pairs))
    return Recording([_json_flip(number, flip) for number, flip in enumerate(flips, 1)], pairs)


def _members(members: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in members:
        if _heading(key) in found:
            raise GameError(f"The JSON gives {key!r} two values in one object. Keep one.")
        found[_heading(key)] = value
    return found


def _json_flip(number: int, flip: object) -> tuple[Label, Label]:
    cells = [flip.get("position"), flip.get("face")] if isinstance(flip, dict) else flip
    if not isinstance(cells, list) or len(cells) != 2:
        raise GameError(
            f'Flip {number} must look like {{"position": 0, "face": "cat"}} or [0, "cat"].'
        )
    texts = [
        str(cell) if type(cell) in (int, float, str) and cell == cell else "" for cell in cells
    ]
    return _flip(f"Flip {number}", *texts)


def _table(text: str) -> Recording:
    readings = [list(_lines(text, delimiter)) for delimiter in _DELIMITERS]
    for lines in readings:
        for index, (_, cells) in enumerate(lines):
            if {"position", "face"} <= set(map(_heading, cells)):
                return Recording(_under_headings(lines[index], lines[index + 1 :]))
    # Without headings, only two columns with numbered positions leave no doubt.
    for lines in readings:
        while lines and len(lines[0][1]) == 1:
            lines.pop(0)
        if lines and len(lines[0][1]) == 2 and isinstance(_label(lines[0][1][0]), int):
            return Recording(_under_headings((0, ["position", "face"]), lines))
    if text.strip():
        raise GameError(f"The file has no line with the headings position and face. {_LAYOUT}")
    return Recording([])


def _lines(text: str, delimiter: str) -> Iterator[Line]:
    """The number and cells of each line that is neither blank nor a comment."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (len(cells) == 1 and cells[0].startswith("#")):
                yield reader.line_num, cells
    except csv.Error as error:
        raise GameError(f"Line {reader.line_num} cannot be read as CSV: {error}.") from None


def _under_headings(top: Line, lines: list[Line]) -> list[tuple[Label, Label]]:
    headings = [_heading(cell) for cell in top[1]]
    for name in ("position", "face"):
        if headings.count(name) > 1:
            raise GameError(f"Line {top[0]} has two columns headed {name}. Keep one. {_LAYOUT}")
    flips, order = [], []
    for number, cells in lines:
        if list(map(_heading, cells)) == headings:
            continue
        if len(cells) > len(headings):
            raise GameError(
                f"Line {number} has {len(cells)} cells, where {len(headings)} were expected. "
                "Give each column a heading, and put quotes around a face that holds a separator."
            )
        row = dict(zip(headings, cells))
        flips.append(_flip(f"Line {number}", row.get("position", ""), row.get("face", "")))
        if isinstance(count := _label(row.get("flip", row.get("move", ""))), int):
            order.append((count, number))
    for (before, _), (count, number) in pairwise(order):
        if count < before:
            raise GameError(
                f"Line {number} is numbered {count}, after {before}. List the flips as played."
            )
    return flips


def _flip(where: str, position: str, face: str) -> tuple[Label, Label]:
    labels = _label(position), _label(face)
    for name, label in zip(("position", "face"), labels):
        if label == "":
            raise GameError(f"{where} has no {name}. Give it a number or a word, or remove it.")
    return labels


def _heading(cell: str) -> str:
    return cell.strip(" \t\xa0#:*'").casefold()


def _label(cell: str) -> Label:
    """A cell's text, tidied; a whole number is the same however a spreadsheet wrote it."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    number = _WHOLE.fullmatch(text)
    return int(number[1]) if number else text


def _spelt_alike(labels: Sequence[Label]) -> list[Label]:
    spellings: dict[str, Label] = {}
    return [spellings.setdefault(str(label).casefold(), label) for label in labels]
