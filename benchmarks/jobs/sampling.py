"""Sampling.

Times are for one cell of the table of draws, or one update of one variable in one chain, and
include all of pgm's planning, counting and checking. The spin glass is built from a `Factor` for
each edge, with Gaussian couplings of standard deviation 0.5, and dwave-samplers runs its Gibbs
sampler on it at that one temperature. Alarm has a fifth of a sampled case as evidence. An effective
sample is one independent draw's worth, for the worst variable.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import pgm
from benchmarks.harness import DATA, MID_SIZE, Row, best_time, limited, mean_row
from benchmarks.jobs.reliability import bif_query, flat
from pgm.runtime.kernel import always_compiled

SIDE, CHAINS = 64, 16


def rows() -> Iterator[Row]:
    """Forward sampling, Gibbs sampling, and a large image."""
    forward = []
    for name in MID_SIZE:
        forward.append(forward_row(name))
        yield forward[-1]
    yield mean_row("forward sampling, mean", forward, target=20)
    yield from spin_glass_rows()
    yield from alarm_rows()
    yield from image_rows()


def agrum_network(net: pgm.BayesNet):
    """The network in pyAgrum."""
    import pyagrum

    with tempfile.TemporaryDirectory() as folder:
        pgm.save(net, path := Path(folder) / "net.bif")
        return pyagrum.loadBN(str(path))


def forward_row(name: str, count: int = 200_000, their_count: int = 20_000) -> Row:
    """pgm builds a DataFrame; pyAgrum is timed without building one."""
    import pyagrum

    net = pgm.load(DATA / "bif" / f"{name}.bif.gz")
    ours = best_time(lambda: net.sample(count, seed=0)) / count
    network = agrum_network(net)
    generator = pyagrum.BNDatabaseGenerator(network)
    theirs = best_time(lambda: generator.drawSamples(their_count), warm_up=False) / their_count
    exact, gaps = net.marginals(), []
    for drawn in net.sample(count, seed=0), generator.to_pandas():
        shares = [drawn[v].value_counts(normalize=True) for v in exact]
        seen = [s.get(x, 0) for s, v in zip(shares, exact, strict=True) for x in exact[v].to_dict()]
        gaps.append(np.abs(seen - flat(exact)).max())
    cells = len(net.variables)
    note = f"frequencies off by {gaps[0]:.4f}; theirs, from a tenth as many, by {gaps[1]:.4f}"
    return Row(f"forward sampling, {name}", ours / cells, "pyAgrum", theirs / cells, note=note)


def spin_glass_rows(sweeps: int = 10_000, their_sweeps: int = 1000) -> Iterator[Row]:
    """Answers are compared by the mean energy of a spin."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    couplings = np.random.default_rng(0).normal(0, 0.5, 2 * SIDE**2)
    sites = np.arange(SIDE**2).reshape(SIDE, SIDE)
    ends = np.tile(sites.ravel(), 2), np.append(np.roll(sites, -1, 1), np.roll(sites, -1, 0))
    spins = [pgm.Variable(f"s{site}", [-1, 1]) for site in range(sites.size)]
    edges = [
        pgm.Factor.from_energy([spins[a], spins[b]], [[-j, j], [j, -j]])
        for a, b, j in zip(*ends, couplings, strict=True)
    ]
    glass = pgm.MarkovNet(edges, spins)
    problem = dimod.BQM.from_numpy_vectors(np.zeros(sites.size), (*ends, -couplings), 0, "SPIN")
    results = {}

    def ours() -> None:
        results["chains"] = glass.gibbs(sweeps, chains=CHAINS, burn_in=0, seed=0)
        results["chains"].marginals(check=False)

    def theirs() -> None:
        results["reads"] = SimulatedAnnealingSampler().sample(
            problem, num_reads=CHAINS, num_sweeps=their_sweeps, beta_range=(1, 1), seed=0,
            proposal_acceptance_criteria="Gibbs",
        )  # fmt: skip

    with always_compiled():
        glass.gibbs(100)
    seconds, their_seconds = best_time(ours, 1.5, False), best_time(theirs, 1.5, False)
    last = results["chains"].to_frame().xs(sweeps, level="sweep").to_numpy(np.int8)
    energy = problem.energies((last, range(sites.size))).mean() / sites.size
    their_energy = results["reads"].record.energy.mean() / sites.size
    effective = results["chains"].diagnostics()["effective_size"].min() / seconds
    updates = sites.size * CHAINS
    yield Row(
        f"Gibbs, {SIDE} × {SIDE} spin glass, {CHAINS} chains",
        seconds / (updates * sweeps),
        "dwave-samplers",
        their_seconds / (updates * their_sweeps),
        target=12,
        note=f"energy {energy:.3f}, theirs {their_energy:.3f}; "
        f"{effective:,.0f} effective samples a second",
    )


