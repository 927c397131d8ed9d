"""Restricted Boltzmann machines.

An epoch is one whole call of `RBM.fit` with its defaults, so it includes checking the data,
centring, weight decay, averaging and the monitoring for `history`; the peers do none of these. The
data is 10,000 MNIST digits in float32, binarised by sampling, and there are 500 hidden units.
scikit-learn is `BernoulliRBM`; "torch" is a plain in-place loop on the processor, in the
benchmark's own file. The two sides take turns. "Error" is a row's squared reconstruction error
after training, for pgm and then for the peer. pgm's annealing time includes its pilot runs.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

import pgm
from benchmarks.harness import DATA, Row, best_time

HIDDEN = 500

Trained = Callable[[], pgm.RBM]
"""A peer's result, converted only once the clock has stopped."""


def binary_mnist() -> tuple[np.ndarray, np.ndarray]:
    """The training and test digits, each pixel drawn once with its grey level as its chance."""
    rng, digits = np.random.default_rng(0), np.load(DATA / "rbm" / "mnist.npz")
    train, test = (digits[f"{part}_images"].reshape(-1, 784) for part in ("train", "test"))
    return tuple(rng.integers(255, size=d.shape, dtype=np.uint8) < d for d in (train, test))


def sklearn_epochs(data: np.ndarray, hidden: int, batch_size: int, epochs: int = 1) -> Trained:
    from sklearn.neural_network import BernoulliRBM

    peer = BernoulliRBM(hidden, batch_size=batch_size, n_iter=epochs, random_state=0).fit(data)
    return lambda: pgm.RBM(peer.components_.T, peer.intercept_visible_, peer.intercept_hidden_)


def torch_epoch(
    data: np.ndarray, batch_size: int, k: int = 1, method: str = "pcd", gaussian: bool = False
) -> Trained:
    import torch

    torch.manual_seed(0)
    rows, rate = torch.from_numpy(data), (0.005 if gaussian else 0.1) / batch_size
    weights = 0.01 * torch.randn(data.shape[1], HIDDEN)
    a, b, hidden = torch.zeros(data.shape[1]), torch.zeros(HIDDEN), torch.zeros(batch_size, HIDDEN)
    for batch in rows.split(batch_size):
        means = torch.addmm(b, batch, weights).sigmoid_()
        hidden = means if method == "cd" else hidden
        for _ in range(k):
            fields = torch.addmm(a, torch.rand_like(hidden).lt_(hidden), weights.T)
            if gaussian:
                visible = fields.add_(torch.randn_like(fields))
            else:
                visible = torch.rand_like(fields).lt_(fields.sigmoid_())
            hidden = torch.addmm(b, visible, weights).sigmoid_()
        weights.addmm_(batch.T, means, alpha=rate).addmm_(visible.T, hidden, alpha=-rate)
        a.add_(batch.sum(0) - visible.sum(0), alpha=rate)
        b.add_(means.sum(0) - hidden.sum(0), alpha=rate)
    return lambda: pgm.RBM(
        weights.numpy(), a.numpy(), b.numpy(), np.ones(len(a)) if gaussian else None
    )


def torch_annealing(rbm: pgm.RBM, data: np.ndarray, runs: int, steps: int) -> float:
    """log Z by annealing from the data's base rates, in even steps."""
    import torch
    from torch.nn.functional import softplus

    torch.manual_seed(0)
    parameters = rbm.weights, rbm.visible_bias, rbm.hidden_bias
    weights, a, b = (torch.tensor(values, dtype=torch.float32) for values in parameters)
    base = torch.from_numpy(data).mean(0).logit(eps=0.005)
    visible, logs = torch.bernoulli(base.sigmoid().expand(runs, -1)), torch.zeros(runs).double()
    for before, beta in pairwise(np.linspace(0, 1, steps + 1)):
        fields = torch.addmm(b, visible, weights)
        logs += (softplus(beta * fields) - softplus(before * fields)).sum(1)
        logs += (beta - before) * (visible @ (a - base))
        hidden = torch.rand_like(fields).lt_(fields.mul_(beta).sigmoid_())
        fields = torch.addmm(base + beta * (a - base), hidden, weights.T, alpha=beta)
        visible = torch.rand_like(fields).lt_(fields.sigmoid_())
    return float(logs.logsumexp(0) - np.log(runs) + softplus(base).sum() + len(b) * np.log(2))


