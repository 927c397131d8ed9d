"""Networks in pgm's own format: their variables, and a record for each kind of factor."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from pgm.bayesnet import BayesNet
from pgm.core.continuous import AnyVariable, Continuous
from pgm.core.cpt import CPT
from pgm.core.factor import Factor
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution
from pgm.core.names import ByName, NameSet, refuse_repeats
from pgm.core.noisy_max import NoisyMax
from pgm.core.structured import AnyFactor, Coupling, as_tables
from pgm.core.variable import Variable, as_variables
from pgm.formats.native.continuous import continuous_fields, continuous_from
from pgm.formats.native.learning import learning_fields, with_learning
from pgm.formats.native.record import Fields, Record, attributes, mark_fields
from pgm.markov import MarkovNet
from pgm.markov.grids import Grid, Lattice
from pgm.runtime.arrays import starts_of
from pgm.runtime.errors import FormatError

_INFINITIES = {"inf": math.inf, "-inf": -math.inf}
_LATTICE_ARRAYS = ("field", "edges", "couplings", "agreement")


def network_fields(net: BayesNet | MarkovNet) -> Fields:
    """The kind, variables and factors of a network."""
    fields: Fields = {"kind": "BayesNet" if isinstance(net, BayesNet) else "MarkovNet"}
    if isinstance(net, Grid):
        fields = {"kind": "Grid", "shape": net.shape}
    fields["variables"] = list(map(variable_fields, net.variables.values()))
    fields["factors"] = list(map(factor_fields, _storable(net.factors)))
    fields |= attributes(net, "title", "positions")
    fields |= mark_fields(net.marks)
    if forced := getattr(net, "forced", ()):
        fields["forced"] = sorted(forced)
    if inputs := getattr(net, "inputs", ()):
        fields["inputs"] = sorted(inputs)
    if isinstance(net, BayesNet) and net.fitting and net.provenance:
        fields |= learning_fields(net.fitting, net.provenance)
        fields["replaced"] = list(map(factor_fields, net.provenance.replaced))
    return fields


def network_from(record: Record, kind: str) -> BayesNet | MarkovNet:
    """The inverse of `network_fields`."""
    common = record.title_and_positions() | record.marks()
    declared: list[Any] = list(map(any_variable_from, record.records("variables")))
    refuse_repeats(tuple(variable.name for variable in declared), "the variables")
    variables = ByName({variable.name: variable for variable in declared})
    factors: list[Any] = [factor_from(item, variables) for item in record.records("factors")]
    if kind == "MarkovNet":
        inputs = record.names("inputs") if "inputs" in record else []
        return MarkovNet(factors, declared, inputs=inputs, **common)
    if kind == "Grid":
        shape = tuple(record.get("shape", list))
        if [type(side) for side in shape] != [int, int] or math.prod(shape) != len(declared):
            raise record.error("shape", "the rows and columns that the variables fill")
        grid = Grid(factors, declared, **common)
        grid._set(shape=shape)
        return grid
    net = BayesNet(factors, **common)
    if missing := [name for name in variables if name not in net.variables]:
        raise FormatError(f"{missing[0]} has no probability table")
    if "forced" in record:
        net._set(forced=NameSet(net.variables[name].name for name in record.names("forced")))
    if "learning" not in record:
        return net
    replaced: list[Any] = [factor_from(item, variables) for item in record.records("replaced")]
    if not all(isinstance(cpt, Distribution) for cpt in replaced):
        raise record.error("replaced", "a list of CPTs")
    return with_learning(net, record, replaced)


def variable_fields(variable: AnyVariable) -> Fields:
    """A variable's name, states, title and cuts."""
    title = {"title": variable.title} if variable.title else {}
    if isinstance(variable, Continuous):
        return {"name": variable.name, "continuous": True, **title}
    states = [{"float": str(s)} if s in _INFINITIES.values() else s for s in variable.states]
    cuts = {"cuts": variable.cuts} if variable.cuts else {}
    return {"name": variable.name, "states": states, **title, **cuts}


def variable_from(record: Record) -> Variable:
    """The inverse of `variable_fields`."""
    states = list(map(_state, record.get("states", list)))
    title = record.get("title", str, "")
    cuts = record.array("cuts") if "cuts" in record else ()
    return Variable(record.get("name", str), states, title=title, cuts=cuts)


def any_variable_from(record: Record) -> AnyVariable:
    """As `variable_from`, where it may be continuous."""
    if record.get("continuous", bool, False):
        return Continuous(record.get("name", str), title=record.get("title", str, ""))
    return variable_from(record)


