"""Sum-product on a junction tree: the Shafer–Shenoy scheme (Koller and Friedman, §10.2).

Each factor is given to one clique that holds its variables. The message from a clique to a
neighbour is the product of its own factors and of the messages from its other neighbours, summed
onto their separator. After one message each way on every edge, each clique knows its marginal.
The fast form is `pgm.inference.junction_tree`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from pgm.core.evidence import Given
from pgm.core.factor import Factor
from pgm.core.names import listed
from pgm.core.structured import AnyFactor, as_tables
from pgm.graphs.junction_tree import JunctionTree
from pgm.runtime.checks import require_kind
from pgm.runtime.errors import Advice, InvalidInput
from pgm.textbook.factors import checked, product, reduced, variables_of


class Propagation(NamedTuple):
    """What `sum_product` found, and how."""

    beliefs: list[Factor]
    """For each clique, the weight of the evidence and each state of its unobserved variables."""
    messages: dict[tuple[int, int], Factor]
    """By (sender, receiver), in the order sent."""


def sum_product(
    tree: JunctionTree, factors: Sequence[AnyFactor], given: Given = None
) -> Propagation:
    """Collect messages to the last clique, then distribute them back.

    >>> asia = pgm.example("asia")
    >>> run = pgm.textbook.sum_product(asia.junction_tree(), asia.factors, {"xray": "yes"})
    >>> belief = next(belief for belief in run.beliefs if "lung" in belief.names)
    >>> round(belief.marginal("lung").normalize()["yes"], 4), len(run.messages)
    (0.4887, 10)
    """
    _check_variables(tree, factors)
    evidence = checked(given, factors)
    potentials = [product(reduced(own, evidence)) for own in _assigned(tree, factors)]
    inbox: list[dict[int, Factor]] = [{} for _ in tree.cliques]
    messages = {}

    collect = list(tree.edges)
    distribute = [(parent, child) for child, parent in reversed(collect)]
    for sender, receiver in collect + distribute:
        others = [message for source, message in inbox[sender].items() if source != receiver]
        table = product([potentials[sender], *others])
        message = table.sum_out(set(table.names) - tree.cliques[receiver])
        messages[sender, receiver] = inbox[receiver][sender] = message

    beliefs = [product([own, *inbox[clique].values()]) for clique, own in enumerate(potentials)]
    return Propagation(beliefs, messages)


def _check_variables(tree: JunctionTree, factors: Sequence[AnyFactor]) -> None:
    require_kind(tree, JunctionTree, "a junction tree, such as a model's .junction_tree()")
    if free := sorted(set().union(*tree.cliques).difference(variables_of(factors))):
        raise InvalidInput(
            f"no factor holds {listed(free)}", Advice("add a factor of ones over each")
        )


def _assigned(tree: JunctionTree, factors: Sequence[AnyFactor]) -> list[list[Factor]]:
    """For each clique, the factors that it is the first to hold."""
    assigned: list[list[Factor]] = [[] for _ in tree.cliques]
    for factor in as_tables(factors):
        homes = [i for i, clique in enumerate(tree.cliques) if clique.issuperset(factor.names)]
        if not homes:
            raise InvalidInput(f"no clique of this tree holds all of {listed(factor.names)}")
        assigned[homes[0]].append(factor)
    return assigned
