"""Does the order of columns, names or rows give the answer away?"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from causal_gensim.formats.text import natural_order
from causal_gensim.reports.findings import ALARM, REBUILD, Finding, finding
from causal_gensim.tasks.tabular.recipe import RandomRecipe
from causal_gensim.tasks.tabular.samples import ReleaseSample

UNSHUFFLED_ALARM = 0.01
"""An order that nobody drew at random gets less benefit of the doubt."""

_SHUFFLES, _CELLS, _ORDERED_ROWS = 300_000, 2_000_000, 2_000_000


def order_findings(sample: ReleaseSample) -> list[Finding]:
    recipe = sample.recipe
    names = list(dict.fromkeys(c["variable"] for c in sample.columns if c["kind"] != "calibrant"))
    made = recipe.made_with or {}
    own_graph = "random" in made and RandomRecipe(graph=made["random"].get("graph")).has_own_graph
    drawn = sample.is_drawn and not own_graph
    alarm = ALARM if recipe.shuffle_columns or drawn else UNSHUFFLED_ALARM
    columns = _order_leaks(sample, names, "The order of columns", alarm)
    by_name, harmless = [], "They are withheld."
    if recipe.show_names:
        by_name = _order_leaks(
            sample, sorted(names, key=natural_order), "The order of names", ALARM
        )
        harmless = "They are arbitrary."
    shuffle = "Use another seed." if recipe.shuffle_columns else "Set shuffle_columns: true."
    withhold = "Set show_names: false."
    found = [
        finding("column order", columns, "It tells nothing.", "fail", shuffle),
        finding("names", by_name, harmless, "fail", withhold),
    ]
    if recipe.show_names and not (by_name or drawn):
        found[1] = Finding(
            "names", "warning", f"They are shown, and may mean something. {withhold}"
        )
    if sample.target is not None:
        rows, sets = [], sample.release.manifest.sets
        for name in sets:
            targets = sample.release.targets(f"{name}_test", _ORDERED_ROWS)
            steps = range(len(targets))
            if np.ptp(targets) and stats.spearmanr(targets, steps).pvalue < ALARM / len(sets):
                rows.append(f"The order of rows in {name} tells the target.")
        found.append(finding("row order", rows, "It tells nothing.", "fail", REBUILD))
    return found


def _order_leaks(sample: ReleaseSample, names: Sequence[str], what: str, alarm: float) -> list[str]:
    place = {name: k for k, name in enumerate(names)}
    pairs = {
        (place[c], place[e]) for c, e, _ in sample.edges if c != e and c in place and e in place
    }
    causes, effects = np.array(sorted(pairs), int).reshape(-1, 2).T
    # The sign of two edges that share a node is correlated by a third.
    net = np.bincount(causes, minlength=len(names)) - np.bincount(effects, minlength=len(names))
    spread = np.sqrt((len(pairs) + (net**2).sum()) / 3)
    tests: dict[str, tuple[Callable[[Any], Any], float]] = {
        "which way edges point": (
            lambda at: np.sign(at[:, effects] - at[:, causes]).sum(axis=1),
            spread,
        )
    }
    groups = {
        "the probes": sample.where("kind", "probe"),
        "the blanket": sample.where("role", "parent", "child", "spouse"),
    }
    for group, columns in groups.items():
        members = sorted({place[sample.columns[k]["variable"]] for k in columns})
        spread = np.sqrt(len(members) * (len(names) - len(members)) * (len(names) + 1) / 12)
        tests[group] = partial(_rank_sum, members), spread
    return [
        f"{what} tells {told}."
        for told, (statistic, sd) in tests.items()
        if _is_significant(statistic, sd, len(names), alarm)
    ]


def _rank_sum(members: list[int], places: Any) -> Any:
    return (places[:, members] - (places.shape[1] - 1) / 2).sum(axis=1)


def _is_significant(statistic: Callable[[Any], Any], sd: float, n: int, alarm: float) -> bool:
    """Say whether fewer than a share `alarm` of all orders give as large a statistic as this."""
    seen = abs(statistic(np.arange(n)[np.newaxis])[0])
    if seen <= 2 * sd or n > 300:
        return bool(sd and 2 * stats.norm.sf(seen / sd) < alarm)
    # With few columns the normal law overstates the tail, so count.
    rng, size, matched = np.random.default_rng(0), _CELLS // n**2 + 100, 0
    for _ in range(0, _SHUFFLES, size):
        orders = rng.permuted(np.tile(np.arange(n), (size, 1)), axis=1)
        matched += (abs(statistic(orders)) >= seen).sum()
        if matched + 1 > alarm * _SHUFFLES:
            return False
    return True
