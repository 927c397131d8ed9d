"""Where chains begin: at the modes that a search finds, and at random.

Chains 0, 1, 3, 5, ... take the modes, the heaviest first. The others are drawn uniformly from the
states that the zeros allow: exactly where that is cheap, and by a bounded search where it is not.
"""

from __future__ import annotations

import numpy as np

from pgm.inference.sampling.ais_path import TablePath
from pgm.inference.sampling.collapse import Collapsed, zeros_of
from pgm.inference.sampling.conditionals import ChainStates, Conditionals, log_weights
from pgm.inference.sampling.modes import NOT_FOUND, find_modes
from pgm.inference.sampling.updates import padded, plan_updates, run_updates
from pgm.runtime.errors import Advice, NotConverged
from pgm.runtime.rng import Keys

_MOST_MODES = 8
_MEAN_FIELD_SWEEPS = 4  # The burn-in does the rest.
_ROUND = 32  # sweeps between looks at the search
_MOST_SEARCH_WORK = 3e8  # for each chain
_MOST_ROUNDS = 1024


class Starts:
    """Draws starting states. Building it may prove the evidence impossible."""

    def __init__(self, target: Collapsed, explored: Conditionals) -> None:
        """`explored` is `target.explored`."""
        zeros = zeros_of(target)
        self._explored = zeros.explored
        self._search = TablePath(self._explored)
        self._rest = plan_updates(zeros.rest, 0)
        self._modes = find_modes(explored, _MOST_MODES, _MEAN_FIELD_SWEEPS).states

    def draw(self, keys: Keys, first: int) -> ChainStates:
        """A state for each of the chains `first`, `first + 1`, ..., in `padded` lanes."""
        keys = padded(keys)
        state = self._searched(keys)
        run_updates.sized(self._rest.work * len(keys))(self._rest, state, ~keys, 1.0)
        for number, mode in enumerate(self._modes.T):
            if 0 <= (lane := max(0, 2 * number - 1) - first) < len(keys):
                np.copyto(state[:, lane], mode, where=mode != NOT_FOUND)
        return state

    def _searched(self, keys: Keys) -> ChainStates:
        """Anneal until no table is zero, and cool more slowly at each new try."""
        explored, search = self._explored, self._search
        state = search.start(keys)
        found = state.copy()
        missing = np.ones(len(keys), np.bool_)
        most_rounds = int(np.clip(_MOST_SEARCH_WORK / _ROUND / search.work, 8, _MOST_ROUNDS))
        for number in range(most_rounds):
            weigh = log_weights.sized(len(explored.tables.scopes) * len(keys))
            arrived = missing & (weigh(explored, state) > -np.inf)
            found[:, arrived], missing[arrived] = state[:, arrived], False
            if not missing.any():
                return found
            rounds = 2 ** ((number + 1).bit_length() - 1)  # in this try
            cooled = (number + 1 - rounds + np.linspace(0, 1, _ROUND + 1)) / rounds
            state, _ = search.walk(state, keys + np.uint64(number + 1), 0.1 + 0.9 * cooled)
        raise NotConverged(
            "a bounded search found no state that agrees with the evidence to start every chain "
            "from, so the evidence is impossible or very rare",
            Advice("settle which it is", "log_partition", given=...),
        )
