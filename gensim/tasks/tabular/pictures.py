"""The pictures of an audit."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from causal_gensim.noise.errors import listing
from causal_gensim.reports.figures import BLUE, FAINT, GREEN, GREY, INK, ORANGE, panels, titled
from causal_gensim.reports.layered_graphs import draw_graph
from causal_gensim.reports.pages import Picture, Section, picture
from causal_gensim.tasks.tabular.diagrams import diagram
from causal_gensim.tasks.tabular.neighbourhoods import neighbourhoods_of
from causal_gensim.tasks.tabular.overview import scored
from causal_gensim.tasks.tabular.samples import ENTRANTS, KINDS, BaselineScores, ReleaseSample

MAX_SETS = 6
_MOST_EDGES = 80
_COLOURS = {"naive": GREY, "shortcut": ORANGE, "causal": BLUE, "truth": GREEN}


def neighbourhoods(sample: ReleaseSample, target: str) -> Picture:
    return diagram(neighbourhoods_of(sample, target, MAX_SETS), len(sample.release.manifest.sets))


def whole_graph(sample: ReleaseSample) -> list[Section]:
    """Draw a graph task's answer, if it is small enough to read."""
    if not 0 < len(sample.edges) <= _MOST_EDGES:
        return []
    figure = draw_graph([edge[:2] for edge in sample.edges], (), None)
    caption = "Causes lie above their effects. A variable without edges is not drawn."
    if hidden := sample.release.model.hidden:
        caption += f" These are hidden: {listing(sorted(hidden))}."
    return [Section("The true graph", pictures=[picture(caption, figure)])]


def score_bars(scores: BaselineScores, metric: str) -> Picture:
    sets = {name: scored(own) for name, own in list(scores.items())[:MAX_SETS]}
    entered = [key for key in ENTRANTS if any(key in own for own in sets.values())]
    kinds = {key: kind for kind, keys in KINDS.items() for key in keys}
    keys = [key for key in entered if key not in ("constant", "ceiling")]
    if "truth" in keys:
        keys = [key for key in keys if key in kinds]
    chance = next(iter(sets.values()))["constant"]["tscore"]
    # One very negative R² must not squash the other bars.
    least = max(min(f["tscore"] for own in sets.values() for f in own.values()), -1)
    figure, plots = panels(len(sets), 9.5, 0.9 + 0.3 * len(keys), 3)
    for number, (axes, (name, own)) in enumerate(zip(plots, sets.items(), strict=True)):
        for k, key in enumerate(keys):
            if key not in own:
                axes.text(chance, k, " not entered", va="center", size=8, color=FAINT)
                continue
            value, error = own[key]["tscore"], own[key]["error"]
            colour = _COLOURS[kinds.get(key, "truth")]
            axes.barh(k, value - chance, 0.7, chance, xerr=error, color=colour, ecolor=INK)
            end, plate = (
                max(value + error, chance) + 0.02 * (1 - least),
                {"fc": "w", "lw": 0, "pad": 3},
            )
            axes.text(min(end, 1.02), k, f"{value:.3f}", va="center", size=8.5, bbox=plate)
        axes.axvline(chance, color=INK, lw=0.8)
        if "ceiling" in own:
            axes.axvline(own["ceiling"]["tscore"], color=FAINT, lw=0.8, ls="--")
        labels = [ENTRANTS[key] if number % 3 == 0 else "" for key in keys]
        axes.set_yticks(range(len(keys)), labels, size=9)
        axes.set(xlim=(least - 0.01, 1.01), ylim=(len(keys) - 0.4, -0.6), xlabel=metric)
        axes.tick_params(axis="x", labelsize=8)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        titled(axes, name)
    caption = (
        "Longer is better. Bars start at a constant's score, and the dashed line is the ceiling."
    )
    best = [f'"{own["shortcut"]["method"]}" in {n}' for n, own in sets.items() if "shortcut" in own]
    if best:
        caption += f" The best shortcut is {listing(best)}."
    if len(scores) > len(sets):
        caption += f" These are the first {len(sets)} of {len(scores):,} test sets."
    return picture(caption, figure)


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
    return picture(
        f"Some features, by column number and name, in the training set (grey){last}.", figure
    )


def grids(sample: ReleaseSample) -> Picture:
    grid = sample.recipe.grid
    assert grid and grid.height and grid.width
    rows = {
        "Training row, with noise": sample.train.cells[0],
        "The same row, filtered": sample.filtered_cells[0],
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
