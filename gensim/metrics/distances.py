"""SID and the adjustment identification distances, from gadjid.

gadjid starts one pool of threads in a process, and cannot start another. A fork inherits the pool
without its threads and would wait for ever, so a fork runs this file in a new interpreter. For
that, it imports nothing from the package.
"""

import graphlib
import json
import multiprocessing
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence

import numpy as np

DISTANCES = ("sid", "parent_aid", "ancestor_aid", "oset_aid")
MAX_NODES = 3000
MAX_STEPS = 40_000_000
"""Of a distance that walks both graphs once for each node."""
MAX_OSET_STEPS = 100_000_000
"""Of `oset_aid`, which walks them for each pair that the guess joins by a directed path."""

Arrows = list[tuple[int, int]]
Request = tuple[Arrows, list[str]]
"""A guessed DAG or CPDAG, and the distances wanted for it."""

_pool_owner: int | None = None


def affordable(nodes: int, true_edges: int, guess: Arrows) -> list[str]:
    """Return the distances that are within the limits, for a guess that is a DAG."""
    edges = true_edges + len(guess)
    if not 1 < nodes <= MAX_NODES or nodes * edges > MAX_STEPS:
        return []
    if _joined_pairs(guess) * edges > MAX_OSET_STEPS:
        return [key for key in DISTANCES if key != "oset_aid"]
    return list(DISTANCES)


def _joined_pairs(dag: Arrows) -> int:
    parents: dict[int, list[int]] = {}
    for cause, effect in dag:
        parents.setdefault(effect, []).append(cause)
    ancestors: dict[int, int] = {}  # A set of nodes as the bits of a number.
    for node in graphlib.TopologicalSorter(parents).static_order():
        ancestors[node] = 0
        for parent in parents.get(node, ()):
            ancestors[node] |= ancestors[parent] | 1 << parent
    return sum(bits.bit_count() for bits in ancestors.values())


def measure(nodes: int, truth: Arrows, requests: Sequence[Request]) -> list[dict[str, int]]:
    """Return each guess's distances from the true DAG."""
    if not any(keys for _, keys in requests):
        return [{} for _ in requests]
    if _owns_the_pool():
        return _measure_here(nodes, truth, requests)
    answer = subprocess.run(
        [sys.executable, "-P", __file__],
        input=json.dumps([nodes, truth, requests]).encode(),
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        check=True,
    )
    return list(json.loads(answer.stdout))


def _owns_the_pool() -> bool:
    global _pool_owner
    # A worker that finds gadjid loaded may have it from a parent that called it directly.
    inherited = "gadjid" in sys.modules and multiprocessing.parent_process() is not None
    if _pool_owner is None and not inherited:
        _pool_owner = os.getpid()
    return _pool_owner == os.getpid()


def _measure_here(nodes: int, truth: Arrows, requests: Iterable[Request]) -> list[dict[str, int]]:
    import gadjid

    def matrix(arrows: Arrows) -> np.ndarray:
        cells = np.zeros((nodes, nodes), np.int8)
        for cause, effect in arrows:
            cells[cause, effect] = 1
            if cells[effect, cause]:  # gadjid's code for an undirected edge
                cells[cause, effect] = cells[effect, cause] = 2
        return cells

    true, results = matrix(truth), []
    for guess, keys in requests:
        found = {
            key: getattr(gadjid, key)(true, matrix(guess), "from row to column")[1]
            for key in keys
            if key != "sid"
        }
        if "sid" in keys:  # Between DAGs the two are one figure.
            found["sid"] = found["parent_aid"]
        results.append(found)
    return results


if __name__ == "__main__":
    json.dump(_measure_here(*json.load(sys.stdin)), sys.stdout)
