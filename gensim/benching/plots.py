"""The picture of a benchmark: a panel for each metric and for time, with a dot for each run."""

from typing import Any

import numpy as np

from causal_gensim.reports.figures import BLUE, INK, panels, titled
from causal_gensim.reports.pages import picture


def plot(table: Any) -> bytes:
    models = list(table["model"].unique())
    columns = {
        name: own.set_index("model")["score"] for name, own in table.groupby("metric", sort=False)
    }
    columns["seconds"] = table.drop_duplicates(["dataset", "model"]).set_index("model")["seconds"]
    figure, grid = panels(len(columns), 10, 1 + 0.45 * min(len(models), 40), 3)
    for k, (axes, (name, values)) in enumerate(zip(grid, columns.items(), strict=True)):
        for place, model in enumerate(models):
            if len(own := values.loc[[model]].dropna()):
                spread = 0.4 * ((np.arange(len(own)) * 0.618 + 0.5) % 1 - 0.5)
                axes.plot(own, spread - place, "o", color=BLUE, alpha=0.5, ms=4)
                axes.plot(own.mean(), -place, "|", color=INK, ms=20, mew=2)
        labels = [model[:40] if k % 3 == 0 else "" for model in models]
        axes.set_yticks(-np.arange(len(models)), labels, parse_math=False)
        axes.set_ylim(0.5 - len(models), 0.5)
        titled(axes, name)
    return picture("", figure).png
