"""Does one column give the target away, and could an entrant get hold of the source?"""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from scipy import ndimage, stats

from causal_gensim.formats.croissant import INVENTED
from causal_gensim.formats.tables import EXAMPLE
from causal_gensim.noise.errors import listing
from causal_gensim.noise.records import Floats
from causal_gensim.reports.findings import Finding
from causal_gensim.tasks.tabular.provenance import FITTED, REAL_ROWS, provenance
from causal_gensim.tasks.tabular.samples import ReleaseSample, Sample

LIMITS = {"AUC": (0.99, 0.995), "R²": (0.95, 0.98)}
"""The scores of a single column that give a warning, and a failure."""

_ROWS, _NEIGHBOURS = 4000, 4
_FEWEST = 20
"""With fewer rows outside the largest class, a merely strong column can look perfect."""


def giveaway_finding(sample: ReleaseSample) -> Finding:
    check, continuous = "giveaway", sample.release.manifest.kind == "regression"
    cells, targets = _natural_rows(sample, continuous=continuous)
    labels, counts = np.unique(targets, return_counts=True)
    if len(counts) < 2 or len(targets) < _FEWEST:
        return Finding(check, "skipped", "Too few rows show the target vary. Raise train_rows.")
    scorer, metric = (_r_squared, "R²") if continuous else (_auc, "AUC")
    if continuous:
        responses = stats.rankdata(targets)[:, np.newaxis]
    else:  # Nothing can be learnt of a class with a few rows, and it would hide a copy.
        labels = labels[counts >= min(_FEWEST, counts.max())]
        responses = (targets[:, np.newaxis] == labels).astype(float)
    groups = _variables(sample)
    scores = {name: scorer(_joined(cells[:, own]), responses) for name, own in groups.items()}
    ranked = sorted(scores, key=lambda name: -scores[name])
    warning, failure = LIMITS[metric]

    def told(name: str) -> str:
        return f"{name} (column {groups[name][0] + 1}, {metric} {scores[name]:.3f})"

    if not (named := [name for name in ranked if scores[name] >= warning]):
        return Finding(check, "pass", f"The best single column is {told(ranked[0])}.")
    genuine = [name for name in named if sample.columns[groups[name][0]]["kind"] != "probe"]
    said = f"One column is enough to tell the target: {listing(map(told, genuine or named))}."
    if not genuine:
        return Finding(check, "warning", f"{said} Raise probes.noise or probes.flips.")
    if sample.is_drawn:
        return Finding(check, "warning", f"{said} The model was drawn so. Use another seed.")
    if provenance(sample.release, sample.recipe) in (FITTED, REAL_ROWS):
        remedy = f"Set read.types: {{{listing(f'{name}: ignore' for name in genuine)}}}."
    else:
        remedy = f"Set hidden: [{listing(genuine)}], or choose another target."
    grave = scores[genuine[0]] >= failure and counts.sum() - counts.max() >= _FEWEST
    return Finding(check, "fail" if grave else "warning", f"{said} {remedy}")


