"""The audit of a prediction task: one baseline on ever better informed choices of features."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from causal_gensim.formats.text import write_text
from causal_gensim.releases.manifest import MODEL
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.reports.figures import line_plot
from causal_gensim.reports.pages import Picture, picture
from causal_gensim.reports.results import AuditFigures
from causal_gensim.tasks.base import Assessment, TableRows
from causal_gensim.tasks.prediction import planning
from causal_gensim.tasks.prediction.baselines import ridge
from causal_gensim.tasks.prediction.ceilings import ceiling
from causal_gensim.tasks.prediction.tscores import nested_sizes, tscore
from causal_gensim.tasks.tabular.auditing import assess_table, score_figure, score_table
from causal_gensim.tasks.tabular.pictures import MAX_SETS
from causal_gensim.tasks.tabular.samples import (
    GROUPS,
    BaselineScores,
    ReleaseSample,
    centred,
    training_cells,
)


def assess(release: StoredRelease) -> Assessment:
    sample = ReleaseSample(release, planning)
    scores = _baseline_scores(sample)
    return assess_table(sample, scores, findings=[_curves(sample)] if scores else [])


def tables(figures: AuditFigures) -> list[TableRows]:
    return [score_table(figures)]


def _baseline_scores(sample: ReleaseSample) -> BaselineScores:
    cells, fitted, scores = training_cells(sample), {}, {}
    for k, (name, test) in enumerate(sample.tests.items()):
        own: dict[str, Any] = dict.fromkeys(GROUPS)
        for group in GROUPS:
            if (chosen := sample.group(group, name)) is not None:
                if (key := tuple(chosen)) not in fitted:
                    fitted[key] = ridge(sample, cells, chosen)
                measure = tscore(
                    sample.release.manifest.kind, test.targets, fitted[key].predict(test.cells)
                )
                own[group] = score_figure(measure, features=len(chosen))
        best = ceiling(sample, k, cells)
        scores[name] = own | {"ceiling": score_figure(best.measure, method=best.method)}
    return scores


def score_curves(sample: ReleaseSample) -> tuple[list[int], dict[str, list[float]]]:
    """Return ridge's scores on the 1, 2, 4, ... features most related to the target."""
    cells, targets = training_cells(sample), sample.train.targets
    kind, x, y = sample.release.manifest.kind, centred(cells), targets[:, np.newaxis]
    if kind == "multiclass":
        y = (y == np.unique(targets)).astype(float)
    relatedness = np.linalg.norm(x.T @ (y - y.mean(axis=0)), axis=1) / x.std(axis=0).clip(1e-300)
    ranking = np.argsort(-relatedness)
    sizes, curves = nested_sizes(min(len(ranking), 1024)), dict[str, list[float]]()
    for size in sizes:
        fitted = ridge(sample, cells, ranking[:size].tolist())
        for name, test in sample.tests.items():
            measure = tscore(kind, test.targets, fitted.predict(test.cells))
            curves.setdefault(name, []).append(measure.value if measure else np.nan)
    return sizes, curves


def _curves(sample: ReleaseSample) -> Picture:
    sizes, scores = score_curves(sample)
    figure, axes = line_plot(sizes, dict(list(scores.items())[:MAX_SETS]), ("Features", "Tscore"))
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    return picture(
        "Ridge on the features most related to the target, chosen without causal knowledge.", figure
    )


def baselines(release: StoredRelease) -> Sequence[str]:
    """Nobody knows the causes in a real table."""
    return GROUPS if release.has(MODEL) else [group for group in GROUPS if group != "causes"]


def write_baseline(release: StoredRelease, name: str, folder: Path) -> None:
    sample = ReleaseSample(release, planning)
    cells, fitted = training_cells(sample), None
    for test_set in release.manifest.sets:
        chosen = sample.group(name, test_set) or []
        if fitted is None or fitted.chosen != chosen:
            fitted = ridge(sample, cells, chosen)
        write_text(folder / f"{test_set}_feat.ulist", "".join(f"{k + 1}\n" for k in chosen))
        for stem in (f"{test_set}_train", f"{test_set}_test"):
            with (folder / f"{stem}.predict").open("wb") as file:
                for batch in release.batches(stem):
                    np.savetxt(file, fitted.predict(batch), fmt="%.9g")
