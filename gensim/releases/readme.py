"""The README that participants get. It may say only what the recipe makes public."""

import re

from causal_gensim.formats.writers import WRITERS
from causal_gensim.releases.plan import Plan, SetPlan

_LAYOUTS = {
    "challenge": "One example a line, numbers separated by spaces, no header",
    "csv": "One example a line, numbers separated by commas, under a header",
    "parquet": "One example a row",
    "hdf5": "The matrix `/X`, one example a row",
}


def readme(plan: Plan) -> str:
    recipe, task = plan.recipe, plan.task
    suffix = WRITERS[recipe.format].suffix
    withheld = " Kept by the organisers, who run your code on it." * recipe.private_test_data
    if task.kind == "binary":
        targets, score = "1 or -1", "the area under the ROC curve (AUC)"
        predictions = (
            "One number a line; larger means positive. With an slist of N features you may give a "
            "column for each of its first 1, 2, 4, 8, ... features and a last one for all N; the "
            "best column counts"
        )
    else:
        targets = f"a class from 1 to {len(task.states)}"
        score = "the mean one-against-rest AUC of the classes"
        predictions = (
            f"{len(task.states)} numbers a line, one for each class; larger means likelier"
        )
    sets = "\n".join(f"| `{t.name}` | {t.split.rows:,} | {_condition(t)} |" for t in plan.sets)
    return f"""\
# {_code(recipe.name)}: prediction under manipulation

Predict a target from {len(plan.features):,} features. The {plan.train.rows:,} training examples \
are the same for every test set.
In a manipulated test set, an outside agent has set some features, which cuts them from their usual
causes. The target itself is never manipulated. Columns are numbered from 1.

| Test set | Examples | Distribution |
|---|---|---|
{sets}

## Files

NAME is a test set's name. A discrete feature is given as the number of its state, from 0.

| File | Content |
|---|---|
| `NAME_train{suffix}` | {_LAYOUTS[recipe.format]} |
| `NAME_train.targets` | The target of each training example: {targets} |
| `NAME_test{suffix}` | Laid out like the training data.{withheld} |
| `NAME.param` | Sizes, and the sum of all cells as a check |
| `NAME_feat.manip` | The manipulated columns, where they are disclosed |

## What to submit

One folder, .zip or .tar.gz with these files for every test set:

| File | Content |
|---|---|
| `NAME_test.predict` | {predictions} |
| `NAME_train.predict` | The same for the training examples |
| `NAME_feat.ulist` or `NAME_feat.slist` | The columns you used: in any order (ulist), or best \
first (slist) |

Entries rank by the mean over the test sets of Tscore: {score}.
Dscore is the same on the training examples. Fscore is the AUC with which your list tells the
features that matter in that test set from the rest.

## Rules

1. Learn from the training data and the disclosed manipulations alone. Predict each test example by
   itself, and compute no statistic of a test set.
2. Use only the features that you list.
{_names(plan) if recipe.show_names else ""}"""


def _condition(test: SetPlan) -> str:
    if not test.manipulated:
        return "Natural"
    if test.disclosed:
        return f"Manipulated, in the columns that `{test.name}_feat.manip` lists"
    return "Manipulated, in columns that are not disclosed"


def _names(plan: Plan) -> str:
    lines = ["", "## Names", "", f"The target: {_code(plan.task.describe())}.", ""]
    for number, feature in enumerate(plan.features, 1):
        states = feature.states if feature.level is None else None
        plain = states is None or states == tuple(range(len(states)))
        key = "" if plain else ", ".join(f"{k} = {_code(s)}" for k, s in enumerate(states or ()))
        lines.append(f"{number}. {_code(feature.name)}" + (f": {key}" if key else ""))
    return "\n".join(lines) + "\n"


def _code(value: object) -> str:
    """Quote a user's text so that Markdown shows it as it is."""
    text = " ".join(str(value).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}"