def _natural_rows(sample: ReleaseSample, *, continuous: bool) -> Sample:
    """Return rows without manipulations or a grid's noise, of each class as many as there are."""
    parts = [own for name, own in sample.tests.items() if not sample.listed(name, "manip")][:1]
    if not (parts and sample.recipe.grid):
        parts.append(sample.train)
    targets = np.concatenate([own.targets for own in parts])
    kept = np.arange(min(len(targets), _ROWS))
    if not continuous:
        each = [np.flatnonzero(targets == label) for label in np.unique(targets)]
        kept = np.concatenate([rows[: max(_ROWS // 2 // len(each), 100)] for rows in each])
    return Sample(np.concatenate([own.cells for own in parts])[kept], targets[kept])


def _variables(sample: ReleaseSample) -> dict[str, list[int]]:
    """Return each variable's columns. A real table's one-hot ones are called `variable=state`."""
    groups = defaultdict(list)
    stems = [column["variable"].partition("=")[0] for column in sample.columns]
    counts = Counter(stems)
    for k, (column, stem) in enumerate(zip(sample.columns, stems, strict=True)):
        coded = sample.real and sample.recipe.one_hot and counts[stem] > 1
        coded = coded and len(np.unique(sample.train.cells[:, k])) <= 2
        groups[stem if coded else column["variable"]].append(k)
    return groups


def _joined(cells: Floats) -> Any:
    """Return one column, with a number for each combination of several. Missing cells come last."""
    cells = np.nan_to_num(cells, nan=np.inf)
    if cells.shape[1] == 1:
        return cells[:, 0]
    return np.unique(cells, axis=0, return_inverse=True)[1].ravel()


def _ranks_and_guesses(column: Floats, responses: Floats) -> tuple[Floats, Any]:
    """Return a column's ranks, and each row's responses as guessed from rows of similar value.

    Odd rows are guessed from even ones, and the reverse. Where values are few, only equal ones
    are similar, so that no recoding hides a copy.
    """
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    halves, size = np.arange(len(column)) % 2, len(counts)
    weights = (np.ones(len(column)), *(responses - responses.mean(axis=0)).T)
    sums = np.array([np.bincount(halves * size + codes, own, 2 * size) for own in weights])
    sums = sums.reshape(-1, 2, size)
    if size > len(column) / 8:
        sums = ndimage.gaussian_filter1d(sums, _NEIGHBOURS, axis=2, mode="constant")
    guesses = (sums[1:] / (sums[0] + 1e-9))[:, 1 - halves, codes]
    return (np.cumsum(counts) - counts / 2)[codes], guesses.round(6).T


def _auc(column: Floats, classes: Floats) -> float:
    """Return the mean over classes, each a 0/1 column, of the better AUC: of values or guesses."""
    ranks, guesses = _ranks_and_guesses(column, classes)
    sizes = classes.sum(axis=0)
    rank_sums = np.array(
        [ranks @ classes, ((stats.rankdata(guesses, axis=0) - 0.5) * classes).sum(axis=0)]
    )
    by_value, by_guess = (rank_sums - sizes**2 / 2) / (sizes * (len(column) - sizes))
    return float(np.max([by_value, 1 - by_value, by_guess], axis=0).mean())


def _r_squared(column: Floats, target_ranks: Floats) -> float:
    """Return the better R² for the target's ranks, in one column: of a line or of guesses."""
    ranks, guesses = _ranks_and_guesses(column, target_ranks)
    x, y = ranks - ranks.mean(), target_ranks[:, 0] - target_ranks.mean()
    by_line = (x @ y) ** 2 / (x @ x or 1) / (y @ y)
    return float(max(by_line, 1 - ((y - guesses[:, 0]) ** 2).sum() / (y @ y)))


def source_finding(sample: ReleaseSample) -> Finding:
    """Nothing in a release shows whether its table or model is public, so this can only remind."""
    origin = provenance(sample.release, sample.recipe)
    if sample.is_drawn:
        return Finding("source", "pass", "The model was drawn from the secret seed.")
    if origin == REAL_ROWS:
        said = (
            "The rows are real. If the table is public, whoever finds it can match its rows, and "
            "read off the real columns and the test targets. Set table to one that is not public."
        )
    elif origin == FITTED:
        said = "If the table is public, anyone"
        if (sample.recipe.made_with or {}).get("table") == EXAMPLE:
            said = f"The table {EXAMPLE} is public, so anyone"
        said += (
            " can recognise its columns and fit nearly the same graph. For a contest, set table to "
            "one that is not public."
        )
    elif origin == INVENTED:
        said = (
            "This network is published, and can be recognised from its data even without names. "
            "That is fine for teaching. For a contest, replace model with random or genes."
        )
    else:
        said = (
            "If this model is published, it can be recognised from its data even without names. "
            "For a contest, set model to one that is not public, or have one drawn."
        )
    return Finding("source", "warning", said)
