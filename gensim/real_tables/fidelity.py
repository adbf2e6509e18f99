"""`fidelity`: how like a real table its re-simulation is, judged on rows that the fit never saw."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import pairwise_distances_argmin_min, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from causal_gensim.formats.tables import RealTable, load_table
from causal_gensim.generators.engine import in_order, thread_count
from causal_gensim.generators.fitting.learning import MIN_ROWS
from causal_gensim.metrics.predictions import multiclass_auc, paired, r_squared
from causal_gensim.noise.errors import ModelError
from causal_gensim.noise.records import Floats
from causal_gensim.noise.streams import Stream
from causal_gensim.real_tables.fitting import fit_table
from causal_gensim.reports.results import Fidelity

MAX_ROWS = 5000
"""Of each kind, in the comparisons; the fit itself sees a whole half."""

LEAST_DISTANCE_RATIO = 0.9
_CORRELATED_COLUMNS = 500
_FOREST = {"n_estimators": 100, "min_samples_leaf": 3, "random_state": 0}


def fidelity(
    table: Any, *, target: Any = None, seed: int | None = None, **options: Any
) -> Fidelity:
    """Fit half of a table as `fit` would, and compare drawn rows with the other half.

    Returns
    -------
    dict
        Each figure as ``{"simulated": x, "real": y}``, where `real` puts the fitted half in the
        place of the drawn rows and so shows what perfection would score. docs/resimulation.md
        defines them. ``"verdict"`` says what they mean.
    """
    return compare(load_table(table, target), seed, options)


def compare(table: RealTable, seed: int | None, options: dict[str, Any]) -> Fidelity:
    frame, target = table.frame, table.target
    if len(frame) < 2 * MIN_ROWS:
        raise ModelError(f"fidelity needs {2 * MIN_ROWS} rows, and the table has {len(frame)}.")
    stream = Stream.of(seed, "fidelity")
    rng = stream.generator("split")
    order = rng.permutation(len(frame))
    if target is not None:
        order = order[np.argsort(_coded(frame, frame[[target]])[order, 0], kind="stable")]
    seen, held = (frame.iloc[rng.permutation(order[k::2])] for k in (0, 1))
    size = min(len(held), MAX_ROWS)
    fitted = seen.dropna(axis=1, how="all")
    aim = target if target is not None and seen[target].nunique() > 1 else None
    model = fit_table(RealTable(fitted, table.types, aim), seed=stream.seed, **options)
    drawn = model.sample(size, seed=stream.seed).reindex(columns=frame.columns)

    known, test, simulated = (_coded(frame, rows) for rows in (seen, held[:size], drawn))
    nominal = np.array([dtype == "category" for dtype in frame.dtypes])
    chosen = rng.permutation(frame.shape[1])[:_CORRELATED_COLUMNS]
    report: dict[str, Any] = {}
    for name, cells, stranger in (
        ("simulated", simulated, simulated),
        ("real", known[:size], test),
    ):
        distances = _distances(stranger[:1000], known, nominal)
        figures = {
            "detection": _detection(cells, test),
            "marginal_error": _marginal_error(cells, test, nominal),
            "correlation_error": _correlation_error(cells[:, chosen], test[:, chosen]),
            "nearest_distance": float(distances.mean()),
            "copied_share": float((distances == 0).mean()),
        }
        if target is not None:
            place = frame.columns.get_loc(target)
            figures["target_score"] = _target_score(cells, test, place, nominal[place])
        for key, value in figures.items():
            # A release stores these, and the last bits of a sum differ between processors.
            report.setdefault(key, {})[name] = None if value is None else round(value, 6)
    return cast("Fidelity", report | {"verdict": _verdict(report)})


def _coded(real: pd.DataFrame, rows: pd.DataFrame) -> Any:
    """Return categories as the real table's codes, and numbers as ranks among its values."""
    columns = []
    for name, column in rows.items():
        if real[name].dtype == "category":
            columns.append(real[name].dtype.categories.get_indexer(column.to_numpy(object)))
        else:
            values, known = column.to_numpy(float), np.sort(real[name].dropna())
            distinct, counts = np.unique(known, return_counts=True)
            ranks = np.interp(values, distinct, (np.cumsum(counts) - counts / 2) / len(known))
            columns.append(np.where(np.isnan(values), -1, ranks))
    return np.array(columns, np.float64).T


