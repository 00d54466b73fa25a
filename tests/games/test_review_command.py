import csv
import io
import json

import pytest

from oddsmith._cli import main

FLIPS = list(zip([0, 1, 0, 2, 3, 0, 3, 1, 4, 0, 5, 2], "ABACBABBAACC"))
WORDS = {"A": "Café", "B": "Ice cream", "C": "Moon"}
NAMED = [(position, WORDS[face]) for position, face in FLIPS]


def table(line="{0},{1}", top="position,face", end="\n", flips=NAMED):
    rows = [line.format(*flip, number) for number, flip in enumerate(flips, 1)]
    return end.join([top, *rows]) + end


@pytest.fixture
def review(tmp_path, capsys):
    """The output of a review, or its message if it is meant to be refused."""

    def review(content, *options, refused=False):
        path = tmp_path / "game.csv"
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with pytest.raises(SystemExit) as stopped:
            main(["review", str(path), *options])
        out, err = capsys.readouterr()
        assert (stopped.value.code or 0) == refused, err
        assert not (refused and out)
        return err if refused else out

    return review


def test_report(review):
    lines = [" ".join(line.split()) for line in review(table()).splitlines()]
    assert {
        "moves 6",
        "par 4.3333 (13/3)",
        "luck 0.25 (1/4), unlucky",
        "mistakes 1.4167 (17/12)",
        "costly flips 2",
        "3 2 0 Café 0.417 turned a known single first",
        "6 3 0 Café 1.000 missed a seen partner for another seen card (it was at 1)",
        "take fewer moves 100%",
    } <= set(lines)


def test_json_places_the_score_among_perfect_games(review):
    # Two pairs take two moves if the second card matches the first, and otherwise three.
    report = json.loads(review(table(flips=zip([0, 1, 2, 0, 3, 1], "ABAABB")), "--json"))
    assert (report["par_exact"], report["luck_exact"], report["costly_flips"]) == ("8/3", "1/3", 0)
    standing = report["perfect_games"]
    assert [standing[f"{key}_exact"] for key in ("fewer", "same", "more")] == ["1/3", "2/3", "0"]


def test_csv_has_every_flip_and_keeps_faces_as_text(review):
    out = review(table().replace("Moon", "=1+1"), "--csv")
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [row["mistake_exact"] for row in rows if row["kind"]] == ["5/12", "1"]
    assert len(rows) == 12 and rows[3]["face"] == "'=1+1"


def test_faces_are_not_markup(review):
    assert r"[bold]\x1b[2J" in review(table().replace("Café", "[bold]\x1b[2J"))


SAVED = {
    "semicolons": table("{0};{1}", "position;face"),
    "tabs in UTF-16": table("{0}\t{1}", "position\tface").encode("utf-16"),
    "BOM and CRLF": table(end="\r\n").encode("utf-8-sig"),
    "CR": table(end="\r"),
    "UTF-32": table().encode("utf-32"),
    "Windows code page": table().encode("cp1252"),
    "bytes that Windows-1252 lacks": "ゲーム、\n".encode("cp932") + table().encode("cp1252"),
    "title": "Tuesday's game, first try\n\n" + table(),
    "blank rows": table(end="\n,\n\n"),
    "letter case": table(top="Position,FACE").replace("4,Café", "4,CAFÉ"),
    "combining accent": table().replace("4,Café", "4,Cafe\u0301"),
    "quotes and spaces": table(' "{0}", "{1}" ', '"position", "face"'),
    "other columns": table("{2},{1},x,{0}", "flip,face,note,position"),
    "decimals": table("{0},0;{1}", "position;face"),
    "no headings": table(top="My game"),
    "repeated headings": table(flips=NAMED[:5]) + table(flips=NAMED[5:]),
    "JSON pairs": json.dumps(NAMED),
    "JSON objects": json.dumps([{"Position": str(at), "face": face} for at, face in NAMED]),
    "JSON game": json.dumps({"pairs": 3, "flips": NAMED}).encode("utf-8-sig"),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(review, form):
    assert review(SAVED[form], "--json") == review(table(), "--json")


def test_its_own_output_can_be_reviewed_again(review):
    for style in ("--json", "--csv"):
        assert review(review(table(), style)) == review(table())


def test_an_unfinished_game_needs_the_pairs(review):
    begun = table(flips=NAMED[:4])
    assert "--pairs" in review(begun, refused=True)
    report = json.loads(review(begun, "--pairs", "3", "--json"))
    assert not report["finished"] and report["perfect_games"] is None
    assert report["moves"] + report["left"] == pytest.approx(
        report["par"] + report["luck"] + report["mistakes"]
    )
    assert "2, unfinished" in review(begun, "--pairs", "3")


REFUSED = {
    "Cannot read": None,
    "holds no flips": "position,face\n",
    "no line with the headings": table(top="slot,picture"),
    "two columns headed face": table("{0},{1},{1}", "position,face,face"),
    "Line 12 has no face": table().replace("5,Moon", "5,"),
    "Line 3 has 3 cells": table().replace("Ice cream", "Ice, cream"),
    "Line 3 is numbered -2": table("-{2},{0},{1}", "flip,position,face"),
    "Flip 9 (move 5) is impossible": table().replace("4,Café", "1,Café"),
    "'Mon' are never matched": table(flips=NAMED[:11]).replace("5,Moon", "5,Mon"),
    "not valid JSON at line 1": json.dumps(NAMED)[:-1],
    "not valid JSON at line 1, column 1": "// mine\n" + json.dumps({"flips": NAMED}),
    "Flip 11 has the position 'n/a'": table().replace("5,Moon", "n/a,Moon"),
    "nested too deeply": "[" * 200_000,
    "Flip 1 has no face": '[{"position": 0, "face": null}]',
    "Flip 2 must look like": '[[0, "A"], 1]',
    "two values": '[{"position": 0, "face": "A", "Face": "B"}]',
    "pairs must be a whole number": json.dumps({"pairs": "many", "flips": NAMED}),
    "spreadsheet": b"PK\x03\x04",
    "known encoding": table().encode("utf-16-le"),
    "1,000,000 bytes": " " * 1_000_001,
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_cause(review, message):
    assert message in review(REFUSED[message], refused=True)
