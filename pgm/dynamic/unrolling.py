"""A dynamic network as an ordinary one, with a copy of each variable for each step."""

from pgm.bayesnet import BayesNet
from pgm.bayesnet.editing import relabelled
from pgm.core.continuous import AnyVariable, Continuous
from pgm.core.variable import Variable
from pgm.dynamic.slices import Slices
from pgm.runtime.errors import Advice
from pgm.runtime.memory import require_memory, without_collecting

_BYTES_A_VARIABLE = 2000


@without_collecting()
def unroll(slices: Slices, steps: int, title: str) -> BayesNet:
    """See `DynamicNet.unroll`."""
    count = len(slices.variables)
    size = _BYTES_A_VARIABLE * steps * count
    require_memory(size, f"unrolling {steps:,} steps", Advice("unroll fewer"))
    copies = [_at(step, variable) for step in range(steps) for variable in slices.variables]
    families = sorted(slices.families, key=lambda family: family.scope[-1])
    distributions = [
        relabelled(family.distribution, tuple([copies[step * count + v] for v in family.scope]))
        for step in range(steps)
        for family in families
        if (family.later if step else family.at_first)
    ]
    return BayesNet(distributions, title=title)


def _at(step: int, variable: AnyVariable) -> AnyVariable:
    """All the copies share their states, which need no second check."""
    name = f"{variable.name}[{step}]"
    if isinstance(variable, Continuous):
        return Continuous(name)
    copy = Variable.__new__(Variable)
    copy._set(name=name, states=variable.states, title="", cuts=variable.cuts)
    return copy
