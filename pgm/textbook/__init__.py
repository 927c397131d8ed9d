"""The classic algorithms as a book prints them, over `Factor`, `DAG` and NumPy.

Each is short enough to read in one go, and returns its trace beside its answer. They are slow. The
rest of pgm holds their fast forms, which the tests hold to the same answers.

| algorithm | here | fast form |
|---|---|---|
| the graphoid axioms | `graphoid_closure` | `pgm.closure`, `pgm.prove` |
| d-separation by pruning | `pruning_test` | `DAG.d_separated` |
| a minimal I-map | `minimal_imap` | `pgm.minimal_imap` |
| inference by enumeration | `enumeration` | `query` |
| variable elimination | `variable_elimination` | `query`, `log_partition` |
| min-fill, triangulation | `min_fill_order`, `triangulate` | `plan` |
| the junction tree, sum-product | `junction_tree`, `sum_product` | `marginals` |
| rejection sampling | `rejection_sampling` | `sample` |
| likelihood weighting | `likelihood_weighting` | the method of that name |
| Gibbs sampling, Metropolis | `gibbs`, `metropolis` | the methods of those names |
| expectation–maximisation | `expectation_maximization` | `BayesNet.fit` |
| conditioning a Gaussian | `joint_gaussian`, `condition_gaussian` | `query` |
| the adjustment formula | `adjustment_formula` | `DAG.identify` |
| forward–backward, Viterbi | `forward_backward`, `viterbi` | `DynamicNet.smooth`, `most_probable` |
| elimination in an influence diagram | `decision_elimination` | `InfluenceDiagram.solve` |
| an RBM's gradient | `exact_gradient`, `contrastive_divergence` | `RBM.fit` |
| an RBM's log Z | `annealed_importance_sampling` | `estimate_log_partition` |
"""

from pgm.graphs.dseparation.pruning import pruning_test
from pgm.graphs.junction_tree import junction_tree
from pgm.graphs.triangulation import min_fill_order, triangulate
from pgm.textbook.adjustment import adjustment_formula
from pgm.textbook.boltzmann import (
    annealed_importance_sampling,
    contrastive_divergence,
    exact_gradient,
)
from pgm.textbook.brute_force import enumeration
from pgm.textbook.decisions import decision_elimination
from pgm.textbook.elimination import variable_elimination
from pgm.textbook.gaussian import Gaussian, condition_gaussian, joint_gaussian
from pgm.textbook.graphoids import graphoid_closure
from pgm.textbook.hidden_markov import forward_backward, viterbi
from pgm.textbook.learning import expectation_maximization
from pgm.textbook.maps import minimal_imap
from pgm.textbook.mcmc import full_conditional, gibbs, metropolis
from pgm.textbook.message_passing import sum_product
from pgm.textbook.sampling import likelihood_weighting, rejection_sampling

__all__ = [
    "Gaussian",
    "adjustment_formula",
    "annealed_importance_sampling",
    "condition_gaussian",
    "contrastive_divergence",
    "decision_elimination",
    "enumeration",
    "exact_gradient",
    "expectation_maximization",
    "forward_backward",
    "full_conditional",
    "gibbs",
    "graphoid_closure",
    "joint_gaussian",
    "junction_tree",
    "likelihood_weighting",
    "metropolis",
    "min_fill_order",
    "minimal_imap",
    "pruning_test",
    "rejection_sampling",
    "sum_product",
    "triangulate",
    "variable_elimination",
    "viterbi",
]
