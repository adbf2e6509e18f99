"""A graph as plain data, and what the attributes of its nodes and edges mean in every format."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from causal_gensim.generators.mechanisms.base import variable_name
from causal_gensim.noise.errors import GensimError
from causal_gensim.noise.records import whole

if TYPE_CHECKING:
    import networkx as nx

Edge = tuple[str, str, int]
"""Cause, effect and lag."""
Attributes = Mapping[Any, Any]

# What the name of a column or attribute stands for, once `plain` has respelled it.
_MEANINGS = {
    name: meaning
    for meaning, names in {
        "lag": "lag lags timelag timelags lagtime delay timedelay tau",
        "weight": "weight edgeweight strength coefficient coef beta",
        "edge": "edge isedge hasedge exists present",
        "kind": "kind type edgetype mark marks",
        "directed": "directed",
        "label": "label edgelabel",
        "remark": "id key index name note notes comment comments remark remarks description "
        "reference url color colour pos graphics suid sharedname interaction sharedinteraction "
        "locationcause locationeffect",
    }.items()
    for name in names.split()
}
_TRUTHS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes"), True)
_TRUTHS |= dict.fromkeys(("0", "0.0", "0,0", "false", "no"), False)
_IS_DIRECTED = dict.fromkeys(("directed", "-->", "->"), True)
_IS_DIRECTED |= dict.fromkeys(("undirected", "---", "--"), False)
_MARK = re.compile(r"<-|->|[o@]-[-o@]|--[o@]|'>'|bidirect")


class Graph(NamedTuple):
    """An undirected edge is held as both of its directions at lag 0."""

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    hidden: frozenset[str] = frozenset()
    selected: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls,
        nodes: Iterable[Any],
        edges: Iterable[tuple[Any, Any, Any]],
        hidden: Iterable[str] = (),
        selected: Iterable[str] = (),
    ) -> "Graph":
        checked = {(variable_name(c), variable_name(e), _lag(lag)): None for c, e, lag in edges}
        names = [*map(variable_name, nodes), *(name for edge in checked for name in edge[:2])]
        return cls(
            tuple(dict.fromkeys(names)), tuple(checked), frozenset(hidden), frozenset(selected)
        )

    def flags(self, node: str) -> list[str]:
        return [flag for flag in ("hidden", "selected") if node in getattr(self, flag)]

    def drawn_edges(self) -> list[tuple[str, str, int, bool]]:
        """Return each edge with whether it is directed, and an undirected one just once."""
        held, drawn = set(self.edges), []
        for cause, effect, lag in self.edges:
            directed = lag > 0 or cause == effect or (effect, cause, 0) not in held
            if directed or cause < effect:
                drawn.append((cause, effect, lag, directed))
        return drawn

    def to_networkx(self) -> "nx.DiGraph":
        import networkx as nx

        lagged = any(lag for *_, lag in self.edges)
        made = nx.MultiDiGraph() if lagged else nx.DiGraph()
        made.add_nodes_from((node, dict.fromkeys(self.flags(node), True)) for node in self.nodes)
        made.add_edges_from(
            (c, e, lag, {"lag": lag}) if lagged else (c, e) for c, e, lag in self.edges
        )
        return made


class GraphBuilder:
    """Collects nodes and edges by their ids, with the attributes that a format gave them.

    In a file, a label names a node, and an edge's unknown attribute is refused. A graph in memory
    has its names already, and may carry any data of its owner's.
    """

    def __init__(self, *, in_memory: bool = False) -> None:
        self._in_memory = in_memory
        self._names: dict[Any, str] = {}
        self._present: dict[tuple[Any, Any, int], bool] = {}
        self._hidden: set[Any] = set()
        self._selected: set[Any] = set()

    def node(self, node: Any, attributes: Attributes) -> None:
        said = _stated(attributes)
        labels = {said[key] for key in ("name", "label") if key in said and not self._in_memory}
        if len(labels) > 1:
            raise GensimError(f"node {node!r} has a name and a label that differ. Remove one.")
        self._names[node] = variable_name(labels.pop() if labels else node)
        for key, value in said.items():
            what = f"{key} of node {node!r}"
            if key in ("hidden", "latent", "unobserved") and truth(what, value):
                self._hidden.add(node)
            if key == "observed" and not truth(what, value):
                self._hidden.add(node)
            if key in ("selected", "selection") and truth(what, value):
                self._selected.add(node)
            if _MEANINGS.get(key) == "lag" and not self._in_memory:
                raise GensimError(f"node {node!r} has a {key}. Give lags to the edges instead.")

    def edge(self, cause: Any, effect: Any, attributes: Attributes, directed: bool = True) -> None:
        for node in (cause, effect):
            if node not in self._names:
                self.node(node, {})
        try:
            lag, present, directed = self._meaning(attributes, directed)
            ways = [(cause, effect)] if directed else [(cause, effect), (effect, cause)]
            for start, end in ways:
                if self._present.setdefault((start, end, lag), present) != present:
                    raise GensimError("it is both given and denied. Remove one of the two.")
        except GensimError as error:
            ends = f"{self._names[cause]!r:.60} to {self._names[effect]!r:.60}"
            raise GensimError(f"the edge from {ends}: {error}") from None

    def graph(self) -> Graph:
        names, owners = self._names, dict[str, Any]()
        for node, name in names.items():
            owner = owners.setdefault(unicodedata.normalize("NFC", name), node)
            if owner != node and not self._in_memory:
                raise GensimError(
                    f"nodes {owner!a} and {node!a} are both called {name!r}. "
                    "Spell one node one way, and give two nodes two labels."
                )
        return Graph.of(
            names.values(),
            ((names[c], names[e], lag) for (c, e, lag), held in self._present.items() if held),
            (names[node] for node in self._hidden),
            (names[node] for node in self._selected),
        )

    def _meaning(self, attributes: Attributes, directed: bool) -> tuple[int, bool, bool]:
        """Return an edge's lag, whether it is there at all, and whether it is directed."""
        lags, verdicts, label = set(), set(), ""
        for key, value in attributes.items():
            text = "" if value is None else str(value).strip().lower()
            meaning = _MEANINGS.get(plain(key))
            if meaning == "edge" and (text in _IS_DIRECTED or _MARK.search(text)):
                meaning = "kind"
            if meaning == "edge":
                verdicts.add(truth(key, text))
            elif not text:
                continue
            elif meaning == "lag":
                lags.add(_lag(text))
            elif meaning == "weight":
                verdicts.add(weight(text) != 0)
            elif meaning == "directed":
                directed = truth(key, text)
            elif meaning == "kind" and text in _IS_DIRECTED:
                directed = _IS_DIRECTED[text]
            elif meaning == "kind" and (_MARK.search(text) or not self._in_memory):
                raise unheld_mark(value)
            elif meaning in ("label", "remark") and text not in ("->", "-->"):
                if len(text) <= 3 and (text in _IS_DIRECTED or _MARK.search(text)):
                    raise GensimError(f"its {key} is the mark {text!r}. Call that `kind`.")
                label = text if meaning == "label" else label
            elif meaning is None and (not self._in_memory or _names_a_lag(key)):
                raise GensimError(
                    f"{key!r:.40} is not understood, and may deny the edge or hold a lag. "
                    "Remove it, or call it lag, weight (0 is no edge) or note."
                )
        if not (lags or self._in_memory) and re.search(r"^-?\d+$|\blag|\bt ?- ?\d", label):
            raise GensimError(f"its label {label!r:.40} may be a lag. Call it lag, or remove it.")
        if len(lags) > 1 or len(verdicts) > 1:
            raise GensimError("its attributes disagree on its lag or its presence. Keep one.")
        lag = lags.pop() if lags else 0
        if lag and not directed:
            raise GensimError("an undirected edge cannot have a lag. Point it forward in time.")
        return lag, all(verdicts), directed