def agrum_gibbs(net: pgm.BayesNet, given: dict, draws: int) -> tuple[float, np.ndarray]:
    """The seconds for one update, and the marginals."""
    import pyagrum

    network = agrum_network(net)
    sampler = pyagrum.GibbsSampling(network)
    sampler.setEvidence(given)
    sampler.setNbrDrawnVar(len(net.variables) - len(given))
    sampler.setDrawnAtRandom(False)
    sampler.setBurnIn(0)
    sampler.setEpsilon(1e-300)
    sampler.setMinEpsilonRate(1e-300)
    sampler.setMaxIter(draws)
    start = time.perf_counter()
    sampler.makeInference()
    seconds = (time.perf_counter() - start) / (sampler.nbrIterations() * sampler.nbrDrawnVar())
    return seconds, np.concatenate([sampler.posterior(name).toarray() for name in net.variables])


def alarm_rows(sweeps: int = 20_000, their_sweeps: int = 10_000) -> Iterator[Row]:
    """By default tied variables are drawn together; `blocks=False` is the peer's algorithm."""
    net, given, exact = bif_query(DATA / "bif" / "alarm.bif.gz")
    theirs, their_marginals = limited(agrum_gibbs, net, given, their_sweeps, seconds=60)
    updates = sweeps * CHAINS * (len(net.variables) - len(given))
    for blocks in True, False:

        def run(blocks: bool = blocks):
            chains = net.gibbs(sweeps, given=given, burn_in=0, blocks=blocks, seed=0)
            return chains, chains.marginals(check=False)

        seconds, (chains, marginals) = best_time(run), run()
        effective = chains.diagnostics()["effective_size"].min() / seconds
        note = (
            f"off by {np.abs(flat(marginals) - exact).max():.4f}, "
            f"theirs by {np.abs(their_marginals - exact).max():.4f}; "
            f"{effective:,.0f} effective samples a second"
        )
        job = "Gibbs, alarm" + ", `blocks=False`" * (not blocks)
        yield Row(job, seconds / updates, "pyAgrum", theirs, target=200, note=note)


def image_rows(side: int = 512) -> Iterator[Row]:
    """Whole times, to denoise a picture of rings with a tenth of its pixels flipped."""
    clean = np.where(np.hypot(*np.indices((side, side)) - side / 2) // 40 % 2, 1, -1)
    noisy = np.where(np.random.default_rng(0).random(clean.shape) < 0.1, -clean, clean)
    start = time.perf_counter()
    grid = pgm.ising(side, coupling=0.7, field=1.1 * noisy)
    yield Row(f"{side} × {side} image, `ising`", time.perf_counter() - start)
    pgm.ising(40, 0.2, 0.1).loopy_bp()  # Compile.
    for job, run in [
        ("`gibbs(200)`", lambda: grid.gibbs(200, keep=0)),
        ("`loopy_bp()`", grid.loopy_bp),
    ]:
        start = time.perf_counter()
        restored = grid.image(run().marginals(check=False)).argmax(axis=-1) * 2 - 1
        seconds, note = (
            time.perf_counter() - start,
            f"{(restored != clean).mean():.2%} of pixels wrong",
        )
        yield Row(f"{side} × {side} image, {job}", seconds, note=note)
