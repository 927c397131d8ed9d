"""The same targets under several scenarios, side by side."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pgm.core.names import Names, as_ordered_names
from pgm.model.model import Model
from pgm.runtime.errors import Error, InvalidInput


class Scenarios(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame with a row for each (variable, state) and a column for each scenario."""

    def to_frame(self) -> pd.DataFrame:
        """The same table as a plain DataFrame."""
        return pd.DataFrame(self, copy=True)


def compare(model: Model, scenarios: Mapping[str, Any], targets: Names | None) -> Scenarios:
    """See `DiscreteModel.compare`."""
    if not (isinstance(scenarios, Mapping) and scenarios):
        raise InvalidInput(
            "scenarios maps names to evidence, as in {'base': {}, 'wet': {'Rain': 'yes'}}"
        )
    names = model.variables if targets is None else as_ordered_names(targets, "the targets")
    variables = [model.variables[name] for name in names]
    cells = [(variable.name, state) for variable in variables for state in variable.states]
    columns = {}
    for title, scenario in scenarios.items():
        asked, given = (scenario, None) if isinstance(scenario, Model) else (model, scenario)
        try:
            found = {v.name: asked.query(v.name, given).aligned([v]) for v in variables}
        except Error as error:
            error.reason = f"in the scenario {title!r}, {error.reason}"
            raise
        columns[title] = [found[name][state] for name, state in cells]
    levels = [[name for name, _ in cells], pd.Index([state for _, state in cells], object)]
    table = Scenarios(columns, pd.MultiIndex.from_arrays(levels, names=["variable", "state"]))
    table.columns.name = "scenario"
    return table
