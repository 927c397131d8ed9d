"""From a diagram and its evidence, in the user's labels, to a `Problem`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pgm.core.cpt import CPT
from pgm.core.evidence import UNOBSERVED, Domain, Evidence
from pgm.core.noisy_max import NoisyMax
from pgm.decision.declaring import Node
from pgm.decision.nodes import Decision, Utility
from pgm.decision.problem import (
    Mask,
    Problem,
    Table,
    mask_of,
    members_of,
    observing,
    remembering,
    table_over,
)
from pgm.decision.relevance import ancestors, descendants
from pgm.runtime.errors import Advice, InvalidInput


class Conditioned(NamedTuple):
    """A diagram under some evidence."""

    problem: Problem
    """Without the variables whose states are given."""
    states: dict[int, int]
    """The position of each of those states."""
    evidence: Evidence | None


def problem_of(nodes: Mapping[str, Node], domain: Domain, recall: bool) -> Problem:
    """The diagram in the numbers of a domain that lists parents first."""
    numbers = domain.numbers
    sizes = domain.sizes.tolist()
    parents: dict[int, Mask] = {}
    cpts: dict[int, Table] = {}
    for name, number in numbers.items():
        node = nodes[name]
        if isinstance(node, Decision):
            parents[number] = mask_of(numbers[known] for known in node.knows)
        elif isinstance(node, CPT):
            for table in _tables(node, numbers, sizes):
                child = table.scope[-1]
                parents[child], cpts[child] = table.members ^ 1 << child, table
    utilities = [
        table_over([numbers[parent.name] for parent in node.parents], node.values)
        for node in nodes.values()
        if isinstance(node, Utility)
    ]
    problem = Problem(sizes, parents, cpts, [], utilities)
    return remembering(problem) if recall else problem


def _tables(cpt: CPT, numbers: Mapping[str, int], sizes: list[int]) -> list[Table]:
    """A noisy gate becomes a chain of CPTs. The sizes of its auxiliary variables are appended."""
    if not isinstance(cpt, NoisyMax):
        return [table_over([numbers[variable.name] for variable in cpt.variables], cpt.values)]
    by_identity = {id(variable): numbers[variable.name] for variable in cpt.variables}
    tables = []
    for part in cpt.parts():
        if id(child := part.variables[-1]) not in by_identity:
            by_identity[id(child)] = len(sizes)
            sizes.append(len(child))
        tables.append(table_over([by_identity[id(v)] for v in part.variables], part.values))
    return tables


def with_evidence(problem: Problem, domain: Domain, evidence: Evidence) -> Conditioned:
    """The problem that is left when this is known from the start."""
    states = {v: state for v, state in enumerate(evidence.states.tolist()) if state != UNOBSERVED}
    likelihoods = likelihoods_in(domain, evidence)
    for variable in likelihoods.keys() - problem.cpts.keys():
        name = domain.variables[variable].name
        raise InvalidInput(f"{name} is a decision, so it can be given one option and no more")
    findings = [table_over([variable], weights) for variable, weights in likelihoods.items()]
    left = observing(problem._replace(findings=findings), states)

    open_decisions = mask_of(left.decisions)
    influenced = descendants(left.parents, open_decisions)
    for variable in sorted((states.keys() | likelihoods.keys()) & problem.cpts.keys()):
        if causes := problem.parents[variable] & influenced:
            last = members_of(ancestors(left.parents, causes) & open_decisions)[-1]
            name, decision = domain.variables[variable].name, domain.variables[last].name
            raise InvalidInput(
                f"{name} depends on the decision {decision}, so it cannot be known while that is "
                "still open",
                Advice(f"give the option taken for {decision} too"),
            )
    return Conditioned(left, states, evidence)


def likelihoods_in(domain: Domain, evidence: Evidence) -> dict[int, np.ndarray]:
    """The soft evidence by variable, with one as the largest weight."""
    if not len(evidence.weights):
        return {}
    rows = enumerate(np.split(evidence.weights, domain.state_starts[1:-1]))
    return {variable: row / (row.max() or 1) for variable, row in rows if (row != 1).any()}
