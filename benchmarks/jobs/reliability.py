"""How often Gibbs sampling is right.

Each model gets `gibbs(20_000)` with default settings, or fewer sweeps where that would be over 500
million updates. A BIF network has a random fifth of a sampled case as evidence, and is compared
with exact inference; a UAI model has the competition's evidence and answers. A run is *close* if
every marginal is within 0.02, *refused* if `marginals()` raises `NotConverged`, and otherwise
*wrong*. The time is that of the run. By default every part that is cheap to solve is one exact
block, so a short run with `blocks=False`, a tenth as long, tests the refusals harder.
"""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pgm
from benchmarks.harness import DATA, Row

TOLERANCE = 0.02
SWEEPS, MOST_UPDATES = 20_000, 5 * 10**8


def bif_query(path: Path, seed: int = 0) -> tuple[pgm.Model, dict, np.ndarray]:
    """A network, evidence on a fifth of it, and the exact marginals end to end."""
    net = pgm.load(path)
    case = net.sample(1, seed=seed).iloc[0]
    names = np.random.default_rng(seed).permutation(list(case.index))[: max(1, len(case) // 5)]
    given = {str(name): case[name] for name in names}
    return net, given, flat(net.marginals(given=given))


def uai_query(path: Path) -> tuple[pgm.Model, dict, np.ndarray]:
    """A model, its evidence, and the published marginals, or else the exact ones."""
    model = pgm.load(path)
    given = pgm.load_evidence(path.with_suffix(".evid"), model)
    if not (answers := path.with_suffix(".MAR")).exists():
        return model, given, flat(model.marginals(given=given))
    numbers = np.array(answers.read_text().split()[2:], float)
    heads = np.cumsum([0] + [len(variable) + 1 for variable in model.variables.values()])[:-1]
    return model, given, np.delete(numbers, heads)


def flat(marginals) -> np.ndarray:
    """Every probability, end to end."""
    return np.concatenate([factor.values for factor in marginals.values()])


def judge(model: pgm.Model, given: dict, exact: np.ndarray, blocks: bool) -> tuple[str, str]:
    """The outcome of one run, and a note on it."""
    sweeps = min(SWEEPS, MOST_UPDATES // (16 * len(model.variables))) // (1 if blocks else 10)
    try:
        chains = model.gibbs(sweeps, given=given, blocks=blocks, seed=0)
        gap = np.abs(flat(chains.marginals(TOLERANCE)) - exact).max()
    except pgm.NotConverged as error:
        return "refused", str(error).partition(" (")[0].partition(",")[0]
    fewer = f" after {sweeps:,} sweeps" * (sweeps < SWEEPS)
    return "close" if gap <= TOLERANCE else "wrong", f"off by {gap:.4f}{fewer}"


def rows() -> Iterator[Row]:
    """A row for each model, and the counts for each collection."""
    for kind, ask in [("bif", bif_query), ("uai", uai_query)]:
        outcomes = {blocks: Counter(close=0, refused=0, wrong=0) for blocks in (True, False)}
        for path in sorted((DATA / kind).glob(f"*.{kind}.gz")):
            asked = ask(path)
            plain, _ = judge(*asked, blocks=False)
            start = time.perf_counter()
            outcome, note = judge(*asked, blocks=True)
            seconds = time.perf_counter() - start
            outcomes[True][outcome] += 1
            outcomes[False][plain] += 1
            yield Row(path.name.split(".")[0], seconds, note=f"{outcome}: {note}; short: {plain}")
        for blocks, counts in outcomes.items():
            job = f"**all {counts.total()} {kind.upper()} models**" + ", short" * (not blocks)
            yield Row(job, note=", ".join(f"{count} {word}" for word, count in counts.items()))
