"""Results go to standard output; notes, errors and progress go to standard error."""

import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

import click
from rich.cells import cell_len

from oddsmith._limits import Progress, display

if TYPE_CHECKING:
    from rich.console import Console

QUIET_SECONDS, SECONDS_TO_LOG = 1.0, 3.0
"""Work that ends sooner shows no progress: on a terminal, and elsewhere."""

_STYLES = {"bold": {"bold": True}, "dim": {"dim": True}, "yellow": {"fg": "yellow"}}
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


_live: "Console | None" = None
"""While progress is on display, what prints above it."""


def width() -> int:
    """Of the window, in columns."""
    return shutil.get_terminal_size().columns


def printable(text: str) -> str:
    """`text` with its control characters spelt out, so that it cannot steer the terminal."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def say(text: str = "", style: str = "", stream: TextIO | None = None) -> None:
    """Print a line of the result, which may be "bold", "dim" or "yellow"."""
    _write(_styled(printable(text), style), stream or sys.stdout)


def note(text: str, style: str = "dim") -> None:
    """Print a remark that is no part of the result."""
    say(text, style, sys.stderr)


def _styled(text: str, style: str) -> str:
    if not style or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return click.style(text, **_STYLES[style])  # type: ignore[arg-type]


def _write(text: str, stream: TextIO) -> None:
    if _live and stream is _live.file:
        from rich.text import Text

        _live.print(Text.from_ansi(text))
    else:
        click.echo(text, stream, color=bool(os.environ.get("FORCE_COLOR")) or None)


def facts(rows: Sequence[tuple[str, str]], stream: TextIO | None = None) -> None:
    """Print labelled values, lined up with those of any other call."""
    longest = max([12, *(cell_len(label) for label, _ in rows)])
    for label, value in rows:
        padded = label + " " * (longest + 2 - cell_len(label))
        _write(_styled(printable(padded), "bold") + printable(value), stream or sys.stdout)


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    align: str = "",
    stream: TextIO | None = None,
) -> None:
    """Print columns, each aligned by its "<" or ">" in `align` (by default, to the right).

    Unlike Rich's tables, this never cuts a number short to fit a narrow window.
    """
    lines = [[printable(cell).replace("\n", r"\n") for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines)]
    sides = align.ljust(len(widths), ">")

    def joined(line: list[str]) -> str:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths)]
        cells = (c + gap if side == "<" else gap + c for c, gap, side in zip(line, gaps, sides))
        return "  ".join(cells).rstrip()

    if any(header):
        say(joined(lines[0]), "bold", stream)
    if rows:
        _write("\n".join(map(joined, lines[1:])), stream or sys.stdout)


@contextmanager
def progress() -> Iterator[Progress]:
    """A `progress` callback that says what long work is doing, and what it was doing at Ctrl-C.

    A terminal has a passing display, and any other stream gets a line now and then. Print results
    after the block, not inside it; notes may be printed at any time.
    """
    status, over = _Status(), threading.Event()
    show = status.log
    if sys.stderr and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        # This draws from `random` as it loads. Later on, the rules would be suspected of that.
        import rich.style  # noqa: F401

        show = status.draw
    # The stream is named now, since the engine replaces it to silence a play's prints.
    watcher = threading.Thread(target=show, args=(sys.stderr, over), daemon=True)
    with suppress(RuntimeError):  # Some platforms have no threads.
        watcher.start()
    outer, last_words = display.set(status.update), list[str]()
    try:
        yield status.update
    except KeyboardInterrupt as interrupt:
        last_words = vars(interrupt).pop("__notes__", None) or status.last_words()
        raise
    finally:
        display.reset(outer)
        over.set()
        if watcher.is_alive():
            watcher.join()
        for sentence in last_words:
            note(sentence, style="")


class _Status:
    """The latest report. Storing it is all that the working thread pays."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.latest: tuple[str, int, int | None] = ("Working", 0, None)

    def update(self, doing: str, done: int, total: int | None) -> None:
        self.latest = (doing, done, total)

    def lines(self) -> list[str]:
        """What is being done, and then any further sentences on why it is slow."""
        doing, done, total = self.latest
        doing, _, why = doing.partition(". ")
        minutes, seconds = divmod(int(time.monotonic() - self.started), 60)
        count = f"{done:,} of {total:,} ({done / total:.0%})" if total else f"{done:,}"
        line = f"{minutes}:{seconds:02}  {doing[:1].upper()}{doing[1:]}"
        return [line + f"  {count}" * bool(done or total), *filter(None, [why])]

    def last_words(self) -> list[str]:
        lines = self.lines()
        return [f"Stopped at {'. '.join(lines)}"] if lines[1:] else []

    def draw(self, stream: TextIO, over: threading.Event) -> None:
        if over.wait(QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        global _live
        try:
            with Live(
                console=(_live := Console(file=stream, soft_wrap=True)),
                get_renderable=lambda: Text(printable("\n".join(self.lines())), "cyan"),
                refresh_per_second=5,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            ):
                over.wait()
        finally:
            _live = None

    def log(self, stream: TextIO, over: threading.Event) -> None:
        wait = SECONDS_TO_LOG
        while not over.wait(wait):
            say(". ".join(self.lines()), stream=stream)
            wait = min(2 * wait, 10 * SECONDS_TO_LOG)