def measured(call: Callable[[], object], seconds: float = 1.0) -> tuple[float, object]:
    """The best time of a call, and its result."""
    results = []
    return best_time(lambda: results.append(call()), seconds, warm_up=False), results[-1]


def training_rows(job: str, data: np.ndarray, fit: Callable[[], pgm.RBM], peers) -> Iterator[Row]:
    """`peers` holds a name, a call and a target for each."""
    calls = [fit, *(call for _, call, _ in peers)]
    turns = [[measured(call, 0.6) for call in calls] for _ in range(2)]
    (ours, rbm), *others = (min(runs, key=lambda run: run[0]) for runs in zip(*turns, strict=True))
    for (name, _, target), (theirs, as_rbm) in zip(peers, others, strict=True):
        errors = [np.square(m.reconstruct(data) - data).sum(axis=1).mean() for m in (rbm, as_rbm())]
        yield Row(job, ours, name, theirs, target, "error {:.3g} and {:.3g}".format(*errors))


def rows() -> Iterator[Row]:
    from sklearn.neural_network import BernoulliRBM

    data = binary_mnist()[0][:10_000].astype(np.float32)
    epoch = partial(pgm.RBM.fit, data, HIDDEN, epochs=1, seed=0)
    epoch(batch_size=10)  # Loads the kernels.
    rbm = epoch(epochs=10)
    for size, target in [(10, 5), (100, 3), (500, 2.5)]:
        peers = [
            ("scikit-learn", partial(sklearn_epochs, data, HIDDEN, size), target),
            ("torch", partial(torch_epoch, data, size), 2),
        ]
        job = f"epoch, PCD-1, batch {size}"
        yield from training_rows(job, data, partial(epoch, batch_size=size), peers)

    peers = [("torch", partial(torch_epoch, data, 100, k=10, method="cd"), None)]
    fit = partial(epoch, method="cd", k=10)
    yield from training_rows("epoch, CD-10, batch 100", data, fit, peers)

    real = data + np.random.default_rng(0).normal(0, 0.3, data.shape).astype(np.float32)
    real = (real - real.mean(axis=0)) / real.std(axis=0)
    peers = [("torch", partial(torch_epoch, real, 100, gaussian=True), None)]
    fit = partial(pgm.RBM.fit, real, HIDDEN, visible_units="gaussian", epochs=1, seed=0)
    yield from training_rows("epoch, Gaussian units (σ learned by pgm only)", real, fit, peers)

    small = np.load(DATA / "rbm" / "mushrooms.npz")["train"].astype(np.float32)
    peers = [("scikit-learn", partial(sklearn_epochs, small, 23, 100, epochs=20), None)]
    fit = partial(pgm.RBM.fit, small, 23, epochs=20, seed=0)
    yield from training_rows("20 epochs, 2,000 × 112 × 23, batch 100", small, fit, peers)

    peer = BernoulliRBM(HIDDEN, n_iter=0).fit(data)
    peer.components_[:], peer.intercept_hidden_[:] = rbm.weights.T, rbm.hidden_bias
    ours, codes = measured(lambda: rbm.encode(data), 0.3)
    theirs, expected = measured(lambda: peer.transform(data), 0.3)
    note = f"answers within {np.abs(codes - expected).max():.0e}"
    yield Row("encode 10,000 rows", ours, "scikit-learn", theirs, note=note)

    ours, found = measured(lambda: rbm.estimate_log_partition(steps=2000, seed=0, check=False))
    theirs, value = measured(lambda: torch_annealing(rbm, data, 128, 2000))
    note = f"log Z {found.value:.2f} ± {found.error:.2f} and {value:.2f}"
    yield Row("AIS, 128 runs of 2,000 steps", ours, "torch", theirs, note=note)

    rbm = pgm.RBM.fit(data, 200, seed=0)
    ours, found = measured(lambda: rbm.estimate_log_partition(seed=0), 0)
    note = f"log Z {found.value:.2f} ± {found.error:.2f}; target 30 s" + " **missed**" * (ours > 30)
    yield Row("default AIS of a default 784 × 200 RBM", ours, note=note)
