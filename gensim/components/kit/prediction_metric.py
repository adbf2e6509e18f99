"""Predictions against the targets, whose header says binary, multiclass or regression."""

from typing import Any

import numpy as np

from causal_gensim.scoring.metrics import tscore


def evaluate(prediction: Any, ground_truth: Any, helpers: Any) -> dict[str, Any]:
    (kind,) = ground_truth.data.columns
    truth, values = ground_truth.data[kind].to_numpy(float), prediction.data.to_numpy(float)
    fits = values.shape[1] >= truth.max() if kind == "multiclass" else values.shape[1] == 1
    if not (fits and len(values) == len(truth) and np.isfinite(values).all()):
        raise ValueError("give a finite number for each test row, or if multiclass for each class.")
    measure = tscore(kind, truth, values if kind == "multiclass" else values[:, 0])
    return {"score": measure and measure.value}
