"""Unlike data sets for judging RBM training: each gives its training rows and its test rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

import pgm
from benchmarks.harness import DATA

Split = tuple[np.ndarray, np.ndarray]

_TEST_ROWS = 1500


def _split(rows: np.ndarray, count: int | None = None) -> Split:
    count = count or len(rows) - _TEST_ROWS
    return rows[:count].astype(float), rows[count:][:_TEST_ROWS].astype(float)


def public(name: str, count: int | None = None) -> Split:
    """A density-estimation benchmark, or its first few training rows."""
    parts = np.load(DATA / "rbm" / f"{name}.npz")
    return parts["train"][:count].astype(float), parts["test"].astype(float)


def clusters(shares: list[float], width: int, flips: float, seed: int = 0) -> Split:
    """Random patterns in these shares, with some bits flipped."""
    rng = np.random.default_rng(seed)
    patterns = (rng.random((len(shares), width)) < 0.5)[rng.choice(len(shares), 4500, p=shares)]
    return _split(patterns ^ (rng.random(patterns.shape) < flips))


def topics(count: int, words: int, rate: float, seed: int = 0) -> Split:
    """Each row uses its own topic's words at this rate, and others hardly at all."""
    rng = np.random.default_rng(seed)
    own = np.arange(count * words) // words == rng.integers(count, size=(4500, 1))
    return _split(rng.random(own.shape) < np.where(own, rate, 0.001))


def noise(count: int, width: int, seed: int = 0) -> Split:
    """Independent columns, with nothing to learn."""
    rng = np.random.default_rng(seed)
    return _split(rng.random((count + _TEST_ROWS, width)) < 0.6 * rng.random(width), count)


def bars_and_stripes(side: int = 6) -> Split:
    """Square images whose rows, or whose columns, are each all on or all off."""
    rng = np.random.default_rng(0)
    images, turned = (rng.random((3000, side, 1)) < 0.5).repeat(side, 2), rng.random(3000) < 0.5
    images[turned] = images[turned].mT
    return _split(images.reshape(3000, -1))


def digits(count: int) -> Split:
    """MNIST, cut at half its brightness."""
    return _split(np.load(DATA / "rbm" / "mnist.npz")["train_images"].reshape(-1, 784) > 127, count)


def network(name: str, count: int) -> Split:
    """Whether each variable of a public Bayesian network has its first state."""
    net = pgm.load(next((DATA / "bif").glob(f"{name}.bif*")))
    draws = net.sample(count + _TEST_ROWS, seed=0)
    return _split(np.stack([draws[column].cat.codes == 0 for column in draws], axis=1), count)


def spins(side: int, coupling: float) -> Split:
    """An Ising grid, which is cold enough to have two modes."""
    grid = pgm.ising(side, coupling=coupling, field=0.01)
    return _split(grid.sample(4500, seed=0).to_numpy(int) > 0)


