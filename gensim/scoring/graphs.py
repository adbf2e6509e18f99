"""Scores of a guessed graph, each beside what random guessing would get."""

import math
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from causal_gensim.formats.graphs import Graph, as_graph
from causal_gensim.generators.random_graphs import erdos_renyi
from causal_gensim.noise.errors import SubmissionError, located, match
from causal_gensim.scoring.edges import Figures, Marks, counted_figures, edge_figures, marks
from causal_gensim.scoring.equivalence import Arrows, cpdag, extension

MAX_DISTANCE_NODES = 3000
DISTANCES = ("sid", "parent_aid", "ancestor_aid", "oset_aid")


def score_graph(truth: Any, guess: Any) -> dict[str, Any]:
    """Score a guess against the true graph, with nodes matched by name.

    Each is a networkx graph, a graph file, or tuples of cause, effect and any lag. An undirected
    edge is both of its directions. docs/scores.md defines the figures; ``"random"`` holds what a
    random guess with as many edges would get. Nodes that a model's graph marks `hidden` are left
    out.

    >>> figures = score_graph([("a", "b"), ("b", "c")], [("b", "a"), ("c", "b")])
    >>> figures["shd"], figures["cpdag_shd"], figures["sid"]
    (2, 0, 6)
    """
    flags = dict(truth.nodes(data=True)) if hasattr(truth, "is_directed") else {}
    hidden = {str(name) for name in flags if flags[name].get("hidden")}
    true, joined = without(hidden, as_graph(truth))
    with located("the guess", SubmissionError):
        guessed = renamed(without(hidden, as_graph(guess))[0], {name: name for name in true.nodes})
    selected = any(own.get("selected") for own in flags.values())
    return graph_figures(true, guessed, confounded=joined or selected)


def without(hidden: Set[str], graph: Graph) -> tuple[Graph, bool]:
    """Return the graph among the other nodes, and whether a hidden one is a common cause of them.

    In a static graph, a path through hidden nodes becomes an edge.
    """
    nodes = [name for name in graph.nodes if name not in hidden]
    if not hidden or any(lag for *_, lag in graph.edges):
        return Graph.of(nodes, (edge for edge in graph.edges if hidden.isdisjoint(edge[:2]))), False
    effects: dict[str, list[str]] = {}
    for cause, effect, _ in graph.edges:
        effects.setdefault(cause, []).append(effect)

    def reached(start: str) -> list[str]:
        seen, frontier = dict[str, None](), [start]
        while frontier:
            fresh = [name for name in effects.get(frontier.pop(), ()) if name not in seen]
            seen |= dict.fromkeys(fresh)
            frontier += [name for name in fresh if name in hidden]
        return [name for name in seen if name not in hidden]

    edges = ((name, effect, 0) for name in nodes for effect in reached(name))
    return Graph.of(nodes, edges), any(len(reached(name)) > 1 for name in hidden)


def renamed(graph: Graph, names: Mapping[str, str]) -> Graph:
    """Put the truth's names on a guess. Edges between columns of one variable vanish."""
    known = {n: names[n if n in names else match("node", n, names)] for n in graph.nodes}
    if loops := [cause for cause, effect, lag in graph.edges if cause == effect and not lag]:
        raise SubmissionError(
            f"{loops[0]} causes itself at lag 0. Remove that edge, or give a lag."
        )
    edges = ((known[cause], known[effect], lag) for cause, effect, lag in graph.edges)
    return Graph.of((), (edge for edge in edges if edge[0] != edge[1] or edge[2]))


def graph_figures(
    truth: Graph, guess: Graph, *, confounded: bool = False, distances: bool = True
) -> dict[str, Any]:
    """With `confounded`, equivalence and adjustment would mislead, and are left undefined."""
    true, guessed = marks(truth.edges), marks(guess.edges)
    longest = max((lag for *_, lag in (*true, *guessed)), default=0)
    figures, chance = (
        edge_figures(true, guessed),
        _by_chance(true, len(guessed), len(truth.nodes), longest),
    )
    deeper = [f"cpdag_{key}" for key in ("shd", "precision", "recall", "f1")] + list(DISTANCES)
    figures, chance = figures | dict.fromkeys(deeper), chance | dict.fromkeys(deeper)
    dag = {edge[:2] for edge in truth.edges}
    if not (longest or confounded) and extension(dag) == dag:
        n = len(truth.nodes)
        judge = _judge(truth.nodes, dag, distances=distances and 1 < n <= MAX_DISTANCE_NODES)
        figures |= judge({edge[:2] for edge in guess.edges})
        rng, draws = np.random.default_rng(0), []
        for _ in range(max(2, min(100, 4000 // (n + len(guessed) + 1)))):
            names = rng.permutation(sorted(truth.nodes)).tolist()
            drawn = enumerate(erdos_renyi(n, len(guessed), rng))
            draws.append(judge({(names[c], names[e]) for e, causes in drawn for c in causes}))
        for key, value in draws[0].items():
            chance[key] = (
                None if value is None else math.fsum(d[key] or 0 for d in draws) / len(draws)
            )
    return {"true_edges": len(true), "guessed_edges": len(guessed), **figures, "random": chance}


def _by_chance(true: Marks, guessed: int, nodes: int, longest: int) -> Figures:
    """Return the exact means for so many directed edges placed at random (Petersen, UAI 2025)."""
    share = guessed / max(1, nodes * (nodes - 1) // 2 + nodes**2 * longest)
    right = share * sum(1 if lag else 0.5 * (mark != 3) for (*_, lag), mark in true.items())
    shared = right + share * sum(mark == 3 for mark in true.values())
    cells = sum(mark.bit_count() for mark in true.values()) + guessed - 2 * shared
    return counted_figures(len(true), guessed, share * len(true), right, cells)


def _judge(nodes: Sequence[str], dag: Arrows, *, distances: bool) -> Callable[[Arrows], Figures]:
    place, true = {name: k for k, name in enumerate(nodes)}, marks((*a, 0) for a in cpdag(dag))

    def matrix(arrows: Arrows) -> Any:
        cells = np.zeros((len(nodes),) * 2, np.int8)
        for cause, effect in arrows:
            cells[place[cause], place[effect]] = 1 + ((effect, cause) in arrows)
        return cells

    def judge(guess: Arrows) -> Figures:
        directed = extension(guess)
        pattern = guess if directed is None else cpdag(directed)
        found = edge_figures(true, marks((*arrow, 0) for arrow in pattern))
        figures = {f"cpdag_{key}": found[key] for key in ("shd", "precision", "recall", "f1")}
        # gadjid takes a DAG or a CPDAG, and does not check the second.
        if distances and directed is not None and guess in (directed, pattern):
            import gadjid

            for key in DISTANCES[guess != directed :]:
                figures[key] = getattr(gadjid, key)(
                    matrix(dag), matrix(guess), "from row to column"
                )[1]
        return figures

    return judge