def _state(label: Any) -> Any:
    """JSON has no infinity, so that state is written {"float": "inf"}."""
    return _INFINITIES.get(str(label.get("float")), label) if isinstance(label, dict) else label


def _storable(factors: Iterable[AnyFactor]) -> Iterator[AnyFactor]:
    """The factors, with any compound that has no kind of its own in a file cut into its tables."""
    for factor in factors:
        has_kind = isinstance(
            factor, Factor | Coupling | Lattice | NoisyMax | ContinuousDistribution
        )
        yield from [factor] if has_kind else as_tables([factor])


def factor_fields(factor: AnyFactor | Distribution) -> Fields:
    """The kind, variables and numbers of a factor."""
    if isinstance(factor, ContinuousDistribution):
        return continuous_fields(factor)
    if isinstance(factor, Coupling):
        rows, columns = ([v.name for v in side] for side in (factor.rows, factor.columns))
        return {"kind": "Coupling", "rows": rows, "columns": columns, "weights": factor.weights}
    if isinstance(factor, Lattice):
        kind = "Lattice"
        arrays = attributes(factor, *_LATTICE_ARRAYS)
    elif isinstance(factor, NoisyMax):
        levels = list(map(factor.child.index, factor.levels))
        rows_of_effects = np.vstack([np.empty((0, len(levels))), *factor.effects])
        kind, arrays = "NoisyMax", {"effects": rows_of_effects, "leak": factor.leak}
        arrays["levels"] = levels
    elif isinstance(factor, CPT):
        kind, arrays = "CPT", {"values": factor.values}
    elif isinstance(factor, Factor):
        kind = "Factor"
        arrays = {"values": factor.values} if factor.logs is None else {"logs": factor.logs}
    else:
        raise FormatError(f"no format holds a factor of the class {type(factor).__name__}")
    return {"kind": kind, "variables": [v.name for v in factor.variables], **arrays}


def factor_from(record: Record, variables: Mapping[str, Any]) -> AnyFactor | Distribution:
    """The inverse of `factor_fields`."""

    def named(key: str) -> tuple[Variable, ...]:
        return as_variables([variables[name] for name in record.names(key)], key)

    kind = record.get("kind", str)
    if kind in ("LinearGaussian", "Poisson"):
        return continuous_from(record, variables)
    if kind == "Coupling":
        return Coupling(named("rows"), named("columns"), record.array("weights"))
    scope = named("variables")
    if kind == "Factor" and "logs" in record:
        return Factor.from_energy(scope, -record.array("logs"))
    if kind == "Factor":
        return Factor(scope, record.array("values"))
    if not scope:
        raise record.error("variables", "at least one name")
    if kind == "CPT":
        return CPT(scope[-1], record.array("values"), scope[:-1])
    if kind == "NoisyMax":
        return _noisy_max(record, scope)
    if kind == "Lattice":
        return _lattice(record, scope)
    raise FormatError(f"this pgm knows no kind of factor called {kind!r}")


def _noisy_max(record: Record, family: tuple[Variable, ...]) -> NoisyMax:
    """The parents' effects lie one below another, and the levels are positions of states."""
    *parents, child = family
    effects = record.array("effects")
    levels = record.get("levels", list)
    starts = starts_of(map(len, parents))
    if effects.shape[:1] != (starts[-1],):
        raise record.error("effects", "a row for each state of each parent")
    if not all(type(level) is int and 0 <= level < len(child) for level in levels):
        raise record.error("levels", "the positions of the child's states")
    causes = dict(zip(parents, np.split(effects, starts[1:-1]), strict=False))
    return NoisyMax(child, causes, record.array("leak"), [child.states[i] for i in levels])


def _lattice(record: Record, sites: tuple[Variable, ...]) -> Lattice:
    field, edges, couplings, agreement = arrays = list(map(record.array, _LATTICE_ARRAYS))
    states = len(sites[0])
    edges = edges if edges.size else np.empty((0, 2))
    shapes = [(len(sites), states), (couplings.size, 2), (couplings.size,), (states, states)]
    if not (
        [array.shape for array in (field, edges, couplings, agreement)] == shapes
        and all(np.isfinite(array).all() for array in arrays)
        and all(len(site) == states for site in sites)
        and np.isin(edges, np.arange(len(sites))).all()
        and (edges[:, 0] != edges[:, 1]).all()
    ):
        raise FormatError("the arrays of a lattice do not fit its sites and their states")
    return Lattice(sites, field, edges.astype(np.int64), couplings, agreement)
