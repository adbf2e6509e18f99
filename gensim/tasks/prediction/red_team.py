"""Can a shortcut win? Each is scored by its share of the gap between all features and the good."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from causal_gensim.metrics.predictions import Measure
from causal_gensim.reports.findings import Finding
from causal_gensim.tasks.prediction.entrants import Example, Shortcuts

FAILING, WARNING = 1 / 2, 1 / 3
_LEAST_GAP, _GAP_ERRORS = 0.02, 3
_CHANCE = 0.001
"""For each shortcut and test set, the chance that luck passes for skill."""
_FOLDS = 3


class Attempt(NamedTuple):
    """One shortcut on one test set."""

    name: str
    features: int
    measure: Measure
    share: float | None
    """None where the good features do not clearly beat all features."""
    beyond_chance: bool


def share_of_gap(own: Measure | None, naive: Measure | None, truth: Measure | None) -> float | None:
    if not (own and naive and truth):
        return None
    gap = truth.value - naive.value
    if gap < max(_LEAST_GAP, _GAP_ERRORS * np.hypot(truth.error, naive.error)):
        return None
    return (own.value - naive.value) / gap


def reliable_shortcuts(siblings: Sequence[Example]) -> set[str]:
    """Return those that, on siblings that they have not seen, keep good columns and drop others.

    With two causes, one release alone could never show that.
    """
    leads: dict[str, list[float]] = {}
    for fold in range(_FOLDS):
        trained = Shortcuts([own for k, own in enumerate(siblings) if k % _FOLDS != fold])
        for own in siblings[fold::_FOLDS]:
            if own.good.any() and own.misleading.any():
                for name, kept in trained.choices(own.summaries).items():
                    lead = kept[own.good].mean() - kept[own.misleading].mean()
                    leads.setdefault(name, []).append(lead)
    return {name for name, own in leads.items() if np.mean(own) > FAILING}


def attempts(
    choices: Mapping[str, Any],
    example: Example,
    reliable: set[str],
    score: Callable[[Sequence[int]], Measure | None],
) -> list[Attempt]:
    """`score` gives ridge's Tscore in the test set that `example` describes, on some columns."""
    naive, truth = score(range(len(example.good))), score(np.flatnonzero(example.good).tolist())
    found = []
    for name, kept in choices.items():
        if measure := score(np.flatnonzero(kept).tolist()):
            skilled = name in reliable or _chance_of(kept, example) < _CHANCE
            share = share_of_gap(measure, naive, truth)
            found.append(Attempt(name, int(kept.sum()), measure, share, skilled))
    return found


def _chance_of(kept: Any, example: Example) -> float:
    """Return the chance of so many good columns, in a blind pick among those that matter."""
    matter = example.good | example.misleading
    if not (kept & example.good).any():
        return 1.0
    law = stats.hypergeom(matter.sum(), example.good.sum(), (kept & matter).sum())
    return float(law.sf((kept & example.good).sum() - 1))


def shortcut_finding(
    by_set: Mapping[str, Sequence[Attempt]], remedy: str, *, trained: bool
) -> Finding:
    """Judge the sets whose interventions are secret."""
    tried = [(own.share, own, name) for name, group in by_set.items() for own in group]
    judged = [(share, own, name) for share, own, name in tried if share is not None]
    if not judged:
        return Finding("shortcuts", "pass", "No secret test set has a clear gap to close.")
    skilled = [found for found in judged if found[1].beyond_chance and found[0] > WARNING]
    share, own, name = max(skilled or judged, key=lambda found: found[0])
    said = f'"{own.name}" closes {share:.0%} of the gap in {name}'
    if skilled:
        return Finding("shortcuts", "fail" if share > FAILING else "warning", f"{said}. {remedy}")
    luck = ", but by a choice that luck could make" if share > WARNING else ""
    if not trained:
        said = f"No forest was trained, as with --no-attacks. Of the rules, {said}{luck}."
        return Finding("shortcuts", "skipped", said)
    return Finding("shortcuts", "pass", f"At best, {said}{luck}.")
