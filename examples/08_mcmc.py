# %% [markdown]
# # 8. Markov chain Monte Carlo
#
# A black-and-white picture has come down a noisy line, which flipped 15% of its pixels. Can we
# restore it? Neighbouring pixels usually agree, which suggests a Markov network on a grid. But a
# large grid is too wide for elimination, and it has no CPTs to sample forwards from.
#
# ## The Ising model
#
# In an **Ising model** each variable is a **spin**, −1 or +1. Each pair of neighbours has the
# factor exp(J·s·t), so a positive **coupling** J rewards agreement. A spin may also have a factor
# exp(h·s) of its own, whose **field** h pulls it one way. We begin with 3 × 3 spins, so that we can
# check our answers.

# %%
import matplotlib.pyplot as plt
import numpy as np

import pgm
from pgm import textbook

grid = pgm.ising(3, coupling=0.4)

# %% [markdown]
# ## The Gibbs conditional
#
# One thing is easy in any model: the distribution of one variable given all the others, its **full
# conditional**. Every factor that does not hold the variable cancels, and so does Z. Only its
# neighbours matter, which are its Markov blanket. Here three of the centre's four neighbours are
# +1.

# %%
state = dict.fromkeys(grid.variables, 1) | {"x0_1": -1}
conditional = textbook.full_conditional(grid.factors, "x1_1", state)
print(conditional)

up, down = np.exp(0.4 * (3 - 1)), np.exp(-0.4 * (3 - 1))
assert np.isclose(conditional[1], up / (up + down))

# %% [markdown]
# ## Gibbs sampling
#
# Start anywhere, and redraw each unobserved variable in turn from its full conditional. One pass
# over them all is a **sweep**. This is **Gibbs sampling**.

# %%
given = {"x0_0": 1}
run = textbook.gibbs(grid.factors, dict.fromkeys(grid.variables, -1), 600, given, seed=0)
print("\nThe first sweep:")
for variable, conditional, drawn in run.steps[:8]:
    print(f"  P({variable}=+1 | the rest) = {conditional[1]:.3f}, drew {drawn:+}")

# %% [markdown]
# The states form a **Markov chain**: each depends only on the one before. If a state follows the
# posterior, then so does the next, so the posterior is the chain's **stationary distribution**. If
# every state can also be reached from every other, the share of time spent in each tends to its
# probability. To estimate by such a chain is **Markov chain Monte Carlo** (MCMC).
#
# The first sweeps still remember the start, so we discard them as **burn-in**. The fast form,
# `gibbs`, runs several chains. By default it draws exactly whatever it cheaply can, and
# `blocks=False` makes it take the steps above.

# %%
plain = np.mean([sample["x1_1"] == 1 for sample in run.samples[100:]])
chains = grid.gibbs(5000, given, blocks=False, seed=0)
fast, exact = chains.marginals()["x1_1"][1], grid.query("x1_1", given)[1]
print(f"\nP(centre=+1 | corner=+1): textbook {plain:.3f}, fast {fast:.3f}, exact {exact:.3f}")
assert abs(plain - exact) < 0.08
assert abs(fast - exact) < 0.02

# %% [markdown]
# ## Has the chain mixed?
#
# A chain has **mixed** when it has forgotten its start. No test can prove that, but two numbers can
# give a failure away.
#
# - Successive sweeps resemble each other, so they tell less than independent samples would. The
#   **effective sample size** is the number of independent samples that would be as accurate.
# - **R-hat** compares chains that were started apart. It is about the spread of all their draws
#   together, divided by the spread within one chain. It is near 1 if they agree, and larger if each
#   keeps to a region of its own.

# %%
print(f"\n{chains.diagnostics().loc[['x0_1', 'x1_1']].round(3)}")

# %% [markdown]
# With a strong coupling, the spins are nearly all +1 or nearly all −1. These two peaks of
# probability are the **modes**, and each has probability one half. To cross over, a chain must pass
# through states that it almost never visits. One chain alone would report 0 or 1 with confidence.

# %%
magnet = pgm.ising(5, coupling=1.0)
stuck = magnet.gibbs(2000, chains=8, blocks=False, seed=0)
print("\nP(centre=+1) by each chain:", (stuck.trace("x2_2") == 1).mean().round(2).tolist())
try:
    stuck.marginals()
except pgm.NotConverged as refusal:
    print("NotConverged:", refusal)
pgm.draw(stuck, only="x2_2").figure.savefig("08_stuck.png")

# %% [markdown]
# The picture follows the centre spin through each of the eight chains. Those that mix would show
# speckles, where these show stripes.
#
# Raising every factor to the power 1/T flattens the peaks, and T is called the **temperature**.
# **Parallel tempering** runs hotter copies of each chain, which cross freely and now and then swap
# states with the cooler ones. Exercise 4 tries it.
#
# ## Restoring the picture
#
# Each true pixel is a spin. If the line flips a pixel with probability p, what we received favours
# its own colour by the odds (1 − p) / p. That is a field of ½ log((1 − p) / p). We give each pixel
# the colour that is more probable in the posterior.

# %%
rows, columns = np.mgrid[-24:24, -24:24]
clean = np.where((abs(np.hypot(rows, columns) - 17) < 4) | (abs(rows) + abs(columns) < 8), 1, -1)
flip = 0.15
noisy = np.where(np.random.default_rng(0).random(clean.shape) < flip, -clean, clean)

picture = pgm.ising(noisy.shape, coupling=0.7, field=noisy * np.log((1 - flip) / flip) / 2)
beliefs = picture.gibbs(2000, blocks=False, seed=0).marginals(tolerance=0.1)
restored = np.where(picture.image(beliefs)[..., 1] > 0.5, 1, -1)
print(
    f"\nWrong pixels: {(noisy != clean).mean():.0%} before, {(restored != clean).mean():.0%} after."
)

images = {"sent": clean, "received": noisy, "restored": restored}
figure, axes = plt.subplots(1, 3, figsize=(8, 3), layout="constrained")
for ax, title in zip(axes, images, strict=True):
    ax.imshow(images[title], cmap="gray_r")
    ax.set(title=title, xticks=[], yticks=[])
figure.savefig("08_denoising.png")

# %% [markdown]
# ## Exercises
#
# 1. Two binary variables share the factor [[5, 1], [1, 3]]. Write one sweep as a 4 × 4 matrix of
#    transition probabilities. Check that the joint distribution is stationary.
# 2. Change the factor to [[1, 0], [0, 1]], and run `textbook.gibbs` from (0, 0). What goes wrong?
# 3. The **Metropolis** algorithm proposes a random state for a variable, and accepts it with
#    probability min(1, new weight / old weight). With what probability does the centre of the 3 × 3
#    grid accept −1 when all spins are +1? Find such a step in the trace of `textbook.metropolis`.
# 4. Cure the stuck magnet with `temperatures=6`. What must P(centre=+1) be, and why?
