"""Drawing states from a conditional probability table."""

import numpy as np

from causal_gensim.noise._jit import BLOCK, Array, kernel, wide_vectors


@kernel
def build_guide(thresholds: Array, bits: int) -> Array:
    """Tabulate the state by table row and a word's top bits, or ~state if they leave doubt."""
    guide = np.empty(thresholds.shape[0] << bits, np.int16)
    width = 1 << (32 - bits)
    for row in range(thresholds.shape[0]):
        state = 0
        for cell in range(1 << bits):
            while thresholds[row, state] <= cell * width:
                state += 1
            sure = thresholds[row, state] >= (cell + 1) * width
            guide[(row << bits) + cell] = state if sure else ~state
    return guide


@kernel
def draw_states(
    codes: Array,
    low: int,
    slots: Array,
    strides: Array,
    thresholds: Array,
    guide: Array,
    bits: int,
    words: Array,
    out: Array,
) -> None:
    """Give each row the first state whose threshold exceeds its word."""
    wide_vectors()
    cells = np.empty(BLOCK, np.uint32)
    for first in range(0, out.size, BLOCK):
        size = min(BLOCK, out.size - first)
        word, result = words[first : first + size], out[first : first + size]
        for i in range(size):
            cells[i] = (word[i] >> 16) >> np.uint32((16 - bits) & 31)
        for k in range(slots.size):
            parent = codes[slots[k]][low + first : low + first + size]
            stride = np.uint32(strides[k] << bits)
            for i in range(size):
                cells[i] += stride * np.uint32(parent[i])
        for i in range(size):
            state = np.int64(guide[cells[i]])
            if state < 0:
                state = ~state
                while thresholds[cells[i] >> bits, state] <= word[i]:
                    state += 1
            result[i] = state


@kernel
def count_thresholds(
    codes: Array,
    low: int,
    slots: Array,
    strides: Array,
    thresholds: Array,
    words: Array,
    out: Array,
) -> None:
    """Do as `draw_states` does, by a vector comparison for each threshold of a small table."""
    wide_vectors()
    rows = np.empty(BLOCK, np.uint8)
    for first in range(0, out.size, BLOCK):
        size = min(BLOCK, out.size - first)
        word, result = words[first : first + size], out[first : first + size]
        for i in range(size):
            rows[i], result[i] = 0, 0
        for k in range(slots.size):
            parent, stride = codes[slots[k]][low + first : low + first + size], np.uint8(strides[k])
            for i in range(size):
                rows[i] += stride * np.uint8(parent[i])
        for number in range(thresholds.shape[0]):
            for threshold in thresholds[number]:
                if threshold >= 2**32:
                    continue
                row, bound = np.uint8(number), np.uint32(threshold)
                for i in range(size):  # Branch-free, for speed.
                    result[i] += (rows[i] == row) & (word[i] >= bound)


@kernel
def follow_states(states: Array, moves: Array, nodes: Array) -> None:
    for i in range(nodes.size):
        nodes[i] = moves[nodes[i], np.uint16(states[i])]


@kernel
def follow_values(values: Array, cuts: Array, moves: Array, nodes: Array) -> None:
    """Move each row by the number of cuts that its value is not below; NaN is below none."""
    wide_vectors()
    cells = np.empty(BLOCK, np.uint64)
    for first in range(0, nodes.size, BLOCK):
        value, node = values[first : first + BLOCK], nodes[first : first + BLOCK]
        for i in range(node.size):
            cells[i] = 0
        for cut in cuts:
            for i in range(node.size):
                cells[i] += np.uint64(not value[i] < cut)  # Branch-free, for speed.
        for i in range(node.size):
            node[i] = moves[node[i], cells[i]]


@kernel
def spread(intervals: Array, words: Array, edges: Array, out: Array) -> None:
    """Put each row uniformly within its interval."""
    for i in range(out.size):
        k = np.uint16(intervals[i])
        out[i] = edges[k] + (edges[k + np.uint16(1)] - edges[k]) * ((words[i] + 0.5) * 2.0**-32)
