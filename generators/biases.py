"""Giving any model hidden confounders or selection bias."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causal_gensim.generators.graphs import children_of, parents_of
from causal_gensim.generators.marginals import VALUE_ROWS, pilot_columns
from causal_gensim.generators.mechanisms.discrete import Logistic, intercept_for
from causal_gensim.generators.model import Model, extended
from causal_gensim.noise.errors import ModelError
from causal_gensim.noise.measurement import moments
from causal_gensim.noise.streams import Stream


def hide_confounders(model: Model, count: int, keep: str | None, stream: Stream) -> Model:
    """Hide `count` variables, other than `keep`, of which each keeps two observed children."""
    children, hidden = children_of(parents_of(model)), set(model.hidden)
    chosen: set[str] = set()

    def confounds(name: str, without: str) -> bool:
        return sum(child not in hidden and child != without for child in children[name]) >= 2

    for name in stream.shuffled(model.variables):
        affected = [name, *chosen.intersection(parents_of(model)[name])]
        if len(chosen) < count and name != keep and all(confounds(v, name) for v in affected):
            chosen.add(name)
            hidden.add(name)
    if len(chosen) < count:
        raise ModelError(
            f"found {len(chosen)} variables with two observed children to hide, not {count}. "
            "Ask for fewer, or use a denser graph."
        )
    return extended(model, hidden=chosen)


def select_on(model: Model, causes: Sequence[str], *, share: float, strength: float) -> Model:
    """Keep `share` of the rows, with log odds that rise by `strength` for each standard deviation.

    A discrete cause counts as the number of its state.
    """
    weights: dict[str, Any] = {}
    score = np.zeros(VALUE_ROWS)
    for name, values in pilot_columns(model.natural, causes):
        slope, states = strength / (moments(values)[1] or 1), model.mechanisms[name].states
        weights[name] = slope if states is None else {s: slope * k for k, s in enumerate(states)}
        score += slope * values
    name = "Selected"
    while name in model.mechanisms:
        name += "_"
    selector = Logistic(weights, intercept=intercept_for(score, share))
    return extended(model, {name: selector}, selection={name: 1})
