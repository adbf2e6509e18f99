"""The pictures of an audit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causal_gensim.auditing.baselines import training_cells
from causal_gensim.auditing.diagrams import diagram
from causal_gensim.auditing.neighbourhoods import neighbourhoods_of
from causal_gensim.auditing.payoff import Payoff, score_curves
from causal_gensim.auditing.problems import Problem
from causal_gensim.noise.records import Floats
from causal_gensim.reports.figures import BLUE, GREY, ORANGE, panels, titled
from causal_gensim.reports.pages import Picture, picture

MAX_SETS = 6


def neighbourhoods(problem: Problem, target: str) -> Picture:
    return diagram(neighbourhoods_of(problem, target, MAX_SETS), len(problem.release.sets))


def payoff_bars(payoff: Payoff) -> Picture:
    figure, plots = panels(min(len(payoff), MAX_SETS), 9.5, 2.3, 3)
    every = [
        f["tscore"]
        for own in payoff.values()
        for f in own.values()
        if f and f["tscore"] is not None
    ]
    for axes, (name, own) in zip(plots, payoff.items(), strict=False):
        known = {
            key: figure for key, figure in own.items() if figure and figure["tscore"] is not None
        }
        for k, (key, found) in enumerate(known.items()):
            colour = ORANGE if key == "ceiling" else BLUE
            axes.errorbar(found["tscore"], -k, xerr=found["error"], fmt=".", c=colour, capsize=4)
        axes.set_yticks(-np.arange(len(known)), [key.replace("_", " ") for key in known], size=9)
        axes.set(
            xlim=(min(every, default=0) - 0.04, max(every, default=1) + 0.04),
            ylim=(0.5 - max(len(known), 1), 0.5),
        )
        axes.grid(axis="x", color="#e8ebef")
        titled(axes, name)
    return picture(
        "Tscore of ridge regression on each choice of features, and the ceiling.", figure
    )


def _lines(
    xs: Sequence[int], curves: Mapping[str, Sequence[float]], labels: tuple[str, str]
) -> tuple[Figure, Any]:
    figure, (axes,) = panels(1, 7, 3)
    handles = [axes.plot(xs, values, marker="o", ms=4)[0] for values in curves.values()]
    axes.set(xlabel=labels[0], ylabel=labels[1])
    axes.legend(handles, list(curves), frameon=False)
    return figure, axes


def curves(problem: Problem) -> Picture:
    sizes, scores = score_curves(problem)
    figure, axes = _lines(sizes, dict(list(scores.items())[:MAX_SETS]), ("Features", "Tscore"))
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    return picture(
        "Ridge on the features most related to the target, chosen without causal knowledge.", figure
    )


def marginals(problem: Problem) -> Picture:
    shown = list(
        dict.fromkeys(
            [
                *problem.where("role", "target", "parent")[:3],
                *problem.where("role", "child")[:3],
                *range(len(problem.columns)),
            ]
        )
    )[:8]
    figure, plots = panels(len(shown), 9.5, 1.9, 4)
    samples = {"training": problem.train, **dict(list(problem.tests.items())[-1:])}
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
        titled(axes, f"{k + 1}: {problem.columns[k]['variable'][:22]}")
        axes.set_yticks([])
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
        axes.tick_params(labelsize=8)
    last = f", and in {list(samples)[-1]} (blue)" if len(samples) > 1 else ""
    return picture(f"Some features in the training set (grey){last}.", figure)


def traces(problem: Problem) -> Picture:
    name = problem.release.sets[-1]
    shown = list(
        dict.fromkeys([*problem.listed(name, "manip")[:2], *problem.where("role", "target"), 0])
    )
    figure, plots = panels(len(shown), 9.5, 1.2, 1)
    for axes, k in zip(plots, shown, strict=True):
        axes.plot(
            problem.tests[name].cells[:400, k],
            lw=0.8,
            color=ORANGE if k in problem.listed(name, "manip") else BLUE,
        )
        titled(axes, problem.columns[k]["variable"])
    return picture(f"The first steps of {name}. Orange variables are manipulated.", figure)


def grids(problem: Problem) -> Picture:
    grid = problem.recipe.grid
    assert grid and grid.height and grid.width
    rows = {
        "Training row, with noise": problem.train.cells[0],
        "The same row, filtered": training_cells(problem)[0],
    }
    if tests := list(problem.tests.values()):
        rows = {"Test row, without noise": tests[0].cells[0], **rows}
    figure, plots = panels(len(rows), 9.5, 2.8)
    for axes, (title, row) in zip(plots, rows.items(), strict=True):
        cells = np.pad(row, (0, grid.height * grid.width - len(row)), constant_values=np.nan)
        figure.colorbar(axes.imshow(cells.reshape(grid.width, grid.height).T), shrink=0.8)
        axes.axis("off")
        titled(axes, title)
    return picture("Rows on their grid.", figure)


def fidelity_bars(report: Mapping[str, Any]) -> Picture:
    known = {k: v for k, v in report.items() if k != "verdict" and None not in v.values()}
    figure, plots = panels(len(known), 9.5, 2)
    for axes, (key, pair) in zip(plots, known.items(), strict=True):
        axes.bar_label(
            axes.bar(["simulated", "real"], list(pair.values()), color=[BLUE, GREY]),
            fmt="%.3f",
            size=8,
        )
        axes.tick_params(labelsize=8)
        axes.set(yticks=[], ylim=(0, 1.2 * max(*pair.values(), 1e-3)))
        titled(axes, key.replace("_", " "))
    return picture("Simulated rows against unseen real ones, beside real against real.", figure)


def frames(sheet: Floats) -> Picture:
    figure, (axes,) = panels(1, 9.5, 9.5 * sheet.shape[0] / sheet.shape[1])
    axes.imshow(sheet, cmap="gray", vmin=0, vmax=1, interpolation="nearest")
    axes.axis("off")
    return picture("The first clips of the stream, one to a row.", figure)


def horizons(errors: Mapping[str, Floats]) -> Picture:
    curves = {name: np.sqrt(own.mean(axis=0)).tolist() for name, own in errors.items()}
    figure, axes = _lines(
        range(1, len(curves["persistence"]) + 1), curves, ("Frames ahead", "RMSE")
    )
    axes.set_ylim(0)
    return picture("Error by horizon.", figure)
