# %% [markdown]
# # 10. What an RBM learns from images
#
# A camera watches a display of seven segments, like one digit of a clock. Each segment is lit or
# dark at random, and a few of the 9 × 6 pixels come out wrong. A machine that sees only pixels
# knows nothing of segments. Can it discover them?

# %%
import matplotlib.pyplot as plt
import numpy as np

import pgm
from pgm import textbook

segments = np.zeros((7, 9, 6), bool)
for number, row in enumerate([0, 4, 8]):
    segments[number, row, 1:5] = True
for number, (row, column) in enumerate([(1, 0), (1, 5), (5, 0), (5, 5)], start=3):
    segments[number, row : row + 3, column] = True

rng = np.random.default_rng(0)
lit = rng.random((6000, 7)) < 0.5
images = (lit @ segments.reshape(7, -1)) ^ (rng.random((6000, 54)) < 0.02)
train, valid = images[:5000], images[5000:]

# %% [markdown]
# We keep 1,000 images out of training, as a **validation set**. A model that scores much better on
# its training images than on those has learned them by heart: it is **overfitting**.
#
# ## Training by hand
#
# **Stochastic gradient ascent** estimates the gradient from a small **minibatch** of images, and
# moves the parameters that way. The size of the move is set by the **learning rate**. One pass
# through all the training images is an **epoch**. The gradient comes from CD-1, as in the last
# lesson.

# %%
RATE, BATCH, HIDDEN = 0.3, 50, 10

