"""Loading and saving by extension: from a path to a format's `read`, and from its `write` back."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from pgm.formats.registry import FORMATS
from pgm.formats.shared.decoding import DEFAULT, read_text
from pgm.runtime.errors import Advice, FormatError, InvalidInput, TooLarge
from pgm.runtime.memory import format_bytes, require_memory, without_collecting
from pgm.runtime.settings import current_settings

if TYPE_CHECKING:
    from pgm.core.evidence import Given
    from pgm.core.variable import State
    from pgm.model import DiscreteModel

FilePath = str | os.PathLike[str]

_GZIP_MARK = b"\x1f\x8b"
_CHUNK = 2**20
_LINES_AT_ONCE = 1024

# Parsing keeps a few copies of the text, and makes Python objects of each word or number in it.
_MEMORY_A_BYTE, _MEMORY_A_WORD = 6, 120
_WORDS_AS_X = bytes(b"x "[byte <= 32 or byte in b',;()[]{}<>=:|"'] for byte in range(256))


def load(path: FilePath, *, encoding: str = DEFAULT) -> Any:
    """The model or graph in a file. The extension gives the format, and `.gz` may follow it.

    Evidence that the file holds is never applied. A table that has to be filled in or rescaled,
    as the format's own program would, is named by `pgm.formats.reading_notes`.

    Args:
        path: The file.
        encoding: That of a text format, such as "cp1252". XML and JSON name their own.

    Returns:
        A `BayesNet`, or an `InfluenceDiagram` if the file has decisions or utilities; from UAI
        perhaps a `MarkovNet`; from DOT or dagitty a `DAG`, `PDAG` or `Graph`; from JSON or `.npz`
        whatever was saved.

    Raises:
        FormatError: The file is damaged, too large, or holds what pgm does not model.

    >>> pgm.save(pgm.example("asia"), "asia.bif.gz")
    >>> pgm.load("asia.bif.gz").cpt("smoke")["yes"]
    0.5
    """
    with _about(path):
        format_ = FORMATS[_extension(path)]
        if not format_.readable:
            raise FormatError(
                "a page is for a browser, and no model can be loaded from it",
                advice=[Advice("load a copy that was saved as .json")],
            )
        if not (content := _content(path)):
            raise FormatError("the file is empty")
        reader = format_.module.read
        with without_collecting():  # With many variables, collecting takes a fifth of the time.
            return reader(content) if format_.reads_bytes else read_text(reader, content, encoding)


def save(thing: object, path: FilePath, *, relabel: bool = False) -> None:
    """Write a model or a graph in the format that the extension gives; `.gz` compresses it.

    The file is replaced in one step, so a failure leaves the old one as it was.

    Args:
        thing: A model or a graph. Only `.json` and `.npz` hold every kind. `.html` gives the
            page of `pgm.explore`, and takes such a page too.
        path: The file.
        relabel: Allow names and states that the format cannot hold to be changed: numbered in
            UAI, and elsewhere put into words, such as `under_25` for `<25`.

    Raises:
        FormatError: The format cannot hold this kind of thing, or one of its labels.

    >>> pgm.save(pgm.example("asia"), "asia.uai")
    Traceback (most recent call last):
    pgm.FormatError: asia.uai: this format cannot hold the name 'asia': ...
    >>> pgm.save(pgm.example("asia"), "asia.uai", relabel=True)
    """
    from pgm.formats.shared.capacity import as_writable

    if isinstance(thing, str | os.PathLike):
        raise InvalidInput("save takes the model first, then the path")
    with _about(path):
        extension = _extension(path)
        module = FORMATS[extension].module
        thing = as_writable(thing, extension, relabel)
        pieces = [module.archive(thing)] if extension == ".npz" else _encoded(module.write(thing))
        _write(path, pieces)


def load_evidence(path: FilePath, model: DiscreteModel) -> dict[str, State]:
    """The findings in a UAI evidence file, ready for `given=`.

    The file numbers variables and states in the order that the model declares them.

    >>> asia = pgm.example("asia")
    >>> pgm.save_evidence({"smoke": "no"}, "case.evid", asia)
    >>> pgm.load_evidence("case.evid", asia)
    {'smoke': 'no'}
    """
    from pgm.formats.uai import read_evidence

    _require_model(model)
    with _about(path):
        return dict(read_text(partial(read_evidence, model=model), _content(path)))


def save_evidence(given: Given, path: FilePath, model: DiscreteModel) -> None:
    """Write findings as a UAI evidence file, which `load_evidence` reads."""
    from pgm.formats.uai import write_evidence

    _require_model(model)
    content = list(_encoded(write_evidence(given, model)))
    with _about(path):
        _write(path, content)


def _require_model(model: object) -> None:
    if not hasattr(model, "factors"):
        raise InvalidInput(f"evidence needs the model that it is about, not {model!r}")
    if not all(
        hasattr(variable, "states") for variable in getattr(model, "variables", {}).values()
    ):
        raise InvalidInput(
            "a UAI evidence file holds states, and this model has continuous variables",
            Advice("write the findings as a JSON object"),
        )


@contextmanager
def _about(path: FilePath) -> Iterator[None]:
    """Make every fault in what is read or written a `FormatError` that names the file."""
    if not isinstance(path, str | os.PathLike):
        raise InvalidInput(f"give the path of a file, not {path!r}")
    try:
        yield
    except FormatError as error:
        raise FormatError(error.reason, os.fspath(path), error.line, error.advice) from None
    except (InvalidInput, TooLarge) as error:
        raise FormatError(error.reason, os.fspath(path), advice=error.advice) from None


def _extension(path: FilePath) -> str:
    name = os.path.basename(path).lower().removesuffix(".gz")
    extension = name[name.rfind(".") :]
    if extension == ".evid":
        raise FormatError(
            "this is an evidence file",
            advice=[
                Advice("read it", "pgm.load_evidence"),
                Advice("write it", "pgm.save_evidence"),
            ],
        )
    if extension not in FORMATS:
        raise FormatError(f"the extension must be one of {', '.join(FORMATS)}, or one and then .gz")
    return extension


def _content(path: FilePath) -> bytes:
    """The bytes of a file, unpacked if they are gzipped."""
    with open(os.path.expanduser(path), "rb") as file:
        if not file.peek(2).startswith(_GZIP_MARK):
            return _within_limit(file)
        import gzip
        import zlib

        try:
            return _within_limit(gzip.GzipFile(fileobj=file))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise FormatError(f"the gzip file is damaged: {error}") from None


def _within_limit(file: io.BufferedIOBase) -> bytes:
    chunks: list[bytes] = []
    size = factor = 0
    while chunk := file.read(_CHUNK):
        chunks.append(chunk)
        size += len(chunk)
        # An archive of arrays is not parsed, so it takes little more than its size.
        factor = 3 if chunks[0].startswith(b"PK") else _MEMORY_A_BYTE
        require_memory(factor * size, f"reading {format_bytes(size)} or more")
    if factor == _MEMORY_A_BYTE and _MEMORY_A_WORD * size > current_settings().memory_limit:
        words = sum(chunk.translate(_WORDS_AS_X).count(b" x") for chunk in chunks)
        require_memory(factor * size + _MEMORY_A_WORD * words, f"reading {format_bytes(size)}")
    return b"".join(chunks)


def _encoded(lines: Iterable[str]) -> Iterator[bytes]:
    """The lines as UTF-8, some at a time, so that the whole text is never held."""
    lines = iter(lines)
    while some := list(islice(lines, _LINES_AT_ONCE)):
        yield "\n".join([*some, ""]).encode(errors="backslashreplace")


def _write(path: FilePath, pieces: Iterable[bytes]) -> None:
    from pgm.formats.shared.atomic import atomic_path

    with atomic_path(path) as temporary, open(temporary, "wb") as file:
        if os.fspath(path).lower().endswith(".gz"):
            import gzip

            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                packed.writelines(pieces)
        else:
            file.writelines(pieces)
