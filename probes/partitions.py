"""Regression trees that divide each class into cells of like rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from causal_gensim.generators.layout import Column

Partition = Mapping[str, Sequence[Any]]
"""For each node a feature, a cut, and its lower and upper child. Node k is the root of class k."""

_LEAST_ROWS, _MOST_CELLS = 12, 200


def learn_partition(features: Mapping[int, Column], response: Column, classes: Column) -> Partition:
    from sklearn.tree import DecisionTreeRegressor

    table, keys = np.column_stack(list(features.values())).astype(np.float32), list(features)
    least = max(_LEAST_ROWS, len(table) // _MOST_CELLS)
    nodes = [(keys[0], 0.0, k, k) for k in range(classes.max() + 1)]  # A leaf is its own child.
    for own in np.flatnonzero(np.bincount(classes) >= 2 * least).tolist():
        learner = DecisionTreeRegressor(min_samples_leaf=least, random_state=0)
        tree = learner.fit(table[classes == own], response[classes == own]).tree_
        places = [own, *range(len(nodes), len(nodes) + tree.node_count - 1)]
        nodes += [(keys[0], 0.0, place, place) for place in places[1:]]
        for k in np.flatnonzero(tree.children_left >= 0):
            children = places[tree.children_left[k]], places[tree.children_right[k]]
            nodes[places[k]] = (keys[tree.feature[k]], float(tree.threshold[k]), *children)
    return dict(zip(("feature", "cut", "lower", "upper"), zip(*nodes, strict=True), strict=True))


def cells_of(partition: Partition, feature: Callable[[int], Column], classes: Column) -> Column:
    keys, columns = np.unique(partition["feature"], return_inverse=True)
    cuts, lower, upper = (np.array(partition[key]) for key in ("cut", "lower", "upper"))
    table, rows = np.array([feature(key) for key in keys], np.float64), np.arange(len(classes))
    cells = classes.clip(0, len(cuts) - 1)  # A class that training lacks may start anywhere.
    while len(rows := rows[lower[cells[rows]] > cells[rows]]):
        nodes = cells[rows]
        cells[rows] = np.where(
            table[columns[nodes], rows] <= cuts[nodes], lower[nodes], upper[nodes]
        )
    return cells
