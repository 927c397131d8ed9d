"""Baum–Welch from a network's own numbers, of which some may be kept as they are."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from pgm.bayesnet.mixed.em import Family, Units
from pgm.bayesnet.mixed.starts import units_of
from pgm.bayesnet.peaks import Search
from pgm.core.cpt import CPT
from pgm.core.linear_gaussian import Distribution, LinearGaussian
from pgm.core.names import Names, as_names, check_choice, known_name
from pgm.core.noisy_max import NoisyMax
from pgm.data.fitting import as_amount
from pgm.dynamic.engine.answers import answer
from pgm.dynamic.learning.baum_welch import FAINT_PRIOR, Learned, baum_welch, has_enough_starts
from pgm.dynamic.sequences import Sequences
from pgm.dynamic.slices import Slices
from pgm.runtime.errors import Advice, InvalidInput

_TERMS = {"intercepts": slice(1), "coefficients": slice(1, -1), "sds": slice(-1, None)}


def refit(
    slices: Slices,
    sequences: Sequences,
    fixed: Names,
    keep: Names,
    weight: float | None,
    search: Search,
) -> Learned:
    """See `DynamicNet.refit`."""
    search = search.checked()
    weight = as_amount(FAINT_PRIOR if weight is None else weight, "weight")
    fixed = {known_name(name, slices.numbers) for name in as_names(fixed, "fixed")}
    for kind in (keep := as_names(keep, "keep")):
        check_choice(kind, "kind of number", ["first", *_TERMS])
    families = []
    for family in slices.families:
        own, name = family.distribution, family.distribution.child.name
        is_kept = not family.later and ("first" in keep or not has_enough_starts(own, sequences))
        if isinstance(own, NoisyMax):
            if not (is_kept or name in fixed):
                raise InvalidInput(
                    f"{name} is a noisy gate, whose numbers are not learned over time",
                    Advice("keep it as it is", fixed=[*sorted(fixed), name]),
                )
            own = CPT.unchecked(own.variables, own.values)
        is_switched = not sequences.incomplete.isdisjoint(
            v % len(slices.sizes) for v in family.discrete_scope
        )
        families.append(
            Family(own, None)
            if is_kept or name in fixed
            else _to_learn(own, keep, weight, is_switched)
        )
    if all(family.prior is None for family in families):
        raise InvalidInput("every distribution is kept as it is, so there is nothing to learn")
    start = [family.shape for family in families]
    learned = baum_welch(slices, sequences, families, _units(slices, sequences), search, 0, start)
    pairs = zip(families, slices.families, learned.slices.families, strict=True)
    distributions = [(old if own.prior is None else new).distribution for own, old, new in pairs]
    return learned._replace(slices=slices.with_distributions(distributions))


def _to_learn(own: Distribution, keep: Collection[str], weight: float, is_switched: bool) -> Family:
    """The prior is the present table, so a zero stays, and so does a row that is never used."""
    if isinstance(own, CPT):
        return Family(own, weight * own.values)
    prior = np.zeros((*own.numbers.shape, own.numbers.shape[-1]))
    if not isinstance(own, LinearGaussian):
        return Family(own, prior)
    held = np.zeros(own.numbers.shape, np.bool_)
    for kind, terms in _TERMS.items():
        held[..., terms] = kind in keep
    return Family(own, prior, np.asarray(own.sd == 0), is_switched, held if held.any() else None)


def _units(slices: Slices, sequences: Sequences) -> dict[str, Units]:
    """EM keeps each sd near its unit, so that lies between the noise and the variable's spread."""
    units = dict(units_of(sequences.cases))
    unknown = sequences.incomplete.intersection(slices.numbers[name] for name in units)
    smoothed = answer(slices, sequences, "smooth", unknown).summaries if unknown else {}
    for number, (means, _) in smoothed.items():
        units[slices.variables[number].name] = Units(float(means.mean()), float(means.std()) or 1.0)
    for family in slices.families:
        own = family.distribution
        if family.later and isinstance(own, LinearGaussian) and (noise := float(np.max(own.sd))):
            centre, scale = units[own.child.name]
            units[own.child.name] = Units(centre, float(np.sqrt(noise * scale)))
    return units
