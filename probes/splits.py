"""Dividing a real table's rows among a training set and test sets."""

from collections.abc import Sequence

import numpy as np

from causal_gensim.generators.layout import Column
from causal_gensim.noise.errors import GensimError
from causal_gensim.noise.streams import Stream
from causal_gensim.probes.cells import Cells, permutation

MIN_ROWS = 10


def fitted_sizes(available: int, wanted: Sequence[int | None], ideal: Sequence[int]) -> list[int]:
    """Return the `wanted` sizes, and for each None its `ideal`, shrunk in proportion to fit."""
    fixed = sum(size or 0 for size in wanted)
    loose = sum(best for size, best in zip(wanted, ideal, strict=True) if size is None)
    spare = min(available - fixed, loose)
    sizes = [size or best * spare // loose for size, best in zip(wanted, ideal, strict=True)]
    starved = any(
        given is None and size < MIN_ROWS for given, size in zip(wanted, sizes, strict=True)
    )
    if fixed > available or starved:
        need = fixed + MIN_ROWS * list(wanted).count(None)
        raise GensimError(
            f"the table has {available:,} rows, too few for {len(sizes)} separate sets that need "
            f"{need:,} or more. Lower train_rows and test_rows, leave them empty to fit the table, "
            "or set probes.share_rows."
        )
    return sizes


def stratified(cells: Cells, sizes: Sequence[int], stream: Stream) -> list[Column]:
    """Return disjoint, shuffled sets of rows, each with the table's share of every class."""
    shuffled = permutation(stream, "rows", cells.size)
    classes = cells.strata(10)[shuffled]
    by_class, counts = np.argsort(classes, kind="stable"), np.bincount(classes)
    # Spread each class evenly over one line, so that any stretch of it is a stratified sample.
    ranks = np.arange(cells.size) - np.repeat(np.cumsum(counts) - counts, counts)
    line = shuffled[by_class[np.argsort((ranks + 0.5) / np.repeat(counts, counts), kind="stable")]]
    parts = np.split(line, np.cumsum(sizes))[:-1]
    return [part[permutation(stream, str(k), len(part))] for k, part in enumerate(parts)]
