# %% [markdown]
# # 2. Independence and the graphoid axioms
#
# In lesson 1, the radio report changed our belief in a burglary. Suppose that we had felt the
# earthquake ourselves. Could the radio then tell us anything about the alarm? It seems not,
# whatever the numbers in the CPTs. How could we prove that?
#
# ## Conditional independence
#
# X is **independent** of Y **given** Z, written X ⟂ Y | Z, if P(x | y, z) = P(x | z) whenever y and
# z can occur together. Once Z is known, Y tells nothing more about X. Each of the three may be a
# set of variables, and Z may be empty. Here is the definition at work:

# %%
import pgm
from pgm import textbook

net = pgm.example("earthquake_radio")
for given in [{}, {"R": "yes"}, {"E": "yes"}, {"E": "yes", "R": "yes"}]:
    print(f"P(A=yes | {given}) = {net.query('A', given)['yes']:.4f}")

# %% [markdown]
# The report matters by itself, and not once E is known. But that is a fact about these numbers. A
# proof must start from the graph.
#
# ## What a graph claims
#
# The **descendants** of a variable are those that its arrows lead to, in any number of steps. A
# network's factorisation amounts to one statement for each variable, its **Markov assumption**:
# given its parents, it is independent of all its other non-descendants.

# %%
premises = net.graph.markov_assumptions()
print("\nThe Markov assumptions:", *premises, sep="\n  ")
pgm.draw(net.graph).figure.savefig("02_graph.png")

# %% [markdown]
# ## Four rules
#
# Some statements imply others in every distribution. The rules for that are the **semi-graphoid
# axioms**.
#
# - **Symmetry**: if Y tells nothing about X, then X tells nothing about Y.
# - **Decomposition**: a part of what is irrelevant is irrelevant.
# - **Weak union**: if we learn a part of what is irrelevant, the rest stays irrelevant.
# - **Contraction**: if W is irrelevant, and Y is irrelevant once W is known, then so are both
#   together.

# %%
statement = pgm.Independence("X", ["Y", "W"], given="Z")
print("\nFrom", statement)
print("  symmetry:     ", statement.symmetry())
print("  decomposition:", statement.decomposition("W"))
print("  weak union:   ", statement.weak_union("W"))

first, second = statement.decomposition("Y"), statement.weak_union("W")
print(f"Contraction goes back: {first} and {second} give {first.contraction(second)}")

# %% [markdown]
# ## Applying the rules
#
# The statements that we start from are the **premises**, and all that the rules can make of them is
# their **closure**. To find it, apply every rule to every statement that we have, and go on until
# nothing new comes. A statement and its mirror image count as one, so symmetry takes no step.

# %%
run = textbook.graphoid_closure(premises)
print(f"\n{len(run.statements)} statements follow. The first, and the last:")
for statement, axiom, sources in run.steps[:10] + run.steps[-3:]:
    print(f"  {statement!s:16}{axiom:15}", "  and  ".join(map(str, sources)))

print("R ⟂ A | E is among them:", pgm.Independence("R", "A", given="E") in run.statements)
print("R ⟂ A is among them:", pgm.Independence("R", "A") in run.statements)

# %% [markdown]
# That settles our question. Whatever the numbers, the radio tells nothing about the alarm once we
# know of the earthquake.
#
# ## The fast engine
#
# `pgm.closure` finds the same statements. Each must also hold in our numbers, which `independent`
# tests.

# %%
assert run.statements == set(pgm.closure(premises))
for implied in run.statements:
    assert net.joint().independent(implied.x, implied.y, implied.given)

# %% [markdown]
# Five variables already give a long list. `pgm.prove` looks for just one statement, and keeps only
# the steps that lead to it: a **proof**.

# %%
for goal in ["R ⟂ A | E", "R,C ⟂ B | E,A"]:
    print(f"\n{pgm.prove(goal, premises)}")
print("\nA proof of R ⟂ A with nothing given:", pgm.prove("R ⟂ A", premises))

# %% [markdown]
# ## A fifth rule
#
# **Intersection** takes X ⟂ Y | Z,W and X ⟂ W | Z,Y to X ⟂ Y,W | Z. With it, the rules are the
# **graphoid axioms**. It is safe in a **positive** distribution, one in which no joint state is
# impossible, and can fail elsewhere.
#
# Take a fair bit, In, and two inverters: Mid = NOT In, and Out = NOT Mid. Either of In and Mid
# fixes Out, so the other adds nothing. Yet together they are far from irrelevant.

# %%
source, middle, out = (pgm.Variable(name, [False, True]) for name in ["In", "Mid", "Out"])
circuit = pgm.BayesNet(
    [
        pgm.CPT(source, [0.5, 0.5]),
        pgm.CPT.from_function(middle, lambda bit: not bit, parents=[source]),
        pgm.CPT.from_function(out, lambda bit: not bit, parents=[middle]),
    ]
)
print("\nOut ⟂ In | Mid?", circuit.independent("Out", "In", given="Mid"))
print("Out ⟂ Mid | In?", circuit.independent("Out", "Mid", given="In"))
print("Out ⟂ In,Mid?  ", circuit.independent("Out", ["In", "Mid"]))

premises = ["Out ⟂ In | Mid", "Out ⟂ Mid | In"]
print("\nSo by default there is no proof:", pgm.prove("Out ⟂ In,Mid", premises))
print("If we promise a positive distribution, there is:")
print(pgm.prove("Out ⟂ In,Mid", premises, positive=True))

# %% [markdown]
# ## Exercises
#
# 1. In the chain X1 → X2 → X3 → X4, prove by hand that X1 ⟂ X3,X4 | X2: given the present, the past
#    is independent of the whole future. Check each step with the methods of `Independence`.
# 2. Do X ⟂ Y and X ⟂ W imply X ⟂ Y,W? Try two fair bits and their exclusive or.
# 3. Let each inverter fail one time in ten. Which of the two premises of intersection is now false?
