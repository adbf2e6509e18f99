"""Shortcuts: ways to guess a column's role from how it looks, with no causal reasoning."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, final

import numpy as np
from scipy import stats

from causal_gensim.discovery.columns import unit_columns
from causal_gensim.noise.records import Floats

MOST_ROWS, MOST_COLUMNS = 4000, 3000
_NULL = 1e-9
"""An eigenvalue of a correlation matrix below this marks an exact linear relation."""


class Summaries(NamedTuple):
    """Figures of each column of a training set."""

    figures: dict[str, Floats]

    def matrix(self) -> Floats:
        """Return each figure, and its rank among the columns, which carries over between tables."""
        values = np.column_stack(list(self.figures.values()))
        return np.hstack([values.clip(-1e9, 1e9), stats.rankdata(values, axis=0) / len(values)])


def summarise(cells: Floats, targets: Floats) -> Summaries:
    """`targets` has a row for each example, and a column for each class or just one."""
    marginals = _marginals(cells)  # Of all rows, as twins may be rearrangements of each other.
    cells, targets = cells[:MOST_ROWS], targets[:MOST_ROWS].reshape(len(cells[:MOST_ROWS]), -1)
    unit, aims = unit_columns(cells), unit_columns(targets)
    related = np.linalg.norm(unit.T @ aims, axis=1)
    figures = marginals | _dependence(unit) | {"related": related}
    figures["related_signed"] = unit.T @ aims[:, 0]
    left = unit_columns(unit - aims @ np.linalg.lstsq(aims, unit, rcond=None)[0])
    strong = np.argsort(-related, kind="stable")[: max(2, len(related) // 10)]
    figures["like_the_related"] = abs(left.T @ left[:, strong]).mean(axis=1)
    figures["rank_among_twins"] = _rank_in_group(related, figures.pop("twin_group"))
    return Summaries({key: np.nan_to_num(own) for key, own in figures.items()})


def _marginals(cells: Floats) -> dict[str, Any]:
    ordered, scores = np.sort(cells, axis=0), unit_columns(cells) * np.sqrt(len(cells))
    ordered = np.nan_to_num(ordered, nan=np.inf)
    twins: dict[bytes, int] = {}
    group = np.array([twins.setdefault(column.tobytes(), len(twins)) for column in ordered.T])
    known = np.nan_to_num(cells)
    low, middle, high = np.quantile(scores, [0.05, 0.5, 0.95], axis=0)
    return {
        "mean": known.mean(axis=0),
        "sd": known.std(axis=0),
        "skew": (scores**3).mean(axis=0),
        "kurtosis": (scores**4).mean(axis=0),
        "low": low,
        "middle": middle,
        "high": high,
        "distinct": ((ordered[1:] != ordered[:-1]).sum(axis=0) + 1) / len(cells),
        "at_the_ends": ((ordered == ordered[0]) | (ordered == ordered[-1])).mean(axis=0),
        "missing": np.isnan(cells).mean(axis=0),
        "twins": np.bincount(group)[group] * 1.0,
        "twin_group": group,
    }


def _dependence(unit: Floats) -> dict[str, Floats]:
    correlations = unit.T @ unit
    sizes, axes = np.linalg.eigh(correlations)
    varied = np.diag(correlations) > 0.5
    np.fill_diagonal(correlations, 0)
    strengths = np.sort(abs(correlations), axis=1)[:, ::-1]
    # With fewer rows than columns, only a duplicate is an exact relation.
    null = (axes[:, sizes < _NULL] ** 2).sum(axis=1) if len(unit) > 2 * len(sizes) else 0
    return {
        "largest_correlation": strengths[:, 0],
        "third_correlation": strengths[:, min(2, len(sizes) - 1)],
        "mean_correlation": strengths.mean(axis=1),
        "signed_correlation": correlations.mean(axis=1),
        "close_columns": (strengths > 0.5).sum(axis=1) * 1.0,
        "first_component": abs(axes[:, -1]),
        "r2": 1 - 1 / (axes**2 @ (1 / (sizes.clip(0) + 0.01))).clip(1),
        "exact": (varied & ((null > 1e-6) | (strengths[:, 0] > 1 - _NULL))) * 1.0,
    }


def _rank_in_group(values: Floats, groups: Any) -> Floats:
    """Return each value's place in its group, from 0 to 1. A lone value gets a half."""
    order, counts = np.lexsort((values, groups)), np.bincount(groups)
    places = np.empty(len(values))
    places[order] = np.arange(len(values)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.asarray((places + 0.5) / counts[groups])


def _lower_half(values: Floats) -> Any:
    return values <= np.median(values)


def _largest(values: Floats, count: int) -> Any:
    return np.isin(np.arange(len(values)), np.argsort(-values, kind="stable")[:count])


RULES: dict[str, Callable[[dict[str, Floats]], Any]] = {
    "exact relations": lambda f: f["exact"] > 0,
    "no exact relations": lambda f: f["exact"] == 0,
    "weaker twins": lambda f: f["rank_among_twins"] < 0.7,
    "weaker half": lambda f: _lower_half(f["related"]),
    "unlike the most related": lambda f: _lower_half(f["like_the_related"]),
    "the two most related": lambda f: _largest(f["related"], 2),
    "the eight most related": lambda f: _largest(f["related"], 8),
    "low variance": lambda f: _lower_half(f["sd"]),
    "high variance": lambda f: ~_lower_half(f["sd"]),
    "low R²": lambda f: _lower_half(f["r2"]),
    "high R²": lambda f: ~_lower_half(f["r2"]),
}
"""Each marks the columns to keep, and needs no training."""


@final
class Forest:
    """Learns from other releases, whose truth is known, what some kind of column looks like."""

    def __init__(self, summaries: Sequence[Summaries], marks: Sequence[Any]) -> None:
        from sklearn.ensemble import RandomForestClassifier

        self._share = float(np.mean([own.mean() for own in marks]))
        # Each release counts alike, and so do its marked and its other columns.
        weights = [np.where(own, 1 / max(own.sum(), 1), 1 / max((~own).sum(), 1)) for own in marks]
        matrix, labels = np.vstack([own.matrix() for own in summaries]), np.concatenate(marks)
        rows = np.concatenate(
            [_worth_learning(s, own) for s, own in zip(summaries, marks, strict=True)]
        )
        self._forest = RandomForestClassifier(100, min_samples_leaf=3, random_state=0)
        self._forest.fit(matrix[rows], labels[rows], np.concatenate(weights)[rows])

    def marks(self, summaries: Summaries) -> Any:
        """Mark the likeliest columns: as large a share of them as in the other releases."""
        chances = self._forest.predict_proba(summaries.matrix())[:, -1]
        return _largest(chances, max(1, round(self._share * len(chances))))


def _worth_learning(summaries: Summaries, marks: Any) -> Any:
    """Of a wide release's many unrelated columns, a part will do."""
    related = summaries.figures["related"]
    close = related >= np.sort(related)[-min(len(related), 150)]
    return marks | close | (np.arange(len(related)) % (1 + len(related) // 200) == 0)
