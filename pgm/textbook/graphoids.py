"""All that follows from some independencies by the graphoid axioms (Pearl, 1988, chapter 3).

    symmetry        X ⟂ Y | Z                          gives  Y ⟂ X | Z
    decomposition   X ⟂ Y,W | Z                        gives  X ⟂ Y | Z
    weak union      X ⟂ Y,W | Z                        gives  X ⟂ Y | Z,W
    contraction     X ⟂ Y | Z    and  X ⟂ W | Z,Y      give   X ⟂ Y,W | Z
    intersection    X ⟂ Y | Z,W  and  X ⟂ W | Z,Y      give   X ⟂ Y,W | Z

Apply every axiom to all that is known, until nothing new comes. An `Independence` equals its mirror
image, so symmetry takes no step of its own: each statement is just tried both ways round. The fast
forms are `pgm.closure` and `pgm.prove`.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pgm.core.independence import Independence, Statements, as_statements
from pgm.core.names import NameSet
from pgm.runtime.errors import Advice
from pgm.runtime.memory import require_memory

_BYTES_A_STATEMENT = 1000


class Deduction(NamedTuple):
    """One use of an axiom."""

    statement: Independence
    axiom: str
    """Its name, or "premise"."""
    sources: tuple[Independence, ...] = ()
    """The earlier statements that it was applied to."""


class GraphoidClosure(NamedTuple):
    """What `graphoid_closure` found, and how."""

    statements: set[Independence]
    steps: list[Deduction]
    """How each statement was first reached, in order."""


def graphoid_closure(premises: Statements, positive: bool = False) -> GraphoidClosure:
    """Every statement that the axioms give. Only a `positive` distribution allows intersection.

    >>> run = pgm.textbook.graphoid_closure(["A ⟂ B", "A ⟂ C | B"])
    >>> len(run.statements), run.steps[2]
    (5, Deduction(statement=A ⟂ B,C, axiom='contraction', sources=(A ⟂ B, A ⟂ C | B)))
    """
    steps = [Deduction(premise, "premise") for premise in _few(premises)]
    known = {step.statement for step in steps}
    by_left_side: dict[NameSet, list[Independence]] = defaultdict(list)
    for step in steps:  # The list grows as we go.
        for statement in step.statement, step.statement.symmetry():
            found = list(_from_one(statement))
            for other in by_left_side[statement.x]:
                found += _from_two(other, statement, positive)
                found += _from_two(statement, other, positive)
            by_left_side[statement.x].append(statement)
            for deduction in found:
                if deduction.statement not in known:
                    known.add(deduction.statement)
                    steps.append(deduction)
    return GraphoidClosure(known, steps)


def _from_one(statement: Independence) -> Iterator[Deduction]:
    """One variable at a time is enough, since the results get their own turns."""
    if len(statement.y) > 1:
        for name in sorted(statement.y):
            yield Deduction(statement.decomposition(name), "decomposition", (statement,))
            yield Deduction(statement.weak_union(name), "weak union", (statement,))


def _from_two(first: Independence, second: Independence, positive: bool) -> Iterator[Deduction]:
    """Both have the same X."""
    if second.given == first.given | first.y:
        yield Deduction(first.contraction(second), "contraction", (first, second))
    if positive and first.names == second.names and first.y.isdisjoint(second.y):
        yield Deduction(first.intersection(second, positive=True), "intersection", (first, second))


def _few(premises: Statements) -> tuple[Independence, ...]:
    """Each variable of a statement is in X, Y or Z or is left out, so n give up to 4ⁿ."""
    statements = as_statements(premises)
    count = 4 ** max((len(statement.names) for statement in statements), default=0)
    way = Advice("use the fast form", "pgm.closure", premises=...)
    require_memory(_BYTES_A_STATEMENT * count, "listing every statement", way)
    return statements
