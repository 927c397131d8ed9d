"""Exact inference over time, on numbered variables. `answers.answer` is the way in.

| module | its job |
|---|---|
| `terms` | what each step contributes, as tables over the hidden discrete variables |
| `interface`, `slice_sweeps` | the interface algorithm: one planned slice, run at every step |
| `flattened`, `matrix_sweeps` | the same, with the hidden variables as one |
| `state_space`, `kalman` | continuous variables: a square-root Kalman filter and smoother |
| `continuous`, `emissions`, `linked` | the continuous variables as terms, and their posteriors |
"""
