"""Formatting whole numbers as text."""

import numpy as np

from causal_gensim.noise._jit import Array, kernel

_TILE = 16
LARGEST = 10**15


@kernel
def format_whole(cells: Array, small: Array, separator: int, trailing: bool, out: Array) -> int:
    """Write a line for each row of column-major `cells`, and return the number of bytes.

    `small[n]` packs the digits of n < 1000 and the separator, with their count above bit 32. A
    missing cell is NaN between spaces and empty between other separators.
    """
    width, rows = cells.shape
    tile = np.empty((_TILE, width), np.int64)
    end = np.uint64(0)
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for first in range(0, rows, _TILE):
        size = min(_TILE, rows - first)
        for j in range(width):
            column = cells[j][first : first + size]
            for i in range(size):
                tile[i, j] = column[i] if column[i] == column[i] else LARGEST
        for i in range(size):
            for value in tile[i]:
                if 0 <= value < 1000:
                    text = small[value]
                    out[end], out[end + one] = text, text >> 8
                    out[end + two], out[end + three] = text >> 16, text >> 24
                    end += np.uint64(text >> 32)
                    continue
                if value != LARGEST:
                    out[end] = 45  # A minus sign, kept only by a negative value: branch-free.
                    end += np.uint64(value < 0)
                    rest, bound = np.uint64(abs(value)), np.uint64(10)
                    end += one
                    while bound <= rest:
                        bound *= np.uint64(10)
                        end += one
                    place = end
                    while rest:
                        place -= one
                        out[place] = np.uint64(48) + rest % np.uint64(10)
                        rest //= np.uint64(10)
                elif separator == 32:
                    out[end], out[end + one], out[end + two] = 78, 97, 78
                    end += three
                elif width == 1:  # An empty line would be no row at all.
                    out[end], out[end + one] = 34, 34
                    end += two
                out[end] = separator
                end += one
            if trailing:
                end += one
            out[end - one] = 10
    return int(end)
