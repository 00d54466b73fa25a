"""`--explain`: what the engine made of a game."""

from collections.abc import Sequence
from typing import TextIO

from oddsmith._cli import terminal
from oddsmith._model.report import NATIVE, Report

_RUN_WHOLE = "each play was run whole, so there was nothing to merge"


def count(states: int) -> str:
    """A number of states, where a bare 0 would look like a failure."""
    return f"{states:,}" if states else "none"


def show(report: Report | None, verified: str, stream: TextIO) -> None:
    """Print the size of the graph, the part that each variable played and where the time went."""
    if report is None:
        hint = "A shortcut gave this answer. Add --no-shortcuts to see the rules explored."
        terminal.facts([("states", f"none. {hint}"), ("verified", verified)], stream)
        return
    took = ", ".join(f"{phase} {took:.2f} s" for phase, took in report.seconds.items())
    terminal.facts(
        [*rows(report), ("tier", report.tier), ("verified", verified), ("time", took)], stream
    )


def rows(report: Report) -> list[tuple[str, str]]:
    variables = [
        f"{name} ({values:,} value{'s' * (values != 1)})"
        for name, values in report.variables().items()
    ]
    drawn = f"{report.branches:,} sequence{'s' * (report.branches != 1)} of draws"
    counted = report.states and report.tier != NATIVE
    return [
        ("states", count(report.states) if report.states else f"{count(0)}: {_RUN_WHOLE}"),
        ("edges", f"{len(report.model.target) or report.branches:,}, from {drawn}"),
        *([("in the state", ", ".join(variables) or "no variables")] if counted else []),
        *_listed("tallies", report.tallies, "only added to, so kept on the edges"),
        *_listed("clocks", report.clocks, "only counts passes, so kept out of the state"),
        *_listed("dropped", report.dropped, "never read again"),
        *(("" if i else "notes", note) for i, note in enumerate(report.notes)),
    ]


def as_json(report: Report | None) -> dict[str, object] | None:
    """The same facts; None if a shortcut gave the answer."""
    if report is None:
        return None
    return {
        "states": report.states,
        "edges": len(report.model.target),
        "branches": report.branches,
        "variables": dict(report.variables()),
        "tallies": list(report.tallies),
        "clocks": list(report.clocks),
        "dropped": list(report.dropped),
        "notes": list(report.notes),
        "tier": report.tier,
        "seconds": dict(report.seconds),
    }


def _listed(label: str, names: Sequence[str], why: str) -> list[tuple[str, str]]:
    return [(label, f"{', '.join(names)} ({why})")] if names else []
