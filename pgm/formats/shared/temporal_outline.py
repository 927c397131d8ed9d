"""A dynamic network as GeNIe's format is to spell it out.

There a node has the same parents within a step at every step. So each variable gets those of both
its tables, and a table repeats its rows for the parents that it does not depend on.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pgm.bayesnet import BayesNet
from pgm.core.continuous import Continuous
from pgm.core.cpt import CPT
from pgm.core.factor import Factor, require_table
from pgm.core.variable import PREVIOUS, Variable
from pgm.dynamic import DynamicNet
from pgm.formats.shared.outline import Outline, require_room
from pgm.runtime.errors import Advice, FormatError, InvalidInput

_SAVE_AS_JSON = Advice("save as .json")


def first_step(dynamic: DynamicNet) -> BayesNet:
    """The network of the first step, with every edge that any step has within it."""
    cpts = []
    for name, later in dynamic.transition.items():
        if isinstance(later.child, Continuous):
            raise FormatError(
                f"{name} is continuous, which this format's steps cannot be", advice=[_SAVE_AS_JSON]
            )
        first: Any = dynamic.first.get(name, later)
        within = [parent for parent in later.parents if not parent.name.endswith(PREVIOUS)]
        cpts.append(_widened(first, list(dict.fromkeys([*within, *first.parents]))))
    try:
        return BayesNet(cpts, title=dynamic.title)
    except InvalidInput as error:
        reason = (
            f"this format has one graph for the first step and the later ones, but {error.reason}"
        )
        raise FormatError(reason, advice=[_SAVE_AS_JSON]) from None


def with_later_steps(net: Outline, first: BayesNet, dynamic: DynamicNet) -> Outline:
    """The outline of the first step, completed."""
    written = dict(zip(dynamic.variables, net.cpts, strict=True))
    later = {}
    for name in dynamic.first:
        cpt: Any = dynamic.transition[name]
        # A second table needs a temporal parent, even if it does not depend on one.
        earlier = [p for p in cpt.parents if p.name.endswith(PREVIOUS)] or [cpt.child.previous]
        cpt = _widened(cpt, [*first.cpt(name).parents, *earlier])
        names = [written[variable.removesuffix(PREVIOUS)] for variable in cpt.names]
        table = net.in_file_order(cpt.values, names)
        table[..., len(cpt.child) :] = 0  # The unused state, if there is one.
        later[written[name]] = names[-1 - len(earlier) : -1], table
    return net._replace(later=later)


def _widened(cpt: CPT, parents: Sequence[Any]) -> CPT:
    """The same distribution as a plain table over these parents, which include its own."""
    family: tuple[Variable, ...] = (*parents, cpt.child)
    require_table(family, f"the table of {cpt.child.name}")
    ones = Factor.unchecked(family, np.broadcast_to(1.0, tuple(map(len, family))))
    require_room([ones])
    return CPT.unchecked(family, (ones * cpt).aligned(family).values)
