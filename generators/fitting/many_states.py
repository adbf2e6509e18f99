"""Categories with too many states for a tree's bins or a regression's indicators."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_gensim.generators.fitting.state_effects import (
    Effects,
    StateMeans,
    alike_groups,
    has_many_states,
    signals,
)
from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.generators.layout import Column
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.mechanisms.grouped import Grouped
from causal_gensim.generators.mechanisms.table import Table
from causal_gensim.noise.records import Floats

if TYPE_CHECKING:
    from causal_gensim.generators.fitting.choice import Options

_FEW_STATES = 8
"""A regression has an indicator for each of so many."""

_ROUNDS = 3
_STRAY_SHARES = (0, 0.002, 0.005, 0.01, 0.02, 0.035, *(k / 20 for k in range(1, 20)))


def scored_for(child: Variable, options: "Options") -> "Options":
    """Return the options, with each parent of many states seen through its effects on `child`."""
    large = [c for c in options.candidates if has_many_states(c)]
    if len(child.states or ()) <= _FEW_STATES:
        large += [c for c in options.linear if len(c.states or ()) > _FEW_STATES and c not in large]
    if not large:
        return options
    # Those that the search chose come first, and a region has first call on its towns' effects.
    large.sort(key=lambda c: (c not in options.linear, len(c.counts), c.name))
    means = [StateMeans(parent) for parent in large]
    others = [parent for parent in options.linear if parent not in large]
    by_signal = [_joint_effects(row, child.known, means, others) for row in signals(child)]
    views, linear = {}, list(options.linear)
    for k, parent in enumerate(large):
        on_values = [effects for found in by_signal if (effects := found[k])]
        on_gaps = means[k].effects(child.known.astype(np.float64), parent.known)
        if on_values or (on_gaps and parent not in options.required):
            views[parent] = _view(parent, on_values, on_gaps)
        if on_values and parent not in linear and len(linear) < options.most:
            linear.append(parent)
        needless = not on_values and has_many_states(parent) and parent not in options.required
        if needless and parent in linear:
            linear.remove(parent)
    return options._replace(
        required=[views.get(parent, parent) for parent in options.required],
        linear=[views.get(parent, parent) for parent in linear],
        candidates=[views.get(parent, parent) for parent in options.candidates],
    )


def _joint_effects(
    values: Floats, known: Column, means: Sequence[StateMeans], others: Sequence[Variable]
) -> list[Effects | None]:
    """Return each category's effects beyond the rest and a line in `others`, by backfitting."""
    design = np.concatenate([np.ones((1, len(values))), *(other.design for other in others)])
    seen = design[:, known]
    gram = seen @ seen.T + 0.01 * np.eye(len(seen))
    found: list[Effects | None] = [None] * len(means)
    parts = np.zeros((len(means), len(values)))
    for _ in range(_ROUNDS):
        rest = values - parts.sum(axis=0)
        slopes = np.linalg.solve(gram, seen @ rest[known]).round(5)  # The last digits are BLAS's.
        rest -= (slopes[:, np.newaxis] * design).sum(axis=0)
        for k, own in enumerate(means):
            rest += parts[k]
            found[k] = effects = own.effects(rest, known)
            parts[k] = effects.of_states[own.codes] if effects else 0
            rest -= parts[k]
        if not any(found):
            break
    return found


def _view(parent: Variable, on_values: list[Effects], on_gaps: Effects | None) -> Variable:
    view, strongest = copy.copy(parent), sorted(on_values, key=lambda e: -e.gain)[:_FEW_STATES]
    if strongest:
        scales = np.array([[effects.of_rows.std()] for effects in strongest])
        view.design = np.array([effects.of_rows for effects in strongest]) / scales
        view.state_scores = np.array([effects.of_states for effects in strongest]) / scales
    if has_many_states(parent):
        profile = [*on_values, on_gaps] if on_gaps else on_values
        view.bin_of, bins = alike_groups(profile, parent.counts)
        view.bins = bins.astype(np.uint8)
    return view


def fit_many_states(
    child: Variable, options: "Options", fit: Callable[[Variable, "Options"], Mechanism]
) -> Mechanism:
    """Return a mechanism that picks a group of states, and then one state in that group.

    A group holds states whose causes are alike, and `fit` gives the mechanism that picks it. Or
    it holds the states seen with one state of a parent, such as the towns of a county.
    """
    states, means = child.states or (), StateMeans(child)
    profiles = {parent: means.profile(parent) for parent in options.candidates}
    numeric = [e.gain for p, found in profiles.items() if p.states is None for e in found]
    best_gain, made = max([10 + math.log(len(child.values)), *numeric]), None
    for parent in options.candidates:
        if parent.states is not None and set(options.required) <= {parent}:
            gain, strays = _pairing(child, parent)
            if gain > best_gain and (has_many_states(parent) or strays == 0):
                groups = _members(child, parent.values, parent.states)
                best_gain, made = gain, Grouped(parent.name, states=states, strays=strays, **groups)
    if made:
        return made
    related = [p for p in options.candidates if profiles[p] or p in options.required]
    if related:
        if profile := [effects for found in profiles.values() for effects in found]:
            codes = np.unique(alike_groups(profile, child.counts)[1], return_inverse=True)[1]
        else:  # A required edge that the data do not support.
            codes = np.unique(child.values, return_inverse=True)[1] % 2
        labels = tuple(range(codes.max() + 1))
        linear = [parent for parent in options.linear if parent in related]
        picker = fit(
            Variable(child.name, codes, labels), options._replace(linear=linear, candidates=related)
        )
        if picker.parents:
            return Grouped(picker, states=states, **_members(child, codes, labels))
    return Table(states=states, probabilities=child.counts / len(child.values))


def _pairing(child: Variable, parent: Variable) -> tuple[float, float]:
    """Judge drawing a child from the other rows with its parent's state, or at times from all.

    Returns the gain in log likelihood, and the best share of draws from all rows.
    """
    pairs = parent.values.astype(np.int64) * len(child.counts) + child.values
    _, places, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    same_child, same_parent = child.counts[child.values] - 1, parent.counts[parent.values] - 1
    judged = (same_child > 0) & (same_parent > 0)
    shares = (counts[places] - 1)[judged] / same_parent[judged]
    ratios = shares * (len(pairs) - 1) / same_child[judged]
    with np.errstate(divide="ignore"):
        gains = [round(np.log(s + (1 - s) * ratios).sum(), 4) for s in _STRAY_SHARES]
    return max(gains), _STRAY_SHARES[int(np.argmax(gains))]


def _members(child: Variable, codes: Column, labels: Sequence[Any]) -> dict[str, Any]:
    """Return how often each of the child's states occurs with each label, as `Grouped` takes it."""
    size = len(child.counts)
    pairs, counts = np.unique(codes.astype(np.int64) * size + child.values, return_counts=True)
    present, starts = np.unique(pairs // size, return_index=True)
    return {
        "groups": tuple(labels[k] for k in present),
        "members": tuple(part.tolist() for part in np.split(pairs % size, starts[1:])),
        "weights": tuple(part.tolist() for part in np.split(counts, starts[1:])),
    }
