"""`oddsmith review`: how much of a Memory score was luck, and how much was mistakes."""

from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from oddsmith._cli import options, output, terminal
from oddsmith._errors import GameError
from oddsmith._results import text

if TYPE_CHECKING:
    from oddsmith.games._review import Flip, Review

_COLUMNS = ("flip", "move", "position", "face", "kind", "partner")
_STANDINGS = {"fewer": "take fewer moves", "same": "take as many", "more": "take more"}


@click.command(short_help="Luck and mistakes in a recorded game of Memory Match.")
@click.argument("file", type=options.FILE)
@click.option(
    "--pairs", type=int, metavar="N", help="How many pairs were dealt. An unfinished game needs it."
)
@options.formats
def review(file: Path, pairs: int | None, as_json: bool, as_csv: bool) -> None:
    """Split a recorded game of Memory Match into par, luck and mistakes.

    FILE is CSV or JSON with the position and face of each flip.
    """
    style = output.choose_format(as_json, as_csv)
    found = _reviewed(file, pairs)
    if style == "csv":
        header = (*_COLUMNS, "luck", "luck_exact", "mistake", "mistake_exact")
        output.print_csv(header, map(_row, found.flips))
    elif style == "json":
        output.print_json(_report(found))
    else:
        _show(found)


def _reviewed(file: Path, pairs: int | None) -> "Review":
    from oddsmith._cli.flips_file import read_flips
    from oddsmith.games import review_memory

    recording = read_flips(file)
    # `review_memory` refuses anything but a whole number.
    stated = cast(int | None, recording.pairs) if pairs is None else pairs
    faces = len({face for _, face in recording.flips})
    found = review_memory(recording.flips, faces if stated is None else stated)
    if stated is None and not found.finished:
        left = [repr(face) for face in _unmatched(found)]
        raise GameError(
            f"The game is unfinished: {', '.join(left[:5])}{', ...' if left[5:] else ''} "
            f"{'is' if len(left) == 1 else 'are'} never matched. Check the spelling of the faces, "
            "or say how many pairs were dealt with --pairs."
        )
    return found


def _unmatched(found: "Review") -> list[object]:
    faces = [flip.face for flip in found.flips]
    matched = {first for first, second in zip(faces[::2], faces[1::2]) if first == second}
    return [face for face in dict.fromkeys(faces) if face not in matched]


def _standing(found: "Review") -> dict[str, Fraction | float]:
    """The chances that a perfect player takes fewer moves, as many, or more."""
    from oddsmith._exact import odds
    from oddsmith.games import memory

    perfect = odds(memory, {"pairs": found.pairs})
    fewer, at_most = perfect.cdf(found.moves - 1), perfect.cdf(found.moves)
    return {"fewer": fewer, "same": at_most - fewer, "more": 1 - at_most}


def _show(found: "Review") -> None:
    rows = [
        ("pairs", str(found.pairs)),
        ("moves", str(found.moves) if found.finished else f"{found.moves}, unfinished"),
        ("par", _figure(found.par)),
        ("luck", _figure(found.luck) + _fortune(found.luck)),
        ("mistakes", _figure(found.mistakes)),
    ]
    if not found.finished:
        rows.insert(2, ("left", f"{_figure(found.left)} more with perfect play"))
    rows.append(("costly flips", str(len(found.costly))))
    terminal.facts(rows)
    if found.costly:
        terminal.say()
        header = ("flip", "move", "position", "face", "cost", "mistake")
        terminal.table(header, [_mistake(flip) for flip in found.costly], ">>><><")
    if found.finished:
        terminal.say()
        terminal.say("Perfect games that")
        chances = _standing(found)
        terminal.table(
            ("", ""),
            [(f"  {say}", text.chance(chances[key])) for key, say in _STANDINGS.items()],
            "<>",
        )


def _figure(moves: Fraction) -> str:
    rounded, exact = text.decimal(moves, 5), text.in_full(moves)
    return f"{rounded} ({exact})" if rounded != exact and len(exact) <= 20 else rounded


def _fortune(luck: Fraction) -> str:
    return "" if not luck else ", unlucky" if luck > 0 else ", lucky"


def _mistake(flip: "Flip") -> list[str]:
    partner = "" if flip.partner is None else f" (it was at {flip.partner})"
    cells = flip.number, flip.move, flip.position, flip.face, f"{float(flip.mistake):.3f}"
    return [*map(str, cells), flip.description + partner]


def _report(found: "Review") -> dict[str, object]:
    report: dict[str, object] = {
        "pairs": found.pairs,
        "moves": found.moves,
        "finished": found.finished,
    }
    for name in ("par", "luck", "mistakes", "left"):
        report |= output.both(name, getattr(found, name))
    report |= {"costly_flips": len(found.costly), "perfect_games": None}
    if found.finished:
        parts = [output.both(key, chance) for key, chance in _standing(found).items()]
        report["perfect_games"] = {key: value for part in parts for key, value in part.items()}
    report["flips"] = [
        dict(zip(_COLUMNS, _facts(flip)))
        | output.both("luck", flip.luck)
        | output.both("mistake", flip.mistake)
        for flip in found.flips
    ]
    return report


def _facts(flip: "Flip") -> list[object]:
    return [flip.number, flip.move, flip.position, flip.face, flip.kind, flip.partner]


def _row(flip: "Flip") -> list[object]:
    return [*_facts(flip), float(flip.luck), flip.luck, float(flip.mistake), flip.mistake]
