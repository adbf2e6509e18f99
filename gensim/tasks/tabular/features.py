"""The columns of a release's data files."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.generators.layout import States
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import RecipeError
from causal_gensim.noise.fields import is_calibrant
from causal_gensim.noise.streams import Stream
from causal_gensim.recipes.loading import Origin
from causal_gensim.tasks.tabular.recipe import GridRecipe, StaticRecipe, TabularRecipe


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
    model: Model | LaggedModel,
    roles: dict[str, str],
    probes: Mapping[str, str],
    recipe: TabularRecipe,
    stream: Stream,
) -> list[Feature]:
    features = []
    for name in stream.shuffled(roles) if recipe.shuffle_columns else roles:
        states = model.mechanisms[name].states if isinstance(model, Model) else None
        known = [k for k, state in enumerate(states or ()) if state is not None]
        levels = known if recipe.one_hot and len(known) > 2 else [None]
        role, kind = (probes[name], "probe") if name in probes else (roles[name], "simulated")
        features += [Feature(name, role, states, level, kind) for level in levels]
    return features


def on_grid(
    features: list[Feature], recipe: StaticRecipe, origin: Origin
) -> tuple[list[Feature], StaticRecipe]:
    """Put any calibrants among the features. Return them, and the recipe with its grid settled."""
    if (grid := recipe.grid) is None:
        return features, recipe
    height = grid.height or math.isqrt(len(features))
    while len(placed := _with_calibrants(features, height, grid)) > height * (grid.width or height):
        if grid.height:
            break
        height += 1
    if not (grid.height or grid.width):  # `marti_filter` finds the height from the column count.
        placed += map(_calibrant, range(len(placed), (height - 1) ** 2 + 1))
    width = grid.width or -(-len(placed) // height)
    if any(feature.kind != "calibrant" for feature in placed[height * width :]):
        raise RecipeError(
            f"{origin.describe(('grid',))}: "
            f"a grid of {height} x {width} has too few cells for {len(features):,} features and "
            "their calibrants. Enlarge it, or leave its height and width empty."
        )
    settled = grid.model_copy(update={"height": height, "width": width})
    return placed[: height * width], recipe.model_copy(update={"grid": settled})


def _with_calibrants(features: list[Feature], height: int, grid: GridRecipe) -> list[Feature]:
    placed: list[Feature] = []
    for feature in (*features, None):
        while grid.calibrant_spacing and is_calibrant(len(placed), height, grid.calibrant_spacing):
            placed.append(_calibrant(len(placed)))
        if feature:
            placed.append(feature)
    return placed


def _calibrant(cell: int) -> Feature:
    return Feature(f"calibrant {cell + 1}", "other", None, kind="calibrant")


def column_numbers(features: Sequence[Feature], variables: Collection[str]) -> list[int]:
    """Return the 1-based columns that show any of `variables`."""
    return [
        number
        for number, feature in enumerate(features, 1)
        if feature.variable in variables and feature.kind != "calibrant"
    ]
