"""MARTI's noise, a smooth field over a grid of features, and the filter that removes it.

Features lie on the grid in column-major order: the first `height` of them are its first column.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike

from causal_gensim.noise.curves import link_function
from causal_gensim.noise.distributions import Uniform
from causal_gensim.noise.errors import GensimError
from causal_gensim.noise.records import Floats, numbers, whole
from causal_gensim.noise.streams import Draws, Stream


@final
@dataclass(frozen=True)
class Field:
    """A sum of round Gaussian bumps of height 1 or -1, centred on cells, new in each row."""

    height: int
    width: int
    bumps: int
    bump_sd: tuple[float, float]
    """The range of a bump's standard deviation, in cells."""

    def values(self, stream: Stream, start: int, size: int) -> Floats:
        """Return an array row for each cell of the grid, and a column for each row of data."""
        field = np.zeros((self.width, self.height, size))
        for bump in range(self.bumps):
            draws = Draws(stream.key(f"bump {bump}"), start, size)
            sd = Uniform(*self.bump_sd).values(draws)
            down = _profile(draws.skip(2), self.height, sd)
            across = _profile(draws.skip(3), self.width, sd)
            across *= np.where(draws.skip(4).words() & 1, 1.0, -1.0)
            for column, factor in zip(field, across, strict=True):
                column += factor * down
        return field.reshape(-1, size)


def _profile(draws: Draws, cells: int, sd: Floats) -> Floats:
    centre = (draws.words().astype(np.int64) * cells) >> 32
    distance = (np.arange(cells)[:, np.newaxis] - centre) / sd
    profile: Floats = -0.5 * distance * distance
    link_function("exp")(profile.reshape(-1))
    return profile


def is_calibrant(cell: int, height: int, spacing: int) -> bool:
    """Say whether a cell, counted from 0, is on the staggered lattice of MARTI's calibrants.

    >>> [cell + 1 for cell in range(220) if is_calibrant(cell, 32, 10)]
    [34, 44, 54, 64, 199, 209, 219]
    """
    across, down = (place - 1 for place in divmod(cell, height))
    on_lattice = across % spacing == down % spacing and down % spacing in (0, spacing // 2)
    return on_lattice and min(across, down) >= 0


def marti_filter(
    data: ArrayLike, calibrants: Iterable[int] = (), *, height: int | None = None
) -> Floats:
    """Remove a smooth background from each row, as the organisers of MARTI did.

    Each row is laid on its grid. Cells that stand out from their neighbours by more than the row's
    standard deviation are replaced by the neighbours' median, and the result is blurred with the
    5 x 5 binomial kernel. That is the background, which is subtracted. Last, the row is shifted so
    that its calibrants average zero. Missing cells stay missing.

    Parameters
    ----------
    data
        One example to a row.
    calibrants
        Their column numbers, from 1, as in `_feat.calib`.
    height
        The grid's height; by default that of the smallest square that holds a row.
    """
    cells = np.array(numbers("data", data, None, gaps=True), ndmin=2)
    if cells.ndim != 2 or not cells.size:
        raise GensimError(f"data has the shape {np.shape(data)}; give one example to a row.")
    count = cells.shape[1]
    listed = numbers("calibrants", list(calibrants) if np.iterable(calibrants) else calibrants)
    if not np.isin(listed, range(1, count + 1)).all():
        raise GensimError(f"give calibrants as column numbers from 1 to {count:,}.")
    places = listed.astype(np.int64) - 1
    height = math.ceil(math.sqrt(count)) if height is None else height
    height = whole("height", height, 1, max(count, 4096))
    for rows in np.array_split(cells, min(len(cells), math.ceil(cells.size / 2**18))):
        grid = np.full((len(rows), -(-count // height) * height), np.nan)
        grid[:, :count] = rows
        sd = np.nanstd(np.where(np.isnan(rows).all(axis=1, keepdims=True), 0, rows), axis=1)
        background = _background(grid.reshape(len(rows), -1, height), sd)
        rows -= background.reshape(len(rows), -1)[:, :count]
    if len(places):
        known = np.maximum(1, np.count_nonzero(~np.isnan(cells[:, places]), axis=1, keepdims=True))
        cells -= np.nansum(cells[:, places], axis=1, keepdims=True) / known
    return cells


def _background(grid: Floats, sd: Floats) -> Any:
    from scipy import ndimage

    if (gaps := np.isnan(grid)).any():  # A gap takes the value of the nearest cell of its own row.
        far = (grid[0].size, 1, 1)
        grid = grid[tuple(ndimage.distance_transform_edt(gaps, far, False, True))]
    # Odd reflection carries a slope across the border, where a mirror image would bend it.
    padded = np.pad(grid, ((0, 0), (3, 3), (3, 3)), "reflect", reflect_type="odd")
    around = ndimage.median_filter(padded, (1, 3, 3))
    smooth = np.where(abs(padded - around) > sd[:, np.newaxis, np.newaxis], around, padded)
    for axis in (1, 2):
        smooth = ndimage.convolve1d(smooth, np.array([1, 4, 6, 4, 1]) / 16, axis)
    return smooth[:, 3:-3, 3:-3]