plain = pgm.RBM(rng.normal(0, 0.1, (54, HIDDEN)), np.zeros(54), np.zeros(HIDDEN))
print("epoch  log-likelihood of a validation image")
for epoch in range(1, 11):
    for batch in np.split(rng.permutation(train), len(train) // BATCH):
        gradient = textbook.contrastive_divergence(plain, batch, k=1, seed=rng.integers(2**32))
        plain = pgm.RBM(
            plain.weights + RATE * gradient.weights,
            plain.visible_bias + RATE * gradient.visible_bias,
            plain.hidden_bias + RATE * gradient.hidden_bias,
        )
    print(f"{epoch:5}  {plain.log_likelihood(valid).mean():.1f}")

# %% [markdown]
# We can watch the log-likelihood only because this machine is small: Z is a sum over its 2¹⁰ hidden
# states.
#
# ## The fast engine
#
# `RBM.fit` is the same loop, with a better gradient (for so small a machine, the exact one) and a
# learning rate that it sets itself. To judge the scores we need two yardsticks. A model that takes
# the pixels to be independent has learned nothing about segments. And no model can expect to beat
# the process that made the images, which spends seven coin flips on the segments and a 2% event on
# each pixel.

# %%
rbm = pgm.RBM.fit(train, hidden=HIDDEN, epochs=100, valid=valid, seed=0)
scores = ["log_likelihood", "valid_log_likelihood", "pseudo_log_likelihood"]
pgm.draw(rbm.history[scores]).figure.savefig("10_history.png")

means = train.mean(axis=0)
independent = np.where(valid, np.log(means), np.log(1 - means)).sum(axis=1).mean()
by_hand, fast = plain.log_likelihood(valid).mean(), rbm.log_likelihood(valid).mean()
truth = 7 * np.log(0.5) + 54 * (0.02 * np.log(0.02) + 0.98 * np.log(0.98))
print(f"\nIndependent pixels {independent:.1f}, our loop {by_hand:.1f}, RBM.fit {fast:.1f}")
print(f"The true process scores about {truth:.1f}.")
assert independent < by_hand < fast
assert abs(fast - truth) < 0.3

# %% [markdown]
# In the picture of the history, the scores of the training and the validation images stay together,
# so the machine is not overfitting. A large machine's Z is out of reach. It is watched by the
# **pseudo-log-likelihood** instead: how well each pixel is predicted from all the others, in which
# Z cancels.
#
# ## Features
#
# The weights of one hidden unit, laid out as an image, are its **filter**. They show the pattern
# that it responds to, its **feature**. White pixels turn the unit on and black ones turn it off, so
# a unit may stand for a segment being lit or for its being dark.

# %%
pgm.draw(rbm, shape=(9, 6)).figure.savefig("10_filters.png")

correlations = np.corrcoef(lit[5000:].T, rbm.encode(valid).T)[:7, 7:]
print(
    "\nEach segment's correlation with its best hidden unit:",
    abs(correlations).max(axis=1).round(2),
)

# %% [markdown]
# ## Samples
#
# An RBM is a **generative model**: it can make new images. They should look like the data.

# %%
made = np.asarray(rbm.generate(10, seed=0))
figure, axes = plt.subplots(2, 10, figsize=(9, 2.6), layout="constrained")
for ax, pixels in zip(axes.flat, [*valid[:10], *made], strict=True):
    ax.imshow(pixels.reshape(9, 6), cmap="gray_r", vmin=0, vmax=1)
    ax.set(xticks=[], yticks=[])
axes[0, 0].set_ylabel("data")
axes[1, 0].set_ylabel("samples")
figure.savefig("10_samples.png")

# %% [markdown]
# ## Annealed importance sampling
#
# Would 30 hidden units do better? Their Z is a sum of 2³⁰ terms, and each further unit doubles it.
# So we estimate it instead.
#
# Multiply the energy by a number β, the **inverse temperature**. At β = 1 we have our machine. At
# β = 0 all the joint states have the weight 1, so Z is just their number, and we can sample by
# tossing coins. **Annealed importance sampling** (AIS) starts many **runs** there, each with the
# weight 1, and raises β in small steps. At each step, every run does two things.
#
# 1. It multiplies its weight by how much more its state weighs at the new β than at the old.
# 2. It takes a step of block Gibbs sampling at the new β.
#
# As in likelihood weighting (lesson 7), the weights make up for not sampling from the model itself.
# Their mean estimates Z at β = 1, divided by Z at β = 0. We try it first on the small machine,
# whose Z we know.

# %%
run = textbook.annealed_importance_sampling(rbm, runs=100, steps=2000, seed=0)
print("\n  β   the log weights of three runs")
for beta, log_weights in zip(run.betas[::500], run.log_weights[::500], strict=True):
    print(f"{beta:4.2f} ", *(f"{log_weight:6.2f}" for log_weight in log_weights[:3]))
print(
    f"log Z is about {run.log_partition:.2f} by annealing, and {rbm.log_partition():.2f} exactly."
)
assert abs(run.log_partition - rbm.log_partition()) < 0.1

# %% [markdown]
# The runs end with similar weights, which is a good sign. With too few steps, one would outweigh
# all the rest. The fast form, `estimate_log_partition`, takes more steps until none does, and gives
# a standard error. Once we have log Z, we can score the large machine.

# %%
large = pgm.RBM.fit(train, hidden=30, epochs=100, seed=0)
by_hand = textbook.annealed_importance_sampling(large, runs=100, steps=2000, seed=0).log_partition
estimate = large.estimate_log_partition(seed=0)
print(f"30 units: log Z is {by_hand:.2f} by hand, and {estimate.value:.2f} ± {estimate.error:.2f}.")
assert abs(by_hand - estimate.value) < 0.15

score = -large.free_energy(valid).mean() - estimate.value
print(f"A validation image scores {score:.1f}, against {fast:.1f} with ten units.")
assert abs(score - fast) < 0.3

# %% [markdown]
# The further units gain nothing, since the display has only seven segments to find.
#
# ## Exercises
#
# 1. Train with only three hidden units. Why can they not reach the score of ten?
# 2. Use the machine to clean the validation images, with `reconstruct`. What share of the pixels is
#    wrong before, and after?
# 3. Train on only 20 images, with `weight_decay=0` to switch off the guard against overfitting.
#    Compare the log-likelihood of those with that of the validation images.
# 4. Anneal the small machine in 3, 30 and 300 steps, with several seeds, and find the effective
#    sample size of the final weights (lesson 7). With too few steps, is log Z usually too high or
#    too low? What does that do to the machine's score?
