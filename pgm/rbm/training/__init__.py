"""Training an RBM: the fast form of `textbook.contrastive_divergence` and `exact_gradient`.

| module | what it does |
|---|---|
| `starting`, `declaration`, `hyperparameters` | from the arguments of `RBM.fit` to a run |
| `loop`, `rounds`, `roles` | epochs, the length of the run, early stopping and Ctrl-C |
| `dataset`, `scaling`, `batches` | the rows, standardised and shuffled into batches |
| `negative_phase` | contrastive divergence, its persistent and tempered forms, and exact sums |
| `update`, `sgd`, `averaging` | the gradient of one batch, the step along it, and the result |
| `rates`, `prior` | each parameter's learning rate, and the weight decay, both from the data |
| `monitor`, `history` | the scores after each epoch |
| `recycling`, `misfit` | freeing units that repeat others; the check at the end |
| `ratings`, `ratings_monitor` | the same for ratings, where each row has a machine of its own |
"""
