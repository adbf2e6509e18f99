"""Drawing a member of each row's group."""

import numpy as np

from causal_gensim.noise._jit import Array, kernel


@kernel
def draw_members(
    groups: Array, spans: Array, totals: Array, members: Array, words: Array, out: Array
) -> None:
    """`spans` has each group's ends in `members`, and `totals` the weight before each member."""
    for i in range(out.size):
        first, end = spans[groups[i], 0], spans[groups[i], 1]
        point = totals[first] + np.int64(words[i] * 2.0**-32 * (totals[end] - totals[first]))
        size = end - first
        while size > 1:
            half = size >> 1
            first = first + half if totals[first + half] <= point else first
            size -= half
        out[i] = members[first]
