"""The formats, by extension: which module reads and writes each, and what it can hold."""

from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple

Holds = Literal["anything", "a Bayesian network", "a model", "a graph", "only a graph"]
"""Of a model, "a graph" takes the graph, and "only a graph" refuses to."""


class Format(NamedTuple):
    """Its module has `read` and `write`, and for a Bayesian network the `LABELS` it allows."""

    module_name: str
    holds: Holds
    reads_bytes: bool = False
    """Whether the file says for itself how it is encoded."""
    readable: bool = True
    """Whether its module has `read`."""

    @property
    def module(self) -> ModuleType:
        """Imported on first use."""
        return import_module(f"pgm.formats.{self.module_name}")


_XMLBIF = Format("xmlbif", "a Bayesian network", reads_bytes=True)
_HUGIN = Format("hugin", "a Bayesian network")
_NETICA = Format("netica", "a Bayesian network")
_DOT = Format("dot", "a graph")
_NATIVE = Format("native.document", "anything", reads_bytes=True)

FORMATS = {
    ".bif": Format("bif", "a Bayesian network"),
    ".xmlbif": _XMLBIF,
    ".bifxml": _XMLBIF,
    ".xml": _XMLBIF,
    ".net": _HUGIN,
    ".oobn": _HUGIN,
    ".xdsl": Format("xdsl", "a Bayesian network", reads_bytes=True),
    ".dne": _NETICA,
    ".dnet": _NETICA,
    ".dsc": Format("dsc", "a Bayesian network"),
    ".uai": Format("uai", "a model"),
    ".dot": _DOT,
    ".gv": _DOT,
    ".dagitty": Format("dagitty", "a graph"),
    ".txt": Format("dagitty", "only a graph"),
    ".json": _NATIVE,
    ".npz": _NATIVE,
    ".html": Format("html", "anything", readable=False),
}
