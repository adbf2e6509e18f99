"""Growing a decision tree on binned parents, by the likelihood of a binned child."""

from typing import Any

import numpy as np

from causal_gensim.noise._elementary import log
from causal_gensim.noise._jit import Array, kernel

_BINS = 32
_MAX_NODES = 1023
_MIN_LEAF = 5
_PER_PARAMETER = 0.8
_NO_GAIN = 1e-5  # Above what rounding the table `xlogx` can add up to.


@kernel
def _principal_order(counts: Array, total: Array, order: Array) -> None:
    """Sort the bins in `order` along the direction in which their class shares differ most."""
    size, classes = total.sum(), total.size
    offsets, places = np.zeros((order.size, classes)), np.zeros(order.size)
    weights, direction = np.zeros(order.size), np.zeros(classes)
    for b in range(order.size):
        weights[b] = counts[order[b]].sum()
        for c in range(classes):
            offsets[b, c] = (counts[order[b], c] / weights[b] - total[c] / size) / np.sqrt(
                total[c] + 1
            )
            places[b] += weights[b] * offsets[b, c] ** 2
    start = places.argmax()
    for b in range(order.size):
        places[b] = 1.0 if b == start else 0.0
    for _ in range(4):
        direction[:] = 0
        for b in range(order.size):
            for c in range(classes):
                direction[c] += weights[b] * places[b] * offsets[b, c]
        for b in range(order.size):
            places[b] = 0
            for c in range(classes):
                places[b] += offsets[b, c] * direction[c]
    for b in range(1, order.size):
        for k in range(b, 0, -1):
            if places[k] < places[k - 1]:
                places[k], places[k - 1] = places[k - 1], places[k]
                order[k], order[k - 1] = order[k - 1], order[k]


@kernel
def _best_split(counts: Array, total: Array, nominal: bool, xlogx: Array) -> Any:
    """Return the best penalised gain in log likelihood, and the bins that go left, as bits."""
    size, order, filled = total.sum(), np.empty(_BINS, np.int64), 0
    for b in range(_BINS):
        order[filled] = b
        if counts[b].sum() > 0:
            filled += 1
    if nominal and filled > 2:
        _principal_order(counts, total, order[:filled])
    parent, present = -xlogx[size], 0
    for count in total:
        parent += xlogx[count]
        if count > 0:
            present += 1
    left, taken, bits, best, best_bits = np.zeros_like(total), 0, 0, -np.inf, 0
    for b in order[: filled - 1]:
        gain = 0.0
        for c in range(total.size):
            left[c] += counts[b, c]
            taken += counts[b, c]
            gain += xlogx[left[c]] + xlogx[total[c] - left[c]]
        bits = bits | 1 << b if nominal else (2 << b) - 1
        gain -= xlogx[taken] + xlogx[size - taken] + parent
        if gain > best and gain > _NO_GAIN and min(taken, size - taken) >= _MIN_LEAF:
            best, best_bits = gain, bits
    search = 0.35 * (filled - 1) if nominal else 0.5 * log(max(filled - 1.0, 1.0))
    return best - _PER_PARAMETER * (present - 1) - search - 1, best_bits


@kernel
def grow(bins: Array, nominal: Array, use: Array, classes: Array, rows: Array, xlogx: Array) -> Any:
    """Grow breadth first while a split pays, on the features whose `use` is 1, or 2 to insist.

    Returns each node's feature (or -1), bits and left child; its class counts; each feature's gain.
    """
    most, width = min(_MAX_NODES, 2 * rows.size // _MIN_LEAF + 1), classes.max() + 1
    nodes, spans = np.full((most, 3), -1), np.zeros((most, 2), np.int64)
    totals, counts = np.zeros((most, width), np.int32), np.zeros((_BINS, width), np.int32)
    gains, owed, rows, made = np.zeros(use.size), use == 2, rows.copy(), 1
    spans[0, 1] = rows.size
    for node in range(most):
        if node == made:
            break
        own = rows[spans[node, 0] : spans[node, 1]]
        for row in own:
            totals[node, classes[row]] += 1
        best, feature, bits, urgent = 0.0, -1, 0, False
        for f in range(use.size if made + 2 <= most and own.size >= 2 * _MIN_LEAF else 0):
            if use[f]:
                counts[:] = 0
                for row in own:
                    counts[bins[f, row], classes[row]] += 1
                gain, mask = _best_split(counts, totals[node], nominal[f], xlogx)
                if mask and (owed[f] > urgent or (owed[f] == urgent and gain > best)):
                    best, feature, bits, urgent = gain, f, mask, owed[f]
        if feature >= 0:
            middle = 0
            for k in range(own.size):
                if bits >> bins[feature, own[k]] & 1:
                    own[k], own[middle] = own[middle], own[k]
                    middle += 1
            nodes[node, 0], nodes[node, 1], nodes[node, 2] = feature, bits, made
            spans[made, 0], spans[made + 1, 1] = spans[node, 0], spans[node, 1]
            spans[made, 1] = spans[made + 1, 0] = spans[node, 0] + middle
            gains[feature], owed[feature], made = gains[feature] + best, False, made + 2
    return nodes[:made], totals[:made], gains


@kernel
def node_shares(nodes: Array, totals: Array, prior: float) -> Array:
    """Return each node's class shares, with `prior` rows' worth of its parent's mixed in."""
    shares = totals / totals[0].sum()
    for node in range(len(nodes)):
        if nodes[node, 0] < 0:
            continue
        for child in range(nodes[node, 2], nodes[node, 2] + 2):
            size = totals[child].sum() + prior
            for c in range(totals.shape[1]):
                shares[child, c] = (totals[child, c] + prior * shares[node, c]) / size
    return shares


@kernel
def find_leaves(bins: Array, nodes: Array, rows: Array) -> Array:
    leaves = np.zeros(rows.size, np.int64)
    for k in range(rows.size):
        node = 0
        while nodes[node, 0] >= 0:
            node = nodes[node, 2] + 1 - (nodes[node, 1] >> bins[nodes[node, 0], rows[k]] & 1)
        leaves[k] = node
    return leaves
