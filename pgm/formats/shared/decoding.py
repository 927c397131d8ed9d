"""From the bytes of a text format to what it holds."""

from __future__ import annotations

import codecs
import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pgm.formats.shared.notes import noted
from pgm.runtime.errors import Advice, Error, FormatError

DEFAULT = "utf-8-sig"

_BYTE_ORDER_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",  # First: it starts like UTF-16's.
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}


def read_text(read: Callable[[str], Any], content: bytes, encoding: str = DEFAULT) -> Any:
    """What a format's `read` makes of the text. By default that is UTF-8, or as its mark says.

    Programs on Windows write their local code page, which a file does not name. Such a file is
    still read if no name or state depends on which it is.
    """
    if encoding == DEFAULT:
        marked = (name for marks, name in _BYTE_ORDER_MARKS.items() if content.startswith(marks))
        encoding = next(marked, DEFAULT)
    try:
        text = _decoded(content, encoding)
    except UnicodeError as error:
        if encoding == DEFAULT and (model := _with_ascii_labels(read, content)):
            return model
        raise FormatError(
            f"the file is not {encoding.removesuffix('-sig').upper()} text",
            line=content.count(b"\n", 0, getattr(error, "start", 0)) + 1,
            advice=[Advice("name its encoding, for example", encoding="cp1252")],
        ) from None
    except LookupError:
        raise FormatError(f"there is no text encoding {encoding!r}") from None
    return read(text)


def _decoded(content: bytes, encoding: str, errors: str = "strict") -> str:
    return io.TextIOWrapper(io.BytesIO(content), encoding, errors).read()


def _with_ascii_labels(read: Callable[[str], Any], content: bytes) -> Any:
    """The model, if the bytes that are not UTF-8 lie only in its comments and titles."""
    with suppress(Error):
        model = read(_decoded(content, "cp1252", "replace"))
        variables = getattr(model, "variables", {}).values()
        names = getattr(model, "utilities", ())
        labels = (label for v in variables for label in (v.name, *getattr(v, "states", ())))
        if variables and all(str(label).isascii() for label in (*names, *labels)):
            titles = model.title + "".join(variable.title for variable in variables)
            guessed = [] if titles.isascii() else ["titles are not UTF-8, so were read as cp1252"]
            return noted(model, guessed)
    return None
