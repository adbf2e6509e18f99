"""The sampler: a loop over variables in causal order, on batches of rows shared among threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar, final

from causal_gensim.generators.layout import Batch, Layout
from causal_gensim.generators.mechanisms.base import Step
from causal_gensim.noise.records import whole
from causal_gensim.noise.streams import Draws, Stream

T = TypeVar("T")
U = TypeVar("U")

PASS_ROWS = 65_536
"""Rows of one variable made at once: enough to hide Python's cost, and within the L2 cache."""

_BATCH_BYTES = 2**25


@final
class Sampler:
    """Makes any rows of one stream. It keeps no state, so threads can share it."""

    def __init__(
        self, layout: Layout, steps: Mapping[str, Step], order: Sequence[str], stream: Stream
    ) -> None:
        self.layout = layout
        self._steps = [(name, steps[name], stream.key(name)) for name in order]

    def rows(self, start: int, size: int, *, workers: int = 1) -> Batch:
        """Return `size` rows from row `start` on."""
        batch = self.layout.allocate(size)
        passes = -(-size // (PASS_ROWS * workers)) * workers
        share = max(4096, -(-size // (1024 * max(passes, 1))) * 1024)

        def fill(span: tuple[int, int]) -> None:
            self.fill(batch.part(span[0], span[0] + span[1]), start + span[0])

        deque(in_order(fill, spans(size, share), workers if size > share else 1), maxlen=0)
        return batch

    def fill(self, batch: Batch, start: int) -> None:
        size = batch.size
        for name, step, key in self._steps:
            step(batch, Draws(key, start, size), batch.column(name))


def batch_rows(row_bytes: int) -> int:
    """Return how many rows to hold at once when streaming."""
    return min(PASS_ROWS, max(1, _BATCH_BYTES // (1024 * max(row_bytes, 1))) * 1024)


def spans(rows: int, size: int) -> Iterator[tuple[int, int]]:
    """Cut `rows` rows into (start, size) pieces."""
    return ((start, min(size, rows - start)) for start in range(0, rows, size))


def thread_count(workers: int | None) -> int:
    """Return `workers`, or for None the number of cores that this process may use."""
    if workers is not None:
        return whole("workers", workers, 1, 1024)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(work: Callable[[T], U], jobs: Iterable[T], workers: int) -> Iterator[U]:
    """Map `work` over `jobs` in threads. Unlike `Executor.map`, it runs only a little ahead."""
    if workers == 1:
        yield from map(work, jobs)
        return
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[U]] = deque()
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
