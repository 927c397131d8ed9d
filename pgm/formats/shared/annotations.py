"""What a format has no place for, written as properties of a variable that other programs skip.

| key | value |
|---|---|
| `pgm_state_type` | `int`, `float` or `bool` |
| `pgm_marks` | marks such as `unobserved selected` |
| `pgm_name` | `stand_in:name` |
| `pgm_states` | `stand_in:state` for each state, in the model's order; `stand_in:` if unused |
| `pgm_cuts` | the values at which each bin after the first starts |
| `pgm_counts` | the cases in each cell of a learned table, in the model's order |
| `pgm_supported` | 1 or 0 for each row of it: whether a case supports the row |
| `pgm_worth`, `pgm_inferred` | for each row: its cases and the prior's; how many EM inferred |
| `pgm_fitting` | on one variable: method, converged, cases, one case's share, and the history |
| `pgm_learned` | `latent` for such a variable, and `through_latent` for a table learned so |

Values are percent-encoded where they would upset any format. An annotation that no longer fits its
variable, because somebody has edited the file, is passed over.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

PREFIX = "pgm_"
STATE_TYPE, MARKS, NAME, STATES = "pgm_state_type", "pgm_marks", "pgm_name", "pgm_states"
CUTS = "pgm_cuts"
COUNTS, SUPPORTED, WORTH, INFERRED = "pgm_counts", "pgm_supported", "pgm_worth", "pgm_inferred"
FITTING, LEARNED = "pgm_fitting", "pgm_learned"

Annotations = Mapping[str, str]

_UNSAFE = re.compile(r"[^A-Za-z0-9_<>=+.()\[\]-]+")
_ENCODED = re.compile("(?:%[0-9A-F]{2})+")


def numbers_text(numbers: Iterable[float]) -> str:
    """The value of an annotation that lists numbers, with every digit."""
    return " ".join(repr(float(number)).removesuffix(".0") for number in numbers)


def numbers_in(text: str) -> list[float]:
    """The numbers that `numbers_text` wrote. Anything else is a `ValueError`."""
    return list(map(float, text.split()))


def pairs_text(pairs: Iterable[tuple[str, str]]) -> str:
    """The value of `NAME` or `STATES`, from each label as it is written and as it is meant."""
    return " ".join(f"{_encoded(written)}:{_encoded(meant)}" for written, meant in pairs)


@lru_cache(maxsize=1024)  # Variables repeat their states.
def _pairs_in(text: str) -> Mapping[str, str]:
    pairs = (pair.partition(":") for pair in text.split())
    return {_decoded(written): _decoded(meant) for written, _, meant in pairs}


def _encoded(label: str) -> str:
    return _UNSAFE.sub(lambda run: "%" + run[0].encode().hex("%").upper(), label)


def _decoded(text: str) -> str:
    return _ENCODED.sub(
        lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="replace"), text
    )


def meant_name(written: str, annotations: Annotations) -> str:
    """The name that a written one stands for."""
    return _pairs_in(annotations.get(NAME, "")).get(written) or written


def meant_states(written: Sequence[str], annotations: Annotations) -> tuple[list[str], list[int]]:
    """The states that the written ones stand for, and the position of each in the file."""
    meant = _pairs_in(annotations[STATES])
    positions = {label: position for position, label in enumerate(written)}
    if meant.keys() != positions.keys():
        return list(written), list(range(len(written)))
    used = [label for label in meant if meant[label]]
    return [meant[label] for label in used], [positions[label] for label in used]


def comment_lines(by_name: Mapping[str, Annotations], marker: str) -> Iterator[str]:
    """The annotations of each variable as comments, for a format without properties."""
    for name, annotations in by_name.items():
        yield from (f"{marker} {key} of {name} = {value}" for key, value in annotations.items())


def in_comments(text: str, marker: str) -> dict[str, dict[str, str]]:
    """The annotations that `comment_lines` wrote."""
    by_name: dict[str, dict[str, str]] = {}
    for key, name, value in re.findall(rf"\n{marker} ({PREFIX}\w+) of (\w+) = (.*)", text):
        by_name.setdefault(name, {})[key] = value
    return by_name
