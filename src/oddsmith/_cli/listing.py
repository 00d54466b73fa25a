"""A distribution as bars on the screen."""

import sys

from oddsmith._cli import terminal
from oddsmith._results import inspection, text
from oddsmith._results.distribution import Distribution

_WORTH_DRAWING = 0.01
_EIGHTHS = " ▏▎▍▌▋▊▉"


def histogram(distribution: Distribution) -> None:
    """Print the chance of each outcome, or of ranges of them if there are many."""
    if (explored := 1 - inspection.unexplored(distribution)) < _WORTH_DRAWING:
        share = text.chance(explored) if explored else "almost none"
        terminal.say(f"Too few plays were explored to show the distribution's shape: {share}.")
        return
    listing = inspection.listing(distribution)
    if listing.rows:
        labels, chances, _ = zip(*listing.rows)
        used = max(6, *map(len, labels)) + max(6, *map(len, chances)) + 5
        room = min(max(terminal.width() - used, 10), 50)
        lines = [(label, chance, bar(length * room)) for label, chance, length in listing.rows]
        terminal.table(("result", "chance", ""), lines, ">><")
    if listing.note:
        terminal.say(listing.note)


def bar(length: float) -> str:
    """A bar so many characters long, in ASCII if the output cannot take blocks."""
    if not (sys.stdout.encoding or "utf").lower().startswith("utf"):
        return "#" * round(length)
    whole, eighths = divmod(round(length * 8), 8)
    return "█" * whole + _EIGHTHS[eighths]
