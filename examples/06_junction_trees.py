# %% [markdown]
# # 6. Junction trees
#
# Back in the chest clinic of lesson 3, a patient has been to Asia and is short of breath. The
# doctor wants the posterior of every other variable. We could run variable elimination once for
# each, but the runs would repeat most of each other's work. A junction tree gets them all for the
# price of about two.
#
# ## The moral graph
#
# Elimination sees only which variables share a table. A CPT holds a child and all its parents. So
# we join, or "marry", the parents of each child, and drop the arrows. The result is the **moral
# graph**.

# %%
import matplotlib.pyplot as plt
import numpy as np

import pgm
from pgm import textbook

asia = pgm.example("asia")
places = {"asia": (0, 3), "smoke": (3, 3), "tub": (0, 2), "lung": (2, 2), "bronc": (4, 2)}
places |= {"either": (1, 1), "xray": (0, 0), "dysp": (3, 0)}
graph = pgm.DAG(asia.graph, positions=places)  # So that the three pictures below line up.
moral = graph.moral()

# %% [markdown]
# ## Triangulation
#
# To eliminate a variable is to build a table over it and its neighbours, its **cluster**. The
# neighbours then share a table, so on the graph we join them all and remove the variable. The edges
# that this adds are the **fill-in**.
#
# With its fill-in, the graph is **triangulated**, or **chordal**: every cycle of four or more nodes
# has a shortcut. No quick way is known to find the order of least width: the problem is NP-hard.
# The **min-fill** rule usually does well: always take the variable that adds the fewest edges.

# %%
order = textbook.min_fill_order(moral)
chordal = textbook.triangulate(moral, order)
for variable, cluster in zip(order, chordal.clusters, strict=True):
    print(f"Eliminate {variable:7} cluster: {', '.join(cluster)}")
print(f"Fill-in: {chordal.fill_in}. Width: {chordal.width}.")

figure, axes = plt.subplots(1, 3, figsize=(12, 4.5), layout="constrained")
pgm.draw(graph, ax=axes[0], title="DAG")
pgm.draw(moral, ax=axes[1], title="moral graph")
pgm.draw(chordal, ax=axes[2], title="triangulated")
figure.savefig("06_triangulation.png")

# %% [markdown]
# ## The tree
#
# The clusters that lie inside no other are the **maximal cliques** of the triangulated graph. A
# **junction tree** joins them so that the cliques that hold any one variable are connected. This is
# the **running intersection property**. The variables that two neighbouring cliques share are their
# **separator**.

# %%
tree = textbook.junction_tree(chordal)
print(f"\n{tree}")
pgm.draw(tree).figure.savefig("06_junction_tree.png")

# %% [markdown]
# ## Sum-product messages
#
# Cut any edge of the tree. By running intersection, the two sides have only the separator in
# common. So all that one side has to tell the other fits in a table over the separator. That is the
# **sum-product** algorithm:
#
# 1. Give each CPT, cut down by the evidence, to one clique that holds its variables.
# 2. A clique sends a neighbour a **message** once it has heard from all its other neighbours. It
#    multiplies its own tables by their messages, and sums out whatever is not in the separator.
# 3. Messages first flow towards one clique, the root (**collect**), and then back out
#    (**distribute**).

# %%
given = {"asia": "yes", "dysp": "yes"}
run = textbook.sum_product(tree, asia.factors, given)
print()
for (sender, receiver), message in run.messages.items():
    print(
        f"{sender} -> {receiver} over {', '.join(message.names):14}",
        message.values.ravel().round(4),
    )

# %% [markdown]
# The cliques are numbered as in the table above. A message is printed as the list of its entries,
# yes before no, with the last variable changing fastest. The one that is all ones comes from the
# X-ray, which we have not seen, and so has nothing to tell.
#
# A clique's **belief** is the product of its own tables and all the messages that it received. It
# equals the joint probability of the clique's variables and the evidence. So every belief has the
# same total, the probability of the evidence, and any clique that holds a variable gives the same
# posterior for it. The tree is **calibrated**.

# %%
print("\nThe beliefs sum to", [round(float(belief.values.sum()), 6) for belief in run.beliefs])

# %% [markdown]
# ## The fast engine
#
# `marginals` runs the same algorithm on a tree of its own choice.

# %%
fast = asia.marginals(given)
for belief in run.beliefs:
    assert np.isclose(belief.values.sum(), asia.probability(given))
    for name in belief.names:
        assert np.allclose(belief.marginal(name).normalize().values, fast[name].values)

for disease in ["tub", "lung", "bronc"]:
    print(f"P({disease}=yes | evidence) = {fast[disease]['yes']:.4f}")
pgm.draw(asia, given=given).figure.savefig("06_posteriors.png")

# %% [markdown]
# Despite the journey, bronchitis is by far the most likely cause.
#
# ## Exercises
#
# 1. Triangulate the moral graph with `either` first, and the rest in min-fill's order. How many
#    edges of fill-in are there, and what is the width?
# 2. Show in numbers that each separator's marginal is the product of the two messages that cross
#    it.
# 3. Find min-fill's width for square grids of side 2 to 6 (`pgm.ising(side).graph`). The treewidth
#    of such a grid is its side. What does that mean for an image of 100 × 100 pixels?
