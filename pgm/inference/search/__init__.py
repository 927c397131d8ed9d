"""Best assignments and bounds on log Z, for models too wide to eliminate.

Elimination is still the engine. It runs on a smaller model, in which some variables are held fixed
or some states are left out, to find good assignments and lower bounds. It runs on a looser model,
in which some variables are split into copies, to find upper bounds. Where the two meet is a proof.

| module | what it does |
|---|---|
| `subproblems` | keep some states of each variable, and solve what is left exactly |
| `partition` | make an order cheap, by splitting variables or by fixing them |
| `minimum_cut`, `max_flow` | the best assignment of an attractive binary model |
| `mini_buckets`, `power_sums` | upper bounds, by dual decomposition |
| `pruning` | drop what cannot reach a target, and solve what is left |
| `annealing`, `neighbourhoods` | good assignments: single changes, then many at once |
| `best` | all of those in turn, until the bound proves the best found or the effort is spent |
| `exact` | that search, and if it proves nothing, elimination of what it has not ruled out |
| `structured_mean_field`, `bounds` | a lower bound on log Z, and both bounds together |
| `gates` | sum out the auxiliary variables of noisy gates, which must not be maximised |
"""
