"""The UAI competitions' format: a model, or its evidence, as nothing but numbers.

Variables are named "0", "1", ... and have the states 0, 1, ... The last variable of a scope runs
fastest in its table, and in a BAYES file it is the child. Comments start with #, or are lines that
start with the word c.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np

from pgm.bayesnet import BayesNet
from pgm.core.cpt import CPT, ROUNDING
from pgm.core.evidence import Domain, Given
from pgm.core.factor import Factor, require_table
from pgm.core.names import counted, listed
from pgm.core.structured import Compound, Stack
from pgm.core.variable import State, Variable, as_variables
from pgm.formats.shared.annotations import Annotations, comment_lines, in_comments
from pgm.formats.shared.labels import cannot_hold
from pgm.formats.shared.network_builder import BYTES_A_STATE
from pgm.formats.shared.notes import noted, reading_notes
from pgm.formats.shared.numbers import as_numbers, row_texts
from pgm.formats.shared.provenance import annotated_network, annotations_of
from pgm.formats.shared.repairs import repaired, require_impossible
from pgm.formats.shared.uai_words import Words, check_last_number
from pgm.markov import MarkovNet
from pgm.model import DiscreteModel
from pgm.runtime.arrays import SMALLEST, Floats
from pgm.runtime.checks import as_weights
from pgm.runtime.errors import Advice, FormatError, InvalidInput
from pgm.runtime.memory import format_count, require_memory

_MOST_SLIPS = 10  # More rows than this that miss a sum of one are taken to be meant.


def read(text: str) -> BayesNet | MarkovNet:
    """The model. A BAYES file in which many rows do not sum to one is a Markov network."""
    words = Words(text)
    kind = words.take(1, "the word BAYES or MARKOV")[0]
    if kind.upper() not in ("BAYES", "MARKOV"):
        raise words.error(f"expected BAYES or MARKOV, but found {kind[:40]!r}")
    try:
        variables, factors = _read_factors(words)
    except InvalidInput as error:
        raise words.error(error.reason) from None
    if words:
        extra = counted(len(words), "more number")
        words.take(1, "")
        raise words.error(f"the file has {extra} after its last table")
    _refuse_agrum(text, factors)
    notes = [] if text[-1].isspace() else check_last_number(text, factors)
    if kind.upper() == "BAYES":
        try:
            net = _bayes_net(variables, factors, in_comments(text, "#"))
        except InvalidInput as error:
            if not _are_weights(factors):
                raise FormatError(
                    f"as a Bayesian network, {error.reason}",
                    advice=[Advice("to take the numbers as they stand, change BAYES to MARKOV")],
                ) from None
        else:
            if not (reading_notes(net) and _are_weights(factors)):
                return net
        notes.append("many rows do not sum to one, so the tables were read as weights")
    return noted(MarkovNet(factors, variables), notes)


def _bayes_net(
    variables: list[Variable], factors: list[Factor], annotations: Mapping[str, Annotations]
) -> BayesNet:
    if len(factors) != len(variables) or not all(factor.names for factor in factors):
        raise InvalidInput("each variable needs one table, with that variable last in its scope")
    factors = sorted(factors, key=lambda factor: int(factor.variables[-1].name))
    tables = [repaired(factor.values, factor.variables) for factor in factors]
    cpts = [CPT.unchecked(f.variables, t.table) for f, t in zip(factors, tables, strict=True)]
    net = annotated_network(cpts, annotations)
    for number, table in enumerate(tables):
        if table.undefined is not None and not _are_weights(factors):
            require_impossible(net, str(number), table.undefined)
    return noted(net, (f"{n}: {note}" for n, table in enumerate(tables) for note in table.notes))


def _are_weights(factors: list[Factor]) -> bool:
    """Whether too many rows, in several tables, miss a sum of one for that to be a slip."""
    sums = [np.atleast_1d(factor.values).sum(axis=-1) for factor in factors]
    misses = [np.count_nonzero(np.abs(rows - 1) > ROUNDING) for rows in sums]
    return bool(sum(misses) > _MOST_SLIPS and np.count_nonzero(misses) > 1)


def _refuse_agrum(text: str, factors: list[Factor]) -> None:
    """aGrUM runs the first variables fastest, against the format. Its comments give it away."""
    widest = max((len(factor.variables) for factor in factors), default=0)
    if (widest > 1 and " # nbr Factors" in text) or (
        widest > 2 and text.count("   # ") == len(factors)
    ):
        raise FormatError(
            "aGrUM seems to have written this, and it orders a table's rows unlike other programs: "
            "save it from there as BIF. To read it in the usual order, delete its comments"
        )


def _read_factors(words: Words) -> tuple[list[Variable], list[Factor]]:
    sizes = [words.whole("a number of states") for _ in range(words.whole("the variable count"))]
    require_memory(BYTES_A_STATE * sum(sizes), f"a model of {format_count(sum(sizes))} states")
    variables = [Variable(str(number), size) for number, size in enumerate(sizes)]
    scopes = [
        [words.whole("a variable", len(sizes)) for _ in range(words.whole("the size of a scope"))]
        for _ in range(words.whole("the number of tables"))
    ]
    factors = []
    for number, scope in enumerate(scopes):
        what = f"table {number}"
        shape = [sizes[variable] for variable in scope]
        members = as_variables([variables[variable] for variable in scope], what)
        require_table(members, what)
        if (count := words.whole(f"the size of {what}")) != math.prod(shape):
            raise words.error(f"{what} needs {math.prod(shape):,} numbers, but declares {count:,}")
        weights = f"the weights of {what}"
        cells = as_numbers(words.take(count, f"the end of {what}"), weights)
        factors.append(Factor.unchecked(members, as_weights(cells, weights).reshape(shape)))
    return variables, factors


def read_evidence(text: str, model: DiscreteModel) -> dict[str, State]:
    """The findings `count variable state ...`, which may follow a count of samples that is 1."""
    words = Words(text)
    variables = list(model.variables.values())
    if not words:
        return {}
    has_sample_count = len(words) % 2 == 0
    count = words.whole("the number of findings")
    if has_sample_count and count == 1:
        count = words.whole("the number of findings")
    if len(words) != 2 * count:
        raise words.error(
            f"the file declares {counted(count, 'finding')}, but {counted(len(words), 'number')} "
            "follow: expected one sample, as a count and then pairs of a variable and its state"
        )
    given: dict[str, State] = {}
    for _ in range(count):
        variable = variables[words.whole("a variable of this model", len(variables))]
        state = variable.states[words.whole(f"the state of {variable.name}", len(variable))]
        if given.setdefault(variable.name, state) != state:
            raise words.error(f"variable {variable.name} is observed in two different states")
    return given


def require_numbered(model: DiscreteModel) -> None:
    """Raise unless the model's labels are those that reading the file would give it."""
    for number, variable in enumerate(model.variables.values()):
        states = variable.states
        if variable.name != str(number):
            raise cannot_hold(f"the name {variable.name!r}: its variables are '0', '1', ...")
        if states != tuple(range(len(states))) or {*map(type, states)} != {int}:
            labels = listed(map(repr, states))
            raise cannot_hold(f"the states of {variable.name}, {labels}: its states are 0, 1, ...")


