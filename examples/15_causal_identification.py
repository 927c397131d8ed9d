# %% [markdown]
# # 15. Causal identification
#
# A hospital study compared two treatments for kidney stones (Charig and others, 1986). Keyhole
# surgery cured more of its patients than open surgery did. Yet open surgery did better on small
# stones, and better on large stones too. Which should a patient choose?

# %%
import numpy as np

import pgm
from pgm import textbook

size = pgm.Variable("Size", ["small", "large"])
surgery, cured = pgm.Variable("Surgery", ["open", "keyhole"]), pgm.Variable("Cured", ["yes", "no"])
counts = pgm.Factor([size, surgery, cured], [[[81, 6], [234, 36]], [[192, 71], [55, 25]]])

overall = counts.marginal(["Surgery", "Cured"]) / counts.marginal("Surgery")
print("P(Cured=yes | Surgery):", overall.condition({"Cured": "yes"}), sep="\n")

# %% [markdown]
# ## Seeing and doing
#
# Such a reversal is **Simpson's paradox**. The doctors gave the large stones, which are harder to
# cure, mostly to open surgery. Size is a **confounder**: a common cause of the treatment (or
# **exposure**) and the **outcome**.
#
# P(y | x) describes the patients who happened to get x. We want P(y | do(x)): what would happen
# under an **intervention** that gave x to everybody. In a **causal graph** each arrow is a direct
# cause, and no common cause is left out. An intervention then deletes the arrows into X, and leaves
# every other CPT alone.
#
# An effect is **identified** if the graph and the distribution of what we observe are enough to fix
# it, with no experiment.
#
# ## The back door
#
# A **back-door path** from X to Y starts with an arrow into X, and so carries association that is
# not an effect of X. A set Z meets the **back-door criterion** if it blocks all those paths and
# holds no descendant of X. The **adjustment formula** then compares like with like, within each
# state or **stratum** of Z:
#
#     P(y | do(x)) = Σ_z P(y | x, z) P(z)

# %%
graph = pgm.DAG("Size -> Surgery, Cured; Surgery -> Cured")
print("\nWith nothing?", graph.is_backdoor("Surgery", "Cured"))
print("With Size?   ", graph.is_backdoor("Surgery", "Cured", given="Size"))
pgm.draw(graph, exposure="Surgery", outcome="Cured").figure.savefig("15_back_door.png")

run = textbook.adjustment_formula(counts, "Surgery", "Cured", z="Size")
print("\nP(Cured=yes | Size, Surgery):", run.within_strata.condition({"Cured": "yes"}), sep="\n")
print("P(Size):", run.strata, sep="\n")
print("P(Cured | do(Surgery)):", run.result, sep="\n")

# %% [markdown]
# If the graph is right, open surgery is better by five points. The fast form, `identify`, finds a
# formula from the graph alone.

# %%
formula = graph.identify("Surgery", "Cured")
print(f"\n{formula}")
assert np.allclose(formula.evaluate(counts.normalize()).values, run.result.values)

# %% [markdown]
# Identification is about unlimited data. Whether 700 patients are enough is a second question, that
# of **estimation**. A 95% **confidence interval** is a range made so that it holds the true value
# in 95% of studies. That for the difference includes zero, so this study favours open surgery
# without settling the matter.

# %%
patients = counts.to_frame().reset_index()
effect = pgm.estimate_effect(
    patients, graph, "Surgery", "Cured", treated="open", state="yes", weights="value", seed=0
)
print(f"Open less keyhole: {effect.value:.3f}, from {effect.lower:.2f} to {effect.upper:.2f}")
assert effect.lower < 0 < effect.value < effect.upper

# %% [markdown]
# ## The front door
#
# Suppose that an unknown gene causes both smoking and cancer. We cannot adjust for it. But suppose
# too that smoking acts only through tar in the lungs, a **mediator** that the gene does not touch.
# Then we can find the effect of smoking on tar, and that of tar on cancer, and chain them. This is
# the **front-door** formula.
#
# We invent a world with the gene in it, so that we know the truth. The formula sees only the other
# three variables.

# %%
gene, smoking, tar, cancer = (
    pgm.Variable(name, ["yes", "no"]) for name in ["Gene", "Smoking", "Tar", "Cancer"]
)
world = pgm.BayesNet(
    [
        pgm.CPT(gene, [0.3, 0.7]),
        pgm.CPT(smoking, [[0.8, 0.2], [0.2, 0.8]], parents=[gene]),
        pgm.CPT(tar, [[0.9, 0.1], [0.1, 0.9]], parents=[smoking]),
        pgm.CPT(cancer, [[[0.6, 0.4], [0.4, 0.6]], [[0.2, 0.8], [0.05, 0.95]]], [gene, tar]),
    ]
)
graph = pgm.DAG(world.graph, unobserved="Gene")
pgm.draw(graph, exposure="Smoking", outcome="Cancer").figure.savefig("15_front_door.png")

formula = graph.identify("Smoking", "Cancer")
found = formula.evaluate(world.query(["Smoking", "Tar", "Cancer"]))["yes", "yes"]
true = world.do({"Smoking": "yes"}).query("Cancer")["yes"]
seen = world.query("Cancer", given={"Smoking": "yes"})["yes"]
print(f"\n{formula}")
print(f"P(cancer | smoking) = {seen:.4f}")
print(f"P(cancer | do(smoking)) = {found:.4f} by the formula, and {true:.4f} in truth")
assert np.isclose(found, true)

# %% [markdown]
# ## When there is no formula
#
# Without the mediator, nothing works. The sign `<->` stands for an unobserved common cause.
# `identify` is **complete**: when it fails, there are two worlds that fit the graph and agree on
# all that we observe, but differ in the effect. More data cannot tell them apart. The part of the
# graph that is to blame is called a **hedge**.

# %%
try:
    pgm.DAG("Smoking -> Cancer; Smoking <-> Cancer").identify("Smoking", "Cancer")
except pgm.NotIdentified as refusal:
    print("\nNotIdentified:", refusal)

# %% [markdown]
# ## Exercises
#
# 1. Suppose that the kidney table's first variable were measured after the operation and caused by
#    it, so that the graph is Surgery → Size → Cured with Surgery → Cured. Which treatment is better
#    now?
# 2. Is it always safe to adjust for something that comes before the treatment? Try Z in X ← A → Z ←
#    B → Y with X → Y.
# 3. Build the two worlds for smoking without tar. In both, half of the people smoke, and exactly
#    those get cancer. In one smoking does all the harm, and in the other none.
