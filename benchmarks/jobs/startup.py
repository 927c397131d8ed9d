"""A new process.

It imports, loads Asia from its BIF file and asks one query. The target is at most 1.5 times
pyAgrum's time, so a ratio of 0.667. "First run" has an empty cache of compiled kernels. The last
row is the one-off wait for the compiler on a large network.
"""

import gzip
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import DATA, Row, best_time

OURS = "import pgm; print(pgm.load('asia.bif').query('lung', {'smoke': 'yes'})['yes'])"
THEIRS = (
    "import pyagrum; net = pyagrum.loadBN('asia.bif'); "
    "print(pyagrum.getPosterior(net, evs={'smoke': 'yes'}, target='lung')[0])"
)
LARGE = f"import pgm; pgm.load({str(DATA.resolve() / 'bif' / 'munin2.bif.gz')!r}).marginals()"


def rows() -> Iterator[Row]:
    """With and without a cache."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "asia.bif").write_bytes(
            gzip.decompress((DATA / "bif/asia.bif.gz").read_bytes())
        )

        def run(program: str, cold: bool = False) -> bytes:
            cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)} if cold else {}
            return subprocess.check_output(
                [sys.executable, "-c", program], cwd=folder, env=os.environ | cache
            )

        gap = f"{abs(float(run(OURS)) - float(run(THEIRS))):.0e}"
        theirs = best_time(lambda: run(THEIRS), 1.5)
        yield Row("new process", best_time(lambda: run(OURS), 1.5), "pyAgrum", theirs, 1 / 1.5, gap)
        yield Row(
            "first run", best_time(lambda: run(OURS, cold=True), 1.5), "pyAgrum", theirs, 1 / 1.5
        )
        yield Row(
            "first run, all marginals of munin2", best_time(lambda: run(LARGE, cold=True), 0, False)
        )
