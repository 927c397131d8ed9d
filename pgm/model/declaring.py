"""Checking a network's factors against the variables that it declares."""

from collections.abc import Iterable

from pgm.core.evidence import Domain
from pgm.core.structured import AnyFactor
from pgm.core.variable import Variable
from pgm.runtime.errors import InvalidInput


def domain_of(variables: Iterable[Variable]) -> Domain:
    """The variables, numbered."""
    domain = Domain(tuple(variables))
    if not domain.variables:
        raise InvalidInput("a model needs at least one variable")
    return domain


def as_declared(factors: Iterable[AnyFactor], domain: Domain) -> tuple[AnyFactor, ...]:
    """The factors, each with its variables' states in the order that the domain has."""
    variables, numbers, found = domain.variables, domain.numbers, []
    for factor in factors:
        to_check = () if factor.variables is variables else factor.variables  # as for a grid
        for variable in to_check:
            if variables[numbers[variable.name]] is not variable:
                factor = _aligned(factor, domain)
                break
        found.append(factor)
    return tuple(found)


def _aligned(factor: AnyFactor, domain: Domain) -> AnyFactor:
    declared = tuple(domain.variables[domain.number(v.name)] for v in factor.variables)
    if declared == factor.variables:
        return factor
    if not hasattr(factor, "aligned"):
        odd = next(a for a, b in zip(factor.variables, declared, strict=True) if a != b)
        raise InvalidInput(f"{factor!r} has {odd}, but the model declares other states for it")
    return factor.aligned(declared)
