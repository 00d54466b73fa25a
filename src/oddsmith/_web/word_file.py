"""A pool of words read from a file.

A line is taken as written. Numbering, bullets and columns are removed only where the file as a
whole has them, and whatever is changed or left out is reported.

Ignored: blank lines and rows, extra spaces and invisible marks. Text that is not UTF-8 and has no
byte-order mark is read as Windows-1252, and another alphabet in an old code page is refused.

Removed, with a note:
- a bullet on every line, or a number that counts up, unless the lines mostly differ by their number
  alone, as dates do;
- quotes round every line, or round a phrase that holds a comma, a semicolon or a quote.

Left out, with a note:
- a heading: a first line that ends in a colon, is the only one above a blank line, or is the only
  one outside a list;
- a `# comment`, a rule such as `---`, a code fence, and `sep=;`;
- a value that a spreadsheet lost, such as `???` or `#N/A`;
- a repeat of a word, in any letter case.

A file is a table if most lines have a tab, or a comma or semicolon with no space after it. A row
with two entries is refused with its line, as is a phrase that is too long, an unclosed quote or a
control character. The page sets a phrase in whole words, as large as its card allows, and at 11 px
makes the letters narrower instead of smaller.
"""

import csv
import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from statistics import mode

from oddsmith import OddsmithError
from oddsmith._frozen import frozen
from oddsmith._text_file import read_text
from oddsmith._web.letters import count_letters, has_control, tidy, visible

MIN_WORDS = 10
MAX_LETTERS = 20

Lines = dict[int, str]
"""The lines that are still in use, by their numbers in the file."""

_EMPTY_ROW = re.compile(r'[\s,;"]+')
_NOT_WORDS = {
    "a comment": re.compile(rf"#+(\s.*)?|#.{{{MAX_LETTERS},}}"),
    "layout": re.compile(r"sep=.?|```.*|[-=_*]{3,}"),
    "a value that a spreadsheet lost (save it as UTF-8, and check its formulas)": re.compile(
        r'[\s,;"]*([?\ufffd][?\ufffd\s]*|#N/A|#[A-Z/0]+[!?])[\s,;"]*'
    ),
}
_NUMBER = re.compile(r"(\d{1,6})(?:[.)](?!\d)|\t)\s*")
_BULLET = re.compile(r"[-*•–]\s+")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
# In a phrase, a comma or a semicolon has a space after it.
_SEPARATOR = re.compile(r"\t|[,;](?! )")
# Western words have an accent here and there. Another alphabet read as Western has little else.
_GARBLED = re.compile(r"[\x80-\x9f]|[^\x00-\x7f]{4}")
_LOST_LETTER = re.compile(r"\ufffd|\?\w")


@frozen
class WordFile:
    words: tuple[str, ...]
    notes: tuple[str, ...]
    """What was assumed, changed or left out, in sentences."""


