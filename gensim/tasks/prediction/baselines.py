"""Ridge regression: what the audit measures with, and what participants can start from."""

from collections.abc import Sequence
from typing import Any, final

import numpy as np

from causal_gensim.noise.records import Floats
from causal_gensim.tasks.tabular.samples import ReleaseSample

_PENALTIES = np.logspace(-1, 5, 13)
_FEW_STATES = 32


@final
class Ridge:
    """Ridge regression on standardised columns, with the penalty of least leave-one-out error.

    A column of three or more state numbers becomes indicators, and a missing cell the mean.
    """

    def __init__(
        self, kind: str, cells: Floats, targets: Floats, chosen: Sequence[int], classes: int = 0
    ) -> None:
        self.chosen, cells = list(chosen), cells[:, chosen]
        tops = np.fmax.reduce(cells, axis=0, initial=0)
        coded = (np.nan_to_num(cells) == abs(np.rint(np.nan_to_num(cells)))).all(axis=0)
        coded &= (tops > 1) & (tops < _FEW_STATES)
        self._levels = [(k, np.arange(1, tops[k])) for k in np.flatnonzero(coded)]
        x = self._expanded(cells)
        self._mean = np.nansum(x, axis=0) / np.isfinite(x).sum(axis=0).clip(1)
        x = np.nan_to_num(x - self._mean)
        sd = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
        y = targets
        if kind == "multiclass":
            y = (targets[:, np.newaxis] == np.arange(1, classes + 1)).astype(float)
        self._bias, self._weights = y.mean(axis=0), np.zeros((x.shape[1], *y.shape[1:]))
        if x.shape[1] and len(x) > 1:
            from sklearn.linear_model import RidgeCV

            mode = "eigen" if len(x) < x.shape[1] else "svd"
            fitted = RidgeCV(_PENALTIES, gcv_mode=mode).fit(x / sd, y)
            self._weights = (fitted.coef_ / sd).T

    def _expanded(self, cells: Floats) -> Any:
        return np.hstack([cells, *(cells[:, [k]] == levels for k, levels in self._levels)])

    def predict(self, cells: Floats) -> Any:
        parts = np.array_split(cells, cells.size // 2**20 + 1)
        centred = (
            np.nan_to_num(self._expanded(p[:, self.chosen]) - self._mean, copy=False) for p in parts
        )
        return np.concatenate([part @ self._weights for part in centred]) + self._bias


def ridge(sample: ReleaseSample, cells: Floats, chosen: Sequence[int]) -> Ridge:
    classes = sample.release.manifest.n_classes
    return Ridge(sample.release.manifest.kind, cells, sample.train.targets, chosen, classes)
