"""Turning the sampler's arrays into DataFrames."""

from collections.abc import Sequence, Set
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from causal_gensim.generators.layout import Batch, Column, States

MAX_COLUMNS = 50_000
"""The most columns of a table that is fitted."""


def to_frame(batch: Batch, names: Sequence[str], counts: Set[str], start: int) -> pd.DataFrame:
    """Return the named columns, indexed by row number. The frame takes over the batch's memory."""
    index = pd.RangeIndex(start, start + batch.size)
    layout = batch.layout
    if list(names) == layout.continuous and not counts:
        block = batch.values[:, batch.low : batch.high]
        return pd.DataFrame(block.T, index=index, columns=list(names), copy=False)
    columns = {name: labelled(batch.column(name), layout.states[name]) for name in names}
    for name in counts & columns.keys():
        if (abs(columns[name]) < 2**63).all():
            columns[name] = columns[name].astype(np.int64)
    return pd.DataFrame(columns, index=index, copy=False)


def labelled(column: Column, states: States | None) -> Any:
    """Return text states as a Categorical, and other states as numbers or bools."""
    if states is None:
        return column
    if isinstance(states[0], bool):
        truths = np.array([state is True for state in states])[column]
        if None in states:
            return pd.arrays.BooleanArray(truths, column == len(states) - 1)
        return truths
    dtype, lookup = _decoding(states)
    cells = column if lookup is None else lookup[column]
    return cells if dtype is None else pd.Categorical.from_codes(cells, dtype=dtype, validate=False)


@lru_cache(maxsize=4096)  # Building a dtype costs more than sampling its column.
def _decoding(states: States) -> tuple[Any, Column | None]:
    known = [state for state in states if state is not None]
    if not any(isinstance(state, str) for state in known):
        return None, np.array(states, np.float64 if None in states else np.int64)
    if None not in states:
        return pd.CategoricalDtype(known), None
    codes = np.append(np.arange(len(known), dtype=np.int16), np.int16(-1))
    return pd.CategoricalDtype(known), codes
