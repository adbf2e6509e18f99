"""How a series release with hidden variables grows."""

import tempfile
import time
from pathlib import Path

import causal_gensim as cg


def hidden_series():
    """Return the CPU seconds and the blankets' lines at 200 and 2,000 variables, a tenth hidden.

    The target has the most hidden causes of those with an effect, which makes its blanket large.
    """
    results = {}
    for size in (20, 200, 2000):  # The first only loads the kernels.
        model = cg.random_lagged_model(size, n_hidden=size // 10, seed=1)
        graph = model.graph
        causing = [v for v in model.variables if set(graph[v]) - {v, *graph.pred[v], *model.hidden}]
        target = max(causing, key=lambda v: len(model.hidden & set(graph.pred[v])))
        keys = {"series.n_variables": size, "series.n_hidden": size // 10, "target": target}
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            release = cg.build("series", Path(folder, "release"), seed=1, overrides=keys)
            seconds = time.process_time() - start
            blankets = release.path.glob("private/*_blanket.csv")
            results[size] = seconds, sum(path.read_bytes().count(b"\n") for path in blankets)
    return {size: results[size] for size in (200, 2000)}
