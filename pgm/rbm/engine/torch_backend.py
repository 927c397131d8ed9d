"""The operations of `Backend` in PyTorch, so that the one training loop runs on a GPU."""

from __future__ import annotations

import numpy as np

from pgm.rbm.engine.backend import Backend, Tensor
from pgm.runtime.arrays import Array
from pgm.runtime.errors import Advice, InvalidInput

try:
    import torch
except ImportError:
    raise InvalidInput("training on a device needs PyTorch", Advice("install pgm[torch]")) from None


class TorchBackend(Backend):
    """Tensors on one of PyTorch's devices."""

    def __init__(self, seed: int, device: str) -> None:
        super().__init__(seed)
        try:
            self._device = torch.empty(0, device=device).device
            self._generator = torch.Generator(self._device)
        except (RuntimeError, AssertionError, TypeError, ImportError) as error:
            raise InvalidInput(f"PyTorch cannot use device={device!r}: {error}") from None
        self._generator.manual_seed(int(self.rng.integers(2**63)))

    def array(self, values: Array) -> Tensor:
        return torch.from_numpy(super().array(values)).to(self._device)

    def numpy(self, values: Tensor) -> Array:
        return np.array(values.cpu().numpy(), np.float64)

    def stack(self, pieces: list[Tensor]) -> Tensor:
        return torch.cat(pieces)

    def listed(self, bits: Tensor, width: int) -> Tensor:
        return bits

    def product(self, rows: Tensor, matrix: Tensor) -> Tensor:
        return rows @ matrix

    def product_transposed(self, rows: Tensor, matrix: Tensor) -> Tensor:
        return rows @ matrix.T

    def centre_and_scale(
        self, rows: Tensor, centre: Tensor, by_row: Tensor, by_column: Tensor
    ) -> None:
        rows.sub_(centre).mul_(by_row[:, None]).mul_(by_column)

    def sigmoid(self, fields: Tensor, bias: Tensor) -> Tensor:
        return fields.add_(bias).sigmoid_()

    def softmax(self, fields: Tensor) -> Tensor:
        return fields.softmax(1)

    def softplus_sums(self, fields: Tensor, bias: Tensor) -> Array:
        return self.numpy(torch.nn.functional.softplus(fields + bias).sum(1))

    def bernoulli(self, probabilities: Tensor) -> Tensor:
        return self.uniform(probabilities.shape).lt_(probabilities)

    def uniform(self, shape: tuple[int, ...]) -> Tensor:
        return torch.rand(
            shape, generator=self._generator, dtype=torch.float32, device=self._device
        )

    def noise(self, shape: tuple[int, ...]) -> Tensor:
        return torch.randn(
            shape, generator=self._generator, dtype=torch.float32, device=self._device
        )
