# %% [markdown]
# # 7. From a Boltzmann machine to an RBM
#
# A Boltzmann machine is a Markov network of on-or-off units whose potentials are written as an
# energy, E(s) = −(bᵀs + ½ sᵀWs). Low energy means high probability: p(s) = exp(−E(s)) / Z.

# %%
import itertools

import numpy as np

import pgm

machine = pgm.BoltzmannMachine([[0, 2, -1], [2, 0, 0], [-1, 0, 0]], [-1, -1, 0.5])
states = np.array(list(itertools.product([0, 1], repeat=3)))
for state, energy in zip(states, machine.energy(states), strict=True):
    probability = np.exp(-energy - machine.log_partition())
    print(f"{state}  energy {energy:5.1f}  probability {probability:.3f}")

# %% [markdown]
# ## The restriction
#
# An RBM has visible and hidden units, and edges only between the two layers. Given one layer, the
# units of the other are independent, so a whole layer can be drawn at once.

# %%
rng = np.random.default_rng(1)
rbm = pgm.RBM(rng.normal(0, 2.5, (3, 2)), rng.normal(0, 1, 3), rng.normal(0, 1, 2))
print("\nh0 ⟂ h1?    ", rbm.independent("h0", "h1"))
print("h0 ⟂ h1 | v?", rbm.independent("h0", "h1", given=rbm.visible_names))
pgm.draw(rbm).figure.savefig("07_rbm.png")

# %% [markdown]
# ## Free energy
#
# For the same reason the hidden units can be summed out one by one:
# F(v) = −aᵀv − Σⱼ log(1 + exp(bⱼ + vᵀWⱼ)), and p(v) = exp(−F(v)) / Z.

# %%
v = [1, 0, 1]
summed = -np.log(np.exp(-rbm.energy(v, [[0, 0], [0, 1], [1, 0], [1, 1]])).sum())
print(f"\nF({v}) is {rbm.free_energy(v):.4f}; summing over the hidden states gives {summed:.4f}.")

# %% [markdown]
# ## Contrastive divergence
#
# The gradient of the log-likelihood for a weight is how often its two units are on together with
# the data, less how often they are under the model. The second term needs Z. CD-k replaces it by k
# Gibbs steps from the data, which is biased, but less so as k grows.


# %%
def together(rows, weights):
    return (rows * weights[:, None]).T @ rbm.encode(rows)


data = np.repeat([[1, 0, 1], [0, 1, 0]], 50_000, axis=0)
evenly = np.full(len(data), 1 / len(data))
exact = together(data, evenly) - together(states, np.exp(rbm.log_likelihood(states)))
print()
for k in [1, 2, 5, 20]:
    estimate = together(data, evenly) - together(rbm.gibbs_steps(data, k, seed=0), evenly)
    gap = np.linalg.norm(estimate - exact) / np.linalg.norm(exact)
    print(f"CD-{k:<2} is off the exact gradient by {gap:.1%}")

# %% [markdown]
# ## Six viewers, six films
#
# Three viewers like the first films and three like the later ones. That is one feature, with two
# values. Nobody tells the machine so, but its hidden unit comes to be on for one group and off for
# the other. Its weights have one sign for each group's films, and are near zero for the film that
# everybody likes and the one that nobody does. A second unit would learn the same feature again.

# %%
viewers = ["111000", "101000", "111000", "001110", "001100", "001110"]
ratings = np.array([list(map(int, viewer)) for viewer in viewers])
films = pgm.RBM.fit(ratings, hidden=1, seed=0)
print("\nThe weights of the six films:", films.weights[:, 0].round(1))
for viewer, code in zip(viewers, films.encode(ratings), strict=True):
    print(f"{viewer} has the code {code.round(2)}")
print(f"000110, a new viewer:  {films.encode([0, 0, 0, 1, 1, 0]).round(2)}")

# %% [markdown]
# It is a probability model, so it can also rank the films that somebody has not seen.

# %%
guesses = films.estimate_missing([[1, np.nan, np.nan, np.nan, np.nan, np.nan]], seed=0)
print(
    "Somebody who likes the first film will like each with probability", guesses.value[0].round(2)
)
