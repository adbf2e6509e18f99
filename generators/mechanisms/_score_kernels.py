"""Weighted sums of parents, and what continuous and discrete variables make of them.

`terms` holds the continuous parents' slots, weights and curves, and the discrete parents' slots,
offsets and effects, as `terms.bind_terms` lays them out.
Weights and effects have a row for each unit.
"""

from typing import Any

import numpy as np

from causal_gensim.noise._elementary import bounded_exp, clip, tanh_end, tanh_start
from causal_gensim.noise._jit import BLOCK, Array, inline, kernel, wide_vectors


@inline
def _add_terms(codes: Array, values: Array, low: int, terms: Any, unit: int, total: Array) -> None:
    slots, weights, ends, pieces, code_slots, offsets, effects = terms
    paired = 0 if ends[-1] else slots.size // 2 * 2
    for k in range(0, paired, 2):  # Two parents at once come faster from memory.
        a = values[slots[k]][low : low + total.size]
        b = values[slots[k + 1]][low : low + total.size]
        weight_a, weight_b = weights[unit, k], weights[unit, k + 1]
        for i in range(total.size):
            total[i] = (total[i] + weight_a * a[i]) + weight_b * b[i]
    for k in range(paired, slots.size):
        parent, weight = values[slots[k]][low : low + total.size], weights[unit, k]
        if ends[k] == ends[k + 1]:
            for i in range(total.size):
                total[i] += weight * parent[i]
            continue
        # A curve is its first height plus one ramp for each piece, which needs no search.
        height = weight * pieces[ends[k], 0]
        for i in range(total.size):
            total[i] += height if parent[i] == parent[i] else 0.0
        for piece in range(ends[k] + 1, ends[k + 1]):
            start, width, slope = pieces[piece, 0], pieces[piece, 1], weight * pieces[piece, 2]
            for i in range(total.size):
                run = parent[i] - start if parent[i] > start else 0.0
                total[i] += slope * (run if run < width else width)
    for k in range(code_slots.size):
        state, effect = codes[code_slots[k]][low : low + total.size], effects[unit][offsets[k] :]
        for i in range(total.size):
            total[i] += effect[np.uint16(state[i])]


@kernel
def add_linear(codes: Array, values: Array, low: int, terms: Any, bias: float, out: Array) -> None:
    wide_vectors()
    for first in range(0, out.size, BLOCK):
        total = out[first : first + BLOCK]
        for i in range(total.size if bias else 0):
            total[i] += bias
        _add_terms(codes, values, low + first, terms, 0, total)


@kernel
def add_units(
    codes: Array, values: Array, low: int, terms: Any, biases: Array, outputs: Array, out: Array
) -> None:
    """Add a layer of tanh units."""
    wide_vectors()
    scratch = np.empty(BLOCK)
    for first in range(0, out.size, BLOCK):
        total = out[first : first + BLOCK]
        inner = scratch[: total.size]
        for unit in range(biases.size):
            bias, output = biases[unit], outputs[unit]
            for i in range(inner.size):
                inner[i] = bias
            _add_terms(codes, values, low + first, terms, unit, inner)
            # tanh, in three short loops whose rounds the processor can overlap.
            for i in range(inner.size):
                inner[i] = tanh_start(inner[i])
            for i in range(inner.size):
                inner[i] = bounded_exp(inner[i])
            for i in range(inner.size):
                total[i] += output * tanh_end(inner[i])


@kernel
def draw_softmax(
    codes: Array, values: Array, low: int, terms: Any, biases: Array, words: Array, out: Array
) -> bool:
    """Draw each row's state with odds exp(score). Return False if a score was not finite."""
    wide_vectors()
    odds, scratch = np.empty((biases.size, BLOCK)), np.empty(BLOCK)
    bad = False
    for first in range(0, out.size, BLOCK):
        state, word = out[first : first + BLOCK], words[first : first + BLOCK]
        size = state.size
        level = scratch[:size]
        for i in range(size):
            level[i], state[i] = -np.inf, 0
        for k in range(biases.size):
            score, bias = odds[k][:size], biases[k]
            for i in range(size):
                score[i] = bias
            _add_terms(codes, values, low + first, terms, k, score)
            for i in range(size):
                level[i] = score[i] if score[i] > level[i] else level[i]
                bad |= not abs(score[i]) < np.inf  # Branch-free, for speed.
        for k in range(biases.size):
            score = odds[k][:size]
            for i in range(size):
                score[i] = bounded_exp(clip(score[i] - level[i], -700.0, 0.0))
            if k:
                before = odds[k - 1][:size]
                for i in range(size):
                    score[i] += before[i]
        total = odds[biases.size - 1][:size]
        for i in range(size):
            level[i] = total[i] * ((word[i] + 0.5) * 2.0**-32)
        for k in range(biases.size - 1):
            bound = odds[k][:size]
            for i in range(size):
                state[i] += level[i] >= bound[i]  # Branch-free, for speed.
    return not bad
