"""Simple entries: what the audit measures with, and what participants can start from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, final

import numpy as np

from causal_gensim.auditing.problems import GROUPS, Problem
from causal_gensim.formats.graph_tables import Edge, edge_list_text
from causal_gensim.formats.outputs import check_folder, output_folder
from causal_gensim.formats.text import PathLike, as_path, write_text
from causal_gensim.noise.errors import GensimError, match
from causal_gensim.noise.fields import marti_filter
from causal_gensim.noise.records import Floats
from causal_gensim.releases.release import Release, open_release

_PENALTIES = np.logspace(-1, 5, 13)
_FEW_STATES = 32
_CANDIDATES, _LEAST_T, _LAGS = 30, 4, 3


@final
class Ridge:
    """Ridge regression on standardised columns, with the penalty of least leave-one-out error.

    A column of three or more state numbers becomes indicators, and a missing cell the mean.
    """

    def __init__(
        self, kind: str, cells: Floats, targets: Floats, chosen: Sequence[int], classes: int = 0
    ) -> None:
        self.chosen, cells = list(chosen), cells[:, chosen]
        tops = np.fmax.reduce(cells, axis=0, initial=0)
        coded = (np.nan_to_num(cells) == abs(np.rint(np.nan_to_num(cells)))).all(axis=0)
        coded &= (tops > 1) & (tops < _FEW_STATES)
        self._levels = [(k, np.arange(1, tops[k])) for k in np.flatnonzero(coded)]
        x = self._expanded(cells)
        self._mean = np.nansum(x, axis=0) / np.isfinite(x).sum(axis=0).clip(1)
        x = np.nan_to_num(x - self._mean)
        sd = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
        y = (
            (targets[:, np.newaxis] == np.arange(1, classes + 1)) * 1.0
            if kind == "multiclass"
            else targets
        )
        self._bias, self._weights = y.mean(axis=0), np.zeros((x.shape[1], *y.shape[1:]))
        if x.shape[1] and len(x) > 1:
            from sklearn.linear_model import RidgeCV

            fitted = RidgeCV(_PENALTIES, gcv_mode="eigen" if len(x) < x.shape[1] else "svd").fit(
                x / sd, y
            )
            self._weights = (fitted.coef_ / sd).T

    def _expanded(self, cells: Floats) -> Any:
        return np.hstack([cells, *(cells[:, [k]] == levels for k, levels in self._levels)])

    def predict(self, cells: Floats) -> Any:
        parts = np.array_split(cells, cells.size // 2**20 + 1)
        centred = (
            np.nan_to_num(self._expanded(p[:, self.chosen]) - self._mean, copy=False) for p in parts
        )
        return np.concatenate([part @ self._weights for part in centred]) + self._bias


def training_cells(problem: Problem) -> Floats:
    """Return the training data, with any grid's noise filtered out."""
    if (grid := problem.recipe.grid) is None or not grid.amplitude:
        return problem.train.cells
    calibrants = [k + 1 for k in problem.where("kind", "calibrant")]
    return marti_filter(problem.train.cells, calibrants, height=grid.height)


def ridge(problem: Problem, cells: Floats, chosen: Sequence[int]) -> Ridge:
    classes = len(problem.release.manifest["task"]["states"])
    return Ridge(problem.release.kind, cells, problem.train.targets, chosen, classes)


def sort_and_regress(cells: Floats, *, lagged: bool) -> list[Edge]:
    """Regress each column on those of smaller variance, and on the past; keep the clear weights.

    This is what leaky variances give away (Reisach, Seiler and Weichwald, 2021).
    """
    lags, n = _LAGS * lagged, cells.shape[1]
    known = np.isfinite(cells).sum(axis=0).clip(1)
    cells = np.nan_to_num(cells - np.nansum(cells, axis=0) / known)
    order = np.argsort(cells.std(axis=0), kind="stable")
    cells = cells / np.linalg.norm(cells, axis=0).clip(1e-300)
    x = np.hstack([cells[lags - lag : len(cells) - lag] for lag in range(lags + 1)])
    edges: list[Edge] = []
    for place, effect in enumerate(order if len(x) > 2 else ()):
        pool = np.append(order[:place], np.arange(n, x.shape[1]))
        pool = pool[np.argsort(-abs(x[:, effect] @ x)[pool])[: min(_CANDIDATES, len(x) // 3)]]
        inverse = np.linalg.inv(x[:, pool].T @ x[:, pool] + 1e-9 * np.eye(len(pool)))
        weights = inverse @ (x[:, pool].T @ x[:, effect])
        variance = ((x[:, effect] - x[:, pool] @ weights) ** 2).sum() / (len(x) - len(pool))
        clear = pool[weights**2 > _LEAST_T**2 * variance * np.diag(inverse)]
        edges += [(f"F{k % n + 1}", f"F{effect + 1}", int(k // n)) for k in clear]
    return edges


def baseline(
    release: PathLike | Release, out: PathLike, *, features: str = "all", force: bool = False
) -> Path:
    """Write a simple submission into the folder `out`, and return that.

    It is ridge regression for a target, sorting and regression for a graph, and persistence for
    video.

    Parameters
    ----------
    features
        What ridge may use: ``"all"``; or, from the private truth, ``"natural_blanket"``, each test
        set's ``"blanket"``, or the direct ``"causes"``.
    force
        Replace an earlier baseline in `out`.
    """
    opened, folder = open_release(release), as_path(out)
    group = match(
        "group of features", features, GROUPS if opened.manifest["task"]["target"] else GROUPS[:1]
    )
    with output_folder(folder, force=force) as root:
        if opened.kind == "video":
            from causal_gensim.formats.frames import write_forecast
            from causal_gensim.scoring.video import stored_steps

            for step in stored_steps(opened):
                write_forecast(root / f"Y{step.number}.h5", step.frames[[-1] * len(step.answer)])
        elif (problem := Problem(opened)).target is None:
            edges = sort_and_regress(problem.train.cells, lagged=opened.kind == "series")
            write_text(root / "graph.csv", edge_list_text((), edges))
        else:
            _write_predictions(problem, group, root)
    return folder


def _groups(release: Release) -> Sequence[str]:
    if not release.manifest["task"]["target"]:
        return GROUPS[:1]
    return [g for g in GROUPS if g != "causes" or not Problem(release).real] if release.sets else []


def check_baselines(release: Release, folder: Path, *, force: bool) -> None:
    for group in _groups(release):
        check_folder(folder / group, force=force)


def write_baselines(release: Release, folder: Path, *, force: bool) -> None:
    """Write each baseline that a release has, into a subfolder of its name."""
    with output_folder(folder, force=force, shared=True) as root:
        for group in _groups(release):
            baseline(release, root / group, features=group)


def _write_predictions(problem: Problem, group: str, folder: Path) -> None:
    cells, fitted = training_cells(problem), None
    for name in problem.release.sets:
        if (chosen := problem.group(group, name)) is None:
            raise GensimError("nobody knows the causes in a real table. Choose other features.")
        fitted = fitted if fitted and fitted.chosen == chosen else ridge(problem, cells, chosen)
        write_text(folder / f"{name}_feat.ulist", "".join(f"{k + 1}\n" for k in chosen))
        for stem in (f"{name}_train", f"{name}_test"):
            with (folder / f"{stem}.predict").open("wb") as file:
                for batch in problem.release._batches(stem):
                    np.savetxt(file, fitted.predict(batch), fmt="%.9g")
