"""A vector autoregression, whose weights of over `threshold` standard errors are edges."""

from typing import Any

import numpy as np


def execute(data: Any, max_lag: int, threshold: float, helpers: Any) -> dict[str, Any]:
    table = data.data.drop(columns=[data.time] if data.time else [])
    cells, n = (table - table.mean()).fillna(0).to_numpy(), table.shape[1]
    past = np.hstack([cells[max_lag - lag : -lag] for lag in range(1, max_lag + 1)])
    inverse = np.linalg.pinv(past.T @ past)
    weights = inverse @ past.T @ cells[max_lag:]
    errors = np.sqrt(np.outer(np.diag(inverse), (cells[max_lag:] - past @ weights).var(axis=0)))
    edges = np.vstack([np.zeros((n, n)), abs(weights) > threshold * errors]).reshape(-1, n, n)
    return {"prediction": helpers.adjmatwlag_to_graph(edges, list(table.columns))}
