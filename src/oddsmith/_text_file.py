"""Reading a text file that a person saved from an editor or a spreadsheet."""

import logging
from pathlib import Path
from typing import NamedTuple

from bs4 import UnicodeDammit

from oddsmith._errors import GameError, LimitError

MAX_BYTES = 1_000_000

# Tried in order, after a byte-order mark. Latin-1 decodes any bytes, and keeps them distinct.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_DOCUMENTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"%PDF")
# Marks that editors leave behind, which would make two words differ while looking the same.
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))

# The library would otherwise warn on standard error that an empty file cannot be decoded.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


class TextFile(NamedTuple):
    text: str
    is_unicode: bool
    """If not, it was read as Western text, and another alphabet will be garbled."""


def read_text(path: Path) -> TextFile:
    """The text of a file of up to `MAX_BYTES`, without invisible marks."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise GameError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise LimitError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Use a shorter file.")
    if data.startswith(_DOCUMENTS):
        raise GameError(
            f"{path} is a spreadsheet, a document or an archive, and not plain text."
            " Save it as text or CSV in UTF-8."
        )
    decoded = UnicodeDammit(data, user_encodings=_ENCODINGS)
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise GameError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return TextFile(text.translate(_INVISIBLE), decoded.original_encoding not in _ENCODINGS[1:])
