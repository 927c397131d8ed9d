"""Pages opened from files in a headless browser."""

import os
from urllib.parse import urlencode

import pytest

import pgm
from tests.reference.browser import CHROMIUM, chromium

_BARS = """() => [...document.querySelectorAll(".card")].map((card) =>
    [...card.querySelectorAll(".state")].map((row) => row.dataset.probability))"""


class Reader:
    """Someone at the page of a model or a graph."""

    def __init__(self, tab, model):
        self.tab = tab
        self.names = list(getattr(model, "graph", model).nodes)

    def card(self, name):
        return self.tab.locator(".card").nth(self.names.index(name))

    def click(self, name, position):
        self.card(name).locator(".state").nth(position).click()

    def follow(self, entries):
        """Follow a link to this page, and wait until it is redrawn."""
        self.tab.evaluate(
            """(hash) => location.hash === hash || new Promise((done) => {
                addEventListener("hashchange", () => done(), { once: true });
                location.hash = hash;
            })""",
            "#" + urlencode(entries),
        )

    def ask(self, given, forced):
        entries = [(f"given.{name}", state) for name, state in given.items()]
        entries += [(f"do.{name}", state) for name, state in forced.items()]
        self.follow([("mode", "observe"), *entries])

    def bars(self):
        """Each variable's probabilities, or None where none are shown."""
        rows = self.tab.evaluate(_BARS)
        shown = [list(map(float, row)) if all(row) else None for row in rows]
        return dict(zip(self.names, shown, strict=True))

    def log_evidence(self):
        return float(self.tab.get_attribute("#evidence", "data-log"))

    def panel(self):
        return self.tab.inner_text("aside")


@pytest.fixture(scope="module")
def browser():
    """Without a browser a test skips, except in CI."""
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a model's page. The test fails if that logs an error or asks for any other file."""
    faults, tabs = [], []

    def opened(model, page=None, **options):
        path = tmp_path / f"{len(tabs)}.html"
        pgm.save(page or model, path)
        tab = browser.new_page(**options)
        tabs.append(tab)
        tab.on("pageerror", faults.append)
        tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
        tab.on("request", lambda request: request.url != path.as_uri() and faults.append(request))
        tab.goto(path.as_uri())
        return Reader(tab, model)

    yield opened
    for tab in tabs:
        tab.close()
    assert not faults
