"""The looks of things.

The hues are Okabe and Ito's, which people with any common colour blindness tell apart. No meaning
rests on hue alone: lightness, line width, dashes or words repeat it, so pictures survive in grey.
"""

from typing import NamedTuple

INK, SLATE, GREY, PALE, WHITE = "#1a1a1a", "#44505c", "#8c939a", "#e4e7ea", "#ffffff"
BLUE, MIST = "#0072b2", "#eaf3fa"
ORANGE, CREAM, VERMILION = "#e69f00", "#f5cb70", "#d55e00"
GREEN, PURPLE, SKY = "#009e73", "#cc79a7", "#56b4e9"
HUES = (BLUE, ORANGE, GREEN, PURPLE, SKY, SLATE)
"""For a few things of one kind, such as scenarios or states."""

TITLE_SIZE, NAME_SIZE, SMALL_SIZE = 15.0, 13.0, 10.5
DASHES, DOTS = (3.5, 2.5), (1.0, 2.2)
THINNEST, COLOURED_WIDTH, THICKEST = 0.4, 2.0, 3.6


class Look(NamedTuple):
    """How a node or an edge is painted. Widths are in points."""

    fill: str = MIST
    line: str = SLATE
    width: float = 1.2
    dashes: tuple[float, float] | None = None
    ink: str = INK
    """The colour of its text."""


PLAIN = Look()
GIVEN = Look(fill="#c9ced3", line=INK, width=2.6)
SOFT = Look(fill=PALE, line=INK, width=2.0, dashes=(2.2, 1.3))
FORCED = Look(fill="#bfe7dc", line=GREEN, width=3.0)
UNOBSERVED = Look(fill=WHITE, dashes=DASHES)
EXPOSURE = Look(fill="#cfe5f5", line=BLUE, width=2.0)
OUTCOME = Look(fill="#fbe9c0", line=ORANGE, width=2.0)
HIDDEN = Look(fill=CREAM)
FACTOR = Look(fill=SLATE)
CLIQUE = Look(fill="#cfe5f5", width=1.5)
SEPARATOR = Look(fill=WHITE, line=GREY, width=1.0, ink=SLATE)

X_SET = Look(fill=BLUE, line=INK, ink=WHITE)
Y_SET = Look(fill=ORANGE, line=INK)
PRUNED = Look(fill=WHITE, line="#aab0b6", width=1.1, dashes=DOTS, ink=GREY)
CUT = Look(line=GREY, width=1.4, dashes=DASHES)
OPEN = Look(fill=WHITE, line=VERMILION, width=3.2)
CLOSED = Look(fill=WHITE, line=PURPLE, width=3.6)
CAUSAL = Look(line=BLUE, width=2.4)
BIDIRECTED = Look(width=1.3, dashes=DASHES)
FILL_IN = Look(line=VERMILION, width=1.6, dashes=DASHES)

POSITIVE = Look(line=BLUE)
NEGATIVE = Look(line=VERMILION, dashes=(2.5, 1.5))


def width_for(share: float) -> float:
    """The width of an edge whose number is this share of the largest."""
    return THINNEST + (THICKEST - THINNEST) * share
