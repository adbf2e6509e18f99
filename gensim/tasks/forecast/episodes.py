"""Test episodes: some natural steps, and then some in which a few variables are held."""

import math
from collections.abc import Sequence
from typing import final

import numpy as np

from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.generators.lagged.runs import Run, simulate
from causal_gensim.generators.layout import Batch
from causal_gensim.noise.distributions import Uniform
from causal_gensim.noise.errors import RecipeError
from causal_gensim.noise.measurement import moments
from causal_gensim.noise.records import Floats
from causal_gensim.noise.streams import PILOT, Draws, Stream
from causal_gensim.tasks.forecast.recipe import EpisodesRecipe

MAX_CELLS, MAX_SIMULATED = 20_000_000, 4_000_000_000
_PILOT_STEPS, _LEAST_GAP = 8192, 256


@final
class Episodes:
    """`names` are the observed variables, in the order of the columns."""

    def __init__(
        self, model: LaggedModel, names: Sequence[str], wanted: EpisodesRecipe, stream: Stream
    ) -> None:
        self._model, self._wanted, self._stream = model, wanted, stream
        self._names, everything = names, list(model.mechanisms)
        self._slots = [everything.index(name) for name in names]
        # Cut from one run, so far apart that each has forgotten the one before.
        stride = max(model.burn_in, _LEAST_GAP) + wanted.history
        _check_sizes(model, wanted, stride)
        run = Run(model, stream.child("histories"))
        self._layout = run.layout
        pieces = (run.rows(k * stride, wanted.history) for k in range(wanted.episodes))
        self._histories = np.stack([piece.matrix(everything) for piece in pieces], axis=1)
        pilot = Run(model, PILOT).rows(0, _PILOT_STEPS)
        means, sds = np.array([moments(pilot.column(name)) for name in names]).T
        self.scales: Floats = np.where(sds > 1e-9 * abs(means), sds, 1.0)
        self.clamps: Floats = means + self.scales * self._standard_clamps()
        """By episode and column. NaN where the column is free."""

    def _standard_clamps(self) -> Floats:
        def drawn(purpose: str, law: Uniform) -> Floats:
            own, count = self._stream.child(purpose), self._wanted.episodes
            return np.stack([law.values(Draws(own.key(n), 0, count)) for n in self._names], axis=1)

        width, end = len(self._names), math.sqrt(3) * self._wanted.clamp_sd
        held = min(max(1, round(self._wanted.clamp_share * width)), width - 1)
        ranks = drawn("choices", Uniform()).argsort(axis=1, kind="stable").argsort(axis=1)
        return np.where(ranks < held, drawn("values", Uniform(-end, end)), np.nan)

    def history_rows(self, start: int, size: int) -> Batch:
        """Return some rows of all histories, laid end to end."""
        values = self._histories.reshape(len(self._histories), -1)
        codes = np.empty((0, values.shape[1]), self._layout.code_type)
        return Batch(self._layout, codes, values, start, start + size)

    def futures(self) -> Floats:
        """Return what happens, by episode, step and column."""
        return self._mean_futures("futures", 1)

    def expected_futures(self, runs: int) -> Floats:
        """Return the mean of other futures, which knows hidden variables and true histories."""
        return self._mean_futures("other futures", runs)

    def _mean_futures(self, purpose: str, runs: int) -> Floats:
        horizon, found = self._wanted.horizon, []
        for k, row in enumerate(self.clamps):
            held = {
                n: value for n, value in zip(self._names, row, strict=True) if not np.isnan(value)
            }
            changed, own = self._model.do(held, start=0), self._stream.child(purpose, str(k))
            values = simulate(changed, self._histories[:, k], 0, horizon, own, runs)
            found.append(values[self._slots, :, -horizon:].mean(axis=1).T)
        return np.array(found)


def _check_sizes(model: LaggedModel, wanted: EpisodesRecipe, stride: int) -> None:
    if len(model.variables) < 2:
        raise RecipeError("it takes two observed variables: one to clamp, and one to forecast.")
    if wanted.history < model.max_lag:
        raise RecipeError(f"history must reach the longest lag. Raise it to {model.max_lag}.")
    cells = wanted.episodes * len(model.mechanisms)
    if cells * (wanted.history + wanted.horizon) > MAX_CELLS:
        raise RecipeError(f"that is over {MAX_CELLS:,} cells. Lower episodes, history or horizon.")
    if cells * stride > MAX_SIMULATED:
        raise RecipeError(
            f"the model takes {model.burn_in:,} steps to forget an episode, which is too slow for "
            "so many. Lower episodes."
        )
