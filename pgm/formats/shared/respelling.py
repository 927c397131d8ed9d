"""Readable identifiers for labels that a format does not allow, such as `under_25` for `<25`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import combining, normalize

from pgm.formats.shared.labels import LabelRule

_LONGEST = 26  # Netica allows 30 characters, and a number may have to follow.

_WORDS_FOR_SIGNS = {
    r"^[(\[](.+?),(.+)[)\]]$": r"\1 to \2",
    r"<=|≤": " at most ",
    r">=|≥": " at least ",
    r"!=|≠|^[~¬!]": " not ",
    r"<": " under ",
    r">": " over ",
    r"(?<=\d)\s*[-\u2013]\s*(?=-?\d)": " to ",
    r"(?:(?<![^\s(])|(?<=\de))[-\u2212](?=\d|inf|$)": " minus ",
    r"\+": " plus ",
    r"%": " percent ",
    r"&": " and ",
}


@lru_cache(maxsize=1024)  # Variables repeat their states.
def respelt(labels: tuple[str, ...], spelling: LabelRule) -> tuple[str, ...]:
    """Distinct labels in this spelling. Those that it allows stay as they are.

    >>> from pgm.formats.shared.labels import IDENTIFIER
    >>> respelt(("<25", "25-40", ">=40", "not known", "Größe"), IDENTIFIER)
    ('under_25', 'x25_to_40', 'at_least_40', 'not_known', 'Grosse')
    """
    reserved = set(filter(spelling.allows, labels))
    chosen = dict[str, None]()
    next_number: dict[str, int] = {}
    for label in labels:
        if label not in reserved or label in chosen:
            words = _in_words(label)
            label = stem = _first_allowed(spelling, [words, f"{words}_", f"x{words}"])
            while label in reserved or label in chosen:
                number = next_number.get(stem, 2)
                next_number[stem] = number + 1
                label = _first_allowed(spelling, [f"{stem}_{number}", f"x{stem[:16]}_{number}"])
        chosen[label] = None
    return tuple(chosen)


def _first_allowed(spelling: LabelRule, labels: Iterable[str]) -> str:
    return next(filter(spelling.allows, labels), "x")


def _in_words(label: str) -> str:
    """ASCII letters and digits between underscores. Other scripts give their code points."""
    for sign, words in _WORDS_FOR_SIGNS.items():
        label = re.sub(sign, words, label)
    plain = "".join(c for c in normalize("NFKD", label.replace("ß", "ss")) if not combining(c))
    plain = re.sub(r"[^\W\0-\x7f]", lambda letter: f"u{ord(letter[0]):04x}", plain)
    return "_".join(re.findall("[A-Za-z0-9]+", plain))[:_LONGEST] or "x"
