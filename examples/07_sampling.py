# %% [markdown]
# # 7. Sampling
#
# The lawn is wet this morning. Did it rain, or was the sprinkler on? Clouds make rain more likely
# and the sprinkler less so. This network is small enough to solve exactly, which lets us test a
# method for those that are not: simulate many mornings, and count.
#
# ## Forward sampling
#
# A **sample** is a joint state drawn at random with its own probability. In a Bayesian network,
# visit the variables with parents before children, and draw each from the row of its CPT that its
# parents pick. This is **forward sampling**.

# %%
import matplotlib.pyplot as plt
import numpy as np

import pgm
from pgm import textbook

net = pgm.example("sprinkler")
print(net.factorization())
print(net.sample(5, seed=0))

# %% [markdown]
# A **seed** fixes the random numbers, so that a run can be repeated. To estimate a probability by a
# share of samples is the **Monte Carlo** method. From n samples, the estimate of a probability p is
# typically off by its **standard error**, √(p(1 − p) / n). The size of the network does not come
# into it.
#
# ## Rejection sampling
#
# With evidence, **rejection sampling** draws as before, and throws away each sample that disagrees
# with it. Those that are left follow the posterior.

# %%
given = {"WetGrass": "yes"}
run = textbook.rejection_sampling(net.factors, 2000, given, seed=0)
print("\nKept:    ", run.samples[0])
print("Rejected:", run.rejected[0])

rained = np.array([sample["Rain"] == "yes" for sample in run.samples])
error = rained.std() / np.sqrt(len(rained))
exact = net.query("Rain", given)["yes"]
print(f"{len(rained)} of 2000 kept: P(rain | wet) = {rained.mean():.3f} ± {error:.3f}")
print(f"The exact answer is {exact:.3f}.")
assert abs(rained.mean() - exact) < 3 * error

# %% [markdown]
# The error shrinks slowly: one more digit takes a hundred times the samples.

# %%
counts = np.arange(1, len(rained) + 1)
band = 2 * np.sqrt(exact * (1 - exact) / counts)
figure, ax = plt.subplots(figsize=(7, 3.5), layout="constrained")
ax.fill_between(counts, exact - band, exact + band, color="0.88", label="two standard errors")
ax.axhline(exact, color="black", linestyle="--", label="exact")
ax.plot(counts, rained.cumsum() / counts, label="estimate")
ax.set(xlabel="samples kept", ylabel="P(rain | wet)", xlim=(1, len(rained)), ylim=(0.5, 0.9))
ax.legend()
figure.savefig("07_convergence.png")

# %% [markdown]
# ## Likelihood weighting
#
# The share that is kept is the probability of the evidence. In the chest clinic, about one patient
# in 700 has both been to Asia and has a shadow on the X-ray, so nearly all the work is wasted.
#
# **Likelihood weighting** wastes no sample. It sets each observed variable to its observed state,
# and draws only the others. To make up for that, each sample gets a **weight**: the probability
# that the observed variables would have come out so, given their parents.

# %%
asia, given = pgm.example("asia"), {"asia": "yes", "xray": "yes"}
kept = textbook.rejection_sampling(asia.factors, 2000, given, seed=0).samples
print(f"\nRejection keeps {len(kept)} of 2000.")

run = textbook.likelihood_weighting(asia.factors, 2000, given, seed=0)
weights = np.array(run.weights)
for i in [weights.argmin(), weights.argmax()]:
    print(f"A sample with either={run.samples[i]['either']} weighs {weights[i]:.4f}.")
estimate = np.average([sample["tub"] == "yes" for sample in run.samples], weights=weights)

# %% [markdown]
# A few heavy samples count for less than many equal ones. The **effective sample size** of the
# weights w is (Σw)² / Σw²: roughly the number of unweighted samples that would be as accurate.

# %%
effective = weights.sum() ** 2 / (weights**2).sum()
print(f"P(tub=yes | evidence) = {estimate:.3f}, from an effective sample size of {effective:.0f}.")

# %% [markdown]
# ## The fast engine
#
# The method of the same name draws whole arrays of samples at once, and refuses an estimate whose
# error is too large.

# %%
fast = asia.likelihood_weighting(100_000, given, seed=0).marginals()["tub"]["yes"]
exact = asia.query("tub", given)["yes"]
print(f"With 100,000 samples: {fast:.3f}. Exact: {exact:.3f}.")
assert abs(fast - exact) < 0.02
assert abs(estimate - exact) < 0.1

# %% [markdown]
# The evidence does not steer the draws of the variables above it. So with much evidence, nearly
# every sample explains it badly and one weight swamps the rest. The next lesson deals with that.
#
# ## Exercises
#
# 1. How many mornings must rejection sampling draw to estimate P(rain | wet) with a standard error
#    of 0.001?
# 2. Show that the mean weight in likelihood weighting estimates the probability of the evidence.
# 3. Compare the effective sample size for the evidence `asia=yes` with that for `tub=yes,
#    lung=yes`, and for `xray=yes`. Explain.
