# %% [markdown]
# # 8. What an RBM learns from images
#
# Each of these 9 × 6 images is a display of seven segments, each lit or not, with a few pixels
# flipped. The machine sees only pixels. If it learns well, its hidden units will find the segments.

# %%
import matplotlib.pyplot as plt
import numpy as np

import pgm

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
# ## Training
#
# The likelihood needs Z, so only a machine as small as this one can watch it. In a larger one the
# pseudo-log-likelihood, how well each pixel is foretold by the others, stands in for it. A growing
# gap in free energy between held-out and training images would mean overfitting.

# %%
rbm = pgm.RBM.fit(train, hidden=10, epochs=100, valid=valid, seed=0)
print(rbm.history.iloc[[0, 9, 49, -1]].round(2).to_string())
pgm.draw(rbm.history).figure.savefig("08_history.png")

# %% [markdown]
# With only 10 hidden units, Z can be summed exactly. That gives a true score. With 40, the score
# must be estimated by annealed importance sampling.

# %%
means = train.mean(axis=0)
alone = np.where(valid, np.log(means), np.log(1 - means)).sum(axis=1).mean()
print("\nHeld-out log-likelihood of an image:")
learned = rbm.log_likelihood(valid).mean()
print(f"  independent pixels {alone:.1f}, the RBM {learned:.1f}")
estimate = pgm.RBM.fit(train, hidden=40, seed=0).estimate_log_likelihood(valid, seed=0)
print(f"  with 40 hidden units {estimate.value.mean():.2f} ± {estimate.error.mean():.2f}")

# %% [markdown]
# ## Features
#
# Each tile shows the weights of one hidden unit. A unit may stand for a segment being lit or dark.

# %%
pgm.draw(rbm, shape=(9, 6)).figure.savefig("08_filters.png")

# %% [markdown]
# ## Samples
#
# Block Gibbs sampling makes new images. They should look like the data without copying it.

# %%
dreamt = np.asarray(rbm.generate(10, steps=1000, seed=0))
figure, axes = plt.subplots(2, 10, figsize=(9, 2.2), layout="constrained")
for ax, pixels in zip(axes.flat, [*valid[:10], *dreamt], strict=True):
    ax.imshow(pixels.reshape(9, 6), cmap="gray_r", vmin=0, vmax=1)
    ax.set(xticks=[], yticks=[])
axes[0, 0].set_ylabel("data")
axes[1, 0].set_ylabel("samples")
figure.savefig("08_samples.png")