def from_sklearn(name: str, grey: bool = False) -> Split:
    """One of scikit-learn's small tables. As grey levels, its test rows are drawn as bits."""
    from sklearn import datasets

    rng = np.random.default_rng(0)
    rows = rng.permutation(getattr(datasets, f"load_{name}")().data)
    if not grey:
        return _split(rows, 2 * len(rows) // 3)
    train, test = _split((rows - rows.min(0)) / np.ptp(rows, axis=0).clip(1e-9), 2 * len(rows) // 3)
    return train, 1.0 * (rng.random((10, *test.shape)) < test).reshape(-1, test.shape[1])


def blobs(count: int, width: int) -> Split:
    """Gaussian clusters in unequal shares, with columns of very different sizes."""
    rng, shares = np.random.default_rng(0), np.arange(1, count + 1)
    centres = rng.normal(0, 2, (count, width))[rng.choice(count, 3500, p=shares / shares.sum())]
    return _split(rng.normal(centres) * 10 ** rng.uniform(-2, 2, width))


def labels(file: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of labels, with a fifth of its rows held out."""
    rows = pd.read_csv(DATA / "csv" / file, sep="\t").sample(frac=1, random_state=0)
    return rows[len(rows) // 5 :], rows[: len(rows) // 5]


def stars(
    users: int, items: int, each: int, rank: int, skew: float, seed: int
) -> tuple[csr_array, coo_array]:
    """Ratings of low rank from 1 to 5, with a tenth held out. `skew` makes some far busier."""
    rng = np.random.default_rng(seed)
    tastes = 0.6 * rng.normal(size=(users, rank)) @ rng.normal(size=(rank, items)) / rank**0.5
    means = 3.3 + rng.normal(0, 0.35, (users, 1)) + rng.normal(0, 0.4, items) + tastes
    ratings = np.rint(rng.normal(means, 0.62)).clip(1, 5)
    odds = np.outer(rng.lognormal(0, skew, users), rng.lognormal(0, skew, items))
    rated, held = (
        rng.random(odds.shape) < odds / odds.mean() * each / items,
        rng.random(odds.shape) < 0.1,
    )
    return csr_array(ratings * (rated & ~held)), coo_array(ratings * (rated & held))


Job = tuple[str, Callable[[], Split], int, str]
"""A name, the data, the number of hidden units, and the kind of visible unit."""

TUNED_ON: list[Job] = [
    ("clusters of 70, 20 and 10%", partial(clusters, [0.7, 0.2, 0.1], 100, 0.05), 22, "binary"),
    (
        "clusters of 90 down to 1%",
        partial(clusters, [0.9, 0.05, 0.03, 0.01, 0.01], 300, 0.03),
        18,
        "binary",
    ),
    ("20 clusters", partial(clusters, list(np.arange(1, 21) / 210), 100, 0.05), 20, "binary"),
    ("sparse topics", partial(topics, 10, 50, 0.08), 10, "binary"),
    ("dna, 20 rows", partial(public, "dna", 20), 10, "binary"),
    ("nips, 20 rows", partial(public, "nips", 20), 10, "binary"),
    ("mushrooms, 50 rows", partial(public, "mushrooms", 50), 16, "binary"),
    ("noise, 200 × 100", partial(noise, 200, 100), 16, "binary"),
    ("bars and stripes", bars_and_stripes, 16, "binary"),
    ("nltcs", partial(public, "nltcs"), 20, "binary"),
    ("plants", partial(public, "plants"), 20, "binary"),
    ("jester", partial(public, "jester"), 20, "binary"),
    ("MNIST, 5,000 rows", partial(digits, 5000), 18, "binary"),
]

UNSEEN: list[Job] = [
    (
        "clusters of 50 down to 5%",
        partial(clusters, [0.5, 0.25, 0.2, 0.05], 40, 0.02, 5),
        7,
        "binary",
    ),
    ("very sparse topics", partial(topics, 6, 200, 0.015, 5), 12, "binary"),
    ("jester, 12 rows", partial(public, "jester", 12), 22, "binary"),
    ("plants, 30 rows", partial(public, "plants", 30), 12, "binary"),
    ("noise, 40 × 400", partial(noise, 40, 400, 5), 20, "binary"),
    ("noise, 500 × 22", partial(noise, 500, 22, 5), 200, "binary"),
    ("win95pts", partial(network, "win95pts", 3000), 20, "binary"),
    ("andes, 300 rows", partial(network, "andes", 300), 16, "binary"),
    ("cold Ising grid", partial(spins, 10, 0.5), 16, "binary"),
    ("8 × 8 digits, grey", partial(from_sklearn, "digits", grey=True), 20, "binary"),
    ("breast cancer, grey", partial(from_sklearn, "breast_cancer", grey=True), 10, "binary"),
    ("wine", partial(from_sklearn, "wine"), 8, "gaussian"),
    ("breast cancer", partial(from_sklearn, "breast_cancer"), 16, "gaussian"),
    ("Gaussian clusters", partial(blobs, 5, 20), 12, "gaussian"),
]
