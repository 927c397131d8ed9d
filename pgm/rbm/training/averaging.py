"""The mean of the parameters over the end of a run (Polyak and Juditsky, 1992)."""

from collections.abc import Sequence

from pgm.rbm.engine.backend import Tensor


class Average:
    """A running mean of some arrays that change in place."""

    def __init__(self, live: Sequence[Tensor]) -> None:
        self._live = live
        self.restart()

    def restart(self) -> None:
        """Forget the mean so far."""
        self._totals: list[Tensor] = []
        self._count = 0

    def include(self) -> None:
        """Count the arrays as they are now."""
        if not self._count:
            self._totals = [values + 0 for values in self._live]
        else:
            for total, values in zip(self._totals, self._live, strict=True):
                total += values
        self._count += 1

    def saved(self) -> list[Tensor]:
        """A copy of `values`."""
        return [values + 0 for values in self.values()]

    def adopt(self, saved: Sequence[Tensor] = ()) -> None:
        """Set the arrays to their means, or to what was saved."""
        for values, mean in zip(self._live, saved or self.values(), strict=True):
            values[:] = mean
        self.restart()

    def values(self) -> Sequence[Tensor]:
        """The means, or the arrays themselves if nothing has been counted."""
        return [total / self._count for total in self._totals] or self._live
