"""Does causality pay? One baseline on ever better informed choices of features."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from causal_gensim.auditing.baselines import Ridge, ridge, training_cells
from causal_gensim.auditing.ceilings import ceiling
from causal_gensim.auditing.problems import GROUPS, Problem, Sample
from causal_gensim.noise.records import Floats
from causal_gensim.scoring.metrics import Measure, nested_sizes, tscore

Payoff = dict[str, dict[str, Any]]
"""For each test set and each group of features or the ceiling: a score, its error, and more."""

_WIDEST_SERIES = 2000


def _figure(measure: Measure | None, **more: Any) -> dict[str, Any]:
    return {"tscore": measure and measure.value, "error": measure and measure.error, **more}


def prediction_payoff(problem: Problem) -> Payoff:
    cells, fitted, payoff = training_cells(problem), {}, {}
    for k, (name, test) in enumerate(problem.tests.items()):
        own: dict[str, Any] = dict.fromkeys(GROUPS)
        for group in GROUPS:
            if (chosen := problem.group(group, name)) is not None:
                if (key := tuple(chosen)) not in fitted:
                    fitted[key] = ridge(problem, cells, chosen)
                measure = tscore(
                    problem.release.kind, test.targets, fitted[key].predict(test.cells)
                )
                own[group] = _figure(measure, features=len(chosen))
        best = ceiling(problem, k, cells)
        payoff[name] = own | {"ceiling": _figure(best.measure, method=best.method)}
    return payoff


def score_curves(problem: Problem) -> tuple[list[int], dict[str, list[float]]]:
    """Return ridge's scores on the 1, 2, 4, ... features most related to the target."""
    cells, targets = training_cells(problem), problem.train.targets
    x = np.nan_to_num(cells - np.nansum(cells, axis=0) / np.isfinite(cells).sum(axis=0).clip(1))
    y = (
        (targets[:, np.newaxis] == np.unique(targets)) * 1.0
        if problem.release.kind == "multiclass"
        else targets[:, np.newaxis]
    )
    ranking = np.argsort(
        -np.linalg.norm(x.T @ (y - y.mean(axis=0)), axis=1) / x.std(axis=0).clip(1e-300)
    )
    sizes, curves = nested_sizes(min(len(ranking), 1024)), dict[str, list[float]]()
    for size in sizes:
        fitted = ridge(problem, cells, ranking[:size].tolist())
        for name, test in problem.tests.items():
            measure = tscore(problem.release.kind, test.targets, fitted.predict(test.cells))
            curves.setdefault(name, []).append(measure.value if measure else np.nan)
    return sizes, curves


def series_payoff(problem: Problem) -> Payoff:
    """Predict the target at one step from other values near it, while the clamps hold.

    The errors take steps for independent, and so are too small.
    """
    plan, column = problem.plan, {row["variable"]: k for k, row in enumerate(problem.columns)}
    if (target := problem.recipe.target) not in column:
        return {}
    reach = 2 * max(lag for *_, lag in (*problem.edges, (0, 0, 1)))

    def near(model: Any) -> list[tuple[str, int]]:
        return sorted(model.markov_blanket(target, max_lag=reach))

    def design(cells: Floats, pairs: Sequence[tuple[str, int]]) -> Sample:
        steps = np.arange(reach, len(cells) - reach)
        steps = steps[np.isfinite(cells[steps, column[target]])]
        values = [cells[steps - lag, column[name]] for name, lag in pairs]
        return Sample(np.reshape(values, (len(pairs), len(steps))).T, cells[steps, column[target]])

    def score(train: Floats, test: Floats, pairs: Sequence[tuple[str, int]]) -> Measure | None:
        seen, unseen = design(train, pairs), design(test, pairs)
        if len(pairs) > _WIDEST_SERIES or not (len(seen.targets) and len(unseen.targets)):
            return None
        guess = Ridge("regression", *seen, range(len(pairs))).predict(unseen.cells)
        return tscore("regression", unseen.targets, guess)

    natural, payoff = problem.release.model, {}
    everything = [
        (n, lag) for n in column for lag in range(-reach, reach + 1) if n != target or lag
    ]
    causes = [pair for pair in natural.mechanisms[target].parents if pair[0] in column]
    for test, wanted in zip(plan.sets, problem.recipe.test_sets, strict=True):
        cells = problem.tests[test.name].cells[slice(*wanted.window or (None,))]
        groups = dict(
            zip(GROUPS, (everything, near(natural), near(test.model), causes), strict=True)
        )
        own = {
            g: _figure(score(problem.train.cells, cells, p), features=len(p))
            for g, p in groups.items()
        }
        best = None
        if not wanted.window:
            fresh = test.split.block(test.split.rows, 20_000).cells.T.astype(np.float64)
            best = score(fresh, cells, groups["blanket"])
        payoff[test.name] = own | {"ceiling": _figure(best, method="estimate")}
    return payoff


def pays(payoff: Mapping[str, Any]) -> list[str]:
    """Return the sets in which the blanket or the causes beat all features by two errors."""

    def clear(own: Any, plain: Any) -> bool:
        if not own or None in (own["tscore"], plain["tscore"]):
            return False
        return bool(own["tscore"] - plain["tscore"] > 2 * np.hypot(own["error"], plain["error"]))

    return [n for n, own in payoff.items() if any(clear(own[g], own["all"]) for g in GROUPS[2:])]
