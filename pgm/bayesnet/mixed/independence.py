"""Independence in a mixed network, under its own numbers.

Given values for Z, the posterior of X and Y is a mixture. Two different mixtures of Gaussians never
have the same density. So X and Y are independent only if they are uncorrelated in every component,
and the weights are a product: of one for X's side of a component, and one for Y's.

The answer is the same for almost all values of a continuous member of Z. So a few draws stand for
them all, for each joint state of the discrete members.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from pgm.core.continuous import Continuous
from pgm.core.factor import Factor
from pgm.core.independence import Independence
from pgm.core.joint_mixture import JointComponents, JointMixture
from pgm.core.linear_gaussian import Poisson
from pgm.core.names import Names, listed
from pgm.core.verdict import Verdict
from pgm.independence.distributions import Condition, split_condition
from pgm.runtime.arrays import Floats, Ints
from pgm.runtime.checks import as_number
from pgm.runtime.errors import Advice, ImpossibleEvidence, InvalidInput, TooLarge
from pgm.runtime.memory import require_memory

if TYPE_CHECKING:
    from pgm.bayesnet.mixed.network import MixedBayesNet

TOLERANCE = 1e-8
MOST_STATES_TRIED = 10_000

_DRAWS = 8
_ROUNDING = 1e-12
_UNDERFLOW = 1e-280


def independent(
    net: MixedBayesNet, x: Names, y: Names, given: Condition, tolerance: float | None
) -> Verdict:
    """See `MixedBayesNet.independent`."""
    tolerance = TOLERANCE if tolerance is None else as_number(tolerance, "tolerance")
    names, context = split_condition(given)
    claim = Independence(x, y, names)
    xs, ys, zs = (
        [net.variables[name].name for name in own] for own in (claim.x, claim.y, claim.given)
    )
    if context:
        net.log_partition(context)  # Raises if it is impossible.
    if net.graph.d_separated(xs, ys, zs):
        return Verdict(True, f"{claim}, by d-separation.")
    if counts := [name for name in (*xs, *ys) if isinstance(net.cpt(name), Poisson)]:
        raise InvalidInput(
            f"{counts[0]} is a count, whose independence is not tested by the numbers",
            Advice("ask the graph", "graph.d_separated"),
        )
    for evidence in _contexts(net, [name for name in zs if name not in context], context):
        joint = net.query([*xs, *ys], evidence)
        if isinstance(joint, Factor):
            verdict = joint.independent(xs, ys, tolerance=tolerance)
            reason = "" if verdict else verdict.reason
        else:
            reason = _dependence(joint, xs, tolerance)
        if reason:
            findings = listed(f"{name}={_short(value)}" for name, value in evidence.items())
            return Verdict(False, f"given {findings}, " * bool(evidence) + reason, evidence)
    return Verdict(True, f"{claim}, by the network's numbers.")


def _short(value: object) -> object:
    return f"{value:.4g}" if isinstance(value, float) else value


def _contexts(
    net: MixedBayesNet, names: list[str], fixed: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Values for all that is given, which are possible together."""
    continuous = [name for name in names if isinstance(net.variables[name], Continuous)]
    discrete = [net.variables[name] for name in names if name not in continuous]
    if (count := math.prod(map(len, discrete))) > MOST_STATES_TRIED:
        raise TooLarge(
            f"the given variables have {count:,} joint states, and the limit is "
            f"{MOST_STATES_TRIED:,}",
            Advice("name one state for some of them"),
        )
    for states in product(*(variable.states for variable in discrete)):
        evidence = fixed | {v.name: state for v, state in zip(discrete, states, strict=True)}
        try:
            draws = net.sample(_DRAWS if continuous else 1, evidence, seed=0)
        except ImpossibleEvidence:
            continue
        for values in draws[continuous].to_numpy().tolist():
            yield evidence | dict(zip(continuous, values, strict=True))


def _dependence(joint: JointMixture, xs: list[str], tolerance: float) -> str:
    """How the variables named in `xs` depend on the others, or "" if they do not."""
    weights, _, _, covariances = components = joint.components
    are_x = np.array([variable.name in xs for variable in joint.continuous])
    sds = np.sqrt(covariances.diagonal(0, 1, 2))
    scales = sds[:, :, None] * sds[:, None, :]
    correlations = np.divide(covariances, scales, out=np.zeros_like(scales), where=scales > 0)
    between = np.abs(correlations) * np.outer(are_x, ~are_x)
    if between.max() > tolerance:
        place = np.unravel_index(between.argmax(), between.shape)
        one, other = (joint.continuous[at].name for at in place[1:])
        where = " in one component of their mixture" * (len(weights) > 1)
        return f"{one} and {other} have a correlation of {correlations[place]:.4g}{where}."
    labels_are_x = np.array([variable.name in xs for variable in joint.discrete], np.bool_)
    rows = _sides(components, labels_are_x, are_x, tolerance)
    columns = _sides(components, ~labels_are_x, ~are_x, tolerance)
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    require_memory(32.0 * shape[0] * shape[1], "comparing the components")
    table = np.zeros(shape)
    np.add.at(table, (rows, columns), weights)
    if np.allclose(table, np.outer(table.sum(1), table.sum(0)), tolerance, _UNDERFLOW):
        return ""
    return f"the mixture that {listed(xs)} follows changes with the other side."


def _sides(components: JointComponents, labels: Any, numbers: Any, tolerance: float) -> Ints:
    """For each component, a number that it shares with those that are alike in these variables."""
    _, states, means, covariances = components
    means, covariances = means[:, numbers], covariances[:, numbers][:, :, numbers]
    sds = np.sqrt(covariances.diagonal(0, 1, 2))
    gaps = tolerance * sds + _ROUNDING * np.abs(means)
    products = (sds[:, :, None] * sds[:, None, :]).reshape(len(sds), -1)
    columns = [*states[:, labels].T, np.zeros(len(sds), np.int64)]
    columns += map(_clusters, means.T, gaps.T)
    columns += map(
        _clusters, covariances.reshape(len(sds), -1).T, (tolerance + _ROUNDING) * products.T
    )
    return np.unique(np.stack(columns, axis=1), axis=0, return_inverse=True)[1].ravel()


def _clusters(values: Floats, gaps: Floats) -> Ints:
    """Number the values, so that those within their gaps of each other get the same number."""
    order = values.argsort()
    numbers = np.zeros(len(values), np.int64)
    numbers[order[1:]] = np.cumsum(np.diff(values[order]) > gaps[order[1:]])
    return numbers
