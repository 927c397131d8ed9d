"""The interactive page as a file. It is for a browser, and is not read back."""

from collections.abc import Iterator
from typing import Any

from pgm.plot.page import Page, explore


def write(thing: Any) -> Iterator[str]:
    """A page as it is, or the page of a model or a graph."""
    yield (thing if isinstance(thing, Page) else explore(thing)).html
