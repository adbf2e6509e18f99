"""Graphs that are costly to read or to score."""

import random
from collections.abc import Callable
from pathlib import Path

import causal_gensim as cg


def slow_graph_cases(folder: Path) -> dict[str, Callable[[], object]]:
    """Write the cases' files into `folder`, and return a call for each."""

    def dag(nodes: int, edges: int, seed: int) -> list[tuple[str, str]]:
        rng = random.Random(seed)
        names = [f"X{k}" for k in rng.sample(range(nodes), nodes)]
        pairs = [(cause, effect) for k, cause in enumerate(names) for effect in names[k + 1 :]]
        return rng.sample(pairs, edges)

    truth, guess = dag(600, 6000, 1), dag(600, 6000, 2)
    cg.write_graph(truth[:3000], folder / "large.dot")
    return {
        "DOT with 3,000 edges": lambda: cg.read_graph(folder / "large.dot"),
        "score_graph, 600 nodes and 6,000 edges": lambda: cg.score_graph(truth, guess),
    }
