"""The pictures of an audit."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from causal_gensim.reports.figures import BLUE, GREY, ORANGE, panels, titled
from causal_gensim.reports.pages import Picture, picture
from causal_gensim.tasks.tabular.diagrams import diagram
from causal_gensim.tasks.tabular.neighbourhoods import neighbourhoods_of
from causal_gensim.tasks.tabular.samples import (
    ENTRANTS,
    BaselineScores,
    ReleaseSample,
    training_cells,
)

MAX_SETS = 6


def neighbourhoods(sample: ReleaseSample, target: str) -> Picture:
    return diagram(neighbourhoods_of(sample, target, MAX_SETS), len(sample.release.manifest.sets))


def score_bars(scores: BaselineScores) -> Picture:
    figure, plots = panels(min(len(scores), MAX_SETS), 9.5, 2.3, 3)
    every = [
        f["tscore"]
        for own in scores.values()
        for f in own.values()
        if f and f["tscore"] is not None
    ]
    for axes, (name, own) in zip(plots, scores.items(), strict=False):
        known = {
            key: figure for key, figure in own.items() if figure and figure["tscore"] is not None
        }
        for k, (key, found) in enumerate(known.items()):
            colour = ORANGE if key == "ceiling" else BLUE
            axes.errorbar(found["tscore"], -k, xerr=found["error"], fmt=".", c=colour, capsize=4)
        axes.set_yticks(-np.arange(len(known)), [ENTRANTS[key] for key in known], size=9)
        axes.set(
            xlim=(min(every, default=0) - 0.04, max(every, default=1) + 0.04),
            ylim=(0.5 - max(len(known), 1), 0.5),
        )
        axes.grid(axis="x", color="#e8ebef")
        titled(axes, name)
    return picture(
        "Tscore of ridge regression on each choice of features, and the ceiling.", figure
    )


def marginals(sample: ReleaseSample) -> Picture:
    shown = list(
        dict.fromkeys(
            [
                *sample.where("role", "target", "parent")[:3],
                *sample.where("role", "child")[:3],
                *range(len(sample.columns)),
            ]
        )
    )[:8]
    figure, plots = panels(len(shown), 9.5, 1.9, 4)
    samples = {"training": sample.train, **dict(list(sample.tests.items())[-1:])}
    for axes, k in zip(plots, shown, strict=True):
        values = [s.cells[:, k][np.isfinite(s.cells[:, k])] for s in samples.values()]
        if len(distinct := np.unique(np.concatenate(values))) and all(map(len, values)):
            few = len(distinct) <= 32 and not (distinct % 1).any() and np.ptp(distinct) < 100
            bins = (
                np.arange(distinct[0] - 0.5, distinct[-1] + 1)
                if few
                else np.histogram_bin_edges(distinct, 30)
            )
            for own, colour, kind in zip(
                values, (GREY, BLUE), ("stepfilled", "step"), strict=False
            ):
                axes.hist(own, bins, density=True, histtype=kind, color=colour)
        titled(axes, f"{k + 1}: {sample.columns[k]['variable'][:22]}")
        axes.set_yticks([])
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
        axes.tick_params(labelsize=8)
    last = f", and in {list(samples)[-1]} (blue)" if len(samples) > 1 else ""
    return picture(f"Some features in the training set (grey){last}.", figure)


def grids(sample: ReleaseSample) -> Picture:
    grid = sample.recipe.grid
    assert grid and grid.height and grid.width
    rows = {
        "Training row, with noise": sample.train.cells[0],
        "The same row, filtered": training_cells(sample)[0],
    }
    if tests := list(sample.tests.values()):
        rows = {"Test row, without noise": tests[0].cells[0], **rows}
    figure, plots = panels(len(rows), 9.5, 2.8)
    for axes, (title, row) in zip(plots, rows.items(), strict=True):
        cells = np.pad(row, (0, grid.height * grid.width - len(row)), constant_values=np.nan)
        figure.colorbar(axes.imshow(cells.reshape(grid.width, grid.height).T), shrink=0.8)
        axes.axis("off")
        titled(axes, title)
    return picture("Rows on their grid.", figure)
