# %% [markdown]
# # 5. Markov networks and variable elimination
#
# Five people, A to E, live along a street, and each will vote 0 or 1. Neighbours talk. Most pairs
# tend to agree, but C and D have quarrelled. How will E vote? With five voters we could enumerate,
# as in lesson 1. We want a method that would work for five hundred.
#
# ## Factors
#
# Influence between neighbours runs both ways, so arrows and CPTs fit badly. A **factor**, or
# **potential**, is a table with a non-negative **weight** for each joint state of a few variables,
# its **scope**. The weights say which states go together, and need not sum to one.
#
# A **Markov network** is a product of factors. Its graph has an undirected edge between any two
# variables that share a factor. So each scope is a **clique**: a set of nodes that are all joined
# to each other. A **factor graph** shows the factors themselves, as squares.

# %%
import math

import numpy as np

import pgm
from pgm import textbook

a, b, c, d, e = (pgm.Variable(name, 2) for name in "ABCDE")
ab = pgm.Factor([a, b], [[5, 1], [1, 2]])
bc = pgm.Factor([b, c], [[3, 1], [2, 4]])
cd = pgm.Factor([c, d], [[1, 6], [3, 1]])
de = pgm.Factor([d, e], [[4, 1], [2, 7]])
street = pgm.MarkovNet([ab, bc, cd, de])
print(street.graph)
pgm.draw(street, "factor_graph", layout="across").figure.savefig("05_factor_graph.png")

# %% [markdown]
# Independence is simpler here than in a DAG. Two variables are independent if every path between
# them passes through a known one, as A and E are once C is known.
#
# ## Two operations
#
# The **product** of two factors multiplies the entries that agree on their shared variables. To
# **sum out** a variable is to add up the entries that differ only in it. What is left after summing
# out all but some variables is their **marginal**.

# %%
print("", ab * bc, "", (ab * bc).sum_out("B"), sep="\n")

# %% [markdown]
# The weight of a joint state is the product of all the factors. To make it a probability, divide by
# the sum of all the weights, the **partition function** Z.

# %%
weights = ab * bc * cd * de
z = weights.values.sum()
print(f"\nSumming all {weights.values.size} weights gives Z = {z:.0f}.")
print(f"All vote 0 with probability {weights[0, 0, 0, 0, 0]:.0f} / {z:.0f}.")

# %% [markdown]
# ## Variable elimination
#
# That table doubles with every voter. But A is in only one factor, so the sum over A can move
# inside the product, just as xy + xz = x(y + z). Then the same goes for B, and so on:
#
#     P(e) ∝ Σ_d f(d, e) Σ_c f(c, d) Σ_b f(b, c) Σ_a f(a, b)
#
# **Variable elimination** takes the variables in turn. It gathers the factors that hold the
# variable, its **bucket**, multiplies them, and sums the variable out. The result is a new factor,
# a **message**, which takes the bucket's place.

# %%
run = textbook.variable_elimination(street.factors, order=["A", "B", "C", "D"])
print()
for variable, bucket, message in run.steps:
    scopes = " ".join(f"f({','.join(factor.names)})" for factor in bucket)
    print(f"Sum {variable} out of {scopes:12} -> f({message.names[0]}) = {message.values}")
print(run.result.normalize())

# %% [markdown]
# The last message sums to Z, and no table had more than four entries. `query` and `log_partition`
# are the fast forms.

# %%
assert np.allclose(run.result.normalize().values, street.query("E").values)
assert np.isclose(run.result.values.sum(), math.exp(street.log_partition()))

# %% [markdown]
# A CPT is a factor too, so the same algorithm serves Bayesian networks. Evidence first cuts each
# table down to the entries that agree with it, and Z is then the probability of the evidence.
#
# ## The order matters
#
# Every order gives the same answer, at its own cost. The **width** of an order is the number of
# variables in the largest table that it builds, less one. Time and memory grow exponentially with
# the width. A `plan` shows the tables and counts their entries, or cells, without computing them.

# %%
print(f"\n{street.plan('E', order=['A', 'B', 'C', 'D'])}")
print(f"\n{street.plan('E', order=['C', 'B', 'D', 'A'])}")

# %% [markdown]
# Now let one person talk to 40 others. To eliminate that hub first is to build a table over
# everybody.

# %%
hub, *others = (pgm.Variable(f"X{i}", 2) for i in range(41))
star = pgm.MarkovNet([pgm.Factor([hub, other], [[2, 1], [1, 2]]) for other in others])
print("\nHub last: ", star.plan("X40").summary)
print("Hub first:", star.plan("X40", order=[f"X{i}" for i in range(40)]).summary)

# %% [markdown]
# The least width of any order is the graph's **treewidth**. It is 1 for a chain, a star or any
# other tree. The next lesson shows how to look for a good order.
#
# ## Exercises
#
# 1. You learn that C votes 1. Find P(E | C=1) by hand. Which factors do you need, and why not the
#    others?
# 2. The street is bent into a ring, so that E and A become neighbours and share the factor
#    [[2, 1], [1, 2]]. What is the width of the order A, B, C, D now? Find Z, and check it by
#    multiplying matrices.
# 3. Replace each sum by a maximum (`max_out`). What does the last number mean? Compare it with
#    `most_probable`.
