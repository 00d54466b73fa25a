"""One answer as a page that needs no other file, no network and no script."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files

from markupsafe import Markup
from matplotlib.figure import Figure

from oddsmith._frozen import frozen
from oddsmith._report import charts
from oddsmith._report.diagram import as_element
from oddsmith._report.diagram.captions import Picture
from oddsmith._report.markup import filled
from oddsmith._report.rules import Rules
from oddsmith._results import tables
from oddsmith._results.series import Series, ViewName
from oddsmith._results.tables import Table


@frozen
class Stated:
    """A figure of the answer, in words."""

    label: str
    value: str
    exactly: Sequence[str] = ()
    """A numerator and a denominator, or one expression."""
    remark: str = ""


@dataclass(frozen=True, kw_only=True)
class Page:
    name: str
    question: str
    settings: Mapping[str, str]
    reading: Sequence[str]
    """Sentences on how a script was read."""
    rules: Rules
    kind: str
    """Of answer, such as "Exact answer"."""
    method: Sequence[tuple[str, str]]
    """How it was found and checked."""
    account: str = ""
    """The same in a sentence, for a reader who does not know Oddsmith."""
    headlines: Sequence[Stated] = ()
    details: Sequence[Stated] = ()
    warnings: Sequence[str] = ()
    cases: Table | None = None
    curves: Callable[[], Figure] | None = None
    """Draws the figures against what was swept."""
    series: Sequence[Series] = field(default_factory=tuple)
    view: ViewName = "chance"
    """The one that is shown first."""
    strategy: Table | None = None
    strategy_map: Callable[[], Figure | None] | None = None
    diagram: Picture | None = None


def as_html(page: Page) -> str:
    series, views = page.series, tables.views_of(page.series, page.view)
    font = files("oddsmith").joinpath("_web/static/fonts/fraunces-600.woff2").read_bytes()
    script = filled("report.js")
    return filled(
        "report.html",
        page=page,
        charts={view: charts.of_results(series, view) for view in views},
        tables={view: tables.side_by_side(series, view) for view in views if series[1:]},
        table=tables.every_view(series[0]) if len(series) == 1 else None,
        curves=page.curves and charts.of_curves(page.curves),
        strategy_map=page.strategy_map and charts.of_map(page.strategy_map),
        diagram=page.diagram and as_element(page.diagram, f"A diagram of {page.name}"),
        font=b64encode(font).decode(),
        script=script,
        script_hash=Markup(b64encode(sha256(script.encode()).digest()).decode()),
        version=version("oddsmith"),
    )
