"""The pools, and word files as people save them."""

import re

import pytest

from oddsmith import OddsmithError
from oddsmith._web.word_file import WordFile, read_words
from oddsmith._web.words import POOLS

WORDS = ("Café", "Ice cream", "Piñata", "Owl", "Key", "Map", "Drum", "Kite", "Rope", "<b>")
PLAIN = "\n".join(WORDS) + "\n"
# 29 code points, which a reader sees as 18 letters and spaces.
GREETING = "இனிய பிறந்தநாள் வாழ்த்துக்கள்"


def each(pattern):
    return "".join(pattern.format(word, number) for number, word in enumerate(WORDS, 1))


@pytest.fixture
def read(tmp_path):
    def save_and_read(content):
        path = tmp_path / "words.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_words(path)

    return save_and_read


def test_each_pool_has_twenty_different_words():
    assert [len(set(pool)) for pool in POOLS.values()] == [20, 20]
    assert list(zip(POOLS["en"], POOLS["ms"]))[:2] == [("Moon", "Bulan"), ("Cat", "Kucing")]


# Release 0.1.0 read every form in SAVED and ALTERED as WORDS, so each must go on doing so.
SAVED = {
    "plain": PLAIN,
    "no last newline": PLAIN.rstrip(),
    "utf-8 mark": PLAIN.encode("utf-8-sig"),
    "utf-16": each("{}\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "utf-32": PLAIN.encode("utf-32"),
    "utf-32 big-endian": ("\ufeff" + PLAIN).encode("utf-32-be"),
    "old Mac": each("{}\r"),
    "spaces and blank lines": each(" \xa0{}\t \n\n"),
    "invisible marks": each("\u200b{}\xad\n") + "\x1a",
    "decomposed accents": PLAIN.replace("é", "e\u0301"),
}
ALTERED = {
    "windows-1252": (PLAIN.encode("cp1252"), "read as Windows-1252"),
    "quoted": (each('"{}"\n'), "without a spreadsheet's quotes: line 1 .* and 7 more"),
    "empty columns": (each("{};;\n") + ";;\n", "as a table"),
    "quoted with empty columns": (each(';"{}";\n'), "as a table"),
    "numbered": (each("{1}. {0}\n"), r"without its numbers or bullets: line 1 \('1. Café'\)"),
    "bullets": (each("- {}\n"), "without its numbers or bullets"),
    "fenced": (f"```text\n{PLAIN}```\n", "as layout: line 1 .*, line 12"),
    "separator line": ("sep=;\n" + PLAIN, "as layout: line 1"),
    "comment": ("# For the class on Monday\n" + PLAIN, "as a comment: line 1"),
    "repeats": (PLAIN + "OWL\ncafé\n", r"as a repeat: line 11 \('OWL'\), line 12"),
    "heading with a colon": ("Words for the class on Monday:\n" + PLAIN, "as a heading: line 1"),
    "heading set apart": ("Things\n\n" + PLAIN, r"as a heading: line 1 \('Things'\)"),
    "heading above an empty row": ("Things,\n,\n" + each("{},\n"), "as a heading: line 1"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, form):
    found = read(SAVED[form])
    assert (found.words, found.notes) == (WORDS, ())


@pytest.mark.parametrize("form", ALTERED)
def test_what_was_changed_or_left_out_is_said(read, form):
    content, note = ALTERED[form]
    found = read(content)
    assert found.words == WORDS
    assert re.search(note, found.notes[0])


@pytest.mark.parametrize(
    "line",
    ["1. Mai", "#1 fan", "Yes, please", "1,000", "- 5", "a;b", '"Hello"', "Why?", GREETING],
)
def test_a_line_is_taken_as_written_wherever_it_stands(read, line):
    for lines in (line, *WORDS), (*WORDS, line):
        assert read("\n".join(lines)) == WordFile(lines, ())


@pytest.mark.parametrize(
    "lines",
    [
        tuple(f"{day}. Mai" for day in range(1, 13)),
        tuple(f"{7 * at % 28 + 1}. {word}" for at, word in enumerate(WORDS)),
        tuple(f"{word}, please" for word in WORDS),
        tuple(f"{at}.{at} kg" for at in range(1, 13)),
    ],
)
def test_dates_are_no_numbered_list_and_phrases_are_no_table(read, lines):
    assert read("\n".join(lines)) == WordFile(lines, ())


@pytest.mark.parametrize("pattern", ["{1}.{0}\n", "{1}) {0}\n", "{1}\t{0}\n"])
def test_a_numbered_list_is_known_however_it_is_typed(read, pattern):
    assert read("Animals\n" + each(pattern)).words == WORDS


def test_a_spreadsheets_quotes_round_a_phrase_are_removed(read):
    assert read(PLAIN + '"Yes, please"\n"A ""B"""').words[-2:] == ("Yes, please", 'A "B"')


@pytest.mark.parametrize("lost", ["???", "?? ????", "#N/A", "#NAME?", "\ufffd\ufffd"])
def test_a_value_that_a_spreadsheet_lost_is_not_dealt(read, lost):
    found = read(PLAIN.replace("\n", f"\n{lost}\n", 1))
    assert found.words == WORDS
    assert re.search("spreadsheet lost .*: line 2 ", found.notes[0])


REFUSED = {
    "empty": ("", "needs 10 different words, .* has 0"),
    "repeats": ("Owl\n" * 12, "has 1"),
    "all lost": ("???\n" * 12, "(?s)has 0.*save it as UTF-8"),
    "two columns": (each("{0},{1}\n"), "line 1 has 2 entries"),
    "quoted columns": (each('"{0}";"{1}"\n'), "line 1 has 2 entries"),
    "open quote": (PLAIN + '"Full\nmoon"\n', "line 11 never closes its quote"),
    "one line": ("\t".join(WORDS), "line 1 has 10 entries"),
    "long word": (PLAIN + "x" * 21, "line 11 has 21 letters"),
    "long line": ("x" * 200_000, "line 1"),
    "endless marks": (PLAIN + "x" + "\u0334" * 400, "line 11 has 26 letters"),
    "control": (PLAIN + "a\x07b", "line 11 holds a control character"),
    "huge": ("x\n" * 500_001, "limit of 1,000,000 bytes"),
    "workbook": (b"PK\x03\x04" + PLAIN.encode(), "not plain text"),
    "rich text": ("{\\rtf1\n" + PLAIN, "not plain text"),
    "utf-16 without a mark": (PLAIN.encode("utf-16-le"), "Save it as UTF-8"),
    "another code page": ("Луна\nКошка\n".encode("cp1251"), "Save it as UTF-8"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_file_that_is_not_a_list_of_words_is_refused_with_the_cause(read, form):
    content, cause = REFUSED[form]
    with pytest.raises(OddsmithError, match=cause):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(OddsmithError, match=r"Cannot read .*absent\.txt"):
        read_words(tmp_path / "absent.txt")
