"""A baseline that takes correlation for causation, and guesses each direction."""

from typing import Any

import numpy as np


def execute(data: Any, threshold: float, helpers: Any) -> dict[str, Any]:
    matrix = np.triu(data.data.corr().abs().to_numpy() > threshold, 1)
    return {"prediction": helpers.adjmat_to_graph(matrix.astype(int), list(data.data.columns))}
