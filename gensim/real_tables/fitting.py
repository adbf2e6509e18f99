"""`fit`: a causal model from a real table."""

from typing import Any

from causal_gensim.formats.graphs import own_graph
from causal_gensim.formats.tables import RealTable, load_table
from causal_gensim.generators.fitting.learning import learn_model
from causal_gensim.generators.model import Model


def fit(
    table: Any,
    *,
    target: Any = None,
    seed: int | None = None,
    max_parents: int = 5,
    graph: Any = None,
    required: Any = None,
    forbidden: Any = None,
) -> Model:
    """Learn a model whose samples look like a real table.

    Its graph is the truth of those samples, not of nature, and they are not anonymous.

    Parameters
    ----------
    table
        A DataFrame, an array or a path. For an ambiguous file, pass the result of `read_table`.
    target
        A column whose neighbourhood gets the most care, with both causes and effects if the data
        allow: its name, or its values as a Series or array. Rows in which it is missing are left
        out.
    max_parents
        The most parents that the search gives a variable.
    graph
        The whole graph, if you know it: a `networkx.DiGraph`, (cause, effect) pairs, or a file
        that `read_graph` reads.
    required, forbidden
        Edges, in the same forms, that the search must include or leave out.
    """
    options = {"graph": graph, "required": required, "forbidden": forbidden}
    return fit_table(load_table(table, target), seed=seed, max_parents=max_parents, **options)


def fit_table(table: RealTable, *, seed: int | None, max_parents: int = 5, **edges: Any) -> Model:
    given = {key: own_graph(edges.get(key)) for key in ("graph", "required", "forbidden")}
    return learn_model(
        table.frame, target=table.target, max_parents=max_parents, seed=seed, **given
    )
