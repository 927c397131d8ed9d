"""The distributions of continuous variables in pgm's own format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from pgm.core.continuous import Continuous
from pgm.core.linear_gaussian import ContinuousDistribution, LinearGaussian, Poisson
from pgm.core.names import refuse_repeats
from pgm.formats.native.record import Fields, Record


def continuous_fields(distribution: ContinuousDistribution) -> Fields:
    """Its variables, and its numbers with an axis for each discrete parent."""
    numbers = distribution.numbers
    names = list(distribution.names)
    if isinstance(distribution, Poisson):
        return {"kind": "Poisson", "variables": names, "rate": numbers[..., 0]}
    return {
        "kind": "LinearGaussian",
        "variables": names,
        "intercept": numbers[..., 0],
        "coefficients": numbers[..., 1:-1],
        "sd": numbers[..., -1],
    }


def continuous_from(record: Record, variables: Mapping[str, Any]) -> ContinuousDistribution:
    """The inverse of `continuous_fields`."""
    if not (names := record.names("variables")):
        raise record.error("variables", "at least one name")
    refuse_repeats(tuple(names), "a family")
    *parents, child = (variables[name] for name in names)
    if record.get("kind", str) == "Poisson":
        return Poisson(child, record.array("rate"), parents)
    continuous = [parent for parent in parents if isinstance(parent, Continuous)]
    discrete = [parent for parent in parents if not isinstance(parent, Continuous)]
    slopes = record.array("coefficients")
    if slopes.shape[-1:] != (len(continuous),):
        raise record.error("coefficients", "a number for each continuous parent, in each row")
    coefficients = dict(zip(continuous, np.moveaxis(slopes, -1, 0), strict=True))
    return LinearGaussian(
        child, record.array("intercept"), coefficients, sd=record.array("sd"), parents=discrete
    )
