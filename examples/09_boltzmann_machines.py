# %% [markdown]
# # 9. Boltzmann machines
#
# Six viewers tell us which of six films they liked. A newcomer likes the first film. What should we
# recommend? Nobody has told us about genres, so the model must find out for itself which films go
# together.
#
# ## Energy
#
# A **Boltzmann machine** is a Markov network of **units**, each 0 (off) or 1 (on). It gives each
# joint state s an **energy**, and low energy means high probability:
#
#     E(s) = −Σᵢ bᵢ sᵢ − Σᵢ<ⱼ Wᵢⱼ sᵢ sⱼ          P(s) = exp(−E(s)) / Z
#
# A positive **bias** bᵢ makes a unit tend to be on, and a positive **weight** Wᵢⱼ makes two units
# tend to be on together. Each term is the logarithm of a factor, so this is lesson 8's Ising model
# in other words.

# %%
import itertools

import numpy as np

import pgm
from pgm import textbook

machine = pgm.BoltzmannMachine([[0, 2, -1], [2, 0, 0], [-1, 0, 0]], [-1, -1, 0.5])
states = np.array(list(itertools.product([0, 1], repeat=3)))
for state, energy in zip(states, machine.energy(states), strict=True):
    probability = np.exp(-energy - machine.log_partition())
    print(f"{state}  energy {energy:4.1f}  probability {probability:.3f}")

# %% [markdown]
# ## The restriction
#
# The **visible** units v are the data, one for each film. The **hidden** units h are never
# observed, and are free to stand for tastes. A **restricted Boltzmann machine** (RBM) has edges
# only between these two layers. With the biases a and b, its energy is −(aᵀv + bᵀh + vᵀWh).
#
# Given one layer, the units of the other are independent. So **block Gibbs sampling** can redraw a
# whole layer at once. With the **sigmoid** σ(x) = 1 / (1 + exp(−x)),
#
#     P(hⱼ = 1 | v) = σ(bⱼ + Σᵢ vᵢ Wᵢⱼ)          P(vᵢ = 1 | h) = σ(aᵢ + Σⱼ Wᵢⱼ hⱼ)

# %%
rng = np.random.default_rng(1)
rbm = pgm.RBM(rng.normal(0, 2.5, (3, 2)), rng.normal(0, 1, 3), rng.normal(0, 1, 2))
v = np.array([1, 0, 1])
hidden_on = 1 / (1 + np.exp(-(rbm.hidden_bias + v @ rbm.weights)))
print(f"\nP(h=1 | v={v}) = {hidden_on.round(3)}")
assert np.allclose(hidden_on, rbm.encode(v))

# %% [markdown]
# ## The gradient
#
# The **log-likelihood** is the mean of log P(v) over the data, and to learn is to raise it. Its
# **gradient** says how fast it rises with each parameter. For a weight, that is a difference of two
# averages:
#
#     ⟨vᵢ hⱼ⟩ with v from the data  −  ⟨vᵢ hⱼ⟩ with v from the model
#
# The first is the **positive phase**, and is easy. The second, the **negative phase**, is a sum
# over every visible state. We check the formula by nudging one weight, and asking the fast engine
# for the change in the log-likelihood.

# %%
data = np.repeat([[1, 0, 1], [0, 1, 0]], 10_000, axis=0)
exact = textbook.exact_gradient(rbm, data).weights
print(f"\nThe gradient, with a row for each visible unit:\n{exact.round(3)}")

nudge = np.zeros((3, 2))
nudge[0, 0] = 1e-6
nudged = pgm.RBM(rbm.weights + nudge, rbm.visible_bias, rbm.hidden_bias)
slope = (nudged.log_likelihood(data) - rbm.log_likelihood(data)).mean() / 1e-6
assert np.isclose(slope, exact[0, 0], atol=1e-5)

# %% [markdown]
# ## Contrastive divergence
#
# With hundreds of visible units that sum is out of reach. **Contrastive divergence**, CD-k, starts
# a chain at each row of the data, takes k steps of block Gibbs sampling, and uses where the chains
# end for the negative phase. They have not mixed, so the estimate is systematically off, but less
# so as k grows.

# %%
run = textbook.contrastive_divergence(rbm, data, k=4, seed=0)
print(
    f"\nOne chain: {data[-1]}", *(rows[-1].astype(int) for rows in run.negative_phase), sep=" -> "
)
for k in [1, 2, 5, 20]:
    estimate = textbook.contrastive_divergence(rbm, data, k, seed=0).weights
    gap = np.linalg.norm(estimate - exact) / np.linalg.norm(exact)
    print(f"CD-{k:<2} is off the exact gradient by {gap:.0%}")

# %% [markdown]
# ## The films
#
# `RBM.fit` takes many small steps up the gradient. Three of our viewers like the first films and
# three the later ones. That is one feature, so one hidden unit will do.

# %%
films = ["Alien", "Brazil", "Coco", "Dune", "Elf", "Fargo"]
viewers = ["111000", "101000", "111000", "001110", "001100", "001110"]
liked = {film: [int(viewer[i]) for viewer in viewers] for i, film in enumerate(films)}
taste = pgm.RBM.fit(liked, hidden=1, seed=0)
pgm.draw(taste).figure.savefig("09_films.png")

beliefs = taste.marginals(given={"Alien": 1})
print("\nfilm    weight  P(liked | likes Alien)")
for film, weight in zip(films, taste.weights[:, 0], strict=True):
    print(f"{film:7} {weight:6.1f}  {beliefs[film][1]:.2f}")

# %% [markdown]
# The weights have one sign for each group's films. They are near zero for Coco, which everybody
# likes, and Fargo, which nobody does: the biases account for those. We should recommend Coco, and
# then Brazil.
#
# ## Exercises
#
# 1. Sum the hidden units out of exp(−E) by hand, to get P(v) = exp(−F(v)) / Z with the **free
#    energy** F(v) = −aᵀv − Σⱼ log(1 + exp(bⱼ + Σᵢ vᵢ Wᵢⱼ)). Check it against `free_energy`.
# 2. Train an RBM with one hidden unit on the rows 101 and 010 by your own loop over
#    `textbook.exact_gradient`. What is the highest log-likelihood that any model could reach?
# 3. Start that loop with every parameter at zero. What happens, and why?
