# %% [markdown]
# # 4. Graphs as maps of independence
#
# Two engineers model the burglar alarm of lesson 1. One draws her arrows from causes to effects.
# The other starts from the phone call and works backwards, as a detective would. Can both graphs be
# right? If so, is one better?
#
# ## I-maps
#
# A graph is an **independence map**, or **I-map**, of a distribution if every d-separation in it is
# a true independence. That is what it takes to be right: the graph can then be given CPTs whose
# product is the distribution.
#
# A graph with every possible edge has no d-separations, so it is an I-map of everything and says
# nothing. An I-map is **minimal** if it stops being one when any edge is deleted.

# %%
from itertools import combinations

import matplotlib.pyplot as plt

import pgm
from pgm import textbook

net = pgm.example("earthquake_radio")
graph = net.graph
complete = pgm.DAG(combinations(graph.nodes, 2))
print("The complete graph: an I-map?", complete.is_imap(net))
print("Minimal?", complete.is_minimal_imap(net))
print("Without B → A: an I-map?", pgm.DAG("E -> R; E -> A -> C; B").is_imap(net))

# %% [markdown]
# ## Building a minimal I-map
#
# Take the variables in any order. As parents, give each the fewest earlier variables that make it
# independent of the other earlier ones. To find them, try no parents, then each single one, then
# each pair, and test the independence in the joint distribution. Here is the detective's order.

# %%
run = textbook.minimal_imap(net.joint(), order=["C", "A", "B", "E", "R"])
print()
for variable, parents, tests in run.steps:
    for statement, holds in tests:
        print(f"  {statement!s:16}{holds}")
    print(f"The parents of {variable}: {', '.join(parents) or 'none'}")

# %% [markdown]
# ## The fast engine
#
# `pgm.minimal_imap` gets the same graph without building the joint table. We compare the two on
# both engineers' orders, and on a very bad one.

# %%
figure, axes = plt.subplots(1, 3, figsize=(7, 5.5), layout="constrained")
print()
for ax, order in zip(axes, ["EBRAC", "CABER", "CRBEA"], strict=True):
    found = pgm.minimal_imap(net, list(order))
    assert found == textbook.minimal_imap(net.joint(), list(order)).graph
    print(f"Order {order}, {len(found.edges)} edges: {found}")
    pgm.draw(found, ax=ax).set_title(f"order {', '.join(order)}")
figure.savefig("04_orders.png")

# %% [markdown]
# All three graphs are right. But causes before effects gives the fewest edges, and so the fewest
# numbers to find.
#
# ## D-maps and perfect maps
#
# A graph is a **dependence map**, or **D-map**, if it shows every independence that holds. A
# **perfect map**, or **P-map**, is both an I-map and a D-map. The detective's graph hides the fact
# that E ⟂ B.

# %%
print("\nOrder CABER: a D-map?", pgm.minimal_imap(net, list("CABER")).is_dmap(net))
print("The causal graph: a P-map?", graph.is_pmap(net))

# %% [markdown]
# Even a network's own graph can miss an independence, as when a CPT ignores a parent. So
# d-separation is **sound** (what it finds is true), but for given numbers it need not be
# **complete** (it may not find all). Such numbers are a coincidence, which tables drawn at random
# avoid.

# %%
x, y = pgm.Variable("X", 2), pgm.Variable("Y", 2)
deaf = pgm.BayesNet([pgm.CPT(x, [0.3, 0.7]), pgm.CPT(y, [[0.8, 0.2], [0.8, 0.2]], parents=[x])])
print("\nd-separated?", deaf.graph.d_separated("X", "Y"))
print("independent?", deaf.independent("X", "Y"))

perfect = sum(bool(graph.is_pmap(pgm.BayesNet.random(graph, seed=seed))) for seed in range(20))
print(f"The graph is a P-map of {perfect} out of 20 random networks on it.")

# %% [markdown]
# ## Equivalent graphs
#
# A perfect map need not be causal. A radio report causes no earthquake, yet that arrow can be
# turned round without changing one d-separation. Two DAGs with the same d-separations are **Markov
# equivalent**. That happens exactly when they have the same **skeleton** (the edges, without their
# directions) and the same **v-structures** (colliders whose two parents are not joined).
#
# The **CPDAG** draws a whole class of equivalent DAGs at once. It has an arrow where they all
# agree, and a plain line elsewhere.

# %%
backwards = pgm.DAG("R -> E -> A -> C; B -> A")
print(f"\n{backwards}: a P-map?", backwards.is_pmap(net))
print("What the two share:", graph.cpdag())

# %% [markdown]
# ## Markov blankets
#
# A variable's parents, its children and their other parents form its **Markov blanket**. Given the
# blanket, it is independent of all the rest. Lesson 8 builds a sampler on that.

# %%
blanket = graph.markov_blanket("B")
rest = set(graph.nodes) - blanket - {"B"}
print(f"\nB's blanket is {sorted(blanket)}.", net.independent("B", rest, given=blanket))

# %% [markdown]
# ## Exercises
#
# 1. Of the 120 orders of the five variables, which numbers of edges can the minimal I-map have? How
#    many different graphs have only four?
# 2. Which of A → B → C, A ← B ← C, A ← B → C and A → B ← C are Markov equivalent?
# 3. Let Odd be the exclusive or of two fair bits. Show that this distribution has no perfect map.
