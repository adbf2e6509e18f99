"""The columns of a release's data files, and how a batch of variables fills them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from causal_gensim.formats.writers import Field
from causal_gensim.generators.layout import Batch, Column, States
from causal_gensim.generators.model import Model
from causal_gensim.noise.streams import Stream
from causal_gensim.recipes.schema import Recipe


class Feature(NamedTuple):
    """One column. With `level`, it is 1 where the variable is in the state of that number."""

    variable: str
    role: str
    states: States | None
    level: int | None = None
    kind: str = "simulated"

    @property
    def name(self) -> str:
        if self.level is None or self.states is None:
            return self.variable
        return f"{self.variable}={self.states[self.level]}"


def choose_features(
    model: Model, roles: dict[str, str], recipe: Recipe, stream: Stream
) -> tuple[Feature, ...]:
    features = []
    for name in stream.shuffled(roles) if recipe.shuffle_columns else roles:
        states = model.mechanisms[name].states
        spread = recipe.one_hot and states is not None and len(states) > 2
        levels = range(len(states or ())) if spread else [None]
        features += [Feature(name, roles[name], states, level) for level in levels]
    return tuple(features)


def public_fields(features: Sequence[Feature], *, show_names: bool) -> list[Field]:
    return [
        Field(feature.name if show_names else f"X{number}", feature.states is not None)
        for number, feature in enumerate(features, 1)
    ]


def feature_cells(batch: Batch, features: Sequence[Feature]) -> Column:
    cells = batch.matrix(feature.variable for feature in features)
    for row, feature in zip(cells, features, strict=True):
        if feature.level is not None:
            np.equal(row, feature.level, out=row, casting="unsafe")
    return cells


def column_numbers(features: Sequence[Feature], variables: Collection[str]) -> list[int]:
    """Return the 1-based columns that show any of `variables`."""
    return [number for number, feature in enumerate(features, 1) if feature.variable in variables]
