"""Ridge regression on all features, blind to the manipulations."""

from typing import Any

import numpy as np


def execute(
    train: Any, test: Any, manipulated: Any, penalty: float, helpers: Any
) -> dict[str, Any]:
    kept = list(test.data)
    mean, sd = train.data[kept].mean(), train.data[kept].std().replace(0, 1)
    seen, unseen = (((part.data[kept] - mean) / sd).fillna(0).to_numpy() for part in (train, test))
    target = train.data[train.target].to_numpy()
    if target.dtype.kind == "i" and target.min() >= 1 and target.max() <= 100:  # Classes, from 1.
        target = np.eye(target.max())[target - 1]
    weights = np.linalg.solve(seen.T @ seen + penalty * np.eye(len(kept)), seen.T @ target)
    return {"prediction": helpers.values_to_prediction(unseen @ weights + target.mean(axis=0))}
