"""The matrix engine: inference in two layers of units joined by a weight matrix.

It is the second back end beside the engines over tables, and tests hold the two to the same
answers.

| module | what it does |
|---|---|
| `kinds` | binary, Gaussian and categorical units |
| `layers` | the parameters, free energies, and clamping by evidence |
| `enumeration`, `split_sums`, `solver` | exact answers, from every state of the smaller layer |
| `conditionals`, `incomplete` | one unit given the rest; the means of a row's missing units |
| `ratings` | rows that each have a machine of their own |
| `block_gibbs`, `jumps` | block Gibbs sampling, and jumps between modes |
| `chains`, `exploring` | their uses: annealing, and drawing from a large machine |
| `backend`, `torch_backend` | the matrix products and random draws, on a processor or a GPU |
| `few_rows`, `set_bits`, `elementwise` | the kernels behind `backend` |
"""
