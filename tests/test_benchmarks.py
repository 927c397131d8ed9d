"""The benchmarks are not timed here, but each group must still import."""

import pkgutil
from importlib import import_module

import pytest

from benchmarks import jobs

GROUPS = [module.name for module in pkgutil.iter_modules(jobs.__path__)]


@pytest.mark.parametrize("group", GROUPS)
def test_each_benchmark_group_imports_and_has_rows(group):
    try:
        module = import_module(f"benchmarks.jobs.{group}")
    except ModuleNotFoundError as error:
        if error.name.split(".")[0] in {"benchmarks", "pgm", "tests"}:
            raise
        pytest.skip(f"{error.name} is not installed")
    assert callable(module.rows)
