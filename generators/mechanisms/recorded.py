"""Continuous variables as real tables hold them: rounded, and sometimes missing."""

from dataclasses import KW_ONLY
from typing import final

import numpy as np

from causal_gensim.generators.layout import Batch, Column, Layout
from causal_gensim.generators.mechanisms.base import Mechanism, Step, continuous_part
from causal_gensim.noise.errors import ModelError
from causal_gensim.noise.lazy import kernels
from causal_gensim.noise.records import record, whole
from causal_gensim.noise.streams import Draws

_MISSING_DRAWS = 16


@final
@record("recorded")
class Recorded(Mechanism):
    """`mechanism` rounded to `decimals` places, and NaN where `missing` is in its second state.

    Here a gap is a value of the variable, which its children see, and not a fault of measurement.
    """

    mechanism: Mechanism
    _: KW_ONLY
    decimals: int | None = None
    missing: Mechanism | None = None

    def __post_init__(self) -> None:
        self._set(mechanism=continuous_part("mechanism", self.mechanism))
        if self.decimals is not None:
            self._set(decimals=whole("decimals", self.decimals, 0, 15))
        if self.missing is not None:
            self._set(missing=Mechanism.read(self.missing))
            if len(self.missing.states or ()) != 2:
                raise ModelError("missing must be a mechanism with two states.")

    @property
    def parents(self) -> tuple[str, ...]:
        extra = self.missing.parents if self.missing else ()
        return tuple(dict.fromkeys((*self.mechanism.parents, *extra)))

    @property
    def states(self) -> None:
        return None

    @property
    def whole(self) -> bool:
        return self.decimals == 0

    @property
    def gaps(self) -> bool:
        return self.missing is not None or self.mechanism.gaps

    def bind(self, layout: Layout) -> Step:
        start = self.mechanism.bind(layout)
        decide = self.missing.bind(layout) if self.missing else None

        def step(batch: Batch, draws: Draws, out: Column) -> None:
            start(batch, draws, out)
            if self.decimals is not None:
                kernels("noise._shape_kernels").round_to(out, float(10**self.decimals))
            if decide:
                absent = np.empty(batch.size, np.int8)
                decide(batch, draws.skip(_MISSING_DRAWS), absent)
                out[absent.view(np.bool_)] = np.nan

        return step
