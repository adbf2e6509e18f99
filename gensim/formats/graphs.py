"""Graph files: edge lists, adjacency matrices, GraphML, DOT and Tetrad text.

An undirected edge is held as both of its directions at lag 0.
"""

import io
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from causal_gensim.formats.graph_tables import Edge, adjacency_text, edge_list_text, parse_table
from causal_gensim.formats.text import (
    MIB,
    PathLike,
    as_path,
    decode,
    read_bytes,
    replacing,
    write_text,
)
from causal_gensim.generators.mechanisms.base import sequence, variable_name
from causal_gensim.noise.errors import GensimError, located, match
from causal_gensim.noise.records import whole

if TYPE_CHECKING:
    import networkx as nx

MAX_BYTES = 256 * MIB
MAX_DOT_BYTES = 2 * MIB
SUFFIXES = (".csv", ".tsv", ".txt", ".graphml", ".dot", ".gv")


class Graph(NamedTuple):
    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]

    @classmethod
    def of(cls, nodes: Iterable[Any], edges: Iterable[tuple[Any, Any, Any]]) -> "Graph":
        checked = {(variable_name(c), variable_name(e), _lag(lag)): None for c, e, lag in edges}
        names = [*map(variable_name, nodes), *(name for edge in checked for name in edge[:2])]
        return cls(tuple(dict.fromkeys(names)), tuple(checked))


def _lag(given: Any) -> int:
    spelled = re.fullmatch(r"(\d{1,9})(?:[.,]0*)?", str(given).strip())
    return whole("a lag", int(spelled[1]) if spelled else given)


def read_graph(path: PathLike, *, rows: str | None = None) -> "nx.DiGraph":
    """Read a graph from CSV, GraphML, DOT, Tetrad text or a CausalBench dataset.

    An undirected edge comes as both directions. With lags, the result is a `networkx.MultiDiGraph`
    whose edges have a `lag`.

    Parameters
    ----------
    rows
        ``"causes"`` or ``"effects"``: what an adjacency matrix's rows are, if it does not say.
    """
    return to_networkx(as_graph(path, rows))


def write_graph(graph: Any, path: PathLike, *, format: str | None = None) -> None:
    """Write a networkx graph, such as a model's, or (cause, effect) pairs.

    `format` is edges, adjacency, graphml, dot or tetrad. By default the suffix gives it: .csv,
    .graphml, .dot or .txt. A name that the format cannot hold is refused.
    """
    path = as_path(path)
    by_suffix = {
        ".csv": "edges",
        ".graphml": "graphml",
        ".dot": "dot",
        ".gv": "dot",
        ".txt": "tetrad",
    }
    with located(path):
        kind = format or by_suffix[match("graph file type", path.suffix, by_suffix)]
        text = _WRITERS[match("graph format", kind, _WRITERS)](*as_graph(graph))
    with replacing(path) as partial:
        write_text(partial, text)


def as_graph(given: Any, rows: str | None = None) -> Graph:
    """Read a path, a networkx graph, a table of edges, or tuples of cause, effect and any lag."""
    if isinstance(given, Graph):
        return given
    if isinstance(given, str | Path):
        with located(path := as_path(given)):
            from causal_gensim.formats import causalbench

            if causalbench.is_package(path):
                return Graph.of(*causalbench.read_dataset(path).graph())
            return parse_graph(read_bytes(path, MAX_BYTES), rows)
    if hasattr(given, "to_csv"):
        return parse_graph(given.to_csv(index=given.index.dtype.kind != "i").encode(), rows)
    if hasattr(given, "is_directed"):
        edges = list(given.edges(data="lag", default=0))
        loose = [] if given.is_directed() else edges
        loose += [(*edge, 0) for edge in getattr(given, "undirected_edges", ())]
        return Graph.of(given.nodes, [*edges, *((e, c, lag) for c, e, lag in loose)])
    if getattr(given, "ndim", 0) == 2 and given.dtype.kind in "biuf":
        raise GensimError("a matrix of numbers names no nodes. Give a list of edges, or a graph.")
    tuples = [sequence("an edge", edge) for edge in sequence("the graph", given)]
    if odd := [edge for edge in tuples if len(edge) not in (2, 3)]:
        raise GensimError(f"{odd[0]!r:.60} is not an edge. Give a cause, an effect and any lag.")
    return Graph.of((), ((edge[0], edge[1], edge[2] if edge[2:] else 0) for edge in tuples))


