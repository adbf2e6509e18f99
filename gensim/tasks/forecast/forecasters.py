"""Linear forecasters of centred series, with and without causal reasoning.

Histories and forecasts are by episode, step and column. Clamps are by episode and column, with NaN
where a column is free.
"""

from collections.abc import Sequence
from typing import final

import numpy as np

from causal_gensim.generators.fitting.knowledge import Knowledge
from causal_gensim.generators.fitting.structure import Search
from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.noise.records import Floats

_MOST_PARENTS = 10

Parents = Sequence[Sequence[int]]
"""For each column, the places of its causes in a row of `with_lags`."""


def with_lags(series: Floats, lags: int) -> Floats:
    """Return each step beside the `lags` before it. Column k at a lag is at `lag * width + k`."""
    padded = np.vstack([np.zeros((lags, series.shape[1])), series])
    return np.hstack([padded[lags - lag : len(padded) - lag] for lag in range(lags + 1)])


def learned_parents(rows: Floats, width: int, *, within_steps: bool) -> Parents:
    """Search for a sparse graph by BIC. Lagged causes also show which way a step's edges point."""
    names = [str(k) for k in range(rows.shape[1])]
    now, past = frozenset(names[:width]), frozenset(names[width:])
    knowledge = Knowledge(
        tiers=dict.fromkeys(past, 0) | dict.fromkeys(now, 1),
        no_causes=past,
        no_effects=frozenset() if within_steps else now,
    )
    variables = [Variable(name, column, None) for name, column in zip(names, rows.T, strict=True)]
    search = Search(variables, target=None, max_parents=_MOST_PARENTS, knowledge=knowledge)
    return search.parents[:width]


@final
class Autoregression:
    """Each column as a least-squares function of its parents, which may be in its own step."""

    def __init__(self, rows: Floats, parents: Parents) -> None:
        width = len(parents)
        weights = np.zeros((rows.shape[1], width))
        for k, own in enumerate(map(list, parents)):
            x = rows[:, own]
            weights[own, k] = np.linalg.solve(x.T @ x + np.eye(len(own)), x.T @ rows[:, k])
        self._now, self._past = weights[:width], weights[width:]
        self._sds = (rows[:, :width] - rows @ weights).std(axis=0).clip(1e-6)

    def ignoring(self, histories: Floats, horizon: int) -> Floats:
        """Forecast as if nothing were held."""
        return self._run(histories, horizon, np.full(len(self._now), np.nan))

    def intervening(self, histories: Floats, horizon: int, clamps: Floats) -> Floats:
        """Cut each held column from its causes, and follow its effects."""
        pairs = zip(histories, clamps, strict=True)
        return np.concatenate([self._run(one[np.newaxis], horizon, held) for one, held in pairs])

    def observing(self, histories: Floats, horizon: int, clamps: Floats) -> Floats:
        """Condition on the held values as if they had come about naturally."""
        width = len(self._now)
        shocks = self._sds[:, np.newaxis] * np.linalg.inv(np.eye(width) - self._now)
        after_shocks = np.zeros((width, histories.shape[1], width))
        after_shocks[:, -1] = shocks
        later = self.ignoring(after_shocks, horizon).reshape(width, -1)
        responses = np.hstack([shocks, later])
        loadings = np.zeros((horizon, width, horizon * width))
        for step in range(horizon):
            loadings[step, :, step * width :] = responses[:, : (horizon - step) * width]
        covariance = np.tensordot(loadings, loadings, ([0, 1], [0, 1]))
        means = self.ignoring(histories, horizon).reshape(len(histories), -1)
        for mean, held in zip(means, np.tile(clamps, horizon), strict=True):
            seen = ~np.isnan(held)
            surprise = np.linalg.solve(covariance[np.ix_(seen, seen)], (held - mean)[seen])
            mean += covariance[:, seen] @ surprise
        return means.reshape(len(histories), horizon, width)

    def _run(self, histories: Floats, horizon: int, held: Floats) -> Floats:
        free, lags = np.isnan(held), len(self._past) // len(held)
        spread = np.linalg.inv(np.eye(len(held)) - np.where(free, self._now, 0))
        steps = list(histories.transpose(1, 0, 2))
        for _ in range(horizon):
            recent = np.hstack(steps[: -lags - 1 : -1])
            steps.append(np.where(free, recent @ self._past, held) @ spread)
        return np.stack(steps[-horizon:], axis=1)
