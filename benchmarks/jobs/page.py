"""The interactive page.

The time from a click on a state until every bar has its new length and the page is laid out, in
headless Chromium. Each row is the median of a click on 40 states in turn. The target for alarm is
50 ms.
"""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pgm
from benchmarks.harness import DATA, Row, duration
from tests.reference.browser import chromium

CLICKS = """() => [...document.querySelectorAll(".state")].slice(0, 40).map((row) => {
    const start = performance.now();
    row.click();
    document.body.getBoundingClientRect();
    const seconds = (performance.now() - start) / 1000;
    row.click();
    document.body.getBoundingClientRect();
    return seconds;
})"""


def rows() -> Iterator[Row]:
    """A row for each network, with the size of its file."""
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for name in ["alarm", "hepar2", "pathfinder"]:
            path = Path(folder, f"{name}.html")
            pgm.save(pgm.load(DATA / "bif" / f"{name}.bif.gz"), path)
            tab = browser.new_page()
            tab.goto(path.as_uri())
            times = tab.evaluate(CLICKS)
            tab.close()
            note = f"slowest {duration(max(times))}; the file has {path.stat().st_size // 1000} kB"
            yield Row(f"a click on {name}", statistics.median(times), note=note)
