"""`fidelity`: how like a real table its re-simulation is, judged on rows that the fit never saw."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from causal_gensim.formats.outputs import check_file, output_file
from causal_gensim.formats.tables import RealTable, load_table
from causal_gensim.formats.text import PathLike, as_path, write_text
from causal_gensim.generators.fitting.learning import MIN_ROWS
from causal_gensim.generators.fitting.rule_plans import table_rules
from causal_gensim.generators.fitting.rules import Rule
from causal_gensim.generators.mechanisms.base import sequence
from causal_gensim.generators.model import Model
from causal_gensim.metrics.predictions import multiclass_auc, paired, r_squared
from causal_gensim.noise.errors import GensimError, ModelError, hushed
from causal_gensim.noise.records import Floats
from causal_gensim.noise.streams import Stream
from causal_gensim.real_tables.directions import fitted_graph
from causal_gensim.real_tables.fitting import fit_table, knowledge_of
from causal_gensim.reports.results import BrokenRules, Fidelity, FittedGraph

MAX_ROWS = 5000
"""Of each kind, in the comparisons; the fit itself sees a whole half."""

LEAST_DISTANCE_RATIO = 0.9
_CORRELATED_COLUMNS = 500
_TARGET_CLASSES = 32  # A forest holds a number for each class at each node.
_FOREST = {"n_estimators": 100, "min_samples_leaf": 3, "random_state": 0}


def fidelity(
    table: Any,
    *,
    target: Any = None,
    seed: int | None = None,
    report: PathLike | None = None,
    force: bool = False,
    **options: Any,
) -> Fidelity:
    """Fit half of a table as `fit` would, and compare drawn rows with the other half.

    Parameters
    ----------
    report
        An .html file to write as well. It also draws the graph that `fit` gives the whole table.
    force
        Replace that file if it exists.

    Returns
    -------
    dict
        Each figure as ``{"simulated": x, "real": y}``, where `real` puts the fitted half in the
        place of the drawn rows and so shows what perfection would score. docs/resimulation.md
        defines them. ``"detection"`` also has its ``"floor"``, ``"broken_rules"`` has a share for
        ``"each"`` rule, and ``"verdict"`` says what they mean.
    """
    path = None if report is None else report_path(report, force=force)
    figures = compare(real := load_table(table, target), seed, options)
    if path:
        with hushed():
            graph = graph_of(real, fit_table(real, seed=seed, **options), options)
        write_report(path, figures, graph, force=force)
    return figures


def measured(table: RealTable, seed: int | None, options: dict[str, Any]) -> Mapping[str, Any]:
    """Return the fidelity of a table that has just been fitted; if it has none, only a verdict."""
    try:
        with hushed():  # The fit of the whole table has said it all.
            return compare(table, seed, options)
    except GensimError as error:  # Half of a table may be too little to fit.
        return {"verdict": f"Fidelity was not measured: {error}"}


def graph_of(table: RealTable, model: Model, options: Mapping[str, Any]) -> FittedGraph:
    return fitted_graph(model, table.target, knowledge_of(table.frame.columns, options))


def report_path(given: PathLike, *, force: bool) -> Path:
    """Return where a report goes, if it may be written there."""
    if (path := as_path(given)).suffix.lower() != ".html":
        raise GensimError(f"{path}: the report is a web page. End its name in .html.")
    check_file(path, force=force)
    return path


def write_report(
    path: Path, figures: Mapping[str, Any], graph: FittedGraph, *, force: bool
) -> None:
    from causal_gensim.reports.fidelity_pages import fidelity_section, graph_section
    from causal_gensim.reports.pages import page

    lead = "How like the real table the rows of its fitted model are."
    text = page("Fidelity report", lead, [fidelity_section(figures), graph_section(graph)])
    with output_file(path, force=force) as new:
        write_text(new, text)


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
    with threadpool_limits(1):
        rules = table_rules(frame, rules=options.get("rules"))  # Dropped ones are reported too.
        if dropped := options.get("drop_rules"):
            table_rules(frame, rules=options.get("rules"), drop_rules=dropped)  # Refuses a slip.
    model = _fit_part(table._replace(frame=seen), stream.seed, options)
    drawn = _drawn(model, seen, size, stream.seed)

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
    if rules:
        report["broken_rules"] = _broken_rules(rules, model.sample(size, seed=stream.seed))
    nature = _drawn(model, seen, len(seen) + size, int(rng.integers(2**62)))
    report["detection"]["floor"] = _floor(
        table._replace(frame=nature), size, int(rng.integers(2**62)), options
    )
    return cast("Fidelity", report | {"verdict": _verdict(report)})


def _broken_rules(rules: Sequence[Rule], drawn: pd.DataFrame) -> BrokenRules:
    marks = {rule.text: rule.broken(drawn) for rule in rules}
    return {
        "simulated": round(float(np.any(list(marks.values()), axis=0).mean()), 6),
        "real": 0.0,
        "each": {text: round(float(broken.mean()), 6) for text, broken in marks.items()},
    }


def _fit_part(part: RealTable, seed: int, options: dict[str, Any]) -> Model:
    """Fit some of a table's rows, in which a column may be empty and the target constant."""
    frame, target = part.frame, part.target
    empty = {n: 0.0 for n, cells in frame.items() if cells.dtype == float and cells.isna().all()}
    aim = target if target is not None and frame[target].nunique() > 1 else None
    if dropped := options.get("drop_rules"):
        found = [text for text in sequence("drop_rules", dropped) if _shows_rule(frame, text)]
        options = options | {"drop_rules": found}
    return fit_table(part._replace(frame=frame.fillna(empty), target=aim), seed=seed, **options)


