"""The interactive page. Python plans and lays out; the scripts in `assets` pass the messages."""

from pgm.plot.page.document import Page, explore

__all__ = ["Page", "explore"]
