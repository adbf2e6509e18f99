"""Planning a release without a target."""

from dataclasses import replace

from causal_gensim.recipes.loading import Draft, Origin
from causal_gensim.tasks.tabular.model_plan import plan_model
from causal_gensim.tasks.tabular.plan import TabularPlan
from causal_gensim.tasks.tabular.readme import readme
from causal_gensim.tasks.tabular.recipe import NO_TARGET, StaticRecipe
from causal_gensim.tasks.tabular.sources import checked_static

KEYS = StaticRecipe
ENTRY = (
    "## What to submit",
    "The training data's graph, as `graph.csv` with the columns `cause`, `effect` and, for a time "
    "series, `lag`. Name a feature by its column number. List an undirected edge in both "
    "directions. Entries rank by the number of edges that are missing, extra or wrongly directed "
    "(SHD).",
)


TITLE = "causal discovery"
GOAL = "Find the causal graph of"


def claims(draft: Draft) -> bool:
    """A user's table or model has a target, unless the recipe says that it has none."""
    model, target = draft.origin.model(draft.common.model), draft.get("target")
    if target is None:
        return model is None and draft.get("table") is None
    real_rows = None not in (draft.get("table"), draft.get("probes")) and draft.get("fit") is None
    is_variable = model is not None and str(target) in model.mechanisms
    return str(target).lower() == NO_TARGET and not (is_variable or real_rows)


def plan(recipe: StaticRecipe, origin: Origin) -> TabularPlan:
    made = plan_model(checked_static(recipe, origin), origin)
    return replace(made, readme=readme(made, TITLE, GOAL, ENTRY))
