"""A progress bar that appears only for long work, and only where somebody is watching."""

import sys
import time
import warnings
from typing import Any, Self

from pgm.runtime.interrupts import stop_if_abandoned
from pgm.runtime.settings import current_settings

_SECONDS_BEFORE_SHOWING = 1.0

_announced: set[str] = set()


class Progress:
    """A context manager: call `advance` as parts of `total` are done."""

    def __init__(self, label: str, total: float | None) -> None:
        self._label, self._total = label, total
        self._done = 0.0
        self._start = time.monotonic()
        self._bar: Any = None

    def advance(self, amount: float = 1) -> None:
        """Count more work as done."""
        stop_if_abandoned()
        self._done += amount
        if self._bar is not None:
            self._bar.update(amount)
        elif self._is_due():
            with warnings.catch_warnings(action="ignore"):  # A notebook may have no widgets.
                from tqdm.auto import tqdm

            layout = "{l_bar}{bar}| {remaining} left" if self._total else None
            self._bar = tqdm(
                desc=self._label,
                total=self._total,
                initial=self._done,
                leave=False,
                bar_format=layout,
            )

    def _is_due(self) -> bool:
        is_long = time.monotonic() - self._start > _SECONDS_BEFORE_SHOWING
        return is_long and _watched() and not current_settings().in_block

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def announce_once(message: str) -> None:
    """Tell whoever is watching, unless they have been told."""
    if _watched() and message not in _announced:
        _announced.add(message)
        print(message, file=sys.stderr, flush=True)


def _watched() -> bool:
    in_terminal = sys.stderr is not None and sys.stderr.isatty()
    return current_settings().progress and (in_terminal or "ipykernel" in sys.modules)
