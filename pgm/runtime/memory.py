"""The memory limit. A job checks before it allocates, and its parts get what it leaves them."""

import gc
import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from pgm.runtime.errors import Advice, TooLarge
from pgm.runtime.settings import current_settings, in_force

RAISE_THE_LIMIT = Advice("raise the limit", "pgm.settings", memory_limit=...)
FEWER_ROWS = Advice("take fewer rows at a time")

_NEGLIGIBLE_SHARE = 1 / 8


def require_memory(size: float, what: str, *advice: Advice) -> None:
    """Raise `TooLarge` if `what` would take more than is left; `advice` gives other ways on."""
    now = current_settings()
    if size > now.memory_limit:
        limit = format_bytes(now.memory_limit + now.reserved)
        rest = f" beside {format_bytes(now.reserved)} for the rest of the job" * bool(now.reserved)
        raise TooLarge(
            f"{what} needs {format_bytes(size)}{rest}, over the memory limit of {limit}",
            *advice,
            RAISE_THE_LIMIT,
        )


def room_beside(held: float, what: str, advice: Advice = FEWER_ROWS) -> float:
    """The memory left for the work of a job that holds `held` bytes from start to end."""
    require_memory(held, what, advice)
    limit = current_settings().memory_limit
    slack = _NEGLIGIBLE_SHARE * limit
    return limit if held <= slack else limit - held + slack


def within(room: float) -> AbstractContextManager[None]:
    """Inside this block, a part of a job has only so many bytes."""
    now = current_settings()
    taken = now.memory_limit - room if room < now.memory_limit < math.inf else 0.0
    return in_force(now._replace(memory_limit=room, reserved=now.reserved + taken))


def format_bytes(size: float) -> str:
    """A size such as '1.5 GiB'."""
    for power, unit in enumerate(["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"]):
        if size < 1000 * 1024**power:
            return f"{size / 1024**power:.3g} {unit}"
    return f"{format_count(size)} bytes"


def format_count(count: float) -> str:
    """A count in full up to a trillion, and as '4.05e18' beyond. Any int will do."""
    if count < 1e12 or count == math.inf:
        return f"{count:,.0f}"
    exponent, fraction = divmod(math.log10(count), 1)
    return f"{10**fraction:.2f}e{exponent:.0f}"


@contextmanager
def without_collecting() -> Iterator[None]:
    """Pause Python's search for garbage, for work that makes many objects and keeps most."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