class _Report:
    """Words the notes and the refusals about one file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []

    def note(self, what: str, lines: Lines) -> None:
        if lines:
            first = [f"line {at} ({_excerpt(lines[at])})" for at in list(lines)[:3]]
            more = f" and {len(lines) - 3:,} more" if len(lines) > 3 else ""
            self.notes.append(f"{what}: {', '.join(first)}{more}.")

    def leave_out(self, what: str, lines: Lines, numbers: Iterable[int]) -> Lines:
        left_out = {at: lines[at] for at in numbers}
        self.note(f"Left out as {what}", left_out)
        return {at: line for at, line in lines.items() if at not in left_out}

    def change(self, what: str, lines: Lines, edit: Callable[[int, str], str]) -> Lines:
        edited = {at: edit(at, line) for at, line in lines.items()}
        self.note(what, {at: line for at, line in lines.items() if edited[at] != line})
        return edited

    def refusal(self, number: int, fault: str) -> OddsmithError:
        return OddsmithError(f"{self.path}, line {number} {fault}")


def read_words(path: Path) -> WordFile:
    """Read one word or phrase a line, as a text editor or a spreadsheet saves them."""
    report = _Report(path)
    lines = _lines(report)
    for step in _without_remarks, _without_markers, _one_column, _unquoted, _checked:
        lines = step(lines, report)
    if len(lines) < MIN_WORDS:
        shortage = f"A Hard game needs {MIN_WORDS} different words, and {path} has {len(lines)}."
        raise OddsmithError("\n".join([f"{shortage} Add more, one a line.", *report.notes]))
    return WordFile(tuple(lines.values()), tuple(report.notes))


def _lines(report: _Report) -> Lines:
    text, is_unicode = read_text(report.path)
    if not is_unicode:
        if _GARBLED.search(text):
            raise OddsmithError(f"{report.path} is not in Western letters. Save it as UTF-8.")
        report.notes.append("It is not UTF-8, so it was read as Windows-1252.")
    # A soft hyphen would let a word break across lines.
    lines = enumerate(text.replace("\xad", "").splitlines(), 1)
    return {at: line.strip() for at, line in lines if visible(line)}


def _without_remarks(lines: Lines, report: _Report) -> Lines:
    filled = {at for at, line in lines.items() if not _EMPTY_ROW.fullmatch(line)}
    lines = {at: line for at, line in lines.items() if at in filled}
    for what, pattern in _NOT_WORDS.items():
        lines = report.leave_out(what, lines, [at for at in lines if pattern.fullmatch(lines[at])])
    if len(lines) > 2 and _has_heading(lines, filled):
        lines = report.leave_out("a heading", lines, [min(lines)])
    return lines


def _has_heading(lines: Lines, filled: set[int]) -> bool:
    """Whether the first line ends in a colon, or alone is above a blank line or outside a list."""
    first, *rest = lines.values()
    gaps = [at + 1 not in filled for at in list(lines)[:-1]]
    marker = _marker(rest)
    outside = marker is not None and not marker.match(first)
    return first.rstrip(',;"').endswith(":") or (gaps[0] and not any(gaps[1:])) or outside


def _marker(lines: list[str]) -> re.Pattern[str] | None:
    """What begins every line of a list.

    Its numbers mostly count up and its entries mostly differ. Dates fail one test or the other.
    """
    if all(map(_BULLET.match, lines)):
        return _BULLET
    numbers = [int(found[1]) for found in map(_NUMBER.match, lines) if found]
    counted = sum(after == before + 1 for before, after in pairwise(numbers))
    entries = len({_NUMBER.sub("", line, count=1) for line in lines})
    return _NUMBER if len(numbers) == len(lines) < 2 * min(counted, entries) else None


def _without_markers(lines: Lines, report: _Report) -> Lines:
    if marker := _marker(list(lines.values())):
        what = "Read as a list, without its numbers or bullets"
        return report.change(what, lines, lambda _, line: marker.sub("", line, count=1))
    return lines


def _one_column(lines: Lines, report: _Report) -> Lines:
    """A spreadsheet writes a separator for each column that was ever touched."""
    found = [_SEPARATOR.search(_QUOTED.sub("", line)) for line in lines.values()]
    separators = [each[0] for each in found if each]
    if 2 * len(separators) <= len(lines):
        return lines
    separator = mode(separators)

    def cell(number: int, line: str) -> str:
        try:
            (cells,) = csv.reader([line], delimiter=separator, strict=True)
        except csv.Error as error:
            raise report.refusal(number, f"cannot be read as a table's row ({error}).") from None
        filled = list(filter(visible, cells))
        if len(filled) > 1:
            raise report.refusal(
                number,
                f"has {len(filled)} entries, and the file looks like a table. Keep one column,"
                " or put quotes round each phrase.",
            )
        return "".join(filled)

    return report.change("Read as a table, without its empty columns", lines, cell)


def _unquoted(lines: Lines, report: _Report) -> Lines:
    """A spreadsheet quotes either every cell, or those that hold a separator or a quote."""
    every = all(map(_QUOTED.fullmatch, lines.values()))

    def cell(number: int, line: str) -> str:
        if line.startswith('"') and line.count('"') % 2:
            raise report.refusal(number, "never closes its quote. Keep each phrase on one line.")
        quoted = _QUOTED.fullmatch(line)
        if quoted and (every or set(quoted[1]) & set(',;"')):
            return quoted[1].replace('""', '"')
        return line

    return report.change("Read without a spreadsheet's quotes", lines, cell)


def _checked(lines: Lines, report: _Report) -> Lines:
    """The different words, each fit for a card."""
    words = {at: tidy(line) for at, line in lines.items() if visible(line)}
    first: dict[str, int] = {}
    for at, word in words.items():
        if has_control(word):
            raise report.refusal(at, "holds a control character. Type that word again.")
        if (letters := count_letters(word)) > MAX_LETTERS:
            raise report.refusal(
                at,
                f"has {letters:,} letters ({_excerpt(word)}), and a card holds {MAX_LETTERS}."
                " Shorten it, and put one word or phrase a line.",
            )
        first.setdefault(visible(word).casefold(), at)
    words = report.leave_out("a repeat", words, sorted(words.keys() - first.values()))
    damaged = {at: word for at, word in words.items() if _LOST_LETTER.search(word)}
    report.note("Kept, though a letter may have been lost in saving", damaged)
    return words


def _excerpt(line: str) -> str:
    return repr(line[:40]) + ("..." if line[40:] else "")