def _shows_rule(frame: pd.DataFrame, text: str) -> bool:
    """Say whether a rule is found in these rows. Only such a rule can be dropped."""
    try:
        table_rules(frame, drop_rules=[text])
    except GensimError:
        return False
    return True


def _drawn(model: Model, fitted: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    """Return rows of a model with the types, and the empty columns, of those it was fitted to."""
    rows, columns = model.sample(size, seed=seed), dict[str, Any]()
    for name, real in fitted.items():
        if real.dtype == "category":
            codes = real.dtype.categories.get_indexer(rows[name].to_numpy(object))
            columns[name] = pd.Categorical.from_codes(codes, dtype=real.dtype)
        else:
            columns[name] = rows[name].to_numpy(float) if real.count() else np.full(size, np.nan)
    return pd.DataFrame(columns)


def _floor(nature: RealTable, size: int, seed: int, options: dict[str, Any]) -> float | None:
    """Return the detection score of a refit to a model's own rows, of which `size` are held out."""
    held, seen = nature.frame[:size], nature.frame[size:]
    try:
        with hushed():
            model = _fit_part(nature._replace(frame=seen), seed, options)
    except GensimError:  # Such as a required edge whose cause happens not to vary.
        return None
    drawn = _drawn(model, seen, size, seed)
    return round(_detection(_coded(nature.frame, drawn), _coded(nature.frame, held)), 6)


def _coded(real: pd.DataFrame, rows: pd.DataFrame) -> Any:
    """Return categories as the real table's codes, and numbers as ranks among its values."""
    columns = []
    for name, column in rows.items():
        if real[name].dtype == "category":
            columns.append(real[name].dtype.categories.get_indexer(column.to_numpy(object)))
        else:
            values, known = column.to_numpy(float), np.sort(real[name].dropna())
            known = known if len(known) else np.zeros(1)  # A drawn column can be all gaps.
            distinct, counts = np.unique(known, return_counts=True)
            ranks = np.interp(values, distinct, (np.cumsum(counts) - counts / 2) / len(known))
            columns.append(np.where(np.isnan(values), -1, ranks))
    return np.array(columns, np.float64).T


def _detection(first: Floats, second: Floats) -> float:
    labels, folds = np.repeat([0, 1], len(first)), StratifiedKFold(3, shuffle=True, random_state=0)
    cells = np.vstack([first, second])

    def auc(fold: tuple[Any, Any]) -> float:
        with config_context(assume_finite=True, skip_parameter_validation=True):  # Of each tree.
            forest = RandomForestClassifier(**_FOREST).fit(cells[fold[0]], labels[fold[0]])
        return float(roc_auc_score(labels[fold[1]], forest.predict_proba(cells[fold[1]])[:, 1]))

    # On threads, scikit-learn's trees would race to reset the program's warning filters.
    return float(np.mean([auc(fold) for fold in folds.split(cells, labels)]))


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

    nearest = np.full(len(rows), np.inf)
    for part in np.split(known, range(MAX_ROWS, len(known), MAX_ROWS)):
        gaps = cdist(rows.compress(~nominal, 1), part.compress(~nominal, 1), "cityblock")
        for k in np.flatnonzero(nominal):
            gaps += np.not_equal.outer(rows[:, k], part[:, k])
        nearest = np.minimum(nearest, gaps.min(axis=1))
    return np.asarray(nearest / known.shape[1])


def _target_score(train: Floats, test: Floats, place: int, nominal: bool) -> float | None:
    x, unseen = (np.delete(cells, place, axis=1) for cells in (train, test))
    if not x.size:
        return None
    forest = (RandomForestClassifier if nominal else RandomForestRegressor)(
        max_features="sqrt", **_FOREST
    )
    taught, truth = train[:, place], test[:, place]
    if nominal and len(classes := pd.Series(truth).value_counts().index) > _TARGET_CLASSES:
        taught, truth = (classes[:_TARGET_CLASSES].get_indexer(own) + 1 for own in (taught, truth))
    forest.fit(x, taught)
    if nominal:
        chances = np.zeros((len(test), int(max(taught.max(), truth.max())) + 1))
        chances[:, forest.classes_.astype(int)] = forest.predict_proba(unseen)
        measure = multiclass_auc([paired(truth + 1, own) for own in chances.T])
    else:
        measure = r_squared(paired(truth, forest.predict(unseen)))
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
