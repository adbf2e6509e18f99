"""The PC algorithm, from pgmpy. An edge that it leaves undirected goes both ways."""

from typing import Any

import pandas as pd
from pgmpy.causal_discovery import PC


def execute(data: Any, alpha: float, max_conditions: int, helpers: Any) -> dict[str, Any]:
    table = data.data.dropna()
    test = "chi_square" if (table.nunique() <= 10).all() else "pearsonr"
    search = PC(
        ci_test=test,
        significance_level=alpha,
        max_cond_vars=max_conditions,
        n_jobs=1,
        show_progress=False,
    )
    matrix = pd.DataFrame(0, index=table.columns, columns=table.columns)
    for cause, effect in search.fit(table).causal_graph_.edges:
        matrix.loc[cause, effect] = 1
    return {"prediction": helpers.adjmat_to_graph(matrix.to_numpy(), list(table.columns))}
