"""Edits of a Bayesian network. Each gives a new one, with all that was declared and still applies.

What the network remembers of its cases follows each table. A row that is changed counts as written
by hand from then on.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pgm.bayesnet.network import BayesNet, remembering
from pgm.bayesnet.provenance import SAMPLE_SIZE_BY_HAND, Learned
from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT, continuous_parent
from pgm.core.factor import require_table
from pgm.core.linear_gaussian import ContinuousDistribution, Distribution
from pgm.core.names import (
    Names,
    NameSet,
    as_mapping,
    as_names,
    check_name,
    plain_text,
    refuse_repeats,
)
from pgm.core.noisy_max import NoisyMax
from pgm.core.variable import State, Variable
from pgm.runtime.arrays import frozen
from pgm.runtime.checks import require_kind
from pgm.runtime.errors import Advice, InvalidInput

Tables = dict[str, tuple[Any, Learned | None]]
"""By child: the distribution, and what stands behind it if it was learned."""

_SAME_NUMBER = 1e-12  # A spreadsheet keeps 15 digits.


def with_cpts(net: BayesNet, cpts: Iterable[Distribution]) -> BayesNet:
    """See `BayesNet.with_cpts`."""
    tables, names = _tables(net), []
    for cpt in cpts:
        require_kind(cpt, Distribution, "a pgm.CPT or a pgm.LinearGaussian for each argument")
        names.append(name := cpt.child.name)
        if name in tables and not (isinstance(cpt, CPT) and isinstance(tables[name][0], CPT)):
            tables[name] = cpt, tables[name][1] if cpt == tables[name][0] else None
        elif name in tables and isinstance(cpt, CPT):
            cpt = _as_declared(cpt, net.variables)
            tables[name] = cpt, _unchanged_rows(cpt, *tables[name])
        else:
            _refuse_other_case(name, net.variables)
            tables[name] = cpt, None
    refuse_repeats(tuple(names), "the children of the new CPTs")
    return _rebuilt(net, tables, changed=names)


def _refuse_other_case(name: str, known: Iterable[str]) -> None:
    """Such a CPT was meant to replace another, and would be added beside it with no effect."""
    for other in known:
        if plain_text(other) == plain_text(name):
            raise InvalidInput(
                f"the network has {other!r}, and this is a CPT of {name!r}",
                Advice(f"spell it {other!r} to replace that CPT"),
                Advice("give a new variable a name of its own"),
            )


def _as_declared(cpt: CPT, declared: Mapping[str, Variable]) -> Any:
    """Variables that have their old states keep their order and cuts. The child may get a title."""
    new, old = cpt.child, declared[cpt.child.name]
    if new.cuts or not _has_states_of(new, old):
        return cpt
    parents = [
        declared[own.name] if _has_states_of(own, declared.get(own.name)) else own
        for own in cpt.parents
    ]
    child = Variable(old.name, old.states, title=new.title or old.title, cuts=old.cuts)
    aligned = cpt.aligned([*parents, old])
    assert isinstance(aligned, CPT)
    return relabelled(aligned, (*parents, child))


def _has_states_of(new: Variable, old: Variable | None) -> bool:
    """In any order, and as a spreadsheet may spell them."""
    if not isinstance(old, Variable):
        return False
    found = {position for state in new.states for position in old.matches(state)}
    return len(found) == len(new) == len(old)


def _unchanged_rows(new: CPT, old: CPT, learned: Learned | None) -> Learned | None:
    """The record of a table in which only the rows that are as they were keep their cases."""
    if learned is None or learned.sample_size is None or isinstance(new, NoisyMax):
        return None
    if new.variables != old.variables:
        return None
    kept = np.asarray(np.isclose(new.values, old.values, rtol=_SAME_NUMBER, atol=0).all(axis=-1))
    if not kept.any():
        return None
    return learned._replace(
        counts=frozen(learned.counts * kept[..., None]),
        supported=np.asarray(learned.supported | ~kept),
        sample_size=np.where(kept, learned.sample_size, SAMPLE_SIZE_BY_HAND),
        inferred=None if learned.inferred is None else np.asarray(learned.inferred * kept),
    )


def with_edge(net: BayesNet, parent: str, child: str) -> BayesNet:
    """See `BayesNet.with_edge`."""
    cause, tables = net.variables[parent], _tables(net)
    cpt, learned = tables[net.variables[child].name]
    if cause in cpt.parents:
        return net
    wider: Distribution
    if isinstance(cpt, ContinuousDistribution):
        from pgm.bayesnet.mixed.editing import with_parent

        wider = with_parent(cpt, cause)
    elif isinstance(cause, Continuous):
        raise continuous_parent(cause.name, cpt.child.name, Advice("turn the edge round"))
    elif isinstance(cpt, NoisyMax):
        causes = {**dict(zip(cpt.parents, cpt.effects, strict=True)), cause: {}}
        wider = NoisyMax(cpt.child, causes, cpt.leak, cpt.levels)
    else:
        require_table((cause, *cpt.variables), f"the CPT of {cpt.child.name}")
        wider = CPT(cpt.child, np.stack([cpt.values] * len(cause), axis=-2), (*cpt.parents, cause))
    if learned:
        supported = learned.supported
        if supported.ndim and isinstance(cause, Variable):
            supported = np.stack([supported] * len(cause), axis=-1)
        learned = Learned.uncounted(learned.through_latent, supported)
    tables[cpt.child.name] = wider, learned
    return _rebuilt(net, tables, changed=[cpt.child.name])


def without_edge(net: BayesNet, parent: str, child: str) -> BayesNet:
    """See `BayesNet.without_edge`."""
    cause = net.variables[parent]
    cpt = net.cpt(child)
    tables = _tables(net)
    if cause not in cpt.parents:
        raise InvalidInput(f"there is no edge {cause.name} -> {cpt.child.name}")
    tables[cpt.child.name] = _averaged(net, *tables[cpt.child.name], {cause.name})
    return _rebuilt(net, tables, changed=[cpt.child.name])


def without(net: BayesNet, names: Names) -> BayesNet:
    """See `BayesNet.without`."""
    gone = {net.variables[name].name for name in as_names(names)}
    tables = Tables()
    for name, (cpt, learned) in _tables(net).items():
        if name not in gone:
            lost = gone.intersection(cpt.names)
            tables[name] = _averaged(net, cpt, learned, lost) if lost else (cpt, learned)
    return _rebuilt(net, tables, changed=gone)


def _averaged(
    net: BayesNet, cpt: Distribution, learned: Learned | None, lost: set[str]
) -> tuple[Distribution, Learned | None]:
    """A distribution and its record, with some of its parents averaged out."""
    if isinstance(cpt, ContinuousDistribution):
        from pgm.bayesnet.mixed.editing import without_parents

        return without_parents(net, cpt, lost), learned and _unordered(learned)
    if isinstance(cpt, NoisyMax):
        return _averaged_gate(net, cpt, lost), learned
    axes = tuple(axis for axis, name in enumerate(cpt.names) if name in lost)
    joint = net.query(cpt.names[:-1]).values
    alone = joint.sum(axis=tuple(set(range(joint.ndim)) - set(axes)), keepdims=True)
    weights = np.where(joint.sum(axis=axes, keepdims=True) > 0, joint, alone)
    weights /= weights.sum(axis=axes, keepdims=True)
    kept = [parent for parent in cpt.parents if parent.name not in lost]
    narrower = CPT(cpt.child, (weights[..., None] * cpt.values).sum(axis=axes), kept)
    if learned is None:
        return narrower, None
    supported = np.asarray(np.broadcast_to(learned.supported, joint.shape).any(axis=axes))
    if learned.sample_size is None:
        return narrower, Learned.uncounted(learned.through_latent, supported)
    counts = frozen(learned.counts.sum(axis=axes))
    sample_size = np.asarray(learned.sample_size.sum(axis=axes))
    inferred = None if learned.inferred is None else np.asarray(learned.inferred.sum(axis=axes))
    return narrower, Learned(counts, supported, learned.through_latent, sample_size, inferred)


def _averaged_gate(net: BayesNet, gate: NoisyMax, lost: set[str]) -> NoisyMax:
    """What the lost causes yield on average goes into the leak."""
    causes = dict(zip(gate.parents, gate.effects, strict=True))
    gone = {parent: causes.pop(parent) for parent in gate.parents if parent.name in lost}
    by_state = NoisyMax(gate.child, gone, gate.leak, gate.levels).values
    leak = np.tensordot(net.query([parent.name for parent in gone]).values, by_state, len(gone))
    return NoisyMax(gate.child, causes, leak, gate.levels)


def rename(
    net: BayesNet, names: Mapping[str, str] | None, states: Mapping[str, Mapping[Any, State]] | None
) -> BayesNet:
    """See `BayesNet.rename`."""
    asked = {} if names is None else as_mapping(names, "rename maps old names to new ones")
    new_name = {name: name for name in net.variables}
    new_name |= {net.variables[old].name: check_name(new) for old, new in asked.items()}
    refuse_repeats(tuple(new_name.values()), "the new names")
    labels = {variable.name: list(variable.states) for variable in net._domain.variables}
    usage = "states maps each variable's old name to a mapping from old states to new ones"
    for name, changes in ({} if states is None else as_mapping(states, usage)).items():
        require_kind(changes, Mapping, "a mapping from old states to new ones")
        require_kind(net.variables[name], Variable, "a variable that has states")
        for old, new in changes.items():
            labels[net.variables[name].name][net.variables[name].index(old)] = new
    variables = {
        name: Continuous(new_name[name], title=old.title)
        if isinstance(old, Continuous)
        else Variable(new_name[name], labels[name], title=old.title, cuts=old.cuts)
        for name, old in net.variables.items()
    }
    tables = {
        new_name[name]: (relabelled(cpt, tuple(map(variables.get, cpt.names))), learned)
        for name, (cpt, learned) in _tables(net).items()
    }
    return _rebuilt(net, tables, new_name=new_name)


def relabelled(cpt: Distribution, family: tuple[Any, ...]) -> Distribution:
    """The same numbers over other variables, whose states stand for the old ones by position."""
    *parents, child = family
    if isinstance(cpt, ContinuousDistribution):
        return cpt.unchecked(family, cpt.numbers)
    if not isinstance(cpt, NoisyMax):
        return CPT.unchecked(family, cpt.values)
    levels = [child.states[cpt.child.index(level)] for level in cpt.levels]
    return NoisyMax(child, dict(zip(parents, cpt.effects, strict=True)), cpt.leak, levels)


def _tables(net: BayesNet) -> Tables:
    if net.provenance is not None and net.provenance.replaced:
        raise InvalidInput(
            "a learned network cannot be edited after do, whose checks would no longer hold",
            Advice("edit it first, and then intervene"),
        )
    records = {} if net.provenance is None else net.provenance.tables
    return {cpt.child.name: (cpt, records.get(cpt.child.name)) for cpt in net.factors}


def _rebuilt(
    net: BayesNet,
    tables: Tables,
    changed: Iterable[str] = (),
    new_name: Mapping[str, str] | None = None,
) -> BayesNet:
    """A network of these tables. A variable whose table has `changed` is no longer forced."""
    now = new_name or {name: name for name in net.variables if name in tables}

    def followed(names: Iterable[str]) -> NameSet:
        return NameSet(now[name] for name in names if name in now)

    edited = BayesNet(
        (cpt for cpt, _ in tables.values()),
        title=net.title,
        positions={now[name]: place for name, place in net.positions.items() if name in now},
        **{mark: followed(names) for mark, names in net.marks.items()},
    )
    if forced := followed(net.forced.difference(changed)):
        edited._set(forced=forced)
    # Where a parent's states have a new order, the counts no longer line up with the table.
    records = {
        name: learned if edited.cpt(name).variables == cpt.variables else _unordered(learned)
        for name, (cpt, learned) in tables.items()
        if learned
    }
    if net.provenance is None or not records:
        return edited
    provenance = net.provenance._replace(tables=records, latent=followed(net.provenance.latent))
    return remembering(edited, net.fitting, provenance)


def _unordered(learned: Learned) -> Learned:
    return Learned.uncounted(learned.through_latent, np.array(learned.supported.all()))
