import pytest

from pgm.inference.search import best, bounds
from pgm.model import assignments


@pytest.fixture
def everything_is_wide(monkeypatch):
    """Small models are not simply eliminated, so that brute force can test the other ways."""
    monkeypatch.setattr(assignments, "_CHEAP", -1.0)
    monkeypatch.setattr(assignments, "_cost_of_elimination", lambda *_: 1e7)
    monkeypatch.setattr(best, "cheap_order", lambda *_: None)
    monkeypatch.setattr(bounds, "cheap_plan", lambda *_: None)