def to_networkx(graph: Graph) -> "nx.DiGraph":
    import networkx as nx

    lagged = any(lag for *_, lag in graph.edges)
    made = nx.MultiDiGraph() if lagged else nx.DiGraph()
    made.add_nodes_from(graph.nodes)
    made.add_edges_from(
        (c, e, lag, {"lag": lag}) if lagged else (c, e) for c, e, lag in graph.edges
    )
    return made


def parse_graph(content: bytes, rows: str | None = None) -> Graph:
    text = decode(content)
    if re.match(r"\s*<(\?xml|!|graphml)", text):
        return _parse_graphml(text)
    if re.search(r"(?im)^\s*graph nodes:", text):
        return _parse_tetrad(text)
    if re.search(r"(?im)^\s*(strict\s+)?(di)?graph\b[^{,;]{0,200}\{", text):
        return _parse_dot(text)
    return Graph.of(*parse_table(text, rows))


def _parse_graphml(text: str) -> Graph:
    import networkx as nx

    if "<!ENTITY" in text:
        raise GensimError("it declares XML entities, which are not read. Remove them.")
    try:
        return as_graph(nx.parse_graphml(text, force_multigraph=True))
    except (nx.NetworkXError, SyntaxError, KeyError, ValueError) as error:
        raise GensimError(f"it is not GraphML that networkx reads ({error}).") from None


def _graphml_text(nodes: Iterable[str], edges: Iterable[Edge]) -> str:
    import networkx as nx

    _refuse(nodes, r"[\x00-\x1f\ufffe\uffff]", "GraphML")
    nx.write_graphml_xml(to_networkx(Graph.of(nodes, edges)), text := io.BytesIO())
    return text.getvalue().decode()


def _parse_dot(text: str) -> Graph:
    import pydot
    import pydot.dot_parser
    import pyparsing

    if len(text) > MAX_DOT_BYTES:
        raise GensimError(f"it is past the limit of {MAX_DOT_BYTES // MIB} MiB for DOT. Use CSV.")
    flat = "give one graph of plain nodes and edges, without subgraphs or a default for edges."
    if re.sub(r'"(?:[^"\\]|\\.)*"', "", text).count("{") > 1:
        raise GensimError(flat)
    try:
        graph = pydot.dot_parser.GraphParser.parser.parse_string(text, parse_all=True)[0]
    except pyparsing.ParseBaseException as error:
        raise GensimError(
            f"line {error.lineno}: this is not valid DOT. Check its quotes."
        ) from None

    def bare(word: Any) -> str:
        if not (quoted := re.fullmatch(r'"(.*)"|([^":]*)', str(word), re.S)):
            raise GensimError(f"{word} names a port. Put the whole name in double quotes.")
        return (quoted[1] or quoted[2] or "").replace('\\"', '"')

    if any({"dir", "lag"} & node.get_attributes().keys() for node in graph.get_node("edge")):
        raise GensimError(flat)
    edges = []
    for edge in graph.get_edges():
        a, b, keys = bare(edge.get_source()), bare(edge.get_destination()), edge.get_attributes()
        way = bare(keys.get("dir", "forward" if graph.get_type() == "digraph" else "none"))
        head, tail = (
            way in (own, "both") and bare(keys.get(end, "normal")) != "none"
            for own, end in (("forward", "arrowhead"), ("back", "arrowtail"))
        )
        lag = bare(keys.get("lag", 0))
        edges += [(a, b, lag)] * (head or not tail) + [(b, a, lag)] * (tail or not head)
    names = (node.get_name() for node in graph.get_nodes())
    return Graph.of((bare(n) for n in names if n not in ("node", "edge", "graph")), edges)


