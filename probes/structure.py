"""Which probes there are, the parents of each, and whose marginal it takes.

The scheme is that of the Causation and Prediction Challenge (Guyon and others, JMLR W&CP 3, 2008).
"""

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, final

import numpy as np

from causal_gensim.generators.layout import Column
from causal_gensim.noise.errors import ModelError
from causal_gensim.noise.records import number, whole

MAX_PROBES = 200_000


@final
@dataclass(frozen=True, kw_only=True)
class ProbeOptions:
    """`add_probes` describes these."""

    n_random: int | None = None
    n_confounders: int | None = None
    n_effects: int | None = None
    real_parents: Any = (2, 5)
    probe_parents: Any = (2, 3)
    top_features: int | None = None
    nonlinearity: float = 2.0
    noise: float = 0.05
    flips: float = 0.1

    def __post_init__(self) -> None:
        lowest = {"n_random": 0, "n_confounders": 0, "n_effects": 0, "top_features": 1}
        for key, low in lowest.items():
            if getattr(self, key) is not None:
                whole(key, getattr(self, key), low, MAX_PROBES)
        for key, low in (("real_parents", 1), ("probe_parents", 0)):
            given = getattr(self, key)
            ends = tuple(given) if isinstance(given, list | tuple) else (given, given)
            if len(ends) != 2:
                raise ModelError(f"{key} is {given!r}; give a count, or a least and a greatest.")
            least = whole(key, ends[0], low, 50)
            object.__setattr__(self, key, (least, whole(key, ends[1], least, 50)))
        for key, most in (("nonlinearity", 100), ("noise", 100), ("flips", 0.49)):
            object.__setattr__(self, key, number(key, getattr(self, key), 0, most))


class Probe(NamedTuple):
    kind: str
    """random, confounder or effect."""

    donor: str
    parents: tuple[str, ...] = ()
    block: int = 0
    """Random probes of one block are copied together, and so keep their donors' correlations."""


class ProbeStructure(NamedTuple):
    probes: dict[str, Probe]
    """In causal order."""

    label: str
    """The hidden, partly flipped copy of the target that all effects share."""


def plan_probes(
    features: Mapping[str, Column],
    classes: Column,
    taken: Collection[str],
    options: ProbeOptions,
    rng: np.random.Generator,
) -> ProbeStructure:
    """Plan probes, with names not yet `taken`, from a sample of features and target classes."""
    names, n = list(features), len(features)
    if not names:
        raise ModelError("there is no feature beside the target, so probes have nothing to mimic.")
    prefix = "probe_"
    while any(name.startswith(prefix) for name in taken):
        prefix = f"_{prefix}"
    given = options.n_random, options.n_confounders, options.n_effects
    defaults = (n + 1) // 2, n // 2, n
    counts = [
        default if count is None else count for count, default in zip(given, defaults, strict=True)
    ]
    if not sum(counts):
        raise ModelError("all three counts of probes are 0. Ask for at least one.")
    random, confounders, effects = (
        [f"{prefix}{kind}_{k}" for k in range(1, count + 1)]
        for kind, count in zip(("random", "confounder", "effect"), counts, strict=True)
    )
    # Each feature lends its marginal equally often, or a marginal would hint at what is real.
    donors = itertools.cycle(names[k] for k in rng.permutation(n))

    def some(pool: Sequence[str], span: tuple[int, int]) -> tuple[str, ...]:
        count = min(len(pool), int(rng.integers(span[0], span[1] + 1)))
        return tuple(pool[k] for k in rng.choice(len(pool), count, replace=False)) if count else ()

    size = max(1, round(n / 10))
    probes = {name: Probe("random", next(donors), block=k // size) for k, name in enumerate(random)}
    shuffled = [random[k] for k in rng.permutation(len(random))]
    quarter = math.ceil(len(random) / 4)
    links = {name: _association(features[name], classes) for name in names}
    varied = sorted((name for name in names if links[name] >= 0), key=lambda name: -links[name])
    predictive = varied[: options.top_features or min(50, max(n // 2, options.real_parents[1]))]
    for name in confounders:
        parents = some(predictive, options.real_parents)
        parents += some(shuffled[:quarter], options.probe_parents)
        probes[name] = Probe("confounder", next(donors), parents)
    for name in effects:
        spouses = some(confounders, options.probe_parents)
        spouses += some(shuffled[quarter : 2 * quarter], options.probe_parents)
        probes[name] = Probe("effect", next(donors), (f"{prefix}label", *spouses))
    return ProbeStructure(probes, f"{prefix}label")


def strata(target: Column, *, discrete: bool, count: int) -> Column:
    """Return a target's state numbers, or which of `count` quantile groups each value is in."""
    if discrete:
        return target.astype(np.int64)
    cuts = np.sort(target)[np.arange(1, count) * len(target) // count]
    return np.searchsorted(cuts, target, "right" if cuts[0] > target.min() else "left")


def _association(values: Column, classes: Column) -> float:
    """Return the share of a feature's variance that lies between classes, or -1 if it has none."""
    known = ~np.isnan(values)
    centred = values[known] - values[known].sum() / max(known.sum(), 1)
    if not centred.size or centred.min() == centred.max():
        return -1.0
    sums, sizes = np.bincount(classes[known], centred), np.bincount(classes[known])
    return float((sums**2 / sizes.clip(1)).sum() / (centred @ centred))
