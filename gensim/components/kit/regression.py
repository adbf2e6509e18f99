"""The target regressed on all features. Weights of over `threshold` standard errors count."""

from typing import Any

import numpy as np


def execute(data: Any, threshold: float, helpers: Any) -> dict[str, Any]:
    table = (data.data - data.data.mean()).fillna(0)
    target, cells = table.pop(data.target).to_numpy(), table.to_numpy()
    inverse = np.linalg.pinv(cells.T @ cells)
    weights = inverse @ cells.T @ target
    errors = np.sqrt(abs(np.diag(inverse)) * (target - cells @ weights).var())
    return {
        "prediction": helpers.names_to_blanket(table.columns[abs(weights) > threshold * errors])
    }
