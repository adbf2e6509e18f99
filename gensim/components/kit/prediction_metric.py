"""Predictions against the targets, whose header says binary, multiclass or regression."""

from typing import Any

import numpy as np

from causal_gensim.tasks.prediction.tscores import has_right_columns, tscore


def evaluate(prediction: Any, ground_truth: Any, helpers: Any) -> dict[str, Any]:
    (kind,) = ground_truth.data.columns
    truth, values = ground_truth.data[kind].to_numpy(float), prediction.data.to_numpy(float)
    if not (
        has_right_columns(kind, truth, values)
        and len(values) == len(truth)
        and np.isfinite(values).all()
    ):
        raise ValueError("give a finite number for each test row, or if multiclass for each class.")
    measure = tscore(kind, truth, values)
    return {"score": measure.value if measure else None}
