"""How good a large RBM gets.

An RBM with 500 hidden units learns the 60,000 MNIST training digits: first binarised once by
sampling, and then as grey levels, from which training draws new bits at each pass. All settings are
the defaults but the length and `k=3`, which was chosen on the last 5,000 digits, held out. The note
gives the mean log-likelihood of the binarised test digits, in nats, with log Z from annealed
importance sampling. Salakhutdinov & Murray (2008) report -125.53 for CD-1 and -86.34 for CD-25. The
target is for the binarised digits, and allows 520 s of training.
"""

from collections.abc import Iterator

import numpy as np

import pgm
from benchmarks.harness import DATA, Row
from benchmarks.jobs.rbm import binary_mnist, measured
from benchmarks.jobs.rbm_quality import verdict

ON_REQUEST = True


def rows(epochs: int = 270, runs: int = 256, steps: int = 40_000) -> Iterator[Row]:
    train, test = binary_mnist()
    grey = np.load(DATA / "rbm" / "mnist.npz")["train_images"].reshape(-1, 784) / np.float32(255)

    def scored(name: str, digits: np.ndarray) -> Iterator[Row]:
        seconds, rbm = measured(
            lambda: pgm.RBM.fit(digits, 500, epochs=epochs, k=3, check=False, seed=0), 0
        )
        yield Row(f"{name}: train for {epochs} epochs", seconds)

        seconds, (log_z, error) = measured(
            lambda: rbm.estimate_log_partition(runs=runs, steps=steps, seed=0, check=False), 0
        )
        effective = runs / (1 + (runs - 1) * error**2)
        note = f"log Z {log_z:.2f} ± {error:.2f}; effective sample size {effective:.0f}"
        yield Row(f"{name}: AIS, {runs} runs of {steps:,} steps", seconds, note=note)
        fit, score = (-rbm.free_energy(part).mean() - log_z for part in (train, test))
        result = verdict(score, -83) if digits is train else f"{score:.2f}"
        yield Row(f"{name}: test digits", note=f"{result}; training digits {fit:.2f}")

    yield from scored("binarised", train)
    yield from scored("grey", grey)
