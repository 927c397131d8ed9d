"""How good a large RBM gets.

An RBM with 500 hidden units learns the 60,000 MNIST training digits, binarised once by sampling.
All settings are the defaults but the length and `k=3`, which was chosen on the last 5,000 digits,
held out. The note gives the mean log-likelihood of the test digits, in nats, with log Z from
annealed importance sampling. Salakhutdinov & Murray (2008) report -125.53 for CD-1 and -86.34 for
CD-25. The target allows 520 s of training.
"""

from collections.abc import Iterator

import pgm
from benchmarks.harness import Row
from benchmarks.jobs.rbm import binary_mnist, measured
from benchmarks.jobs.rbm_quality import verdict

ON_REQUEST = True

SETTINGS = {"k": 3, "check": False}


def rows(epochs: int = 360, runs: int = 256, steps: int = 40_000) -> Iterator[Row]:
    train, test = binary_mnist()
    seconds, rbm = measured(lambda: pgm.RBM.fit(train, 500, epochs=epochs, seed=0, **SETTINGS), 0)
    yield Row(f"train for {epochs} epochs", seconds, note=f"k = {SETTINGS['k']}")

    seconds, (log_z, error) = measured(
        lambda: rbm.estimate_log_partition(runs=runs, steps=steps, seed=0, check=False), 0
    )
    effective = runs / (1 + (runs - 1) * error**2)
    note = f"log Z {log_z:.2f} ± {error:.2f}; effective sample size {effective:.0f}"
    yield Row(f"AIS, {runs} runs of {steps:,} steps", seconds, note=note)
    train_score, score = (-rbm.free_energy(part).mean() - log_z for part in (train, test))
    yield Row("MNIST, 500 hidden", note=f"{verdict(score, -83)}; training digits {train_score:.2f}")
