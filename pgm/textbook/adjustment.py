"""The adjustment formula (Pearl, Causality, §3.3).

If Z blocks every back-door path from X to Y, and X has no effect on Z, then

    P(y | do(x)) = Σ_z P(y | x, z) P(z)

The formula cannot check that condition, which is about the graph: `DAG.is_backdoor` does. The fast
form is `DAG.identify(x, y).evaluate(...)`, which also chooses Z.
"""

from typing import NamedTuple

from pgm.core.cpt import CPT
from pgm.core.factor import Factor
from pgm.core.names import Names, as_ordered_names, refuse_repeats
from pgm.runtime.checks import require_kind
from pgm.runtime.errors import NotIdentified


class Adjustment(NamedTuple):
    """What `adjustment_formula` found, and from what."""

    result: CPT
    """P(y | do(x))."""
    within_strata: Factor
    """P(y | x, z)."""
    strata: Factor
    """P(z)."""


def adjustment_formula(joint: Factor, x: str, y: str, z: Names = ()) -> Adjustment:
    """Average the outcome over the strata of Z, from a joint distribution or a table of counts.

    >>> joint = pgm.example("sprinkler").joint()
    >>> pgm.textbook.adjustment_formula(joint, "Sprinkler", "WetGrass", "Rain").result
    Sprinkler  WetGrass=yes  WetGrass=no
    yes               0.945        0.055
    no                 0.45         0.55
    """
    require_kind(joint, Factor, "a Factor, such as a model's .joint()")
    zs = list(as_ordered_names(z, "z"))
    refuse_repeats((*zs, x, y), "x, y and z")
    observed = joint.marginal([*zs, x, y]).normalize()
    strata = observed.marginal(zs)
    treated = observed.marginal([*zs, x])
    if ((treated.values == 0) & (strata.values[..., None] > 0)).any():
        raise NotIdentified(
            f"a stratum lacks a state of {x}, so it cannot show that state's effect"
        )
    within_strata = observed / treated
    effect = (within_strata * strata).marginal([x, y])
    cause, outcome = effect.variables
    return Adjustment(CPT(outcome, effect.values, [cause]), within_strata, strata)
