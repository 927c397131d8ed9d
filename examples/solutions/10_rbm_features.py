# %% [markdown]
# # Solutions to lesson 10

# %%
import numpy as np

import pgm
from pgm import textbook

segments = np.zeros((7, 9, 6), bool)
for number, row in enumerate([0, 4, 8]):
    segments[number, row, 1:5] = True
for number, (row, column) in enumerate([(1, 0), (1, 5), (5, 0), (5, 5)], start=3):
    segments[number, row : row + 3, column] = True

rng = np.random.default_rng(0)
clean = (rng.random((6000, 7)) < 0.5) @ segments.reshape(7, -1)
images = clean ^ (rng.random((6000, 54)) < 0.02)
train, valid = images[:5000], images[5000:]

# %% [markdown]
# ## Exercise 1
#
# Given the hidden units, the pixels are independent. Three units have 8 joint states, and the
# display has 128. So for four segments' worth of pixels, the machine cannot say that they light up
# together.

# %%
small, large = (pgm.RBM.fit(train, hidden, epochs=50, seed=0) for hidden in [3, 10])
scores = [rbm.log_likelihood(valid).mean() for rbm in [small, large]]
print(f"Three units {scores[0]:.1f}, ten units {scores[1]:.1f}")
assert scores[0] < -14 < -11 < scores[1]

# %% [markdown]
# ## Exercise 2
#
# The hidden layer keeps the segments and has no room for the noise, so the way back down restores
# the image.

# %%
before = (valid != clean[5000:]).mean()
after = ((large.reconstruct(valid) > 0.5) != clean[5000:]).mean()
print(f"Wrong pixels: {before:.1%} before, {after:.1%} after")
assert after < before / 4

# %% [markdown]
# ## Exercise 3
#
# The machine overfits. Its 540 weights learn the accidents of those 20 images, which it scores
# above the −10 of the true process. New images do not share the accidents, and score far worse.
# **Weight decay** guards against that, by pulling the weights towards zero.

# %%
rbm = pgm.RBM.fit(train[:20], hidden=10, epochs=1000, weight_decay=0, seed=0)
own, new = rbm.log_likelihood(train[:20]).mean(), rbm.log_likelihood(valid).mean()
print(f"Training images {own:.1f}, validation images {new:.1f}")
assert new < -15 < -9 < own

# %% [markdown]
# ## Exercise 4
#
# With few steps, a handful of runs hold all the weight. The mean weight is right on average, but
# only thanks to rare, very heavy runs, which we usually do not see. So log Z usually comes out too
# low, and the machine's log-likelihood too high: a careless estimate flatters the model.


# %%
def anneal(steps, seed):
    """The effective sample size of 100 runs, and how far their log Z is off."""
    run = textbook.annealed_importance_sampling(large, runs=100, steps=steps, seed=seed)
    weights = np.exp(run.log_weights[-1] - run.log_weights[-1].max())
    return weights.sum() ** 2 / (weights**2).sum(), run.log_partition - large.log_partition()


sizes, misses = {}, {}
for steps in [3, 30, 300]:
    sizes[steps], misses[steps] = np.median([anneal(steps, seed) for seed in range(11)], axis=0)
    print(f"{steps:3} steps: typically {sizes[steps]:2.0f} runs count, off by {misses[steps]:.2f}")
assert sizes[3] < 5 < 50 < sizes[300]
assert misses[3] < -1
assert abs(misses[300]) < 0.1
