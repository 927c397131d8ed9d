"""Exact inference in networks with continuous variables.

Given its discrete parents, each connected continuous part is one Gaussian. So the engine lists
their joint states, conditions each Gaussian on the evidence, and hands the likelihoods to the
engine for tables as one more factor. A posterior is the mixture that results.

| module | its job |
|---|---|
| `equations` | a network as flat arrays |
| `parts` | what a query needs, its connected parts, and their plan |
| `fronts` | the arrays that the kernels work on |
| `square_root`, `back_substitution` | elimination in square-root form, and the way back |
| `conditioning` | the kernel that runs both, for each component of each row |
| `row_tables` | the discrete variables, with the row of evidence as one more |
| `solver` | both together, for batches of rows |
| `filling` | draws and likeliest states for what rows miss |
"""
