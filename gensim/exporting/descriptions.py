"""What a record says of a release's tables: no more than its public README and data show."""

from typing import Any

from causal_gensim.exporting.files import column_names
from causal_gensim.noise.errors import GensimError, hushed
from causal_gensim.planning.features import Feature
from causal_gensim.planning.plan import Plan
from causal_gensim.planning.plans import plan_release
from causal_gensim.recipes.loading import Origin
from causal_gensim.recipes.schema import Recipe
from causal_gensim.releases.release import Release


def of_columns(release: Release, recipe: Recipe, origin: Origin) -> list[str]:
    """Describe each feature, and then any target."""
    shown, said = release.manifest["names_shown"], []
    features = _features(release, recipe, origin)
    for k, row in enumerate(release._table("columns")):
        if row["kind"] == "calibrant":
            said.append("A calibrant: its true value is 0.")
        else:
            said.append(_of_feature(features[k], recipe, shown=shown) if features else "A feature.")
    if release.manifest["task"]["target"] is not None:
        said.append(_of_target(release.manifest["task"], shown=shown))
    return said


def _features(release: Release, recipe: Recipe, origin: Origin) -> list[Feature]:
    try:
        with hushed():
            plan = plan_release(recipe, origin)
    except GensimError:
        if release.manifest["format_version"] > 1:
            raise
        return []  # Version 1 did not store its real table.
    assert isinstance(plan, Plan)
    return list(plan.features)


def _of_feature(feature: Feature, recipe: Recipe, *, shown: bool) -> str:
    if recipe.grid:  # Its noise and any rounding change the codes of states too.
        return "A feature on the grid."
    if not feature.states:
        return "A quantity, rescaled and rounded." if recipe.quantise else "A quantity."
    if not shown:
        return "Discrete: the number of its state, from 0."
    if feature.level is not None:
        return f"1 where {feature.variable} is {feature.states[feature.level]}, and 0 otherwise."
    key = (f"{k} = {state}" for k, state in enumerate(feature.states) if state is not None)
    return f"Discrete: {', '.join(key)}."


def _of_target(task: dict[str, Any], *, shown: bool) -> str:
    if task["kind"] == "regression":
        return "The target: a number."
    if task["kind"] == "binary":
        positive = f" for {' or '.join(map(str, task['positive']))}," if shown else ""
        return f"The target: 1{positive} or -1."
    key = ", ".join(f"{k} = {state}" for k, state in enumerate(task["states"], 1))
    return f"The target: a class from 1 to {len(task['states'])}{f' ({key})' if shown else ''}."


def of_training(release: Release, recipe: Recipe) -> str:
    parts = ["The training rows."]
    if recipe.experiments:
        parts.append("The cells that train_manipulated marks were manipulated.")
    if recipe.grid:
        parts.append("Smooth noise, new in each row, covers the grid in these rows only.")
    return " ".join(parts + _of_steps(release))


def of_test_set(release: Release, recipe: Recipe, name: str) -> str:
    if clamps := disclosed(release, recipe, name):
        names = ", ".join(clamp["feature"] for clamp in clamps)
        rows = f"{clamps[0]['first_row']:,} to {clamps[0]['last_row']:,}"
        parts = [f"Test rows, manipulated from row {rows} in: {names}."]
    elif release.manipulated(name):
        parts = ["Test rows, with undisclosed manipulations."]
    else:
        parts = ["Test rows, without manipulations."]
    if release.manifest["task"]["target"] is not None:
        parts.append("The organisers keep their targets.")
    return " ".join(parts + _of_steps(release))


def _of_steps(release: Release) -> list[str]:
    if release.kind != "series":
        return []
    return ["Each row is the time step after the one before, and each table is a separate run."]


def disclosed(release: Release, recipe: Recipe, name: str) -> list[dict[str, Any]]:
    """Return a test set's manipulations if they are public. Rows and columns count from 1."""
    if f"public/{name}_feat.manip" not in release.manifest["files"]:
        return []
    window, names = recipe.test_sets[release.sets.index(name)].window, column_names(release)
    start, stop = window or (0, release.manifest["sets"][name]["rows"])
    return [
        {"set": name, "column": k, "feature": names[k - 1]}
        | {"first_row": start + 1, "last_row": stop}
        for k in release.manipulated(name)
    ]


def grid_cells(release: Release, recipe: Recipe) -> list[dict[str, Any]]:
    """Return each feature's place on any grid, from 1."""
    if not (recipe.grid and (height := recipe.grid.height)):
        return []
    names = column_names(release)
    return [
        {"column": k + 1, "feature": names[k], "grid_row": k % height + 1}
        | {"grid_column": k // height + 1, "calibrant": row["kind"] == "calibrant"}
        for k, row in enumerate(release._table("columns"))
    ]
