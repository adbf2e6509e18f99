"""From a recipe to a plan, whichever the source of its rows."""

from causal_gensim.probing.designs import check_probe_keys
from causal_gensim.recipes.loading import Origin
from causal_gensim.recipes.schema import Recipe
from causal_gensim.releases.model_plan import plan_model
from causal_gensim.releases.plan import Plan


def plan_release(recipe: Recipe, origin: Origin) -> Plan:
    check_probe_keys(recipe, origin)
    if recipe.table is not None and recipe.probes and not recipe.fit:
        from causal_gensim.releases.table_plan import plan_table

        return plan_table(recipe, recipe.probes, origin)
    return plan_model(recipe, origin)
