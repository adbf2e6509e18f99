"""A release's tables in a Croissant record, which says no more than public/ shows."""

from pathlib import Path
from typing import Any

from causal_gensim.formats.croissant import (
    Contents,
    Node,
    add_split,
    file_field,
    inline_record_set,
    record_set,
    splits_record_set,
)
from causal_gensim.formats.text import inert
from causal_gensim.noise.errors import GensimError, hushed
from causal_gensim.recipes.loading import Origin
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.tasks.base import Planner, stored_recipe
from causal_gensim.tasks.tabular.csv_tables import (
    column_names,
    experiment_rows,
    labelled_rows,
    write_table,
)
from causal_gensim.tasks.tabular.features import Feature
from causal_gensim.tasks.tabular.plan import TabularPlan
from causal_gensim.tasks.tabular.provenance import provenance
from causal_gensim.tasks.tabular.recipe import TabularRecipe


def record(release: StoredRelease, planner: Planner, folder: Path) -> Contents:
    recipe, origin = stored_recipe(release, planner)
    names, count = column_names(release), release.manifest.n_features
    said = _of_columns(release, recipe, _features(release, planner, recipe, origin))
    use = "causal discovery" if release.manifest.target is None else "prediction under manipulation"
    found = Contents([], {}, provenance(release, recipe), use, recipe.private_test_data)

    def table(name: str, about: str, meanings: list[str], rows: Any, held: list[str]) -> Node:
        file, titles = f"{name}.csv", names[: len(meanings)]
        integer = write_table(folder / file, titles, rows)
        fields = [
            file_field(name, file, inert(title), int if whole else float) | {"description": meaning}
            for title, whole, meaning in zip(titles, integer, meanings, strict=True)
        ]
        found.sources[file] = [source for source in held if release.parts(source)]
        found.record_sets.append(node := record_set(name, about, fields))
        return node

    stems = [f"{name}_train" for name in release.manifest.sets or [release.manifest.name]]
    held = [file for stem in stems for file in (release.data_name(stem), f"public/{stem}.targets")]
    about, rows = _of_training(release, recipe), labelled_rows(release, stems[0])
    splits = [table("train", about, said, rows, held)]
    if len(names) > count:
        label = splits[0]["field"][-1]
        label["dataType"] = [label["dataType"], "cr:Label"]
    if mask := experiment_rows(release):
        about, held = "Which training cells were manipulated.", [f"public/{s}.manip" for s in stems]
        table("train_manipulated", about, ["1 if it was manipulated, or 0."] * count, mask, held)
    for name in release.manifest.sets:
        if (file := release.data_name(f"{name}_test")).startswith("public/"):
            about = _of_test_set(release, recipe, name)
            splits.append(table(name, about, said[:count], release.batches(f"{name}_test"), [file]))
    for node in splits:
        add_split(node, {"fileProperty": "filename"}, r"^(.+)\.csv$")
    found.record_sets.append(splits_record_set([node["name"] for node in splits[1:]]))
    if clamps := [c for name in release.manifest.sets for c in _disclosed(release, recipe, name)]:
        about = "The test sets' disclosed manipulations. Rows and columns count from 1."
        found.record_sets.append(inline_record_set("manipulations", about, clamps))
    if recipe.grid:
        about = (
            f"The features lie column by column on a grid {recipe.grid.height} high and "
            f"{recipe.grid.width} wide. A calibrant's true value is 0. All counts are from 1."
        )
        found.record_sets.append(inline_record_set("grid", about, _grid_cells(release, recipe)))
    return found


def _of_columns(
    release: StoredRelease, recipe: TabularRecipe, features: list[Feature]
) -> list[str]:
    """Describe each feature, and then any target."""
    shown, said = release.manifest.names_shown, []
    for k, row in enumerate(release.table("columns")):
        if row["kind"] == "calibrant":
            said.append("A calibrant: its true value is 0.")
        else:
            said.append(_of_feature(features[k], recipe, shown=shown) if features else "A feature.")
    if release.manifest.target is not None:
        said.append(_of_target(release.manifest.data["task"], shown=shown))
    return said


def _features(
    release: StoredRelease, planner: Planner, recipe: TabularRecipe, origin: Origin
) -> list[Feature]:
    try:
        with hushed():
            plan = planner.plan(recipe, origin)
    except GensimError:
        if release.manifest.format_version != 1:
            raise
        return []  # Version 1 did not store its real table.
    assert isinstance(plan, TabularPlan)
    return list(plan.features)


def _of_feature(feature: Feature, recipe: TabularRecipe, *, shown: bool) -> str:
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


def _of_training(release: StoredRelease, recipe: TabularRecipe) -> str:
    parts = ["The training rows."]
    if recipe.experiments:
        parts.append("The cells that train_manipulated marks were manipulated.")
    if recipe.grid:
        parts.append("Smooth noise, new in each row, covers the grid in these rows only.")
    return " ".join(parts + _of_steps(release))


def _of_test_set(release: StoredRelease, recipe: TabularRecipe, name: str) -> str:
    if clamps := _disclosed(release, recipe, name):
        names = ", ".join(clamp["feature"] for clamp in clamps)
        rows = f"{clamps[0]['first_row']:,} to {clamps[0]['last_row']:,}"
        parts = [f"Test rows, manipulated from row {rows} in: {names}."]
    elif release.features(name, "manip"):
        parts = ["Test rows, with undisclosed manipulations."]
    else:
        parts = ["Test rows, without manipulations."]
    if release.manifest.target is not None:
        parts.append("The organisers keep their targets.")
    return " ".join(parts + _of_steps(release))


def _of_steps(release: StoredRelease) -> list[str]:
    if release.manifest.kind != "series":
        return []
    return ["Each row is the time step after the one before, and each table is a separate run."]


def _disclosed(release: StoredRelease, recipe: TabularRecipe, name: str) -> list[dict[str, Any]]:
    """Return a test set's manipulations if they are public. Rows and columns count from 1."""
    if not release.has(f"public/{name}_feat.manip"):
        return []
    number, names = release.manifest.sets.index(name), column_names(release)
    start, stop = recipe.test_sets[number].window or (0, release.manifest.test_rows[number])
    return [
        {"set": name, "column": k, "feature": names[k - 1]}
        | {"first_row": start + 1, "last_row": stop}
        for k in release.features(name, "manip")
    ]


def _grid_cells(release: StoredRelease, recipe: TabularRecipe) -> list[dict[str, Any]]:
    """Return each feature's place on any grid, from 1."""
    height = recipe.grid.height if recipe.grid else None
    if not height:
        return []
    names = column_names(release)
    return [
        {"column": k + 1, "feature": names[k], "grid_row": k % height + 1}
        | {"grid_column": k // height + 1, "calibrant": row["kind"] == "calibrant"}
        for k, row in enumerate(release.table("columns"))
    ]
