"""The README that participants get. It may say only what the recipe makes public."""

import re
from collections.abc import Sequence

from causal_gensim.formats.writers import WRITERS
from causal_gensim.planning.plan import Plan, SetPlan

_LAYOUTS = {
    "challenge": "One example a line, numbers separated by spaces, no header",
    "csv": "One example a line, numbers separated by commas, under a header",
    "parquet": "One example a row",
    "hdf5": "The matrix `/X`, one example a row",
}


_PROBES = (
    "Some features are probes: artificial variables that look like the rest, and are never causes "
    "of the target. Manipulations can make them useless or misleading."
)
_GRAPH_ENTRY = (
    "## What to submit",
    "The training data's graph, as `graph.csv` with the columns `cause`, `effect` and, for a time "
    "series, `lag`. Name a feature by its column number. List an undirected edge in both "
    "directions. Entries rank by the number of edges that are missing, extra or wrongly directed "
    "(SHD).",
)
_NESTED = (
    "With an slist of N features you may give a column for each of its first 1, 2, 4, 8, ... "
    "features and a last one for all N"
)
# For each kind of task: its targets, its predictions and its Tscore.
_WORDING = {
    "binary": (
        "1 or -1",
        f"One number a line; larger means positive. {_NESTED}",
        "the area under the ROC curve (AUC)",
    ),
    "multiclass": (
        "a class from 1 to {classes}",
        "{classes} numbers a line, one for each class; larger means likelier",
        "the mean one-against-rest AUC of the classes",
    ),
    "regression": (
        "a number",
        f"One number a line. {_NESTED}",
        "the share of variance explained (R²)",
    ),
}


def readme(plan: Plan) -> str:
    predicting = plan.task.target is not None
    title = "prediction under manipulation" if predicting else "causal discovery"
    goal = "Predict a target from" if predicting else "Find the causal graph of"
    parts = [
        f"# {_code(plan.recipe.name)}: {title}",
        f"{goal} {len(plan.features):,} features, given {plan.train.rows:,} training examples. "
        "Where a feature is manipulated, an outside agent has set or changed it. A target is never "
        "manipulated. Columns are numbered from 1.",
        "Each example is the time step after the one before, and each file is a separate run."
        * (plan.task.kind == "series"),
        _table(
            ("Test set", "Examples", "Distribution"),
            [
                (f"`{test.name}`", f"{test.split.rows:,}", _condition(test, wanted.window))
                for test, wanted in zip(plan.sets, plan.recipe.test_sets, strict=True)
            ],
        ),
        _PROBES if plan.recipe.probes else "",
        "## Files",
        "NAME is a test set's name; the training data are the same under each. A discrete feature "
        "is given as the number of its state, from 0. A missing cell is NaN or empty.",
        _discrete(plan),
        _table(("File", "Content"), _files(plan)),
        *(_entries(plan) if predicting else _GRAPH_ENTRY),
        *(_names(plan) if plan.recipe.show_names else ()),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(titles: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> str:
    if not rows:
        return ""
    return "\n".join(f"| {' | '.join(row)} |" for row in (titles, ("---",) * len(titles), *rows))


def _discrete(plan: Plan) -> str:
    numbers = [str(k) for k, feature in enumerate(plan.features, 1) if feature.states]
    mixed = 0 < len(numbers) < len(plan.features) and not plan.recipe.grid
    return f"The discrete columns are {', '.join(numbers)}." * mixed


def _files(plan: Plan) -> list[tuple[str, ...]]:
    recipe, suffix = plan.recipe, WRITERS[plan.recipe.format].suffix
    rows: list[tuple[str, ...]] = [(f"`NAME_train{suffix}`", _LAYOUTS[recipe.format])]
    if plan.task.kind in _WORDING:
        targets = _WORDING[plan.task.kind][0].format(classes=len(plan.task.states))
        rows.append(("`NAME_train.targets`", f"The target of each training example: {targets}"))
    if recipe.experiments:
        rows.append(("`NAME_train.manip`", "For each training cell, 1 if it was manipulated"))
    kept = ", and kept by the organisers, who run your code on it" * recipe.private_test_data
    of_tests: list[tuple[str, ...]] = [
        (f"`NAME_test{suffix}`", f"Laid out like the training data{kept}"),
        ("`NAME.param`", "Sizes, and the sum of all cells as a check"),
        ("`NAME_feat.manip`", "The manipulated columns of a test set, where they are disclosed"),
    ]
    rows += of_tests if plan.sets else []
    if recipe.grid:
        grid = (
            f"The features lie column by column on a grid {recipe.grid.height} high and "
            f"{recipe.grid.width} wide. Smooth noise, new in each example, covers the grid in the "
            "training data only. This file lists any calibrants: columns whose true value is 0"
        )
        rows.append(("`NAME_feat.calib`", grid))
    return rows


def _entries(plan: Plan) -> list[str]:
    _, predictions, score = _WORDING[plan.task.kind]
    files = [
        ("`NAME_test.predict`", predictions.format(classes=len(plan.task.states))),
        ("`NAME_train.predict`", "Optional: the same for the training examples"),
        ("`NAME_feat.ulist`", "Optional, for Fscore: the columns that you used, in any order"),
        ("`NAME_feat.slist`", "Instead of a ulist: the same, best first"),
    ]
    return [
        "## What to submit",
        "One folder, .zip or .tar.gz with these files for every test set:",
        _table(("File", "Content"), files),
        f"Tscore is {score}, on a test set. With several nested columns it is that of the best, "
        "which luck can raise. So entries rank by the mean over the test sets of an unbiased "
        "Tscore: the column that is best on the odd rows is scored on the even rows, and the "
        "reverse. With one column the two are equal. An entry must have every test set to rank.",
        "You may be shown these figures, Dscore (the same on the training examples) and Fnum (the "
        "number of features used). Fscore, the AUC with which your list tells the features that "
        "matter from the rest, stays with the organisers until the challenge is over.",
        "## Rules",
        "1. Learn from the training data and the disclosed manipulations alone. Predict each test "
        "example by itself, and compute no statistic of a test set.\n"
        "2. Use only the features that you list.",
    ]


def _condition(test: SetPlan, window: tuple[int, int] | None) -> str:
    if not test.manipulated:
        return "Natural"
    if test.disclosed:
        when = f", from example {window[0] + 1:,} to {window[1]:,}" if window else ""
        return f"Manipulated, in the columns that `{test.name}_feat.manip` lists{when}"
    return "Manipulated, in columns that are not disclosed"


def _names(plan: Plan) -> list[str]:
    lines = []
    for number, feature in enumerate(plan.features, 1):
        states = feature.states if feature.level is None else None
        plain = states is None or states == tuple(range(len(states)))
        key = "" if plain else ", ".join(f"{k} = {_code(s)}" for k, s in enumerate(states or ()))
        lines.append(f"{number}. {_code(feature.name)}" + (f": {key}" if key else ""))
    return ["## Names", f"{plan.task.describe(_code)}.", "\n".join(lines)]


def _code(value: object) -> str:
    """Quote a user's text so that Markdown shows it as it is."""
    text = " ".join(str(value).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}"
