"""Proofs as a textbook writes them: numbered lines, each with its axiom and the lines it uses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pgm.core.independence import Independence, Statements, as_statement, as_statements
from pgm.core.verdict import Verdict
from pgm.graphs.dag import DAG
from pgm.independence import closures, search
from pgm.independence.masks import Alphabet, Triple, weakens_to
from pgm.independence.search import Derivation
from pgm.independence.verifier import verify
from pgm.runtime.display import Displayed, text_table
from pgm.runtime.errors import Advice, InvalidInput, TooLarge

_SEARCHES = [  # Each order is tried in turn, for so much work; 10**8 is about a second.
    (search.shortest_first, 4 * 10**6),
    (search.nearest_first, 10**8),
    (search.strongest_first, 3 * 10**8),
]


class Step(NamedTuple):
    """One line of a proof."""

    statement: Independence
    axiom: str
    """"premise", "symmetry", "decomposition", "weak union", "contraction" or "intersection"."""
    premises: tuple[int, ...] = ()
    """The numbers of the lines that it follows from, counted from 1."""

    @property
    def reason(self) -> str:
        """The axiom and its lines in words."""
        lines = " and ".join(map(str, self.premises))
        return f"{self.axiom} of {lines}" if lines else self.axiom


@dataclass(frozen=True, repr=False)
class Proof(Displayed):
    """A derivation of its last line. It is always truthy, and iterates over its steps."""

    steps: tuple[Step, ...]
    premises: tuple[Independence, ...]
    """All that was granted, used or not."""
    positive: bool = False

    @property
    def conclusion(self) -> Independence:
        """The statement proved."""
        return self.steps[-1].statement

    def verify(self) -> Verdict:
        """Check every line against the axioms."""
        return verify(self.steps, self.premises, self.positive)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def printed_rows(self) -> tuple[list[list[str]], int]:
        """The heading and rows of the printed table, and how many columns hold text."""
        rows = [[f"{n}.", str(step.statement), step.reason] for n, step in enumerate(self, 1)]
        return [["line", "statement", "reason"], *rows], 3

    def __repr__(self) -> str:
        return text_table(self.printed_rows()[0][1:])


def prove(
    statement: Independence | str, premises: Statements, positive: bool = False
) -> Proof | None:
    """A short proof of the statement from the premises, by the graphoid axioms.

    Args:
        statement: What to prove, or its text.
        premises: Statements or their texts.
        positive: Also use intersection, which holds in strictly positive distributions.

    Returns:
        The proof, or None if the statement does not follow by these axioms. They are not complete,
        so None does not say that some distribution satisfies the premises and not the statement.

    Raises:
        UnknownName: If a variable of the statement is in no premise.
        TooLarge: If the search can neither find a proof nor rule one out.

    >>> chain = pgm.DAG("X1 -> X2 -> X3 -> X4")
    >>> pgm.prove("X1 ⟂ X3,X4 | X2", chain.markov_assumptions())
    1.  X3 ⟂ X1 | X2     premise
    2.  X1 ⟂ X3 | X2     symmetry of 1
    3.  X4 ⟂ X1,X2 | X3  premise
    4.  X4 ⟂ X1 | X2,X3  weak union of 3
    5.  X1 ⟂ X4 | X2,X3  symmetry of 4
    6.  X1 ⟂ X3,X4 | X2  contraction of 2 and 5
    """
    statement = as_statement(statement)
    if isinstance(premises, closures.Closure):
        positive, premises = positive or premises.positive, premises.premises
    premises = as_statements(premises)
    positive = bool(positive)
    alphabet = Alphabet(premises)
    alphabet.require(statement.names)
    if not any(statement.names <= premise.names for premise in premises):
        return None  # No axiom concludes with a variable that its last premise lacks.
    count = len(alphabet.names)
    if count <= closures.MOST_VARIABLES:
        if statement not in closures.closure(premises, positive):
            return None
    elif _refuted_by_a_dag(statement, premises, alphabet.names):
        return None
    if count > search.MOST_VARIABLES:
        raise TooLarge(f"the premises have {count} variables; the limit is {search.MOST_VARIABLES}")
    goal = alphabet.triple(statement)
    derivation = _derive(goal, list(map(alphabet.triple, premises)), positive)
    if derivation is None:
        return None
    writer = _Writer(alphabet)
    writer.establish(goal, derivation)
    proof = Proof(tuple(writer.steps), premises, positive)
    assert proof.verify(), "the search made an unsound step"
    return proof


def _refuted_by_a_dag(
    statement: Independence, premises: tuple[Independence, ...], names: tuple[str, ...]
) -> bool:
    """Read the premises as Markov assumptions. Does that DAG have them all but not the statement?

    D-separation obeys all five axioms, so then there can be no proof.
    """
    edges = [(parent, *s.x) for s in premises if len(s.x) == 1 for parent in s.given]
    try:
        dag = DAG(edges, names)
    except InvalidInput:  # They make a cycle.
        return False
    return all(map(dag.implies, premises)) and not dag.implies(statement)


def _derive(goal: Triple, premises: list[Triple], positive: bool) -> Derivation | None:
    for priority, work in _SEARCHES:
        try:
            return search.derive(goal, premises, positive, priority, work)
        except search.GaveUp:
            continue
    raise TooLarge(
        "the search for a proof reached its limit",
        search.FEWER_PREMISES,
        Advice("look the statement up", "pgm.closure", premises=...),
        Advice("ask the graph that the premises come from", "implies", statement=...),
    )


class _Writer:
    """Spells out a derivation. Every axiom but symmetry works on the right side of a statement."""

    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet = alphabet
        self._lines: dict[Triple, int] = {}
        self.steps: list[Step] = []

    def establish(self, wanted: Triple, derivation: Derivation) -> int:
        """The number of a line that states `wanted`, to which the derivation's result weakens."""
        if wanted in self._lines:
            return self._lines[wanted]
        have = derivation.conclusion
        if have not in self._lines:
            cited = map(self.establish, derivation.needs(), derivation.sources)
            self._write(have, derivation.axiom, *cited)
        if weakens_to(have, wanted):
            have = self._narrow(have, wanted.y, wanted.z)
            if have != wanted:
                self._mirror(self._narrow(self._mirror(have), wanted.x, wanted.z))
        else:
            self._narrow(self._mirror(self._narrow(have, wanted.x, wanted.z)), wanted.y, wanted.z)
        return self._lines[wanted]

    def _narrow(self, have: Triple, y: int, z: int) -> Triple:
        """Cut the right side down to `y`, moving the variables of `z` into the condition."""
        fewer = Triple(have.x, have.y & (y | z), have.z)
        moved = Triple(have.x, y, have.z | have.y & z)
        self._write(fewer, "decomposition", self._lines[have])
        self._write(moved, "weak union", self._lines[fewer])
        return moved

    def _mirror(self, have: Triple) -> Triple:
        self._write(have.mirrored(), "symmetry", self._lines[have])
        return have.mirrored()

    def _write(self, triple: Triple, axiom: str, *cited: int) -> None:
        if triple not in self._lines:
            self.steps.append(Step(self._alphabet.statement(triple), axiom, cited))
            self._lines[triple] = len(self.steps)
