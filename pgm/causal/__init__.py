"""Effects from data: what the cases say about an intervention, given a causal graph.

| module | what it does |
|---|---|
| `estimation`, `estimators` | choose a formula, and an estimator for it |
| `study` | the query in numbers: which columns, which contrast, which score of the outcome |
| `evaluation`, `sources`, `tables` | a formula's value, and the share of it that is unsupported |
| `plug_in` | any formula over discrete variables, with a bootstrap interval |
| `regression`, `covariances` | adjustment, and any other formula, in linear models |
| `instrumental` | the Wald ratio, with Fieller's interval |
| `bounds`, `response_types` | bounds by linear programming |
"""

from pgm.causal.bounds import bound_effect
from pgm.causal.estimation import estimate_effect
from pgm.causal.results import EffectBounds, EffectEstimate

__all__ = ["EffectBounds", "EffectEstimate", "bound_effect", "estimate_effect"]
