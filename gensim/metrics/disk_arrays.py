"""Numbers that stay in memory while they are few, and go to a temporary file when they are many."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, final

import numpy as np

MEMORY_BYTES = 2**23
RUN_ROWS = 2**19
"""How many values are sorted at once."""


@final
class DiskArray:
    """A flat sequence of floats, to append to and to read any part of."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.size = 0

    def append(self, values: Any) -> int:
        """Return where the values start."""
        start = self.size
        self._file.seek(8 * start)
        self.size += self._file.write(np.asarray(values, np.float64).tobytes()) // 8
        return start

    def read(self, start: int, size: int) -> Any:
        self._file.seek(8 * start)
        return np.frombuffer(self._file.read(8 * size))


class Tally(NamedTuple):
    """Distinct values in rising order, and how often each occurs."""

    values: Any
    counts: Any


def _tally(values: Any) -> Tally:
    values = np.sort(values)
    edges = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=edges[1:-1])
    places = np.flatnonzero(edges)
    return Tally(values[places[:-1]], places[1:] - places[:-1])


def tallies(batches: Iterable[tuple[Any, Any]]) -> tuple[int, int, Iterable[list[Tally]]]:
    """Sort values that each have a flag, in bounded memory.

    Returns the numbers of flagged and of other values, and their two tallies for one range of
    values after another. No value is in two ranges.
    """
    disk, sizes, runs = None, [0, 0], list[tuple[int, int]]()
    parts: list[list[Any]] = [[], []]

    def run() -> list[Tally]:
        made = [_tally(np.concatenate([np.empty(0), *own])) for own in parts]
        parts[:] = [], []
        return made

    def store(disk: DiskArray) -> None:
        runs.extend((disk.append(np.stack(own, 1)), disk.size) for own in run())

    for flags, values in batches:
        if sum(len(part) for own in parts for part in own) >= RUN_ROWS:
            store(disk := disk or DiskArray())
        for k, part in enumerate((values.compress(flags), values.compress(~flags))):
            parts[k].append(part)
            sizes[k] += len(part)
    if disk is None:
        return sizes[0], sizes[1], [run()]
    store(disk)
    return sizes[0], sizes[1], _merged(disk, runs)


def _merged(disk: DiskArray, runs: list[tuple[int, int]]) -> Iterator[list[Tally]]:
    """Runs of flagged values and of the others take turns. Each is values with their counts."""
    size, places = 2 * max(2, RUN_ROWS // len(runs)), [start for start, _ in runs]

    def head(k: int) -> Any:
        return disk.read(places[k], min(size, runs[k][1] - places[k])).reshape(-1, 2)

    heads = list(map(head, range(len(runs))))
    while lasts := [own[-1, 0] for own in heads if len(own)]:
        bound, taken = min(lasts), []
        for k, own in enumerate(heads):
            taken.append(own[: np.searchsorted(own[:, 0], bound, "right")])
            places[k] += taken[k].size
            if taken[k].size:
                heads[k] = head(k)
        sides = []
        for values, counts in (np.concatenate(taken[side::2]).T for side in (0, 1)):
            distinct, which = np.unique(values, return_inverse=True)
            sides.append(Tally(distinct, np.bincount(which, counts).astype(np.int64)))
        yield sides
