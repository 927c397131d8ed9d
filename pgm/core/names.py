"""Names of variables: collections of them, looking them up, and listing them in messages.

Names are text. A whole number used as a name means its text, so that the nodes of a networkx graph
and the columns of `DataFrame(array)` can be named as they are there.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from itertools import islice
from numbers import Integral
from typing import Any, TypeVar
from unicodedata import decomposition, normalize

from pgm.runtime.errors import InvalidInput, UnknownName

Names = str | Iterable[str]
"""One name, or a collection of names."""

V = TypeVar("V")

_LOOK_ALIKES = str.maketrans(
    "\u2010\u2011\u2013\u2212\u2018\u2019\u201c\u201d",  # Dashes and curly quotes.
    "----''\"\"",
    "\u00ad\u200b\u200e\u200f\u2060\ufeff",  # Marks that have no width.
)


class NameSet(frozenset[str]):
    """A frozenset of names that iterates and prints in sorted order, so output repeats."""

    __slots__ = ()

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(super().__iter__()))

    def __contains__(self, name: object) -> bool:
        return frozenset.__contains__(self, name if type(name) is str else spelled(name))

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self)) + "}" if self else "set()"


class ByName(Mapping[str, V]):
    """A read-only mapping from names that answers a misspelt name with the nearest one."""

    __slots__ = ("_items",)

    def __init__(self, items: dict[str, V]) -> None:
        self._items = items

    def __getitem__(self, name: str) -> V:
        try:
            return self._items[name]
        except (KeyError, TypeError):
            return self._items[known_name(name, self._items)]

    def __contains__(self, name: object) -> bool:
        return name in self._items or spelled(name) in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


def spelled(name: Any) -> Any:
    """The text of a whole number. Anything else comes back as it is."""
    if isinstance(name, (str, bool)):
        return name
    return str(name) if isinstance(name, Integral) else name


def check_name(name: object) -> str:
    """The name as text, if it can name a variable."""
    text = name if isinstance(name, str) else spelled(name)
    if not isinstance(text, str) or not text.strip():
        raise InvalidInput(
            f"a variable's name must be text that is not blank, or a whole number, not {name!r}"
        )
    return str(text)


def known_name(name: object, names: Collection[str]) -> str:
    """The name as text, if it is one of these."""
    text = spelled(name)
    if isinstance(text, str) and text in names:
        return text
    raise unknown_name(name, names) from None


def as_names(names: Names | None, what: str = "variables") -> tuple[str, ...]:
    """One name or a collection of names as a tuple without repeats."""
    if isinstance(names, str):
        return (names,)
    if names is None:
        return ()
    # Python has no literal for the empty set, and `{}` is what people write for it.
    if isinstance(names, Mapping) and names and not isinstance(names, ByName | Set):
        raise InvalidInput(f"{what} takes names only, with no states: pass {list(names)!r}")
    if not isinstance(names, Iterable):
        if not isinstance(name := spelled(names), str):
            raise InvalidInput(f"{what} must be a name or a collection of names, not {names!r}")
        return (name,)
    found = list(names)
    for name in found:
        if not isinstance(name, str):
            return _spelled_names(found, what)
    return tuple(dict.fromkeys(found))


def _spelled_names(names: Iterable[object], what: str) -> tuple[str, ...]:
    found = list(map(spelled, names))
    for name in found:
        if not isinstance(name, str):
            raise InvalidInput(f"{what} must hold names (text or whole numbers), not {name!r}")
    return tuple(dict.fromkeys(found))


def as_ordered_names(names: Names, what: str) -> tuple[str, ...]:
    """As `as_names`, where the order shapes the result: no set of several, no repeats."""
    if isinstance(names, str | Mapping) or not isinstance(names, Iterable):
        return as_names(names, what)
    found = in_order(names, what)
    distinct = as_names(found, what)
    if len(distinct) < len(found):
        refuse_repeats(tuple(map(spelled, found)), what)
    return distinct


def as_mapping(pairs: Any, what: str) -> Mapping[Any, Any]:
    """A mapping from names, from itself or from a pandas Series. `what` says what it should map."""
    mapping = as_label_mapping(pairs, what)
    for name in mapping:
        if not isinstance(name, str):
            names = tuple(map(spelled, mapping))
            refuse_repeats(names, "the names")
            return dict(zip(names, mapping.values(), strict=True))
    return mapping


def as_label_mapping(pairs: Any, what: str) -> Mapping[Any, Any]:
    """As `as_mapping`, where the keys are not names, so that numbers stay numbers."""
    if isinstance(pairs, Mapping):
        return pairs
    if not hasattr(pairs, "items"):
        raise InvalidInput(f"{what}; got {pairs!r}")
    items = list(pairs.items())
    refuse_repeats(tuple(key for key, _ in items), "the labels of this table")
    return dict(items)


def in_order(items: Iterable[V], what: str) -> tuple[V, ...]:
    """The items as a tuple, unless they come in a set, which has no order."""
    if isinstance(items, Set) and not isinstance(items, type({}.keys())) and len(items) > 1:
        raise InvalidInput(f"for {what} the order matters, and a set has none: pass a list")
    if not isinstance(items, Iterable) or getattr(items, "ndim", 1) == 0:
        raise InvalidInput(f"{what} must be a list, not {items!r}")
    return tuple(items)


def refuse_repeats(labels: tuple[object, ...], what: str) -> None:
    """Raise if a label occurs twice."""
    if len(set(labels)) < len(labels):
        seen = set()
        for label in labels:
            if label in seen:
                raise InvalidInput(f"{label!r} appears twice in {what}")
            seen.add(label)


def refuse_overlap(*sets: Iterable[str]) -> None:
    """Raise if a name is in two of the sets of an independence query."""
    seen: set[str] = set()
    for names in map(set, sets):
        if shared := seen & names:
            raise InvalidInput(
                f"the sets must not overlap, but {listed(sorted(shared))} is in two of them"
            )
        seen |= names


def tidy_text(text: str) -> str:
    """One spelling for all texts that look alike: in their spaces, accents, dashes and widths."""
    if not text.isascii():
        text = normalize("NFC", "".join(map(_ordinary_form, text.translate(_LOOK_ALIKES))))
    return " ".join(text.split())


def _ordinary_form(character: str) -> str:
    """The usual form of a wide letter or a ligature. 10² is not 102, so raised digits stay."""
    keeps_its_meaning = decomposition(character).startswith(("<wide>", "<narrow>", "<compat>"))
    return normalize("NFKC", character) if keeps_its_meaning else character


def plain_text(label: object) -> str:
    """A label's `tidy_text`, apart from letter case."""
    return tidy_text(str(label).casefold())


def nearest(label: object, choices: Iterable[str]) -> str | None:
    """The choice that the label most looks like, if any does."""
    from difflib import get_close_matches

    by_text = {plain_text(choice): choice for choice in choices}
    text = plain_text(label)
    if text in by_text:
        return by_text[text]
    close = get_close_matches(text, list(islice(by_text, 20_000)), n=1)
    return by_text[close[0]] if close else None


def unknown_name(name: object, choices: Iterable[str], kind: str = "variable") -> UnknownName:
    """The error for a name that is not among the choices."""
    choices = list(choices)
    guess = nearest(name, choices)
    advice = f"did you mean {guess!r}?" if guess else f"the choices are {listed(choices) or 'none'}"
    return UnknownName(f"there is no {kind} {name!r}; {advice}")


def listed(items: Iterable[object], most: int = 12) -> str:
    """Items between commas for a message, cut short if there are many."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(number: int, noun: str) -> str:
    """'1 edge', '2,000 edges'."""
    return f"{number:,} {noun}" + "s" * (number != 1)


def check_choice(choice: object, what: str, choices: Collection[str]) -> None:
    """Refuse what is not one of the choices."""
    if choice not in choices:
        raise unknown_name(choice, choices, what)
