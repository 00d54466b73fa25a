"""`oddsmith play`: Memory Match in the browser."""

import threading
from importlib.util import find_spec
from pathlib import Path

import click

from oddsmith._cli.options import FILE, flag
from oddsmith._cli.terminal import note, say
from oddsmith._errors import OddsmithError

_WEB_EXTRA = ("fastapi", "platformdirs", "regex", "uvicorn")


@click.command(short_help="Memory Match in the browser.", context_settings={"show_default": True})
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen. 0.0.0.0 lets others join.",
)
@click.option(
    "--port",
    default=8298,
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port. 0 picks a free one.",
)
@click.option("--db", type=FILE, metavar="FILE", help="Keep games here, not in your data folder.")
@click.option("--words", type=FILE, metavar="FILE", help="Your own words, one a line.")
@flag("--no-browser", "Open no browser.")
def play(host: str, port: int, db: Path | None, words: Path | None, no_browser: bool) -> None:
    """Play Memory Match in the browser, with a review that separates luck from mistakes."""
    if missing := [name for name in _WEB_EXTRA if find_spec(name) is None]:
        raise OddsmithError(
            f"`oddsmith play` needs the web extra (missing: {', '.join(missing)})."
            ' In a clone of Oddsmith, run: pip install ".[web]"'
        )
    import webbrowser

    from platformdirs import user_data_path

    from oddsmith._web.server import serve

    pool = _pool(words) if words else None
    database = db or user_data_path("oddsmith", appauthor=False) / "memory.db"

    def ready(url: str, is_loopback: bool) -> None:
        note(f"Games are kept in {database}.")
        if not is_loopback:
            note("Anyone who can reach this port can play, under any name.", "yellow")
        say(f"Memory Match is at {url} (Ctrl-C stops it)")
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    serve(host, port, database, pool, ready)


def _pool(path: Path) -> tuple[str, ...]:
    from oddsmith._web.word_file import read_words

    found = read_words(path)
    more = ", ..." if len(found.words) > 20 else ""
    note(f"Read {len(found.words):,} words from {path}: {', '.join(found.words[:20])}{more}")
    for sentence in found.notes:
        note(sentence, "yellow")
    return found.words
