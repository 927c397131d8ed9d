"""The settings of training, checked, with defaults that follow the size of the job."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from pgm.core.names import check_choice
from pgm.runtime.checks import as_count, as_number
from pgm.runtime.errors import Advice, NotConverged

RUNAWAY = 1000.0
"""A weight that grows by this much has diverged: the sigmoid is flat beyond 40."""

LONG_RUN = 500
"""A run of fewer updates is only a start. It makes no jumps between modes, and is not checked."""

METHOD_NAMES = ("auto", "pcd", "pt", "exact", "cd", "plain_cd")

_PLAIN_CD: dict[str, Any] = {
    "learning_rate": 0.1,
    "schedule": "constant",
    "weight_decay": 0.0,
    "centring": False,
    "averaging": 0.0,
}


@dataclass(frozen=True)
class Hyperparameters:
    """The options of `RBM.fit` that shape an update. That method describes them."""

    method: str = "auto"
    k: int = 1
    batch_size: int = 100
    learning_rate: float | None = None
    schedule: str = "linear"
    momentum: float = 0.0
    weight_decay: float | None = None
    sparsity: float | None = None
    sparsity_cost: float = 0.1
    centring: bool = True
    averaging: float = 0.3
    chains: int | None = None
    temperatures: int = 10
    device: str | None = None

    @staticmethod
    def of(options: Mapping[str, Any]) -> Hyperparameters:
        """The hyperparameters among these options. None stands for the method's default."""
        names = (field.name for field in fields(Hyperparameters))
        chosen = {name: options[name] for name in names if options[name] is not None}
        if chosen.get("method") == "plain_cd":
            chosen = _PLAIN_CD | chosen
        return Hyperparameters(**chosen)

    def __post_init__(self) -> None:
        check_choice(self.method, "method", METHOD_NAMES)
        check_choice(self.schedule, "schedule", ["linear", "constant"])
        as_count(self.k, "k")
        as_count(self.batch_size, "batch_size")
        as_count(self.temperatures, "temperatures", least=2)
        if self.chains is not None:
            as_count(self.chains, "chains")
        if self.learning_rate is not None:
            as_number(self.learning_rate, "learning_rate", positive=True)
        if self.weight_decay is not None:
            as_number(self.weight_decay, "weight_decay")
        if self.sparsity is not None:
            as_number(self.sparsity, "sparsity", positive=True, below=1)
        as_number(self.momentum, "momentum", below=1)
        as_number(self.averaging, "averaging", below=1)
        as_number(self.sparsity_cost, "sparsity_cost")

    @property
    def aims_at_peak(self) -> bool:
        """Whether a long run is sure to be meant to end at a peak of the likelihood."""
        is_steered = self.learning_rate is not None or self.sparsity is not None
        return not (is_steered or self.method in ("cd", "plain_cd"))

    def rate(self, weights: float) -> float:
        """The learning rate at the start. Many weights, or noisy batches, need a lower one."""
        if self.learning_rate is not None:
            return float(self.learning_rate)
        rate = min(0.5, 60 / math.sqrt(weights)) * math.sqrt(min(self.batch_size, 100) / 100)
        return rate * (1 - self.momentum)


def diverged(updates: int, rate: float) -> NotConverged:
    """The error for weights that have run away."""
    return NotConverged(
        f"training diverged within {updates:,} updates at a learning rate of {rate:g}",
        Advice("lower it", learning_rate=float(f"{rate / 10:.2g}")),
    )