def write(model: DiscreteModel) -> Iterator[str]:
    """The lines of a UAI file, with variables and states numbered in their declared order."""
    tables = list(_tables(model))
    yield "BAYES" if isinstance(model, BayesNet) else "MARKOV"
    yield str(len(model.variables))
    yield " ".join(str(len(variable)) for variable in model.variables.values())
    yield str(len(tables))
    yield from (" ".join(map(str, [len(scope), *scope, ""])) for scope, _ in tables)
    for _, weights in tables:
        yield f"\n{weights.size}\n " + "\n ".join(row_texts(weights)) + " "
    if isinstance(model, BayesNet) and (by_name := annotations_of(model)):
        numbered = {str(n): by_name.get(name, {}) for n, name in enumerate(model.variables)}
        yield from comment_lines(numbered, "#")  # Last, where solvers have stopped reading.


def _tables(model: DiscreteModel) -> Iterator[tuple[list[int], Floats]]:
    numbers = {name: number for number, name in enumerate(model.variables)}
    for factor in model.factors:
        for part in [factor] if isinstance(factor, Factor) else factor.parts():
            if isinstance(part, Stack):
                own = np.array([numbers[variable.name] for variable in factor.variables], np.int64)
                yield from zip(own[part.scopes].tolist(), _weights(part.logs, factor), strict=True)
            else:
                weights = part.values if part.logs is None else _weights(part.logs, factor)
                yield [numbers[name] for name in part.names], weights


def _weights(logs: Floats, factor: Factor | Compound) -> Floats:
    if (np.abs(logs[np.isfinite(logs)]) > -math.log(SMALLEST)).any():
        raise FormatError(
            f"the weights over {listed(v.name for v in factor.variables)} pass the range of a "
            "float, and UAI files do not hold logs: save as .json"
        )
    return np.asarray(np.exp(logs))


def write_evidence(given: Given, model: DiscreteModel) -> Iterator[str]:
    """The one line of an evidence file."""
    states = Domain(tuple(model.variables.values())).evidence(given).states
    observed = np.flatnonzero(states >= 0)
    yield " ".join([str(len(observed)), *(f"{number} {states[number]}" for number in observed)])
