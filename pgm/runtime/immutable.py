"""A base for objects that never change once built, so threads and caches can trust them."""

from functools import cached_property
from typing import Any

import numpy as np

from pgm.runtime.arrays import Array
from pgm.runtime.display import with_article


class Immutable:
    """Refuses assignment. A constructor uses `_set`; a `cached_property` works as usual."""

    def _set(self, **attributes: object) -> None:
        self.__dict__.update(attributes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            f"{with_article(type(self).__name__)} cannot be changed: build a new one"
        )

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __getstate__(self) -> dict[str, Any]:
        """Everything but private caches."""
        return {
            name: value
            for name, value in self.__dict__.items()
            if not (name[0] == "_" and isinstance(getattr(type(self), name, None), cached_property))
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling and `deepcopy` drop an array's write protection, so list those that have it."""
        state = self.__getstate__()
        parts = (part for value in state.values() for part in _members(value))
        protected = [
            part for part in parts if isinstance(part, np.ndarray) and not part.flags.writeable
        ]
        return _restored, (type(self), state, protected)


def _members(value: object) -> tuple[object, ...]:
    return value if isinstance(value, tuple) else (value,)


def _restored(kind: type[Immutable], state: dict[str, Any], protected: list[Array]) -> Immutable:
    for array in protected:
        array.setflags(write=False)
    thing = object.__new__(kind)
    thing._set(**state)
    return thing
