"""From the arguments to a model, a graph, and the names of their variables."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable
from typing import TYPE_CHECKING, Any

import click

import pgm
from pgm.cli.options import ENCODING
from pgm.cli.outputs import TABLES
from pgm.core.names import listed, nearest, plain_text
from pgm.formats.registry import FORMATS
from pgm.runtime.display import with_article
from pgm.runtime.errors import InvalidInput

if TYPE_CHECKING:
    from pgm.model import DiscreteModel, Model


def read_source(source: str) -> Any:
    """The example, the file's model or graph, or the graph that this text spells out."""
    extension = os.path.splitext(source.lower().removesuffix(".gz"))[1]
    if _is_table(source):
        return _plainest(pgm.PDAG(read_edge_list(source)))
    if extension in FORMATS or (extension and os.path.exists(source)):
        return pgm.load(source, encoding=click.get_current_context().meta[ENCODING])
    if "{" in source and not os.path.exists(source):
        from pgm.formats.dagitty import read_pasted

        if pasted := read_pasted(source):
            return pasted
    arrows = re.search("->|<-|→|←|↔", source)
    lines = re.search(r"(?<![<-])--+(?![->])", source)
    if arrows or lines:
        return (pgm.PDAG if arrows and lines else pgm.DAG if arrows else pgm.Graph)(source)
    if ";" in source and not os.path.exists(source):
        return pgm.DAG(source)  # It has no edges.
    from pgm.catalog import EXAMPLES

    if plain_text(source) in EXAMPLES:
        return pgm.example(source)
    if os.path.exists(source):
        return pgm.load(source)  # It has no extension, and the error lists those that will do.
    guess = None if extension else nearest(source, EXAMPLES)
    advice = f"did you mean {guess!r}?" if guess else f"the examples are {listed(EXAMPLES)}"
    raise InvalidInput(f"there is no file or example {source!r}; {advice}")


def _is_table(source: str) -> bool:
    return source.lower().endswith(TABLES)


def _plainest(graph: pgm.PDAG) -> Any:
    """A DAG or an undirected graph, if the edges are all of one kind."""
    if not graph.undirected:
        return pgm.DAG(graph)
    return graph if graph.directed else pgm.Graph(graph)


def _read_any_kind(source: str) -> Any:
    """A table is no model, and the error of `load` lists the extensions that will do."""
    return pgm.load(source) if _is_table(source) else read_source(source)


def read_model(source: str) -> Model:
    """The model that an argument names."""
    model = _read_any_kind(source)
    if isinstance(model, pgm.Model):
        return model
    if isinstance(model, pgm.InfluenceDiagram):
        raise InvalidInput(
            f"{source} is an influence diagram, which has no distribution until its decisions are "
            "taken. `pgm decide` takes them, and with --output saves a network for this command"
        )
    if isinstance(model, pgm.DynamicNet):
        raise InvalidInput(
            f"{source} is a dynamic network, whose commands are those of `pgm time`. "
            "`pgm time unroll` saves some steps as a network for this command"
        )
    raise InvalidInput(
        f"{source} holds no probabilities, and this command needs a model. "
        "`pgm learn --graph` fits a graph to data"
    )


def require_discrete(model: Model, source: str) -> DiscreteModel:
    """The model, if all its variables are discrete."""
    if isinstance(model, pgm.DiscreteModel):
        return model
    if isinstance(model, pgm.BayesNet):
        raise InvalidInput(
            f"{source} has continuous variables, and this needs discrete ones. `pgm query` takes it"
        )
    raise InvalidInput(
        f"{source} has Gaussian units or ratings, and this command needs one distribution over "
        "discrete variables. `pgm query`, `pgm rbm` and `pgm predict` with TARGETS take it"
    )


def read_discrete_model(source: str) -> DiscreteModel:
    """The model that an argument names, for a command that needs discrete variables."""
    return require_discrete(read_model(source), source)


def read_network(source: str) -> pgm.BayesNet:
    """The model that an argument names, for a command that needs CPTs."""
    model = read_model(source)
    if not isinstance(model, pgm.BayesNet):
        raise InvalidInput(f"{source} has no CPTs, and this command needs a Bayesian network")
    return model


def read_dynamic(source: str) -> pgm.DynamicNet:
    """The dynamic network that an argument names."""
    model = _read_any_kind(source)
    if not isinstance(model, pgm.DynamicNet):
        raise InvalidInput(
            f"{source} has no steps, and this command needs a dynamic network. "
            "`pgm time learn` makes one"
        )
    return model


def read_graph(source: str) -> Any:
    """The graph that an argument names, or the graph of the model that it names."""
    found = read_source(source)
    graph = getattr(found, "graph", found)
    if not hasattr(graph, "nodes"):
        raise InvalidInput(
            f"{source} holds {with_article(type(found).__name__)}, which has no graph"
        )
    return graph


def read_dag(source: str, role: str) -> pgm.DAG:
    """The DAG that an argument names. `role` is how the command's help calls that argument."""
    return require_dag(read_graph(source), role)


def require_dag(graph: Any, role: str) -> pgm.DAG:
    """The graph, if it is a DAG."""
    if not isinstance(graph, pgm.DAG):
        raise InvalidInput(f"every edge of {role} must be an arrow, and this is a {graph}")
    return graph


def read_edge_list(source: str) -> Any:
    """Edges that need not make a graph of any kind: those in a file, or else the text itself."""
    if _is_table(source):
        from pgm.data.csv import read_delimited

        return read_delimited(source)
    return read_graph(source) if os.path.isfile(source) else source


def split_names(arguments: Iterable[str], known: Container[str] = ()) -> list[str]:
    """Names between commas. An argument that is itself a known name is left whole."""
    return [
        name
        for text in arguments
        for name in ([text] if text in known else filter(None, map(str.strip, text.split(","))))
    ]
