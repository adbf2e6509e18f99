"""Releases like a given one that share none of its secrets, on which to train a shortcut."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from causal_gensim.generators.random_models import random_model
from causal_gensim.noise.errors import GensimError, hushed
from causal_gensim.recipes.loading import read_recipe
from causal_gensim.tasks.prediction import planning
from causal_gensim.tasks.prediction.entrants import Example, Training
from causal_gensim.tasks.tabular.plan import TabularPlan
from causal_gensim.tasks.tabular.recipe import RandomRecipe, StaticRecipe
from causal_gensim.tasks.tabular.samples import without_grid_noise

COUNT = 18
_MOST_ROWS, _TABLE_ROWS = 2000, 1500
_SHARED_KEYS = {"measurement_noise", "quantise", "one_hot"}


def is_drawn(recipe: StaticRecipe) -> bool:
    """Say whether the seed draws the whole model, so that other seeds give siblings."""
    made = recipe.made_with or {}
    if "random" in made:
        return not RandomRecipe(graph=made["random"].get("graph")).has_own_graph
    return "genes" in made


def sibling_examples(recipe: StaticRecipe, n_features: int) -> Iterator[Example]:
    """Use other seeds where the seed draws the model, and otherwise other tables or models."""
    keys = recipe.model_dump(include=_SHARED_KEYS, exclude_none=True)
    keys |= {"train_rows": min(recipe.train_rows, _MOST_ROWS), "test_sets": []}
    if recipe.grid:
        keys["grid"] = recipe.grid.model_dump(exclude={"height", "width"})
    if recipe.probes:
        keys["probes"] = recipe.probes.model_dump(exclude={"design"}, exclude_defaults=True)
    with tempfile.TemporaryDirectory(prefix="gensim-") as folder:
        for seed in range(COUNT):
            own = keys | _source(recipe, n_features, seed, Path(folder))
            draft = read_recipe(own, {"seed": COUNT if seed == recipe.seed else seed})
            try:
                with hushed():
                    plan = planning.plan(draft.checked(StaticRecipe), draft.origin)
            except GensimError:  # This release's keys need not suit every other model.
                continue
            yield example_of(plan)


def _source(recipe: StaticRecipe, n_features: int, seed: int, folder: Path) -> dict[str, Any]:
    made = recipe.made_with or {}
    if is_drawn(recipe):
        keys = {key: made[key] for key in ("random", "genes", "confounders") if key in made}
        return keys | {"target": "Target"}
    size = int(np.clip(n_features // 3 if recipe.probes else n_features, 8, 24))
    if not (recipe.table or "table" in made):
        return {"random": {"n_variables": size, "mechanism": "mixed"}, "target": "Target"}
    _other_table(size, seed).to_csv(path := folder / f"{seed}.csv", index=False)
    own: dict[str, Any] = {"fit": {}} if "table" in made else {"train_rows": None}
    return {"table": str(path), "target": "Target", **own}


def _other_table(size: int, seed: int) -> Any:
    """Return one of scikit-learn's small real tables, and after those made-up ones."""
    from sklearn import datasets

    if seed < 2:
        data = (datasets.load_wine, datasets.load_diabetes)[seed](as_frame=True)
        return data.data.assign(Target=(data.target > data.target.median()).astype(int))
    noise = ("exponential", "gumbel", "normal")[seed % 3]
    model = random_model(size, mechanism="mixed", noise=noise, target="Target", seed=seed)
    return model.sample(_TABLE_ROWS, seed=seed)


def training_of(plan: TabularPlan) -> Training:
    block = plan.train.block(0, plan.train.rows)
    calibrants = [k for k, feature in enumerate(plan.features) if feature.kind == "calibrant"]
    cells = without_grid_noise(block.cells.T.astype(np.float64), plan.recipe.grid, calibrants)
    targets = np.asarray(block.targets, np.float64)
    return Training(plan.target.kind, cells, targets, has_probes=plan.recipe.probes is not None)


def example_of(plan: TabularPlan) -> Example:
    """Take the hardest test set: all probes are manipulated, or else all effects of the target."""
    if plan.recipe.probes:
        marks = [(own.kind in ("real", "simulated"), own.kind == "probe") for own in plan.features]
    else:
        marks = [(own.role == "parent", own.role == "child") for own in plan.features]
    good, manipulated = (np.flatnonzero(own).tolist() for own in zip(*marks, strict=True))
    return Example.of(training_of(plan), good, manipulated)
