"""Random acyclic graphs with an exact number of edges.

A graph is each node's list of parents. Nodes are numbered in causal order.
"""

import math

import numpy as np

Graph = list[list[int]]


def erdos_renyi(nodes: int, edges: int, rng: np.random.Generator) -> Graph:
    """Choose `edges` of the possible pairs, each as likely."""
    graph: Graph = [[] for _ in range(nodes)]
    for pair in rng.choice(nodes * (nodes - 1) // 2, edges, replace=False).tolist():
        child = (1 + math.isqrt(1 + 8 * pair)) // 2
        graph[child].append(pair - child * (child - 1) // 2)
    return graph


def scale_free(nodes: int, edges: int, rng: np.random.Generator) -> Graph:
    """Let each new node choose parents in proportion to their degree (Barabási and Albert)."""
    graph: Graph = []
    by_degree: list[int] = []  # Each node, as often as its degree.
    for node in range(nodes):
        # An even share of what is left; early nodes have too few predecessors for theirs.
        share, rest = divmod(edges, nodes - node)
        if rng.integers(nodes - node) < rest:
            share += 1
        count = min(node, share)
        edges -= count
        parents: dict[int, None] = dict.fromkeys(range(node)) if count == node else {}
        while len(parents) < count:
            drawn = rng.integers(len(by_degree), size=count - len(parents)).tolist()
            parents.update(dict.fromkeys(by_degree[place] for place in drawn))
        graph.append(list(parents))
        by_degree += [*parents, *[node] * max(len(parents), 1)]
    return graph


GRAPHS = {"erdos-renyi": erdos_renyi, "scale-free": scale_free}
