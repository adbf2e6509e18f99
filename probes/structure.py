"""Which probes there are: blocks that copy the features, and the links between those blocks.

The three kinds are those of the Causation and Prediction Challenge (Guyon and others, JMLR W&CP 3,
2008). Every block has the features' own joint law, so only its links tell it from them:

    features -> confounders        target -> effects <- random probes

Both links are equally strong, and each joins a score that predicts the target to a few columns.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, final

import numpy as np

from causal_gensim.generators.layout import Column, States
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.noise.errors import ModelError
from causal_gensim.noise.records import number, whole
from causal_gensim.probes.scores import Scales

_MOST_CLUSTERED, _CLUSTER_ROWS = 4000, 2000
MAX_PROBES = 200_000


@final
@dataclass(frozen=True, kw_only=True)
class ProbeOptions:
    """`add_probes` describes these."""

    n_random: int | None = None
    n_confounders: int | None = None
    n_effects: int | None = None
    effects_per_feature: int = 1
    real_parents: Any = None
    probe_parents: Any = (2, 3)
    top_features: int | None = None
    nonlinearity: float = 2.0
    noise: float = 0.5
    flips: float = 0.0

    def __post_init__(self) -> None:
        lowest = {"n_random": 0, "n_confounders": 0, "n_effects": 0, "top_features": 1}
        for key, low in (lowest | {"effects_per_feature": 0}).items():
            if getattr(self, key) is not None:
                whole(key, getattr(self, key), low, MAX_PROBES)
        for key, low in (("real_parents", 1), ("probe_parents", 0)):
            if (given := getattr(self, key)) is None:
                continue
            ends = tuple(given) if isinstance(given, list | tuple) else (given, given)
            if len(ends) != 2:
                raise ModelError(f"{key} is {given!r}; give a count, or a least and a greatest.")
            least = whole(key, ends[0], low, 50)
            object.__setattr__(self, key, (least, whole(key, ends[1], least, 50)))
        for key, most in (("nonlinearity", 100), ("noise", 100), ("flips", 0.49)):
            object.__setattr__(self, key, number(key, getattr(self, key), 0, most))


class Block(NamedTuple):
    """Probes that are drawn together, as one row of all the features would be."""

    kind: str
    """random, confounder or effect."""

    donors: dict[str, str]
    """The feature that each probe copies."""

    score: Mechanism | None = None
    """Of the features, as this block draws them. It rises with `cause`."""

    cause: Mechanism | None = None
    """A score of the block's parents."""

    link: float = 0.0
    """The correlation of the two."""


class ProbeStructure(NamedTuple):
    blocks: list[Block]
    """In causal order."""

    label: str
    """The hidden copy of the target that all effects share."""


def plan_probes(
    features: Mapping[str, Column],
    states: Mapping[str, States | None],
    classes: Column,
    options: ProbeOptions,
    rng: np.random.Generator,
    tied: Sequence[Collection[str]] = (),
) -> ProbeStructure:
    """Plan probes from a sample of features and target classes. No name is among `states`.

    A block of some of the features keeps each `tied` group together where it can.
    """
    n = len(features)
    if not n:
        raise ModelError("there is no feature beside the target, so probes have nothing to mimic.")
    prefix = "probe_"
    while any(name.startswith(prefix) for name in states):
        prefix = f"_{prefix}"
    given = options.n_random, options.n_confounders, options.n_effects
    defaults = (n + 1) // 2, n // 2, n * options.effects_per_feature
    counts = [
        default if count is None else count for count, default in zip(given, defaults, strict=True)
    ]
    if not sum(counts):
        raise ModelError("all three counts of probes are 0. Ask for at least one.")
    whole("the number of effects", counts[2], 0, MAX_PROBES)

    def some(pool: Sequence[str], span: tuple[int, int], parts: int = 1) -> list[str]:
        count = min(len(pool), -(-int(rng.integers(span[0], span[1] + 1)) // parts))
        return [pool[k] for k in rng.permutation(len(pool))[:count]]

    def signed(names: Sequence[str]) -> dict[str, float]:
        return {name: float(rng.choice([-1, 1])) / math.sqrt(len(names)) for name in names}

    def blocks_of(kind: str, count: int, order: Sequence[str]) -> list[dict[str, str]]:
        return [
            {f"{prefix}{kind}_{k + 1}": order[k % n] for k in range(first, min(first + n, count))}
            for first in range(0, count, n)
        ]

    scales = Scales(features, states, classes.astype(np.float64), options.nonlinearity)
    links = {name: _association(scales.values(name), classes) for name in features}
    related = sorted(features, key=lambda name: -links[name])
    top = related[: options.top_features or min(50, max(n // 2, 5))]
    if options.real_parents:
        top = some(top, options.real_parents)
    predictor = scales.score(scales.predicting(top), {})
    link = 1 / math.hypot(1, 4 * options.noise)  # A score's range is about four deviations.

    # From opposite ends, so that by default each feature has one twin of either kind.
    order = _alike_together(scales, list(features), tied, rng)
    blocks = [Block("random", own) for own in blocks_of("random", counts[0], order)]
    random = {name: donor for block in blocks for name, donor in block.donors.items()}
    confounders = blocks_of("confounder", counts[1], order[::-1])
    for own in confounders:
        varied = [donor for donor in own.values() if links[donor] >= 0] or list(own.values())
        ends = some(varied, options.probe_parents, len(confounders)) or varied[:1]
        score, share = scales.score(signed(ends), {}), link / math.sqrt(len(confounders))
        blocks.append(Block("confounder", own, score, predictor, share))
    usable = unused = [name for name, donor in random.items() if links[donor] >= 0]
    for own in blocks_of("effect", counts[2], related):
        parents = some(unused or usable, options.probe_parents)
        unused = [name for name in unused if name not in parents]
        cause = scales.score(signed(parents), random)
        blocks.append(Block("effect", own, predictor, cause, link if parents else 0.0))
    return ProbeStructure(blocks, f"{prefix}label")


def _alike_together(
    scales: Scales, names: list[str], tied: Sequence[Collection[str]], rng: np.random.Generator
) -> list[str]:
    """Order the features so that a stretch of them keeps most of their strong correlations."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    names = [names[k] for k in rng.permutation(len(names))]
    if not 2 < len(names) <= _MOST_CLUSTERED:
        return names
    table = np.array([scales.values(name)[:_CLUSTER_ROWS] for name in names])
    distances = (1 - abs(table @ table.T) / table.shape[1]).clip(0.01)
    for group in tied:
        places = [k for k, name in enumerate(names) if name in group]
        distances[np.ix_(places, places)] = 0
    tree = hierarchy.linkage(squareform(distances, checks=False), "average")
    return [names[k] for k in hierarchy.leaves_list(tree)]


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
