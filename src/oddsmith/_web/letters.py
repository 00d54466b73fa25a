"""Text as a reader sees it."""

import unicodedata

import regex

# No script needs more in one letter. Without a bound, one letter could hold any number of marks.
_CODE_POINTS_A_LETTER = 16
# The Braille blank is a symbol to Unicode, but draws nothing.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\u2800]")


def tidy(text: str) -> str:
    """`text` with its accents composed, and single spaces between its words."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def count_letters(text: str) -> int:
    """The number of grapheme clusters: a letter with its marks is one, and so is a space."""
    return sum(1 + len(letter) // _CODE_POINTS_A_LETTER for letter in regex.findall(r"\X", text))


def visible(text: str) -> str:
    """`text` without the characters that draw nothing."""
    return tidy(_INVISIBLE.sub("", text))


def has_control(text: str) -> bool:
    return any(unicodedata.category(character) in ("Cc", "Cs") for character in text)
