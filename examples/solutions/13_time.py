# %% [markdown]
# # Solutions to lesson 13

# %%
import numpy as np

import pgm
from pgm import textbook

# %% [markdown]
# ## Exercise 1
#
# It tends to ½, the stationary distribution of the weather. A day takes p to 0.7p + 0.3(1 − p), so
# the distance from ½ is multiplied by 0.4.

# %%
weather = pgm.hmm([0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]])
ahead = weather.forecast([0, 0, 1, 0, 0], 10)["State"][0].to_numpy()
print(ahead.round(3))
assert np.allclose(ahead, 0.5 + (0.8673 - 0.5) * 0.4 ** np.arange(1, 11), atol=1e-4)

# %% [markdown]
# ## Exercise 2
#
# Let the observations say nothing. State 0 stays where it is, and the others both go to state 1.
# Then 0 is the best guess for the first step (0.4) and 1 for the second (0.6). But state 0 never
# leads to state 1.

# %%
start, transition, emission = [0.4, 0.3, 0.3], [[1, 0, 0], [0, 1, 0], [0, 1, 0]], [[1], [1], [1]]
smoothed = textbook.forward_backward(start, transition, emission, [0, 0]).smoothed
one_by_one = smoothed.argmax(axis=1).tolist()
together = textbook.viterbi(start, transition, emission, [0, 0]).path
print(f"Step by step {one_by_one}, Viterbi {together}")
assert (one_by_one, together) == ([0, 1], [0, 0])

# %% [markdown]
# ## Exercise 3
#
# Condition on the reading, as in lesson 12, and then add the variance of a day's drift.

# %%
readings = [12.0, 9.5, 14.0, 13.0, 17.5]
mean, variance, means = 10, 5**2, []
for value in readings:
    gain = variance / (variance + 3**2)
    mean, variance = mean + gain * (value - mean), variance - gain * variance
    means.append(mean)
    variance += 1**2
print(np.round(means, 2))

temperature, reading = pgm.Continuous("Temperature"), pgm.Continuous("Reading")
outside = pgm.DynamicNet(
    first=[pgm.LinearGaussian(temperature, intercept=10, sd=5)],
    transition=[
        pgm.LinearGaussian(temperature, coefficients={temperature.previous: 1}, sd=1),
        pgm.LinearGaussian(reading, coefficients={temperature: 1}, sd=3),
    ],
)
assert np.allclose(outside.filter({"Reading": readings})["Temperature"]["mean"], means)