def _dot_text(nodes: Iterable[str], edges: Iterable[Edge]) -> str:
    _refuse(nodes, r'["\\\x00-\x1f]', "DOT")
    lines = [f'  "{name}";' for name in nodes]
    for cause, effect, lag, directed in _once(edges):
        keys = f" [lag={lag}, label={lag}]" if lag else "" if directed else " [dir=none]"
        lines.append(f'  "{cause}" -> "{effect}"{keys};')
    return "\n".join(["digraph {", *lines, "}\n"])


def _parse_tetrad(text: str) -> Graph:
    def split(name: str) -> tuple[str, int]:
        lagged = re.fullmatch(r"(.+):(\d{1,9})", name)
        return (lagged[1], int(lagged[2])) if lagged else (name, 0)

    nodes, edges, section = [], [], ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if heading := re.fullmatch(r"([A-Za-z][^:;,>]*):", line):
            section = heading[1].lower()
        elif line and section == "graph nodes":
            nodes += [name.strip(" ()[]") for name in re.split("[;,]", line) if name.strip()]
        elif line and section == "graph edges":
            if not (edge := re.match(r"(?:\d+\.\s+)?(\S+)\s+(-->|<--|---)\s+(\S+)", line)):
                raise GensimError(f"line {number}: {line!r:.60} is no edge marked -->, <-- or ---.")
            (a, early), (b, late) = (
                split(edge[k]) for k in ((3, 1) if edge[2] == "<--" else (1, 3))
            )
            if early < late or (edge[2] == "---" and early != late):
                raise GensimError(
                    f"line {number}: an edge across steps must point forward in time."
                )
            edges += [(a, b, early - late)] + [(b, a, 0)] * (edge[2] == "---")
    return Graph.of((split(name)[0] for name in nodes), edges)


def _tetrad_text(nodes: Iterable[str], edges: Iterable[Edge]) -> str:
    """causal-learn needs the semicolons, and silently drops an edge that has no number."""
    _refuse(nodes, r"[\s,;:()\[\]]", "Tetrad text")
    marked = [
        (f"{c}:{lag}" if lag else c, "-->" if one else "---", e) for c, e, lag, one in _once(edges)
    ]
    names = dict.fromkeys([*nodes, *(edge[0] for edge in marked)])
    lines = [f"{number}. {' '.join(edge)}" for number, edge in enumerate(marked, 1)]
    return "\n".join(["Graph Nodes:", ";".join(names), "", "Graph Edges:", *lines, ""])


def _once(edges: Iterable[Edge]) -> list[tuple[str, str, int, bool]]:
    """Return each edge with whether it is directed, and an undirected one just once."""
    held = dict.fromkeys(edges)
    marked = ((c, e, lag, bool(lag) or c == e or (e, c, 0) not in held) for c, e, lag in held)
    return [edge for edge in marked if edge[3] or edge[0] < edge[1]]


def _refuse(names: Iterable[str], pattern: str, what: str) -> None:
    for name in names:
        if found := re.search(pattern, name):
            raise GensimError(
                f"{what} cannot hold the {found[0]!r} in {name!r}. Rename it, or use CSV."
            )


_WRITERS: dict[str, Callable[[Any, Any], str]] = {
    "edges": edge_list_text,
    "adjacency": adjacency_text,
    "graphml": _graphml_text,
    "dot": _dot_text,
    "tetrad": _tetrad_text,
}


def own_graph(given: Any) -> Any:
    """Return a user's graph, in any form, as generators take it. None stays None."""
    if given is None or hasattr(given, "is_directed"):
        return given
    graph = as_graph(given)
    if any(lag for *_, lag in graph.edges):
        raise GensimError("the graph has lags, and a table's model has none. Remove them.")
    return to_networkx(graph)
