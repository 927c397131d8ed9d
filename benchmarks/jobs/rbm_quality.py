"""How good default RBMs get.

Each row is one call of `RBM.fit` with nothing but the data, the kind and number of units, and a
seed. Its note gives the exact mean log-likelihood of the test rows, in nats; higher is better. The
first targets are 1% below the best that a search over settings found. The defaults were chosen on
those three and the rows marked "tuned on", and the other rows played no part. Their target is 2%
below independent units, or for Gaussian units those themselves. Ratings are scored by the root mean
squared error on a tenth of them, beside alternating least squares (ALS) with the true rank and the
best of three penalties. The defaults for ratings were chosen on other draws of such data.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

import pgm
from benchmarks import rbm_data
from benchmarks.harness import Row
from benchmarks.jobs.rbm import binary_mnist, measured

SEARCHED = {"mushrooms": -13.73, "dna": -95.98, "nips": -273.58}
STARS = {
    "2,000 × 300, rank 4": (2000, 300, 45, 4, 0.0),
    "3,000 × 600, rank 6, skewed": (3000, 600, 60, 6, 0.7),
    "800 × 150, rank 2": (800, 150, 25, 2, 0.0),
}


def verdict(score: float, target: float) -> str:
    """The score beside its target."""
    return f"{score:.2f}; target {target:.2f}" + " **missed**" * bool(score <= target)


def independent_units(train: np.ndarray, test: np.ndarray, kind: str) -> float:
    if kind == "gaussian":
        scores = (test - train.mean(axis=0)) / train.std(axis=0)
        return -(scores**2 / 2 + np.log(train.std(axis=0) * np.sqrt(2 * np.pi))).sum(axis=1).mean()
    means = (train.sum(axis=0) + 0.5) / (len(train) + 1)
    return (test @ np.log(means) + (1 - test) @ np.log1p(-means)).mean()


def fitted(train, hidden: int, **options) -> tuple[float, pgm.RBM]:
    return measured(partial(pgm.RBM.fit, train, hidden, seed=0, **options), 0)


def als_error(train, test, rank: int, penalty: float) -> float:
    """Each side has a bias, which is its first number, and `rank` factors."""
    mean, sides = train.data.mean(), (train, train.T.tocsr())
    users = np.zeros((train.shape[0], rank + 1))
    items = np.random.default_rng(0).normal(0, 0.1, (train.shape[1], rank + 1))
    for _ in range(15):
        for own, other, ratings in zip((users, items), (items, users), sides, strict=True):
            features = np.column_stack([np.ones(len(other)), other[:, 1:]])
            for row in range(len(own)):
                stored = slice(ratings.indptr[row], ratings.indptr[row + 1])
                x = features[ratings.indices[stored]]
                y = ratings.data[stored] - mean - other[ratings.indices[stored], 0]
                own[row] = np.linalg.solve(x.T @ x + penalty * np.eye(rank + 1), x.T @ y)
    mine, theirs = users[test.row], items[test.col]
    predicted = mean + mine[:, 0] + theirs[:, 0] + (mine[:, 1:] * theirs[:, 1:]).sum(axis=1)
    return float(np.sqrt(np.square(predicted.clip(1, 5) - test.data).mean()))


def rows() -> Iterator[Row]:
    fitted(np.eye(30), 12)  # Loads the kernels.
    for name, best in SEARCHED.items():
        train, test = rbm_data.public(name)
        seconds, rbm = fitted(train, 23)
        yield Row(
            f"{name}, 23 hidden",
            seconds,
            note=verdict(rbm.log_likelihood(test).mean(), 1.01 * best),
        )

    for jobs, mark in (rbm_data.TUNED_ON, "; tuned on"), (rbm_data.UNSEEN, ""):
        for name, data, hidden, kind in jobs:
            train, test = data()
            seconds, rbm = fitted(train, hidden, visible_units=kind)
            target = independent_units(train, test, kind) * (1.02 if kind == "binary" else 1)
            note = verdict(rbm.log_likelihood(test).mean(), target)
            yield Row(f"{name}, {hidden} hidden", seconds, note=note + mark)

    for file in "sachs.discrete.tsv", "college-plans.tsv":
        train, test = rbm_data.labels(file)
        seconds, rbm = fitted(train, 20, visible_units="categorical")
        tree = pgm.BayesNet.fit(train, pgm.learn_structure(train, method="chow_liu"))
        note = verdict(*(model.log_likelihood(test).mean() for model in (rbm, tree)))
        yield Row(f"{file}, 20 hidden", seconds, note=f"{note} (a Chow–Liu tree)")

    for name, shape in STARS.items():
        train, test = rbm_data.stars(*shape, seed=7)
        seconds, rbm = fitted(train, 40, visible_units="categorical", missing="unstored")
        predicted = rbm.estimate_missing(train).value[test.row, test.col]
        ours = np.sqrt(np.square(predicted - test.data).mean())
        theirs = min(als_error(train, test, shape[3], penalty) for penalty in (1, 2.5, 6))
        note = f"error {ours:.3f}; ALS {theirs:.3f}; {ours / theirs - 1:+.1%}, target +5%"
        yield Row(
            f"ratings, {name}, 40 hidden",
            seconds,
            note=note + " **missed**" * bool(ours > 1.05 * theirs),
        )

    train, test = binary_mnist()
    seconds, rbm = fitted(train, 20)
    score = verdict(rbm.log_likelihood(test).mean(), -145)
    yield Row("MNIST, 20 hidden", seconds, note=f"{score} (Burda et al. 2015: -150.11)")
    seconds, _ = measured(pgm.RBM(rbm.weights, rbm.visible_bias, rbm.hidden_bias).log_partition, 0)
    yield Row("its exact log Z, 2²⁰ states", seconds)
