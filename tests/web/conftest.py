import os
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright
from web.players import Visitor, serving

from oddsmith._web.app import create_app
from oddsmith._web.store import Store

QUIET = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # The first three would start more processes for each window. This list replaces Playwright's.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "MediaRouter,DialMediaRouteProvider,OptimizationHints,Translate,PaintHolding",
]


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "memory.db")) as opened:
        yield opened


@pytest.fixture
def url(store):
    with serving(create_app(store)) as address:
        yield address


@pytest.fixture
def visitor(url):
    with Visitor(url) as connected:
        yield connected


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    path = next(found, None)
    if path is None:
        missing = pytest.fail if os.environ.get("ODDSMITH_REQUIRE_BROWSER") else pytest.skip
        missing("The browser tests need Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards checks that it raised nothing and stayed on its host."""
    contexts, faults = [], []

    def open_page(url, view="", **options):
        small = {"viewport": {"width": 360, "height": 640}, "reduced_motion": "reduce"}
        contexts.append(browser.new_context(**{"locale": "en-GB"} | small | options))
        home = url.rpartition(":")[0] + ":"
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent.url))
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
        page.goto(f"{url}/#/{view}")
        page.locator("h1").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
