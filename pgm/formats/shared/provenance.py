"""What a network knows beyond its tables, as annotations: its marks, and what it learned from.

The record of learning is what lets `do` refuse an effect that the cases do not determine. It is
written only where it could do so, which keeps the files of most other networks plain.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import get_args

import numpy as np

from pgm.bayesnet import BayesNet
from pgm.bayesnet.network import remembering
from pgm.bayesnet.provenance import Learned, Provenance
from pgm.core.cpt import CPT
from pgm.core.names import NameSet
from pgm.data.fitting import FitMethod, Fitting
from pgm.formats.shared.annotations import (
    COUNTS,
    FITTING,
    INFERRED,
    LEARNED,
    MARKS,
    SUPPORTED,
    WORTH,
    Annotations,
    numbers_in,
    numbers_text,
)
from pgm.formats.shared.notes import noted
from pgm.graphs.base import Positions
from pgm.graphs.marks import MARKS as KNOWN_MARKS
from pgm.runtime.arrays import Floats, frozen
from pgm.runtime.checks import as_weights
from pgm.runtime.errors import Advice, FormatError

_LATENT, _THROUGH_LATENT = "latent", "through_latent"


def annotations_of(net: BayesNet) -> dict[str, dict[str, str]]:
    """The annotations of each variable that has any."""
    by_name = _record_of(net)
    marks = net.graph.marks
    for name in set().union(*marks.values()):
        by_name.setdefault(name, {})[MARKS] = " ".join(m for m in marks if name in marks[m])
    return by_name


def _record_of(net: BayesNet) -> dict[str, dict[str, str]]:
    fitting, record = net.fitting, net.provenance
    if fitting is None or record is None or record.trusted or not record.tables:
        return {}
    supported = all(table.supported.all() for table in record.tables.values())
    if supported and not (record.latent or net.graph.selected):
        return {}
    if record.replaced:
        raise FormatError(
            "this format cannot say which effects of the intervention the cases leave undetermined",
            advice=[
                Advice("save as .json"),
                Advice("save the network as it was before"),
                Advice("take its tables as the truth", "do", trust_tables=True),
            ],
        )
    by_name = {name: {LEARNED: _LATENT} for name in record.latent}
    for name, table in record.tables.items():
        roles = [_LATENT] * (name in record.latent) + [_THROUGH_LATENT] * table.through_latent
        arrays = {COUNTS: table.counts, WORTH: table.sample_size, INFERRED: table.inferred}
        by_name[name] = {
            **{key: numbers_text(own.ravel()) for key, own in arrays.items() if own is not None},
            SUPPORTED: "".join("01"[row] for row in table.supported.ravel().tolist()),
        } | ({LEARNED: " ".join(roles)} if roles else {})
    numbers = map(float, [fitting.converged, fitting.cases, record.resolution, *fitting.history])
    by_name[next(iter(record.tables))][FITTING] = " ".join([fitting.method, *map(repr, numbers)])
    return by_name


def annotated_network(
    cpts: Sequence[CPT],
    by_name: Mapping[str, Annotations],
    title: str = "",
    positions: Positions | None = None,
) -> BayesNet:
    """The network of these CPTs, with what `annotations_of` wrote."""
    marks = {mark: _having(mark, MARKS, by_name) for mark in KNOWN_MARKS} if by_name else {}
    net = BayesNet(cpts, title=title, positions=positions, **marks)
    learned = [name for name, annotations in by_name.items() if COUNTS in annotations]
    if not learned:
        return net
    tables: dict[str, Learned] = {}
    with suppress(ValueError):
        fitting, resolution = _fitting(by_name)
        for name in learned:
            with suppress(ValueError, KeyError):
                tables[name] = _learned(net.cpt(name), by_name[name])
        latent = NameSet(_having(_LATENT, LEARNED, by_name))
        net = remembering(net, fitting, Provenance(tables, latent, resolution))
    edited = (name for name in learned if name not in tables)
    notes = [f"{name}: its counts no longer fit, so the table is taken as true" for name in edited]
    return noted(net, notes)


def _having(word: str, key: str, by_name: Mapping[str, Annotations]) -> list[str]:
    return [name for name, found in by_name.items() if word in found.get(key, "").split()]


def _fitting(by_name: Mapping[str, Annotations]) -> tuple[Fitting, float]:
    """The fitting, and the share of the total weight that one case has."""
    word, *numbers = max(found.get(FITTING, "") for found in by_name.values()).split()
    (method,) = (method for method in get_args(FitMethod) if method == word)
    converged, cases, resolution, *history = map(float, numbers)
    return Fitting(method, cases, tuple(history), bool(converged)), abs(resolution)


def _learned(cpt: CPT, annotations: Annotations) -> Learned:
    def array(key: str, shape: list[int]) -> Floats:
        return frozen(as_weights(numbers_in(annotations[key]), "counts").reshape(shape))

    shape = [len(variable) for variable in cpt.variables]
    supported = np.array([row == "1" for row in annotations[SUPPORTED]])
    through_latent = _THROUGH_LATENT in annotations.get(LEARNED, "").split()
    if WORTH not in annotations:
        rows = shape[:-1] if len(supported) > 1 else []
        return Learned.uncounted(through_latent, frozen(supported.reshape(rows)))
    return Learned(
        counts=array(COUNTS, shape),
        supported=frozen(supported.reshape(shape[:-1])),
        through_latent=through_latent,
        sample_size=array(WORTH, shape[:-1]),
        inferred=array(INFERRED, shape[:-1]) if INFERRED in annotations else None,
    )