def _detection(first: Floats, second: Floats) -> float:
    labels, folds = np.repeat([0, 1], len(first)), StratifiedKFold(3, shuffle=True, random_state=0)
    cells = np.vstack([first, second])

    def auc(fold: tuple[Any, Any]) -> float:
        forest = RandomForestClassifier(**_FOREST).fit(cells[fold[0]], labels[fold[0]])
        return float(roc_auc_score(labels[fold[1]], forest.predict_proba(cells[fold[1]])[:, 1]))

    # The folds share the threads: one forest on several would add its trees in any order.
    return float(np.mean(list(in_order(auc, folds.split(cells, labels), thread_count(None)))))


def _marginal_error(first: Floats, second: Floats, nominal: Sequence[bool] | Any) -> float:
    errors = []
    for a, b, unordered in zip(first.T, second.T, nominal, strict=True):
        places = np.unique(np.concatenate([a, b]), return_inverse=True)[1]
        gaps = np.bincount(places, np.repeat([1, -1], len(a))) / len(a)
        errors.append(abs(gaps).sum() / 2 if unordered else abs(np.cumsum(gaps)).max())
    return float(np.mean(errors))


def _correlation_error(first: Floats, second: Floats) -> float | None:
    def spearman(cells: Floats) -> Any:
        ranks = stats.rankdata(cells, axis=0) - (len(cells) + 1) / 2
        ranks /= np.linalg.norm(ranks, axis=0).clip(1e-9)
        return (ranks.T @ ranks)[np.triu_indices(cells.shape[1], 1)]

    return float(abs(spearman(first) - spearman(second)).mean()) if first.shape[1] > 1 else None


def _distances(rows: Floats, known: Floats, nominal: Any) -> Floats:
    """Return Gower's distance to the nearest known row: the mean of rank gaps and mismatches."""

    def spread(cells: Floats) -> Any:
        parts = [cells[:, ~nominal]]
        for k in np.flatnonzero(nominal):
            labels = pd.Series(known[:, k]).value_counts().index[:64].to_numpy()
            parts.append((cells[:, [k]] == labels) / 2)
        return np.hstack(parts)

    nearest = pairwise_distances_argmin_min(spread(rows), spread(known), metric="manhattan")[1]
    return np.asarray(nearest / known.shape[1])


def _target_score(train: Floats, test: Floats, place: int, nominal: bool) -> float | None:
    x, unseen = (np.delete(cells, place, axis=1) for cells in (train, test))
    if not x.size:
        return None
    forest = (RandomForestClassifier if nominal else RandomForestRegressor)(
        max_features="sqrt", n_jobs=-1, **_FOREST
    )
    forest.fit(x, train[:, place]).set_params(n_jobs=1)
    if nominal:
        chances = np.zeros((len(test), int(max(train[:, place].max(), test[:, place].max())) + 1))
        chances[:, forest.classes_.astype(int)] = forest.predict_proba(unseen)
        measure = multiclass_auc([paired(test[:, place] + 1, own) for own in chances.T])
    else:
        measure = r_squared(paired(test[:, place], forest.predict(unseen)))
    return measure.value if measure else None


def _verdict(report: dict[str, Any]) -> str:
    excess = report["detection"]["simulated"] - max(report["detection"]["real"], 0.5)
    ease = "can hardly" if excess < 0.1 else "can often" if excess < 0.25 else "can easily"
    distance, copied = report["nearest_distance"], report["copied_share"]
    close = distance["simulated"] < LEAST_DISTANCE_RATIO * distance["real"]
    close |= copied["simulated"] > copied["real"] + 0.05
    return (
        f"A random forest {ease} tell the drawn rows from real ones, and they lie "
        f"{'closer' if close else 'no closer'} to the fitted rows than unseen real rows do."
    )
