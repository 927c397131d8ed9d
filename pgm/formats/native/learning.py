"""What a learned Bayesian network remembers of its cases, in pgm's own format."""

from __future__ import annotations

from typing import get_args

import numpy as np

from pgm.bayesnet.network import BayesNet, remembering
from pgm.bayesnet.provenance import Learned, Provenance
from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import Distribution
from pgm.core.names import ByName, NameSet
from pgm.data.fitting import FitMethod, Fitting
from pgm.formats.native.record import Fields, Record
from pgm.runtime.arrays import Floats, frozen

_BY_ROW = ("worth", "inferred")
_MOMENTS = ("moments", "observed_moments")


def learning_fields(fitting: Fitting, provenance: Provenance) -> Fields:
    """All but the CPTs that `do` replaced, which are written like any factor."""
    learning = fitting._asdict() | {
        "history": np.array(fitting.history),
        "latent": list(provenance.latent),
        "resolution": provenance.resolution,
        "trusted": provenance.trusted,
    }
    tables = []
    for name, table in provenance.tables.items():
        fields = {key: value for key, value in table._asdict().items() if value is not None}
        if table.sample_size is not None:
            fields["worth"] = fields.pop("sample_size")
        arrays = {key: np.asarray(fields[key]) for key in _BY_ROW if key in fields}
        supported = np.asarray(table.supported, np.int8)
        tables.append({"child": name, **fields, **arrays, "supported": supported})
    return {"learning": learning, "learned": tables}


def fitting_from(record: Record) -> Fitting:
    """The record of how a model was learned."""
    method = record.get("method", str)
    history = record.array("history")
    if method not in get_args(FitMethod):
        raise record.error("method", "a method of fitting")
    if history.ndim != 1:
        raise record.error("history", "a list of numbers")
    cases = _positive(record, "cases")
    converged = record.get("converged", bool)
    return Fitting(method, cases, tuple(history.tolist()), converged)  # type: ignore[arg-type]


def with_learning(net: BayesNet, document: Record, replaced: list[CPT]) -> BayesNet:
    """The inverse of `learning_fields`, for a network that has just been built."""
    record = document.record("learning")
    fitting = fitting_from(record)

    natural = ByName({cpt.child.name: cpt for cpt in (*net.factors, *replaced)})
    if replaced:
        BayesNet(natural.values())  # They must make a network too.
    cpts = ((natural[item.get("child", str)], item) for item in document.records("learned"))
    provenance = Provenance(
        {cpt.child.name: _learned(item, cpt) for cpt, item in cpts},
        NameSet(net.variables[name].name for name in record.names("latent")),
        _positive(record, "resolution"),
        tuple(replaced),
        record.get("trusted", bool),
    )
    return remembering(net, fitting, provenance)


def _learned(record: Record, cpt: Distribution) -> Learned:
    shape = tuple(map(len, cpt.variables)) if isinstance(cpt, CPT) else (*cpt.numbers.shape[:-1], 1)
    what = f"the distribution of {cpt.child.name}"

    def moments(key: str) -> Floats:
        numbers = record.array(key)
        wanted = getattr(cpt, "numbers", np.empty(0)).shape
        if numbers.shape != (*wanted, wanted[-1]) or not np.isfinite(numbers).all():
            raise record.error(key, f"a square of moments for each row of {what}")
        return frozen(numbers)

    def amounts(key: str, wanted: tuple[int, ...], part: str) -> Floats:
        numbers = record.array(key)
        if numbers.shape != wanted or not (np.isfinite(numbers) & (numbers >= 0)).all():
            raise record.error(key, f"a count for each {part} of {what}")
        return frozen(numbers)

    is_uncounted = record.array("counts").shape == (1,) and "worth" not in record
    counts = amounts("counts", (1,) if is_uncounted else shape, "cell")
    supported = record.array("supported")
    if supported.shape not in (shape[:-1], ()) or not np.isin(supported, [0, 1]).all():
        raise record.error("supported", f"0 or 1 for each row of {what}")
    by_row = (amounts(key, shape[:-1], "row") if key in record else None for key in _BY_ROW)
    squares = (moments(key) if key in record else None for key in _MOMENTS)
    return Learned(counts, supported == 1, record.get("through_latent", bool), *by_row, *squares)


def _positive(record: Record, key: str) -> float:
    number = record.array(key)
    if number.ndim or not 0 < number < np.inf:
        raise record.error(key, "a positive number")
    return float(number)
