"""The DATA of `pgm rbm`: a table, an array that NumPy saved, or a sparse matrix that SciPy did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click
import numpy as np

from pgm.cli.inputs import split_names
from pgm.core.names import listed
from pgm.data.matrix import is_sparse, read_matrix
from pgm.runtime.errors import FormatError


def file_of(data: str) -> str:
    """The argument without the name of an array."""
    file = data.rpartition(":")[0]
    return file if file.lower().endswith(".npz") else data


def read_data(
    data: str,
    divisor: float | None,
    ignore: tuple[str, ...] = (),
    names: Sequence[str] | None = None,
) -> Any:
    """An array, a sparse matrix, or a table without its ignored columns.

    If a table is divided, only the columns with these `names` need to be numbers.
    """
    if file_of(data).lower().endswith((".npy", ".npz")):
        if ignore:
            raise click.UsageError("--ignore names columns, and those of an array have no names")
        rows = _read_array(data)
        if divisor is not None and is_sparse(rows):  # Dividing the matrix would add up repeats.
            rows.data = rows.data / np.float32(divisor)
            return rows
        return rows if divisor is None else rows / np.float32(divisor)
    from pgm.cli.tables import read_table
    from pgm.data.frames import UserTable

    table = read_table(data)
    unwanted = {table.position(name) for name in split_names(ignore, table.names)}
    wanted = [position for position in range(len(table.names)) if position not in unwanted]
    table = UserTable(table.frame.iloc[:, wanted], verbatim=table.verbatim)
    if divisor is None:
        return table
    matrix = read_matrix(table, names)
    return matrix.like(np.asarray(matrix.values) / np.float32(divisor), matrix.names or ())


def _read_array(data: str) -> Any:
    import zipfile
    import zlib

    file = file_of(data)
    try:
        array = np.load(file, mmap_mode="r")
        if not isinstance(array, np.ndarray):
            with array as archive:
                if file == data and {"format", "shape", "data"} <= set(archive.files):
                    from scipy.sparse import load_npz

                    return load_npz(file)
                name = data[len(file) + 1 :] or (archive.files[0] if len(archive) == 1 else "")
                if name not in archive:
                    reason = f"choose an array, as {file}:NAME, from {listed(archive.files)}"
                    raise FormatError(reason, file)
                array = np.asarray(archive[name])
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        array = None
    if array is None or array.dtype.kind not in "biuf":
        raise FormatError("this is not an array of numbers that NumPy saved", file)
    return array.reshape(len(array), -1) if array.ndim > 2 and array.size else array
