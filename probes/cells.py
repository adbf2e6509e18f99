"""Rows of a real table, and random orders of them.

Stored seeds depend on those orders, so they come from our own streams.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from causal_gensim.generators.layout import Column, States
from causal_gensim.noise.distributions import Uniform
from causal_gensim.noise.streams import Draws, Stream
from causal_gensim.probes.structure import strata


class Cells(NamedTuple):
    """Some rows of a table: numbers, or state numbers where a column has states."""

    columns: dict[str, Column]
    states: Mapping[str, States | None]
    target: str

    @property
    def size(self) -> int:
        return len(self.columns[self.target])

    def column(self, name: str) -> Column:
        return self.columns[name]

    def take(self, rows: Column | slice) -> "Cells":
        return self._replace(columns={name: cells[rows] for name, cells in self.columns.items()})

    def strata(self, count: int) -> Column:
        return strata(
            self.columns[self.target], discrete=bool(self.states[self.target]), count=count
        )


def permutation(stream: Stream, name: str, size: int) -> Column:
    return ranked(Uniform().values(Draws(stream.key(name), 0, size)))


def uniforms(stream: Stream, name: str, size: int) -> Column:
    """Return random numbers between 0 and 1."""
    return (Draws(stream.key(name), 0, size).words() + 0.5) / 2**32


def ranked(values: Column) -> Column:
    """Return the order of the values. Position settles ties and differences in the last bits.

    Sorting keys that end in the position is quicker than argsort, and alike on every processor.
    """
    bits, low = values.view(np.int64), (1 << len(values).bit_length()) - 1
    keys = (bits ^ (bits >> 63 & (2**63 - 1))) & ~low | np.arange(len(values))
    keys.sort()
    return keys & low


def opposed_rows(cells: Cells, strength: float, stream: Stream) -> Column:
    """Return another row for each: with chance `strength`, one of another class."""
    classes, size = cells.strata(2), cells.size
    draws = Draws(stream.child("against").key(""), 0, size)
    counts, by_class = np.bincount(classes), np.argsort(classes, kind="stable")
    # In class order, count on from the end of the row's own class, and wrap round.
    of_other_class = draws.words() < strength * 2**32
    skipped = np.where(of_other_class, counts[classes], 0) % size
    places = np.cumsum(counts)[classes] + (draws.skip(1).words() * (size - skipped) >> 32)
    return np.asarray(by_class[places % size])