@functools.lru_cache(maxsize=256)
def plain(key: Any) -> str:
    """Respell the name of a column or attribute, so that `Time lag` is `time_lag`."""
    return re.sub(r"[\W_]", "", str(key).lower())


def _names_a_lag(key: Any) -> bool:
    return bool(re.search(r"(?<![a-z])(lag|delay)", str(key).lower()))


def _stated(attributes: Attributes) -> dict[str, str]:
    texts = {plain(key): str(value) for key, value in attributes.items() if value is not None}
    return {key: text.strip() for key, text in texts.items() if text.strip()}


def _lag(given: Any) -> int:
    """A spreadsheet may write 2 as 2.0 or 2,00, but 2,000 may be two thousand."""
    spelled = re.fullmatch(r"(\d{1,9})(?:[.,](?!000$)0*)?", str(given).strip())
    return whole("a lag", int(spelled[1]) if spelled else given)


def truth(what: str, text: str) -> bool:
    if text.lower() not in _TRUTHS:
        raise GensimError(f"{what} is {text!r:.40}. Give 1 or 0, or true or false.")
    return _TRUTHS[text.lower()]


def weight(text: str) -> float:
    if text.lower() in _TRUTHS:
        return float(_TRUTHS[text.lower()])
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise GensimError(f"{text!r:.40} is not a number. Give 0 where there is no edge.")
    return value


def unheld_mark(mark: Any) -> GensimError:
    return GensimError(
        f"the mark {mark!r:.60} cannot be held. Give only directed and undirected edges."
    )


def refuse_names(names: Iterable[str], pattern: str, format: str) -> None:
    for name in names:
        if found := re.search(pattern, name):
            raise GensimError(
                f"{format} cannot hold the {found[0]!r} in {name!r}. "
                "Rename it, or use another format."
            )
